// Puts a step's pairs in an order that owes nothing to history, and has them looked at.

#include "physics/world/world.hpp"

#include <atomic>

namespace drft::physics_detail {

namespace {

void sort_awake(World& world) {
    Array<std::uint32_t>& awake = world.awake;
    awake.truncate(static_cast<std::size_t>(std::remove(awake.begin(), awake.end(), no_index) - awake.begin()));
    const auto order = [&](std::uint32_t slot) -> const Order& { return world.bodies[slot].order; };
    if (!std::ranges::is_sorted(awake, {}, order)) std::ranges::sort(awake, {}, order);
    for (std::uint32_t rank = 0; rank < awake.size(); ++rank) world.bodies[awake[rank]].rank = rank;
}

/// The sleepers that are fresh, or near something fresh that will not look at them itself.
void add_inspected(World& world) {
    const auto inspect = [&](std::uint32_t slot) {
        Body& body = world.bodies[slot];
        if (!body.is_fixed() && !body.is_awake() && !std::exchange(body.inspected, true))
            world.plan.bodies.push_back_reserved(slot);
    };
    for (const std::uint32_t slot : world.fresh) {
        const Body& body = world.bodies[slot];
        if (!body.fresh) continue;
        inspect(slot);
        if (!body.is_fixed()) continue;
        for_each_linked(world.pairs, body.pairs, [&](std::uint32_t index, std::uint32_t other) {
            const Pair& pair = world.pairs[index];
            if (pair.near || pair.reported || overlaps(body.bounds, world.bodies[other].bounds)) inspect(other);
        });
    }
}

/// An awake body looks after a pair before a sleeper does, and the first of two equals before the second.
int standing(const Body& body) {
    return body.is_awake() ? 2 : body.inspected ? 1 : 0;
}

void list_pairs(World& world, std::uint32_t slot) {
    Array<std::uint32_t>& pairs = world.plan.pairs;
    const Body& body = world.bodies[slot];
    const std::size_t start = pairs.size();
    for_each_linked(world.pairs, body.pairs, [&](std::uint32_t pair, std::uint32_t other) {
        const int lead = standing(body) - standing(world.bodies[other]);
        if (lead > 0 || (lead == 0 && world.pairs[pair].link.bodies[0] == slot)) pairs.push_back_reserved(pair);
    });
    const auto other_of = [&](std::uint32_t pair) -> const Body& {
        const auto [a, b] = world.pairs[pair].link.bodies;
        return world.bodies[a == slot ? b : a];
    };
    std::sort(pairs.begin() + start, pairs.end(), [&](std::uint32_t first, std::uint32_t second) {
        const Body &a = other_of(first), &b = other_of(second);
        return a.is_fixed() && b.is_fixed() && a.sensor != b.sensor ? a.sensor : a.order < b.order;
    });
    world.plan.starts.push_back_reserved(static_cast<std::uint32_t>(pairs.size()));
}

bool make_plan(World& world) {
    World::Plan& plan = world.plan;
    plan.current = false;
    sort_awake(world);
    plan.bodies.clear();
    plan.starts.clear();
    plan.pairs.clear();
    if (!plan.bodies.reserve_more(world.bodies.count()) || !plan.starts.reserve_more(world.bodies.count()) ||
        !plan.pairs.reserve_more(world.pairs.count()) || !plan.bodies.append(world.awake))
        return false;
    add_inspected(world);
    plan.starts.push_back_reserved(0);
    for (const std::uint32_t slot : plan.bodies) list_pairs(world, slot);
    for (const std::uint32_t slot : std::span(plan.bodies).subspan(world.awake.size()))
        world.bodies[slot].inspected = false;
    plan.current = true;
    return true;
}

} // namespace

bool update_contacts(World& world) {
    ++world.attempts;
    World::Plan& plan = world.plan;
    if (!world.fresh.empty() || plan.bodies.size() != world.awake.size()) plan.current = false;
    for (;;) {
        if (!plan.current && !make_plan(world)) return false;
        std::atomic<bool> settled = true;
        world.tasks().parallel_for(plan.bodies.size(), 32, [&](std::size_t begin, std::size_t end, unsigned) {
            for (std::size_t i = begin; i < end; ++i)
                if (!collide_body(world, i)) settled.store(false, std::memory_order_relaxed);
        });
        if (settled) return true;

        bool all_found = true;
        for (const std::uint32_t index : plan.pairs) {
            Pair& pair = world.pairs[index];
            if (pair.wanted_contacts == 0) continue;
            all_found = false;
            if (!make_room_for_contacts(world, pair, std::exchange(pair.wanted_contacts, 0))) return false;
        }
        // Waking follows contacts, so it waits until all are known.
        if (!all_found) continue;
        for (const std::uint32_t index : plan.pairs)
            if (const std::uint32_t sleeper = disturbed_by(world, world.pairs[index]); sleeper != no_index)
                wake_from(world, sleeper);
    }
}

} // namespace drft::physics_detail
