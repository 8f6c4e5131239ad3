#include "subject.hpp"

#include "harness/harness.hpp"
#include "harness/jolt.hpp"

#include <Jolt/Jolt.h>

#include <Jolt/Core/JobSystemThreadPool.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Collision/Shape/ConvexHullShape.h>
#include <Jolt/Physics/Collision/Shape/MeshShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/PhysicsSystem.h>

namespace drft::bench {
namespace {

constexpr JPH::ObjectLayer still = 0, moving = 1;

JPH::Vec3 to_jolt(Vec3 v) {
    return {v.x, v.y, v.z};
}

struct Layers final : JPH::BroadPhaseLayerInterface {
    JPH::uint GetNumBroadPhaseLayers() const override { return 2; }
    JPH::BroadPhaseLayer GetBroadPhaseLayer(JPH::ObjectLayer layer) const override {
        return JPH::BroadPhaseLayer(static_cast<JPH::uint8>(layer));
    }
#if defined(JPH_EXTERNAL_PROFILE) || defined(JPH_PROFILE_ENABLED)
    const char* GetBroadPhaseLayerName(JPH::BroadPhaseLayer) const override { return "layer"; }
#endif
};

JPH::ShapeRefC made(const JPH::ShapeSettings& settings) {
    const JPH::ShapeSettings::ShapeResult result = settings.Create();
    if (result.HasError()) fail(result.GetError().c_str());
    return result.Get();
}

JPH::ShapeRefC shape_of(const Solid& solid, float rounding) {
    JPH::Array<JPH::Vec3> points;
    for (const Vec3 point : solid.points) points.push_back(to_jolt(point));
    switch (solid.kind) {
    case Solid::Kind::sphere: return made(JPH::SphereShapeSettings(solid.size.x));
    case Solid::Kind::box: return made(JPH::BoxShapeSettings(to_jolt(solid.size), rounding));
    case Solid::Kind::capsule: return made(JPH::CapsuleShapeSettings(solid.size.y, solid.size.x));
    default: return made(JPH::ConvexHullShapeSettings(points, rounding));
    }
}

JPH::ShapeRefC shape_of(const scenes::Triangles& mesh) {
    JPH::MeshShapeSettings settings;
    for (const Vec3 point : mesh.positions) settings.mTriangleVertices.emplace_back(point.x, point.y, point.z);
    for (std::size_t i = 0; i < mesh.indices.size(); i += 3)
        settings.mIndexedTriangles.emplace_back(mesh.indices[i], mesh.indices[i + 1], mesh.indices[i + 2]);
    return made(settings);
}

class Jolt final : public Subject {
public:
    Jolt(const Scene& scene, unsigned threads)
        : jobs_(JPH::cMaxPhysicsJobs, JPH::cMaxPhysicsBarriers, static_cast<int>(threads) - 1) {
        system_.Init(10240, 0, 65536, 32768, layers_, broad_filter_, pair_filter_);
        system_.SetGravity({0, gravity, 0});
        const bool on_floor = scene.ground.indices.empty();
        const float rounding = on_floor ? 0 : JPH::cDefaultConvexRadius;
        if (on_floor)
            add(made(JPH::BoxShapeSettings(to_jolt(floor_half_extents), 0)), floor_centre, {}, still);
        else
            add(shape_of(scene.ground), {}, {}, still);
        for (const Solid& solid : scene.bodies)
            bodies_.push_back(add(shape_of(solid, rounding), solid.position, solid.rotation, moving));
        system_.OptimizeBroadPhase();
    }

    void step() override {
        if (system_.Update(static_cast<float>(step_seconds), 1, &scratch_, &jobs_) != JPH::EPhysicsUpdateError::None)
            fail("one of Jolt's buffers was too small");
    }
    DVec3 position(std::size_t body) const override {
        const JPH::RVec3 at = system_.GetBodyInterface().GetPosition(bodies_[body]);
        return {at.GetX(), at.GetY(), at.GetZ()};
    }
    std::size_t awake_bodies() const override { return system_.GetNumActiveBodies(JPH::EBodyType::RigidBody); }

private:
    JPH::BodyID add(const JPH::Shape* shape, Vec3 position, Quat rotation, JPH::ObjectLayer layer) {
        JPH::BodyCreationSettings settings(
            shape, JPH::RVec3(to_jolt(position)), {rotation.x, rotation.y, rotation.z, rotation.w},
            layer == still ? JPH::EMotionType::Static : JPH::EMotionType::Dynamic, layer);
        settings.mFriction = friction;
        settings.mLinearDamping = settings.mAngularDamping = 0;
        settings.mAllowSleeping = false;
        return system_.GetBodyInterface().CreateAndAddBody(settings, layer == still ? JPH::EActivation::DontActivate
                                                                                    : JPH::EActivation::Activate);
    }

    JPH::TempAllocatorImpl scratch_{64 << 20};
    JPH::JobSystemThreadPool jobs_;
    Layers layers_;
    JPH::ObjectVsBroadPhaseLayerFilter broad_filter_;
    JPH::ObjectLayerPairFilter pair_filter_;
    JPH::PhysicsSystem system_;
    std::vector<JPH::BodyID> bodies_;
};

} // namespace

std::unique_ptr<Subject> make_jolt(const Scene& scene, unsigned threads) {
    start_jolt();
    return std::make_unique<Jolt>(scene, threads);
}

} // namespace drft::bench
