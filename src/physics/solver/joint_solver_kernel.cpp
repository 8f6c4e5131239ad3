// Joint constraints, eight joints of one layout at a time, by sequential impulses with soft constraints.
//
// A joint has a row for each degree of freedom that is locked, limited or driven. With gap d between the anchors, arms
// ra and rb, and q = conj(frame a) frame b:
//
//     slide along u    C = u.d                  C' = u.(vb - va) + (rb x u).wb - ((ra + d) x u).wa
//     angular lock     C = 2 q_i                C' = (q_w e_i + q_v x e_i).(wb - wa), in frame a
//     twist            C = 2 atan2(q_i, q_w)
//     swing            C = the angle between the frames' X axes
//
// An anchor goes round on a circle, so over a substep C gains h C' + h^2 C" / 2, where C" = u.(wb x (wb x rb) -
// wa x (wa x ra)). The solve aims off by that much, as RATTLE does. Left to the bias, the drift would open the joint
// and bleed a pendulum of its swing.
//
// A wheel has its own angular rows, since it must steer whatever its spin. With x the axle on B and y the suspension
// on A, its camber is x.y, and it steers about y and spins about x. The drives of a joint that turns freely act about
// B's axes, on the rotation vector of conj(target) q. joint_laws.hpp has what drives and soft limits ask.
//
// Each row is made orthogonal to the joint's locks under the inverse mass matrix (modified Gram-Schmidt). One pass
// then solves the locks as a block, and a limit or motor feels the mass that it really has to move. Unlike inverting
// J M^-1 J^T this does not square the condition number, so it holds in floats for a bead on a long arm.

#include "physics/solver/joint_laws.hpp"

#include <cstddef>
#include <new>

