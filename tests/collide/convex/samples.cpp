#include "samples.hpp"

#include <algorithm>
#include <vector>

namespace drft::test {

ConvexShape random_shape(std::uint32_t kind, scenes::Random& random) {
    const auto size = [&] { return 0.125F * static_cast<float>(1 + random.below(6)); };
    const Vec3 half = {size(), size(), size()};
    const double rounding = kind == 5 || kind == 7 ? 0.1 : 0;
    std::vector<Vec3> points;
    switch (kind) {
    case 0: return *ConvexShape::sphere(half.x);
    case 1: return *ConvexShape::capsule(half.x / 2, half.y);
    case 2: return *ConvexShape::cylinder(half.x, half.y);
    case 3: return *ConvexShape::cylinder(half.x, half.y, 0.06);
    case 4: return *ConvexShape::box(half);
    case 5: return *ConvexShape::hull(ConvexShape::box(half)->points(), rounding);
    default:
        for (std::uint32_t count = 4 + random.below(14); count > 0; --count)
            points.push_back(to_float(random.direction()) * Vec3{half.x, kind == 8 ? 0 : 0.6F, 0.7F} +
                             Vec3{0.1F, 0, 0});
        return *ConvexShape::hull(points, rounding);
    }
}

Pose random_pose(scenes::Random& random, double spread) {
    if (random.below(4) != 0) return {random.in_cube(spread), to_float(random.rotation())};
    const auto step = [&] { return 0.125 * static_cast<int>(random.between(-8 * spread, 8 * spread)); };
    constexpr Quat turns[3] = {{}, {0.5F, 0.5F, 0.5F, 0.5F}, {0, 0, 0.70710678F, 0.70710678F}};
    return {{step(), step(), step()}, turns[random.below(3)]};
}

double reach_along(const ConvexShape& shape, const Pose& pose, DVec3 direction) {
    const DVec3 way = rotate(conjugate(normalize(to_double(pose.rotation))), direction);
    const std::span<const Vec3> points = shape.points();
    double reach = -1e300;
    for (const Vec3 point : points) reach = std::max(reach, dot(way, to_double(point)));
    if (shape.side_radius() > 0)
        reach += shape.side_radius() * length(cross(way, normalize(to_double(points[1] - points[0]))));
    return reach + shape.radius() + dot(direction, pose.position);
}

} // namespace drft::test
