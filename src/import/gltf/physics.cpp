// The drafts KHR_physics_rigid_bodies and KHR_implicit_shapes. What breaks their schemas is refused, and what they
// allow and the scene cannot hold is dropped with a note.

#include "import/gltf/sections.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace drft::import_detail::gltf {
namespace {

constexpr std::string_view rigid_bodies = "KHR_physics_rigid_bodies";

float read_amount(const Json& json, float absent) {
    if (!json) return absent;
    if (json.real(0) < 0) json.refuse("is negative");
    return json.real(0);
}

Vec3 read_amounts(const Json& json, Vec3 absent) {
    const Vec3 amounts = read_vector(json, absent);
    if (max_component(-amounts) > 0) json.refuse("has a negative number");
    return amounts;
}

/// Whether it is the second.
bool read_choice(const Json& json, std::string_view first, std::string_view second) {
    if (json.text() != first && json.text() != second)
        json.refuse(("is not \"" + std::string(first) + "\" or \"" + std::string(second) + '"').c_str());
    return json.text() == second;
}

/// None for a type that the draft does not define.
std::optional<SceneShape> read_implicit_shape(const Json& json) {
    const std::string_view type = json["type"].text();
    const Json sizes = json[type];
    if (type == "box") return SceneShape{SceneShapeKind::box, read_amounts(sizes["size"], {1, 1, 1})};
    if (type == "sphere") return SceneShape{SceneShapeKind::sphere, Vec3{1, 1, 1} * read_amount(sizes["radius"], 0.5F)};
    if (type == "plane")
        return SceneShape{SceneShapeKind::plane,
                          {read_amount(sizes["sizeX"], INFINITY), 0, read_amount(sizes["sizeZ"], INFINITY)},
                          sizes["doubleSided"].flag()};
    if (type != "capsule" && type != "cylinder") return {};
    return SceneShape{type == "capsule" ? SceneShapeKind::capsule : SceneShapeKind::cylinder,
                      {read_amount(sizes["radiusBottom"], 0.25F), read_amount(sizes["height"], 0.5F),
                       read_amount(sizes["radiusTop"], 0.25F)}};
}

SceneCombine read_combine(const Json& json) {
    constexpr std::string_view names[] = {"", "multiply", "maximum", "minimum", "average"};
    const auto found = std::ranges::find(names, json.text());
    if (found == std::end(names)) json.refuse("is not average, minimum, maximum or multiply");
    return static_cast<SceneCombine>(found - names);
}

SceneFilter read_filter(const Json& json) {
    const auto names = [](const Json& list) {
        std::vector<std::string> read;
        for (const Json& name : list.items()) read.emplace_back(name.text());
        return read;
    };
    const Json admitted = json["collideWithSystems"];
    return {names(json["collisionSystems"]), admitted ? std::optional(names(admitted)) : std::nullopt,
            names(json["notCollideWithSystems"])};
}

SceneBody read_motion(const Json& json, std::uint32_t node) {
    SceneBody body = {.node = node,
                      .kinematic = json["isKinematic"].flag(),
                      .inertia_rotation = to_float(normalize(read_vector(json["inertiaOrientation"], DQuat()))),
                      .linear_velocity = read_vector(json["linearVelocity"], Vec3()),
                      .angular_velocity = read_vector(json["angularVelocity"], Vec3()),
                      .gravity_scale = json["gravityFactor"].real(1)};
    if (const Json mass = json["mass"]) body.mass = read_amount(mass, 0);
    if (const Json centre = json["centerOfMass"]) body.centre = read_vector(centre, Vec3());
    if (const Json inertia = json["inertiaDiagonal"]) body.inertia = read_amounts(inertia, {});
    return body;
}

SceneJoint::Limit read_limit(const Json& json) {
    const Json linear = json["linearAxes"], angular = json["angularAxes"];
    SceneJoint::Limit limit = {.angular = !linear,
                               .stiffness = read_amount(json["stiffness"], INFINITY),
                               .damping = read_amount(json["damping"], 0)};
    for (const Json& axis : (linear ? linear : angular).items())
        limit.axes = static_cast<std::uint8_t>(limit.axes | 1U << axis.index(3));
    if (limit.axes == 0 || (linear && angular)) json.refuse("has one that does not name linear or else angular axes");
    if (const Json lower = json["min"]) limit.lower = lower.real(0);
    if (const Json upper = json["max"]) limit.upper = upper.real(0);
    if (limit.lower > limit.upper) json["min"].refuse("is above its max");
    return limit;
}

SceneJoint::Drive read_drive(const Json& json) {
    return {.angular = read_choice(json["type"], "linear", "angular"),
            .axis = static_cast<std::uint8_t>(json["axis"].index(3)),
            .per_mass = read_choice(json["mode"], "force", "acceleration"),
            .max_force = read_amount(json["maxForce"], INFINITY),
            .position = json["positionTarget"].real(0),
            .speed = json["velocityTarget"].real(0),
            .stiffness = read_amount(json["stiffness"], 0),
            .damping = read_amount(json["damping"], 0)};
}

class PhysicsReader {
public:
    PhysicsReader(const Document& document, const NodePlaces& places)
        : document_(document), context_(document.context), physics_(context_.scene.physics), places_(places),
          nodes_(document.root["nodes"].items()), compounds_(nodes_.size(), -1) {}

