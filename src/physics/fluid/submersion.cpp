// The volume and centroid of a convex shape under a plane.
//
// A closed surface is cut by the plane, and each piece that is under it makes a tetrahedron with a point of the plane.
// The lid would add nothing, so it is never made. A ball has a formula. A capsule or cylinder is turned on a lathe
// whose facets are symmetric about the vertical, so that they give it no torque to roll by.

#include "physics/fluid/submersion.hpp"

#include "base/internal/elementary.hpp"
#include "collide/internal/placement.hpp"

#include <algorithm>

namespace drft::physics_detail {

namespace {

class Tetrahedra {
public:
    /// Points are given from one of the plane.
    explicit Tetrahedra(DVec3 up) : up_(up) {}

    /// Counter-clockwise from outside.
    void add(DVec3 a, DVec3 b, DVec3 c) {
        whole_ += dot(a, cross(b, c));
        const DVec3 corners[3] = {a, b, c};
        DVec3 kept[4];
        std::size_t count = 0;
        for (std::size_t i = 0; i < 3; ++i) {
            const DVec3 from = corners[i], to = corners[(i + 1) % 3];
            const double first = dot(up_, from), second = dot(up_, to);
            if (first <= 0) kept[count++] = from;
            if ((first <= 0) != (second <= 0)) kept[count++] = from + (to - from) * (first / (first - second));
        }
        for (std::size_t i = 2; i < count; ++i) {
            const double volume = dot(kept[0], cross(kept[i - 1], kept[i]));
            under_ += volume;
            moment_ += (kept[0] + kept[i - 1] + kept[i]) * (volume / 4);
        }
    }
    double share() const { return whole_ > 0 ? std::clamp(under_ / whole_, 0.0, 1.0) : 0; }
    DVec3 centroid() const { return under_ > 0 ? moment_ / under_ : DVec3{}; }

private:
    DVec3 up_, moment_;
    double whole_ = 0, under_ = 0;
};

/// Its rounding is stood for by moving each corner out from the middle.
void add_faces(const ConvexShape& shape, DVec3 middle, DVec3 apex, Tetrahedra& sum) {
    for (std::size_t face = 0; face < shape.face_count(); ++face) {
        const std::span<const std::uint8_t> loop = shape.face_loop(face);
        const auto corner = [&](std::size_t i) {
            const DVec3 point = to_double(shape.points()[loop[i]]);
            return point - apex + (shape.radius() > 0 ? normalize(point - middle) * shape.radius() : DVec3{});
        };
        for (std::size_t i = 2; i < loop.size(); ++i) sum.add(corner(0), corner(i - 1), corner(i));
    }
}

void add_lathe(const ConvexShape& shape, DVec3 up, DVec3 apex, Tetrahedra& sum) {
    // Of angles from 0 to a quarter turn, by eighths of a half.
    constexpr double cosines[] = {1, 0.9238795325112867, 0.7071067811865476, 0.3826834323650898, 0};
    constexpr std::size_t sides = 16;
    const DVec3 ends[2] = {to_double(shape.points().front()) - apex, to_double(shape.points().back()) - apex};
    const DVec3 axis = normalize(ends[1] - ends[0]),
                u = normalize(cross(axis, up), collide_detail::perpendicular(axis)), v = cross(axis, u);
    DVec3 spokes[sides];
    for (std::size_t i = 0; i < 4; ++i) {
        spokes[i] = u * cosines[i] + v * cosines[4 - i];
        spokes[i + 4] = v * cosines[i] - u * cosines[4 - i];
        spokes[i + 8] = -spokes[i];
        spokes[i + 12] = -spokes[i + 4];
    }
    DVec3 centre = ends[0] - axis * shape.radius();
    double radius = 0;
    const auto add_ring = [&](DVec3 next_centre, double next_radius) {
        if (next_centre == centre && next_radius == radius) return;
        for (std::size_t i = 0; i < sides; ++i) {
            const DVec3 one = spokes[i], other = spokes[(i + 1) % sides], first = centre + one * radius;
            sum.add(first, centre + other * radius, next_centre + other * next_radius);
            sum.add(first, next_centre + other * next_radius, next_centre + one * next_radius);
        }
        centre = next_centre;
        radius = next_radius;
    };
    for (std::size_t i = 0; i < 10; ++i) {
        const std::size_t step = i < 5 ? i : 9 - i;
        add_ring(ends[i / 5] + axis * ((i < 5 ? -1 : 1) * shape.radius() * cosines[step]),
                 shape.side_radius() + shape.radius() * cosines[4 - step]);
    }
    add_ring(centre, 0);
}

} // namespace

Submersion submersion_of(const ConvexShape& shape, DVec3 middle, DVec3 up, double level) {
    const auto height_of = [&](Vec3 point) { return dot(up, to_double(point)); };
    const auto [lowest, highest] = std::ranges::minmax(shape.points(), {}, height_of);
    const DVec3 axis = normalize(to_double(shape.points().back() - shape.points().front()));
    const double rounding = shape.radius() + shape.side_radius() * length(cross(axis, up));
    const double bottom = height_of(lowest) - rounding, height = height_of(highest) + rounding - bottom;
    const double depth = level - bottom;
    if (depth <= 0 || depth >= height) return {depth <= 0 ? 0.0 : 1.0, middle, height, depth};
    if (shape.kind() == ConvexKind::sphere) {
        const double r = shape.radius(), dry = 2 * r - depth;
        return {depth * depth * (3 * r - depth) / (4 * r * r * r), middle - up * (0.75 * dry * dry / (3 * r - depth)),
                height, depth};
    }
    const DVec3 apex = middle + up * (level - dot(up, middle));
    Tetrahedra sum(up);
    if (shape.face_count() == 0)
        add_lathe(shape, up, apex, sum);
    else
        add_faces(shape, middle, apex, sum);
    return {sum.share(), apex + sum.centroid(), height, depth};
}

} // namespace drft::physics_detail
