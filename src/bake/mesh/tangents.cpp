// Per-vertex tangents by the MikkTSpace convention. A triangle with edges e1, e2 and UV edges (u1, v1), (u2, v2) has
//     T = (e1 v2 - e2 v1) / (u1 v2 - u2 v1).
// Each corner adds T, projected into its normal's plane and normalised, weighted by the corner's angle.

#include "bake/mesh/operations.hpp"
#include "base/internal/elementary.hpp"

#include <array>
#include <cmath>
#include <numeric>

namespace drft::bake_detail {
namespace {

DVec3 unit_in_plane(DVec3 v, DVec3 normal) {
    return normalize(v - normal * dot(v, normal));
}

DVec3 any_perpendicular(DVec3 normal) {
    return unit_in_plane(std::fabs(normal.x) < 0.9 ? DVec3{1, 0, 0} : DVec3{0, 0, 1}, normal);
}

} // namespace

void generate_tangents(MeshData& mesh, std::span<const Vec2> uvs) {
    // Each vertex has a sum for w = +1 and one for w = -1, over its corners weighted by their angles.
    enum Handedness : std::uint8_t { right, left, neither };
    const std::size_t count = mesh.vertex_count();
    std::vector<std::array<Vec3, 2>> sums(count);
    std::vector<std::array<bool, 2>> used(count);
    std::vector<Handedness> triangle_handedness(mesh.triangle_count(), neither);
    for (std::size_t triangle = 0; triangle < triangle_handedness.size(); ++triangle) {
        const std::uint32_t* corners = &mesh.indices[3 * triangle];
        const auto position = [&](std::size_t i) { return to_double(mesh.positions[corners[i % 3]]); };
        const auto uv_edge = [&](std::size_t i) {
            const Vec2 from = uvs[corners[0]], to = uvs[corners[i]];
            return DVec2{double{to.x} - from.x, double{to.y} - from.y};
        };
        const DVec2 first = uv_edge(1), second = uv_edge(2);
        const double uv_area = first.x * second.y - second.x * first.y;
        if (uv_area == 0) continue;
        // v runs down the image and the bitangent must point up it, so an unmirrored triangle has a negative area.
        const Handedness handedness = triangle_handedness[triangle] = uv_area < 0 ? right : left;
        const DVec3 along_u = ((position(1) - position(0)) * second.y - (position(2) - position(0)) * first.y) *
                              (uv_area < 0 ? -1.0 : 1.0);
        for (std::size_t i = 0; i < 3; ++i) {
            const DVec3 normal = to_double(mesh.normals[corners[i]]);
            const DVec3 out = unit_in_plane(position(i + 1) - position(i), normal);
            const DVec3 back = unit_in_plane(position(i + 2) - position(i), normal);
            const double angle = arc_tangent(length(cross(out, back)), dot(out, back));
            sums[corners[i]][handedness] += to_float(unit_in_plane(along_u, normal) * angle);
            used[corners[i]][handedness] = true;
        }
    }

    std::vector<std::uint32_t> sources(count), mirrored_copies(count);
    std::iota(sources.begin(), sources.end(), 0U);
    for (std::uint32_t v = 0; v < count; ++v) {
        const bool splits = used[v][right] && used[v][left];
        mirrored_copies[v] = splits ? static_cast<std::uint32_t>(sources.size()) : v;
        if (splits) sources.push_back(v);
    }
    for (std::size_t i = 0; i < mesh.indices.size(); ++i)
        if (triangle_handedness[i / 3] == left) mesh.indices[i] = mirrored_copies[mesh.indices[i]];
    if (sources.size() > count) mesh.gather(sources);

    mesh.tangents.reserve(sources.size());
    for (std::size_t v = 0; v < sources.size(); ++v) {
        const std::uint32_t source = sources[v];
        const Handedness handedness = used[source][left] && mirrored_copies[source] == v ? left : right;
        const DVec3 normal = to_double(mesh.normals[v]), sum = to_double(sums[source][handedness]);
        const Vec3 along = to_float(length(sum) > 1e-12 ? normalize(sum) : any_perpendicular(normal));
        mesh.tangents.push_back({along.x, along.y, along.z, handedness == left ? -1.0F : 1.0F});
    }
}

} // namespace drft::bake_detail