    void run() {
        const Json extensions = document_.root["extensions"], shared = extensions[rigid_bodies];
        std::vector<std::optional<SceneShape>> shapes;
        read_list("shape", extensions["KHR_implicit_shapes"]["shapes"], shapes, read_implicit_shape);
        for (const std::optional<SceneShape>& shape : shapes)
            implicit_shapes_.push_back(shape ? append(physics_.shapes, *shape) : -1);
        read_list("physics material", shared["physicsMaterials"], physics_.materials,
                  [&](const Json& json) { return read_material(json); });
        read_list("collision filter", shared["collisionFilters"], physics_.filters, read_filter);
        read_list("physics joint", shared["physicsJoints"], joints_, [](const Json& json) {
            SceneJoint joint;
            for (const Json& limit : json["limits"].items()) joint.limits.push_back(read_limit(limit));
            for (const Json& drive : json["drives"].items()) joint.drives.push_back(read_drive(drive));
            return joint;
        });

        // In the scene's order, a compound trigger comes before its parts.
        std::map<std::int32_t, std::size_t> order;
        for (std::size_t i = 0; i < nodes_.size(); ++i)
            if (places_[i] >= 0 && within("node", i, [&] { return physics_of(i); })) order[places_[i]] = i;
        for (const auto& entry : order) within("node", entry.second, [&] { read_node_physics(entry.second); });
    }

private:
    Json physics_of(std::size_t node) const { return nodes_[node]["extensions"][rigid_bodies]; }

    ScenePhysicsMaterial read_material(const Json& json) const {
        const float restitution = read_amount(json["restitution"], 0);
        if (restitution > 1) context_.drop("the part of a restitution that is above 1");
        return {read_amount(json["staticFriction"], 0.6F), read_amount(json["dynamicFriction"], 0.6F),
                std::min(restitution, 1.0F), read_combine(json["frictionCombine"]),
                read_combine(json["restitutionCombine"])};
    }

    /// The meshes at and under a node, in that node's own space. The nodes are known to form a forest.
    std::vector<SceneShape::Piece> gather_pieces(std::size_t top) const {
        std::vector<SceneShape::Piece> pieces;
        for (std::vector<std::pair<std::size_t, DMat4>> waiting = {{top, {}}}; !waiting.empty();) {
            const auto [index, transform] = waiting.back();
            waiting.pop_back();
            const Json& json = nodes_[index];
            document_.charge(1, sizeof(SceneShape::Piece), "the meshes of colliders");
            if (const Json mesh = json["mesh"]) {
                pieces.push_back({static_cast<std::uint32_t>(mesh.index(context_.scene.meshes.size())), transform,
                                  read_weights(json["weights"])});
                if (json["skin"] || json["extensions"]["EXT_mesh_gpu_instancing"])
                    context_.drop("the skin or instances of a collider's mesh");
            }
            for (const Json& entry : json["children"].items()) {
                const std::size_t child = entry.index(nodes_.size());
                SceneNode node;
                read_transform(nodes_[child], node);
                waiting.emplace_back(child, transform * local_transform(node));
            }
        }
        return pieces;
    }

