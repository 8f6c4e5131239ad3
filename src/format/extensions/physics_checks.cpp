#include "format/container/faults.hpp"
#include "format/internal/physics_records.hpp"

#include <algorithm>

namespace drft::format_detail {
namespace {

using Physics = PhysicsRecord;

Status check_place_in(const char* key, std::uint32_t index, std::size_t count) {
    return index < count ? Status() : malformed("%s: there is no %s %u, of the file's %zu", key, key, index, count);
}

/// They may be infinite.
Status check_not_negative(const char* key, std::initializer_list<float> values) {
    const bool holds = std::ranges::all_of(values, [](float value) { return value >= 0; });
    return holds ? Status() : malformed("%s: it is negative, or not a number", key);
}

Status check_amounts(const char* key, std::initializer_list<float> values) {
    DRFT_TRY(check_finite_floats(key, values));
    return check_not_negative(key, values);
}

Status check_frame(const auto& placed, std::size_t node_count) {
    DRFT_TRY(check_place_in("node", placed.node, node_count));
    DRFT_TRY(check_finite("position", placed.position));
    return check_finite("rotation", placed.rotation);
}

Status check_physics_material(const Physics::Material& material) {
    DRFT_TRY(check_amounts("staticFriction", {material.static_friction}));
    DRFT_TRY(check_amounts("friction", {material.friction}));
    if (!(material.restitution >= 0 && material.restitution <= 1))
        return malformed("restitution: it is not from 0 to 1");
    if (material.friction_rule > Combine::average) return malformed("frictionRule: there is no such rule");
    return material.restitution_rule > Combine::average ? malformed("restitutionRule: there is no such rule")
                                                        : Status();
}

Status check_motion(const Physics::Body& body) {
    if (body.motion > BodyMotion::dynamic) return malformed("motion: there is no such motion");
    DRFT_TRY(check_amounts("mass", {body.mass}));
    DRFT_TRY(check_finite("centre", body.centre));
    DRFT_TRY(check_amounts("inertia", {body.inertia.x, body.inertia.y, body.inertia.z}));
    DRFT_TRY(check_finite("inertiaRotation", body.inertia_rotation));
    DRFT_TRY(check_finite("linearVelocity", body.linear_velocity));
    DRFT_TRY(check_finite("angularVelocity", body.angular_velocity));
    return check_finite("gravityScale", body.gravity_scale);
}

Status check_limit(const Physics::Limit& limit) {
    if (limit.axes == 0 ||
        ((limit.axes & ~Physics::Limit::linear_axes) != 0 && (limit.axes & ~Physics::Limit::angular_axes) != 0))
        return malformed("axes: %u is not some of the linear or some of the angular ones", limit.axes);
    if (!(limit.lower <= limit.upper)) return malformed("lower: it is not at or below upper");
    DRFT_TRY(check_not_negative("stiffness", {limit.stiffness}));
    return check_amounts("damping", {limit.damping});
}

Status check_drive(const Physics::Drive& drive) {
    if (drive.axis > 5) return malformed("axis: it is %u, and not 0 to 5", drive.axis);
    DRFT_TRY(check_not_negative("maxForce", {drive.max_force}));
    DRFT_TRY(check_finite("position", drive.position));
    DRFT_TRY(check_finite("speed", drive.speed));
    DRFT_TRY(check_amounts("stiffness", {drive.stiffness}));
    return check_amounts("damping", {drive.damping});
}

Status check_physics_record(const Physics& physics, std::size_t node_count, std::size_t shape_count) {
    DRFT_TRY(check_each("materials", physics.materials, check_physics_material));
    if (physics.systems.size() > Physics::max_systems)
        return malformed("systems: there are %zu, and may be %zu", physics.systems.size(), Physics::max_systems);
    const auto check_collider = [&](const Physics::Collider& collider) -> Status {
        DRFT_TRY(check_frame(collider, node_count));
        if (collider.material != no_ordinal)
            DRFT_TRY(check_place_in("material", collider.material, physics.materials.size()));
        if (collider.trigger != no_ordinal) DRFT_TRY(check_place_in("trigger", collider.trigger, node_count));
        return check_place_in("shape", collider.shape, shape_count);
    };
    DRFT_TRY(check_each("bodies", physics.bodies, [&](const Physics::Body& body) -> Status {
        DRFT_TRY(check_frame(body, node_count));
        if (&body != physics.bodies.data() && (&body - 1)->node >= body.node)
            return malformed("node: it does not come after that of the body before");
        DRFT_TRY(check_motion(body));
        return check_each("colliders", body.colliders, check_collider);
    }));
    const auto check_attachment = [&](const Physics::Attachment& side) -> Status {
        if (side.body != no_ordinal) DRFT_TRY(check_place_in("body", side.body, physics.bodies.size()));
        return check_frame(side, node_count);
    };
    return check_each("joints", physics.joints, [&](const Physics::Joint& joint) -> Status {
        DRFT_TRY(under(check_attachment(joint.a), "a"));
        DRFT_TRY(under(check_attachment(joint.b), "b"));
        DRFT_TRY(check_each("limits", joint.limits, check_limit));
        return check_each("drives", joint.drives, check_drive);
    });
}

} // namespace

Status check_physics(std::span<const PhysicsRecord> records, std::size_t node_count, std::size_t shape_count) {
    DRFT_TRY(check_length("physics", records.size(), 1));
    return under(check_physics_record(records[0], node_count, shape_count), "physics", 0);
}

Status check_shapes(std::span<const ShapeRecord> shapes) {
    return check_each("shapes", shapes, [](const ShapeRecord& shape) -> Status {
        if (shape.kind > ShapeKind::generated) return malformed("kind: there is no such kind");
        DRFT_TRY(check_not_negative("size", {shape.size.x, shape.size.y, shape.size.z}));
        if (shape.kind != ShapeKind::plane) DRFT_TRY(check_finite("size", shape.size));
        DRFT_TRY(check_amounts("scale", {shape.scale.x, shape.scale.y, shape.scale.z}));
        if (shape.kind >= ShapeKind::plane && shape.hulls.empty() && shape.mesh.empty())
            return malformed("hulls: a shape of its kind needs some, or a mesh");
        return check_each("hulls", shape.hulls, [](const ShapeRecord::Hull& hull) -> Status {
            if (hull.points.empty() || hull.points.size() > ShapeRecord::max_hull_points)
                return malformed("points: there are %zu, and not 1 to 64", hull.points.size());
            DRFT_TRY(check_amounts("radius", {hull.radius}));
            return check_finite("points", hull.points);
        });
    });
}

} // namespace drft::format_detail
