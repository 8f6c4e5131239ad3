// Nearest-triangle queries in a binary bounding volume hierarchy, split at the median of the longest axis. A query goes
// depth first, nearer child first, and prunes every box that is no nearer than the best triangle so far. Slanting
// slivers fill little of an axis-aligned box, so a node that one of them spans also has a box that lies along it.

#include "bake/geometry/triangle_bvh.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

float squared_distance_to(const Aabb& box, Vec3 point) {
    const Vec3 separation = max(max(box.min - point, point - box.max), {});
    return dot(separation, separation);
}

double distance_to(const Triangle3d& triangle, DVec3 point) {
    return square_root(PreparedTriangle(triangle).squared_distance(point));
}

DVec3 longest_edge(const Triangle3d& triangle) {
    const auto& [a, b, c] = triangle;
    return std::ranges::max({b - a, c - b, a - c}, {}, [](DVec3 edge) { return dot(edge, edge); });
}

} // namespace

TriangleBvh::TriangleBvh(std::span<const Triangle3d> triangles, double exact_within, double tolerance)
    : triangles_(triangles), exact_within_(exact_within), tolerance_(tolerance) {
    items_.reserve(triangles.size());
    for (std::size_t i = 0; i < triangles.size(); ++i) {
        Aabb box;
        for (const DVec3& corner : triangles[i]) box = merge(box, to_float(corner));
        const double longest = length(longest_edge(triangles[i]));
        const bool is_sliver = longest * longest > 8 * length(area_vector(triangles[i]));
        items_.push_back({box, static_cast<std::uint32_t>(i), is_sliver ? static_cast<float>(longest) : 0});
    }
    nodes_.resize(1);
    build(0, 0, items_.size());
}

float TriangleBvh::squared_search_radius(double best) const {
    const double reach = best > exact_within_ ? best - tolerance_ : best;
    return static_cast<float>(reach * reach);
}

float TriangleBvh::squared_distance_to_node(const Node& node, DVec3 point, Vec3 rough) const {
    const float aligned = squared_distance_to(node.box, rough);
    if (node.oriented < 0) return aligned;
    const OrientedBox& oriented = oriented_[static_cast<std::size_t>(node.oriented)];
    const DVec3 local = oriented.to_local(point),
                separation = max(max(oriented.box.min - local, local - oriented.box.max), {});
    return std::max(aligned, static_cast<float>(dot(separation, separation)));
}

double TriangleBvh::distance(DVec3 point, std::uint32_t& nearest, double most) const {
    const Vec3 rough = to_float(point);
    double best = std::min(most, distance_to(triangles_[nearest], point));
    float reach = squared_search_radius(best);
    struct StackEntry {
        std::uint32_t node;
        float separation;
    } stack[64];
    stack[0] = {0, 0};
    for (std::size_t count = 1; count > 0;) {
        const auto [index, separation] = stack[--count];
        if (separation >= reach) continue;
        const Node& node = nodes_[index];
        if (node.count == 0) {
            StackEntry near = {node.first, squared_distance_to_node(nodes_[node.first], point, rough)};
            StackEntry far = {node.first + 1, squared_distance_to_node(nodes_[node.first + 1], point, rough)};
            if (far.separation < near.separation) std::swap(near, far);
            stack[count++] = far;
            stack[count++] = near;
        }
        for (const Item& item : std::span(items_).subspan(node.count == 0 ? 0 : node.first, node.count)) {
            if (squared_distance_to(item.box, rough) >= reach) continue;
            const double found = distance_to(triangles_[item.triangle], point);
            if (found >= best) continue;
            best = found;
            reach = squared_search_radius(best);
            nearest = item.triangle;
        }
    }
    return best;
}

std::int32_t TriangleBvh::add_oriented_box(std::span<const Item> items, const Aabb& box) {
    const Item longest =
        std::ranges::max(items, {}, [](const Item& item) { return std::pair(item.sliver_length, item.triangle); });
    if (!(4 * longest.sliver_length > length(extent(box)))) return -1;
    // Of the slivers about as long, the one nearest the middle lies most nearly as the rest do.
    const Item middle = std::ranges::min(items, {}, [&](const Item& item) {
        return std::tuple(2 * item.sliver_length < longest.sliver_length, length(centre(item.box) - centre(box)),
                          item.triangle);
    });
    const Triangle3d& guide = triangles_[middle.triangle];
    const DVec3 along = normalize(longest_edge(guide)), across = normalize(cross(area_vector(guide), along));
    if (!(dot(across, across) > 0.5)) return -1;
    OrientedBox& oriented = oriented_.emplace_back(OrientedBox{{along, across, cross(along, across)}, {}});
    for (const Item& item : items)
        for (const DVec3 corner : triangles_[item.triangle])
            oriented.box = merge(oriented.box, oriented.to_local(corner));
    return static_cast<std::int32_t>(oriented_.size() - 1);
}

void TriangleBvh::build(std::size_t index, std::size_t first, std::size_t count) {
    const std::span<Item> items = std::span(items_).subspan(first, count);
    Aabb box, centres;
    for (const Item& item : items) {
        box = merge(box, item.box);
        centres = merge(centres, centre(item.box));
    }
    const std::int32_t oriented = count > 0 ? add_oriented_box(items, box) : -1;
    if (count <= 4) {
        std::ranges::sort(items, {}, &Item::triangle);
        nodes_[index] = {box, static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(count), oriented};
        return;
    }
    const std::size_t axis = longest_axis(centres);
    std::ranges::nth_element(items, items.begin() + static_cast<std::ptrdiff_t>(count / 2), {}, [&](const Item& item) {
        return std::pair(item.box.min[axis] + item.box.max[axis], item.triangle);
    });
    const std::size_t children = nodes_.size();
    nodes_.resize(children + 2);
    nodes_[index] = {box, static_cast<std::uint32_t>(children), 0, oriented};
    build(children, first, count / 2);
    build(children + 1, first + count / 2, count - count / 2);
}

} // namespace drft::bake_detail
