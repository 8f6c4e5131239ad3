// Contact constraints, eight manifolds at a time, by sequential impulses with soft constraints.
//
// A point with arms ra and rb and normal n has C = separation >= 0, and C' = n.(vb - va) + (rb x n).wb - (ra x n).wa.
// Across a gap the contact is speculative: C' >= -C / h, so the bodies may close in just enough to touch. Coulomb
// friction acts at the centre of a manifold's points, as two tangent rows and one that resists twisting. Two more
// resist rolling, where a material does.
//
// Iteration corrects an impulse only by the lighter body's mass, so under a load r times as heavy, warm starting is an
// undamped spring of (h w)^2 = 2 / r, which would throw back what lands on it. Whatever an impulse has above a steady
// load's therefore leaks away, by 3 / sqrt(r) in each substep, which damps that spring critically.

#include "physics/solver/contact_solver.hpp"
#include "physics/solver/wide.hpp"

#include <cstddef>
#include <new>

namespace drft::physics_detail {
DRFT_LANES_BEGIN
namespace {

/// Metres a second below which a contact does not count as sliding.
constexpr float sticking_speed = 0.02F;
/// A point that is farther off than the nearest by this many metres, or this share of the thinner body's thickness,
/// has no say in where friction acts.
constexpr float friction_reach = 0.005F, friction_reach_ratio = 0.25F;
/// Of that thickness: the least radius of a contact, since no real one is a point, and a top does stop.
constexpr float least_twist_arm = 0.02F;
/// A steady load is at most so many times the last step's, and so many of its island's weights. The next step starts
/// from that, and this share of the rest.
constexpr float steady_growth = 1.5F, steady_weights = 2, kept_impact = 0.02F;
/// The points of a manifold that meets faster than the first are swept until they agree to the second, in m/s.
constexpr float landing_speed = 1, settled_speed = 0.05F;
constexpr int max_landing_sweeps = 8;

/// The angular part of a row: r x d for each body, and its inverse inertia times that.
struct AngularJacobian {
    V arm_a, arm_b, response_a, response_b;

    DRFT_INLINE void aim(const V& from_a, const V& from_b, const V& direction) {
        arm_a = cross(from_a, direction);
        arm_b = cross(from_b, direction);
    }
    /// Returns its part of the row's inverse mass.
    DRFT_INLINE F weigh(const InverseInertia& a, const InverseInertia& b) {
        response_a = a(arm_a);
        response_b = b(arm_b);
        return coupling(*this);
    }

    DRFT_INLINE F speed(const Velocity& a, const Velocity& b) const {
        return dot(arm_b, b.angular) - dot(arm_a, a.angular);
    }
    DRFT_INLINE void push(F impulse, Velocity& a, Velocity& b) const {
        a.angular = a.angular - response_a * impulse;
        b.angular = b.angular + response_b * impulse;
    }
    DRFT_INLINE F coupling(const AngularJacobian& other) const {
        return dot(arm_a, other.response_a) + dot(arm_b, other.response_b);
    }
};

struct PointRow {
    AngularJacobian angular;
    /// 0 in a lane that lacks the point, which makes the row do nothing.
    F mass;
    F impulse, separation, first_separation, twist_arm;
    /// The greatest impulse of any substep, and the speed of parting as the bodies meet.
    F peak, first_speed;
};

struct FrictionRow {
    V direction;
    AngularJacobian angular;
    F mass, impulse;
};

/// About a tangent.
struct RollingRow {
    V response_a, response_b;
    F mass, impulse;
};

struct Constraint {
    std::uint32_t a[batch_width], b[batch_width];
    unsigned point_count, movable_a, movable_b;
    bool bouncy, jointed, has_belts, resists_rolling, slides, lands;
    F inverse_mass_a, inverse_mass_b, friction, bias_rate, mass_scale, impulse_scale, push_speed, thickness;
    V normal, twist_a, twist_b;
    F twist_mass, twist_impulse, steady_impulse, leak;
    /// About the normal, of the body that the other is carried round on; and how far they have slid along each tangent.
    F carrier_spin, slid[2];
    F whole_impulse;
    FrictionRow tangents[2];
    PointRow points[Manifold::max_points];
    /// A velocity is half a substep behind its position: `lag` is what that takes from the speed of approach.
    F restitution, lag, approach_speed;
    /// How much deeper the last substep took it.
    F sinking;
    /// From its traits: the surface velocity along each tangent.
    F belt[2], rolling_lever;
    /// As the step begins, if any lane slides.
    F sliding_speed;
    RollingRow rolling[2];

