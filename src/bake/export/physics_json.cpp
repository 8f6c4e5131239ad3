#include "bake/export/physics_json.hpp"

#include "bake/export/gltf_members.hpp"

#include <cmath>

namespace drft::bake_detail {
namespace {

constexpr const char* bodies_extension = "KHR_physics_rigid_bodies";
constexpr const char* shapes_extension = "KHR_implicit_shapes";

/// The draft leaves out what is unbounded.
void put_if_finite(JsonWriter& json, const char* key, float value) {
    if (std::isfinite(value)) json.member(key, value);
}

void put_shape(JsonWriter& json, const SceneShape& shape) {
    constexpr const char* types[] = {"sphere", "box", "capsule", "cylinder", "plane"};
    const char* const type = types[static_cast<std::size_t>(shape.kind)];
    json.member("type", type);
    json.object(type, [&] {
        if (shape.kind == SceneShapeKind::sphere) return json.member("radius", shape.size.x);
        if (shape.kind == SceneShapeKind::box) return json.member("size", shape.size);
        if (shape.kind == SceneShapeKind::plane) {
            put_if_finite(json, "sizeX", shape.size.x);
            put_if_finite(json, "sizeZ", shape.size.z);
            return json.member("doubleSided", shape.two_sided);
        }
        json.member("height", shape.size.y);
        json.member("radiusBottom", shape.size.x);
        json.member("radiusTop", shape.size.z);
    });
}

void put_physics_material(JsonWriter& json, const ScenePhysicsMaterial& material) {
    constexpr const char* rules[] = {"", "multiply", "maximum", "minimum", "average"};
    json.member("staticFriction", material.static_friction);
    json.member("dynamicFriction", material.friction);
    json.member("restitution", material.restitution);
    for (const auto& [key, rule] :
         {std::pair("frictionCombine", material.friction_rule), {"restitutionCombine", material.restitution_rule}})
        if (rule != SceneCombine::unstated) json.member(key, rules[static_cast<std::size_t>(rule)]);
}

void put_filter(JsonWriter& json, const SceneFilter& filter) {
    put_values_if_any(json, "collisionSystems", filter.systems);
    if (filter.admitted) put_values_if_any(json, "collideWithSystems", *filter.admitted);
    put_values_if_any(json, "notCollideWithSystems", filter.refused);
}

void put_limit(JsonWriter& json, const SceneJoint::Limit& limit) {
    json.array(limit.angular ? "angularAxes" : "linearAxes", [&] {
        for (int axis = 0; axis < 3; ++axis)
            if ((limit.axes >> axis & 1) != 0) json.value(axis);
    });
    put_if_finite(json, "min", limit.lower);
    put_if_finite(json, "max", limit.upper);
    put_if_finite(json, "stiffness", limit.stiffness);
    if (limit.damping != 0) json.member("damping", limit.damping);
}

void put_drive(JsonWriter& json, const SceneJoint::Drive& drive) {
    json.member("type", drive.angular ? "angular" : "linear");
    json.member("mode", drive.per_mass ? "acceleration" : "force");
    json.member("axis", drive.axis);
    put_if_finite(json, "maxForce", drive.max_force);
    json.member("positionTarget", drive.position);
    json.member("velocityTarget", drive.speed);
    json.member("stiffness", drive.stiffness);
    json.member("damping", drive.damping);
}

void put_joint(JsonWriter& json, const SceneJoint& joint) {
    put_objects_if_any(json, "limits", joint.limits, put_limit);
    put_objects_if_any(json, "drives", joint.drives, put_drive);
}

void put_motion(JsonWriter& json, const SceneBody& body) {
    if (body.kinematic) json.member("isKinematic", true);
    if (body.mass) json.member("mass", *body.mass);
    if (body.centre) json.member("centerOfMass", *body.centre);
    if (body.inertia) json.member("inertiaDiagonal", *body.inertia);
    if (body.inertia) json.member("inertiaOrientation", body.inertia_rotation);
    if (body.linear_velocity != Vec3()) json.member("linearVelocity", body.linear_velocity);
    if (body.angular_velocity != Vec3()) json.member("angularVelocity", body.angular_velocity);
    if (body.gravity_scale != 1) json.member("gravityFactor", body.gravity_scale);
}

} // namespace

PhysicsJson::PhysicsJson(const ScenePhysics& physics, std::size_t first_mesh_node) : physics_(physics) {
    std::size_t implicit_count = 0;
    for (const SceneShape& shape : physics.shapes) {
        places_.push_back(shape.pieces.empty() ? implicit_count++ : first_mesh_node + node_meshes.size());
        if (!shape.pieces.empty()) node_meshes.push_back(shape.pieces[0].mesh);
    }
    for (const SceneBody& body : physics.bodies) nodes_[body.node].motion = &body;
    for (const SceneJoint& joint : physics.joints) nodes_[joint.node].joint = &joint;
    for (const SceneCollider& collider : physics.colliders) {
        (collider.trigger < 0 ? nodes_[collider.node].collider : nodes_[collider.node].trigger) = &collider;
        if (const auto owner = static_cast<std::uint32_t>(collider.trigger);
            collider.trigger >= 0 && owner != collider.node)
            nodes_[owner].trigger_parts.push_back(collider.node);
    }
    if (implicit_count != 0) extensions_used.push_back(shapes_extension);
    if (!nodes_.empty() || !physics.materials.empty()) extensions_used.push_back(bodies_extension);
}

void PhysicsJson::put_collider(JsonWriter& json, const SceneCollider& collider) const {
    const SceneShape& shape = physics_.shapes[collider.shape];
    json.object("geometry", [&] {
        json.member(shape.pieces.empty() ? "shape" : "node", places_[collider.shape]);
        if (shape.kind == SceneShapeKind::hull) json.member("convexHull", true);
    });
    put_index_if_any(json, "physicsMaterial", collider.material);
    put_index_if_any(json, "collisionFilter", collider.filter);
}

void PhysicsJson::put_node(JsonWriter& json, std::size_t node) const {
    const auto found = nodes_.find(node);
    if (found == nodes_.end()) return;
    const NodePhysics& its = found->second;
    json.object(bodies_extension, [&] {
        if (its.motion != nullptr) json.object("motion", [&] { put_motion(json, *its.motion); });
        if (its.collider != nullptr) json.object("collider", [&] { put_collider(json, *its.collider); });
        json.object_if_any("trigger", [&] {
            if (its.trigger != nullptr) put_collider(json, *its.trigger);
            put_values_if_any(json, "nodes", its.trigger_parts);
        });
        if (its.joint == nullptr) return;
        json.object("joint", [&] {
            json.member("connectedNode", its.joint->connected_node);
            json.member("joint", its.joint - physics_.joints.data());
            if (its.joint->collides) json.member("enableCollision", true);
        });
    });
}

void PhysicsJson::put_shared(JsonWriter& json) const {
    json.object_if_any(shapes_extension, [&] {
        json.array_if_any("shapes", [&] {
            for (const SceneShape& shape : physics_.shapes)
                if (shape.pieces.empty()) json.object([&] { put_shape(json, shape); });
        });
    });
    json.object_if_any(bodies_extension, [&] {
        put_objects_if_any(json, "physicsMaterials", physics_.materials, put_physics_material);
        put_objects_if_any(json, "collisionFilters", physics_.filters, put_filter);
        put_objects_if_any(json, "physicsJoints", physics_.joints, put_joint);
    });
}

} // namespace drft::bake_detail
