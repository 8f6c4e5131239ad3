// Which bodies are near enough to need the narrow phase.

#include "physics/world/world.hpp"

#include "base/internal/try.hpp"

#include <array>
#include <atomic>
#include <bit>

namespace drft {

using namespace physics_detail;

namespace {

/// Compares a body's neighbors with what the trees now hold. Where both have moved, one of them reports the change.
bool find_changes(const World& world, std::uint32_t slot, World::PairChanges& changes) {
    const Body& body = world.bodies[slot];
    const std::span<const Neighbor> neighbors = world.neighbors_of(body);
    const auto is_own = [&](std::uint32_t other) { return slot < other || !world.bodies[other].in_move_buffer; };
    // A bit for each that the trees still hold. A longer list is not worth searching for each.
    std::uint64_t found = 0;
    const bool is_short = neighbors.size() <= 64;

    bool room = true;
    const auto meet = [&](std::uint32_t other) {
        if (other == slot) return;
        if (is_short) {
            const auto known = std::ranges::find(neighbors, other, &Neighbor::body);
            if (known != neighbors.end()) {
                found |= std::uint64_t{1} << (known - neighbors.begin());
                return;
            }
        }
        if (is_own(other) && can_meet(body, world.bodies[other]) &&
            (is_short || find_pair(world, slot, other) == no_index))
            room &= changes.missing.push_back(std::uint64_t{slot} << 32 | other);
    };
    if (slot != set_slot || world.set != nullptr) visit_around(world.moving_tree, body.fat_bounds, meet);
    if (!body.is_fixed()) {
        visit_around(world.fixed_tree, body.fat_bounds, meet);
        if (world.set != nullptr) meet(set_slot);
    }

    for (std::size_t i = 0; i < neighbors.size(); ++i) {
        const Neighbor neighbor = neighbors[i];
        const bool holds = is_short && (found >> i & 1) != 0 && body.thinning == 1;
        if (!holds && world.adjacency.activity(neighbor.pair()) == PairActivity::idle && is_own(neighbor.body) &&
            have_parted(body, world.bodies[neighbor.body]))
            room &= changes.parted.push_back(neighbor.pair());
    }
    return room;
}

/// Any thread may come to find what any other has.
bool reset_changes(World& world) {
    Allocator* const allocator = world.options.allocator;
    while (world.pair_changes.size() < world.tasks().thread_count())
        if (!world.pair_changes.push_back({Array<std::uint64_t>(allocator), Array<std::uint32_t>(allocator)}))
            return false;
    std::size_t most = 64;
    for (const World::PairChanges& changes : world.pair_changes)
        most = std::max({most, changes.missing.capacity(), changes.parted.capacity()});
    for (World::PairChanges& changes : world.pair_changes) {
        changes.missing.clear();
        changes.parted.clear();
        if (!changes.missing.reserve(most) || !changes.parted.reserve(most)) return false;
    }
    return true;
}

/// The places that removals free are still in the cache when the new pairs take them.
bool apply_changes(World& world) {
    for (const World::PairChanges& changes : world.pair_changes) {
        for (std::size_t i = 0; i < changes.parted.size(); ++i) {
            if (i + 8 < changes.parted.size()) {
                fetch_ahead(&world.pairs[changes.parted[i + 8]], sizeof(Pair));
                const Pair& soon = world.pairs[changes.parted[i + 4]];
                fetch_ahead(world.contacts.of(soon).data(), 1);
                for (const std::uint32_t slot : soon.bodies) fetch_ahead(&world.bodies[slot].pairs, 1);
            }
            remove_pair(world, changes.parted[i]);
        }
    }
    const auto slots_of = [](std::uint64_t both) {
        return std::array{static_cast<std::uint32_t>(both >> 32), static_cast<std::uint32_t>(both)};
    };
    for (const World::PairChanges& changes : world.pair_changes) {
        for (std::size_t i = 0; i < changes.missing.size(); ++i) {
            if (i + 4 < changes.missing.size())
                for (const std::uint32_t slot : slots_of(changes.missing[i + 4]))
                    fetch_ahead(&world.bodies[slot].pairs, 128);
            const auto [a, b] = slots_of(changes.missing[i]);
            if (add_pair(world, a, b) == no_index) return false;
        }
    }
    return true;
}

Status set_ignored(World& world, BodyId a, BodyId b, bool ignored) {
    DRFT_TRY(check_idle(world));
    DRFT_TRY(check_body(world, a));
    DRFT_TRY(check_body(world, b));
    if (a == b)
        return Error(ErrorCode::invalid_argument, "a pair needs two bodies, and body %u was given twice", a.index);
    std::uint32_t pair = find_pair(world, a.index, b.index);
    if ((pair != no_index && world.pairs[pair].ignored) == ignored) return {};
    if (pair == no_index) pair = add_pair(world, a.index, b.index);
    if (pair == no_index) return out_of_memory("an ignored pair");
    world.activate(pair).ignored = ignored;
    world.changed_bodies.note(world.pairs[pair].bodies[0]);
    for (const std::uint32_t slot : {a.index, b.index})
        if (!world.bodies[slot].is_fixed()) wake_island(world, slot);
    if (!ignored && world.bodies[a.index].order.fixed && world.bodies[b.index].order.fixed) remove_pair(world, pair);
    return {};
}

} // namespace

namespace physics_detail {

std::uint32_t find_pair(const World& world, std::uint32_t a, std::uint32_t b) {
    if (world.bodies[a].pairs.count > world.bodies[b].pairs.count) std::swap(a, b);
    const std::span<const Neighbor> neighbors = world.neighbors_of(world.bodies[a]);
    const auto found = std::ranges::find(neighbors, b, &Neighbor::body);
    return found != neighbors.end() ? found->pair() : no_index;
}

bool reserve_pairs(World& world, std::size_t pairs, std::size_t contacts) {
    return world.pairs.reserve_more(pairs) && world.contacts.reserve_more(4 * pairs + 2 * contacts) &&
           world.adjacency.reserve_more(pairs, world.pairs.count(), world.pairs.places().size());
}

std::uint32_t add_pair(World& world, std::uint32_t a, std::uint32_t b) {
    if (world.bodies[b].order < world.bodies[a].order) std::swap(a, b);
    Body &first = world.bodies[a], &second = world.bodies[b];
    Pair pair;
    pair.bodies[0] = a;
    pair.bodies[1] = b;
    pair.solid = !first.sensor && !second.sensor && (first.is_dynamic() || second.is_dynamic());
    pair.size_class = second.geometry.parts.empty() ? 2 : 0;
    if (world.pairs.count() >= no_index / 4 || !world.pairs.reserve_more(1)) return no_index;
    pair.first_contact = world.contacts.take(pair.size_class);
    if (pair.first_contact == no_index) return no_index;
    const std::uint32_t index = world.pairs.add(pair);
    if (world.adjacency.connect(index, a, first.pairs, b, second.pairs)) return index;
    world.contacts.give_back(pair.first_contact, pair.size_class);
    world.pairs.remove(index);
    return no_index;
}

void remove_pair(World& world, std::uint32_t pair_index) {
    const Pair& pair = world.pairs[pair_index];
    world.changed_bodies.note(pair.bodies[0]);
    world.adjacency.disconnect(pair_index, world.bodies[pair.bodies[0]].pairs, world.bodies[pair.bodies[1]].pairs);
    world.contacts.give_back(pair.first_contact, pair.size_class);
    world.pairs.remove(pair_index);
}

void remove_pairs(World& world, const Body& body) {
    while (body.pairs.count != 0) remove_pair(world, world.neighbors_of(body).back().pair());
}

bool reserve_contacts(World& world, Pair& pair, std::size_t count) {
    if (count <= std::size_t{1} << pair.size_class) return true;
    Pair larger = pair;
    larger.size_class = static_cast<std::uint8_t>(std::bit_width(count - 1));
    larger.first_contact = world.contacts.take(larger.size_class);
    if (larger.first_contact == no_index) return false;
    std::copy_n(world.contacts.of(pair).data(), pair.contact_count + pair.speculative_count,
                world.contacts.of(larger).data());
    world.contacts.give_back(pair.first_contact, pair.size_class);
    pair = larger;
    return true;
}

bool update_pairs(World& world) {
    // A slot that was emptied and filled again can be listed twice.
    std::size_t kept = 0;
    for (const std::uint32_t slot : world.move_buffer)
        if (std::exchange(world.bodies[slot].in_move_buffer, false)) world.move_buffer[kept++] = slot;
    world.move_buffer.truncate(kept);
    for (const std::uint32_t slot : world.move_buffer) world.bodies[slot].in_move_buffer = true;

    if (!reset_changes(world)) return false;
    std::atomic<bool> room = true;
    world.tasks().parallel_for(kept, 64, [&](std::size_t begin, std::size_t end, unsigned thread) {
        for (std::size_t i = begin; i < end; ++i) {
            if (i + 4 < end) {
                fetch_ahead(&world.bodies[world.move_buffer[i + 4]], Body::bytes_for_pairs);
                const std::span<const Neighbor> soon = world.neighbors_of(world.bodies[world.move_buffer[i + 2]]);
                fetch_ahead(soon.data(), std::min<std::size_t>(soon.size_bytes(), 256));
            }
            if (!find_changes(world, world.move_buffer[i], world.pair_changes[thread]))
                room.store(false, std::memory_order_relaxed);
        }
    });
    if (!room || !apply_changes(world)) return false;
    for (const std::uint32_t slot : world.move_buffer) world.bodies[slot].in_move_buffer = false;
    world.move_buffer.clear();
    return true;
}

} // namespace physics_detail

Status PhysicsWorld::ignore_pair(BodyId a, BodyId b) {
    return set_ignored(*world_, a, b, true);
}

Status PhysicsWorld::allow_pair(BodyId a, BodyId b) {
    return set_ignored(*world_, a, b, false);
}

bool PhysicsWorld::pair_ignored(BodyId a, BodyId b) const {
    if (!holds(a) || !holds(b)) return false;
    const std::uint32_t pair = find_pair(*world_, a.index, b.index);
    return pair != no_index && world_->pairs[pair].ignored;
}

} // namespace drft
