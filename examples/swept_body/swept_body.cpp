// A box walks along a road 100 km from the origin. The road is stamped from one prototype, a region ahead of the
// walker, and removed behind it.

#include <drft/collide/sweep.hpp>

#include <cstdio>
#include <cstdlib>
#include <deque>

namespace {

template <class T>
T check(drft::Result<T> result) {
    if (!result) {
        std::fprintf(stderr, "%s\n", result.error().message());
        std::exit(1);
    }
    if constexpr (!std::is_void_v<T>) return std::move(*result);
}

} // namespace

int main() {
    constexpr double start = 100'000, region_length = 20, tick = 1.0 / 60;

    const drft::Collider pieces[] = {
        drft::aabb_from_centre({10, -0.5, 0}, {10, 0.5, 3}),
        drft::Collider(check(drft::ConvexShape::cylinder(0.3, 0.25)), {.position = {10, 0.25, 0}}),
    };
    const drft::ColliderSet prototype = check(drft::ColliderSet::create(pieces));

    drft::ColliderSet world = check(drft::ColliderSet::create());
    const drft::Aabb walls[] = {{{0, 0, -3}, {1, 9, 0}}, {{0, 0, 0}, {1, 9, 3}}};
    check(world.add(walls, {.key = 1000, .origin = {start + 60, 0, 0}}));

    drft::SweptBody body = {.position = {start + 1, 2, 0}, .half_extents = {0.35, 0.9, 0.35}};
    std::deque<drft::ColliderGroup> held;
    std::uint64_t next_region = 0;
    double rise = 0;
    bool has_tried = false;

    for (int step = 0; step < 1200; ++step) {
        const double next_start = start + region_length * static_cast<double>(next_region);
        if (body.position.x + region_length / 2 > next_start) {
            held.push_back(check(world.stamp(prototype, {next_start, 0, 0}, next_region++)));
            if (held.size() > 2) {
                check(world.remove(held.front()));
                held.pop_front();
            }
        }

        const bool blocked = check(drft::move_axis(body, world, drft::Axis::x, 4 * tick)) < 4 * tick;
        rise -= 20 * tick;
        const bool landed = check(drft::move_axis(body, world, drft::Axis::y, rise * tick)) > rise * tick;
        if (landed) rise = 0;
        // It jumps at whatever stops it, and gives up if that does not help.
        has_tried = has_tried && blocked;
        if (landed && body.contact_support && blocked && !has_tried) {
            rise = 6;
            has_tried = true;
        }
    }
    std::printf("stopped at x = %.3f, %.3f m up, with %zu regions and %u colliders held\n", body.position.x,
                body.position.y, held.size(), world.count());
}
