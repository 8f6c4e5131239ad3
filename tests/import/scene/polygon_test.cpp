#include "base/internal/elementary.hpp"
#include "import/importing.hpp"
#include "import/scene/polygon.hpp"
#include "scenes/random.hpp"

namespace drft::test {
namespace {

/// No triangle is turned over, so they cover it once if their areas sum to its own.
void expect_covered(const std::vector<DVec3>& ring, DVec3 normal) {
    import_detail::Triangulator triangulator;
    const std::span<const std::uint32_t> cut = triangulator.cut(ring);
    ASSERT_EQ(cut.size(), 3 * (ring.size() - 2));
    double wanted = 0, found = 0;
    for (std::size_t i = 0; i < ring.size(); ++i) wanted += dot(normal, cross(ring[i], ring[(i + 1) % ring.size()]));
    for (std::size_t i = 0; i < cut.size(); i += 3)
        found += length(cross(ring[cut[i + 1]] - ring[cut[i]], ring[cut[i + 2]] - ring[cut[i]]));
    EXPECT_NEAR(found, wanted, 1e-9 * wanted);
}

TEST(Polygons, ConcaveOnesAreCoveredExactly) {
    scenes::Random random(2);
    for (int round = 0; round < 200; ++round) {
        const DQuat turn = random.rotation();
        std::vector<DVec3> ring(round == 0 ? 3000 : 4 + random.below(40));
        for (std::size_t i = 0; i < ring.size(); ++i) {
            const SineCosine angle = sine_cosine(2 * pi * (static_cast<double>(i) + 0.9 * random.uniform()) /
                                                 static_cast<double>(ring.size()));
            ring[i] = rotate(turn, DVec3{angle.cosine, angle.sine, 0} * random.between(0.1, 1));
        }
        expect_covered(ring, rotate(turn, {0, 0, 1}));
    }
    std::vector<DVec3> keyhole = {{0, 0, 0}, {2, 0, 0}, {4, 0, 0}, {4, 4, 0}, {0, 4, 0}, {0, 0, 0},
                                  {1, 1, 0}, {1, 3, 0}, {3, 3, 0}, {3, 1, 0}, {1, 1, 0}};
    for (std::size_t i = 0; i < keyhole.size(); ++i, std::rotate(keyhole.begin(), keyhole.begin() + 1, keyhole.end()))
        expect_covered(keyhole, {0, 0, 1});
}

} // namespace
} // namespace drft::test
