#include "subject.hpp"

#include "harness/harness.hpp"

#include <drft/collide/triangle_mesh.hpp>
#include <drft/physics/physics_world.hpp>

namespace drft::bench {
namespace {

Result<ConvexShape> shape_of(const Solid& solid) {
    switch (solid.kind) {
    case Solid::Kind::sphere: return ConvexShape::sphere(solid.size.x);
    case Solid::Kind::box: return ConvexShape::box(solid.size);
    case Solid::Kind::capsule: return ConvexShape::capsule(solid.size.x, solid.size.y);
    default: return ConvexShape::hull(solid.points);
    }
}

class Ours final : public Subject {
public:
    Ours(const Scene& scene, unsigned threads, std::size_t idle_bodies)
        : pool_(must(ThreadPool::create(threads - 1))),
          world_(must(PhysicsWorld::create({.gravity = {0, gravity, 0},
                                            .substeps = 4,
                                            .angular_damping = 0,
                                            .allow_sleep = idle_bodies > 0,
                                            .continuous = false,
                                            .tasks = &pool_}))) {
        BodyOptions ground = {.kind = BodyKind::fixed, .friction = friction};
        if (scene.ground.indices.empty()) {
            ground.pose.position = to_double(floor_centre);
            must(world_.add_body(must(ConvexShape::box(floor_half_extents)), ground));
        } else {
            mesh_ = must(TriangleMesh::build(scene.ground.positions, scene.ground.indices));
            must(world_.add_body(*mesh_, ground));
        }
        for (const Solid& solid : scene.bodies)
            bodies_.push_back(must(world_.add_body(
                must(shape_of(solid)),
                {.pose = {to_double(solid.position), solid.rotation}, .density = density, .friction = friction})));
        if (idle_bodies > 0) add_idle(idle_bodies);
    }

    void step() override { must(world_.step(step_seconds)); }
    DVec3 position(std::size_t body) const override { return must(world_.state(bodies_[body])).pose.position; }
    std::size_t awake_bodies() const override { return world_.counts().awake_bodies; }

private:
    /// Each sleeper lies on a fixed box.
    void add_idle(std::size_t count) {
        const ConvexShape box = must(ConvexShape::box({0.5F, 0.5F, 0.5F}));
        for (std::size_t i = 0; i < count; ++i) {
            const std::size_t column = i / 2 % 250, row = i / 500;
            const DVec3 at = {-2.0 * static_cast<double>(column) - 60, i % 2 == 0 ? 0.0 : 1.0,
                              2.0 * static_cast<double>(row)};
            must(world_.add_body(
                box, {.kind = i % 2 == 0 ? BodyKind::fixed : BodyKind::dynamic, .pose = {at}, .asleep = true}));
        }
    }

    ThreadPool pool_;
    std::optional<TriangleMesh> mesh_;
    PhysicsWorld world_;
    std::vector<BodyId> bodies_;
};

} // namespace

std::unique_ptr<Subject> make_ours(const Scene& scene, unsigned threads, std::size_t idle_bodies) {
    return std::make_unique<Ours>(scene, threads, idle_bodies);
}

} // namespace drft::bench
