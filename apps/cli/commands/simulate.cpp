#include "commands/ticks.hpp"

#include <drft/world/file_bodies.hpp>
#include <drft/world/file_collision.hpp>

#include "base/internal/try.hpp"

#include <fmt/core.h>

namespace drft::cli {
namespace {

class Simulate final : public Command {
public:
    std::vector<Parameter> parameters() override {
        return {positional("FILE", path_, "A .drft file with authored physics, or with collision that a clip moves"),
                ticks_option(ticks_),
                {"--clip", "NAME", "Play this clip from its start, and hold its end",
                 [this](std::string_view name) {
                     clip_ = name;
                     return Status();
                 }},
                flag("--loop", loops_, "Play the clip over and over")};
    }

    Status check_usage() override {
        return loops_ && !clip_ ? Error(ErrorCode::invalid_argument, "--loop needs --clip") : Status();
    }

    Status run() override {
        DRFT_TRY_ASSIGN(const LazyFile file, LazyFile::open(path_.c_str()));
        const Status done = simulate(file);
        return done ? done : done.error().within("%s", Quoted(path_).c_str());
    }

private:
    Result<std::vector<PlayingClip>> choose_clips(const FileBodies& bodies) const {
        if (!clip_) return std::vector<PlayingClip>();
        if (const std::optional<std::uint32_t> clip = bodies.find_clip(*clip_))
            return std::vector<PlayingClip>{{.clip = *clip, .loops = loops_}};
        std::string names;
        for (const Clip& clip : bodies.clips().first(std::min<std::size_t>(bodies.clips().size(), 8)))
            names.append(names.empty() ? "; it has " : ", ").append(Quoted(clip.name).c_str());
        return Error(ErrorCode::not_found, "it has no clip named %s%s", Quoted(*clip_).c_str(), names.c_str());
    }

    Status simulate(const LazyFile& file) const {
        DRFT_TRY_ASSIGN(const FileCollision collision, FileCollision::open(file));
        DRFT_TRY_ASSIGN(const ColliderSet scenery, ColliderSet::create(collision.colliders()));
        // A file says nothing of damping, so there is none.
        DRFT_TRY_ASSIGN(PhysicsWorld world, PhysicsWorld::create({.angular_damping = 0}));
        DRFT_TRY(world.attach(&scenery));
        DRFT_TRY_ASSIGN(FileBodies bodies, FileBodies::create(file, world));
        if (bodies.empty())
            return Error(ErrorCode::not_found, "it has no bodies; bake a glTF that has KHR_physics_rigid_bodies, or an "
                                               "animated model with --collider mesh");
        DRFT_TRY_ASSIGN(std::vector<PlayingClip> clips, choose_clips(bodies));
        for (std::uint64_t tick = 0; tick < ticks_; ++tick) {
            for (PlayingClip& playing : clips) playing.seconds = static_cast<double>(tick) * tick_seconds;
            DRFT_TRY(bodies.drive(world, tick_seconds, clips));
            DRFT_TRY(world.step(tick_seconds));
        }
        for (const std::uint32_t node : bodies.body_nodes()) {
            DRFT_TRY_ASSIGN(const BodyState state, world.state(bodies.body_of(node)));
            const auto [position, rotation] = state.pose;
            if (state.kind != BodyKind::fixed)
                fmt::print("{} {} {} {} {} {} {} {}\n", position.x + 0, position.y + 0, position.z + 0, rotation.x + 0,
                           rotation.y + 0, rotation.z + 0, rotation.w + 0, printable(bodies.nodes()[node].name));
        }
        return {};
    }

    std::string path_;
    std::optional<std::string> clip_;
    std::uint64_t ticks_ = 600;
    bool loops_ = false;
};

const Registered<Simulate>
    simulate_command("simulate",
                     "Step a file's bodies at 60 Hz, and print \"x y z qx qy qz qw name\" for each that is not fixed");

} // namespace
} // namespace drft::cli
