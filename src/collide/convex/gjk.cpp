#include "collide/convex/gjk.hpp"

#include "collide/convex/polytope_of.hpp"

#include <algorithm>

namespace drft::collide_detail {

namespace {

/// A rough clearance may fall short of the distance by this share of what it has beyond `rough_beyond`.
constexpr double roughness = 0.5;

/// The point of a simplex that is nearest to the origin, and each corner's share in it.
struct Nearest {
    DVec3 point = {};
    double squared = std::numeric_limits<double>::infinity();
    double weights[4] = {};
};

void try_segment(const DVec3* corners, int i, int j, Nearest& best) {
    const DVec3 along = corners[j] - corners[i];
    const double reach = -dot(corners[i], along), squared = dot(along, along);
    const double t = reach <= 0 ? 0 : reach >= squared ? 1 : reach / squared;
    DVec3 point = t == 1 ? corners[j] : corners[i] + along * t;
    // What rounding leaves along the segment would tilt a short vector.
    if (t > 0 && t < 1) point -= along * (dot(point, along) / squared);
    if (!(dot(point, point) < best.squared)) return;
    best = {point, dot(point, point)};
    best.weights[i] = 1 - t;
    best.weights[j] = t;
}

void try_triangle(const DVec3* corners, int i, int j, int k, Nearest& best) {
    const DVec3 a = corners[i], b = corners[j], c = corners[k];
    const DVec3 normal = cross(b - a, c - a);
    const double u = dot(normal, cross(b, c - b)), v = dot(normal, cross(c, a - c)), w = dot(normal, cross(a, b - a));
    if (u <= 0) try_segment(corners, j, k, best);
    if (v <= 0) try_segment(corners, k, i, best);
    if (w <= 0) try_segment(corners, i, j, best);
    if (u <= 0 || v <= 0 || w <= 0) return;
    const DVec3 point = normal * (dot(normal, a) / dot(normal, normal));
    if (!(dot(point, point) < best.squared)) return;
    const double share = 1 / (u + v + w);
    best = {point, dot(point, point)};
    best.weights[i] = u * share;
    best.weights[j] = v * share;
    best.weights[k] = w * share;
}

Nearest nearest_in_tetrahedron(const DVec3* corners) {
    constexpr int faces[4][3] = {{1, 2, 3}, {0, 3, 2}, {0, 1, 3}, {0, 2, 1}};
    double volumes[4], total = 0, size = 0;
    for (int f = 0; f < 4; ++f) {
        const DVec3 a = corners[faces[f][0]];
        volumes[f] = dot(a, cross(corners[faces[f][1]] - a, corners[faces[f][2]] - a));
        total += volumes[f];
        size = std::max(size, dot(corners[f] - corners[0], corners[f] - corners[0]));
    }
    const bool flat = total * total <= 1e-28 * size * size * size;
    Nearest best;
    bool inside = true;
    for (int f = 0; f < 4; ++f) {
        if (!flat && volumes[f] * total > 0) continue;
        inside = false;
        try_triangle(corners, faces[f][0], faces[f][1], faces[f][2], best);
    }
    if (inside) best = {{}, 0, {volumes[0] / total, volumes[1] / total, volumes[2] / total, volumes[3] / total}};
    return best;
}

/// Of the simplex of A + shift - B.
Nearest nearest_in(const Simplex& simplex, DVec3 shift) {
    DVec3 corners[4];
    for (int i = 0; i < simplex.count; ++i) corners[i] = (simplex.on_a[i] - simplex.on_b[i]) + shift;
    if (simplex.count == 4) return nearest_in_tetrahedron(corners);
    Nearest best;
    if (simplex.count == 1) best = {corners[0], dot(corners[0], corners[0]), {1}};
    if (simplex.count == 2) try_segment(corners, 0, 1, best);
    if (simplex.count == 3) try_triangle(corners, 0, 1, 2, best);
    return best;
}

void keep_weighted(Simplex& simplex, const Nearest& nearest) {
    const int count = std::exchange(simplex.count, 0);
    for (int i = 0; i < count; ++i) {
        if (!(nearest.weights[i] > 0)) continue;
        simplex.on_a[simplex.count] = simplex.on_a[i];
        simplex.on_b[simplex.count] = simplex.on_b[i];
        simplex.weights[simplex.count++] = nearest.weights[i];
    }
}

} // namespace

CoreSupport::CoreSupport(const ConvexView& view)
    : view_(view), rotation_(widened(view.placement.rotation)), translation_(to_double(view.placement.translation)) {
    if (view.core != Core::cylinder) return;
    const DVec3 axis = normalize(to_double(view.points[1]) - to_double(view.points[0]));
    across_[0] = perpendicular(axis);
    across_[1] = cross(axis, across_[0]);
}

DVec3 CoreSupport::operator()(DVec3 direction) const {
    const DVec3 way = unrotate(rotation_, direction);
    if (view_.core == Core::box) {
        // By index, since a branch on each sign would be mispredicted half the time.
        const auto end = [&](double sign) -> const Vec3& { return view_.points[static_cast<std::size_t>(sign > 0)]; };
        return place({end(way.x).x, end(way.y).y, end(way.z).z});
    }
    const std::span<const Vec3> points = core_points(view_);
    std::size_t best = 0;
    double best_reach = dot(way, to_double(points[0]));
    for (std::size_t i = 1; i < points.size(); ++i) {
        const double reach = dot(way, to_double(points[i]));
        best = reach > best_reach ? i : best;
        best_reach = std::max(best_reach, reach);
    }
    DVec3 point = to_double(points[best]);
    if (view_.core == Core::cylinder) {
        const double u = dot(way, across_[0]), v = dot(way, across_[1]), size = square_root(u * u + v * v);
        if (size > 1e-100) point += (across_[0] * u + across_[1] * v) * (view_.side_radius / size);
    }
    return rotation_ * point + translation_;
}

CoreDistance core_distance(const CoreSupport& a, DVec3 shift, const CoreSupport& b, Simplex& simplex, double give_up,
                           double rough_beyond) {
    if (simplex.count == 0) {
        const DVec3 toward = b.middle() - (a.middle() + shift);
        simplex.on_a[0] = a(toward);
        simplex.on_b[0] = b(-toward);
        simplex.count = 1;
    }
    Nearest nearest = nearest_in(simplex, shift);
    keep_weighted(simplex, nearest);

    CoreDistance result = {};
    double scale = 0;
    for (int turns_left = 64;; --turns_left) {
        const double distance = square_root(nearest.squared);
        if (distance <= 1e-11 * scale || simplex.count == 4) {
            result = {};
            break;
        }
        const DVec3 normal = nearest.point * (-1 / distance);
        const DVec3 on_a = a(normal), on_b = b(-normal), corner = (on_a - on_b) + shift;
        result = {distance, -dot(normal, corner), {}, {}, normal};
        scale = std::max(scale, max_component(abs(corner)));
        const double enough = std::max(1e-10 * scale, (result.clearance - rough_beyond) * roughness);
        if (result.clearance > give_up || distance - result.clearance <= enough || turns_left == 0) break;

        simplex.on_a[simplex.count] = on_a;
        simplex.on_b[simplex.count++] = on_b;
        const Nearest next = nearest_in(simplex, shift);
        if (!(next.squared < nearest.squared)) {
            --simplex.count;
            break;
        }
        nearest = next;
        keep_weighted(simplex, nearest);
    }
    if (result.distance <= 1e-11 * scale) result = {};
    for (int i = 0; i < simplex.count; ++i) {
        result.on_a += simplex.on_a[i] * simplex.weights[i];
        result.on_b += simplex.on_b[i] * simplex.weights[i];
    }
    return result;
}

} // namespace drft::collide_detail
