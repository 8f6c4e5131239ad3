#include "engine.hpp"

#include "harness/harness.hpp"

#include <drft/collide/triangle_mesh.hpp>
#include <drft/physics/character.hpp>

#include <cmath>
#include <map>

namespace drft::bench {
namespace {

Result<ConvexShape> shape_of(const Part& part) {
    switch (part.kind) {
    case Part::Kind::sphere: return ConvexShape::sphere(part.size.x);
    case Part::Kind::box: return ConvexShape::box(part.size);
    case Part::Kind::capsule: return ConvexShape::capsule(part.size.x, part.size.y);
    default: return ConvexShape::hull(part.points);
    }
}

class Ours final : public GameEngine {
public:
    Ours(const Scene& scene, unsigned threads)
        : holds_pose_(scene.holds_pose), pool_(must(ThreadPool::create(threads - 1))),
          world_(must(PhysicsWorld::create({.gravity = {0, -scene.gravity, 0},
                                            .allow_sleep = scene.sleep,
                                            .tasks = threads > 1 ? &pool_ : nullptr}))) {}

    void add(const Assembly& assembly) override {
        const std::size_t first = bodies_.size();
        for (const BodySpec& body : assembly.bodies) bodies_.push_back(must(add_body(body)));
        for (const JointSpec& joint : assembly.joints) {
            constexpr JointKind kinds[] = {JointKind::spherical, JointKind::cone_twist, JointKind::revolute};
            const BodySpec& a = assembly.bodies[joint.a];
            JointOptions options = {.kind = kinds[static_cast<int>(joint.kind)],
                                    .body_a = bodies_[first + joint.a],
                                    .body_b = bodies_[first + joint.b],
                                    .anchor_a = rotate(to_double(conjugate(a.rotation)), joint.anchor - a.position),
                                    .axis = rotate(conjugate(a.rotation), joint.axis),
                                    .motor = {0, joint.friction_torque}};
            if (joint.kind != JointSpec::Kind::ball) options.limits = {joint.lower, joint.upper};
            if (joint.kind == JointSpec::Kind::cone) options.swing_limit = joint.cone;
            constexpr JointSpring spring = JointSpring::of_frequency(pose_hertz);
            if (holds_pose_) options.motor = {0, pose_torque, 0.0F, spring};
            const JointId id = must(world_.add_joint(options));
            if (holds_pose_ && joint.kind != JointSpec::Kind::hinge)
                must(world_.set_orientation_motor(id, {Quat{}, {}, pose_torque, spring}));
            if (!a.ghost) must(world_.ignore_pair(options.body_a, options.body_b));
        }
        for (const auto& [a, b] : assembly.exclusions) must(world_.ignore_pair(bodies_[first + a], bodies_[first + b]));
    }

    void step() override { must(world_.step(step_seconds)); }
    BodyNow body(std::size_t number) const override {
        const BodyState state = must(world_.state(bodies_[number]));
        return {state.pose, state.centre_of_mass, state.linear_velocity, !state.asleep};
    }

    std::size_t cast_rays(std::span<const Ray> paths) const override {
        std::size_t hits = 0;
        for (const Ray& path : paths) hits += world_.cast_ray(path) ? 1U : 0U;
        return hits;
    }
    std::size_t cast_shapes(const Part& shape, std::span<const Ray> paths) const override {
        const ConvexShape cast = must(shape_of(shape));
        std::size_t hits = 0;
        for (const Ray& path : paths) hits += world_.cast_shape(cast, {path.origin}, path.delta) ? 1U : 0U;
        return hits;
    }

    void save() override { must(world_.save_snapshot(saved_)); }
    void restore() override { must(world_.restore_snapshot(saved_)); }

    void add_walker(DVec3 centre) override {
        walkers_.push_back(must(Character::create(centre, {.radius = walker_radius,
                                                           .half_height = walker_half_height,
                                                           .step_height = walker_step,
                                                           .slope_cos = std::cos(walker_slope),
                                                           .max_speed = 10,
                                                           .acceleration = 1000,
                                                           .deceleration = 1000,
                                                           .gravity = world_.options().gravity.y,
                                                           .mass = walker_mass})));
    }
    DVec3 walk(std::size_t walker, Vec3 velocity) override {
        must(walkers_[walker].move(world_, step_seconds, {.velocity = velocity}));
        return walkers_[walker].position();
    }

    void add_car(const Pose& pose) override {
        cars_.push_back(must(world_.add_car({.pose = pose})));
        bodies_.push_back(must(world_.state(cars_.back())).chassis);
    }
    void drive(std::size_t car, float throttle, float steering) override {
        must(world_.drive(cars_[car], {throttle, steering}));
    }

    void add_sheet(DVec3 corner) override {
        constexpr float size = (sheet_side - 1) * sheet_spacing;
        sheets_.push_back(must(
            world_.add_cloth(ClothGrid{size, size, sheet_side, sheet_side}, {.pose = {corner, turn({1, 0, 0}, -90)}})));
    }
    std::vector<DVec3> sheet(std::size_t number) const override {
        const ClothState state = must(world_.state(sheets_[number]));
        std::vector<Vec3> offsets(state.vertex_count);
        must(world_.read_cloth(sheets_[number], offsets));
        std::vector<DVec3> points(offsets.size());
        for (std::size_t i = 0; i < points.size(); ++i) points[i] = state.origin + to_double(offsets[i]);
        return points;
    }

private:
    struct Shapes {
        std::vector<BodyPart> parts;
        std::optional<TriangleMesh> mesh;
    };

    Result<BodyId> add_body(const BodySpec& body) {
        const auto [place, is_new] = shapes_.try_emplace(body.model.get());
        Shapes& shapes = place->second;
        if (is_new) {
            for (const Part& part : body.model->parts)
                shapes.parts.push_back({must(shape_of(part)), {to_double(part.position), part.rotation}});
            if (shapes.parts.empty())
                shapes.mesh = must(TriangleMesh::build(body.model->mesh.positions, body.model->mesh.indices));
        }
        const BodyOptions options = {.kind = body.kind,
                                     .pose = {body.position, body.rotation},
                                     .linear_velocity = body.linear_velocity,
                                     .angular_velocity = body.angular_velocity,
                                     .density = body.density,
                                     .friction = body.friction,
                                     .restitution = body.restitution,
                                     .mask = body.ghost ? 0 : 0xFFFFFFFF};
        return shapes.mesh ? world_.add_body(*shapes.mesh, options) : world_.add_body(shapes.parts, options);
    }

    bool holds_pose_;
    ThreadPool pool_;
    std::map<const Model*, Shapes> shapes_;
    PhysicsWorld world_;
    std::vector<BodyId> bodies_;
    std::vector<Character> walkers_;
    std::vector<VehicleId> cars_;
    std::vector<ClothId> sheets_;
    PhysicsSnapshot saved_;
};

} // namespace

std::unique_ptr<GameEngine> make_ours(const Scene& scene, unsigned threads) {
    return std::make_unique<Ours>(scene, threads);
}

} // namespace drft::bench
