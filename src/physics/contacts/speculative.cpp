// Speculative contacts for what lies beyond the margin. A fast pair is swept along the paths that its velocities
// give, and if it would meet, its manifold is found where it would. Taken back to the start of the step along its own
// Jacobian, that is a contact across a gap, which the solver resolves together with all the others. Unlike a wider
// margin it makes no ghost contact with what the body only passes by.

#include "physics/ccd/sweeps.hpp"
#include "physics/contacts/manifold_buffer.hpp"

namespace drft::physics_detail {

using namespace collide_detail;

namespace {

/// How far A's point at `arm` moves in the step against B's, in a straight line.
Vec3 closing_of(const Body& a, const Body& b, Vec3 arm, Vec3 centre_b) {
    return (a.translation + cross(a.rotation, arm)) - (b.translation + cross(b.rotation, arm - centre_b));
}

/// Widens the separations of a manifold that was found at `time` by what the paths close of them until then.
void take_back(Manifold& manifold, const Body& a, const Body& b, Vec3 centre_b, float time) {
    for (ContactPoint& point : std::span(manifold.points, manifold.point_count)) {
        const Vec3 closing = closing_of(a, b, point.offset, centre_b);
        point.separation = std::max(point.separation + dot(manifold.normal, closing) * time, 0.0F);
    }
}

bool is_open(const World& world, const Pair& pair) {
    return pair.solid && !pair.ignored && pair.speculated_at != world.attempts &&
           needs_sweep(world.bodies[pair.bodies[0]], world.bodies[pair.bodies[1]]);
}

/// Whether the pair has room for them after its own contacts.
bool fits(Pair& pair, std::size_t count) {
    return has_capacity(pair, std::min<std::size_t>(pair.contact_count + count, Pair::max_contacts));
}

void append(World& world, Pair& pair, const Contact& contact) {
    if (pair.contact_count + pair.speculative_count == Pair::max_contacts) return;
    ++pair.speculative_count;
    world.contacts.speculative_of(pair).back() = contact;
}

/// Adds the manifolds that a child has at some time with the scenery of those pairs, from its body's centre then.
void find_at(World& world, const Body& body, std::size_t child, float time, std::span<const std::uint32_t> pairs,
             ManifoldBuffer& found) {
    const Pose start = body.pose_of(body.geometry.parts[child]);
    const Quat rotation = rotation_by(body.rotation * time);
    const DVec3 centre = body.centre + to_double(body.translation * time);
    const Pose pose = {centre + rotate(to_double(rotation), start.position - body.centre),
                       normalize(rotation * start.rotation)};
    found.add_fixed(world, body, child, pose, centre, pairs, [&](const Pair& pair) { return is_open(world, pair); });
}

/// A speculative contact is never matched with another, so its name can carry its time.
void add_timed(ManifoldBuffer& manifolds, Pair& pair, ManifoldBuffer::Source source, const Manifold& manifold,
               float time) {
    pair.impact_time = std::min(pair.impact_time, time);
    source.parts = std::bit_cast<std::uint32_t>(time);
    manifolds.add(source, manifold, {});
}

/// How far a body's point gets along a unit normal in the step: by the solver's straight line, and at most in truth.
struct Advance {
    Advance(const Body& body, Vec3 arm, Vec3 normal) {
        const float angle = length(body.rotation);
        straight = most = dot(normal, body.translation + cross(body.rotation, arm));
        if (angle <= curved_angle) return;
        // On its circle the point gains a sin t + b (cos t - 1). Of a round shape, only the core goes round.
        const bool pivoted = body.pivot != Vec3{};
        const Vec3 axis = body.rotation / angle, radial = arm - body.pivot;
        const float a = dot(normal, cross(axis, radial)), slide = pivoted ? 0 : dot(normal, body.translation);
        const float b =
            dot(normal, radial - axis * dot(axis, radial)) - (body.geometry.reach - body.geometry.core_reach);
        straight = slide + a * angle;
        is_curved = b > 0;
        most = is_curved ? std::max(slide, 0.0F) + (square_root(a * a + b * b) - b) : straight;
    }

