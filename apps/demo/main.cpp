// What `./run demo` shows: a model goes to a baked file, which is opened in place, drawn and collided with.

#include "level.hpp"

#include <drft/bake/bake.hpp>
#include <drft/collide/collider_set_queries.hpp>
#include <drft/import/import.hpp>
#include <drft/render/picture.hpp>
#include <drft/world/file_collision.hpp>

#include "base/try.hpp"

#include <fmt/core.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>

#include <unistd.h>

namespace drft::demo {
namespace {

namespace fs = std::filesystem;

/// Prints each step with the time since the one before.
class Steps {
public:
    double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

    void done(std::string_view step, const std::string& outcome) {
        fmt::print("{:<9}{:>9.1f} ms  {}\n", step, 1e3 * seconds(), outcome);
        std::fflush(stdout);
        start_ = Clock::now();
    }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start_ = Clock::now();
};

void warn(const char* message) {
    fmt::print(stderr, "drft-demo: warning: {}\n", message);
}

Status bake_model(const std::string& model, const std::string& baked, Tasks& tasks, Steps& steps) {
    DRFT_TRY_ASSIGN(Scene scene, import_scene(model, {.tasks = &tasks}));
    steps.done("import", Quoted(model).c_str());

    // A splat capture has no triangles to collide with.
    const BakeCollider collider = scene.meshes.empty() ? BakeCollider::none : BakeCollider::mesh;
    DRFT_TRY_ASSIGN(OutputFile output, OutputFile::create(baked.c_str()));
    DRFT_TRY_ASSIGN(const BakeReport report, bake(std::move(scene), output, {.collider = collider, .tasks = &tasks}));
    DRFT_TRY(output.commit());
    for (const SceneNote& note : report.notes) warn(note.text.c_str());
    steps.done("bake", fmt::format("{} triangles, {} pictures, {:.1f} MB: {}", report.triangles, report.textures,
                                   static_cast<double>(report.bytes) / 1e6, Quoted(baked).c_str()));
    return {};
}

Status draw(Bytes file, PictureOptions options, const std::string& picture, Steps& steps) {
    const auto on_warning = [](const Error& warning) { warn(warning.message()); };
    options.on_warning = on_warning;
    DRFT_TRY_ASSIGN(const Array<std::byte> png, render_png(file, options));
    DRFT_TRY_ASSIGN(OutputFile output, OutputFile::create(picture.c_str()));
    DRFT_TRY(output.write(png));
    DRFT_TRY(output.commit());
    steps.done("draw", fmt::format("streamed and drawn at {} x {}: {}", options.width, options.height,
                                   Quoted(picture).c_str()));
    return {};
}

/// Sends side x side casts through the bounds from a point off one upper corner, and returns how many hit.
template <class Cast>
int count_hits(const DAabb& bounds, int side, Cast cast) {
    const double size = length(extent(bounds));
    const DVec3 forward = normalize(DVec3{-1, -1, -1}), right = normalize(DVec3{1, 0, -1}), up = cross(right, forward);
    const DVec3 eye = centre(bounds) - forward * size;
    int hits = 0;
    for (int row = 0; row < side; ++row) {
        for (int column = 0; column < side; ++column) {
            const DVec3 aside = right * ((column + 0.5) / side - 0.5) + up * ((row + 0.5) / side - 0.5);
            hits += cast(eye, (forward + aside * 0.7) * (2 * size)) ? 1 : 0;
        }
    }
    return hits;
}

Status collide(const ColliderSet& set, Steps& steps) {
    DAabb bounds;
    for (std::uint32_t slot = 0; slot < set.capacity(); ++slot) bounds = merge(bounds, set.bounds(slot));
    const auto report = [&](const char* step, int side, int hits) {
        steps.done(step, fmt::format("{} cast, {} hit: {:.2f} million a second on one thread", side * side, hits,
                                     side * side / steps.seconds() / 1e6));
    };
    report("rays", 1000, count_hits(bounds, 1000, [&](DVec3 from, DVec3 delta) {
               return cast_ray(set, {from, delta});
           }));

    const double radius = length(extent(bounds)) / 500;
    DRFT_TRY_ASSIGN(const ConvexShape capsule, ConvexShape::capsule(radius, radius));
    report("capsules", 200,
           count_hits(bounds, 200, [&](DVec3 from, DVec3 delta) { return cast_shape(capsule, {from}, delta, set); }));
    return {};
}

/// Returns the baked file's path.
Result<std::string> run(const fs::path& folder, std::string model) {
    fs::create_directories(folder);
    DRFT_TRY_ASSIGN(ThreadPool pool, ThreadPool::create(processor_count() - 1));
    PictureOptions picture = {.tasks = &pool};
    Steps steps;
    if (model.empty()) {
        model = folder / "level.glb";
        DRFT_TRY(write_level(model.c_str()));
        picture.camera = level_camera();
        picture.environment = level_environment();
        steps.done("generate", "a courtyard on a hill");
    }
    const std::string name = fs::path(model).stem();
    std::string stem = folder / (name.empty() ? "model" : name), baked = stem + ".drft";
    DRFT_TRY(bake_model(model, baked, pool, steps));

    DRFT_TRY_ASSIGN(const LazyFile file, LazyFile::open(baked.c_str()));
    DRFT_TRY_ASSIGN(const FileCollision collision, FileCollision::open(file));
    DRFT_TRY_ASSIGN(const ColliderSet set, ColliderSet::create(collision.colliders()));
    steps.done("open", "mapped, with its collision verified where it lies");

    DRFT_TRY(draw(file.bytes(), picture, stem + ".png", steps));
    if (set.count() != 0) DRFT_TRY(collide(set, steps));
    return baked;
}

bool has_display() {
    const auto is_set = [](const char* name) { return std::getenv(name) != nullptr && *std::getenv(name) != 0; };
    return is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
}

int fail(const char* message) {
    fmt::print(stderr, "drft-demo: {}\n", message);
    return 1;
}

} // namespace
} // namespace drft::demo

int main(int argument_count, char** arguments) try {
    using namespace drft::demo;
    if (argument_count < 3 || argument_count > 4 || std::string_view(arguments[1]) != "--folder") {
        std::fputs("Usage: drft-demo --folder OUTPUT_FOLDER [MODEL]\n", stderr);
        return 2;
    }
    const drft::Result<std::string> baked = run(arguments[2], argument_count == 4 ? arguments[3] : "");
    if (!baked) return fail(baked.error().message());
    if (!has_display()) return 0;
    const std::string command_line = fs::path(arguments[0]).replace_filename("drft");
    const auto text = [](drft::DVec3 point) { return fmt::format("{},{},{}", point.x, point.y, point.z); };
    const std::string from = "--from=" + text(level_camera().position), to = "--to=" + text(level_camera().target);
    if (argument_count == 4)
        execlp(command_line.c_str(), "drft", "view", baked->c_str(), nullptr);
    else
        execlp(command_line.c_str(), "drft", "view", baked->c_str(), from.c_str(), to.c_str(), nullptr);
    return fail("cannot start the viewer");
} catch (const std::exception& error) {
    return drft::demo::fail(error.what());
}