    DRFT_INLINE void push(const V& impulse, Velocity& of_a, Velocity& of_b) const {
        of_a.linear = of_a.linear - impulse * inverse_mass_a;
        of_b.linear = of_b.linear + impulse * inverse_mass_b;
    }
    /// Takes a share of what its impulses have above a steady load's.
    DRFT_INLINE void shed_impact(F share) {
        F total = zero();
        for (unsigned i = 0; i < point_count; ++i) total += points[i].impulse;
        if (!any(total > steady_impulse)) return;
        const F kept = 1.0F - share * max(total - steady_impulse, zero()) * reciprocal_or_zero(total);
        for (unsigned i = 0; i < point_count; ++i) points[i].impulse *= kept;
        for (FrictionRow& row : tangents) row.impulse *= kept;
        twist_impulse *= kept;
    }
    DRFT_INLINE void roll(const RollingRow& row, F impulse, Velocity& of_a, Velocity& of_b) const {
        of_a.angular = of_a.angular - row.response_a * impulse;
        of_b.angular = of_b.angular + row.response_b * impulse;
    }
    DRFT_INLINE void twist(F impulse, Velocity& of_a, Velocity& of_b) const {
        of_a.angular = of_a.angular - twist_a * impulse;
        of_b.angular = of_b.angular + twist_b * impulse;
    }
};
static_assert(sizeof(Constraint) <= sizeof(ContactStorage));

void prepare_friction(Constraint& batch, const V& from_a, const V& from_b) {
    const V& n = batch.normal;
    const F::Mask along_x = n.x * n.x > 0.5F;
    const V aside = {select(along_x, -n.y, zero()), select(along_x, n.x, n.z), select(along_x, zero(), -n.y)};
    FrictionRow* rows = batch.tangents;
    rows[0].direction = aside * reciprocal_or_zero(sqrt(dot(aside, aside)));
    rows[1].direction = cross(n, rows[0].direction);
    for (std::size_t i = 0; i < 2; ++i) rows[i].angular.aim(from_a, from_b, rows[i].direction);
}

/// Finds the effective masses, for the bodies' inertias as they now are.
void weigh(Constraint& batch, const InverseInertia& a, const InverseInertia& b, bool elliptical) {
    const F linear = batch.inverse_mass_a + batch.inverse_mass_b;
    for (unsigned i = 0; i < batch.point_count; ++i) {
        PointRow& row = batch.points[i];
        row.mass = select(row.mass > 0.0F, reciprocal_or_zero(linear + row.angular.weigh(a, b)), zero());
    }
    FrictionRow* rows = batch.tangents;
    const F inverse_masses[2] = {linear + rows[0].angular.weigh(a, b), linear + rows[1].angular.weigh(a, b)};
    // The two rows are solved at once. With one mass for both, sliding friction settles against the slide itself.
    const F shared = abs(rows[0].angular.coupling(rows[1].angular));
    for (std::size_t i = 0; i < 2; ++i)
        rows[i].mass =
            reciprocal_or_zero((elliptical ? max(inverse_masses[0], inverse_masses[1]) : inverse_masses[i]) + shared);
    batch.twist_a = a(batch.normal);
    batch.twist_b = b(batch.normal);
    batch.twist_mass = reciprocal_or_zero(dot(batch.normal, batch.twist_a + batch.twist_b));
    for (std::size_t i = 0; i < 2 && batch.resists_rolling; ++i) {
        RollingRow& row = batch.rolling[i];
        row.response_a = a(rows[i].direction);
        row.response_b = b(rows[i].direction);
        row.mass = reciprocal_or_zero(dot(rows[i].direction, row.response_a + row.response_b));
    }
}

/// Returns the thresholds of restitution. The tangents have been chosen.
F take_traits(const ContactWork& work, const ContactBatch& given, Constraint& batch) {
    batch.has_belts = batch.resists_rolling = false;
    if (!any(unequal(U32x8::load(given.traits), 0U))) return F::splat(least_bounce_speed);
    const Rows belt = gather(Indexed(work.traits, given.traits, offsetof(ContactTraits, surface_velocity)));
    const Rows rest = gather(Indexed(work.traits, given.traits, offsetof(ContactTraits, restitution)));
    batch.friction = select(rest.w > 0.0F, belt.w, batch.friction);
    batch.restitution = select(rest.w > 0.0F, rest.v.x, batch.restitution);
    batch.has_belts = any(dot(belt.v, belt.v) > 0.0F);
    batch.rolling_lever = rest.v.z;
    batch.resists_rolling = any(batch.rolling_lever > 0.0F);
    for (std::size_t i = 0; i < 2; ++i) {
        batch.belt[i] = dot(belt.v, batch.tangents[i].direction);
        batch.rolling[i].impulse = zero();
    }
    return rest.v.y;
}

void prepare(const ContactWork& work, const ContactBatch& given, Constraint& batch) {
    static constexpr Contact no_contact;
    const SubstepSettings& settings = work.settings;
    const Contact* contacts[batch_width];
    float counts[batch_width];
    for (std::size_t i = 0; i < batch_width; ++i) {
        contacts[i] = given.contacts[i] != ContactBatch::empty ? work.contacts + given.contacts[i] : &no_contact;
        counts[i] = static_cast<float>(contacts[i]->point_count);
        batch.a[i] = given.a[i];
        batch.b[i] = given.b[i];
    }
    batch.point_count = contacts[0]->point_count;
    batch.jointed = false;
    for (std::size_t i = 0; i < batch_width && work.has_joints; ++i)
        batch.jointed |= work.bodies.dynamics[given.a[i]].jointed || work.bodies.dynamics[given.b[i]].jointed;

    const InverseInertia inertia_a(work.bodies.dynamics, given.a), inertia_b(work.bodies.dynamics, given.b);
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
    batch.thickness = min(inertia_a.products.w, inertia_b.products.w);
    batch.push_speed = min(batch.thickness * max_push_rate, F::splat(max_push_speed));

    const Rows normal = gather(Pointed(contacts, offsetof(Contact, normal)));
    const Rows friction = gather(Pointed(contacts, offsetof(Contact, friction_force)));
    const Rows centre_b = gather(Pointed(contacts, offsetof(Contact, centre_b)));
    const Rows force_rows = gather(Pointed(contacts, offsetof(Contact, forces)));
    const F forces[4] = {force_rows.v.x, force_rows.v.y, force_rows.v.z, force_rows.w};
    batch.normal = normal.v;
    batch.friction = friction.w;
    batch.restitution = centre_b.w;

    V offsets[Manifold::max_points];
    F nearest = F::splat(1e30F), load = zero();
    for (unsigned i = 0; i < batch.point_count; ++i) {
        const Rows point = gather(Pointed(contacts, offsetof(Contact, points) + i * sizeof(Contact::Point)));
        const F::Mask present = F::load(counts) > static_cast<float>(i);
        PointRow& row = batch.points[i];
        offsets[i] = point.v;
        row.angular.aim(point.v, point.v - centre_b.v, normal.v);
        row.mass = select(present, F::splat(1), zero());
        row.impulse = select(present, forces[i] * settings.substep, zero());
        row.separation = row.first_separation = point.w;
        row.peak = zero();
        load += row.impulse;
        nearest = select(present, min(nearest, point.w), nearest);
    }

    V centre = {zero(), zero(), zero()};
    F total = zero();
    const F level = max(nearest, zero());
    const F falloff = 1.0F / min(batch.thickness * friction_reach_ratio, F::splat(friction_reach));
    for (unsigned i = 0; i < batch.point_count; ++i) {
        const F gap = max(batch.points[i].separation - level, zero()) * falloff;
        const F weight = select(batch.points[i].mass > 0.0F, max(1.0F - gap, zero()), zero());
        centre = centre + offsets[i] * weight;
        total += weight;
    }
    centre = centre * reciprocal_or_zero(total);
    for (unsigned i = 0; i < batch.point_count; ++i)
        batch.points[i].twist_arm =
            max(sqrt(dot(offsets[i] - centre, offsets[i] - centre)), batch.thickness * least_twist_arm);
    prepare_friction(batch, centre, centre - centre_b.v);
    const F threshold = take_traits(work, given, batch);
    batch.bouncy = any(batch.restitution > 0.0F);
    weigh(batch, inertia_a, inertia_b, settings.elliptical_friction);
    if (const F most = F::load(given.max_forces); any(most > 0.0F)) {
        // Held still, a soft contact's impulse settles where it loses as much as the bias adds.
        const F speed =
            most * settings.substep * batch.impulse_scale * reciprocal_or_zero(batch.points[0].mass * batch.mass_scale);
        batch.push_speed = select(most > 0.0F, min(batch.push_speed, speed), batch.push_speed);
    }
    for (FrictionRow& row : batch.tangents) row.impulse = dot(friction.v, row.direction) * settings.substep;
    batch.twist_impulse = normal.w * settings.substep;
    batch.steady_impulse = load * steady_growth + F::load(given.island_weights) * (steady_weights * settings.substep);
    const F mass_ratio = F::load(given.island_masses) * (batch.inverse_mass_a + batch.inverse_mass_b);
    batch.leak = 3.0F / sqrt(max(mass_ratio, F::splat(9)));

    const Velocity a = load_velocity(work.bodies.motions, batch.a), b = load_velocity(work.bodies.motions, batch.b);
    const V across_a = cross(centre, normal.v), across_b = cross(centre - centre_b.v, normal.v);
    batch.carrier_spin =
        select(dot(across_a, across_a) > dot(across_b, across_b), dot(normal.v, a.angular), dot(normal.v, b.angular));
    batch.slid[0] = batch.slid[1] = zero();
    F sliding[2];
    for (std::size_t i = 0; i < 2; ++i)
        sliding[i] = (dot(batch.tangents[i].direction, b.linear - a.linear) + batch.tangents[i].angular.speed(a, b)) +
                     (batch.has_belts ? batch.belt[i] : zero());
    batch.sliding_speed = max(max(abs(sliding[0]), abs(sliding[1])) - sticking_speed, zero());
    batch.slides = batch.point_count > 1 && any(batch.sliding_speed > 0.0F);
    batch.whole_impulse = batch.approach_speed = zero();
    const F parting = dot(normal.v, b.linear - a.linear);
    for (unsigned i = 0; i < batch.point_count; ++i) {
        PointRow& row = batch.points[i];
        row.first_speed = select(row.mass > 0.0F, parting + row.angular.speed(a, b), zero());
        batch.approach_speed = max(-row.first_speed, batch.approach_speed);
    }
    batch.lands = batch.point_count > 1 && any(batch.approach_speed > landing_speed);
    if (!batch.bouncy) return;
    const F closing =
        dot(normal.v, gather(Indexed(work.bodies.dynamics, batch.a, offsetof(Dynamics, acceleration))).v -
                          gather(Indexed(work.bodies.dynamics, batch.b, offsetof(Dynamics, acceleration))).v);
    batch.lag = closing * (settings.substep / 2);
    for (unsigned i = 0; i < batch.point_count; ++i) {
        PointRow& row = batch.points[i];
        // It rebounds from the surface, so with the speed that it would have there: v^2 = v0^2 + 2 a s.
        const F speed = row.first_speed - batch.lag;
        const F arriving = sqrt(max(speed * speed + 2.0F * closing * max(row.separation, zero()), zero()));
        row.first_speed = select((speed < 0.0F) & (arriving > threshold), -arriving, zero());
    }
}

DRFT_INLINE void warm_start(Constraint& batch, Velocity& a, Velocity& b) {
    batch.shed_impact(batch.leak);
    F total = zero();
    for (unsigned i = 0; i < batch.point_count; ++i) {
        batch.points[i].angular.push(batch.points[i].impulse, a, b);
        total += batch.points[i].impulse;
    }
    const FrictionRow &first = batch.tangents[0], &second = batch.tangents[1];
    first.angular.push(first.impulse, a, b);
    second.angular.push(second.impulse, a, b);
    batch.twist(batch.twist_impulse, a, b);
    for (std::size_t i = 0; i < 2 && batch.resists_rolling; ++i)
        batch.roll(batch.rolling[i], batch.rolling[i].impulse, a, b);
    batch.push(batch.normal * total + (first.direction * first.impulse + second.direction * second.impulse), a, b);
}

/// Linear in the rotation, which is exact for a rolling ball and good enough within one step for all else.
DRFT_INLINE void measure_separations(Constraint& batch, const Motion* motions) {
    const Velocity a = load_displacement(motions, batch.a), b = load_displacement(motions, batch.b);
    const F parted = dot(batch.normal, b.linear - a.linear);
    for (std::size_t i = 0; i < 2; ++i) batch.slid[i] = dot(batch.tangents[i].direction, b.linear - a.linear);
    F sinking = zero();
    for (unsigned i = 0; i < batch.point_count; ++i) {
        PointRow& row = batch.points[i];
        const F before = min(row.separation, zero());
        row.separation = row.first_separation + (parted + row.angular.speed(a, b));
        sinking = max(sinking, select(row.impulse > 0.0F, before - row.separation, zero()));
    }
    batch.sinking = sinking;
}

/// One sweep over the points. Where `Settling`, it is over these lanes alone, and leaves those that need another.
template <bool Biased, bool Settling>
DRFT_INLINE void sweep_normals(Constraint& batch, const SubstepSettings& settings, Velocity& a, Velocity& b,
                               F::Mask& lanes) {
    const F inverse_mass = batch.inverse_mass_a + batch.inverse_mass_b, rate = F::splat(1 / settings.substep);
    const F parting = dot(batch.normal, b.linear - a.linear);
    F added = zero(), unsettled = zero();
    for (unsigned i = 0; i < batch.point_count; ++i) {
        PointRow& row = batch.points[Biased ? i : batch.point_count - 1 - i];
        const F speed = (parting + added * inverse_mass) + row.angular.speed(a, b);
        F impulse;
        if constexpr (Biased) {
            const F::Mask apart = row.separation > 0.0F;

            const F bias =
                select(apart, row.separation * rate, max(row.separation * batch.bias_rate, -batch.push_speed));
            const F mass = select(apart, row.mass, row.mass * batch.mass_scale);
            const F kept = select(apart, row.impulse, row.impulse - row.impulse * batch.impulse_scale);
            impulse = max(kept - mass * (speed + bias), zero());
        } else {
            impulse = max(row.impulse - row.mass * (speed + max(row.separation, zero()) * rate), zero());
        }
        if constexpr (Settling) impulse = select(lanes, impulse, row.impulse);
        const F change = impulse - row.impulse;
        if constexpr (Settling) unsettled += select(abs(change) > row.mass * settled_speed, F::splat(1), zero());
        row.impulse = impulse;
        row.angular.push(change, a, b);
        added += change;
        if constexpr (!Biased) row.peak = max(row.peak, impulse);
    }
    batch.push(batch.normal * added, a, b);
    if constexpr (Settling) lanes = (unsettled > 1.0F) & (batch.approach_speed > landing_speed);
}

template <bool Biased>
DRFT_INLINE void solve_normals(Constraint& batch, const SubstepSettings& settings, Velocity& a, Velocity& b) {
    F::Mask lanes = zero() < 1.0F;
    if (!batch.lands) return sweep_normals<Biased, false>(batch, settings, a, b, lanes);
    // One sweep gives most of a blow to the first corner, and friction would turn that spin into a kick sideways.
    for (int sweep = 0; sweep < max_landing_sweeps && any(lanes); ++sweep)
        sweep_normals<Biased, true>(batch, settings, a, b, lanes);
}

DRFT_INLINE void solve_twist(Constraint& batch, Velocity& a, Velocity& b) {
    F load = zero();
    for (unsigned i = 0; i < batch.point_count; ++i) load += batch.points[i].impulse * batch.points[i].twist_arm;
    const F twisting = dot(batch.normal, b.angular - a.angular);
    const F wanted = batch.twist_impulse - batch.twist_mass * twisting;
    if (batch.slides) {
        // Friction opposes each point's own motion, so what goes to a slide is not left for the twist.
        F whole = zero();
        for (unsigned i = 0; i < batch.point_count; ++i) whole += batch.points[i].impulse;
        const F rim = abs(wanted) * load, slide = batch.sliding_speed * batch.twist_mass * whole;
        load *= select(slide > 0.0F, rim * reciprocal_or_zero(rim + slide), F::splat(1));
    }
    const F twist = clamp_within(wanted, batch.friction * load);
    batch.twist(twist - batch.twist_impulse, a, b);
    batch.twist_impulse = twist;
}

void solve_rolling(Constraint& batch, Velocity& a, Velocity& b) {
    F load = zero(), wanted[2];
    for (unsigned i = 0; i < batch.point_count; ++i) load += batch.points[i].impulse;
    // With one mass for both rows, the torque settles against the rolling itself.
    const F mass = min(batch.rolling[0].mass, batch.rolling[1].mass);
    const F either = select(mass > 0.0F, mass, max(batch.rolling[0].mass, batch.rolling[1].mass));
    for (std::size_t i = 0; i < 2; ++i)
        wanted[i] = batch.rolling[i].impulse - either * dot(batch.tangents[i].direction, b.angular - a.angular);
    const F size = max(sqrt(wanted[0] * wanted[0] + wanted[1] * wanted[1]), F::splat(1e-30F));
    const F scale = min(batch.rolling_lever * load, size) / size;
    for (std::size_t i = 0; i < 2; ++i) {
        RollingRow& row = batch.rolling[i];
        batch.roll(row, wanted[i] * scale - row.impulse, a, b);
        row.impulse = wanted[i] * scale;
    }
}

DRFT_INLINE void solve_tangents(Constraint& batch, const SubstepSettings& settings, Velocity& a, Velocity& b) {
    F load = zero();
    for (unsigned i = 0; i < batch.point_count; ++i) load += batch.points[i].impulse;
    FrictionRow &first = batch.tangents[0], &second = batch.tangents[1];
    const V relative = b.linear - a.linear;
    const F limit = batch.friction * load;
    const F along_one = dot(first.direction, relative), along_two = dot(second.direction, relative);
    // A turntable's surface has another velocity where the rider will be half a substep on.
    const F turned_one = batch.carrier_spin * (batch.slid[1] + along_two * (settings.substep / 2));
    const F turned_two = batch.carrier_spin * (batch.slid[0] + along_one * (settings.substep / 2));
    F one = first.impulse - first.mass * ((along_one + turned_one) + first.angular.speed(a, b));
    F two = second.impulse - second.mass * ((along_two - turned_two) + second.angular.speed(a, b));
    if (batch.has_belts) {
        one -= first.mass * batch.belt[0];
        two -= second.mass * batch.belt[1];
    }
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
    first.angular.push(change_one, a, b);
    second.angular.push(change_two, a, b);
    batch.push(first.direction * change_one + second.direction * change_two, a, b);
}

/// Its impulses are not kept: the next step must not start by repeating them.
void apply_restitution(Constraint& batch, Velocity& a, Velocity& b) {
    F extra[Manifold::max_points] = {zero(), zero(), zero(), zero()};
    // A face that lands flat leaves without a spin only once its points agree.
    for (unsigned round = 0; round < (batch.point_count == 1 ? 1U : 8U); ++round) {
        for (unsigned i = 0; i < batch.point_count; ++i) {
            const PointRow& row = batch.points[i];
            const F::Mask struck = (row.first_speed < 0.0F) & (row.peak > 0.0F) & (batch.restitution > 0.0F);
            const F speed = dot(batch.normal, b.linear - a.linear) + row.angular.speed(a, b);
            const F wanted = extra[i] - row.mass * (speed - batch.lag + batch.restitution * row.first_speed);
            const F change = select(struck, max(wanted, zero()) - extra[i], zero());
            extra[i] += change;
            batch.whole_impulse += change;
            row.angular.push(change, a, b);
            batch.push(batch.normal * change, a, b);
        }
    }
}

void finish(Constraint& batch, float substep, ContactResults& results) {
    batch.shed_impact(F::splat(1 - kept_impact));
    const F rate = F::splat(1 / substep);
    const FrictionRow &first = batch.tangents[0], &second = batch.tangents[1];
    const V friction = (first.direction * first.impulse + second.direction * second.impulse) * rate;
    friction.x.store(results.friction_force[0]);
    friction.y.store(results.friction_force[1]);
    friction.z.store(results.friction_force[2]);
    (batch.twist_impulse * rate).store(results.twist_torque);

    const F compliance = batch.impulse_scale / (batch.mass_scale * batch.bias_rate);
    F depth = zero(), compression = zero(), growth = zero(), peak = zero();
    for (unsigned i = 0; i < Manifold::max_points; ++i) {
        if (i >= batch.point_count) {
            zero().store(results.forces[i]);
            continue;
        }
        const PointRow& row = batch.points[i];
        (row.impulse * rate).store(results.forces[i]);
        const F sunk = select(row.peak > 0.0F, -row.separation, zero());
        depth = max(depth, select(row.mass > 0.0F, -row.separation, zero()));
        // An overlap that is being pushed apart is deep but bears no load, and an impact is the reverse.
        compression = max(compression, min(sunk, row.impulse * reciprocal_or_zero(row.mass) * compliance));
        growth = max(growth, sunk + min(row.first_separation, zero()));
        peak = max(peak, row.peak);
    }
    const F scale = 1.0F / batch.thickness;
    (depth * scale).store(results.depth);
    (compression * scale).store(results.compression);
    (growth * scale).store(results.growth);
    (batch.sinking * scale * rate).store(results.sinking);
    batch.whole_impulse.store(results.impulse);
    batch.approach_speed.store(results.approach_speed);
    results.pushed = bits(peak > 0.0F);
}

template <ContactPass Pass>
[[gnu::noinline]] void run_on_velocities(const ContactWork& work, Constraint& batch) {
    if constexpr (Pass == ContactPass::relax) {
        measure_separations(batch, work.bodies.motions);
        // A jointed body's inertia turns with it, and an impulse by the old one could add energy.
        if (batch.jointed)
            weigh(batch, {work.bodies.dynamics, batch.a}, {work.bodies.dynamics, batch.b},
                  work.settings.elliptical_friction);
    }
    Velocity a = load_velocity(work.bodies.motions, batch.a), b = load_velocity(work.bodies.motions, batch.b);
    if constexpr (Pass == ContactPass::warm_start) warm_start(batch, a, b);
    if constexpr (Pass == ContactPass::restitution) apply_restitution(batch, a, b);
    if constexpr (Pass == ContactPass::solve || Pass == ContactPass::relax) {
        solve_normals<Pass == ContactPass::solve>(batch, work.settings, a, b);
        solve_twist(batch, a, b);
        if (batch.resists_rolling) solve_rolling(batch, a, b);
        solve_tangents(batch, work.settings, a, b);
    }
    if constexpr (Pass == ContactPass::relax)
        for (unsigned i = 0; i < batch.point_count; ++i) batch.whole_impulse += batch.points[i].impulse;
    store_velocity(work.bodies.motions, batch.a, batch.movable_a, a);
    store_velocity(work.bodies.motions, batch.b, batch.movable_b, b);
}

} // namespace

void run_contacts(const ContactWork& work, ContactPass pass, std::size_t begin, std::size_t end) {
    const bool backward = pass == ContactPass::relax;
    for (std::size_t done = 0; done < end - begin; ++done) {
        const std::size_t i = backward ? end - 1 - done : begin + done;
        const bool has_more = done + 2 < end - begin;
        if (pass == ContactPass::prepare && has_more)
            for (const std::uint32_t contact : work.batches[i + 2].contacts)
                if (contact != ContactBatch::empty)
                    fetch_ahead(work.contacts + contact, offsetof(Contact, found_separations));
        void* place = work.storage + i;
        Constraint& batch = pass == ContactPass::prepare ? *new (place) Constraint : *static_cast<Constraint*>(place);
        // A large scene's batches come from main memory.
        if (pass != ContactPass::prepare && pass != ContactPass::restitution && has_more)
            fetch_ahead(work.storage + (backward ? i - 2 : i + 2),
                        offsetof(Constraint, points) + batch.point_count * sizeof(PointRow));
        switch (pass) {
        case ContactPass::prepare: prepare(work, work.batches[i], batch); break;
        case ContactPass::warm_start: run_on_velocities<ContactPass::warm_start>(work, batch); break;
        case ContactPass::solve: run_on_velocities<ContactPass::solve>(work, batch); break;
        case ContactPass::relax: run_on_velocities<ContactPass::relax>(work, batch); break;
        case ContactPass::restitution:
            if (batch.bouncy) run_on_velocities<ContactPass::restitution>(work, batch);
            break;
        case ContactPass::finish: finish(batch, work.settings.substep, work.results[i]); break;
        }
    }
}

DRFT_LANES_END
} // namespace drft::physics_detail
