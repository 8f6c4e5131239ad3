#include "collide/convex/contact_feature.hpp"

#include "collide/convex/polytope_of.hpp"

#include <algorithm>
#include <cmath>

namespace drft::collide_detail {

namespace {

/// A face that is turned further from the direction than this cosine is seen too nearly edge on to clip against.
constexpr float least_facing = 0.3F;

void add(ContactFeature& feature, Vec3 corner, std::uint32_t number) {
    feature.corners[feature.count] = corner;
    feature.numbers[feature.count++] = static_cast<std::uint8_t>(number);
}

void of_box(const ConvexView& view, Vec3 way, ContactFeature& feature) {
    const Vec3 size = abs(way);
    const std::size_t axis = size.x >= std::max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
    const std::size_t face = 2 * axis + (way[axis] < 0 ? 1 : 0);
    feature.normal = box_plane({}, {}, face).normal;
    for (const std::uint8_t corner : std::span(box_loops + 4 * face, 4))
        add(feature, box_corner(view.points[0], view.points[1], corner), corner);
}

void of_cylinder(const ConvexView& view, Vec3 way, float other_size, ContactFeature& feature) {
    const Vec3 axis = normalize(view.points[1] - view.points[0]), aside = way - axis * dot(way, axis);
    if (std::abs(dot(way, axis)) < 0.7F) {
        for (std::uint32_t end = 0; end < 2; ++end)
            add(feature, view.points[end] + normalize(aside) * view.side_radius, 32 * end);
        return;
    }
    const std::uint32_t end = dot(way, axis) > 0 ? 1 : 0;
    feature.normal = end == 1 ? axis : -axis;
    // A tilted cap has a corner at its lowest point. A level one keeps its corners still, and so their ids.
    const Vec3 u = dot(aside, aside) > 1e-5F ? normalize(cross(cross(axis, aside), axis)) : perpendicular(axis);
    const Vec3 v = cross(feature.normal, u);
    constexpr float quarter[9] = {
        1, 0.98078528F, 0.92387953F, 0.83146961F, 0.70710678F, 0.55557023F, 0.38268343F, 0.19509032F, 0};
    const auto cosine = [&](std::uint32_t step) {
        const std::uint32_t folded = step <= 16 ? step : 32 - step;
        return folded <= 8 ? quarter[folded] : -quarter[16 - folded];
    };
    for (std::uint32_t step = 0; step < 32; step += other_size < 1.5F * view.side_radius ? 1 : 4)
        add(feature, view.points[end] + (u * cosine(step) + v * cosine((step + 24) % 32)) * view.side_radius,
            32 * end + step);
}

/// Either side, or the edge that is most nearly level with its top corner.
void of_triangle(const ConvexView& view, Vec3 way, ContactFeature& feature) {
    const Vec3* corners = view.points;
    const Vec3 normal = triangle_normal(corners[0], corners[1], corners[2]);
    const float facing = dot(way, normal);
    if (std::abs(facing) >= least_facing) {
        feature.normal = facing > 0 ? normal : -normal;
        for (const std::uint32_t corner : {0U, facing > 0 ? 1U : 2U, facing > 0 ? 2U : 1U})
            add(feature, corners[corner], corner);
        return;
    }
    std::uint32_t top = dot(way, corners[1] - corners[0]) > 0 ? 1 : 0;
    if (dot(way, corners[2] - corners[top]) > 0) top = 2;
    const auto fall = [&](std::uint32_t to) { return dot(way, normalize(corners[top] - corners[to])); };
    const std::uint32_t after = (top + 1) % 3, before = (top + 2) % 3,
                        from = fall(after) <= fall(before) ? top : before;
    for (const std::uint32_t corner : {from, (from + 1) % 3}) add(feature, corners[corner], corner);
}

/// The best-facing face at the top corner, or at the top edge if one is level; failing that, the most level edge.
void of_polytope(const ConvexView& view, Vec3 way, ContactFeature& feature) {
    const Polytope& shape = *view.polytope;
    float heights[Polytope::max_points];
    float top = -std::numeric_limits<float>::infinity();
    for (std::size_t i = 0; i < shape.point_count; ++i) top = std::max(top, heights[i] = dot(way, shape.points[i]));
    const float near_top = top - 1e-5F * core_size(view);

    std::size_t face = 0;
    PolytopeEdge flattest = shape.edges[0];
    float best_score = -1, least_slope = std::numeric_limits<float>::infinity();
    PolytopeEdge at_top[Polytope::max_edges];
    std::size_t count = 0;
    for (const PolytopeEdge edge : std::span(shape.edges, shape.edge_count)) {
        at_top[count] = edge;
        count += std::max(heights[edge.from], heights[edge.to]) >= near_top ? 1U : 0U;
    }
    for (const PolytopeEdge edge : std::span(at_top, count)) {
        const float rise = std::abs(heights[edge.from] - heights[edge.to]);
        const bool level = std::min(heights[edge.from], heights[edge.to]) >= near_top;
        for (const std::uint8_t side : {edge.left, edge.right}) {
            const float score = dot(way, shape.planes[side].normal) + (level ? 4.0F : 0.0F);
            if (score <= best_score) continue;
            best_score = score;
            face = side;
        }
        const Vec3 along = shape.points[edge.to] - shape.points[edge.from];
        if (const float slope = rise * rise / dot(along, along); slope < least_slope) {
            least_slope = slope;
            flattest = edge;
        }
    }
    feature.normal = shape.planes[face].normal;
    if (dot(way, feature.normal) < least_facing) {
        for (const std::uint8_t corner : {flattest.from, flattest.to}) add(feature, shape.points[corner], corner);
        return;
    }
    for (std::size_t i = shape.loop_starts[face]; i < shape.loop_starts[face + 1]; ++i)
        add(feature, shape.points[shape.loops[i]], shape.loops[i]);
}

} // namespace

ContactFeature::ContactFeature(const ConvexView& view, Vec3 direction, float other_size) {
    const Vec3 way = unrotate(view.placement.rotation, direction);
    switch (view.core) {
    case Core::point: add(*this, view.points[0], 0); break;
    case Core::segment:
        for (std::uint32_t end = 0; end < 2; ++end) add(*this, view.points[end], end);
        break;
    case Core::cylinder: of_cylinder(view, way, other_size, *this); break;
    case Core::box: of_box(view, way, *this); break;
    case Core::triangle: of_triangle(view, way, *this); break;
    case Core::polytope: of_polytope(view, way, *this);
    }
    normal = view.placement.rotation * normal;
    for (Vec3& corner : std::span(corners, count)) corner = view.placement.apply(corner);
}

} // namespace drft::collide_detail
