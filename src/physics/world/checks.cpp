#include "physics/world/world.hpp"

#include "base/internal/elementary.hpp"
#include "base/internal/try.hpp"

#include <cmath>

namespace drft::physics_detail {

namespace {

Status check_range(double value, const char* what, double least, double most = max_magnitude) {
    if (value >= least && value <= most) return {};
    return Error(ErrorCode::invalid_argument, "%s is %g; it must be from %g to %g", what, value, least, most);
}

Status check_limits(JointRange range, bool is_angle) {
    const double most = is_angle ? static_cast<float>(pi) : max_magnitude;
    if (range.lower != unlimited_range.lower) DRFT_TRY(check_range(range.lower, "a joint's lower limit", -most, most));
    if (range.upper != unlimited_range.upper)
        DRFT_TRY(check_range(range.upper, "a joint's upper limit", std::max<double>(range.lower, -most), most));
    return {};
}

Status check_spring(JointSpring spring) {
    const double most = spring.per_mass ? max_magnitude : 1e18;
    DRFT_TRY(check_range(spring.stiffness, "a spring's stiffness", 0, most));
    return check_range(spring.damping, "a spring's damping", 0, most);
}

Status check_mass(const BodyMass& custom) {
    if (custom.mass) DRFT_TRY(check_range(*custom.mass, "a body's mass", 1e-12, 1e15));
    if (custom.centre) DRFT_TRY(check_vector(*custom.centre, "a body's centre of mass"));
    if (!custom.inertia) return {};
    const InertiaTensor& i = *custom.inertia;
    const DVec3 x = {i.xx, i.xy, i.xz}, y = {i.xy, i.yy, i.yz}, z = {i.xz, i.yz, i.zz};
    // Sylvester's criterion.
    if (i.xx > 0 && i.xx * i.yy > i.xy * i.xy && dot(x, cross(y, z)) > 0 && i.xx + i.yy + i.zz < 1e30) return {};
    return Error(ErrorCode::invalid_argument, "a body's inertia must be finite, and positive about every axis");
}

} // namespace

Status check_ranges(std::initializer_list<NamedNumber> numbers) {
    for (const auto& [name, value, least, most] : numbers) DRFT_TRY(check_range(value, name, least, most));
    return {};
}

Status check_vector(DVec3 vector, const char* what, double most) {
    if (is_finite(vector) && max_component(abs(vector)) <= most) return {};
    return Error(ErrorCode::invalid_argument, "%s is (%g, %g, %g); it must be finite and at most %g", what, vector.x,
                 vector.y, vector.z, most);
}

Status check(const Pose& pose, const char* whose) {
    if (const Status position = check_vector(pose.position, "the position"); !position)
        return position.error().within("%s pose", whose);
    const DQuat q = to_double(pose.rotation);
    if (is_finite(q) && q != DQuat{0, 0, 0, 0}) return {};
    return Error(ErrorCode::invalid_argument,
                 "%s pose: the rotation is (%g, %g, %g, %g); it must be finite and not zero", whose, q.x, q.y, q.z,
                 q.w);
}

Status check(const PhysicsOptions& options) {
    DRFT_TRY(check_vector(to_double(options.gravity), "gravity"));
    DRFT_TRY(check_range(options.substeps, "substeps", 1, 256));
    DRFT_TRY(check_range(options.iterations, "iterations", 1, 256));
    DRFT_TRY(check_range(options.speculative_margin, "speculative_margin", 0));
    DRFT_TRY(check_range(options.contact_hertz, "contact_hertz", 1e-3));
    DRFT_TRY(check_range(options.contact_damping, "contact_damping", 0));
    DRFT_TRY(check_range(options.joint_hertz, "joint_hertz", 1e-3));
    DRFT_TRY(check_range(options.joint_damping, "joint_damping", 0));
    DRFT_TRY(check_range(options.linear_damping, "linear_damping", 0));
    DRFT_TRY(check_range(options.angular_damping, "angular_damping", 0));
    return check_range(static_cast<int>(options.friction_model), "friction_model", 0, 1);
}

Status check(const PhysicsMaterial& material) {
    DRFT_TRY(check_range(material.friction, "friction", 0));
    DRFT_TRY(check_range(material.static_friction.value_or(0), "static friction", 0));
    DRFT_TRY(check_range(material.restitution, "restitution", 0, 1));
    DRFT_TRY(check_range(material.restitution_threshold, "the threshold of restitution", 0));
    DRFT_TRY(check_range(material.rolling_resistance, "rolling resistance", 0));
    DRFT_TRY(check_vector(to_double(material.surface_velocity), "a surface velocity", max_speed));
    for (const CombineRule rule : {material.friction_rule, material.restitution_rule})
        DRFT_TRY(check_range(static_cast<int>(rule), "a rule of combining", 0, static_cast<int>(CombineRule::average)));
    return {};
}

Status check(const World& world, const BodyOptions& options) {
    DRFT_TRY(check_range(static_cast<int>(options.kind), "a body's kind", 0, 2));
    DRFT_TRY(check(options.pose, "a body's"));
    DRFT_TRY(check_vector(to_double(options.linear_velocity), "a linear velocity"));
    DRFT_TRY(check_vector(to_double(options.angular_velocity), "an angular velocity"));
    if (options.kind == BodyKind::fixed && (options.linear_velocity != Vec3{} || options.angular_velocity != Vec3{}))
        return Error(ErrorCode::invalid_argument, "a fixed body has no velocity; a kinematic one may");
    DRFT_TRY(check_range(options.density, "a body's density", options.kind == BodyKind::dynamic ? 1e-9 : 0));
    DRFT_TRY(check_range(options.friction, "friction", 0));
    DRFT_TRY(check_range(options.restitution, "restitution", 0, 1));
    DRFT_TRY(check_material(world, options.material));
    DRFT_TRY(check_mass(options.custom_mass));
    DRFT_TRY(check_range(options.linear_damping.value_or(0), "a body's linear damping", 0));
    DRFT_TRY(check_range(options.angular_damping.value_or(0), "a body's angular damping", 0));
    return check_range(options.gravity_scale, "a body's gravity scale", -max_magnitude);
}

Status check(const JointDefinition& definition) {
    DRFT_TRY(check_range(static_cast<int>(definition.kind), "a joint's kind", 0, static_cast<int>(JointKind::wheel)));
    for (const DVec3 anchor : definition.anchors) DRFT_TRY(check_vector(anchor, "a joint's anchor", 4 * max_magnitude));
    for (std::size_t i = 0; i < JointDefinition::dofs; ++i)
        DRFT_TRY(check_limits(definition.ranges[i], i >= JointDefinition::first_angular));
    if (definition.kind == JointKind::distance && definition.ranges[0].upper < 0)
        return Error(ErrorCode::invalid_argument, "a joint's length is %g; it must not be negative",
                     double{definition.ranges[0].upper});
    if (definition.kind == JointKind::cone_twist && definition.ranges[JointDefinition::swing].upper < 0)
        return Error(ErrorCode::invalid_argument, "a joint's swing limit must not be negative");
    return check_range(definition.break_impulse, "a joint's break_impulse", 0, HUGE_VAL);
}

Status check(const JointDrives& drives) {
    for (std::size_t dof = 0; dof < JointDefinition::dofs; ++dof) {
        const JointMotor& motor = drives.motors[dof];
        const double farthest = dof >= JointDefinition::first_angular ? static_cast<float>(pi) : max_magnitude;
        DRFT_TRY(check_range(motor.speed, "a motor's speed", -max_magnitude));
        DRFT_TRY(check_range(motor.max_force, "a motor's max_force", 0, HUGE_VAL));
        DRFT_TRY(check_range(motor.position.value_or(0), "a motor's position", -farthest, farthest));
        DRFT_TRY(check_spring(motor.spring));
        DRFT_TRY(check_spring(drives.limit_springs[dof]));
    }
    DRFT_TRY(check_spring(drives.spring));
    DRFT_TRY(check_range(drives.rest_length, "a joint's length", 0));
    return check_range(drives.friction, "a joint's friction", 0, HUGE_VAL);
}

Status check_idle(const World& world) {
    if (!world.is_stepping) return {};
    return Error(ErrorCode::invalid_argument, "a world cannot be changed while it steps; do this after the step");
}

Status check_body(const World& world, BodyId body) {
    if (world.bodies.holds(body)) return {};
    return Error(ErrorCode::not_found, "body %u of generation %u is not in this world; it may have been removed",
                 body.index, body.generation);
}

Status check_not_the_set(const World& world, BodyId body, const char* action) {
    DRFT_TRY(check_body(world, body));
    if (body.index != set_slot) return {};
    return Error(ErrorCode::invalid_argument, "the body that stands for the attached set cannot be %s", action);
}

} // namespace drft::physics_detail