namespace drft::physics_detail {
DRFT_LANES_BEGIN
namespace {

constexpr std::size_t dofs = JointDefinition::dofs;

using Q = Rows;

DRFT_INLINE Q operator*(const Q& a, const Q& b) {
    return {(b.v * a.w + a.v * b.w) + cross(a.v, b.v), a.w * b.w - dot(a.v, b.v)};
}
DRFT_INLINE V rotate(const Q& q, const V& v) {
    const V twice = cross(q.v, v + v);
    return (v + twice * q.w) + cross(q.v, twice);
}
DRFT_INLINE V unit_axis(std::size_t axis) {
    return {F::splat(axis == 0 ? 1 : 0), F::splat(axis == 1 ? 1 : 0), F::splat(axis == 2 ? 1 : 0)};
}
DRFT_INLINE V direction_or(const V& v, F size, const V& fallback) {
    const F::Mask usable = size > 1e-15F;
    const V unit = v * reciprocal_or_zero(size);
    return {select(usable, unit.x, fallback.x), select(usable, unit.y, fallback.y), select(usable, unit.z, fallback.z)};
}

/// atan2 to about 1e-7, by Taylor's series on an argument that is reduced to within tan(pi / 8).
F angle_of(F y, F x) {
    const F low = min(abs(x), abs(y)), high = max(abs(x), abs(y));
    const F::Mask shifted = low > high * 0.41421356F;
    const F t = select(shifted, low - high, low) * reciprocal_or_zero(select(shifted, low + high, high)), s = t * t;
    F series = F::splat(-1 / 15.0F);
    for (const float term : {1 / 13.0F, -1 / 11.0F, 1 / 9.0F, -1 / 7.0F, 1 / 5.0F, -1 / 3.0F, 1.0F})
        series = series * s + term;
    F angle = t * series + select(shifted, F::splat(half_turn / 4), zero());
    angle = select(abs(y) > abs(x), half_turn / 2 - angle, angle);
    angle = select(x < 0.0F, half_turn - angle, angle);
    return select(y < 0.0F, -angle, angle);
}

struct Frames {
    V arms[2], gap;
    Q rotations[2];
};

struct Jacobian {
    V linear, angular_a, angular_b;
};

/// What does not change within a step.
struct Definition {
    JointLayout layout;
    std::uint32_t a[batch_width], b[batch_width];
    Frames start;
    F size;
    /// By degree of freedom.
    F lower[dofs], upper[dofs];
    /// As in JointDrives, if it has laws.
    Q orientation;
};

void load_definition(const JointBatch& given, Definition& out) {
    out.layout = given.joints[0]->layout;
    const JointDefinition* definitions[batch_width];
    for (std::size_t i = 0; i < batch_width; ++i) {
        definitions[i] = given.joints[i]->definition;
        out.a[i] = given.a[i];
        out.b[i] = given.b[i];
    }
    const auto field = [&](std::size_t offset) {
        return Pointed<JointConstraint>(given.joints, offsetof(JointConstraint, frames) + offset);
    };
    for (std::size_t side = 0; side < 2; ++side) {
        out.start.arms[side] = gather(field(offsetof(JointFrames, arms) + side * sizeof(Vec3))).v;
        out.start.rotations[side] = gather(field(offsetof(JointFrames, rotations) + side * sizeof(Quat)));
    }
    out.start.gap = gather(field(offsetof(JointFrames, gap))).v;
    out.size = gather(Pointed<JointConstraint>(given.joints, offsetof(JointConstraint, size))).v.x;
    for (std::size_t dof = 0; dof < dofs; dof += 2) {
        const Rows two = gather(Pointed(definitions, offsetof(JointDefinition, ranges) + dof * sizeof(JointRange)));
        out.lower[dof] = max(two.v.x, F::splat(-far_end));
        out.upper[dof] = min(two.v.y, F::splat(far_end));
        out.lower[dof + 1] = max(two.v.z, F::splat(-far_end));
        out.upper[dof + 1] = min(two.w, F::splat(far_end));
    }
    if (!out.layout.has_laws()) return;
    constexpr Quat unturned;
    const Quat* targets[batch_width];
    for (std::size_t i = 0; i < batch_width; ++i)
        targets[i] = definitions[i]->drives ? &definitions[i]->drives->orientation : &unturned;
    out.orientation = gather(Pointed(targets, 0));
}

Frames frames_now(const Definition& joint, SolverBodies bodies) {
    Frames now;
    V moved[2];
    for (std::size_t side = 0; side < 2; ++side) {
        const std::uint32_t* lanes = side == 0 ? joint.a : joint.b;
        const Q rotation = gather(Indexed(bodies.jointed, lanes, offsetof(JointedBody, rotation)));
        now.arms[side] = rotate(rotation, joint.start.arms[side]);
        now.rotations[side] = rotation * joint.start.rotations[side];
        moved[side] = gather(Indexed(bodies.motions, lanes, offsetof(Motion, translation))).v +
                      (now.arms[side] - joint.start.arms[side]);
    }
    now.gap = joint.start.gap + (moved[1] - moved[0]);
    return now;
}

/// An angle wraps opposite the middle of its range, as far from both ends as can be.
F wrapped(const Definition& joint, std::size_t dof, F angle) {
    const F middle = (max(joint.lower[dof], F::splat(-half_turn)) + min(joint.upper[dof], F::splat(half_turn))) * 0.5F;
    return middle + within_a_turn(angle - middle);
}

/// These return C, and the axis about which it grows.
F measure_wheel(const Definition& joint, const Frames& now, std::size_t dof, V& way) {
    const V axle = rotate(now.rotations[1], unit_axis(0)), up = rotate(now.rotations[0], unit_axis(1));
    const V ahead = cross(axle, up);
    if (dof == JointDefinition::first_angular) {
        const V spoke = rotate(now.rotations[1], unit_axis(1));
        way = axle;
        return wrapped(joint, dof, angle_of(dot(spoke, ahead), dot(spoke, up)));
    }
    way = dof == JointDefinition::steering ? up : ahead;
    if (dof != JointDefinition::steering) return dot(axle, up);
    const V straight = rotate(now.rotations[0], unit_axis(0));
    return wrapped(joint, dof, angle_of(dot(ahead, straight), dot(axle, straight)));
}

F measure_orientation(const Definition& joint, const Frames& now, std::size_t dof, V& way) {
    const Q target = now.rotations[0] * joint.orientation;
    const Q q = Q{target.v * F::splat(-1), target.w} * now.rotations[1];
    const V unit = unit_axis(dof - JointDefinition::first_angular);
    const F sine = sqrt(dot(q.v, q.v)), angle = 2.0F * angle_of(sine, abs(q.w));
    way = rotate(now.rotations[1], unit);
    return dot(q.v, unit) * reciprocal_or_zero(sine) * select(q.w < 0.0F, -angle, angle);
}

/// Returns C.
F measure(const Definition& joint, const Frames& now, std::size_t row, Jacobian& jacobian) {
    const std::size_t dof = joint.layout.dof(row);
    const JointLayout& layout = joint.layout;
    const V none = {zero(), zero(), zero()};
    const Q& frame = now.rotations[0];
    if (dof < JointDefinition::first_angular) {
        V way = unit_axis(dof), arm = now.arms[0];
        // An anchor that is held on all three axes uses the world's, which do not whirl round with A. Their rows
        // have no term for the gap, which would slowly spin up a link between two ball joints.
        if (layout.is_distance())
            way = direction_or(now.gap, sqrt(dot(now.gap, now.gap)), unit_axis(1));
        else if (!layout.is_pinned())
            way = rotate(frame, way), arm = arm + now.gap;
        jacobian = {way, cross(arm, way), cross(now.arms[1], way)};
        return dot(way, now.gap);
    }
    if (layout.is_wheel() || layout.drives_orientation(row)) {
        V way;
        const F position = (layout.is_wheel() ? measure_wheel : measure_orientation)(joint, now, dof, way);
        jacobian = {none, way, way};
        return position;
    }
    if (layout.is_cone() && dof == JointDefinition::swing) {
        const V axis_a = rotate(frame, unit_axis(0)), axis_b = rotate(now.rotations[1], unit_axis(0));
        const V hinge = cross(axis_a, axis_b);
        const F sine = sqrt(dot(hinge, hinge));
        const V way = direction_or(hinge, sine, rotate(frame, unit_axis(1)));
        jacobian = {none, way, way};
        return angle_of(sine, dot(axis_a, axis_b));
    }
    const Q q = Q{none - frame.v, frame.w} * now.rotations[1];
    const V unit = unit_axis(dof - JointDefinition::first_angular);
    const F component = dot(q.v, unit);
    V way = unit * q.w + cross(q.v, unit);
    F position = component + component;
    if (!layout.is_locked_at_zero(dof)) {
        way = (way * q.w + q.v * component) * (1.0F / max(q.w * q.w + component * component, F::splat(1e-3F)));
        position = wrapped(joint, dof, 2.0F * angle_of(component, q.w));
    }
    way = rotate(frame, way);
    jacobian = {none, way, way};
    return position;
}

/// Metres a second, h C" / 2, along the world's axes. It is zero for a joint that slides.
V drift_of(const Definition& joint, const Frames& now, const Motion* motions, float substep) {
    V drift = {zero(), zero(), zero()}, relative = drift;
    if (!joint.layout.is_pinned() && !joint.layout.is_distance()) return drift;
    for (std::size_t side = 0; side < 2; ++side) {
        const std::uint32_t* lanes = side == 0 ? joint.a : joint.b;
        const V spin = gather(Indexed(motions, lanes, offsetof(Motion, angular_velocity))).v;
        const V going_round = cross(spin, now.arms[side]);
        // The series fails past a radian in a substep.
        const F scale = (substep / 2) / max(dot(spin, spin) * (substep * substep), F::splat(1));
        drift = cross(spin, going_round) * scale - drift;
        if (joint.layout.is_distance())
            relative = (gather(Indexed(motions, lanes, offsetof(Motion, linear_velocity))).v + going_round) - relative;
    }
    if (!joint.layout.is_distance()) return drift;
    // What passes at right angles to a rope draws away from its other end.
    const V across = cross(relative, now.gap);
    const F squared = dot(now.gap, now.gap), rate = dot(across, across) * reciprocal_or_zero(squared * squared);
    return drift + now.gap * (min(rate, F::splat(1 / (substep * substep))) * (substep / 2));
}

/// In tolerances.
DRFT_INLINE F violation(const Definition& joint, std::size_t dof, bool is_lock, F position) {
    const F outside = max(max(joint.lower[dof] - position, position - joint.upper[dof]), zero());
    if (dof < JointDefinition::first_angular) return outside / (joint.size * joint_tolerance);
    return outside * (1 / (is_lock ? joint_tolerance : limit_tolerance));
}

struct Row {
    /// Orthogonal to the locks before it.
    Jacobian jacobian;
    V response_a, response_b;
    /// 0 where the locks leave nothing of the row.
    F mass;
    /// Of a lock, its error; of any other row, where it stands.
    F position;
    /// Along the orthogonal row.
    F impulse;
};

/// Its rows, their shares and their laws follow it in storage.
struct Constraint {
    explicit Constraint(const JointBatch& given)
        : rows(reinterpret_cast<Row*>(reinterpret_cast<std::byte*>(this) + JointStorage::head_bytes)) {
        load_definition(given, joint);
        const JointLayout& layout = joint.layout;
        shares = reinterpret_cast<F*>(rows + layout.row_count());
        laws = reinterpret_cast<Law*>(shares + JointStorage::shares_before(layout.row_count(), layout.lock_count()));
    }

