#include "tests/bake/regions/worlds.hpp"

#include <algorithm>
#include <set>

namespace drft::test {

void expect_sound_floor_plan(const NavigationMesh& plan) {
    const auto slots_of = [&](std::span<const std::int32_t> list, std::int32_t polygon) {
        return list.subspan(static_cast<std::size_t>(polygon) * plan.slots, plan.slots);
    };
    const auto corners_of = [&](std::int32_t polygon) {
        const std::span<const std::int32_t> slots = slots_of(plan.polygons, polygon);
        return std::span(slots.begin(), std::ranges::find(slots, -1));
    };
    std::set<std::pair<std::int32_t, std::int32_t>> places;
    for (const auto [x, z] : plan.vertices) ASSERT_TRUE(places.emplace(x, z).second);
    for (std::int32_t polygon = 0; polygon < std::ssize(plan.regions); ++polygon) {
        const std::span<const std::int32_t> loop = corners_of(polygon);
        const auto at = [&](std::size_t i) { return plan.vertices[static_cast<std::size_t>(loop[i % loop.size()])]; };
        std::int64_t area = 0;
        for (std::size_t i = 0; i < loop.size(); ++i) {
            area += std::int64_t{at(i).x} * at(i + 1).y - std::int64_t{at(i + 1).x} * at(i).y;
            ASSERT_GE((at(i + 1).x - at(i).x) * (at(i + 2).y - at(i).y),
                      (at(i + 2).x - at(i).x) * (at(i + 1).y - at(i).y))
                << polygon;
            const std::int32_t other = slots_of(plan.neighbours, polygon)[i];
            if (other < 0) continue;
            const std::span<const std::int32_t> beyond = corners_of(other);
            const auto back =
                static_cast<std::size_t>(std::ranges::find(beyond, loop[(i + 1) % loop.size()]) - beyond.begin());
            ASSERT_TRUE(back < beyond.size() && beyond[(back + 1) % beyond.size()] == loop[i]) << polygon;
            ASSERT_EQ(slots_of(plan.neighbours, other)[back], polygon);
        }
        ASSERT_GT(area, 0) << polygon;
    }
}

} // namespace drft::test
