#pragma once

#include "bake/geometry/triangle_bvh.hpp"
#include "bake/mesh/mesh_data.hpp"

#include <memory>
#include <optional>

namespace drft::bake_detail {

/// Weighted by area, and of unit length; zero for what is closed, or faces all ways alike.
Vec3 mean_normal_of(std::span<const Vec3> positions, std::span<const std::uint32_t> indices);

/// Makes some meshes coarser together, step by step, and measures each step against the source. Seams between them
/// stay closed.
class LodSimplifier {
public:
    /// Triangles that are connected by position.
    struct Component {
        std::vector<std::uint32_t> source, indices; ///< The source's triangles, and those left of them.
        Aabb bounds;
        Vec3 mean_normal;
        bool is_split = false; ///< It goes on in another region.
        double error = 0;      ///< Of `indices`.
        /// It is left out, being so small and so near to a larger one that the error covers it.
        bool is_culled = false;

        double radius() const { return length(extent(to_double(bounds))) / 2; }
    };

    /// It borrows the meshes. `is_split` has a list for each: whether each triangle is of something that was split
    /// between regions.
    LodSimplifier(std::span<const MeshData* const> meshes, std::span<const std::vector<bool>> is_split);

    /// Aims at `error`, and returns the bound that it measured, which is from that to twice that. Boundary edges stay
    /// as they are unless `unlocks_borders`.
    double simplify(double error, bool unlocks_borders = false);
    /// Whether something in that ball is within `error` of what is left, and would leave no hole.
    bool can_cull(DVec3 centre, double radius, DVec3 mean_normal, double error);
    /// Vertex clustering, down to that many triangles at most. No bound holds afterwards,
    /// and `extract` may no longer be used.
    void simplify_sloppy(Component& component, std::size_t triangles);

    std::size_t triangle_count() const;
    /// What is left of each mesh, with its own vertices.
    std::vector<MeshData> extract() const;
    /// Each boundary edge of a component, as three indices: its ends in order, and its triangle's third corner.
    std::vector<std::uint32_t> boundary_edges(const Component& component) const;

    std::vector<Component> components;
    std::vector<Vec3> positions; ///< Of all the meshes, one after another.
    /// The mesh that a vertex is of, and its index there.
    std::pair<std::size_t, std::uint32_t> source_of(std::uint32_t vertex) const;

private:
    struct ReferenceMesh;

    std::vector<std::uint32_t> merge_normal_variants();
    std::vector<Triangle3d> corners_of(std::span<const std::uint32_t> indices) const;
    template <class Simplify>
    std::vector<std::uint32_t> simplified(const Component& component, const Simplify& run);
    bool mixes_meshes(std::span<const std::uint32_t> indices) const;
    void simplify(std::size_t number, double error, bool unlocks_borders);
    std::uint32_t variant_facing(std::uint32_t vertex, Vec3 normal) const;

    std::span<const MeshData* const> meshes_;
    std::vector<std::uint32_t> first_vertices_; ///< Of each mesh's vertices, and then their count.
    std::vector<std::uint32_t> position_remap_;
    /// Vertices that differ only in their directions are simplified as the first of them, which starts this list.
    std::vector<std::uint32_t> next_variant_;
    std::vector<std::uint32_t> local_indices_;
    std::vector<std::shared_ptr<ReferenceMesh>> references_; ///< For each component, once it is needed.
    std::vector<Triangle3d> kept_triangles_;
    std::optional<TriangleBvh> kept_bvh_;
};

} // namespace drft::bake_detail
