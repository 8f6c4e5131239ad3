// Post-transform vertex cache optimisation, by meshoptimizer's FIFO method (Tipsify), on slices of a large mesh in
// parallel. Vertices are then numbered by first use, for the vertex fetch.

#include "bake/mesh/operations.hpp"
#include "base/internal/try.hpp"
#include "import/internal/reader.hpp"

#include <meshoptimizer.h>

#include <algorithm>

namespace drft::bake_detail {
namespace {

constexpr unsigned cache_size = 16;
constexpr std::size_t indices_per_slice = 3 << 15;

/// Some consecutive triangles, and the range of vertices that they use.
struct Slice {
    std::span<std::uint32_t> indices;
    std::uint32_t first_vertex = 0;
    std::size_t vertex_count = 0;
};

/// Slices can be ordered at once, and each fits the processor's cache. If the triangles come in no useful order,
/// neighbours fall in different slices, and the mesh must be ordered whole.
std::vector<Slice> slice_mesh(MeshData& mesh) {
    std::vector<Slice> slices;
    std::size_t spanned = 0;
    for (std::span<std::uint32_t> rest = mesh.indices; !rest.empty() && mesh.indices.size() > indices_per_slice;) {
        const std::span<std::uint32_t> indices = rest.first(std::min(rest.size(), indices_per_slice));
        std::uint32_t lowest = UINT32_MAX, highest = 0;
        for (const std::uint32_t index : indices) {
            lowest = std::min(lowest, index);
            highest = std::max(highest, index);
        }
        slices.push_back({indices, lowest, std::size_t{highest} - lowest + 1});
        spanned += slices.back().vertex_count;
        rest = rest.subspan(indices.size());
    }
    if (slices.empty() || spanned > mesh.vertex_count() + mesh.vertex_count() / 4)
        return {{mesh.indices, 0, mesh.vertex_count()}};
    return slices;
}

} // namespace

Status optimise_vertex_cache(MeshData& mesh, Tasks& tasks) {
    const std::vector<Slice> slices = slice_mesh(mesh);
    DRFT_TRY(import_detail::for_each_item(tasks, slices.size(), [&](std::size_t i, unsigned) {
        const Slice& slice = slices[i];
        std::vector<std::uint32_t> local(slice.indices.begin(), slice.indices.end());
        for (std::uint32_t& index : local) index -= slice.first_vertex;
        meshopt_optimizeVertexCacheFifo(slice.indices.data(), local.data(), local.size(), slice.vertex_count,
                                        cache_size);
        for (std::uint32_t& index : slice.indices) index += slice.first_vertex;
        return Status();
    }));
    mesh.compact(&tasks);
    return {};
}

} // namespace drft::bake_detail
