#pragma once

#include <drft/collide/collider_set.hpp>

#include "collide/internal/part_tree.hpp"
#include "collide/set/packed_tree.hpp"
#include "collide/set/slot_table.hpp"

// A set is a dynamic tree of parts, each of which is a packed tree of those colliders of one group that share an
// origin. A group has several parts only if it was copied from a set with several origins.

namespace drft::collide_detail {

/// What a tree's leaf says of a collider, so that boxes are swept without looking further.
enum class Solid : std::uint32_t {
    plain_box,
    /// A convex collider that is exactly its bounds.
    shaped_box,
    convex,
    surface,
};

struct Group {
    ColliderGroup handle = ColliderGroup::base;
    std::uint64_t key = 0;
    /// By position. Bounds are relative to the origin, and empty for an absent collider.
    Array<std::uint32_t> slots;
    Array<Aabb> bounds;
    /// Empty if all are plain or absent.
    Array<Collider> colliders;
    /// One for all, or one each.
    Array<DVec3> origins;
    std::uint32_t first_part = no_index;
    std::uint32_t next_in_bucket = no_index;

    DVec3 origin(std::uint32_t position) const { return origins[origins.size() == 1 ? 0 : position]; }
    Collider collider(std::uint32_t position) const {
        return !colliders.empty() ? colliders[position] : is_empty(bounds[position]) ? Collider() : bounds[position];
    }
};

struct Part {
    PackedTree tree{nullptr};
    DVec3 origin = {};
    /// The group's.
    const std::uint32_t* slots = nullptr;
    std::uint32_t group = no_index;
    std::uint32_t next_in_group = no_index;
    /// Of position 0, if the rest follow it in order, which saves each hit a cache miss.
    std::uint32_t first_slot = no_slot;

    std::uint32_t slot(std::uint32_t position) const {
        return first_slot != no_slot ? first_slot + position : slots[position];
    }
};

/// Keeps the sign of a zero where the origin is zero, since the fingerprint sees it.
DRFT_INLINE DAabb to_world(const Aabb& box, DVec3 origin) {
    const DVec3 back = DVec3{} - origin;
    return {to_double(box.min) - back, to_double(box.max) - back};
}

/// A collider that a walk has reached.
struct Candidate {
    const Part* part;
    /// Relative to the part's origin.
    Aabb box;
    std::uint32_t payload;

    std::uint32_t position() const { return payload_index(payload); }
    Solid solid() const { return static_cast<Solid>(payload >> PackedTree::index_bits); }
    bool is_box() const { return solid() <= Solid::shaped_box; }
    std::uint32_t slot() const { return part->slot(position()); }
    DAabb bounds() const { return to_world(box, part->origin); }
};

using SetTree = PartTree<32>;
struct SetState;

/// The walks of the index, for one lane type.
struct SetWalks {
    /// Exact.
    std::size_t (*collect)(const SetState&, const DAabb& box, std::span<std::uint32_t> slots);
    /// Visits each collider that may touch the box.
    void (*around)(const SetState&, const DAabb& box, FunctionRef<void(const Candidate&)> visit);
    /// Visits each that the box may touch as it moves by `delta`, roughly the nearest first. `visit` returns the
    /// fraction of `delta` beyond which nothing more is wanted.
    void (*along)(const SetState&, const DAabb& box, DVec3 delta, FunctionRef<double(const Candidate&)> visit);
};

struct SetState {
    explicit SetState(const ColliderSetOptions& options);
    static const SetState& of(const ColliderSet& set) { return *set.state_; }

    /// Gives the group, whose bounds, colliders and origins are set, its trees and a handle, but no slots yet:
    /// `new_slots` are reserved beyond the capacity. Returns its index.
    Result<std::uint32_t> insert(Group group, std::size_t new_slots);
    /// Ends an insertion, once the group has its slots.
    ColliderGroup publish(std::uint32_t group);
    void erase(std::uint32_t group);
    /// `no_index` if it is not held.
    std::uint32_t find(ColliderGroup handle) const;

    const Group& group_of(const Candidate& candidate) const { return groups[candidate.part->group]; }
    /// Of a candidate that is not a plain box.
    const Collider& collider_of(const Candidate& candidate) const {
        return group_of(candidate).colliders[candidate.position()];
    }
    Pose world_pose(const Candidate& candidate) const {
        const Pose& pose = collider_of(candidate).pose();
        return {candidate.part->origin + pose.position, pose.rotation};
    }

    SetWalks walks;
    SetTree part_tree;
    Pool<Part> parts;
    Pool<Group> groups;
    SlotTable slots;
    /// Chains of groups, by their handles' hashes.
    Array<std::uint32_t> buckets;
    Allocator* allocator;
    std::uint64_t next_handle = 0;
    std::uint64_t revision = 0;
};

/// Relative to its group's origin, before rounding. The collider is neither absent nor plain.
DAabb shaped_bounds(const Collider& collider);

} // namespace drft::collide_detail
