// A fast body is swept along the path that the solver gave it. A ball at the heart of each part decides whether
// something is really struck, so that what the body merely slides along cannot stop it.

#include "physics/world/world.hpp"

#include "collide/convex/shape_data.hpp"
#include "collide/set/obstacles.hpp"

namespace drft::physics_detail {

namespace {

/// Of a part's thickness: the ball's radius. A body that moves less than the rest of it cannot bring that to a wall.
constexpr float heart_share = 0.5F;

bool is_fast(const Body& body, Vec3 travel) {
    const float safe = (1 - heart_share) * body.geometry.thickness;
    return body.kind != BodyKind::fixed && !body.sensor && dot(travel, travel) > safe * safe;
}

/// How much of `delta` the body can move before it strikes the other.
double free_share(const World& world, const Body& body, DVec3 delta, std::uint32_t other) {
    double share = 1;
    for (const Piece& part : body.geometry.parts) {
        const collide_detail::LocalSphere heart(std::max(heart_share * part.thickness, 1e-4F));
        const auto struck = cast_against(world, other, heart.shape(), {body.world_point(part.middle)}, delta);
        // What is already that deep is the solver's to push out.
        if (!struck || struck->fraction == 0) continue;
        const auto touched = cast_against(world, other, part.shape, body.pose_of(part), delta);
        const bool starts_clear = touched && touched->fraction > 0;
        share = std::min(share, starts_clear ? std::min(touched->fraction, struck->fraction) : struck->fraction);
    }
    return share;
}

float sweep(const World& world, std::uint32_t slot) {
    const Body& body = world.bodies[slot];
    const Vec3 travel = world.solver.motion(body.solver_index()).travel;
    double share = 1;
    const auto meet = [&](std::uint32_t other_slot) {
        const Body& other = world.bodies[other_slot];
        if (other_slot == slot || other.sensor || !overlaps(body.bounds, other.bounds) || !layers_meet(body, other))
            return;
        const Vec3 relative = travel - world.solver.motion(other.solver_index()).travel;
        if (!is_fast(body, relative)) return;
        if (const std::uint32_t pair = find_pair(world, slot, other_slot);
            pair != no_index && world.pairs[pair].ignored)
            return;
        share = std::min(share, free_share(world, body, to_double(relative), other_slot));
    };
    visit_around(world.fixed_tree, body.bounds, meet);
    visit_around(world.moving_tree, body.bounds, meet);
    if (world.set != nullptr) meet(set_slot);
    return static_cast<float>(share);
}

} // namespace

void stop_fast_bodies(World& world) {
    std::size_t count = 0;
    for (const std::uint32_t slot : world.awake) {
        Body& body = world.bodies[slot];
        const Vec3 travel = world.solver.motion(body.solver_index()).travel;
        if (!body.is_dynamic() || !is_fast(body, travel)) continue;
        world.scratch[count++] = slot;
        // Two fast bodies must find each other where their paths cross.
        body.bounds = merge(body.bounds, rounded_out(collide_detail::moved(to_double(body.bounds), to_double(travel))));
        update_room(world, slot, travel * 3.0F);
    }
    world.tasks().parallel_for(count, 16, [&](std::size_t begin, std::size_t end, unsigned) {
        for (std::size_t i = begin; i < end; ++i) world.fractions[i] = sweep(world, world.scratch[i]);
    });
    for (std::size_t i = 0; i < count; ++i) {
        Motion& motion = world.solver.motion(world.bodies[world.scratch[i]].solver_index());
        motion.travel *= world.fractions[i];
        motion.turn *= world.fractions[i];
    }
}

} // namespace drft::physics_detail
