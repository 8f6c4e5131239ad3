// Rollback in memory. A snapshot mirrors every slot of a world, and remembers the epoch at which it was true. Saving
// into it again, or restoring from it, copies only the slots that the world's change logs list since then.
//
// A pair is kept with its first body, which therefore counts as changed whenever the pair does. Awake bodies change in
// every step, so they are noted only when they fall asleep, and here. What follows from history alone, such as the
// broad phase, is not kept: no result depends on it.

#include <drft/physics/snapshot.hpp>

#include "physics/world/world.hpp"

#include "base/internal/try.hpp"

#include <numeric>

namespace drft {

using namespace physics_detail;

struct physics_detail::SnapshotData {
    struct KeptBody {
        /// The links, rank and fat bounds of these mean nothing.
        Body body;
        std::uint32_t generation = 0;
        /// Its pairs that are not as new, and their contacts.
        IndexRange pairs, contacts;
    };
    struct KeptJoint {
        Joint joint;
        std::uint32_t generation = 0;
    };

    explicit SnapshotData(Allocator* allocator)
        : materials(allocator), bodies(allocator), joints(allocator), pairs(allocator), contacts(allocator),
          pending_events(allocator), crowd(allocator), components(allocator) {}

    std::uint64_t world_identity = 0, epoch = 0;
    PhysicsOptions options;
    std::uint64_t steps = 0, next_serial = 0;
    Array<PhysicsMaterial> materials;
    Array<KeptBody> bodies;
    Array<KeptJoint> joints;
    /// Runs are only appended, until those that are out of date outnumber the rest.
    Array<Pair> pairs;
    Array<Contact> contacts;
    std::size_t live_pairs = 0;
    Array<RankedEvent> pending_events;
    Array<std::uint32_t> crowd;
    WorldComponents components;
};

namespace {

using KeptBody = SnapshotData::KeptBody;

bool is_live(std::uint32_t generation) {
    return generation % 2 == 1;
}

/// Notes what has changed along with the bodies that were noted in this epoch, or are awake or fresh.
bool complete_logs(World& world) {
    for (const std::uint32_t slot : world.awake) world.changed_bodies.note(slot);
    for (const std::uint32_t slot : world.fresh) world.changed_bodies.note(slot);
    world.listed_bodies.clear();
    if (!world.changed_bodies.list_present(world.listed_bodies)) return false;
    for (const std::uint32_t slot : world.listed_bodies) {
        if (!world.bodies.is_live(slot)) continue;
        const Body& body = world.bodies[slot];
        for (const Neighbor neighbor : world.neighbors_of(body))
            if (!neighbor.comes_later()) world.changed_bodies.note(neighbor.body);
        for_each_linked(world.joints, body.joints,
                        [&](std::uint32_t joint, std::uint32_t) { world.changed_joints.note(joint); });
    }
    return true;
}

/// Lists the slots at which a world and a snapshot may differ.
bool list_differences(World& world, const SnapshotData& kept) {
    Array<std::uint32_t>&bodies = world.listed_bodies, &joints = world.listed_joints;
    if (!complete_logs(world)) return false;
    bodies.clear();
    joints.clear();
    if (kept.world_identity == world.identity)
        return world.changed_bodies.list_since(kept.epoch, bodies) &&
               world.changed_joints.list_since(kept.epoch, joints);
    if (!bodies.resize(std::max<std::size_t>(world.bodies.size(), kept.bodies.size())) ||
        !joints.resize(std::max<std::size_t>(world.joints.size(), kept.joints.size())))
        return false;
    std::iota(bodies.begin(), bodies.end(), 0U);
    std::iota(joints.begin(), joints.end(), 0U);
    return true;
}

std::uint64_t end_epoch(World& world) {
    world.changed_joints.end_epoch();
    return world.changed_bodies.end_epoch();
}

/// Drops the runs of the listed bodies, and closes the gaps once they are as large as what is left.
void drop_pairs(SnapshotData& kept, std::span<const std::uint32_t> slots) {
    for (const std::uint32_t slot : slots) {
        if (slot >= kept.bodies.size()) continue;
        kept.live_pairs -= std::exchange(kept.bodies[slot].pairs, {}).size();
        kept.bodies[slot].contacts = {};
    }
    if (kept.pairs.size() <= 2 * kept.live_pairs) return;
    std::uint32_t pair_count = 0, contact_count = 0;
    for (std::uint32_t i = 0; i < kept.pairs.size() && pair_count < kept.live_pairs; ++i) {
        const std::uint32_t slot = kept.pairs[i].bodies[0];
        if (slot >= kept.bodies.size()) continue;
        KeptBody& owner = kept.bodies[slot];
        if (owner.pairs.begin != i || owner.pairs.size() == 0) continue;
        const auto close_up = [](auto& items, IndexRange& run, std::uint32_t& count) {
            if (run.begin != count) std::ranges::copy(run.of(items), items.begin() + count);
            run = {count, count + run.size()};
            count = run.end;
        };
        i = owner.pairs.end - 1;
        close_up(kept.pairs, owner.pairs, pair_count);
        close_up(kept.contacts, owner.contacts, contact_count);
    }
    kept.pairs.truncate(pair_count);
    kept.contacts.truncate(contact_count);
}

void keep_body(const World& world, std::uint32_t slot, SnapshotData& kept) {
    KeptBody& record = kept.bodies[slot];
    record.body = world.bodies[slot];
    record.generation = world.bodies.generation(slot);
    record.pairs.begin = count_of(kept.pairs);
    record.contacts.begin = count_of(kept.contacts);
    for (const Neighbor neighbor : world.neighbors_of(record.body)) {
        if (!is_kept_with(world, neighbor)) continue;
        const Pair& pair = world.pairs[neighbor.pair()];
        kept.pairs.push_back_reserved(pair);
        for (const Contact& contact : world.contacts.of(pair)) kept.contacts.push_back_reserved(contact);
    }
    record.pairs.end = count_of(kept.pairs);
    record.contacts.end = count_of(kept.contacts);
    kept.live_pairs += record.pairs.size();
}

bool make_room(SnapshotData& kept, const World& world) {
    std::size_t pairs = 0, contacts = 0;
    for (const std::uint32_t slot : world.listed_bodies) {
        if (!world.bodies.is_live(slot)) continue;
        for (const Neighbor neighbor : world.neighbors_of(world.bodies[slot])) {
            if (!is_kept_with(world, neighbor)) continue;
            ++pairs;
            contacts += world.pairs[neighbor.pair()].contact_count;
        }
    }
    const auto fits = [](auto& items, std::size_t count) {
        return count <= items.size() || items.reserve_more(count - items.size());
    };
    return fits(kept.bodies, world.bodies.size()) && fits(kept.joints, world.joints.size()) &&
           kept.pairs.reserve_more(pairs) && kept.contacts.reserve_more(contacts) &&
           fits(kept.pending_events, world.pending_events.size()) && fits(kept.crowd, world.crowd.size()) &&
           fits(kept.materials, world.materials.size());
}

/// There is room.
template <class T>
void copy_into(Array<T>& to, const Array<T>& from) {
    to.clear();
    for (const T& item : from) to.push_back_reserved(item);
}

bool keep(World& world, SnapshotData& kept) {
    if (!list_differences(world, kept) || !make_room(kept, world) || !kept.components.make_room_for(world))
        return false;
    kept.components.copy(world, kept.world_identity == world.identity);
    drop_pairs(kept, world.listed_bodies);
    static_cast<void>(kept.bodies.resize(world.bodies.size()));
    static_cast<void>(kept.joints.resize(world.joints.size()));
    for (const std::uint32_t slot : world.listed_bodies)
        if (slot < world.bodies.size()) keep_body(world, slot, kept);
    for (const std::uint32_t slot : world.listed_joints)
        if (slot < world.joints.size()) kept.joints[slot] = {world.joints[slot], world.joints.generation(slot)};
    copy_into(kept.pending_events, world.pending_events);
    copy_into(kept.crowd, world.crowd);
    copy_into(kept.materials, world.materials);
    kept.options = world.options;
    kept.steps = world.steps;
    kept.next_serial = world.next_serial;
    kept.world_identity = world.identity;
    kept.epoch = end_epoch(world);
    return true;
}

class Rollback {
public:
    Rollback(World& world, const SnapshotData& kept) : world_(world), kept_(kept) {}

