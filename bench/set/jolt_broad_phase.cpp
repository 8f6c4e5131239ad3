#include "broad_phase.hpp"
#include "harness/jolt.hpp"

#include <Jolt/Jolt.h>

#include <Jolt/Core/JobSystemSingleThreaded.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/PhysicsSystem.h>

#include <vector>

namespace drft::bench {
namespace {

JPH::Vec3 vector(Vec3 v) {
    return {v.x, v.y, v.z};
}

struct OneLayer final : JPH::BroadPhaseLayerInterface {
    JPH::uint GetNumBroadPhaseLayers() const override { return 1; }
    JPH::BroadPhaseLayer GetBroadPhaseLayer(JPH::ObjectLayer) const override { return JPH::BroadPhaseLayer(0); }
};

/// Shapes and bodies are made once, off the clock. Jolt's upkeep is an empty step after each change.
class Jolt final : public BroadPhase {
public:
    explicit Jolt(std::span<const Aabb> boxes) {
        system_.Init(static_cast<JPH::uint>(boxes.size()), 0, 1024, 1024, layers_, layer_filter_, pair_filter_);
        for (const Aabb& box : boxes) {
            const JPH::BodyCreationSettings settings(new JPH::BoxShape(vector(extent(box) * 0.5F)), vector(centre(box)),
                                                     JPH::Quat::sIdentity(), JPH::EMotionType::Static, 0);
            ids_.push_back(bodies().CreateBody(settings)->GetID());
        }
    }

    void add(std::size_t region) override {
        JPH::BodyID* ids = &ids_[region * region_boxes];
        bodies().AddBodiesFinalize(ids, region_boxes, bodies().AddBodiesPrepare(ids, region_boxes),
                                   JPH::EActivation::DontActivate);
        system_.Update(1.0F / 60, 1, &scratch_, &jobs_);
    }
    void remove(std::size_t region) override {
        bodies().RemoveBodies(&ids_[region * region_boxes], region_boxes);
        system_.Update(1.0F / 60, 1, &scratch_, &jobs_);
    }
    void optimise() override { system_.OptimizeBroadPhase(); }

    std::uint64_t count_overlaps(std::span<const Aabb> queries) override {
        struct Counter final : JPH::CollideShapeBodyCollector {
            void AddHit(const JPH::BodyID&) override { ++count; }
            std::uint64_t count = 0;
        } counter;
        for (const Aabb& query : queries)
            system_.GetBroadPhaseQuery().CollideAABox(JPH::AABox(vector(query.min), vector(query.max)), counter);
        return counter.count;
    }

private:
    JPH::BodyInterface& bodies() { return system_.GetBodyInterfaceNoLock(); }

    OneLayer layers_;
    JPH::ObjectVsBroadPhaseLayerFilter layer_filter_;
    JPH::ObjectLayerPairFilter pair_filter_;
    JPH::TempAllocatorImpl scratch_{16 << 20};
    JPH::JobSystemSingleThreaded jobs_{JPH::cMaxPhysicsJobs};
    JPH::PhysicsSystem system_;
    std::vector<JPH::BodyID> ids_;
};

} // namespace

std::unique_ptr<BroadPhase> make_jolt(std::span<const Aabb> boxes) {
    start_jolt();
    return std::make_unique<Jolt>(boxes);
}

} // namespace drft::bench
