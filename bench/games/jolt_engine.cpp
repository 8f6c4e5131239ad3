#include "engine.hpp"

#include "harness/harness.hpp"
#include "harness/jolt.hpp"

#include <Jolt/Jolt.h>

#include <Jolt/Core/JobSystemThreadPool.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Character/CharacterVirtual.h>
#include <Jolt/Physics/Collision/CastResult.h>
#include <Jolt/Physics/Collision/CollisionCollectorImpl.h>
#include <Jolt/Physics/Collision/GroupFilterTable.h>
#include <Jolt/Physics/Collision/RayCast.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Collision/Shape/ConvexHullShape.h>
#include <Jolt/Physics/Collision/Shape/MeshShape.h>
#include <Jolt/Physics/Collision/Shape/OffsetCenterOfMassShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/Collision/Shape/StaticCompoundShape.h>
#include <Jolt/Physics/Collision/ShapeCast.h>
#include <Jolt/Physics/Constraints/HingeConstraint.h>
#include <Jolt/Physics/Constraints/PointConstraint.h>
#include <Jolt/Physics/Constraints/SwingTwistConstraint.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/Physics/SoftBody/SoftBodyCreationSettings.h>
#include <Jolt/Physics/SoftBody/SoftBodyMotionProperties.h>
#include <Jolt/Physics/StateRecorder.h>
#include <Jolt/Physics/Vehicle/WheeledVehicleController.h>

#include <cstring>
#include <map>

