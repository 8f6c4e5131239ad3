// Finds the contacts of a body's pairs, or recycles the last ones where the bodies have hardly moved.

#include "physics/world/world.hpp"

#include "base/internal/hash.hpp"
#include "collide/internal/obstacles.hpp"
#include "collide/internal/set_contacts.hpp"
#include "collide/internal/surface_access.hpp"

namespace drft::physics_detail {

using namespace collide_detail;

namespace {

/// The manifolds of one or more pairs. When it is full, the deepest stay.
class ManifoldBuffer {
public:
    struct Item {
        /// Its offsets are from A's centre.
        Manifold manifold;
        std::uint64_t parts;
        std::uint32_t pair;
        float separation;
    };

    ManifoldBuffer() {} // NOLINT(modernize-use-equals-default): leaves the items unwritten

    void add(std::uint32_t pair, std::uint64_t parts, const Manifold& manifold, Vec3 origin) {
        Item item = {manifold, parts, pair, manifold.points[0].separation};
        for (ContactPoint& point : std::span(item.manifold.points, manifold.point_count)) {
            point.offset += origin;
            item.separation = std::min(item.separation, point.separation);
        }
        if (count_ < Pair::max_contacts) {
            items_[count_++] = item;
        } else if (Item* last = std::ranges::max_element(items_, {}, &Item::separation);
                   item.separation < last->separation) {
            *last = item;
        }
    }
    std::span<const Item> items() const { return {items_, count_}; }
    std::size_t count_for(std::uint32_t pair) const {
        return static_cast<std::size_t>(std::ranges::count(items(), pair, &Item::pair));
    }

private:
    std::size_t count_ = 0;
    union {
        Item items_[Pair::max_contacts];
    };
};

/// How two bodies have moved since their contacts were found.
struct Drift {
    Vec3 shift, turns[2];
};

Vec3 small_rotation(Quat from, Quat to) {
    const Quat turn = to * conjugate(from);
    return Vec3{turn.x, turn.y, turn.z} * (turn.w < 0 ? -2.0F : 2.0F);
}

/// Starts a new contact from the forces of the old one that it continues. A point goes by its id or, where the
/// features have changed under it, by its place.
void match_points(Contact& contact, std::span<Contact> old, float nearby) {
    Contact* source = nullptr;
    float alike = 0.8F;
    for (Contact& candidate : old) {
        if (candidate.point_count == 0 || candidate.parts != contact.parts ||
            dot(candidate.normal, contact.normal) <= alike)
            continue;
        alike = dot(candidate.normal, contact.normal);
        source = &candidate;
    }
    if (source == nullptr) return;
    unsigned given = 0, taken = 0;
    const auto take = [&](std::uint32_t point, std::uint32_t from) {
        contact.forces[point] = source->forces[from];
        given |= 1U << point;
        taken |= 1U << from;
    };
    for (std::uint32_t i = 0; i < contact.point_count; ++i)
        for (std::uint32_t j = 0; j < source->point_count; ++j)
            if (source->ids[j] == contact.ids[i] && (taken >> j & 1) == 0 && (given >> i & 1) == 0) take(i, j);
    for (std::uint32_t i = 0; i < contact.point_count; ++i) {
        for (std::uint32_t j = 0; j < source->point_count && (given >> i & 1) == 0; ++j) {
            const Vec3 apart = source->points[j].offset - contact.points[i].offset;
            if ((taken >> j & 1) == 0 && dot(apart, apart) <= nearby * nearby) take(i, j);
        }
    }
    if (given == 0) return;
    contact.friction_force = source->friction_force;
    contact.twist_torque = source->twist_torque;
    source->point_count = 0;
}

/// An awake body looks after a pair before a sleeper does, and the first of two equals before the second.
int standing(const Body& body) {
    return body.is_awake() ? 2 : body.inspected ? 1 : 0;
}

/// Of a body that can move.
ConvexView view_of_part(const Body& body, std::size_t part, DVec3 origin) {
    return part == 0 ? moved(body.first_view, body.centre - origin) : body.view_of(body.geometry.parts[part], origin);
}

class NarrowPhase {
public:
    explicit NarrowPhase(World& world) : world_(world), margin_(world.options.speculative_margin) {}

