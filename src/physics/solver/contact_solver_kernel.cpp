// Soft contacts, eight manifolds at a time. Each has up to four normal rows, and at the centre of its points two
// friction rows and one that resists twisting.

#include "base/internal/lanes.hpp"
#include "physics/solver/contact_solver.hpp"

#include <cstddef>
#include <new>

namespace drft::physics_detail {
DRFT_LANES_BEGIN
namespace {

using F = F32x8;

/// Metres a second of approach, below which nothing bounces.
constexpr float least_bounce_speed = 1;
/// A point this much farther off than the nearest has no say in where friction acts.
constexpr float friction_reach = 0.005F;

struct V {
    F x, y, z;
};

DRFT_INLINE V operator+(const V& a, const V& b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
}
DRFT_INLINE V operator-(const V& a, const V& b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
}
DRFT_INLINE V operator*(const V& a, F s) {
    return {a.x * s, a.y * s, a.z * s};
}
DRFT_INLINE F dot(const V& a, const V& b) {
    return (a.x * b.x + a.y * b.y) + a.z * b.z;
}
DRFT_INLINE V cross(const V& a, const V& b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
DRFT_INLINE F zero() {
    return F::splat(0);
}
DRFT_INLINE F reciprocal_or_zero(F value) {
    return select(value > 1e-30F, 1.0F / max(value, F::splat(1e-30F)), zero());
}
DRFT_INLINE F clamp_within(F value, F limit) {
    return min(max(value, -limit), limit);
}

/// A row of four floats from each lane.
struct Rows {
    V v;
    F w;
};

template <class Address>
DRFT_INLINE Rows gather(Address address) {
    F rows[4];
    DRFT_UNROLL
    for (std::size_t i = 0; i < 4; ++i) rows[i] = join(F32x4::load(address[i]), F32x4::load(address[i + 4]));
    transpose(rows[0], rows[1], rows[2], rows[3]);
    return {{rows[0], rows[1], rows[2]}, rows[3]};
}

/// One field of the items that eight indices pick.
struct Indexed {
    template <class Item>
    DRFT_INLINE Indexed(const Item* items, const std::uint32_t* lanes, std::size_t offset)
        : first(reinterpret_cast<const char*>(items) + offset), indices(lanes) {
        static_assert(sizeof(Item) == 64);
    }
    DRFT_INLINE const char* operator[](std::size_t lane) const { return first + std::size_t{indices[lane]} * 64; }

    const char* first;
    const std::uint32_t* indices;
};

struct OfContacts {
    DRFT_INLINE const char* operator[](std::size_t lane) const {
        return reinterpret_cast<const char*>(contacts[lane]) + offset;
    }

    const Contact* const* contacts;
    std::size_t offset;
};

struct Velocity {
    V linear, angular;
};

DRFT_INLINE Velocity load_velocity(const Motion* motions, const std::uint32_t* bodies) {
    return {gather(Indexed(motions, bodies, offsetof(Motion, velocity))).v,
            gather(Indexed(motions, bodies, offsetof(Motion, spin))).v};
}

DRFT_INLINE Velocity load_movement(const Motion* motions, const std::uint32_t* bodies) {
    return {gather(Indexed(motions, bodies, offsetof(Motion, travel))).v,
            gather(Indexed(motions, bodies, offsetof(Motion, turn))).v};
}

/// Only to the lanes in `movable`: other threads may be reading the rest.
DRFT_INLINE void store_velocity(Motion* motions, const std::uint32_t* bodies, unsigned movable, const Velocity& from) {
    if (movable == 0) return;
    F linear[4] = {from.linear.x, from.linear.y, from.linear.z, zero()};
    F angular[4] = {from.angular.x, from.angular.y, from.angular.z, zero()};
    transpose(linear[0], linear[1], linear[2], linear[3]);
    transpose(angular[0], angular[1], angular[2], angular[3]);
    DRFT_UNROLL
    for (std::size_t i = 0; i < 4; ++i) {
        if ((movable >> i & 1) != 0) join(half<0>(linear[i]), half<0>(angular[i])).store(motions + bodies[i]);
        if ((movable >> i & 16) != 0) join(half<1>(linear[i]), half<1>(angular[i])).store(motions + bodies[i + 4]);
    }
}

struct Inertia {
    Rows diagonal, products;

    DRFT_INLINE Inertia(const Response* responses, const std::uint32_t* bodies)
        : diagonal(gather(Indexed(responses, bodies, offsetof(Response, diagonal)))),
          products(gather(Indexed(responses, bodies, offsetof(Response, products)))) {}

    DRFT_INLINE V operator()(const V& l) const {
        const V &d = diagonal.v, &p = products.v;
        return {d.x * l.x + (p.x * l.y + p.y * l.z), d.y * l.y + (p.x * l.x + p.z * l.z),
                d.z * l.z + (p.y * l.x + p.z * l.y)};
    }
};

/// The turning part of a push along a direction at a point.
struct Lever {
    V arm_a, arm_b, spin_a, spin_b;

    DRFT_INLINE F speed(const Velocity& a, const Velocity& b) const {
        return dot(arm_b, b.angular) - dot(arm_a, a.angular);
    }
    DRFT_INLINE void push(F impulse, Velocity& a, Velocity& b) const {
        a.angular = a.angular - spin_a * impulse;
        b.angular = b.angular + spin_b * impulse;
    }
    DRFT_INLINE F coupling(const Lever& other) const { return dot(arm_a, other.spin_a) + dot(arm_b, other.spin_b); }
};

DRFT_INLINE Lever make_lever(const V& from_a, const V& from_b, const V& direction, const Inertia& a, const Inertia& b) {
    const V arm_a = cross(from_a, direction), arm_b = cross(from_b, direction);
    return {arm_a, arm_b, a(arm_a), b(arm_b)};
}

struct PointRow {
    Lever lever;
    /// 0 in a lane that lacks the point, which makes the row do nothing.
    F mass;
    F impulse, separation, first_separation, twist_arm;
    /// The greatest impulse of any substep, and the speed of parting before the first.
    F peak, first_speed;
};

struct FrictionRow {
    V direction;
    Lever lever;
    F mass, impulse;
};

struct Batch {
    std::uint32_t a[batch_width], b[batch_width];
    unsigned point_count, movable_a, movable_b;
    bool bouncy;
    F inverse_mass_a, inverse_mass_b, friction, bias_rate, mass_scale, impulse_scale;
    V normal, twist_a, twist_b;
    F twist_mass, twist_impulse;
    FrictionRow tangents[2];
    PointRow points[Manifold::max_points];
    F restitution;

    DRFT_INLINE void push(const V& impulse, Velocity& of_a, Velocity& of_b) const {
        of_a.linear = of_a.linear - impulse * inverse_mass_a;
        of_b.linear = of_b.linear + impulse * inverse_mass_b;
    }
    DRFT_INLINE void twist(F impulse, Velocity& of_a, Velocity& of_b) const {
        of_a.angular = of_a.angular - twist_a * impulse;
        of_b.angular = of_b.angular + twist_b * impulse;
    }
};
static_assert(sizeof(Batch) <= sizeof(BatchStorage));

void prepare_friction(Batch& batch, const V& from_a, const V& from_b, const Inertia& a, const Inertia& b,
                      bool elliptical) {
    const V& n = batch.normal;
    const F::Mask along_x = n.x * n.x > 0.5F;
    const V aside = {select(along_x, -n.y, zero()), select(along_x, n.x, n.z), select(along_x, zero(), -n.y)};
    FrictionRow* rows = batch.tangents;
    rows[0].direction = aside * reciprocal_or_zero(sqrt(dot(aside, aside)));
    rows[1].direction = cross(n, rows[0].direction);
    F give[2];
    for (std::size_t i = 0; i < 2; ++i) {
        rows[i].lever = make_lever(from_a, from_b, rows[i].direction, a, b);
        give[i] = (batch.inverse_mass_a + batch.inverse_mass_b) + rows[i].lever.coupling(rows[i].lever);
    }
    // The two rows are solved at once. With one mass for both, sliding friction settles against the slide itself.
    const F shared = abs(rows[0].lever.coupling(rows[1].lever));
    for (std::size_t i = 0; i < 2; ++i)
        rows[i].mass = reciprocal_or_zero((elliptical ? max(give[0], give[1]) : give[i]) + shared);
    batch.twist_a = a(n);
    batch.twist_b = b(n);
    batch.twist_mass = reciprocal_or_zero(dot(n, batch.twist_a + batch.twist_b));
}

void prepare(const ContactWork& work, const ContactBatch& given, Batch& batch) {
    static constexpr Contact no_contact;
    const SolverSettings& settings = work.settings;
    const Contact* contacts[batch_width];
    float counts[batch_width];
    for (std::size_t i = 0; i < batch_width; ++i) {
        contacts[i] = given.contacts[i] != nullptr ? given.contacts[i] : &no_contact;
        counts[i] = static_cast<float>(contacts[i]->point_count);
        batch.a[i] = given.a[i];
        batch.b[i] = given.b[i];
    }
    batch.point_count = contacts[0]->point_count;

    const Inertia inertia_a(work.responses, given.a), inertia_b(work.responses, given.b);
    batch.inverse_mass_a = inertia_a.diagonal.w;
    batch.inverse_mass_b = inertia_b.diagonal.w;
    const F::Mask movable_a = batch.inverse_mass_a > 0.0F, movable_b = batch.inverse_mass_b > 0.0F;
    batch.movable_a = bits(movable_a);
    batch.movable_b = bits(movable_b);
    const F::Mask both = movable_a & movable_b;
    const Softness &soft = settings.contact, &firm = settings.ground_contact;
    batch.bias_rate = select(both, F::splat(soft.bias_rate), F::splat(firm.bias_rate));
    batch.mass_scale = select(both, F::splat(soft.mass_scale), F::splat(firm.mass_scale));
    batch.impulse_scale = select(both, F::splat(soft.impulse_scale), F::splat(firm.impulse_scale));

    const Rows normal = gather(OfContacts{contacts, offsetof(Contact, normal)});
    const Rows friction = gather(OfContacts{contacts, offsetof(Contact, friction_force)});
    const Rows centre_b = gather(OfContacts{contacts, offsetof(Contact, centre_b)});
    const Rows force_rows = gather(OfContacts{contacts, offsetof(Contact, forces)});
    const F forces[4] = {force_rows.v.x, force_rows.v.y, force_rows.v.z, force_rows.w};
    batch.normal = normal.v;
    batch.friction = friction.w;
    batch.restitution = centre_b.w;
    batch.bouncy = any(batch.restitution > 0.0F);

    V offsets[Manifold::max_points];
    F nearest = F::splat(1e30F);
    for (unsigned i = 0; i < batch.point_count; ++i) {
        const Rows point = gather(OfContacts{contacts, offsetof(Contact, points) + i * sizeof(Contact::Point)});
        const F::Mask present = F::load(counts) > static_cast<float>(i);
        PointRow& row = batch.points[i];
        offsets[i] = point.v;
        row.lever = make_lever(point.v, point.v - centre_b.v, normal.v, inertia_a, inertia_b);
        const F give = (batch.inverse_mass_a + batch.inverse_mass_b) + row.lever.coupling(row.lever);
        row.mass = select(present, reciprocal_or_zero(give), zero());
        row.impulse = select(present, forces[i] * settings.substep, zero());
        row.separation = row.first_separation = point.w;
        nearest = select(present, min(nearest, point.w), nearest);
    }

    V centre = {zero(), zero(), zero()};
    F total = zero();
    const F level = max(nearest, zero());
    for (unsigned i = 0; i < batch.point_count; ++i) {
        const F aloof = max(batch.points[i].separation - level, zero()) * (1 / friction_reach);
        const F weight = select(batch.points[i].mass > 0.0F, max(1.0F - aloof, zero()), zero());
        centre = centre + offsets[i] * weight;
        total += weight;
    }
    centre = centre * reciprocal_or_zero(total);
    for (unsigned i = 0; i < batch.point_count; ++i)
        batch.points[i].twist_arm = sqrt(dot(offsets[i] - centre, offsets[i] - centre));
    prepare_friction(batch, centre, centre - centre_b.v, inertia_a, inertia_b, settings.elliptical_friction);
    for (FrictionRow& row : batch.tangents) row.impulse = dot(friction.v, row.direction) * settings.substep;
    batch.twist_impulse = normal.w * settings.substep;

    if (!batch.bouncy) return;
    const Velocity a = load_velocity(work.motions, batch.a), b = load_velocity(work.motions, batch.b);
    for (unsigned i = 0; i < batch.point_count; ++i) {
        batch.points[i].first_speed = dot(normal.v, b.linear - a.linear) + batch.points[i].lever.speed(a, b);
        batch.points[i].peak = zero();
    }
}

DRFT_INLINE void warm_start(const Batch& batch, Velocity& a, Velocity& b) {
    F total = zero();
    for (unsigned i = 0; i < batch.point_count; ++i) {
        batch.points[i].lever.push(batch.points[i].impulse, a, b);
        total += batch.points[i].impulse;
    }
    const FrictionRow &first = batch.tangents[0], &second = batch.tangents[1];
    first.lever.push(first.impulse, a, b);
    second.lever.push(second.impulse, a, b);
    batch.twist(batch.twist_impulse, a, b);
    batch.push(batch.normal * total + (first.direction * first.impulse + second.direction * second.impulse), a, b);
}

/// Linear in the turn, which is exact for a rolling ball and good enough within one step for all else.
DRFT_INLINE void measure_separations(Batch& batch, const Motion* motions) {
    const Velocity a = load_movement(motions, batch.a), b = load_movement(motions, batch.b);
    const F parted = dot(batch.normal, b.linear - a.linear);
    for (unsigned i = 0; i < batch.point_count; ++i) {
        PointRow& row = batch.points[i];
        row.separation = row.first_separation + (parted + row.lever.speed(a, b));
    }
}

template <bool Pushing>
DRFT_INLINE void solve(Batch& batch, const SolverSettings& settings, Velocity& a, Velocity& b) {
    const F give = batch.inverse_mass_a + batch.inverse_mass_b, rate = F::splat(1 / settings.substep);
    const V relative = b.linear - a.linear;
    const F parting = dot(batch.normal, relative);
    F added = zero(), load = zero(), twist_load = zero();
    for (unsigned i = 0; i < batch.point_count; ++i) {
        PointRow& row = batch.points[i];
        // Across a gap, the bodies may close in just enough to touch.
        const F::Mask apart = row.separation > 0.0F;
        const F speed = (parting + added * give) + row.lever.speed(a, b);
        F impulse;
        if constexpr (Pushing) {
            const F bias =
                select(apart, row.separation * rate, max(row.separation * batch.bias_rate, F::splat(-max_push_speed)));
            const F mass = select(apart, row.mass, row.mass * batch.mass_scale);
            const F kept = select(apart, row.impulse, row.impulse - row.impulse * batch.impulse_scale);
            impulse = max(kept - mass * (speed + bias), zero());
        } else {
            impulse = max(row.impulse - row.mass * (speed + max(row.separation, zero()) * rate), zero());
        }
        const F change = impulse - row.impulse;
        row.impulse = impulse;
        row.lever.push(change, a, b);
        added += change;
        load += impulse;
        twist_load += impulse * row.twist_arm;
        if (batch.bouncy) row.peak = max(row.peak, impulse);
    }

    const F twisting = dot(batch.normal, b.angular - a.angular);
    const F twist = clamp_within(batch.twist_impulse - batch.twist_mass * twisting, batch.friction * twist_load);
    batch.twist(twist - batch.twist_impulse, a, b);
    batch.twist_impulse = twist;

    FrictionRow &first = batch.tangents[0], &second = batch.tangents[1];
    const F limit = batch.friction * load;
    F one = first.impulse - first.mass * (dot(first.direction, relative) + first.lever.speed(a, b));
    F two = second.impulse - second.mass * (dot(second.direction, relative) + second.lever.speed(a, b));
    if (settings.elliptical_friction) {
        const F scale = min(limit / max(sqrt(one * one + two * two), F::splat(1e-18F)), F::splat(1));
        one *= scale;
        two *= scale;
    } else {
        one = clamp_within(one, limit);
        two = clamp_within(two, limit);
    }
    const F change_one = one - first.impulse, change_two = two - second.impulse;
    first.impulse = one;
    second.impulse = two;
    first.lever.push(change_one, a, b);
    second.lever.push(change_two, a, b);
    batch.push(batch.normal * added + (first.direction * change_one + second.direction * change_two), a, b);
}

/// Its impulses are not kept: the next step must not start by repeating them.
void bounce(Batch& batch, Velocity& a, Velocity& b) {
    F extra[Manifold::max_points] = {zero(), zero(), zero(), zero()};
    // A face that lands flat leaves without a spin only once its points agree.
    for (unsigned round = 0; round < (batch.point_count == 1 ? 1U : 8U); ++round) {
        for (unsigned i = 0; i < batch.point_count; ++i) {
            const PointRow& row = batch.points[i];
            const F::Mask struck =
                (row.first_speed < -least_bounce_speed) & (row.peak > 0.0F) & (batch.restitution > 0.0F);
            const F speed = dot(batch.normal, b.linear - a.linear) + row.lever.speed(a, b);
            const F wanted = extra[i] - row.mass * (speed + batch.restitution * row.first_speed);
            const F change = select(struck, max(wanted, zero()) - extra[i], zero());
            extra[i] += change;
            row.lever.push(change, a, b);
            batch.push(batch.normal * change, a, b);
        }
    }
}

void store(const Batch& batch, const ContactBatch& given, float substep) {
    const F rate = F::splat(1 / substep);
    const FrictionRow &first = batch.tangents[0], &second = batch.tangents[1];
    const V friction = (first.direction * first.impulse + second.direction * second.impulse) * rate;
    const F twist = batch.twist_impulse * rate;
    F forces[4] = {zero(), zero(), zero(), zero()};
    for (unsigned i = 0; i < batch.point_count; ++i) forces[i] = batch.points[i].impulse * rate;
    for (std::size_t lane = 0; lane < batch_width && given.contacts[lane] != nullptr; ++lane) {
        Contact& contact = *given.contacts[lane];
        contact.friction_force = {friction.x[lane], friction.y[lane], friction.z[lane]};
        contact.twist_torque = twist[lane];
        for (std::size_t i = 0; i < 4; ++i) contact.forces[i] = forces[i][lane];
    }
}

template <ContactPass Pass>
[[gnu::noinline]] void run_on_velocities(const ContactWork& work, Batch& batch) {
    if constexpr (Pass == ContactPass::relax) measure_separations(batch, work.motions);
    Velocity a = load_velocity(work.motions, batch.a), b = load_velocity(work.motions, batch.b);
    if constexpr (Pass == ContactPass::warm_start)
        warm_start(batch, a, b);
    else if constexpr (Pass == ContactPass::bounce)
        bounce(batch, a, b);
    else
        solve<Pass == ContactPass::solve>(batch, work.settings, a, b);
    store_velocity(work.motions, batch.a, batch.movable_a, a);
    store_velocity(work.motions, batch.b, batch.movable_b, b);
}

} // namespace

void run_contacts(const ContactWork& work, ContactPass pass, std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
        if ((pass == ContactPass::prepare || pass == ContactPass::store) && i + 2 < end)
            for (const Contact* contact : work.batches[i + 2].contacts)
                if (contact != nullptr) fetch_ahead(contact, offsetof(Contact, found_separations));
        void* room = work.storage + i;
        Batch& batch = pass == ContactPass::prepare ? *new (room) Batch : *static_cast<Batch*>(room);
        // A large scene's batches come from main memory.
        if (pass != ContactPass::prepare && pass != ContactPass::bounce && i + 2 < end)
            fetch_ahead(work.storage + i + 2, offsetof(Batch, points) + batch.point_count * sizeof(PointRow));
        switch (pass) {
        case ContactPass::prepare: prepare(work, work.batches[i], batch); break;
        case ContactPass::warm_start: run_on_velocities<ContactPass::warm_start>(work, batch); break;
        case ContactPass::solve: run_on_velocities<ContactPass::solve>(work, batch); break;
        case ContactPass::relax: run_on_velocities<ContactPass::relax>(work, batch); break;
        case ContactPass::bounce:
            if (batch.bouncy) run_on_velocities<ContactPass::bounce>(work, batch);
            break;
        case ContactPass::store: store(batch, work.batches[i], work.settings.substep); break;
        }
    }
}

DRFT_LANES_END
} // namespace drft::physics_detail
