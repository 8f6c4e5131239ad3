// Undoes what the bake did to authored physics: frames go back to nodes, and scales come out of the shapes.

#include "bake/export/physics.hpp"

#include <drft/collide/triangle_mesh.hpp>

#include "bake/mesh/operations.hpp"
#include "bake/physics/shapes.hpp"
#include "bake/scene/transform.hpp"
#include "base/internal/try.hpp"

namespace drft::bake_detail {
namespace {

using format_detail::BodyMotion;
using format_detail::no_ordinal;
using format_detail::PhysicsRecord;
using format_detail::ShapeKind;
using format_detail::ShapeRecord;
using import_detail::append;

class PhysicsExporter {
public:
    PhysicsExporter(ExportContext& context, const NodeMap& node_map, std::span<const ShapeRecord> shapes, Scene& scene)
        : context_(context), nodes_(node_map.indices), shapes_(shapes), scene_(scene), physics_(scene.physics),
          unit_(static_cast<float>(length(scene.root_transform.column(0)))),
          world_(world_transforms({.nodes = scene.nodes})) {}

    Status run(const PhysicsRecord& record) {
        for (const auto& [static_friction, friction, restitution, friction_rule, restitution_rule] : record.materials)
            physics_.materials.push_back({static_friction, friction, restitution,
                                          static_cast<SceneCombine>(friction_rule),
                                          static_cast<SceneCombine>(restitution_rule)});
        for (const PhysicsRecord::Body& body : record.bodies) {
            if (body.motion >= BodyMotion::kinematic) add_motion(body);
            for (const PhysicsRecord::Collider& collider : body.colliders) {
                DRFT_TRY_ASSIGN(const std::int32_t shape, shape_of(body, collider));
                if (shape < 0) continue;
                physics_.colliders.push_back(
                    {nodes_[collider.node], static_cast<std::uint32_t>(shape),
                     static_cast<std::int32_t>(collider.material), filter_of(collider, record.systems),
                     collider.trigger == no_ordinal ? -1 : static_cast<std::int32_t>(nodes_[collider.trigger])});
            }
        }
        for (const PhysicsRecord::Joint& joint : record.joints) add_joint(joint);
        return {};
    }

private:
    void add_motion(const PhysicsRecord::Body& body) {
        const DMat4 stretch = RigidFrame::stored(body).inverse().matrix() * world_[nodes_[body.node]];
        const Vec3 signs = axis_signs(stretch);
        SceneBody motion = {.node = nodes_[body.node],
                            .kinematic = body.motion == BodyMotion::kinematic,
                            .inertia_rotation = mirrored(normalize(body.inertia_rotation), signs),
                            .linear_velocity = body.linear_velocity * signs * unit_,
                            .angular_velocity = body.angular_velocity * signs * (signs.x * signs.y * signs.z),
                            .gravity_scale = body.gravity_scale};
        if ((body.stated & PhysicsRecord::Body::has_mass) != 0) motion.mass = body.mass;
        if ((body.stated & PhysicsRecord::Body::has_centre) != 0 && is_invertible(stretch))
            motion.centre = to_float(transform_direction(inverse(stretch), to_double(body.centre)));
        if ((body.stated & PhysicsRecord::Body::has_inertia) != 0) motion.inertia = body.inertia * (unit_ * unit_);
        physics_.bodies.push_back(motion);
    }

    static Result<TriangleSoup> triangles_of(const ShapeRecord& shape, bool& two_sided) {
        if (shape.mesh.empty()) return hull_surface(shape.hulls[0].points);
        DRFT_TRY_ASSIGN(const TriangleMesh mesh, TriangleMesh::open(std::as_bytes(shape.mesh)));
        TriangleSoup soup;
        for (std::uint32_t i = 0; i < mesh.triangle_count(); ++i) {
            const Triangle triangle = mesh.triangle(i);
            soup.positions.insert(soup.positions.end(), std::begin(triangle.corners), std::end(triangle.corners));
            two_sided |= triangle.two_sided;
        }
        soup.indices = position_remap(soup.positions);
        return soup;
    }