namespace drft::bench {
namespace {

constexpr JPH::ObjectLayer still = 0, moving = 1, ghost = 2;

JPH::Vec3 to_jolt(Vec3 v) {
    return {v.x, v.y, v.z};
}
JPH::Vec3 to_jolt(DVec3 v) {
    return to_jolt(to_float(v));
}
JPH::Quat to_jolt(Quat q) {
    return {q.x, q.y, q.z, q.w};
}
Vec3 from_jolt(JPH::Vec3 v) {
    return {v.GetX(), v.GetY(), v.GetZ()};
}

struct Layers final : JPH::BroadPhaseLayerInterface, JPH::ObjectVsBroadPhaseLayerFilter, JPH::ObjectLayerPairFilter {
    JPH::uint GetNumBroadPhaseLayers() const override { return 2; }
    JPH::BroadPhaseLayer GetBroadPhaseLayer(JPH::ObjectLayer layer) const override {
        return JPH::BroadPhaseLayer(layer == still ? 0 : 1);
    }
#if defined(JPH_EXTERNAL_PROFILE) || defined(JPH_PROFILE_ENABLED)
    const char* GetBroadPhaseLayerName(JPH::BroadPhaseLayer) const override { return "layer"; }
#endif
    bool ShouldCollide(JPH::ObjectLayer layer, JPH::BroadPhaseLayer) const override { return layer != ghost; }
    bool ShouldCollide(JPH::ObjectLayer a, JPH::ObjectLayer b) const override { return a != ghost && b != ghost; }
};

/// One buffer that is used again, where Jolt's own recorder has a string stream.
class Recorder final : public JPH::StateRecorder {
public:
    void rewind() { at_ = 0; }
    void WriteBytes(const void* data, std::size_t size) override {
        if (at_ + size > bytes_.size()) bytes_.resize(2 * (at_ + size));
        std::memcpy(&bytes_[std::exchange(at_, at_ + size)], data, size);
    }
    void ReadBytes(void* data, std::size_t size) override {
        std::memcpy(data, &bytes_[std::exchange(at_, at_ + size)], size);
    }
    bool IsEOF() const override { return false; }
    bool IsFailed() const override { return false; }

private:
    std::vector<char> bytes_;
    std::size_t at_ = 0;
};

JPH::ShapeRefC made(const JPH::ShapeSettings& settings) {
    const JPH::ShapeSettings::ShapeResult result = settings.Create();
    if (result.HasError()) fail(result.GetError().c_str());
    return result.Get();
}

JPH::ShapeRefC shape_of(const Part& part) {
    JPH::Array<JPH::Vec3> points;
    for (const Vec3 point : part.points) points.push_back(to_jolt(point));
    switch (part.kind) {
    case Part::Kind::sphere: return made(JPH::SphereShapeSettings(part.size.x));
    case Part::Kind::box: return made(JPH::BoxShapeSettings(to_jolt(part.size)));
    case Part::Kind::capsule: return made(JPH::CapsuleShapeSettings(part.size.y, part.size.x));
    default: return made(JPH::ConvexHullShapeSettings(points));
    }
}

JPH::ShapeRefC shape_of(const Model& model, const Scene& scene) {
    if (!model.parts.empty()) {
        // Of one part at the origin, it makes that part alone.
        JPH::StaticCompoundShapeSettings compound;
        for (const Part& part : model.parts)
            compound.AddShape(to_jolt(part.position), to_jolt(part.rotation), shape_of(part));
        return made(compound);
    }
    JPH::MeshShapeSettings mesh;
    if (scene.few_iterations) mesh.mMaxTrianglesPerLeaf = 4;
    for (const Vec3 point : model.mesh.positions) mesh.mTriangleVertices.emplace_back(point.x, point.y, point.z);
    const std::vector<std::uint32_t>& indices = model.mesh.indices;
    for (std::size_t i = 0; i < indices.size(); i += 3)
        mesh.mIndexedTriangles.emplace_back(indices[i], indices[i + 1], indices[i + 2]);
    return made(mesh);
}

JPH::Constraint* constraint_of(const JointSpec& joint, JPH::Body& a, JPH::Body& b, bool holds_pose) {
    const JPH::MotorSettings motor(pose_hertz, 1, 0, pose_torque);
    const JPH::EMotorState state = holds_pose ? JPH::EMotorState::Position : JPH::EMotorState::Off;
    const JPH::Vec3 anchor = to_jolt(joint.anchor), axis = to_jolt(joint.axis);
    if (joint.kind == JointSpec::Kind::ball) {
        JPH::PointConstraintSettings ball;
        ball.mPoint1 = ball.mPoint2 = anchor;
        return ball.Create(a, b);
    }
    if (joint.kind == JointSpec::Kind::hinge) {
        JPH::HingeConstraintSettings hinge;
        hinge.mPoint1 = hinge.mPoint2 = anchor;
        hinge.mHingeAxis1 = hinge.mHingeAxis2 = axis;
        hinge.mNormalAxis1 = hinge.mNormalAxis2 = axis.GetNormalizedPerpendicular();
        hinge.mLimitsMin = joint.lower;
        hinge.mLimitsMax = joint.upper;
        hinge.mMaxFrictionTorque = joint.friction_torque;
        hinge.mMotorSettings = motor;
        auto* made = static_cast<JPH::HingeConstraint*>(hinge.Create(a, b));
        made->SetMotorState(state);
        return made;
    }
    JPH::SwingTwistConstraintSettings cone;
    cone.mPosition1 = cone.mPosition2 = anchor;
    cone.mTwistAxis1 = cone.mTwistAxis2 = axis;
    cone.mPlaneAxis1 = cone.mPlaneAxis2 = axis.GetNormalizedPerpendicular();
    cone.mNormalHalfConeAngle = cone.mPlaneHalfConeAngle = joint.cone;
    cone.mTwistMinAngle = joint.lower;
    cone.mTwistMaxAngle = joint.upper;
    cone.mSwingMotorSettings = cone.mTwistMotorSettings = motor;
    auto* made = static_cast<JPH::SwingTwistConstraint*>(cone.Create(a, b));
    made->SetSwingMotorState(state);
    made->SetTwistMotorState(state);
    return made;
}

class Jolt final : public GameEngine {
public:
    Jolt(const Scene& scene, unsigned threads)
        : scene_(scene), jobs_(JPH::cMaxPhysicsJobs, JPH::cMaxPhysicsBarriers, static_cast<int>(threads) - 1) {
        system_.Init(16384, 0, 1 << 17, 1 << 16, layers_, layers_, layers_);
        system_.SetGravity({0, -scene.gravity, 0});
        JPH::PhysicsSettings settings = system_.GetPhysicsSettings();
        settings.mAllowSleeping = scene.sleep;
        if (scene.few_iterations) {
            settings.mNumVelocitySteps = 4;
            settings.mNumPositionSteps = 1;
        }
        system_.SetPhysicsSettings(settings);
    }

