// A rigid body has no scale. Each node's matrix is split into a frame and a stretch, M = F S, and the stretch goes into
// the shapes, the centres of mass and the joints' anchors.

#include "bake/physics/bodies.hpp"

#include "bake/physics/shapes.hpp"
#include "bake/scene/transform.hpp"
#include "base/internal/try.hpp"
#include "format/internal/joint_ranges.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

using format_detail::BodyMotion;
using format_detail::no_ordinal;
using Physics = format_detail::PhysicsRecord;

static_assert(static_cast<int>(SceneCombine::average) == static_cast<int>(format_detail::Combine::average) &&
              static_cast<int>(SceneCombine::multiply) == static_cast<int>(format_detail::Combine::multiply));

void place(auto& record, const RigidFrame& frame) {
    record.position = to_float(frame.position);
    record.rotation = to_float(frame.rotation);
}

class BodyBaker {
public:
    BodyBaker(BakeContext& context, const MeshLayout& layout, const BodyOwners& owners, const ScenePhysics& physics,
              std::span<const SceneMaterial> materials)
        : context_(context), layout_(layout), graph_(layout.graph), owners_(owners), physics_(physics),
          frames_(rigid_frames(graph_.nodes, graph_.world)), shapes_(context, layout, materials) {}

    Result<BakedBodies> run(BakeCollider collider) {
        for (const SceneBody& body : physics_.bodies) colliders_[body.node];
        for (const SceneFilter& filter : physics_.filters) filters_.push_back(bits_of(filter));
        for (const SceneCollider& authored : physics_.colliders)
            if (const Status added = add_authored(authored); !added)
                return added.error().within("node %s", Quoted(graph_.nodes[authored.node].name).c_str());
        DRFT_TRY(add_generated(collider));
        for (const SceneJoint& joint : physics_.joints)
            for (const std::uint32_t node : {joint.node, joint.connected_node})
                if (owners_.owners[node] >= 0) colliders_[static_cast<std::uint32_t>(owners_.owners[node])];
        if (colliders_.empty()) return BakedBodies();
        if (!physics_.bodies.empty() && (collider == BakeCollider::box || collider == BakeCollider::hull))
            context_.note(SceneNoteKind::warning,
                          "the generated hulls take in the authored bodies as they rest; use --collider mesh or none");

        for (const auto& [node, colliders] : colliders_) bodies_.push_back(body_at(node, colliders));
        std::vector<Physics::Joint> joints;
        joints.reserve(physics_.joints.size());
        for (const SceneJoint& joint : physics_.joints) joints.push_back(joint_of(joint));
        std::vector<Physics::Material> materials;
        materials.reserve(physics_.materials.size());
        for (const auto& [static_friction, friction, restitution, friction_rule, restitution_rule] : physics_.materials)
            materials.push_back({static_friction, friction, restitution,
                                 static_cast<format_detail::Combine>(friction_rule),
                                 static_cast<format_detail::Combine>(restitution_rule)});
        const std::vector<Physics> records = {{materials, systems_, bodies_, joints}};
        if (const Status checked = check_physics(records, graph_.nodes.size(), shapes_.records.size()); !checked)
            return checked.error().within("its physics");
        BakedBodies baked = {{}, bodies_.size(), joints.size(), shapes_.generated_triangles, shapes_.generated_frames};
        DRFT_TRY(add_records(baked.chunks, records));
        DRFT_TRY(add_records(baked.chunks, shapes_.records));
        return baked;
    }

private:
    struct Filter {
        std::uint32_t layer = 1, mask = UINT32_MAX;
    };

    std::uint32_t bits_of(std::span<const std::string> names) {
        std::uint32_t bits = 0;
        for (const std::string& name : names) {
            const auto number =
                static_cast<std::size_t>(std::ranges::find(systems_, name, &Physics::System::name) - systems_.begin());
            if (number == Physics::max_systems) {
                context_.note(SceneNoteKind::dropped, "dropped a use of a collision system after the first 31");
                continue;
            }
            if (number == systems_.size()) systems_.push_back({name});
            bits |= 2U << number;
        }
        return bits;
    }

    Filter bits_of(const SceneFilter& filter) {
        const std::uint32_t layer = bits_of(filter.systems);
        const std::uint32_t admitted = filter.admitted ? bits_of(*filter.admitted) | 1 : UINT32_MAX;
        return {layer != 0 ? layer : 1, admitted & ~bits_of(filter.refused)};
    }

    DMat4 stretch_of(std::uint32_t node) const { return frames_[node].inverse().matrix() * graph_.world[node]; }

    bool is_dynamic(std::int32_t owner) const {
        const SceneBody* const motion = owner < 0 ? nullptr : owners_.motions[to_index(owner)];
        return motion != nullptr && !motion->kinematic;
    }

    /// False, with a note, for a node that rests at a scale of 0.
    bool can_collide(std::uint32_t node) {
        if (graph_.to_rest.contains(node)) {
            context_.note(SceneNoteKind::dropped,
                          "dropped the collision of a node that a clip grows from a scale of 0");
            return false;
        }
        if (graph_.rescaled[node])
            context_.note(
                SceneNoteKind::warning,
                "a clip scales a node, or turns it under an uneven scale; its collision keeps its resting size");
        return true;
    }

