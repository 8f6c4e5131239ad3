// Assigns triangles, placements and occluders to the cells of a loose grid. Nothing is clipped: a connected component
// at most half a region wide goes whole to the cell of its centre, and a larger one goes triangle by triangle.

#include "bake/regions/partition.hpp"

#include "bake/mesh/operations.hpp"
#include "bake/regions/occluders.hpp"
#include "bake/regions/region_grid.hpp"
#include "base/internal/try.hpp"
#include "format/internal/directory.hpp"
#include "import/internal/disjoint_sets.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

bool is_opaque(const BakedMaterial& material) {
    return !material.blend && material.cutout == 0 && material.transmission == 0;
}

/// Fills in a partition that has its submeshes.
class Partitioner {
public:
    Partitioner(Partition& partition, const MaterialSet& materials, double region_size)
        : partition_(partition), submeshes_(partition.batched), materials_(materials), size_(region_size),
          least_occluder_(std::min(1.0, size_ / 128)) {}

    Status run() {
        DRFT_TRY(bin_triangles());
        for (std::uint32_t i = 0; i < partition_.props.size(); ++i) place_prop(i);
        return {};
    }

private:
    /// Something small stays whole in one region, however many meshes it is made of.
    Status bin_triangles() {
        std::vector<Vec3> positions;
        std::size_t vertex_count = 0;
        for (const Submesh& submesh : submeshes_) vertex_count += submesh.mesh.vertex_count();
        if (vertex_count > UINT32_MAX) return too_large_for_a_file(12.0 * static_cast<double>(vertex_count));
        positions.reserve(vertex_count);
        for (const Submesh& submesh : submeshes_) {
            partition_.first_vertices.push_back(static_cast<std::uint32_t>(positions.size()));
            positions.insert(positions.end(), submesh.mesh.positions.begin(), submesh.mesh.positions.end());
        }
        std::vector<std::uint32_t> remap = position_remap(positions);
        std::vector<Occluder> occluders = find_batched_occluders(positions, remap);
        const std::vector<Aabb> components = find_components(positions, remap);
        positions = {};

        partition_.stays_whole.resize(vertex_count);
        for (std::size_t v = 0; v < vertex_count; ++v)
            partition_.stays_whole[v] =
                std::max(extent(components[remap[v]]).x, extent(components[remap[v]]).z) <= size_ / 2;
        for (std::size_t i = 0; i < submeshes_.size(); ++i) {
            const MeshData& mesh = submeshes_[i].mesh;
            DRFT_TRY(partition_.bins.add({{mesh.positions, mesh.indices}}, [&](std::uint32_t triangle) {
                const std::uint32_t vertex = partition_.first_vertices[i] + mesh.indices[3 * std::size_t{triangle}];
                return partition_.stays_whole[vertex] ? &components[remap[vertex]] : nullptr;
            }));
        }
        DRFT_TRY(partition_.bins.build_index());
        for (const auto& [cell, bin] : partition_.bins.bins) partition_.regions[cell].bounds = bin.bounds;
        for (const Occluder& occluder : occluders) add_occluder(occluder);
        return {};
    }

    std::vector<Occluder> find_batched_occluders(std::span<const Vec3> positions,
                                                 std::span<const std::uint32_t> remap) const {
        std::size_t count = 0;
        for (const Submesh& submesh : submeshes_) count += submesh.mesh.indices.size();
        std::vector<std::uint32_t> indices;
        indices.reserve(count);
        for (std::size_t i = 0; i < submeshes_.size(); ++i)
            if (is_opaque(materials_[submeshes_[i].material]))
                for (const std::uint32_t index : submeshes_[i].mesh.indices)
                    indices.push_back(remap[partition_.first_vertices[i] + index]);
        return find_occluders({positions, indices}, least_occluder_);
    }

    /// The bounds of each component that positions connect. Each vertex's entry in `remap` becomes its component's
    /// index.
    std::vector<Aabb> find_components(std::span<const Vec3> positions, std::span<std::uint32_t> remap) const {
        import_detail::DisjointSets joined(positions.size());
        for (std::size_t i = 0; i < submeshes_.size(); ++i) {
            const std::span<const std::uint32_t> indices = submeshes_[i].mesh.indices,
                                                 own = remap.subspan(partition_.first_vertices[i]);
            for (std::size_t k = 0; k < indices.size(); k += 3)
                joined.join(own[indices[k]], own[indices[k + 1]], own[indices[k + 2]]);
        }
        std::vector<Aabb> components;
        for (std::uint32_t v = 0; v < remap.size(); ++v) {
            const std::uint32_t root = joined.find(remap[v]);
            remap[v] = root == v ? static_cast<std::uint32_t>(components.size()) : remap[root];
            if (root == v) components.emplace_back();
            components[remap[v]] = merge(components[remap[v]], positions[v]);
        }
        return components;
    }