    /// Of two bodies that can move.
    void collide_pair(std::uint32_t index) {
        Pair& pair = world_.pairs[index];
        if (pair.collided_at == world_.attempts || !stays_in_range(pair)) return;
        if (const std::optional<Drift> drift = drift_of(pair)) return recycle(pair, *drift);

        const Body &a = body_a(pair), &b = body_b(pair);
        const bool simple = a.geometry.parts.size() == 1 && b.geometry.parts.size() == 1;
        const DVec3 origin = a.geometry.reach <= b.geometry.reach ? a.centre : b.centre;
        ManifoldBuffer manifolds;
        AxisCache axis = pair.axis;
        const auto meet = [&](std::size_t i, std::size_t j) {
            Manifold manifold;
            if (collide(view_of_part(a, i, origin), view_of_part(b, j, origin), margin_, manifold,
                        simple ? &axis : nullptr))
                manifolds.add(index, i << 16 | j, manifold, to_float(origin - a.centre));
        };
        if (simple) meet(0, 0);
        for (std::size_t i = 0; i < a.geometry.parts.size() && !simple; ++i) {
            const ChildShape& part = a.geometry.parts[i];
            const DVec3 middle = a.world_point(part.middle);
            if (length(middle - b.centre) > part.reach + b.geometry.reach + margin_) continue;
            const DVec3 seen_from_b = b.local_point(middle);
            for (std::size_t j = 0; j < b.geometry.parts.size(); ++j)
                if (const ChildShape& other = b.geometry.parts[j];
                    length(seen_from_b - other.middle) <= part.reach + other.reach + margin_)
                    meet(i, j);
        }
        if (!has_capacity(index, manifolds)) return;
        pair.axis = axis;
        commit(index, manifolds);
    }

    /// Of one body with fixed ones, all together, so that the seams between those make no contacts.
    void collide_with_fixed(std::span<const std::uint32_t> indices) {
        bool any = false, all_hold = true;
        for (const std::uint32_t index : indices) {
            Pair& pair = world_.pairs[index];
            if (pair.collided_at == world_.attempts || !stays_in_range(pair)) continue;
            any = true;
            all_hold = all_hold && !can_change(pair) && drift_of(pair).has_value();
        }
        if (!any) return;
        const auto is_open = [&](std::uint32_t index) { return world_.pairs[index].collided_at != world_.attempts; };
        if (all_hold) {
            for (const std::uint32_t index : indices)
                if (is_open(index)) recycle(world_.pairs[index], *drift_of(world_.pairs[index]));
            return;
        }

        ManifoldBuffer manifolds;
        const Body& body = body_a(world_.pairs[indices[0]]);
        for (std::size_t part = 0; part < body.geometry.parts.size(); ++part) gather(body, part, indices, manifolds);
        bool room = true;
        for (const std::uint32_t index : indices) room = (!is_open(index) || has_capacity(index, manifolds)) && room;
        for (const std::uint32_t index : indices)
            if (room && is_open(index)) commit(index, manifolds);
    }

private:
    const Body& body_a(const Pair& pair) const { return world_.bodies[pair.link.bodies[0]]; }
    const Body& body_b(const Pair& pair) const { return world_.bodies[pair.link.bodies[1]]; }

    /// A set or a heightfield may have been edited since the last step.
    bool can_change(const Pair& pair) const {
        const std::optional<Surface>& surface = body_b(pair).geometry.surface;
        return pair.link.bodies[1] == set_slot || (surface && SurfaceAccess::grid(*surface) != nullptr);
    }

    bool can_reach(const Body& a, const Body& b) const {
        const double reach = 1.001 * (a.geometry.reach + b.geometry.reach + margin_);
        return b.is_fixed() || dot(b.centre - a.centre, b.centre - a.centre) <= reach * reach;
    }

    /// If it does not, the pair has been collided, and is as new.
    bool stays_in_range(Pair& pair) const {
        const Body &a = body_a(pair), &b = body_b(pair);
        pair.parted = false;
        if (overlaps(a.bounds, b.bounds) && layers_meet(a, b) && !pair.ignored && can_reach(a, b)) return true;
        pair.contact_count = 0;
        pair.near = pair.stale = false;
        pair.axis = {};
        pair.parted = !pair.ignored && !overlaps(a.fat_bounds, b.fat_bounds);
        pair.collided_at = world_.attempts;
        return false;
    }

