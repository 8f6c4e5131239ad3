#pragma once

#include <drft/base/math.hpp>
#include <drft/base/tasks.hpp>
#include <drft/format/mesh.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace drft::bake_detail {

/// Work on one mesh is shared between threads in runs of this many vertices.
inline constexpr std::size_t vertices_per_task = 1 << 15;

/// The arrays of one output mesh while the passes work on them. Each is empty or covers every vertex.
struct PartMesh {
    std::vector<std::uint32_t> indices;
    std::vector<Vec3> positions, normals, colors;
    std::vector<Vec2> uvs;
    std::vector<Vec4> tangents, channel, joints, weights, joints2, weights2;
    std::vector<Vec3> morph_deltas; ///< All of one vertex's are adjacent.

    std::size_t vertex_count() const { return positions.size(); }
    std::size_t triangle_count() const { return indices.size() / 3; }
    std::size_t morph_count() const { return morph_deltas.size() / vertex_count(); }
    bool deforms() const { return !joints.empty() || !morph_deltas.empty(); }
    Aabb bounds() const;
    bool is_finite() const;

    /// Visits a pointer to each member that is a vertex array and is present, `positions` first.
    template <class Visit>
    void for_each_array(const Visit& visit) const {
        const auto visit_present = [&](auto... arrays) { (((this->*arrays).empty() ? void() : visit(arrays)), ...); };
        visit_present(&PartMesh::positions, &PartMesh::normals, &PartMesh::colors, &PartMesh::uvs, &PartMesh::tangents,
                      &PartMesh::channel, &PartMesh::joints, &PartMesh::weights, &PartMesh::joints2,
                      &PartMesh::weights2, &PartMesh::morph_deltas);
    }

    /// New vertex i is old vertex `sources[i]`. The indices are left for the caller to change.
    void gather(std::span<const std::uint32_t> sources, Tasks* tasks = nullptr);
    /// Numbers the vertices in the order that the triangles first use them, and drops the rest.
    void compact(Tasks* tasks = nullptr);
    /// A compact mesh of those triangles, at a cost that depends on them alone.
    PartMesh subset(std::vector<std::uint32_t> corners) const;
    /// `other` has the same arrays.
    void append(const PartMesh& other);
};

/// An array of vectors as their components.
template <class Element>
std::span<const float> floats_of(const std::vector<Element>& array) {
    return {reinterpret_cast<const float*>(array.data()), array.size() * (sizeof(Element) / sizeof(float[1]))};
}

inline bool all_finite(std::span<const float> values) {
    unsigned faults = 0;
    for (const float value : values) faults |= __builtin_fabsf(value) <= std::numeric_limits<float>::max() ? 0U : 1U;
    return faults == 0;
}

inline Vec3 xyz(Vec4 v) {
    return {v.x, v.y, v.z};
}

/// One mesh of the output, and where it came from.
struct Part {
    std::uint32_t node = 0;      ///< The first that draws it.
    std::uint32_t primitive = 0; ///< Within that node's mesh.
    std::uint32_t look = 0;
    std::int32_t skin = -1;
    /// The primitive goes into the vertices once through each of these.
    std::vector<DMat4> copies = {};
    /// If there are any, the vertices are drawn at each, on behalf of that node.
    std::vector<Mat4> placements = {};
    std::vector<std::uint32_t> placement_nodes = {};
    bool sole_user = false; ///< No other part needs the primitive's arrays.

    PartMesh mesh = {};
    bool flat = false; ///< The source had no normals.
    Aabb bounds = {};  ///< Of `mesh`, once it is finished.
    Quantisation quantisation = {};

    /// The identity alone, if it is not instanced.
    std::span<const Mat4> drawn_at() const;
    Aabb drawn_bounds() const;
};

/// Sets that can only be joined.
class DisjointSets {
public:
    explicit DisjointSets(std::size_t count);

    /// The lowest member of the item's set.
    std::uint32_t find(std::uint32_t item) {
        // Nearly every item is a root or next to one, and which of the two cannot be predicted.
        do item = parents_[item] = parents_[parents_[item]];
        while (parents_[item] != item);
        return item;
    }
    template <class... Items>
    void join(Items... items) {
        const std::uint32_t roots[] = {find(items)...};
        std::uint32_t lowest = roots[0];
        for (const std::uint32_t root : roots) lowest = root < lowest ? root : lowest;
        for (const std::uint32_t root : roots) parents_[root] = lowest;
    }

private:
    std::vector<std::uint32_t> parents_;
};

/// Keeps fronts facing out under a mirror.
void transform(PartMesh& mesh, const DMat4& matrix);
/// Gives normals and tangents unit length. A normal with no direction takes its faces'; such a tangent voids them all.
void mend_directions(PartMesh& mesh);
/// Gives each corner a vertex of its own, with its face's normal.
void shade_flat(PartMesh& mesh);
/// Merges vertices whose every attribute rounds alike, and leaves the mesh compact.
void weld(PartMesh& mesh, Tasks* tasks = nullptr);
/// Orders the triangles for a vertex cache, and the vertices to match.
Status order_for_drawing(PartMesh& mesh, Tasks& tasks);
/// For each vertex, the first that has exactly its position.
std::vector<std::uint32_t> first_at_position(std::span<const Vec3> positions);
/// Tangents by the MikkTSpace convention, for a mesh with UVs. A vertex where mirrored UVs meet becomes two.
void derive_tangents(PartMesh& mesh);
/// If the compact mesh is runs of triangles that are rigid moves of the first, keeps that run and returns the moves.
std::vector<Mat4> extract_copies(PartMesh& mesh);
/// Collapses edges while every vertex that goes stays within `error` of the surface. Normals may be absent.
void simplify(PartMesh& mesh, double error);

} // namespace drft::bake_detail