    bool run() {
        if (!list_differences(world_, kept_) || !make_room() || !world_.make_room_for(kept_.components)) return false;
        const bool is_own = kept_.world_identity == world_.identity;
        world_.copy(kept_.components, is_own);
        if (!is_own) world_.restamp();
        const std::span<const std::uint32_t> bodies = world_.listed_bodies, joints = world_.listed_joints;
        for (const std::uint32_t slot : joints)
            if (world_.joints.is_live(slot)) unlink_joint(world_, slot);
        for (const std::uint32_t slot : bodies) clear_body(slot);
        world_.bodies.rewrite(count_of(kept_.bodies), bodies, [&](std::uint32_t slot) { return generation_of(slot); });
        world_.joints.rewrite(count_of(kept_.joints), joints,
                              [&](std::uint32_t slot) { return kept_.joints[slot].generation; });
        restore_globals();
        for (const std::uint32_t slot : bodies)
            if (is_live(generation_of(slot))) restore_body(slot);
        for (const std::uint32_t slot : bodies)
            if (is_live(generation_of(slot))) restore_pairs(slot);
        for (const std::uint32_t slot : joints) restore_joint(slot);
        for (const std::uint32_t slot : bodies) {
            world_.changed_bodies.note(slot);
            if (slot != set_slot && world_.bodies.is_live(slot)) world_.moved.push_back_reserved(slot);
        }
        end_epoch(world_);
        return true;
    }

private:
    std::uint32_t generation_of(std::uint32_t slot) const {
        return slot < kept_.bodies.size() ? kept_.bodies[slot].generation : 0;
    }