    bool stands_on_ground(const Occluder& occluder) const {
        const DVec3 middle = centre(occluder.box),
                    foot = {middle.x, *occluder.open_floor - least_occluder_ / 4, middle.z};
        bool stands = false;
        partition_.bins.visit({foot, middle}, [&](const TriangleBins::Found& found) {
            const Triangle3f& corners = found.corners;
            const auto turns_up = [&](std::size_t i) {
                return cross(to_double(corners[i]) - foot, to_double(corners[(i + 1) % 3]) - foot).y >= 0;
            };
            stands =
                stands || (turns_up(0) && turns_up(1) && turns_up(2) && bounds_of(corners).min.y < occluder.box.max.y);
        });
        return stands;
    }

    void add_occluder(const Occluder& occluder) {
        if (occluder.open_floor && !stands_on_ground(occluder)) return;
        const Aabb box = {to_float(occluder.box.min), to_float(occluder.box.max)};
        RegionContents& region = partition_.regions[cell_of(box, size_)];
        region.occluders.push_back(box);
        region.bounds = merge(region.bounds, box);
    }

    void place_prop(std::uint32_t prop) {
        const Submesh& submesh = partition_.props[prop];
        std::vector<Occluder> occluders;
        if (is_opaque(materials_[submesh.material])) {
            const std::vector<std::uint32_t> remap = position_remap(submesh.mesh.positions);
            std::vector<std::uint32_t> indices = submesh.mesh.indices;
            for (std::uint32_t& index : indices) index = remap[index];
            // A placement may be four times the size of the first.
            occluders = find_occluders({submesh.mesh.positions, indices}, least_occluder_ / 4);
        }
        for (const Mat4& placement : submesh.placements) {
            const Aabb bounds = transform_bounds(placement, submesh.bounds);
            RegionContents& region = partition_.regions[cell_of(bounds, size_)];
            region.props[prop].push_back(placement);
            region.bounds = merge(region.bounds, bounds);
            for (const Occluder& occluder : occluders)
                if (const std::optional<Occluder> moved =
                        move_occluder(occluder, to_double(placement), least_occluder_))
                    add_occluder(*moved);
        }
    }

    Partition& partition_;
    const std::vector<Submesh>& submeshes_;
    const MaterialSet& materials_;
    double size_, least_occluder_;
};

} // namespace

RegionBatches Partition::gather(const Cell& cell) const {
    RegionBatches batches;
    const auto found = bins.bins.find(cell);
    if (found == bins.bins.end()) return batches;
    const TriangleBins::Bin& bin = found->second;
    std::map<BatchKey, std::size_t> indices;
    for (auto run = bin.runs.begin(); run != bin.runs.end();) {
        const std::uint32_t source = run->source;
        const Submesh& submesh = batched[source];
        const auto [entry, is_new] = indices.emplace(BatchKey(submesh.material, submesh.mesh), indices.size());
        if (is_new) {
            batches.keys.push_back(entry->first);
            batches.meshes.emplace_back();
            batches.is_split.emplace_back();
        }
        std::vector<std::uint32_t> corners;
        for (; run != bin.runs.end() && run->source == source; ++run)
            for (const std::size_t triangle : bin.triangles_of(*run)) {
                for (std::size_t k = 0; k < 3; ++k) corners.push_back(submesh.mesh.indices[3 * triangle + k]);
                batches.is_split[entry->second].push_back(!stays_whole[first_vertices[source] + corners.back()]);
            }
        batches.meshes[entry->second].append(submesh.mesh.subset(std::move(corners)));
    }
    return batches;
}

Result<Partition> partition_meshes(BakeContext& context, PagedMeshes meshes, const MaterialSet& materials,
                                   double region_size) {
    context.begin("cutting");
    Partition partition = {TriangleBins(region_size, format_detail::Directory::max_regions, larger_regions_advice)};
    for (Submesh& submesh : std::exchange(meshes.submeshes, {}))
        (submesh.placements.empty() ? partition.batched : partition.props).push_back(std::move(submesh));
    DRFT_TRY(Partitioner(partition, materials, region_size).run());
    return partition;
}

} // namespace drft::bake_detail
