#include "bake/mesh/operations.hpp"
#include "bake/scene/transform.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace drft::bake_detail {
namespace {

/// Twice its area in length.
DVec3 face_normal(const MeshData& mesh, std::size_t first_corner) {
    const auto corner = [&](std::size_t i) { return to_double(mesh.positions[mesh.indices[first_corner + i]]); };
    return cross(corner(1) - corner(0), corner(2) - corner(0));
}

constexpr DVec3 fallback_normal = {0, 1, 0};

/// Leaves a vector that is unit to within rounding as it is. False if it has no direction.
bool make_unit(Vec3& v) {
    if (std::fabs(dot(v, v) - 1) > 1e-5F) v = to_float(normalize(to_double(v)));
    return v != Vec3();
}

} // namespace

void transform(MeshData& mesh, const DMat4& matrix) {
    if (matrix == DMat4()) return;
    for (Vec3& position : mesh.positions) position = to_float(transform_point(matrix, to_double(position)));
    for (Vec3& delta : mesh.morph_deltas) delta = to_float(transform_direction(matrix, to_double(delta)));
    const NormalTransform normal_transform(matrix);
    for (std::size_t i = 0; i < mesh.morph_normals.size(); ++i) {
        const Vec3 normal = mesh.normals[i / mesh.morph_count()];
        mesh.morph_normals[i] = normal_transform(normal + mesh.morph_normals[i]) - normal_transform(normal);
    }
    for (Vec3& normal : mesh.normals) normal = normal_transform(normal);
    const bool mirrors = determinant(matrix) < 0;
    for (Vec4& tangent : mesh.tangents) {
        const Vec3 along = to_float(normalize(transform_direction(matrix, to_double(xyz(tangent)))));
        tangent = {along.x, along.y, along.z, (tangent.w < 0) != mirrors ? -1.0F : 1.0F};
    }
    if (mirrors)
        for (std::size_t i = 0; i < mesh.indices.size(); i += 3) std::swap(mesh.indices[i + 1], mesh.indices[i + 2]);
}

void normalize_directions(MeshData& mesh) {
    bool all_usable = true;
    for (Vec3& normal : mesh.normals) all_usable &= make_unit(normal);
    if (!all_usable) {
        std::vector<DVec3> sums(mesh.vertex_count());
        for (std::size_t i = 0; i < mesh.indices.size(); ++i) sums[mesh.indices[i]] += face_normal(mesh, i - i % 3);
        for (std::size_t v = 0; v < sums.size(); ++v)
            if (mesh.normals[v] == Vec3()) mesh.normals[v] = to_float(normalize(sums[v], fallback_normal));
    }
    for (Vec4& tangent : mesh.tangents) {
        Vec3 along = xyz(tangent);
        if (!make_unit(along)) return mesh.tangents.clear(); // They are derived anew, if a normal map needs them.
        tangent = {along.x, along.y, along.z, tangent.w < 0 ? -1.0F : 1.0F};
    }
}

void shade_flat(MeshData& mesh) {
    mesh.tangents.clear();
    mesh.gather(mesh.indices);
    std::iota(mesh.indices.begin(), mesh.indices.end(), 0U);
    mesh.normals.resize(mesh.vertex_count());
    for (std::size_t i = 0; i < mesh.indices.size(); i += 3)
        std::fill_n(&mesh.normals[i], 3, to_float(normalize(face_normal(mesh, i), fallback_normal)));

    // A face turns with its corners, so each target's normal is that of the face which it makes.
    const std::size_t targets = mesh.morph_deltas.empty() ? 0 : mesh.morph_count();
    mesh.morph_normals.assign(mesh.morph_deltas.size(), {});
    for (std::size_t target = 0; target < targets; ++target)
        for (std::size_t i = 0; i < mesh.indices.size(); i += 3) {
            const auto corner = [&](std::size_t k) {
                return to_double(mesh.positions[i + k]) + to_double(mesh.morph_deltas[(i + k) * targets + target]);
            };
            const Vec3 turned =
                to_float(normalize(cross(corner(1) - corner(0), corner(2) - corner(0)), to_double(mesh.normals[i])));
            for (std::size_t v = i; v < i + 3; ++v) mesh.morph_normals[v * targets + target] = turned - mesh.normals[v];
        }
}

} // namespace drft::bake_detail