    /// Whether a slot's body can keep its pairs and its place in the broad phase.
    bool stays(std::uint32_t slot) const {
        if (!world_.bodies.is_live(slot) || !is_live(generation_of(slot))) return false;
        const Body &now = world_.bodies[slot], &then = kept_.bodies[slot].body;
        return now.order == then.order && now.kind == then.kind && now.sensor == then.sensor;
    }

    bool make_room() {
        std::size_t pairs = 0, contacts = 0, insertions = 0;
        for (const std::uint32_t slot : world_.listed_bodies) {
            if (!is_live(generation_of(slot))) continue;
            pairs += kept_.bodies[slot].pairs.size();
            contacts += kept_.bodies[slot].contacts.size();
            insertions += stays(slot) ? 0U : 1U;
        }
        // Where there are insertions, moves must not use up the room for them.
        if (insertions != 0) insertions = world_.listed_bodies.size();
        const std::size_t slots = std::max<std::size_t>(kept_.bodies.size(), world_.bodies.size());
        const auto has_room = [](auto& items, std::size_t count) { return items.reserve(std::bit_ceil(count)); };
        return world_.bodies.reserve(kept_.bodies.size()) && world_.joints.reserve(kept_.joints.size()) &&
               world_.changed_bodies.reserve(slots) && world_.changed_joints.reserve(kept_.joints.size()) &&
               reserve_pairs(world_, pairs, contacts) && has_room(world_.materials, kept_.materials.size()) &&
               world_.fixed_tree.reserve(slots, insertions) && world_.moving_tree.reserve(slots, insertions) &&
               has_room(world_.awake, slots) && has_room(world_.moved, slots) && has_room(world_.fresh, 2 * slots) &&
               world_.move_buffer.reserve_more(slots) && has_room(world_.crowd, kept_.crowd.size()) &&
               has_room(world_.pending_events, kept_.pending_events.size());
    }

    void clear_body(std::uint32_t slot) {
        if (!world_.bodies.is_live(slot)) return;
        Body& body = world_.bodies[slot];
        if (stays(slot)) {
            // Backward, since a removal moves the last.
            for (std::size_t i = body.pairs.count; i-- > 0;) {
                const Neighbor neighbor = world_.neighbors_of(body)[i];
                PairActivity& activity = world_.adjacency.activity(neighbor.pair());
                if (!neighbor.comes_later() || std::exchange(activity, PairActivity::idle) == PairActivity::idle)
                    continue;
                // Only ignoring keeps one that the broad phase would not make.
                if (body.order.fixed)
                    remove_pair(world_, neighbor.pair());
                else
                    set_state(world_.pairs[neighbor.pair()], Pair());
            }
            return;
        }
        remove_pairs(world_, body);
        world_.tree_of(body).remove(slot);
        world_.sensor_count -= body.sensor ? 1 : 0;
        body = Body();
    }

    /// All that outlasts a step, but for its contacts.
    static void set_state(Pair& pair, const Pair& from) {
        pair.ignored = from.ignored;
        pair.reported = from.reported;
        pair.near = from.near;
        pair.stale = from.stale;
        pair.axis = from.axis;
        pair.reference = from.reference;
        pair.contact_count = pair.speculative_count = pair.wanted_contacts = 0;
        pair.parted = pair.crossed = pair.expects_impact = false;
    }

