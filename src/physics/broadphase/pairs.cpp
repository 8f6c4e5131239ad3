// Which bodies are near enough to need the narrow phase.

#include "physics/world/world.hpp"

#include "base/internal/try.hpp"

#include <atomic>
#include <bit>

namespace drft {

using namespace physics_detail;

namespace {

/// Appends the body's missing pairs, as its slot above the other's.
bool find_missing_pairs(const World& world, std::uint32_t slot, Array<std::uint64_t>& found) {
    const Body& body = world.bodies[slot];
    std::uint32_t known[64];
    std::size_t known_count = 0;
    const bool all_known = body.pairs.count <= std::size(known);
    if (all_known)
        for_each_linked(world.pairs, body.pairs,
                        [&](std::uint32_t, std::uint32_t other) { known[known_count++] = other; });

    bool room = true;
    const auto meet = [&](std::uint32_t other) {
        if (other == slot || std::find(known, known + known_count, other) != known + known_count) return;
        const Body& neighbour = world.bodies[other];
        // Where both have moved, one of them reports the pair.
        if ((neighbour.in_move_buffer && other < slot) || !can_meet(body, neighbour)) return;
        if (all_known || find_pair(world, slot, other) == no_index)
            room &= found.push_back(std::uint64_t{slot} << 32 | other);
    };
    if (slot != set_slot || world.set != nullptr) visit_around(world.moving_tree, body.fat_bounds, meet);
    if (body.is_fixed()) return room;
    visit_around(world.fixed_tree, body.fat_bounds, meet);
    if (world.set != nullptr) meet(set_slot);
    return room;
}

Status set_ignored(World& world, BodyId a, BodyId b, bool ignored) {
    DRFT_TRY(check_body(world, a));
    DRFT_TRY(check_body(world, b));
    if (a == b)
        return Error(ErrorCode::invalid_argument, "a pair needs two bodies, and body %u was given twice", a.index);
    std::uint32_t pair = find_pair(world, a.index, b.index);
    if ((pair != no_index && world.pairs[pair].ignored) == ignored) return {};
    if (pair == no_index) pair = add_pair(world, a.index, b.index);
    if (pair == no_index) return out_of_memory("an ignored pair");
    world.pairs[pair].ignored = ignored;
    world.changed_bodies.note(world.pairs[pair].link.bodies[0]);
    for (const std::uint32_t slot : {a.index, b.index})
        if (!world.bodies[slot].is_fixed()) wake_island(world, slot);
    if (!ignored && world.bodies[a.index].is_fixed() && world.bodies[b.index].is_fixed()) remove_pair(world, pair);
    return {};
}

} // namespace

namespace physics_detail {

std::uint32_t ContactPool::take(std::uint8_t size_class) {
    if (const std::uint32_t first = free_[size_class]; first != no_index) {
        free_[size_class] = contacts_[first].point_count;
        return first;
    }
    const std::size_t first = contacts_.size(), end = first + (std::size_t{1} << size_class);
    return end < no_index && contacts_.resize_for_overwrite(end) ? static_cast<std::uint32_t>(first) : no_index;
}

void ContactPool::give_back(std::uint32_t first, std::uint8_t size_class) {
    contacts_[first].point_count = std::exchange(free_[size_class], first);
}

std::uint32_t find_pair(const World& world, std::uint32_t a, std::uint32_t b) {
    if (world.bodies[a].pairs.count > world.bodies[b].pairs.count) std::swap(a, b);
    std::uint32_t found = no_index;
    for_each_linked(world.pairs, world.bodies[a].pairs, [&](std::uint32_t pair, std::uint32_t other) {
        if (other == b) found = pair;
    });
    return found;
}

std::uint32_t add_pair(World& world, std::uint32_t a, std::uint32_t b) {
    if (world.bodies[b].order < world.bodies[a].order) std::swap(a, b);
    Body &first = world.bodies[a], &second = world.bodies[b];
    Pair pair;
    pair.link.bodies[0] = a;
    pair.link.bodies[1] = b;
    pair.solid = !first.sensor && !second.sensor && (first.is_dynamic() || second.is_dynamic());
    pair.size_class = second.geometry.parts.empty() ? 2 : 0;
    if (world.pairs.count() >= no_index / 4 || !world.pairs.reserve_more(1)) return no_index;
    pair.first_contact = world.contacts.take(pair.size_class);
    if (pair.first_contact == no_index) return no_index;
    const std::uint32_t index = world.pairs.add(pair);
    link_in(world.pairs, index, 0, first.pairs);
    link_in(world.pairs, index, 1, second.pairs);
    return index;
}

void remove_pair(World& world, std::uint32_t pair_index) {
    const Pair& pair = world.pairs[pair_index];
    world.changed_bodies.note(pair.link.bodies[0]);
    for (std::uint32_t side = 0; side < 2; ++side)
        link_out(world.pairs, pair_index, side, world.bodies[pair.link.bodies[side]].pairs);
    world.contacts.give_back(pair.first_contact, pair.size_class);
    world.pairs.remove(pair_index);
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

bool find_new_pairs(World& world) {
    // A slot that was emptied and filled again can be listed twice.
    std::size_t kept = 0;
    for (const std::uint32_t slot : world.move_buffer)
        if (std::exchange(world.bodies[slot].in_move_buffer, false)) world.move_buffer[kept++] = slot;
    world.move_buffer.truncate(kept);
    for (const std::uint32_t slot : world.move_buffer) world.bodies[slot].in_move_buffer = true;

    while (world.found_pairs.size() < world.tasks().thread_count())
        if (!world.found_pairs.push_back(Array<std::uint64_t>(world.options.allocator))) return false;
    // Any thread may come to find what any other has.
    std::size_t most = 64;
    for (const Array<std::uint64_t>& found : world.found_pairs) most = std::max(most, found.capacity());
    for (Array<std::uint64_t>& found : world.found_pairs) {
        found.clear();
        if (!found.reserve(most)) return false;
    }
    std::atomic<bool> room = true;
    world.tasks().parallel_for(kept, 64, [&](std::size_t begin, std::size_t end, unsigned thread) {
        for (std::size_t i = begin; i < end; ++i) {
            if (i + 2 < end) fetch_ahead(&world.bodies[world.move_buffer[i + 2]], 256);
            if (!find_missing_pairs(world, world.move_buffer[i], world.found_pairs[thread]))
                room.store(false, std::memory_order_relaxed);
        }
    });
    if (!room) return false;
    for (const Array<std::uint64_t>& found : world.found_pairs)
        for (const std::uint64_t both : found)
            if (add_pair(world, static_cast<std::uint32_t>(both >> 32), static_cast<std::uint32_t>(both)) == no_index)
                return false;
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
