#include "subject.hpp"

#include "base/internal/elementary.hpp"

#include <btBulletDynamicsCommon.h>

#include <algorithm>
#include <cmath>

namespace drft::bench {
namespace {

btVector3 to_bullet(Vec3 v) {
    return {v.x, v.y, v.z};
}

class Bullet final : public Subject {
public:
    explicit Bullet(const Scene& scene) {
        world_.setGravity({0, gravity, 0});
        const scenes::Triangles& mesh = scene.ground;
        if (mesh.indices.empty()) {
            add(std::make_unique<btBoxShape>(to_bullet(floor_half_extents)), 0, floor_centre, {});
        } else {
            arrays_ = std::make_unique<btTriangleIndexVertexArray>(
                static_cast<int>(mesh.indices.size() / 3),
                reinterpret_cast<int*>(const_cast<std::uint32_t*>(mesh.indices.data())), 12,
                static_cast<int>(mesh.positions.size()), const_cast<float*>(&mesh.positions[0].x), 12);
            add(std::make_unique<btBvhTriangleMeshShape>(arrays_.get(), true), 0, {}, {});
        }
        for (const Solid& solid : scene.bodies) add(solid);
    }
    ~Bullet() override {
        for (const auto& body : bodies_) world_.removeRigidBody(body.get());
    }

    void step() override { world_.stepSimulation(static_cast<float>(step_seconds), 0); }
    DVec3 position(std::size_t body) const override {
        const btVector3& at = bodies_[body + 1]->getWorldTransform().getOrigin();
        return {at.x(), at.y(), at.z()};
    }
    std::size_t awake_bodies() const override {
        return static_cast<std::size_t>(
            std::ranges::count_if(bodies_, [](const auto& body) { return body->isActive(); }));
    }

private:
    void add(const Solid& solid) {
        const auto [x, y, z] = solid.size;
        const float disc = static_cast<float>(pi) * x * x;
        const auto place = [&](std::unique_ptr<btCollisionShape> shape, float volume) {
            add(std::move(shape), volume * density, solid.position, solid.rotation);
        };
        switch (solid.kind) {
        case Solid::Kind::sphere: return place(std::make_unique<btSphereShape>(x), disc * x * 4 / 3);
        case Solid::Kind::box: return place(std::make_unique<btBoxShape>(to_bullet(solid.size)), 8 * x * y * z);
        case Solid::Kind::capsule: return place(std::make_unique<btCapsuleShape>(x, 2 * y), disc * (2 * y + x * 4 / 3));
        case Solid::Kind::hull:
            // Bullet cannot measure a hull.
            return place(
                std::make_unique<btConvexHullShape>(&solid.points[0].x, static_cast<int>(solid.points.size()), 12),
                0.5F);
        }
    }

    void add(std::unique_ptr<btCollisionShape> shape, float mass, Vec3 position, Quat rotation) {
        btVector3 inertia = {0, 0, 0};
        if (mass > 0) shape->calculateLocalInertia(mass, inertia);
        auto body = std::make_unique<btRigidBody>(mass, nullptr, shape.get(), inertia);
        body->setCenterOfMassTransform(
            btTransform({rotation.x, rotation.y, rotation.z, rotation.w}, to_bullet(position)));
        // Bullet multiplies a pair's frictions.
        body->setFriction(std::sqrt(friction));
        if (mass > 0) body->setActivationState(DISABLE_DEACTIVATION);
        world_.addRigidBody(body.get());
        shapes_.push_back(std::move(shape));
        bodies_.push_back(std::move(body));
    }

    btDefaultCollisionConfiguration configuration_;
    btCollisionDispatcher dispatcher_{&configuration_};
    btDbvtBroadphase broad_phase_;
    btSequentialImpulseConstraintSolver solver_;
    btDiscreteDynamicsWorld world_{&dispatcher_, &broad_phase_, &solver_, &configuration_};
    std::unique_ptr<btTriangleIndexVertexArray> arrays_;
    std::vector<std::unique_ptr<btCollisionShape>> shapes_;
    std::vector<std::unique_ptr<btRigidBody>> bodies_;
};

} // namespace

std::unique_ptr<Subject> make_bullet(const Scene& scene) {
    return std::make_unique<Bullet>(scene);
}

} // namespace drft::bench