    /// Every awake or fresh body is listed, then and now.
    void restore_globals() {
        const PhysicsOptions own = std::exchange(world_.options, kept_.options);
        world_.options.tasks = own.tasks;
        world_.options.allocator = own.allocator;
        world_.steps = kept_.steps;
        world_.next_serial = kept_.next_serial;
        copy_into(world_.pending_events, kept_.pending_events);
        copy_into(world_.crowd, kept_.crowd);
        copy_into(world_.materials, kept_.materials);
        clear_events(world_);
        world_.awake.clear();
        world_.fresh.clear();
        const auto is_gone = [&](std::uint32_t slot) { return slot >= world_.bodies.size(); };
        Array<std::uint32_t>& moved = world_.move_buffer;
        moved.truncate(static_cast<std::size_t>(std::remove_if(moved.begin(), moved.end(), is_gone) - moved.begin()));
    }

    void restore_body(std::uint32_t slot) {
        Body& body = world_.bodies[slot];
        const Body& then = kept_.bodies[slot].body;
        const bool is_new = slot != set_slot && body.order.serial == 0;
        const bool meets_others = is_new || body.enabled != then.enabled || body.layer != then.layer ||
                                  body.mask != then.mask || body.thinning != then.thinning ||
                                  body.crowd_place != then.crowd_place;
        const auto own = std::tuple(body.pairs, body.joints, body.fat_bounds, body.in_move_buffer, body.bounds);
        body = then;
        std::tie(body.pairs, body.joints, body.fat_bounds, body.in_move_buffer, std::ignore) = own;
        body.rank = no_index;
        body.fresh = false;
        if (slot == set_slot) {
            body.bounds = body.swept_bounds = std::get<4>(own);
        } else {
            // A step that ran out of memory may have left it a path.
            if (body.travel != 0) find_bounds(body);
            if (is_new) {
                body.fat_bounds = body.bounds;
                static_cast<void>(world_.tree_of(body).insert(slot, body.fat_bounds));
                world_.sensor_count += body.sensor ? 1 : 0;
            } else if (merge(body.fat_bounds, body.bounds) != body.fat_bounds) {
                update_fat_bounds(world_, slot);
            }
        }
        if (meets_others) buffer_move(world_, slot);
        if (then.fresh) mark_fresh(world_, slot);
        if (then.is_awake()) wake_body(world_, slot);
        body.rest_time = then.rest_time;
        body.rocking = then.rocking;
    }

    void restore_pairs(std::uint32_t slot) {
        const KeptBody& record = kept_.bodies[slot];
        const Contact* contacts = kept_.contacts.data() + record.contacts.begin;
        for (const Pair& then : record.pairs.of(kept_.pairs)) {
            std::uint32_t index = find_pair(world_, slot, then.bodies[1]);
            if (index == no_index) index = add_pair(world_, slot, then.bodies[1]);
            Pair& pair = world_.activate(index);
            set_state(pair, then);
            static_cast<void>(reserve_contacts(world_, pair, then.contact_count));
            pair.contact_count = then.contact_count;
            std::copy_n(std::exchange(contacts, contacts + then.contact_count), then.contact_count,
                        world_.contacts.of(pair).data());
        }
    }

    void restore_joint(std::uint32_t slot) {
        world_.changed_joints.note(slot);
        if (!world_.joints.is_live(slot)) return;
        Joint& joint = world_.joints[slot] = kept_.joints[slot].joint;
        joint.link = {{joint.link.bodies[0], joint.link.bodies[1]}};
        link_joint(world_, slot);
    }

    World& world_;
    const SnapshotData& kept_;
};

} // namespace

Status PhysicsWorld::save_snapshot(PhysicsSnapshot& snapshot) {
    DRFT_TRY(check_idle(*world_));
    Allocator* allocator = world_->options.allocator;
    Owned<SnapshotData> first =
        snapshot.empty() ? Owned<SnapshotData>::make(allocator, allocator) : Owned<SnapshotData>();
    SnapshotData* kept = snapshot.empty() ? first.get() : snapshot.data_.get();
    if (kept == nullptr || !keep(*world_, *kept)) return out_of_memory("a physics snapshot");
    if (first) snapshot.data_ = std::move(first);
    return {};
}

Status PhysicsWorld::restore_snapshot(const PhysicsSnapshot& snapshot) {
    DRFT_TRY(check_idle(*world_));
    if (snapshot.empty()) return Error(ErrorCode::invalid_argument, "nothing has been saved in this snapshot");
    return Rollback(*world_, *snapshot.data_).run() ? Status() : out_of_memory("restoring a physics snapshot");
}

} // namespace drft
