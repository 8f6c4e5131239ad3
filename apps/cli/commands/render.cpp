#include "base/internal/elementary.hpp"
#include "base/internal/try.hpp"
#include "camera_options.hpp"
#include "image/internal/codecs.hpp"
#include "same_file.hpp"

#include <drft/base/tasks.hpp>
#include <drft/load/http.hpp>
#include <drft/render/picture.hpp>

#include <algorithm>
#include <cmath>

#include <strings.h>

namespace drft::cli {
namespace {

constexpr double longest_side = 16384;

Status check_whole(double value, double least, double most) {
    if (value >= least && value <= most && value == std::floor(value)) return {};
    return Error(ErrorCode::invalid_argument, "%g is not a whole number from %g to %g", value, least, most);
}

class Render final : public Command {
public:
    std::vector<Parameter> parameters() override {
        Parameter output =
            output_option("-o,--output", "OUT.png", output_, "The image; a name ending .jpg gives a JPEG");
        output.required = true;
        return {
            positional("FILE", input_, "A .drft file, or its http(s) URL"),
            output,
            numbers<2>("--size", "WxH", 'x', "In pixels (default 1280x720)",
                       [this](double width, double height) -> Status {
                           DRFT_TRY(check_whole(width, 1, longest_side));
                           DRFT_TRY(check_whole(height, 1, longest_side));
                           options_.width = static_cast<std::uint32_t>(width);
                           options_.height = static_cast<std::uint32_t>(height);
                           return {};
                       }),
            numbers<1>("--bytes", "N", ',', "Show what the file's first N bytes give",
                       [this](double count) -> Status {
                           DRFT_TRY(check_whole(count, 0, 1e15));
                           options_.first_bytes = static_cast<std::uint64_t>(count);
                           return {};
                       }),
            camera_.from_option(),
            camera_.to_option(),
            numbers<1>("--fov", "DEGREES", ',', "Its vertical field of view, with --from (default 50)",
                       [this](double degrees) -> Status {
                           if (degrees < 1 || degrees > 170)
                               return Error(ErrorCode::invalid_argument, "%g is not from 1 to 170", degrees);
                           degrees_ = degrees;
                           return {};
                       }),
            text_option("--clip", "NAME", clip_, "The clip that poses the model (default: the first)"),
            numbers<1>("--time", "SECONDS", ',', "The moment in that clip (default 0)",
                       [this](double seconds) {
                           options_.seconds = static_cast<float>(std::clamp(seconds, -1e9, 1e9));
                           return Status();
                       }),
            {"--shading", "gltf|driftengine", "The shading model (default: glTF's, if the file has its materials)",
             [this](std::string_view name) -> Status {
                 if (name != "gltf" && name != "driftengine")
                     return Error(ErrorCode::invalid_argument, "%s is not gltf or driftengine", Quoted(name).c_str());
                 options_.shading = name == "gltf" ? Shading::gltf : Shading::driftengine;
                 return {};
             }},
            text_option("--environment", "FILE.hdr", environment_, "A Radiance panorama, in place of the sun and sky"),
            text_option("--variant", "NAME", variant_, "One of the model's other sets of materials"),
            numbers<1>("--supersample", "N", ',', "Shade N x N points a pixel, up to 4 (default 1)",
                       [this](double factor) -> Status {
                           DRFT_TRY(check_whole(factor, 1, 4));
                           options_.quality.supersampling = static_cast<std::uint32_t>(factor);
                           return {};
                       })};
    }

    Status check_usage() override {
        if (degrees_ && !camera_.from) return Error(ErrorCode::invalid_argument, "--fov needs --from and --to");
        if (options_.shading == Shading::driftengine && !(environment_.empty() && variant_.empty()))
            return Error(ErrorCode::invalid_argument, "--environment and --variant need glTF's shading");
        return camera_.check();
    }

    Status run() override {
        if (same_file(input_, output_))
            return Error(ErrorCode::invalid_argument, "the image would replace %s itself", Quoted(input_).c_str());
        DRFT_TRY_ASSIGN(OutputFile output, OutputFile::create(output_.c_str()));
        DRFT_TRY_ASSIGN(ThreadPool pool, ThreadPool::create(processor_count() - 1));
        const auto on_warning = [](const Error& warning) { warn(warning.message()); };
        if (camera_.from)
            options_.camera = Camera{*camera_.from, *camera_.to, static_cast<float>(degrees_.value_or(50) * pi / 180)};
        options_.clip = clip_;
        options_.variant = variant_;
        std::optional<MappedFile> panorama;
        if (!environment_.empty()) {
            DRFT_TRY_ASSIGN(panorama, MappedFile::open(environment_.c_str()));
            options_.environment_map = panorama->bytes();
            if (options_.environment_map.empty())
                return Error(ErrorCode::malformed, "%s is empty", Quoted(environment_).c_str());
            options_.environment.sun = {};
            options_.quality.shadow_side = 0;
        }
        options_.on_warning = on_warning;
        options_.tasks = &pool;

        FileSource file(input_.c_str());
        HttpSource url(input_.c_str());
        DRFT_TRY_ASSIGN(const Image image,
                        is_http_url(input_) ? render_image(url, options_) : render_image(file, options_));
        const image::PixelView pixels = {image.width, image.height, image.rgba};
        const char* ending = output_.c_str() + std::min(output_.rfind('.'), output_.size());
        const bool jpeg = strcasecmp(ending, ".jpg") == 0 || strcasecmp(ending, ".jpeg") == 0;
        DRFT_TRY_ASSIGN(const Array<std::byte> bytes, jpeg ? image::encode_jpeg(pixels) : image::encode_png(pixels));
        DRFT_TRY(output.write(bytes));
        return output.commit();
    }

private:
    std::string input_, output_, clip_, environment_, variant_;
    CameraOptions camera_;
    std::optional<double> degrees_;
    PictureOptions options_;
};

const Registered<Render> render_command("render", "Draw a file to an image, with no display");

} // namespace
} // namespace drft::cli
