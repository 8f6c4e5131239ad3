#include "harness/children.hpp"
#include "harness/harness.hpp"
#include "scenes/load_scene.hpp"
#include "scenes/scratch_folder.hpp"

#include <cstdio>

// Workload B: the whole `drft bake` command beside gltfpack's, on workload L's geometry as GLB and as OBJ.

namespace drft::bench {
namespace {

constexpr int rounds = 7;
constexpr std::size_t obj_bytes = 107'513'381;

void write_inputs(const scenes::ScratchFolder& folder) {
    const std::vector<scenes::TerrainTile> tiles = scenes::load_scene();
    const std::string buffer = scenes::tile_buffer(tiles), obj = scenes::tiles_as_obj(tiles);
    require_checksum("workload L", std::as_bytes(std::span(buffer)), scenes::load_scene_checksum);
    if (obj.size() != obj_bytes) fail("the OBJ is not the size that the workload's definition gives");
    folder.write("tiles.glb", scenes::tiles_as_glb(tiles));
    folder.write("tiles.obj", obj);
}

double megabytes(const std::string& path) {
    return file_bytes(path) / 1e6;
}

void measure(const Report& report, const scenes::ScratchFolder& folder, const std::string& format) {
    const std::string input = folder / ("tiles." + format), ours = folder / "out.drft", theirs = folder / "out.glb";
    const auto compare = [&](const char* threads, double Cost::*figure, int times) {
        // Each starts with no earlier output, whose removal the file system would otherwise charge to it.
        const auto contender = [figure](const char* name, const std::string& output,
                                        const std::vector<std::string>& command) {
            return Contender{name, [=] {
                                 std::remove(output.c_str());
                                 return run_command(command).*figure;
                             }};
        };
        return best_of(times, Better::lower,
                       {contender("ours", ours, {DRFT_PROGRAM, "bake", input, "-o", ours, "--threads", threads}),
                        contender("gltfpack", theirs, {"gltfpack", "-i", input, "-o", theirs})});
    };
    if (report.wants(format)) report.add(format, "ms", compare("2", &Cost::milliseconds, rounds));
    if (report.wants(format + "_1t")) report.add(format + "_1t", "ms", compare("1", &Cost::milliseconds, rounds));
    if (!report.wants(format + "_rss")) return;
    report.add(format + "_rss", "MiB", compare("2", &Cost::mebibytes, 1));
    report.add(format + "_size", "MB", {{"ours", megabytes(ours)}, {"gltfpack", megabytes(theirs)}});
}

} // namespace
} // namespace drft::bench

int main(int argument_count, char** arguments) {
    using namespace drft::bench;
    const Report report("B", argument_count, arguments);
    const drft::scenes::ScratchFolder folder;
    in_child("making the inputs", [&] { write_inputs(folder); });
    measure(report, folder, "glb");
    measure(report, folder, "obj");
}
