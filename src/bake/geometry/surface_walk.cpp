// A flood fill over the surface, seen along the triangle's normal. It starts over the triangle's middle, and crosses
// each edge that passes over the triangle. If it meets no border and no fold, what it visits covers the triangle. The
// height is then greatest at a corner of the triangle, or at an end of such an edge once that is clipped
// (Liang-Barsky).

#include "bake/geometry/surface_walk.hpp"

#include <algorithm>
#include <utility>

namespace drft::bake_detail {
namespace {

constexpr std::uint32_t no_neighbour = UINT32_MAX;

// In these, the triangle is (0, 0), (1, 0), (0, 1), and z is the height over it.

/// Of the part of an edge that passes over the triangle; negative if none does.
double greatest_height(DVec3 from, DVec3 to) {
    const DVec3 starts = {from.x, from.y, 1 - from.x - from.y}, ends = {to.x, to.y, 1 - to.x - to.y};
    double enters = 0, leaves = 1;
    for (std::size_t i = 0; i < 3; ++i) {
        if (starts[i] < 0 && ends[i] < 0) return -1;
        if (starts[i] < 0) enters = std::max(enters, starts[i] / (starts[i] - ends[i]));
        if (ends[i] < 0) leaves = std::min(leaves, starts[i] / (starts[i] - ends[i]));
    }
    if (enters > leaves) return -1;
    return std::max(std::fabs(from.z + (to.z - from.z) * enters), std::fabs(from.z + (to.z - from.z) * leaves));
}

/// Of a face that is seen from its front; negative if it does not pass over the point.
double height_over(const Triangle3d& face, DVec3 point) {
    DVec3 weights;
    for (std::size_t i = 0; i < 3; ++i) weights[i] = cross(face[(i + 1) % 3] - point, face[(i + 2) % 3] - point).z;
    if (max_component(-weights) > 0) return -1;
    return std::fabs(dot(weights, {face[0].z, face[1].z, face[2].z}) / dot(weights, {1, 1, 1}));
}

} // namespace

SurfaceWalk::SurfaceWalk(const TriangleBvh& surface, std::span<const std::uint32_t> points)
    : surface_(surface), neighbours_(points.size(), no_neighbour), last_walk_(points.size() / 3) {
    std::vector<std::pair<std::uint64_t, std::uint32_t>> edges(points.size());
    for (std::uint32_t i = 0; i < points.size(); ++i)
        edges[i] = {std::uint64_t{points[i]} << 32 | points[i % 3 == 2 ? i - 2 : i + 1], i};
    std::ranges::sort(edges);
    for (const auto& [ends, edge] : edges) {
        const std::uint64_t reversed = ends << 32 | ends >> 32;
        const auto twin = std::ranges::lower_bound(edges, std::pair(reversed, 0U));
        if (twin != edges.end() && twin->first == reversed) neighbours_[edge] = twin->second / 3;
    }
}

bool SurfaceWalk::lies_over(const Triangle3d& triangle, double distance) {
    // The triangle is shrunk a little, so that a border or a hard edge along one of its sides is not crossed.
    const double inset = distance / 64, limit = distance - inset;
    const DVec3 weights = {0.29, 0.337, 0.373}, u = triangle[1] - triangle[0], v = triangle[2] - triangle[0];
    const double shrinking = std::min(0.5, inset / (length(u) + length(v)));
    const DVec3 to_middle = u * weights.y + v * weights.z, origin = triangle[0] + to_middle * shrinking;
    const DVec3 normal = normalize(cross(u, v));
    const double area = length(cross(u, v)) * (1 - shrinking);
    if (!(area > 0)) return false;
    const DVec3 along_u = cross(v, normal) / area, along_v = cross(normal, u) / area;
    const auto seen = [&](std::uint32_t index) {
        Triangle3d face = surface_.triangles()[index];
        for (DVec3& corner : face)
            corner = {dot(along_u, corner - origin), dot(along_v, corner - origin), dot(normal, corner - origin)};
        return face;
    };

    if (surface_.distance(triangle[0] + to_middle, seed_, distance) >= distance ||
        !(height_over(seen(seed_), {weights.y, weights.z, 0}) >= 0))
        return false;
    last_walk_[seed_] = ++walk_;
    stack_.assign(1, seed_);
    while (!stack_.empty()) {
        const std::uint32_t index = stack_.back();
        stack_.pop_back();
        const Triangle3d face = seen(index);
        if (!(area_vector(face).z > 0)) return false;
        for (std::size_t i = 0; i < 3; ++i) {
            if (height_over(face, {i == 1 ? 1.0 : 0, i == 2 ? 1.0 : 0, 0}) > limit) return false;
            const double height = greatest_height(face[i], face[(i + 1) % 3]);
            if (height < 0) continue;
            const std::uint32_t next = neighbours_[3 * index + i];
            if (height > limit || next == no_neighbour) return false;
            if (std::exchange(last_walk_[next], walk_) != walk_) stack_.push_back(next);
        }
    }
    return true;
}

} // namespace drft::bake_detail