    Definition joint;
    unsigned movable_a, movable_b;
    Row* rows;
    F* shares;
    Law* laws;
    F inverse_mass_a, inverse_mass_b, first_error, last_error, peak_error, work;
    F arm_lengths[2];
    V total_impulse;

    /// How much of a lock was taken out of a later row.
    DRFT_INLINE F& share(std::size_t row, std::size_t lock) const {
        return shares[JointStorage::shares_before(row, joint.layout.lock_count()) + lock];
    }
    DRFT_INLINE Law& law(std::size_t row) const { return laws[row - joint.layout.first_law()]; }
    DRFT_INLINE F coupling(const Jacobian& one, const Row& other) const {
        return (inverse_mass_a + inverse_mass_b) * dot(one.linear, other.jacobian.linear) +
               (dot(one.angular_a, other.response_a) + dot(one.angular_b, other.response_b));
    }
    DRFT_INLINE void push(const Row& row, F impulse, Velocity& a, Velocity& b) const {
        a = {a.linear - row.jacobian.linear * (impulse * inverse_mass_a), a.angular - row.response_a * impulse};
        b = {b.linear + row.jacobian.linear * (impulse * inverse_mass_b), b.angular + row.response_b * impulse};
    }
    DRFT_INLINE V linear_impulse() const {
        V sum = {zero(), zero(), zero()};
        for (std::size_t i = 0; i < joint.layout.row_count(); ++i)
            sum = sum + rows[i].jacobian.linear * rows[i].impulse;
        return sum;
    }
    /// The error that the bias corrects at its greatest speed.
    DRFT_INLINE F max_error(std::size_t dof, const SubstepSettings& settings) const {
        const float speed = dof < JointDefinition::first_angular ? max_push_speed : max_angular_push_speed;
        return select(first_error > open_joint_error, F::splat(speed / settings.joint.bias_rate), F::splat(far_end));
    }
};
static_assert(sizeof(Constraint) <= JointStorage::head_bytes && sizeof(Row) == JointStorage::row_bytes &&
              sizeof(F) == JointStorage::share_bytes && sizeof(Law) == JointStorage::law_bytes);

/// Takes the rows' impulses as those along the joint's own rows, which change slowly even where the orthogonal ones
/// do not.
void orthogonalize(Constraint& batch, const JointWork& work) {
    const Definition& joint = batch.joint;
    const InverseInertia inertia_a(work.bodies.dynamics, joint.a), inertia_b(work.bodies.dynamics, joint.b);
    const Frames now = frames_now(joint, work.bodies);
    const std::size_t lock_count = joint.layout.lock_count();
    const V drift =
        drift_of(joint, now, work.bodies.motions, work.settings.substep) * F::splat(1 / work.settings.joint.bias_rate);
    batch.last_error = zero();
    for (std::size_t i = 0; i < joint.layout.row_count(); ++i) {
        Row& row = batch.rows[i];
        const std::size_t dof = joint.layout.dof(i), locks = i < lock_count ? i : lock_count;
        Jacobian jacobian;
        F position = measure(joint, now, i, jacobian), taken = zero();
        if (i < joint.layout.first_law())
            batch.last_error = max(batch.last_error, violation(joint, dof, i < lock_count, position));
        if (i < lock_count) position = clamp_within(position - joint.lower[dof], batch.max_error(dof, work.settings));
        if (i < lock_count && dof < JointDefinition::first_angular) position += dot(jacobian.linear, drift);
        for (std::size_t k = 0; k < locks; ++k) {
            const Row& lock = batch.rows[k];
            const F shared = batch.coupling(jacobian, lock), share = batch.share(i, k) = shared * lock.mass;
            jacobian = {jacobian.linear - lock.jacobian.linear * share,
                        jacobian.angular_a - lock.jacobian.angular_a * share,
                        jacobian.angular_b - lock.jacobian.angular_b * share};
            if (i < lock_count) position -= lock.position * share;
            taken += shared * share;
        }
        row.jacobian = jacobian;
        row.position = position;
        row.response_a = inertia_a(jacobian.angular_a);
        row.response_b = inertia_b(jacobian.angular_b);
        // What the locks leave of a row may be only rounding.
        const F inverse_mass = batch.coupling(jacobian, row);
        const F::Mask real = inverse_mass > taken * 1e-10F + 1e-30F;
        row.mass = select(real, reciprocal_or_zero(inverse_mass), zero());
        row.impulse = select(real, row.impulse, zero());
        for (std::size_t k = 0; k < locks; ++k) batch.rows[k].impulse += batch.share(i, k) * row.impulse;
    }
}

/// Turns the impulses back into those along the joint's own rows.
void restore_impulses(Constraint& batch) {
    const std::size_t lock_count = batch.joint.layout.lock_count();
    for (std::size_t i = batch.joint.layout.row_count(); i-- > 0;)
        for (std::size_t k = 0; k < i && k < lock_count; ++k)
            batch.rows[k].impulse -= batch.share(i, k) * batch.rows[i].impulse;
}

void prepare(const JointWork& work, const JointBatch& given, Constraint& batch) {
    const Definition& joint = batch.joint;
    batch.inverse_mass_a = gather(Indexed(work.bodies.dynamics, joint.a, offsetof(Dynamics, diagonal))).w;
    batch.inverse_mass_b = gather(Indexed(work.bodies.dynamics, joint.b, offsetof(Dynamics, diagonal))).w;
    batch.movable_a = bits(batch.inverse_mass_a > 0.0F);
    batch.movable_b = bits(batch.inverse_mass_b > 0.0F);
    for (std::size_t side = 0; side < 2; ++side)
        batch.arm_lengths[side] = sqrt(dot(joint.start.arms[side], joint.start.arms[side]));
    batch.total_impulse = {zero(), zero(), zero()};
    batch.work = zero();

    const float substep = work.settings.substep;
    F loads[2 * dofs];
    for (std::size_t i = 0; i < (joint.layout.has_laws() ? 2 * dofs : dofs); i += 4) {
        const Rows four =
            gather(Pointed<JointConstraint>(given.joints, offsetof(JointConstraint, before) + i * sizeof(float)));
        loads[i] = four.v.x, loads[i + 1] = four.v.y, loads[i + 2] = four.v.z, loads[i + 3] = four.w;
    }
    for (std::size_t i = 0; i < joint.layout.row_count(); ++i) {
        Row& row = batch.rows[i];
        row.impulse = loads[joint.layout.dof(i) + (i < joint.layout.first_drive() ? 0 : dofs)] * substep;
        if (i < joint.layout.first_law()) continue;
        const Law& law = batch.law(i) = load_law(given, i, substep);
        row.impulse = clamp_within(row.impulse, law.strength + law.friction);
    }
    batch.first_error = F::splat(far_end);
    orthogonalize(batch, work);
    batch.first_error = batch.peak_error = batch.last_error;
}

/// For the substep that begins.
void aim_laws(Constraint& batch, float substep) {
    const Definition& joint = batch.joint;
    for (std::size_t i = joint.layout.first_law(); i < joint.layout.row_count(); ++i) {
        const Row& row = batch.rows[i];
        const std::size_t dof = joint.layout.dof(i);
        if (i < joint.layout.first_drive())
            aim_soft_limit(batch.law(i), row.position, joint.lower[dof], joint.upper[dof], row.mass, substep);
        else
            aim_drive(batch.law(i), dof, row.position, joint.upper[dof] - joint.lower[dof], row.mass, substep);
    }
}

DRFT_INLINE F rate_of(const Row& row, const Velocity& a, const Velocity& b) {
    return dot(row.jacobian.linear, b.linear - a.linear) +
           (dot(row.jacobian.angular_b, b.angular) - dot(row.jacobian.angular_a, a.angular));
}

DRFT_INLINE void warm_start(const Constraint& batch, const JointWork& work, Velocity& a, Velocity& b) {
    for (std::size_t i = 0; i < batch.joint.layout.row_count(); ++i)
        batch.push(batch.rows[i], batch.rows[i].impulse, a, b);
    const V impulse = batch.linear_impulse();
    const F load = sqrt(dot(impulse, impulse)) * work.settings.substep;
    const F on_a = load * batch.arm_lengths[0], on_b = load * batch.arm_lengths[1];
    for (std::size_t i = 0; i < batch_width; ++i) {
        if ((batch.movable_a >> i & 1) != 0) work.bodies.jointed[batch.joint.a[i]].geometric_stiffness += on_a[i];
        if ((batch.movable_b >> i & 1) != 0) work.bodies.jointed[batch.joint.b[i]].geometric_stiffness += on_b[i];
    }
}

void solve(Constraint& batch, const SubstepSettings& settings, const Softness& soft, Velocity& a, Velocity& b) {
    const JointLayout& layout = batch.joint.layout;
    // Laws go first, so that limits have the last word.
    for (std::size_t i = layout.first_law(); i < layout.row_count(); ++i) {
        Row& row = batch.rows[i];
        const F impulse = impulse_by(batch.law(i), row.mass, rate_of(row, a, b), row.impulse);
        batch.push(row, impulse - row.impulse, a, b);
        row.impulse = impulse;
    }
    for (std::size_t i = 0; i < layout.first_law(); ++i) {
        Row& row = batch.rows[i];
        const F speed = rate_of(row, a, b), held = row.impulse;
        const F kept = F::splat(1 - soft.impulse_scale), soft_mass = row.mass * soft.mass_scale;
        F impulse;
        if (i < layout.lock_count()) {
            impulse = held * kept - soft_mass * (speed + row.position * soft.bias_rate);
        } else {
            // Like a contact, a limit is speculative until it is reached. At most one end pushes.
            const std::size_t dof = layout.dof(i);
            const F deepest = -batch.max_error(dof, settings), rate = F::splat(1 / settings.substep);
            const F over = row.position - batch.joint.lower[dof], under = batch.joint.upper[dof] - row.position;
            const F from_lower = select(over > 0.0F, held - row.mass * (speed + over * rate),
                                        held * kept - soft_mass * (speed + max(over, deepest) * soft.bias_rate));
            const F from_upper = select(under > 0.0F, held - row.mass * (speed - under * rate),
                                        held * kept - soft_mass * (speed - max(under, deepest) * soft.bias_rate));
            impulse = max(from_lower, zero()) + min(from_upper, zero());
        }
        batch.push(row, impulse - row.impulse, a, b);
        row.impulse = impulse;
    }
}

void finish(Constraint& batch, const JointBatch& given, float substep) {
    const JointLayout& layout = batch.joint.layout;
    const V last = batch.linear_impulse();
    const F tension = sqrt(dot(last, last));
    restore_impulses(batch);
    const float rate = 1 / substep;
    for (std::size_t lane = 0; lane < given.count; ++lane) {
        JointConstraint& joint = *given.joints[lane];
        const V& total = batch.total_impulse;
        joint.after = {{.tension = tension[lane] * rate}, {total.x[lane], total.y[lane], total.z[lane]}};
        for (std::size_t i = 0; i < layout.row_count(); ++i)
            (i < layout.first_drive() ? joint.after.loads.holding : joint.after.loads.driving)[layout.dof(i)] =
                batch.rows[i].impulse[lane] * rate;
        joint.work = batch.work[lane];
        joint.first_error = batch.first_error[lane];
        joint.last_error = batch.last_error[lane];
        joint.peak_error = batch.peak_error[lane];
    }
}

void run_on_velocities(const JointWork& work, JointPass pass, Constraint& batch) {
    if (pass == JointPass::relax) {
        restore_impulses(batch);
        orthogonalize(batch, work);
        batch.peak_error = max(batch.peak_error, batch.last_error);
    }
    Velocity a = load_velocity(work.bodies.motions, batch.joint.a),
             b = load_velocity(work.bodies.motions, batch.joint.b);
    const JointLayout& layout = batch.joint.layout;
    // These are the velocities that the bodies have just moved by.
    for (std::size_t i = layout.first_law(); pass == JointPass::relax && i < layout.row_count(); ++i)
        batch.work += max(batch.rows[i].impulse * rate_of(batch.rows[i], a, b), zero());
    if (pass == JointPass::warm_start) {
        aim_laws(batch, work.settings.substep);
        warm_start(batch, work, a, b);
    } else {
        solve(batch, work.settings, pass == JointPass::solve ? work.settings.joint : Softness{}, a, b);
    }
    store_velocity(work.bodies.motions, batch.joint.a, batch.movable_a, a);
    store_velocity(work.bodies.motions, batch.joint.b, batch.movable_b, b);
    if (pass == JointPass::relax) batch.total_impulse = batch.total_impulse + batch.linear_impulse();
}

} // namespace

void run_joints(const JointWork& work, JointPass pass, std::size_t begin, std::size_t end) {
    for (std::size_t done = 0; done < end - begin; ++done) {
        const std::size_t i = pass == JointPass::relax ? end - 1 - done : begin + done;
        void* place = work.storage + work.batches[i].storage;
        // A large scene's batches come from main memory.
        if (done + 1 < end - begin) {
            const std::size_t next = pass == JointPass::relax ? i - 1 : i + 1;
            const JointBatch& ahead = work.batches[next];
            if (pass == JointPass::prepare || pass == JointPass::finish)
                for (const JointConstraint* joint : ahead.joints) fetch_ahead(joint, sizeof *joint);
            if (pass != JointPass::prepare) {
                const auto* stored = reinterpret_cast<const Constraint*>(work.storage + ahead.storage);
                fetch_ahead(stored,
                            pass == JointPass::relax ? offsetof(Definition, lower) : offsetof(Definition, start));
                fetch_ahead(&stored->movable_a,
                            JointStorage::head_bytes - offsetof(Constraint, movable_a) +
                                static_cast<Constraint*>(place)->joint.layout.row_count() * sizeof(Row));
            }
            if (pass == JointPass::relax)
                for (std::size_t lane = 0; lane < batch_width; ++lane) {
                    fetch_ahead(work.bodies.jointed + ahead.b[lane], 1);
                    fetch_ahead(work.bodies.dynamics + ahead.b[lane], 1);
                }
        }
        if (pass == JointPass::prepare)
            prepare(work, work.batches[i], *new (place) Constraint(work.batches[i]));
        else if (pass == JointPass::finish)
            finish(*static_cast<Constraint*>(place), work.batches[i], work.settings.substep);
        else
            run_on_velocities(work, pass, *static_cast<Constraint*>(place));
    }
}

void linearize_joints(const JointBatch& batch, SolverBodies bodies, const SubstepSettings& settings,
                      LinearizedJoints& out) {
    const float substep = settings.substep;
    Definition joint;
    load_definition(batch, joint);
    const Frames now = frames_now(joint, bodies);
    const auto store = [](const V& from, float(&to)[3][batch_width]) {
        from.x.store(to[0]);
        from.y.store(to[1]);
        from.z.store(to[2]);
    };
    // Under a heavy load a rope's light links quiver too fast to be foreseen, and aiming off would lift it.
    store(joint.layout.is_pinned() ? drift_of(joint, now, bodies.motions, substep) : V{zero(), zero(), zero()},
          out.drift);
    for (std::size_t i = 0; i < joint.layout.row_count(); ++i) {
        Jacobian jacobian;
        measure(joint, now, i, jacobian).store(out.rows[i].position);
        store(jacobian.linear, out.rows[i].linear);
        store(jacobian.angular_a, out.rows[i].angular[0]);
        store(jacobian.angular_b, out.rows[i].angular[1]);
    }
    if (!joint.layout.has_laws() || bodies.dynamics == nullptr) return;
    // Laws go by the masses of the joint's own two bodies, so that a spring is the same to both solvers.
    constexpr std::size_t most_for_a_row = JointStorage::row_bytes + JointStorage::law_bytes + 2 * sizeof(F);
    JointStorage room[(JointStorage::head_bytes + JointLayout::max_rows * most_for_a_row) / sizeof(JointStorage)];
    Constraint& alone = *new (room) Constraint(batch);
    prepare({&batch, room, bodies, settings}, batch, alone);
    aim_laws(alone, substep);
    for (std::size_t i = joint.layout.first_law(); i < joint.layout.row_count(); ++i) {
        const Law& law = alone.law(i);
        const F values[] = {law.target, law.compliance, law.least, law.most, law.friction};
        for (std::size_t k = 0; k < std::size(values); ++k) values[k].store(out.rows[i].law[k]);
    }
}

DRFT_LANES_END
} // namespace drft::physics_detail
