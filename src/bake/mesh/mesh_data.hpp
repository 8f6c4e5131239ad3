#pragma once

#include <drft/base/math.hpp>
#include <drft/base/tasks.hpp>

#include "import/internal/disjoint_sets.hpp"

#include <cstdint>
#include <span>
#include <vector>

namespace drft::bake_detail {

/// Work on one mesh is shared between threads in runs of this many vertices.
inline constexpr std::size_t vertices_per_task = 1 << 15;

/// The arrays of one mesh while the passes work on them. Each is empty or covers every vertex. A segment is
/// the triangle (a, b, b) here, and a point (a, a, a).
struct MeshData {
    std::vector<std::uint32_t> indices;
    std::vector<Vec3> positions, normals, colors;
    std::vector<Vec2> uvs, second_uvs;
    std::vector<Vec4> tangents, channel, joints, weights, joints2, weights2;
    std::vector<Vec3> morph_deltas, morph_normals; ///< Changes to each. All of one vertex's are adjacent.

    std::size_t vertex_count() const { return positions.size(); }
    std::size_t triangle_count() const { return indices.size() / 3; }
    std::size_t morph_count() const { return morph_deltas.size() / vertex_count(); }
    bool deforms() const { return !joints.empty() || !morph_deltas.empty(); }
    Aabb bounds() const;
    bool is_finite() const;
    /// The sets of vertices that triangles connect.
    import_detail::DisjointSets components() const;

    /// Visits a pointer to each member that is a vertex array and is present, `positions` first.
    template <class Visit>
    void for_each_array(const Visit& visit) const {
        const auto visit_present = [&](auto... arrays) { (((this->*arrays).empty() ? void() : visit(arrays)), ...); };
        visit_present(&MeshData::positions, &MeshData::normals, &MeshData::colors, &MeshData::uvs, &MeshData::tangents,
                      &MeshData::channel, &MeshData::joints, &MeshData::weights, &MeshData::joints2,
                      &MeshData::weights2, &MeshData::morph_deltas, &MeshData::second_uvs, &MeshData::morph_normals);
    }

    /// New vertex i is old vertex `sources[i]`. The indices are left for the caller to change.
    void gather(std::span<const std::uint32_t> sources, Tasks* tasks = nullptr);
    /// Numbers the vertices in the order that the triangles first use them, and drops the rest.
    void compact(Tasks* tasks = nullptr);
    /// A compact mesh of those triangles, at a cost that depends on them alone.
    MeshData subset(std::vector<std::uint32_t> corners) const;
    /// `other` has the same arrays.
    void append(const MeshData& other);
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

} // namespace drft::bake_detail