    void add_collider(std::uint32_t body_node, Physics::Collider collider) {
        if (collider.shape == no_ordinal) return;
        if (collider.node != body_node) place(collider, frames_[body_node].inverse() * frames_[collider.node]);
        colliders_[body_node].push_back(collider);
    }

    Status add_authored(const SceneCollider& authored) {
        const std::uint32_t node = authored.node;
        if (!can_collide(node)) return {};
        const std::int32_t owner = owners_.owners[node];
        for (std::int32_t i = static_cast<std::int32_t>(node); is_dynamic(owner) && i != owner;
             i = graph_.nodes[to_index(i)].parent)
            if (graph_.displaced[to_index(i)]) {
                context_.note(SceneNoteKind::dropped, "dropped the animation of a collider within a dynamic body");
                break;
            }
        DMat4 stretch = stretch_of(node);
        stretch.m[12] = stretch.m[13] = stretch.m[14] = 0;
        DRFT_TRY_ASSIGN(const std::uint32_t shape, shapes_.add_authored(physics_.shapes[authored.shape], stretch,
                                                                        is_dynamic(owner) || authored.trigger >= 0));
        const Filter filter = authored.filter < 0 ? Filter() : filters_[to_index(authored.filter)];
        const std::int32_t body = owner >= 0 ? owner : authored.trigger;
        add_collider(body >= 0 ? static_cast<std::uint32_t>(body) : node,
                     {node, shape, static_cast<std::uint32_t>(authored.material), filter.layer, filter.mask,
                      static_cast<std::uint32_t>(authored.trigger)});
        return {};
    }

    /// One collider for each copy of a hull, and one for all of a node's triangles.
    Status add_generated(BakeCollider collider) {
        for (std::span<const PrimitiveInstance> rest = layout_.instances; !rest.empty();) {
            const PrimitiveInstance& first = rest[0];
            const bool is_hull = first.role == CollisionRole::hull;
            std::size_t count = 1;
            while (count < rest.size() && rest[count].node == first.node && rest[count].role == first.role &&
                   rest[count].is_scenery == first.is_scenery && (!is_hull || rest[count].primitive != 0))
                ++count;
            const std::span<const PrimitiveInstance> run = std::exchange(rest, rest.subspan(count)).first(count);
            if (first.is_scenery || !(is_hull || first.wants_triangles(collider))) continue;
            if (owners_.is_authored(first.node)) {
                if (first.role != CollisionRole::none)
                    context_.note(SceneNoteKind::dropped,
                                  "dropped the collision that a mesh's name asks for, since its physics is authored");
                continue;
            }
            if (!can_collide(first.node)) continue;
            DRFT_TRY_ASSIGN(const std::uint32_t shape,
                            shapes_.add_generated(run, frames_[first.node].inverse().matrix()));
            add_collider(static_cast<std::uint32_t>(owners_.owners[first.node]), {first.node, shape});
            context_.note(SceneNoteKind::choice, "a mesh that a clip moves collides as a body, apart from the scenery");
        }
        return {};
    }

    Physics::Body body_at(std::uint32_t node, std::span<const Physics::Collider> colliders) const {
        Physics::Body body = {.node = node, .colliders = colliders};
        place(body, frames_[node]);
        const SceneBody* const motion = owners_.motions[node];
        if (motion == nullptr) {
            body.motion = owners_.owners[node] < 0 ? BodyMotion::fixed : BodyMotion::animated;
            body.stated = owners_.owners[node] < 0 ? 0 : Physics::Body::is_animated;
            return body;
        }
        const DMat4 stretch = stretch_of(node);
        const Vec3 signs = axis_signs(stretch);
        const auto unit = static_cast<float>(graph_.unit());
        body.motion = motion->kinematic ? BodyMotion::kinematic : BodyMotion::dynamic;
        body.stated = (motion->mass ? Physics::Body::has_mass : 0) | (motion->centre ? Physics::Body::has_centre : 0) |
                      (motion->inertia ? Physics::Body::has_inertia : 0);
        // A dynamic body does not go with what is above it.
        if (motion->kinematic ? graph_.is_carried[node] : graph_.displaced[node])
            body.stated |= Physics::Body::is_animated;
        body.mass = motion->mass.value_or(0);
        body.centre = to_float(transform_direction(stretch, to_double(motion->centre.value_or(Vec3()))));
        body.inertia = motion->inertia.value_or(Vec3()) * (unit * unit);
        body.inertia_rotation = mirrored(motion->inertia_rotation, signs);
        body.linear_velocity = motion->linear_velocity * signs * unit;
        body.angular_velocity = motion->angular_velocity * signs * (signs.x * signs.y * signs.z);
        body.gravity_scale = motion->gravity_scale;
        if (!motion->kinematic && motion->mass == 0.0F && motion->linear_velocity != Vec3())
            context_.note(SceneNoteKind::dropped, "dropped the velocity of a dynamic body of infinite mass");
        if (!motion->kinematic && motion->inertia == Vec3() && motion->angular_velocity != Vec3())
            context_.note(SceneNoteKind::dropped, "dropped the spin of a dynamic body of infinite inertia");
        return body;
    }