    /// -1 if it is left out. Colliders that share a stored shape have one stretch, so they share the exported one.
    Result<std::int32_t> shape_of(const PhysicsRecord::Body& body, const PhysicsRecord::Collider& collider) {
        const ShapeRecord& shape = shapes_[collider.shape];
        const auto [known, is_new] = exported_shapes_.emplace(collider.shape, -1);
        if (!is_new) return known->second;
        if (shape.kind <= ShapeKind::plane)
            return known->second = append(physics_.shapes,
                                          {static_cast<SceneShapeKind>(shape.kind), shape.size, shape.two_sided != 0});
        const DMat4& world = world_[nodes_[collider.node]];
        DRFT_TRY(context_.budget.charge(shape.mesh.size(), 32, "the exported colliders"));
        bool two_sided = false;
        const Result<TriangleSoup> stored =
            shape.kind == ShapeKind::generated ? TriangleSoup() : triangles_of(shape, two_sided);
        const DMat4 frame = (RigidFrame::stored(body) * RigidFrame::stored(collider)).matrix();
        TriangleSoup soup;
        if (!stored || stored->indices.empty() || !is_invertible(world) ||
            !soup.append(*stored, inverse(world) * frame, "a collider")) {
            context_.dropped.insert(shape.kind == ShapeKind::generated ? "the collision of meshes that move"
                                                                       : "a collider that is damaged or flattened");
            return -1;
        }
        MeshData mesh;
        mesh.positions = std::move(soup.positions);
        mesh.indices = std::move(soup.indices);
        mesh.compact();
        ScenePrimitive primitive = {std::move(mesh.indices), std::move(mesh.positions)};
        primitive.material = append(scene_.materials, {.name = "collider", .double_sided = two_sided});
        const auto piece = static_cast<std::uint32_t>(append(scene_.meshes, {.primitives = {std::move(primitive)}}));
        return known->second =
                   append(physics_.shapes, {.kind = static_cast<SceneShapeKind>(shape.kind), .pieces = {{piece}}});
    }

    std::int32_t filter_of(const PhysicsRecord::Collider& collider, std::span<const PhysicsRecord::System> systems) {
        if (collider.layer == 1 && collider.mask == UINT32_MAX) return -1;
        const auto [known, is_new] = filters_.emplace(std::pair(collider.layer, collider.mask), 0);
        if (!is_new) return known->second;
        const auto names_in = [&](std::uint32_t bits) {
            std::vector<std::string> names;
            for (std::size_t i = 0; i < systems.size(); ++i)
                if ((bits >> (i + 1) & 1) != 0) names.emplace_back(systems[i].name);
            return names;
        };
        SceneFilter filter = {names_in(collider.layer)};
        // The draft allows one of the two lists, and no empty one. The last bit tells which was authored.
        if (collider.mask >> 31 != 0 || names_in(collider.mask).empty())
            filter.refused = names_in(~collider.mask);
        else
            filter.admitted = names_in(collider.mask);
        return known->second = append(physics_.filters, std::move(filter));
    }

    void add_joint(const PhysicsRecord::Joint& stored) {
        SceneJoint joint = {nodes_[stored.a.node], nodes_[stored.b.node], stored.collides != 0};
        for (const auto& [axes, lower, upper, stiffness, damping] : stored.limits) {
            const bool angular = axes > PhysicsRecord::Limit::linear_axes;
            const float metres = angular ? 1 : unit_;
            joint.limits.push_back({angular, static_cast<std::uint8_t>(angular ? axes >> 3 : axes), lower * metres,
                                    upper * metres, stiffness, damping});
        }
        for (const auto& [axis, per_mass, max_force, position, speed, stiffness, damping] : stored.drives) {
            const float metres = axis >= 3 ? 1 : unit_;
            joint.drives.push_back({axis >= 3, static_cast<std::uint8_t>(axis % 3), per_mass != 0, max_force,
                                    position * metres, speed * metres, stiffness, damping});
        }
        physics_.joints.push_back(std::move(joint));
    }

    ExportContext& context_;
    std::span<const std::uint32_t> nodes_; ///< The scene's, by the file's.
    std::span<const ShapeRecord> shapes_;
    Scene& scene_;
    ScenePhysics& physics_;
    float unit_; ///< Metres in one of the file's.
    const std::vector<DMat4> world_;
    std::map<std::uint32_t, std::int32_t> exported_shapes_;
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::int32_t> filters_;
};

} // namespace

Status export_physics(ExportContext& context, const Asset& asset, const NodeMap& node_map, Scene& scene) {
    const std::span<const PhysicsRecord> records = context.records<PhysicsRecord>(asset);
    if (records.empty()) return {};
    const std::span<const ShapeRecord> shapes = context.records<ShapeRecord>(asset);
    if (check_physics(records, node_map.indices.size(), shapes.size()) && check_shapes(shapes))
        return PhysicsExporter(context, node_map, shapes, scene).run(records[0]);
    context.dropped.insert("the bodies, which are damaged");
    return {};
}

} // namespace drft::bake_detail
