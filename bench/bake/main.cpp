#include "harness/children.hpp"
#include "harness/harness.hpp"
#include "scenes/load_scene.hpp"
#include "scenes/scratch_folder.hpp"

#include <drft/format/reader.hpp>

#include <meshoptimizer.h>
#include <tiny_gltf.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

// Workload B: the whole `drft bake` command beside gltfpack's, on workload L's geometry as GLB and as OBJ.

namespace drft::bench {
namespace {

constexpr int rounds = 7;
constexpr std::size_t obj_bytes = 107'513'381, triangles = 1'000'000;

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

/// One for each draw.
using IndexBuffers = std::vector<std::vector<std::uint32_t>>;

IndexBuffers indices_of_container(const std::string& path) {
    const AssetFile file = must(AssetFile::open(path.c_str()));
    IndexBuffers buffers;
    for (const AssetMesh& mesh : file.asset().meshes)
        buffers.emplace_back(mesh.arrays.indices.begin(), mesh.arrays.indices.end());
    return buffers;
}

IndexBuffers indices_of_glb(const std::string& path) {
    tinygltf::Model model;
    std::string error, warning;
    if (!tinygltf::TinyGLTF().LoadBinaryFromFile(&model, &error, &warning, path)) fail(error);
    IndexBuffers buffers;
    for (const tinygltf::Mesh& mesh : model.meshes) {
        for (const tinygltf::Primitive& primitive : mesh.primitives) {
            const tinygltf::Accessor& accessor = model.accessors.at(static_cast<std::size_t>(primitive.indices));
            const tinygltf::BufferView& view = model.bufferViews.at(static_cast<std::size_t>(accessor.bufferView));
            const auto width = static_cast<std::size_t>(accessor.ByteStride(view));
            const unsigned char* first = &model.buffers.at(0).data.at(view.byteOffset + accessor.byteOffset);
            std::vector<std::uint32_t>& indices = buffers.emplace_back(accessor.count);
            for (std::size_t i = 0; i < indices.size(); ++i) std::memcpy(&indices[i], first + width * i, width);
        }
    }
    return buffers;
}

/// Average cache miss ratio: vertices shaded for each triangle, by meshoptimizer's model of a FIFO cache. With a warp
/// size, the cache is emptied after that many vertices or triangles.
double acmr(const IndexBuffers& buffers, unsigned cache_size, unsigned warp_size) {
    std::size_t shaded = 0, index_count = 0;
    for (const std::vector<std::uint32_t>& indices : buffers) {
        shaded += meshopt_analyzeVertexCache(indices.data(), indices.size(), std::ranges::max(indices) + 1, cache_size,
                                             warp_size, warp_size)
                      .vertices_transformed;
        index_count += indices.size();
    }
    if (index_count != 3 * triangles) fail("an output does not hold every triangle");
    return static_cast<double>(shaded) / triangles;
}

/// Our order is made for a FIFO of 16, so a cache of another kind is reported too.
void report_cache_misses(const Report& report, const std::string& format, const std::string& container,
                         const std::string& glb) {
    const IndexBuffers ours = indices_of_container(container), theirs = indices_of_glb(glb);
    report.add(format + "_acmr", "", {{"ours", acmr(ours, 16, 0)}, {"gltfpack", acmr(theirs, 16, 0)}});
    report.add(format + "_acmr_warp", "", {{"ours", acmr(ours, 32, 32)}, {"gltfpack", acmr(theirs, 32, 32)}});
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
    // gltfpack has one thread, so that is the like-for-like figure. CPU time leaves out waiting for a core.
    if (report.wants(format + "_1t")) {
        report.add(format + "_1t", "ms", compare("1", &Cost::cpu_milliseconds, rounds));
        in_child("reading the outputs", [&] { report_cache_misses(report, format, ours, theirs); });
        const std::string compressed = folder / "compressed.glb";
        run_command({"gltfpack", "-i", input, "-o", compressed, "-cc"});
        report.add(
            format + "_size", "MB",
            {{"ours", megabytes(ours)}, {"gltfpack", megabytes(theirs)}, {"gltfpack_cc", megabytes(compressed)}});
    }
    if (report.wants(format + "_rss")) report.add(format + "_rss", "MiB", compare("1", &Cost::mebibytes, 1));
    if (report.wants(format)) report.add(format, "ms", compare("2", &Cost::milliseconds, rounds));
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
