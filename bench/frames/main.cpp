// Workload F: what a frame pays while a file streams in, and how soon the image is whole.

#include "harness/harness.hpp"
#include "image/internal/codecs.hpp"
#include "scenes/load_scene.hpp"
#include "scenes/memory_backend.hpp"
#include "scenes/random.hpp"
#include "scenes/terrain.hpp"

#include <drft/bake/bake.hpp>
#include <drft/format/reader.hpp>
#include <drft/format/writer.hpp>
#include <drft/import/import.hpp>
#include <drft/render/picture.hpp>
#include <drft/render/renderer.hpp>

#include <chrono>
#include <thread>

namespace drft::bench {
namespace {

using File = Array<std::byte>;

File bake_workload_l(Tasks& tasks) {
    const std::string glb = scenes::tiles_as_glb(scenes::load_scene());
    MemorySink sink;
    must(bake(must(import_scene("L.glb", {std::as_bytes(std::span(glb))})), sink, {.tasks = &tasks}));
    return sink.take();
}

/// One mesh of a million triangles, with a 4K image in each of three slots.
File heavy_file() {
    constexpr std::uint32_t cells = 708, side = 4096;
    std::vector<Vec3> positions;
    std::vector<Vec2> uvs;
    for (std::uint32_t j = 0; j <= cells; ++j) {
        for (std::uint32_t i = 0; i <= cells; ++i) {
            positions.push_back(to_float(DVec3{1.0 * i, scenes::terrain_height(i, j), 1.0 * j}));
            uvs.push_back({positions.back().x / cells, positions.back().z / cells});
        }
    }
    const std::vector<std::uint32_t> indices = scenes::grid_indices(cells);
    const Vec3 up = {0, 1, 0}, white = {1, 1, 1};
    const float unlit = 0;
    const AssetMesh mesh = {{.positions = positions,
                             .normals = {&up, 1},
                             .colors = {&white, 1},
                             .emissive = {&unlit, 1},
                             .uvs = uvs,
                             .indices = indices}};

    image::Pixels pixels = must(image::allocate_pixels(side, side));
    for (std::size_t i = 0; i < pixels.rgba.size(); ++i)
        pixels.rgba[i] =
            i % 4 == 3 ? 255 : static_cast<std::uint8_t>(mix_bits(i / 32 % 512 + i / (32 * side) * 512) >> 8 * (i % 4));
    const File png = must(image::encode_png(pixels)), jpeg = must(image::encode_jpeg(pixels));
    const Texture textures[] = {{"albedo", TextureCodec::jpeg, side, side, jpeg},
                                {"normals", TextureCodec::png, side, side, png},
                                {"orm", TextureCodec::jpeg, side, side, jpeg}};
    const Material material = {.albedo = 0, .normal_map = 1, .orm_map = 2};
    MemorySink sink;
    must(write_asset({.meshes = {&mesh, 1}, .materials = {&material, 1}, .textures = textures}, sink,
                     {.quantise = true}));
    return sink.take();
}

/// Loads the file at 60 frames a second until 300 frames have passed, and reports the wall time of `update` and,
/// since a busy machine stretches that, its own thread's time.
void time_updates(const Report& report, const std::string& metric, Bytes file, Tasks& tasks) {
    const LoaderOptions options = {.decoder = &standard_image_decoder(), .tasks = &tasks};
    std::vector<double> times, cpu_times;
    std::size_t loads = 0;
    for (; times.size() < 300; ++loads) {
        scenes::MemoryBackend backend;
        MemorySource source(file);
        Loader loader = must(Loader::create(backend, options));
        loader.load(source);
        for (auto next = std::chrono::steady_clock::now(); !loader.progress().ended();) {
            std::this_thread::sleep_until(next += std::chrono::microseconds(16667));
            const auto update = [&] { cpu_times.push_back(1000 * cpu_seconds([&] { loader.update(1.0F / 60); })); };
            times.push_back(1000 * wall_seconds(update));
        }
        must(loader.finish());
        if (!loader.warnings().empty()) fail(loader.warnings()[0].message());
    }
    std::ranges::sort(times);
    std::ranges::sort(cpu_times);
    const Figure allowed = {"budget+2", options.upload_ms_per_frame + 2};
    report.add(metric + "_p99", "ms", {{"drft", times[times.size() * 99 / 100]}, allowed});
    report.add(metric + "_cpu_p99", "ms", {{"drft", cpu_times[times.size() * 99 / 100]}, allowed});
    report.add(metric + "_cpu_worst", "ms", {{"drft", cpu_times.back()}});
    report.add(metric + "_frames", "frames",
               {{"drft", static_cast<double>(times.size()) / static_cast<double>(loads)}});
}

/// The share of the file that must arrive before a loader shows the outline.
double outline_share(Bytes file) {
    scenes::MemoryBackend backend;
    PushSource source;
    Loader loader = must(Loader::create(backend));
    loader.load(source);
    std::size_t sent = 0;
    for (constexpr std::size_t packet = 1024; !loader.has_outline(); sent += packet) {
        if (sent + packet > file.size()) fail("the file has no outline");
        must(source.push(file.subspan(sent, packet)));
        loader.update(0);
    }
    return 100.0 * static_cast<double>(sent) / static_cast<double>(file.size());
}

/// The share of the model's pixels that its first 3% of bytes cover, seen from above at a slant.
double early_silhouette(Bytes file) {
    const Aabb bounds = must(AssetFile::open(file, {}, {.meshes = false})).asset().head.bounds;
    const auto draw = [&](std::uint64_t first_bytes) {
        MemorySource source(file);
        return must(render_image(source, {.width = 480,
                                          .height = 270,
                                          .camera = frame_bounds(bounds, 16.0F / 9),
                                          .environment = {.zenith = {}, .horizon = {}, .nadir = {}},
                                          .quality = {.samples = 1, .shadow_side = 0, .ambient_occlusion = false},
                                          .first_bytes = first_bytes}));
    };
    const Image whole = draw(file.size()), early = draw(file.size() * 3 / 100);
    double model = 0, both = 0;
    for (std::size_t i = 0; i < whole.rgba.size(); i += 4) {
        model += whole.rgba[i] != 0 ? 1 : 0;
        both += whole.rgba[i] != 0 && early.rgba[i] != 0 ? 1 : 0;
    }
    return 100 * both / model;
}

/// Of the cells of an 8 x 8 x 8 grid that hold any of a capture of 200,000 splats, the share that its first block
/// reaches. The capture is a ball's surface, given from pole to pole.
double first_block_cover() {
    scenes::Random random(6);
    std::vector<Vec3> positions(200000);
    for (Vec3& position : positions) position = to_float(random.direction());
    std::ranges::sort(positions, {}, &Vec3::y);
    std::vector<std::uint32_t> records(8 * positions.size());
    for (std::size_t i = 0; i < positions.size(); ++i) std::memcpy(&records[8 * i], &positions[i], sizeof(Vec3));
    MemorySink sink;
    must(write_asset(
        {.splats = Splats{.bounds = {{-1, -1, -1}, {1, 1, 1}}, .records = records, .positions = positions}}, sink));

    struct Census final : LoaderHooks {
        bool on_splats(const SplatBlock& block, std::uint32_t ordinal) override {
            for (std::size_t i = 0; i < block.splats.records.size(); i += 8) {
                std::size_t cell = 0;
                for (const std::uint32_t word : block.splats.records.subspan(i, 3))
                    cell = cell * 8 + static_cast<std::size_t>((std::bit_cast<float>(word) + 1) * 3.999F);
                first_block.try_emplace(cell, ordinal);
            }
            return true;
        }
        std::map<std::size_t, std::uint32_t> first_block;
    } census;
    scenes::MemoryBackend backend;
    MemorySource source(sink.bytes());
    Loader loader = must(Loader::create(backend, {.hooks = &census}));
    loader.load(source);
    must(loader.finish());
    const auto reached = std::ranges::count_if(census.first_block, [](const auto& cell) { return cell.second == 0; });
    return 100.0 * static_cast<double>(reached) / static_cast<double>(census.first_block.size());
}

} // namespace
} // namespace drft::bench

int main(int argument_count, char** arguments) {
    using namespace drft;
    using namespace drft::bench;
    const Report report("F", argument_count, arguments);
    ThreadPool pool = must(ThreadPool::create(std::max(processor_count() - 1, 1U)));
    if (report.wants("update") || report.wants("silhouette")) {
        const File file = bake_workload_l(pool);
        if (report.wants("update")) time_updates(report, "update", file, pool);
        if (report.wants("silhouette")) {
            report.add("silhouette_bytes", "%", {{"drft", outline_share(file)}, {"allowed", 3}});
            report.add("silhouette", "%", {{"drft", early_silhouette(file)}});
        }
    }
    if (report.wants("update_heavy")) time_updates(report, "update_heavy", heavy_file(), pool);
    if (report.wants("first_splats")) report.add("first_splats", "%", {{"drft", first_block_cover()}});
}