    /// A node that moves with no body is held by the nearest fixed one at or above it, if there is one.
    Physics::Attachment attachment_at(std::uint32_t node) const {
        std::int32_t holder = owners_.owners[node] >= 0 ? owners_.owners[node] : static_cast<std::int32_t>(node);
        while (holder >= 0 && !colliders_.contains(static_cast<std::uint32_t>(holder)))
            holder = graph_.nodes[to_index(holder)].parent;
        Physics::Attachment attachment = {node};
        place(attachment, holder < 0 ? frames_[node] : frames_[to_index(holder)].inverse() * frames_[node]);
        if (holder >= 0)
            attachment.body = static_cast<std::uint32_t>(
                std::ranges::lower_bound(bodies_, static_cast<std::uint32_t>(holder), {}, &Physics::Body::node) -
                bodies_.begin());
        return attachment;
    }

    Physics::Joint joint_of(const SceneJoint& joint) {
        const auto unit = static_cast<float>(graph_.unit());
        std::vector<Physics::Limit> limits;
        for (const auto& [angular, axes, lower, upper, stiffness, damping] : joint.limits) {
            const float length = angular ? 1 : unit;
            limits.push_back(
                {std::uint32_t{axes} << (angular ? 3 : 0), lower * length, upper * length, stiffness, damping});
        }
        std::vector<Physics::Drive> drives;
        unsigned driven = 0;
        for (const auto& [angular, axis, per_mass, max_force, position, speed, stiffness, damping] : joint.drives) {
            const float length = angular ? 1 : unit;
            drives.push_back({axis + (angular ? 3U : 0U), per_mass ? 1U : 0U, max_force, position * length,
                              speed * length, stiffness, damping});
            if (angular && stiffness > 0 && std::fabs(position) > 3.1416F)
                context_.note(SceneNoteKind::dropped, "dropped the whole turns in a drive's target angle");
            if ((driven >> drives.back().axis & 1) != 0)
                context_.note(SceneNoteKind::dropped, "dropped a joint's earlier drive on the same axis");
            driven |= 1U << drives.back().axis;
        }
        if (const char* loss = format_detail::JointRanges::of(limits).loss)
            context_.note(SceneNoteKind::dropped, "dropped %s", loss);
        const std::int32_t a = owners_.owners[joint.node], b = owners_.owners[joint.connected_node];
        if (a == b || (!is_dynamic(a) && !is_dynamic(b)))
            context_.note(SceneNoteKind::warning, "a joint does nothing: it needs two bodies, one of them dynamic");
        return {attachment_at(joint.node), attachment_at(joint.connected_node), joint.collides ? 1U : 0U,
                storage_.keep(std::move(limits)), storage_.keep(std::move(drives))};
    }

    BakeContext& context_;
    const MeshLayout& layout_;
    const SceneGraph& graph_;
    const BodyOwners& owners_;
    const ScenePhysics& physics_;
    const std::vector<RigidFrame> frames_;
    ShapeTable shapes_;
    RecordStorage storage_;
    std::vector<Physics::System> systems_;
    std::vector<Filter> filters_;
    std::map<std::uint32_t, std::vector<Physics::Collider>> colliders_; ///< By the node of each body.
    std::vector<Physics::Body> bodies_;
};

} // namespace

Result<BakedBodies> bake_bodies(BakeContext& context, const MeshLayout& layout, const BodyOwners& owners,
                                const ScenePhysics& physics, std::span<const SceneMaterial> materials,
                                BakeCollider collider) {
    if (physics.colliders.empty() && std::ranges::all_of(owners.owners, [](std::int32_t owner) { return owner < 0; }))
        return BakedBodies();
    return BodyBaker(context, layout, owners, physics, materials).run(collider);
}

Status draw_bare_colliders(BakeContext& context, Scene& scene) {
    constexpr float plane_reach = 10;
    const auto draws = [&](const SceneNode& node) {
        return node.mesh >= 0 && !scene.meshes[to_index(node.mesh)].primitives.empty();
    };
    if (scene.physics.colliders.empty() || !scene.splats.empty() || std::ranges::any_of(scene.nodes, draws)) return {};
    context.note(SceneNoteKind::choice, "it has nothing else to draw, so its colliders are drawn");
    for (const SceneCollider& collider : scene.physics.colliders) {
        TriangleSoup soup;
        DRFT_TRY(add_shape_surface(context, scene.physics.shapes[collider.shape], scene.meshes, {}, plane_reach, soup));
        if (soup.indices.empty()) continue;
        scene.nodes[collider.node].mesh =
            import_detail::append(scene.meshes, {.primitives = {{std::move(soup.indices), std::move(soup.positions)}}});
    }
    return {};
}

} // namespace drft::bake_detail