    /// Nothing if it is too much for the contacts to be recycled.
    std::optional<Drift> drift_of(const Pair& pair) const {
        if (!pair.near || pair.stale) return {};
        const Body &a = body_a(pair), &b = body_b(pair);
        const float allowed = std::min(margin_ / 4, 0.02F * std::min(a.geometry.thickness, b.geometry.thickness));
        const Vec3 shift = to_float((b.centre - a.centre) - pair.reference.offset);
        if (dot(shift, shift) >= allowed * allowed) return {};
        const Drift drift = {shift,
                             {small_rotation(pair.reference.rotations[0], a.pose.rotation),
                              small_rotation(pair.reference.rotations[1], b.pose.rotation)}};
        const float swept = length(drift.turns[0]) * a.geometry.reach + length(drift.turns[1]) * b.geometry.reach;
        if (length(shift) + swept >= allowed) return {};
        return drift;
    }

    void recycle(Pair& pair, const Drift& drift) const {
        for (Contact& contact : world_.contacts.of(pair)) {
            const Vec3 lever = cross(contact.normal, drift.turns[1] - drift.turns[0]);
            const float parted = dot(contact.normal, drift.shift - cross(drift.turns[1], contact.centre_b));
            for (std::uint32_t i = 0; i < contact.point_count; ++i)
                contact.points[i].separation =
                    contact.found_separations[i] + (parted + dot(lever, contact.points[i].offset));
        }
        pair.collided_at = world_.attempts;
    }

    void gather(const Body& body, std::size_t part_index, std::span<const std::uint32_t> indices,
                ManifoldBuffer& manifolds) const {
        const ChildShape& part = body.geometry.parts[part_index];
        const Pose pose = body.pose_of(part);
        const bool simple = body.geometry.parts.size() == 1;
        const DAabb wide =
            simple ? grown(to_double(body.bounds), margin_ / 2) : grown(part.shape.bounds(pose), margin_ + 1e-4);
        ContactGatherer gatherer(part.shape, pose, margin_);
        std::uint32_t set_pair = no_index;
        for (std::size_t i = 0; i < indices.size(); ++i) {
            const Pair& pair = world_.pairs[indices[i]];
            const Body& other = body_b(pair);
            if (pair.collided_at == world_.attempts || !overlaps(wide, to_double(other.bounds))) continue;
            if (pair.link.bodies[1] == set_slot) {
                set_pair = indices[i];
                gather_colliders(*world_.set, wide, pose.position, {}, gatherer);
            }
            if (other.geometry.surface) gatherer.add(i << 16, *other.geometry.surface, other.pose);
            const std::span<const ChildShape> children = other.geometry.parts;
            const DVec3 middle = children.size() > 1 ? other.local_point(body.world_point(part.middle)) : DVec3{};
            for (std::size_t j = 0; j < children.size(); ++j)
                if (children.size() == 1 ||
                    length(middle - children[j].middle) <= part.reach + children[j].reach + margin_)
                    gatherer.add(i << 16 | j, other.view_of(children[j], pose.position));
        }
        const Vec3 origin = to_float(pose.position - body.centre);
        for (std::size_t i = 0, count = gatherer.finish(); i < count; ++i) {
            const auto& [manifold, tag] = gatherer[i];
            if ((tag & collider_tag) == 0) {
                manifolds.add(indices[tag >> 16], part_index << 16 | (tag & 0xFFFF), manifold, origin);
            } else {
                const ColliderInfo info = world_.set->info(static_cast<std::uint32_t>(tag));
                manifolds.add(set_pair, mix_bits(info.key) + (part_index << 32 | info.position), manifold, origin);
            }
        }
    }

    bool has_capacity(std::uint32_t index, const ManifoldBuffer& manifolds) const {
        Pair& pair = world_.pairs[index];
        const std::size_t count = manifolds.count_for(index);
        if (count <= std::size_t{1} << pair.size_class) return true;
        pair.wanted_contacts = static_cast<std::uint8_t>(count);
        return false;
    }

