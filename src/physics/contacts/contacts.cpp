// Puts a step's pairs in an order that owes nothing to history, and runs the narrow phase on them.

#include "physics/world/world.hpp"

#include <atomic>

namespace drft::physics_detail {

namespace {

using Standing = World::Plan::Standing;

void add_entry(World& world, std::uint32_t slot, Standing standing) {
    world.plan.standings[slot] = standing;
    world.plan.entries.push_back_reserved({slot, 0, 0});
}

/// The sleepers that are fresh, or near something fresh that will not look at them itself.
void add_inspected(World& world) {
    const auto inspect = [&](std::uint32_t slot) {
        if (!world.bodies[slot].is_fixed() && world.plan.standings[slot] == Standing::none)
            add_entry(world, slot, Standing::inspected);
    };
    for (const std::uint32_t slot : world.fresh) {
        const Body& body = world.bodies[slot];
        if (!body.fresh) continue;
        inspect(slot);
        if (!body.is_fixed()) continue;
        for (const Neighbor neighbor : world.neighbors_of(body)) {
            const Pair& pair = world.pairs[neighbor.pair()];
            if (pair.near || pair.reported || overlaps(body.bounds, world.bodies[neighbor.body].bounds))
                inspect(neighbor.body);
        }
    }
}

constexpr std::size_t bodies_in_a_run = 32;

/// Lists the pairs that some bodies must collide. Each stage fetches what the next one reads, for all the bodies at
/// once, since waiting for memory one pair at a time would take longer than most contacts do.
void list_pairs(World& world, std::span<World::Plan::Entry> entries) {
    World::Plan& plan = world.plan;
    const auto for_own_neighbors = [&](const World::Plan::Entry& entry, auto visit) {
        const Standing own = plan.standings[entry.body];
        for (const Neighbor neighbor : world.neighbors_of(world.bodies[entry.body]))
            if (const Standing other = plan.standings[neighbor.body];
                own > other || (own == other && neighbor.comes_later()))
                visit(neighbor, world.adjacency.activity(neighbor.pair()));
    };
    for (const World::Plan::Entry entry : entries) fetch_ahead(&world.bodies[entry.body], Body::bytes_for_pairs);
    for (World::Plan::Entry& entry : entries) {
        const Body& body = world.bodies[entry.body];
        entry.first = body.pairs.first;
        fetch_ahead(world.neighbors_of(body).data(), world.neighbors_of(body).size_bytes());
        fetch_ahead(body.geometry.parts.data(), sizeof(ChildShape));
    }
    for (const World::Plan::Entry& entry : entries)
        for_own_neighbors(entry, [&](Neighbor neighbor, PairActivity activity) {
            if (activity == PairActivity::idle) fetch_ahead(&world.bodies[neighbor.body], Body::bytes_for_idle_pairs);
        });
    for (World::Plan::Entry& entry : entries)
        for_own_neighbors(entry, [&](Neighbor neighbor, PairActivity activity) {
            const Body& other = world.bodies[neighbor.body];
            if (activity == PairActivity::ignored ||
                (activity == PairActivity::idle && !may_approach(world.bodies[entry.body], other)))
                return;
            plan.pairs[entry.first + entry.count++] = neighbor.pair();
            fetch_ahead(&world.pairs[neighbor.pair()], sizeof(Pair));
            fetch_ahead(&other, Body::bytes_for_pairs);
        });
    for (const World::Plan::Entry entry : entries)
        for (const std::uint32_t index : plan.pairs_of(entry)) {
            const std::span<const Contact> contacts = world.contacts.of(world.pairs[index]);
            fetch_ahead(contacts.data(), contacts.size_bytes());
        }
}

/// False if something must be done before the pairs are collided again; nothing without memory.
std::optional<bool> collide_pairs(World& world) {
    World::Plan& plan = world.plan;
    sort_awake(world);
    plan.entries.clear();
    plan.pairs.clear();
    // Each body's run of pairs lies where its neighbors do.
    if (!plan.entries.reserve_more(world.bodies.count()) ||
        !plan.pairs.resize_for_overwrite(world.adjacency.extent()) || !plan.standings.resize(world.bodies.size()))
        return {};
    for (const std::uint32_t slot : world.awake) add_entry(world, slot, Standing::awake);
    add_inspected(world);
    std::atomic<bool> settled = true;
    world.tasks().parallel_for(plan.entries.size(), bodies_in_a_run, [&](std::size_t begin, std::size_t end, unsigned) {
        for (std::size_t first = begin; first < end; first += bodies_in_a_run) {
            const auto run = std::span(plan.entries).subspan(first, std::min(bodies_in_a_run, end - first));
            list_pairs(world, run);
            for (World::Plan::Entry& entry : run)
                if (entry.count != 0 && !collide_body(world, entry)) settled.store(false, std::memory_order_relaxed);
        }
    });
    for (const World::Plan::Entry entry : plan.entries)
        if (std::exchange(plan.standings[entry.body], Standing::none) == Standing::inspected)
            world.changed_bodies.note(entry.body);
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
