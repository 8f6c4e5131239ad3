// Adding, removing and reading joints.

#include "physics/world/world.hpp"

#include "base/internal/try.hpp"

namespace drft {

using namespace physics_detail;
using namespace collide_detail;

namespace {

Status check_joint(const World& world, JointId joint) {
    if (world.joints.holds(joint)) return {};
    return Error(ErrorCode::not_found,
                 "joint %u of generation %u is not in this world; it or a body of it may have been removed",
                 joint.index, joint.generation);
}

/// The shortest turn from +X to a unit axis.
Quat rotation_from_x(DVec3 axis) {
    if (axis.x < -0.999999999) return {0, 1, 0, 0};
    return to_float(normalize(DQuat{0, -axis.z, axis.y, 1 + axis.x}));
}

void set_ranges(const JointOptions& options, JointDefinition& definition) {
    JointRange *slides = definition.ranges, *turns = definition.ranges + JointDefinition::first_angular;
    switch (options.kind) {
    case JointKind::distance:
        std::ranges::fill(definition.ranges, unlimited_range);
        slides[0] = options.limits != unlimited_range ? options.limits : JointRange{options.length, options.length};
        break;
    case JointKind::spherical: std::fill_n(turns, 3, unlimited_range); break;
    case JointKind::revolute: turns[0] = options.limits; break;
    case JointKind::prismatic: slides[0] = options.limits; break;
    case JointKind::fixed: break;
    case JointKind::cone_twist:
        turns[0] = options.limits;
        // A cone of no width is a hinge, whose locks hold better than a limit with no direction.
        if (options.swing_limit == 0) {
            definition.kind = JointKind::revolute;
            break;
        }
        turns[1] = {unlimited_range.lower, options.swing_limit};
        turns[2] = unlimited_range;
        break;
    case JointKind::six_dof:
        std::ranges::copy(options.linear, slides);
        std::ranges::copy(options.angular, turns);
        break;
    }
}

JointDefinition make_definition(const JointOptions& options, const Body& a, const Body& b, bool b_is_world) {
    JointDefinition definition = {.kind = options.kind, .motor = options.motor, .break_impulse = options.break_impulse};
    set_ranges(options, definition);

    const DVec3 meeting = options.anchor_a   ? a.world_point(*options.anchor_a)
                          : options.anchor_b ? b.world_point(*options.anchor_b)
                                             : (b_is_world ? a : b).pose.position;
    const auto anchor = [&](const Body& body, const std::optional<DVec3>& given) {
        const DVec3 fallback = options.kind == JointKind::distance ? DVec3{} : body.local_point(meeting);
        return given.value_or(fallback) - body.geometry.centre_of_mass;
    };
    definition.anchors[0] = anchor(a, options.anchor_a);
    definition.anchors[1] = anchor(b, options.anchor_b);
    if (options.kind != JointKind::six_dof) definition.frames[0] = rotation_from_x(normalize(to_double(options.axis)));
    definition.frames[1] = normalize(conjugate(b.pose.rotation) * (a.pose.rotation * definition.frames[0]));
    return definition;
}

/// By more than a tenth of the thickness of a part of the first, which is dynamic.
bool overlap(const PhysicsWorld& world, const Body& body, BodyId other) {
    return std::ranges::any_of(body.geometry.parts, [&](const ChildShape& part) {
        BodyManifold deepest[1];
        const auto is_deep = [&](const ContactPoint& point) { return point.separation < -0.1F * part.thickness; };
        return world.find_contacts(part.shape, body.pose_of(part), 0, deepest, {},
                                   [&](BodyId id) { return id == other; }) != 0 &&
               std::ranges::any_of(std::span(deepest[0].points, deepest[0].point_count), is_deep);
    });
}

void wake_bodies_of(World& world, const Joint& joint) {
    for (const std::uint32_t slot : joint.link.bodies)
        if (world.bodies[slot].is_dynamic()) wake_island(world, slot);
}

} // namespace

namespace physics_detail {

void link_joint(World& world, std::uint32_t joint) {
    for (std::uint32_t side = 0; side < 2; ++side)
        link_in(world.joints, joint, side, world.bodies[world.joints[joint].link.bodies[side]].joints);
}

void unlink_joint(World& world, std::uint32_t joint) {
    for (std::uint32_t side = 0; side < 2; ++side)
        link_out(world.joints, joint, side, world.bodies[world.joints[joint].link.bodies[side]].joints);
}

void remove_joint(World& world, std::uint32_t joint) {
    unlink_joint(world, joint);
    world.changed_joints.note(joint);
    world.joints.remove(joint);
}

JointFrames frames_of(const World& world, const Joint& joint) {
    const Body &a = world.bodies[joint.link.bodies[0]], &b = world.bodies[joint.link.bodies[1]];
    const JointDefinition& definition = joint.definition;
    const auto arm_of = [](const Body& body, DVec3 anchor) {
        // Only a long one needs the precision.
        return dot(anchor, anchor) < 16 ? to_double(rotate(body.pose.rotation, to_float(anchor)))
                                        : rotation_matrix(to_double(body.pose.rotation)) * anchor;
    };
    const DVec3 arm_a = arm_of(a, definition.anchors[0]), arm_b = arm_of(b, definition.anchors[1]);
    return {{to_float(arm_a), to_float(arm_b)},
            to_float((b.centre + arm_b) - (a.centre + arm_a)),
            {a.pose.rotation * definition.frames[0], b.pose.rotation * definition.frames[1]}};
}

} // namespace physics_detail

Result<JointId> PhysicsWorld::add_joint(const JointOptions& options) {
    World& world = *world_;
    const BodyId a = options.body_a ? options.body_a : set_body, b = options.body_b ? options.body_b : set_body;
    DRFT_TRY(check_body(world, a));
    DRFT_TRY(check_body(world, b));
    if (a == b) return Error(ErrorCode::invalid_argument, "a joint needs two different bodies, or one and the world");
    if (!world.bodies[a.index].is_dynamic() && !world.bodies[b.index].is_dynamic())
        return Error(ErrorCode::invalid_argument, "a joint needs a dynamic body, and neither of these is");
    DRFT_TRY(check_vector(to_double(options.axis), "a joint's axis"));
    if (options.axis == Vec3{}) return Error(ErrorCode::invalid_argument, "a joint's axis is zero");

    Joint joint;
    joint.link.bodies[0] = a.index;
    joint.link.bodies[1] = b.index;
    joint.serial = world.next_serial;
    joint.definition = make_definition(options, world.bodies[a.index], world.bodies[b.index], b == set_body);
    DRFT_TRY(check(joint.definition));
    if (const JointLayout layout(joint.definition); layout.is_pinned() && a != set_body && b != set_body) {
        const Body &first = world.bodies[a.index], &second = world.bodies[b.index];
        const bool a_is_thinner =
            first.is_dynamic() && (!second.is_dynamic() || first.geometry.thickness <= second.geometry.thickness);
        joint.holds_overlap = layout.is_weld() || overlap(*this, a_is_thinner ? first : second, a_is_thinner ? b : a);
    }
    if (!world.joints.reserve_one() || !world.changed_joints.reserve(world.joints.size() + std::size_t{1}))
        return out_of_memory("a joint");
    ++world.next_serial;
    const std::uint32_t index = world.joints.add(joint);
    link_joint(world, index);
    world.changed_joints.note(index);
    wake_bodies_of(world, joint);
    return JointId{index, world.joints.generation(index)};
}

Status PhysicsWorld::remove_joint(JointId joint) {
    DRFT_TRY(check_joint(*world_, joint));
    wake_bodies_of(*world_, world_->joints[joint.index]);
    physics_detail::remove_joint(*world_, joint.index);
    return {};
}

Status PhysicsWorld::list_joints(Array<JointId>& joints, BodyId of_body) const {
    const World& world = *world_;
    if (of_body) DRFT_TRY(check_body(world, of_body));
    if (!joints.reserve(of_body ? world.bodies[of_body.index].joints.count : world.joints.count()))
        return out_of_memory("a list of joints");
    joints.clear();
    const auto list = [&](std::uint32_t index, std::uint32_t = 0) {
        if (world.joints.is_live(index)) joints.push_back_reserved({index, world.joints.generation(index)});
    };
    if (of_body) for_each_linked(world.joints, world.bodies[of_body.index].joints, list);
    for (std::uint32_t index = 0; !of_body && index < world.joints.size(); ++index) list(index);
    std::ranges::sort(joints, {}, &JointId::index);
    return {};
}

bool PhysicsWorld::holds(JointId joint) const {
    return world_->joints.holds(joint);
}

Result<JointState> PhysicsWorld::state(JointId joint_id) const {
    DRFT_TRY(check_joint(*world_, joint_id));
    const Joint& joint = world_->joints[joint_id.index];
    return JointState{joint.broken, joint.forces.impulse, main_position(joint.definition, frames_of(*world_, joint))};
}

Status PhysicsWorld::set_motor(JointId joint_id, JointMotor motor) {
    DRFT_TRY(check_joint(*world_, joint_id));
    Joint& joint = world_->joints[joint_id.index];
    JointDefinition definition = joint.definition;
    definition.motor = motor;
    DRFT_TRY(check(definition));
    joint.definition = definition;
    world_->changed_joints.note(joint_id.index);
    wake_bodies_of(*world_, joint);
    return {};
}

} // namespace drft
