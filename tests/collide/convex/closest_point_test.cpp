#include "collide/internal/closest_point.hpp"
#include "scenes/random.hpp"
#include "support/check.hpp"

namespace drft::test {
namespace {

// q is the closest point of a convex set to p just if it lies in the set, and (p - q) . (v - q) <= 0 for every v there.
TEST(ClosestOnTriangle, LiesOnItWithNoCornerAhead) {
    scenes::Random random(1);
    // On a small lattice, points often fall on edges, and triangles often have no area.
    const auto coordinate = [&] { return static_cast<double>(random.below(4)); };
    const auto point = [&] { return DVec3{coordinate(), coordinate(), coordinate()}; };
    for (int i = 0; i < 20'000; ++i) {
        const std::array<DVec3, 3> corners = {point(), point(), point()};
        const DVec3 p = point() * 1.5 - DVec3{1, 1, 0};
        const collide_detail::PreparedTriangle triangle(corners);
        const DVec3 q = triangle.closest_point(p);
        ASSERT_NEAR(triangle.squared_distance(p), dot(p - q, p - q), 1e-12);

        double area = 0;
        DAabb bounds;
        for (std::size_t k = 0; k < 3; ++k) {
            ASSERT_LE(dot(p - q, corners[k] - q), 1e-12);
            area += length(cross(corners[k] - q, corners[(k + 1) % 3] - q));
            bounds = merge(bounds, corners[k]);
        }
        ASSERT_NEAR(area, length(cross(corners[1] - corners[0], corners[2] - corners[0])), 1e-12);
        ASSERT_TRUE(overlaps(grown(bounds, 1e-12), DAabb{q, q}));
    }
}

} // namespace
} // namespace drft::test