    float straight, most;
    bool is_curved = false;
};

} // namespace

void aim_at_impact(World& world, Pair& pair) {
    const Body &a = world.bodies[pair.bodies[0]], &b = world.bodies[pair.bodies[1]];
    if (pair.contact_count != 1 || a.geometry.core_reach != 0 || b.geometry.core_reach != 0 || b.is_fixed()) return;
    Contact& contact = world.contacts.of(pair)[0];
    const float radii = a.geometry.reach + b.geometry.reach;
    const Vec3 offset = to_float(b.centre - a.centre), travel = a.translation - b.translation;
    if (contact.points[0].separation <= 0 || 2 * dot(travel, contact.normal) <= contact.points[0].separation ||
        length(travel) < 0.01F * radii)
        return;
    pair.stale = true;
    const float along = dot(offset, travel), squared = dot(travel, travel);
    const float spare = along * along - squared * (dot(offset, offset) - radii * radii);
    const float time = spare > 0 ? std::max((along - square_root(spare)) / squared, 0.0F) : along / squared;
    // Balls that miss are parted by the plane of their nearest approach.
    contact.normal = normalize(offset - travel * time, contact.normal);
    contact.centre_b = contact.normal * radii;
    contact.points[0] = {contact.normal * a.geometry.reach, std::max(dot(offset, contact.normal) - radii, 0.0F)};
}

void spare_passing_points(World& world, const Pair& pair) {
    const Body &a = world.bodies[pair.bodies[0]], &b = world.bodies[pair.bodies[1]];
    if (std::max(dot(a.rotation, a.rotation), dot(b.rotation, b.rotation)) <= curved_angle * curved_angle) return;
    const bool is_pivoted = a.pivot != Vec3{} || b.pivot != Vec3{};
    for (Contact& contact : world.contacts.of(pair)) {
        for (Contact::Point& point : std::span(contact.points, contact.point_count)) {
            if (point.separation <= 0) continue;
            if (!is_pivoted &&
                2 * dot(contact.normal, closing_of(a, b, point.offset, contact.centre_b)) <= point.separation)
                continue;
            const Advance of_a(a, point.offset, contact.normal),
                of_b(b, point.offset - contact.centre_b, -contact.normal);
            // The last relaxation looks a substep beyond the step, and there may be only one.
            if ((of_a.is_curved || of_b.is_curved) && of_a.most + of_b.most < point.separation)
                point.separation = std::max(point.separation, 2 * (of_a.straight + of_b.straight));
        }
    }
}

void speculate_pair(World& world, std::uint32_t index) {
    Pair& pair = world.pairs[index];
    if (pair.wanted_contacts != 0 || !is_open(world, pair)) return;
    const Body &a = world.bodies[pair.bodies[0]], &b = world.bodies[pair.bodies[1]];
    ManifoldBuffer manifolds;
    pair.impact_time = 1;
    const auto centre_b_at = [&](float time) {
        return to_float(b.centre - a.centre) + (b.translation - a.translation) * time;
    };
    if (b.geometry.surface) {
        const Body seen = seen_from(a, b);
        for (std::size_t i = 0; i < seen.geometry.parts.size(); ++i) {
            const float time =
                sweep_against_fixed(world, seen, seen.geometry.parts[i], pair.bodies[1], SweepGoal::impact);
            if (time > 1) continue;
            pair.expects_impact = true;
            ManifoldBuffer found;
            find_at(world, seen, i, time, {&index, 1}, found);
            for (ManifoldBuffer::Item item : found.items()) {
                take_back(item.manifold, a, b, centre_b_at(time), time);
                add_timed(manifolds, pair, item, item.manifold, time);
            }
        }
    } else {
        sweep_against_moving(a, b, SweepGoal::impact, [&](ChildSweeps sweeps, SweepHit hit) {
            auto& [one, other] = sweeps.sweeps;
            other.translation -= std::exchange(one.translation, {});
            pair.expects_impact = true;
            Manifold manifold;
            if (!collide(one.at(hit.time), other.at(hit.time), margin_between(a, b), manifold)) return;
            take_back(manifold, a, b, centre_b_at(hit.time), hit.time);
            add_timed(manifolds, pair,
                      ManifoldBuffer::Source::of_children(index, sweeps.children[0], sweeps.children[1]), manifold,
                      hit.time);
        });
    }
    if (!fits(pair, manifolds.items().size())) return;
    pair.speculated_at = world.attempts;
    for (const ManifoldBuffer::Item& item : manifolds.items()) {
        Contact contact = make_contact(world, pair, item);
        contact.centre_b = centre_b_at(std::bit_cast<float>(static_cast<std::uint32_t>(item.parts)));
        append(world, pair, contact);
    }
}

void drop_hidden_impacts(World& world) {
    const auto each_impact = [&](auto visit) {
        for (const World::Plan::Entry entry : world.plan.entries) {
            if (!entry.speculates) continue;
            for (const std::uint32_t index : world.plan.pairs_of(entry))
                if (Pair& pair = world.pairs[index]; pair.expects_impact)
                    visit(pair, world.bodies[pair.bodies[0]], world.bodies[pair.bodies[1]]);
        }
    };
    each_impact([](const Pair& pair, Body& a, Body& b) {
        const auto deflect = [&](Body& body, const Body& other) {
            body.expects_impact = body.is_dynamic();
            // The path of one that is pushed allows for what moves.
            if (body.is_dynamic() && (body.pushing_mass == 0 || other.is_fixed()) &&
                (!other.is_dynamic() || overwhelming_mass * other.geometry.mass > body.geometry.mass))
                body.deflection_time = std::min(body.deflection_time, pair.impact_time);
        };
        deflect(a, b);
        deflect(b, a);
    });
    each_impact([](Pair& pair, const Body& a, const Body& b) {
        const auto is_hidden_from = [&](const Body& body) {
            return (pair.impact_time - body.deflection_time) * body.travel > body.margin;
        };
        if (is_hidden_from(a) || is_hidden_from(b)) pair.speculative_count = 0;
    });
}

void speculate_with_fixed(World& world, std::span<const std::uint32_t> pairs) {
    const auto open = [&](const Pair& pair) { return is_open(world, pair); };
    bool any = false;
    for (const std::uint32_t index : pairs) {
        if (world.pairs[index].wanted_contacts != 0) return;
        any = any || open(world.pairs[index]);
    }
    if (!any) return;

    const Body& body = world.bodies[world.pairs[pairs[0]].bodies[0]];
    ManifoldBuffer manifolds;
    for (const std::uint32_t index : pairs) world.pairs[index].impact_time = 1;
    for (std::size_t i = 0; i < body.geometry.parts.size(); ++i) {
        const ChildShape& child = body.geometry.parts[i];
        float time = 2;
        for (const std::uint32_t index : pairs) {
            Pair& pair = world.pairs[index];
            if (!open(pair)) continue;
            const float own = sweep_against_fixed(world, body, child, pair.bodies[1], SweepGoal::impact);
            pair.expects_impact |= own <= 1;
            time = std::min(time, own);
        }
        if (time > 1) continue;

        ManifoldBuffer found;
        find_at(world, body, i, time, pairs, found);
        for (ManifoldBuffer::Item item : found.items()) {
            take_back(item.manifold, body, world.bodies[set_slot], {}, time);
            manifolds.add(item, item.manifold, {});
            world.pairs[item.pair].expects_impact = true;
            world.pairs[item.pair].impact_time = std::min(world.pairs[item.pair].impact_time, time);
        }
    }

    bool all_fit = true;
    for (const std::uint32_t index : pairs) all_fit = fits(world.pairs[index], manifolds.count_for(index)) && all_fit;
    if (!all_fit) return;
    for (const std::uint32_t index : pairs) world.pairs[index].speculated_at = world.attempts;
    for (const ManifoldBuffer::Item& item : manifolds.items())
        append(world, world.pairs[item.pair], make_contact(world, world.pairs[item.pair], item));
}

} // namespace drft::physics_detail
