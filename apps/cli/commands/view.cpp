#include "camera_options.hpp"

#include <cerrno>
#include <climits>
#include <cstring>

#include <unistd.h>

namespace drft::cli {
namespace {

/// The viewer is a program of its own, so that no other command waits for the window system's libraries to load.
class View final : public Command {
public:
    std::vector<Parameter> parameters() override {
        const auto read_throttle = [this](std::string_view text) -> Status {
            DRFT_TRY(read_numbers(text, ',', {&throttle_, 1}));
            if (throttle_ < 1 || throttle_ > 1e6)
                return Error(ErrorCode::invalid_argument, "%g is not from 1 to 1000000", throttle_);
            return {};
        };
        return {positional("FILE", input_, "A .drft file, its http(s) URL, or a model to bake on the fly"),
                {"--throttle", "KB_PER_SECOND", "Read no faster than this, to watch the model arrive", read_throttle},
                flag("--walk", walks_, "Start in the walk mode"),
                flag("--playground", plays_, "Likewise, before a car, a ragdoll, a flag and a pool"),
                camera_.from_option(),
                camera_.to_option()};
    }

    Status check_usage() override { return camera_.check(); }

    Status run() override {
        char self[PATH_MAX];
        const ssize_t length = readlink("/proc/self/exe", self, sizeof self);
        std::string viewer(self, length > 0 ? static_cast<std::size_t>(length) : 0);
        viewer = viewer.substr(0, viewer.rfind('/') + 1) + "drft-view";
        const char* mode = walks_ ? "walk" : "look";
        std::vector<std::string> words = {viewer, input_, std::to_string(throttle_), plays_ ? "playground" : mode};
        for (const std::optional<DVec3>& point : {camera_.from, camera_.to})
            for (std::size_t axis = 0; point && axis < 3; ++axis) words.push_back(std::to_string((*point)[axis]));
        std::vector<char*> arguments(words.size() + 1);
        for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
        execvp(viewer.c_str(), arguments.data());
        return Error(ErrorCode::io, "cannot start the viewer, %s: %s", Quoted(viewer).c_str(), std::strerror(errno));
    }

private:
    std::string input_;
    double throttle_ = 0;
    bool walks_ = false, plays_ = false;
    CameraOptions camera_;
};

const Registered<View> view_command("view", "Watch a file, URL or model stream into a window");

} // namespace
} // namespace drft::cli