    void add(const Assembly& assembly) override {
        const std::size_t first = bodies_.size();
        JPH::Ref<JPH::GroupFilterTable> filter;
        const auto exclude = [&](std::size_t a, std::size_t b) {
            filter->DisableCollision(static_cast<JPH::uint32>(a), static_cast<JPH::uint32>(b));
        };
        if (!assembly.joints.empty() && !assembly.bodies[0].ghost) {
            filter = new JPH::GroupFilterTable(static_cast<JPH::uint>(assembly.bodies.size()));
            for (const JointSpec& joint : assembly.joints) exclude(joint.a, joint.b);
            for (const auto& [a, b] : assembly.exclusions) exclude(a, b);
        }
        std::vector<JPH::BodyID> ids;
        for (const BodySpec& body : assembly.bodies) {
            JPH::BodyCreationSettings settings = settings_of(body);
            if (filter != nullptr)
                settings.mCollisionGroup = {filter, static_cast<JPH::uint32>(first),
                                            static_cast<JPH::uint32>(ids.size())};
            bodies_.push_back(interface().CreateBody(settings));
            ids.push_back(bodies_.back()->GetID());
        }
        const int count = static_cast<int>(ids.size());
        interface().AddBodiesFinalize(ids.data(), count, interface().AddBodiesPrepare(ids.data(), count),
                                      JPH::EActivation::Activate);
        for (const JointSpec& joint : assembly.joints)
            system_.AddConstraint(
                constraint_of(joint, *bodies_[first + joint.a], *bodies_[first + joint.b], scene_.holds_pose));
    }
    void finish_setup() override { system_.OptimizeBroadPhase(); }

    void step() override {
        if (system_.Update(static_cast<float>(step_seconds), 1, &scratch_, &jobs_) != JPH::EPhysicsUpdateError::None)
            fail("one of Jolt's buffers was too small");
    }
    BodyNow body(std::size_t number) const override {
        const JPH::Body& body = *bodies_[number];
        const JPH::Quat q = body.GetRotation();
        return {{to_double(from_jolt(body.GetPosition())), {q.GetX(), q.GetY(), q.GetZ(), q.GetW()}},
                to_double(from_jolt(body.GetCenterOfMassPosition())),
                from_jolt(body.GetLinearVelocity()),
                body.IsActive()};
    }

    std::size_t cast_rays(std::span<const Ray> paths) const override {
        std::size_t hits = 0;
        for (const Ray& path : paths) {
            const JPH::RRayCast ray = {to_jolt(path.origin), to_jolt(path.delta)};
            JPH::RayCastResult hit;
            if (!system_.GetNarrowPhaseQueryNoLock().CastRay(ray, hit)) continue;
            const JPH::Body* body = system_.GetBodyLockInterfaceNoLock().TryGetBody(hit.mBodyID);
            if (!body->GetWorldSpaceSurfaceNormal(hit.mSubShapeID2, ray.GetPointOnRay(hit.mFraction)).IsNaN()) ++hits;
        }
        return hits;
    }
    std::size_t cast_shapes(const Part& shape, std::span<const Ray> paths) const override {
        const JPH::ShapeRefC cast = shape_of(shape);
        std::size_t hits = 0;
        for (const Ray& path : paths) {
            JPH::ClosestHitCollisionCollector<JPH::CastShapeCollector> closest;
            system_.GetNarrowPhaseQueryNoLock().CastShape(
                {cast, JPH::Vec3::sOne(), JPH::RMat44::sTranslation(to_jolt(path.origin)), to_jolt(path.delta)}, {},
                to_jolt(path.origin), closest);
            hits += closest.HadHit() ? 1U : 0U;
        }
        return hits;
    }

    void save() override {
        saved_.rewind();
        system_.SaveState(saved_);
    }
    void restore() override {
        saved_.rewind();
        if (!system_.RestoreState(saved_)) fail("Jolt could not restore its state");
    }

