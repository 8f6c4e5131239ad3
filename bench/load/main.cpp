// Workload L: opening a million triangles, and decoding quantised ones.

#include <drft/format/reader.hpp>
#include <drft/format/writer.hpp>

#include "harness/children.hpp"
#include "harness/harness.hpp"
#include "loaders.hpp"
#include "scenes/load_scene.hpp"
#include "scenes/scratch_folder.hpp"

#include <meshoptimizer.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

namespace drft::bench {
namespace {

using scenes::TerrainTile;

#ifdef DRFT_HAS_CGLTF
constexpr bool has_cgltf = true;
#else
constexpr bool has_cgltf = false;
#endif

std::string_view text_of(Bytes bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// A container of `count` meshes, which go round the tiles.
Array<std::byte> container_of(std::span<const TerrainTile> tiles, std::size_t count, bool quantise) {
    const Vec3 white = {1, 1, 1};
    const float dark = 0;
    std::vector<AssetMesh> meshes(count);
    for (std::size_t i = 0; i < count; ++i) {
        const TerrainTile& tile = tiles[i % tiles.size()];
        meshes[i].arrays = {.positions = tile.positions,
                            .normals = tile.normals,
                            .colors = {&white, 1},
                            .emissive = {&dark, 1},
                            .uvs = tile.uvs,
                            .indices = tile.indices};
    }
    MemorySink sink;
    must(write_asset({.meshes = meshes}, sink, {.quantise = quantise}));
    return sink.take();
}

/// What touching a bake must give, by another way of decoding it. It must hold all of the tiles.
std::uint32_t decoded_sum(const std::string& path, std::span<const TerrainTile> tiles) {
    const LazyFile file = must(LazyFile::open(path.c_str()));
    std::uint32_t sum = 0;
    std::size_t indices = 0;
    for (std::uint32_t i = 0; i < file.table().count("MSHQ"); ++i) {
        const OwnedMesh mesh = must(file.read_mesh(i));
        sum += sum_of_arrays(mesh.mesh);
        indices += mesh.mesh.indices.size();
    }
    if (indices != tiles.size() * tiles[0].indices.size()) fail("the bake does not hold every triangle, quantised");
    return sum;
}

/// Each load runs in a process of its own, which sends its time back. Given a sum, it touches the arrays to match it.
Contender fresh(const char* name, const char* loader, const std::string& path, std::optional<std::uint32_t> sum = {}) {
    return {name, [=] {
                int ends[2];
                if (pipe(ends) != 0) fail("cannot make a pipe");
                const pid_t child = fork();
                if (child == 0) {
                    dup2(ends[1], STDOUT_FILENO);
                    execl("/proc/self/exe", "drft-bench-L", sum ? "--touch" : "--load", loader, path.c_str(), nullptr);
                    _exit(1);
                }
                close(ends[1]);
                Load load;
                if (read(ends[0], &load, sizeof load) != sizeof load) fail("a loader failed");
                close(ends[0]);
                waitpid(child, nullptr, 0);
                if (sum && load.sum != *sum) fail(std::string(name) + " gave the wrong arrays");
                return load.milliseconds;
            }};
}

TerrainTile reordered(TerrainTile tile) {
    const std::size_t count = tile.positions.size();
    std::vector<std::uint32_t> remap(count);
    std::uint32_t* const indices = tile.indices.data();
    meshopt_optimizeVertexCache(indices, indices, tile.indices.size(), count);
    meshopt_optimizeVertexFetchRemap(remap.data(), indices, tile.indices.size(), count);
    meshopt_remapIndexBuffer(indices, indices, tile.indices.size(), remap.data());
    meshopt_remapVertexBuffer(tile.positions.data(), tile.positions.data(), count, sizeof(Vec3), remap.data());
    meshopt_remapVertexBuffer(tile.normals.data(), tile.normals.data(), count, sizeof(Vec3), remap.data());
    meshopt_remapVertexBuffer(tile.uvs.data(), tile.uvs.data(), count, sizeof(Vec2), remap.data());
    return tile;
}

struct FloatVertex {
    Vec3 position, normal;
    Vec2 uv;
};

struct QuantisedVertex {
    std::array<std::uint16_t, 4> position;
    std::array<std::int8_t, 4> normal;
    std::array<std::uint16_t, 2> uv;
};

QuantisedVertex quantised(const FloatVertex& vertex, std::size_t tile) {
    const std::size_t column = tile % 20, row = tile / 20;
    const DVec3 p =
        (to_double(vertex.position) - DVec3{static_cast<double>(column), 0, static_cast<double>(row)} * 50.0) / 51.0;
    const auto wide = [](double value) { return static_cast<std::uint16_t>(std::lround(value)); };
    const auto narrow = [](double value) { return static_cast<std::int8_t>(std::lround(value * 127)); };
    return {{wide(p.x * 16383), wide(p.y * 16383), wide(p.z * 16383), 0},
            {narrow(vertex.normal.x), narrow(vertex.normal.y), narrow(vertex.normal.z), 0},
            {wide(vertex.uv.x * 4095.0), wide(vertex.uv.y * 4095.0)}};
}

/// Every decoder is counted at 32 bytes a vertex, whatever it writes, so the ratios are of vertices a second.
void measure_decoding(const Report& report, std::vector<TerrainTile> tiles) {
    for (TerrainTile& tile : tiles) tile = reordered(std::move(tile));
    const std::size_t count = tiles[0].positions.size();
    std::vector<float> out(8 * count * tiles.size(), 1);
    const auto rate = [&](const std::function<void(std::size_t, std::span<float>)>& decode) {
        return static_cast<double>(4 * out.size()) / 1e9 / cpu_seconds([&] {
                   for (std::size_t i = 0; i < tiles.size(); ++i)
                       decode(i, std::span(out).subspan(8 * count * i, 8 * count));
               });
    };
    const auto peer = [&](const char* name, auto convert) -> Contender {
        using Vertex = decltype(convert(FloatVertex(), 0));
        std::vector<std::vector<unsigned char>> encoded;
        for (const TerrainTile& tile : tiles) {
            std::vector<Vertex> vertices(count);
            for (std::size_t i = 0; i < count; ++i)
                vertices[i] = convert({tile.positions[i], tile.normals[i], tile.uvs[i]}, encoded.size());
            auto& bytes = encoded.emplace_back(meshopt_encodeVertexBufferBound(count, sizeof(Vertex)));
            bytes.resize(
                meshopt_encodeVertexBuffer(bytes.data(), bytes.size(), vertices.data(), count, sizeof(Vertex)));
        }
        return {name, [&, encoded] {
                    return rate([&](std::size_t i, std::span<float>) {
                        auto* const into = reinterpret_cast<Vertex*>(out.data()) + count * i;
                        if (meshopt_decodeVertexBuffer(into, count, sizeof(Vertex), encoded[i].data(),
                                                       encoded[i].size()) != 0)
                            fail("meshoptimizer refused its own data");
                    });
                }};
    };
    const Array<std::byte> bytes = container_of(tiles, tiles.size(), true);
    const AssetFile file = must(AssetFile::open(bytes, {}, {.meshes = false}));
    const auto ours = [&] {
        const double figure = rate([&](std::size_t i, std::span<float> into) {
            const QuantisedMesh& mesh = *file.asset().meshes[i].quantised;
            mesh.decode_attribute(Attribute::positions, into.first(3 * count));
            mesh.decode_attribute(Attribute::normals, into.subspan(3 * count, 3 * count));
            mesh.decode_attribute(Attribute::uvs, into.last(2 * count));
        });
        if (std::abs(out.back() - tiles.back().uvs.back().y) > 1e-4F) fail("decoding gave the wrong values");
        return figure;
    };
    const auto fill = [&] {
        return rate([](std::size_t i, std::span<float> into) { std::ranges::fill(into, static_cast<float>(i)); });
    };
    report.add("decode", "GB/s",
               best_of(20, Better::higher,
                       {{"ours", ours},
                        peer("meshoptimizer", quantised),
                        peer("meshoptimizer_floats", [](const FloatVertex& vertex, std::size_t) { return vertex; }),
                        {"fill", fill}}));
}

/// Ten times the work beside the work itself: growth is linear if the first figure is ten times the second.
void measure_growth(const Report& report, const char* metric, std::span<const TerrainTile> tiles, std::size_t count) {
    if (!report.wants(metric)) return;
    const scenes::ScratchFolder folder;
    report.add(metric, "ms",
               best_of(5, Better::lower,
                       {fresh("ours", "mapped", folder.write("all.drft", text_of(container_of(tiles, count, false)))),
                        fresh("a_tenth", "mapped",
                              folder.write("tenth.drft", text_of(container_of(tiles, count / 10, false))))}));
}

void run(const Report& report) {
    const std::vector<TerrainTile> tiles = scenes::load_scene();
    const auto bytes_of = [](const std::string& text) { return std::as_bytes(std::span(text)); };
    require_checksum("L's buffer", bytes_of(scenes::tile_buffer(tiles)), scenes::load_scene_checksum);
    const scenes::ScratchFolder folder;
    const std::string glb = folder.write("tiles.glb", scenes::tiles_as_glb(tiles));
    const std::string plain = folder.write("plain.drft", text_of(container_of(tiles, tiles.size(), false)));
    const std::string baked = folder / "baked.drft";
    run_command({DRFT_PROGRAM, "bake", glb, "-o", baked});

    const auto measure = [&](const char* metric, const char* our_loader, const std::string& path,
                             std::initializer_list<const char*> peers, std::optional<std::uint32_t> our_sum = {}) {
        if (!report.wants(metric)) return;
        std::vector<Contender> contenders = {fresh("ours", our_loader, path, our_sum)};
        for (const char* peer : peers)
            if (has_cgltf || !std::string_view(peer).starts_with("cgltf"))
                contenders.push_back(fresh(peer, peer, glb, our_sum ? std::optional(touched_sum) : std::nullopt));
        report.add(metric, "ms", best_of(21, Better::lower, contenders));
    };
    measure("open_quantised", "mapped", baked, {"cgltf", "cgltf_unchecked", "floor", "tinygltf", "assimp"});
    measure("touched_quantised", "mapped", baked, {"cgltf", "floor"}, decoded_sum(baked, tiles));
    measure("open", "mapped", plain, {"cgltf", "cgltf_unchecked", "floor", "tinygltf"});
    measure("touched", "mapped", plain, {"cgltf", "floor", "tinygltf"}, touched_sum);
    measure("open_quantised_by_path", "read", baked, {"cgltf", "floor", "tinygltf"});
    measure("open_by_path", "read", plain, {"cgltf", "floor", "tinygltf"});
    measure("open_lazy", "lazy", plain, {"cgltf_unchecked", "floor"});
    if (report.wants("decode")) measure_decoding(report, tiles);

    const TerrainTile triangle = {
        {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, {{0, 0, 1}, {0, 0, 1}, {0, 0, 1}}, {{0, 0}, {1, 0}, {0, 1}}, {0, 1, 2}};
    measure_growth(report, "open_10x", tiles, 10 * tiles.size());
    measure_growth(report, "open_100k_meshes", {&triangle, 1}, 100'000);
}

} // namespace
} // namespace drft::bench

int main(int argument_count, char** arguments) {
    using namespace drft::bench;
    const std::string_view mode = argument_count == 4 ? arguments[1] : "";
    if (mode == "--load" || mode == "--touch") {
        const Load load = timed_load(arguments[2], arguments[3], mode == "--touch");
        return write(STDOUT_FILENO, &load, sizeof load) == sizeof load ? 0 : 1;
    }
    run(Report("L", argument_count, arguments));
}