    /// -1 if it cannot be read. Later drafts name a mesh in place of a node.
    std::int32_t read_geometry(const Json& json) {
        const Json shape = json["shape"], node = json["node"], mesh = json["mesh"];
        if (shape) return implicit_shapes_[shape.index(implicit_shapes_.size())];
        if (!node && !mesh) return -1;
        const SceneShapeKind kind = json["convexHull"].flag() ? SceneShapeKind::hull : SceneShapeKind::mesh;
        const std::size_t index = node ? node.index(nodes_.size()) : mesh.index(context_.scene.meshes.size());
        const auto [entry, is_new] = mesh_shapes_.emplace(std::tuple(kind, !node, index), 0);
        if (is_new)
            entry->second =
                append(physics_.shapes,
                       {.kind = kind,
                        .pieces = node ? gather_pieces(index)
                                       : std::vector<SceneShape::Piece>{{static_cast<std::uint32_t>(index)}}});
        return entry->second;
    }

    void add_collider(const Json& json, std::uint32_t node, std::int32_t trigger) {
        const std::int32_t shape = read_geometry(json["geometry"]);
        if (shape < 0) return context_.drop("a collider or trigger whose geometry is of an unknown kind");
        physics_.colliders.push_back({node, static_cast<std::uint32_t>(shape),
                                      optional_index(json["physicsMaterial"], physics_.materials.size()),
                                      optional_index(json["collisionFilter"], physics_.filters.size()), trigger});
    }

    void read_node_physics(std::size_t index) {
        const Json json = physics_of(index);
        const auto node = static_cast<std::uint32_t>(places_[index]);
        if (const Json motion = json["motion"]) physics_.bodies.push_back(read_motion(motion, node));
        if (const Json collider = json["collider"]) add_collider(collider, node, -1);
        if (const Json trigger = json["trigger"]) {
            const std::int32_t owner = compounds_[index] >= 0 ? compounds_[index] : places_[index];
            for (const Json& part : trigger["nodes"].items()) compounds_[part.index(nodes_.size())] = owner;
            if (!trigger["nodes"] || trigger["geometry"]) add_collider(trigger, node, owner);
        }
        const Json link = json["joint"];
        if (!link) return;
        const SceneJoint& described = joints_[link["joint"].index(joints_.size())];
        const std::int32_t connected = places_[link["connectedNode"].index(nodes_.size())];
        if (connected < 0) return context_.drop("a joint to a node outside the scene");
        document_.charge(described.limits.size() + described.drives.size(), 2 * sizeof(SceneJoint::Drive), "joints");
        physics_.joints.push_back({node, static_cast<std::uint32_t>(connected), link["enableCollision"].flag(),
                                   described.limits, described.drives});
    }

    const Document& document_;
    ImportContext& context_;
    ScenePhysics& physics_;
    const NodePlaces& places_;
    const std::vector<Json> nodes_;
    std::vector<std::int32_t> compounds_; ///< For each of the file's nodes, the scene's trigger that lists it, or -1.
    std::vector<std::int32_t> implicit_shapes_;
    std::map<std::tuple<SceneShapeKind, bool, std::size_t>, std::int32_t> mesh_shapes_;
    std::vector<SceneJoint> joints_; ///< With no nodes yet.
};

} // namespace

void read_physics(const Document& document, const NodePlaces& places) {
    PhysicsReader(document, places).run();
}

} // namespace drft::import_detail::gltf