    void add_walker(DVec3 centre) override {
        JPH::CharacterVirtualSettings settings;
        settings.mShape = shape_of({Part::Kind::capsule, {walker_radius, walker_half_height}});
        settings.mSupportingVolume = {JPH::Vec3::sAxisY(), walker_half_height};
        settings.mMaxSlopeAngle = walker_slope;
        settings.mMass = walker_mass;
        walkers_.emplace_back(new JPH::CharacterVirtual(&settings, to_jolt(centre), JPH::Quat::sIdentity(), &system_));
    }
    DVec3 walk(std::size_t walker, Vec3 velocity) override {
        JPH::CharacterVirtual& character = *walkers_[walker];
        constexpr auto seconds = static_cast<float>(step_seconds);
        const bool stands = character.GetGroundState() == JPH::CharacterBase::EGroundState::OnGround;
        velocity.y = (stands ? 0 : character.GetLinearVelocity().GetY()) - scene_.gravity * seconds;
        character.SetLinearVelocity(to_jolt(velocity));
        JPH::CharacterVirtual::ExtendedUpdateSettings settings;
        settings.mWalkStairsStepUp = {0, walker_step, 0};
        character.ExtendedUpdate(seconds, system_.GetGravity(), settings, {}, {}, {}, {}, scratch_);
        return to_double(from_jolt(character.GetPosition()));
    }

    void add_car(const Pose& pose) override {
        const Model model = {{{Part::Kind::box, {0.9F, 0.3F, 2.1F}, {}, {0, 0.6F, 0}},
                              {Part::Kind::box, {0.79F, 0.25F, 1.05F}, {}, {0, 1.15F, -0.3F}}}};
        const JPH::ShapeRefC whole = shape_of(model, scene_);
        JPH::BodyCreationSettings chassis(
            made(JPH::OffsetCenterOfMassShapeSettings(JPH::Vec3(0, 0.5F, 0) - whole->GetCenterOfMass(), whole)),
            to_jolt(pose.position), to_jolt(pose.rotation), JPH::EMotionType::Dynamic, moving);
        chassis.mOverrideMassProperties = JPH::EOverrideMassProperties::CalculateInertia;
        chassis.mMassPropertiesOverride.mMass = 1200;
        bodies_.push_back(interface().CreateBody(chassis));
        interface().AddBody(bodies_.back()->GetID(), JPH::EActivation::Activate);

        JPH::VehicleConstraintSettings car;
        for (int i = 0; i < 4; ++i) {
            const JPH::Ref wheel = new JPH::WheelSettingsWV;
            wheel->mPosition = {i % 2 == 0 ? 0.79F : -0.79F, 0.75F, i < 2 ? 1.3F : -1.3F};
            wheel->mSuspensionMinLength = 0.25F;
            wheel->mSuspensionMaxLength = 0.55F;
            wheel->mRadius = 0.35F;
            wheel->mWidth = 0.22F;
            wheel->mMaxSteerAngle = i < 2 ? 0.55F : 0;
            car.mWheels.emplace_back(wheel.GetPtr());
        }
        car.mAntiRollBars.resize(2);
        car.mAntiRollBars[1].mLeftWheel = 2;
        car.mAntiRollBars[1].mRightWheel = 3;
        const JPH::Ref controller = new JPH::WheeledVehicleControllerSettings;
        controller->mDifferentials.resize(1);
        controller->mDifferentials[0].mLeftWheel = 2;
        controller->mDifferentials[0].mRightWheel = 3;
        controller->mEngine.mMaxTorque = 300;
        car.mController = controller;
        cars_.emplace_back(new JPH::VehicleConstraint(*bodies_.back(), car));
        cars_.back()->SetVehicleCollisionTester(new JPH::VehicleCollisionTesterCastCylinder(moving));
        system_.AddConstraint(cars_.back());
        system_.AddStepListener(cars_.back());
    }
    void drive(std::size_t car, float throttle, float steering) override {
        static_cast<JPH::WheeledVehicleController*>(cars_[car]->GetController())
            ->SetDriverInput(throttle, steering, 0, 0);
        interface().ActivateBody(cars_[car]->GetVehicleBody()->GetID());
    }

