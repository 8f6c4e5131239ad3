// Puts a step's pairs in an order that owes nothing to history, and runs the narrow phase on them.

#include "physics/world/world.hpp"

#include <atomic>

namespace drft::physics_detail {

namespace {

/// The sleepers that are fresh, or near something fresh that will not look at them itself.
void add_inspected(World& world) {
    const auto inspect = [&](std::uint32_t slot) {
        Body& body = world.bodies[slot];
        if (!body.is_fixed() && !body.is_awake() && !std::exchange(body.inspected, true))
            world.plan.entries.push_back_reserved({slot, 0, 0});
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

constexpr std::size_t bodies_in_a_run = 32;

/// Lists all the pairs of some bodies. Their lists are walked abreast, and what they lead to is fetched ahead, since
/// waiting for memory one link at a time would take longer than most contacts do.
void list_pairs(World& world, std::span<World::Plan::Entry> entries) {
    std::uint32_t ends[bodies_in_a_run];
    for (std::size_t i = 0; i < entries.size(); ++i) {
        const Body& body = world.bodies[entries[i].body];
        ends[i] = body.pairs.first;
        fetch_ahead(&body, Body::bytes_for_pairs);
    }
    for (bool more = true; std::exchange(more, false);) {
        for (std::size_t i = 0; i < entries.size(); ++i) {
            if (ends[i] == no_index) continue;
            const std::uint32_t index = ends[i] / 2, side = ends[i] % 2;
            const Pair& pair = world.pairs[index];
            world.plan.pairs[entries[i].first + entries[i].count++] = index;
            ends[i] = pair.link.next[side];
            if (ends[i] != no_index) fetch_ahead(&world.pairs[ends[i] / 2], sizeof(Pair));
            const Body& other = world.bodies[pair.link.bodies[1 - side]];
            // Only then is the pair surely this thread's to read.
            const bool is_own = side == 0 && world.bodies[entries[i].body].is_awake();
            if (is_own && pair.near) {
                fetch_ahead(&other, Body::bytes_for_pairs);
                fetch_ahead(world.contacts.of(pair).data(), world.contacts.of(pair).size_bytes());
            } else {
                fetch_ahead(is_own ? static_cast<const void*>(&other) : &other.rank, is_own ? 192 : 1);
            }
            more = true;
        }
    }
    for (const World::Plan::Entry entry : entries)
        fetch_ahead(world.bodies[entry.body].geometry.parts.data(), sizeof(ChildShape));
}

/// False if something must be done before the pairs are collided again; nothing without memory.
std::optional<bool> collide_pairs(World& world) {
    World::Plan& plan = world.plan;
    sort_awake(world);
    plan.entries.clear();
    plan.pairs.clear();
    if (!plan.entries.reserve_more(world.bodies.count()) || !plan.pairs.resize_for_overwrite(2 * world.pairs.count()))
        return {};
    for (const std::uint32_t slot : world.awake) plan.entries.push_back_reserved({slot, 0, 0});
    add_inspected(world);
    std::uint32_t place = 0;
    for (World::Plan::Entry& entry : plan.entries) {
        entry.first = place;
        place += world.bodies[entry.body].pairs.count;
    }
    std::atomic<bool> settled = true;
    world.tasks().parallel_for(plan.entries.size(), bodies_in_a_run, [&](std::size_t begin, std::size_t end, unsigned) {
        list_pairs(world, std::span(plan.entries).subspan(begin, end - begin));
        for (std::size_t i = begin; i < end; ++i)
            if (!collide_body(world, plan.entries[i])) settled.store(false, std::memory_order_relaxed);
    });
    for (const World::Plan::Entry entry : std::span(plan.entries).subspan(world.awake.size())) {
        world.bodies[entry.body].inspected = false;
        world.changed_bodies.note(entry.body);
    }
    return settled.load();
}

} // namespace

void sort_awake(World& world) {
    if (std::exchange(world.awake_sorted, true)) return;
    Array<std::uint32_t>& awake = world.awake;
    awake.truncate(static_cast<std::size_t>(std::remove(awake.begin(), awake.end(), no_index) - awake.begin()));
    const auto order = [&](std::uint32_t slot) -> const Order& { return world.bodies[slot].order; };
    if (!std::ranges::is_sorted(awake, {}, order)) std::ranges::sort(awake, {}, order);
    for (std::uint32_t rank = 0; rank < awake.size(); ++rank) world.bodies[awake[rank]].rank = rank;
}

bool update_contacts(World& world) {
    ++world.attempts;
    const World::Plan& plan = world.plan;
    for (;;) {
        const std::optional<bool> settled = collide_pairs(world);
        if (!settled) return false;
        if (*settled) break;

        bool all_found = true;
        for (const World::Plan::Entry entry : plan.entries) {
            for (const std::uint32_t index : plan.pairs_of(entry)) {
                Pair& pair = world.pairs[index];
                if (pair.wanted_contacts == 0) continue;
                all_found = false;
                if (!reserve_contacts(world, pair, std::exchange(pair.wanted_contacts, 0))) return false;
            }
        }
        // Waking follows contacts, so it waits until all are known.
        if (!all_found) continue;
        for (const World::Plan::Entry entry : plan.entries)
            for (const std::uint32_t index : plan.pairs_of(entry))
                if (const std::uint32_t sleeper = disturbed_by(world, world.pairs[index]); sleeper != no_index)
                    wake_island(world, sleeper);
    }
    if (world.options.continuous) drop_hidden_impacts(world);
    return true;
}

} // namespace drft::physics_detail