    void commit(std::uint32_t index, const ManifoldBuffer& manifolds) const {
        Pair& pair = world_.pairs[index];
        const Body &a = body_a(pair), &b = body_b(pair);
        pair.reference = {b.centre - a.centre, {a.pose.rotation, b.pose.rotation}};
        pair.near = true;
        pair.stale = false;
        pair.collided_at = world_.attempts;

        union Old {
            Old() {} // NOLINT(modernize-use-equals-default): leaves the contacts unwritten
            Contact contacts[Pair::max_contacts];
        } old;
        const std::span<Contact> before = {old.contacts, pair.contact_count};
        for (std::size_t i = 0; i < before.size(); ++i) before[i] = world_.contacts.of(pair)[i];
        pair.contact_count = 0;
        for (const ManifoldBuffer::Item& item : manifolds.items()) {
            if (item.pair != index) continue;
            ++pair.contact_count;
            Contact& contact = world_.contacts.of(pair).back();
            contact = Contact();
            contact.normal = item.manifold.normal;
            contact.parts = item.parts;
            contact.point_count = item.manifold.point_count;
            for (std::uint32_t i = 0; i < contact.point_count; ++i) {
                const ContactPoint& point = item.manifold.points[i];
                contact.points[i] = {point.offset, point.separation};
                contact.found_separations[i] = point.separation;
                contact.ids[i] = point.id;
            }
            describe_contact(world_, pair, contact);
            match_points(contact, before, 0.25F * std::min(a.geometry.thickness, b.geometry.thickness));
        }
    }

    World& world_;
    float margin_;
};

} // namespace

void describe_contact(const World& world, const Pair& pair, Contact& contact) {
    const Body &a = world.bodies[pair.link.bodies[0]], &b = world.bodies[pair.link.bodies[1]];
    contact.friction = square_root(a.friction * b.friction);
    contact.restitution = std::max(a.restitution, b.restitution);
    contact.centre_b = b.is_fixed() ? Vec3{} : to_float(pair.reference.offset);
}

std::uint32_t disturbed_by(const World& world, const Pair& pair) {
    if (!pair.solid || pair.contact_count == 0) return no_index;
    for (std::size_t side = 0; side < 2; ++side) {
        const Body &body = world.bodies[pair.link.bodies[side]], &other = world.bodies[pair.link.bodies[1 - side]];
        if (!body.is_awake() && body.is_dynamic() && (other.is_awake() || (other.fresh && !body.fresh)))
            return pair.link.bodies[side];
    }
    return no_index;
}

bool collide_body(World& world, World::Plan::Entry& entry) {
    const Body& body = world.bodies[entry.body];
    NarrowPhase narrow_phase(world);
    std::uint32_t *const first = world.plan.pairs.data() + entry.first, *const end = first + entry.count;
    // Those that stay listed move to the front of the run, and solid scenery waits at the back.
    std::uint32_t *listed = first, *scenery = end;
    bool settled = true;
    const auto list = [&](std::uint32_t index) {
        const Pair& pair = world.pairs[index];
        if (pair.contact_count == 0 && !pair.has_event() && pair.wanted_contacts == 0) return;
        *listed++ = index;
        settled = settled && pair.wanted_contacts == 0 && disturbed_by(world, pair) == no_index;
    };
    const auto other_of = [&](std::uint32_t index) -> const Body& {
        const auto [a, b] = world.pairs[index].link.bodies;
        return world.bodies[a == entry.body ? b : a];
    };
    for (std::uint32_t* next = first; next != scenery;) {
        const std::uint32_t index = *next;
        const Body& other = other_of(index);
        if (other.is_fixed() && !other.sensor) {
            std::swap(*next, *--scenery);
            continue;
        }
        ++next;
        const int lead = standing(body) - standing(other);
        if (lead < 0 || (lead == 0 && world.pairs[index].link.bodies[0] != entry.body)) continue;
        other.is_fixed() ? narrow_phase.collide_with_fixed({&index, 1}) : narrow_phase.collide_pair(index);
        list(index);
    }

    const auto order_of_other = [&](std::uint32_t index) -> const Order& { return other_of(index).order; };
    std::ranges::sort(first, listed, {}, order_of_other);
    std::ranges::sort(scenery, end, {}, order_of_other);
    narrow_phase.collide_with_fixed({scenery, end});
    std::for_each(scenery, end, list);
    entry.count = static_cast<std::uint32_t>(listed - first);
    return settled;
}

} // namespace drft::physics_detail