    void add_sheet(DVec3 corner) override {
        const JPH::Ref shared = new JPH::SoftBodySharedSettings;
        for (std::uint32_t row = 0; row < sheet_side; ++row)
            for (std::uint32_t column = 0; column < sheet_side; ++column)
                shared->mVertices.emplace_back(JPH::Float3(sheet_spacing * static_cast<float>(column), 0,
                                                           sheet_spacing * static_cast<float>(row)));
        const std::vector<std::uint32_t> indices = scenes::grid_indices(sheet_side - 1);
        for (std::size_t i = 0; i < indices.size(); i += 3)
            shared->AddFace({indices[i], indices[i + 1], indices[i + 2]});
        // Its edges are rigid, and like ours it shears and bends.
        const JPH::SoftBodySharedSettings::VertexAttributes fabric(0, 1e-2F, 1e-1F);
        shared->CreateConstraints(&fabric, 1);
        shared->Optimize();
        JPH::SoftBodyCreationSettings settings(shared, to_jolt(corner), JPH::Quat::sIdentity(), moving);
        settings.mVertexRadius = 0.01F;
        settings.mFriction = 0.5F;
        sheets_.push_back(interface().CreateSoftBody(settings));
        interface().AddBody(sheets_.back()->GetID(), JPH::EActivation::Activate);
    }
    std::vector<DVec3> sheet(std::size_t number) const override {
        const JPH::Body& body = *sheets_[number];
        const auto& vertices =
            static_cast<const JPH::SoftBodyMotionProperties*>(body.GetMotionProperties())->GetVertices();
        std::vector<DVec3> points(vertices.size());
        for (std::size_t i = 0; i < points.size(); ++i)
            points[i] = to_double(from_jolt(body.GetCenterOfMassTransform() * vertices[i].mPosition));
        return points;
    }

private:
    JPH::BodyInterface& interface() { return system_.GetBodyInterfaceNoLock(); }

    JPH::BodyCreationSettings settings_of(const BodySpec& body) {
        constexpr JPH::EMotionType types[] = {JPH::EMotionType::Static, JPH::EMotionType::Kinematic,
                                              JPH::EMotionType::Dynamic};
        JPH::ShapeRefC& shape = shapes_[body.model.get()];
        if (shape == nullptr) shape = shape_of(*body.model, scene_);
        const JPH::ObjectLayer solid = body.kind == BodyKind::fixed ? still : moving;
        JPH::BodyCreationSettings settings(shape, to_jolt(body.position), to_jolt(body.rotation),
                                           types[static_cast<int>(body.kind)], body.ghost ? ghost : solid);
        settings.mLinearVelocity = to_jolt(body.linear_velocity);
        settings.mAngularVelocity = to_jolt(body.angular_velocity);
        settings.mFriction = body.friction;
        settings.mRestitution = body.restitution;
        if (scene_.linear_cast) settings.mMotionQuality = JPH::EMotionQuality::LinearCast;
        // Its shapes have a density of 1,000.
        settings.mOverrideMassProperties = JPH::EOverrideMassProperties::CalculateInertia;
        settings.mMassPropertiesOverride.mMass = shape->GetMassProperties().mMass * body.density / 1000;
        return settings;
    }

    const Scene& scene_;
    JPH::TempAllocatorImpl scratch_{256 << 20};
    JPH::JobSystemThreadPool jobs_;
    Layers layers_;
    JPH::PhysicsSystem system_;
    std::map<const Model*, JPH::ShapeRefC> shapes_;
    std::vector<JPH::Body*> bodies_, sheets_;
    std::vector<JPH::Ref<JPH::VehicleConstraint>> cars_;
    std::vector<JPH::Ref<JPH::CharacterVirtual>> walkers_;
    Recorder saved_;
};

} // namespace

std::unique_ptr<GameEngine> make_jolt(const Scene& scene, unsigned threads) {
    start_jolt();
    return std::make_unique<Jolt>(scene, threads);
}

} // namespace drft::bench
