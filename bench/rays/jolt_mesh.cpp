#include "subject.hpp"

#include "harness/harness.hpp"
#include "harness/jolt.hpp"

#include <Jolt/Jolt.h>

#include <Jolt/Core/StreamWrapper.h>
#include <Jolt/Physics/Collision/CastResult.h>
#include <Jolt/Physics/Collision/CollisionCollectorImpl.h>
#include <Jolt/Physics/Collision/CollisionDispatch.h>
#include <Jolt/Physics/Collision/RayCast.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Collision/Shape/MeshShape.h>
#include <Jolt/Physics/Collision/ShapeCast.h>

#include <fstream>
#include <sstream>

namespace drft::bench {
namespace {

JPH::Vec3 to_jolt(Vec3 v) {
    return {v.x, v.y, v.z};
}

class Jolt final : public Subject {
public:
    explicit Jolt(const scenes::Triangles& mesh) {
        JPH::VertexList vertices;
        JPH::IndexedTriangleList triangles;
        vertices.reserve(mesh.positions.size());
        triangles.reserve(mesh.indices.size() / 3);
        for (const Vec3& point : mesh.positions) vertices.emplace_back(point.x, point.y, point.z);
        for (std::size_t i = 0; i < mesh.indices.size(); i += 3)
            triangles.emplace_back(mesh.indices[i], mesh.indices[i + 1], mesh.indices[i + 2]);
        const auto made = JPH::MeshShapeSettings(std::move(vertices), std::move(triangles)).Create();
        if (made.HasError()) fail(made.GetError().c_str());
        shape_ = made.Get();
    }
    explicit Jolt(JPH::Ref<JPH::Shape> shape) : shape_(std::move(shape)) {}

    std::size_t bytes() const override { return shape_->GetStats().mSizeBytes; }

    Tally cast_rays(std::span<const Cast> rays) const override {
        Tally tally;
        for (const Cast& ray : rays) {
            JPH::RayCastResult result;
            if (shape_->CastRay({to_jolt(ray.origin), to_jolt(ray.vector * ray_range)}, {}, result))
                tally.add(result.mFraction * ray_range);
        }
        return tally;
    }

    Tally sweep_capsules(std::span<const Cast> sweeps) const override {
        const JPH::Ref<JPH::Shape> capsule = new JPH::CapsuleShape(capsule_half_height, capsule_radius);
        const JPH::ShapeCastSettings settings;
        const JPH::Vec3 unscaled = JPH::Vec3::sOne();
        Tally tally;
        for (const Cast& sweep : sweeps) {
            const JPH::ShapeCast cast(capsule, unscaled, JPH::Mat44::sTranslation(to_jolt(sweep.origin)),
                                      to_jolt(sweep.vector));
            JPH::ClosestHitCollisionCollector<JPH::CastShapeCollector> result;
            JPH::CollisionDispatch::sCastShapeVsShapeLocalSpace(cast, settings, shape_, unscaled, {},
                                                                JPH::Mat44::sIdentity(), {}, {}, result);
            if (result.HadHit()) tally.add(result.mHit.mFraction);
        }
        return tally;
    }

    std::string stored_form() const override {
        std::ostringstream bytes;
        JPH::StreamOutWrapper stream(bytes);
        shape_->SaveBinaryState(stream);
        return std::move(bytes).str();
    }

    /// The tree is read straight into its own allocation, and is not checked.
    std::unique_ptr<Subject> open(const std::string& path) const override {
        std::ifstream file(path, std::ios::binary);
        JPH::StreamInWrapper stream(file);
        const auto restored = JPH::Shape::sRestoreFromBinaryState(stream);
        if (restored.HasError()) fail(restored.GetError().c_str());
        return std::make_unique<Jolt>(restored.Get());
    }

private:
    JPH::Ref<JPH::Shape> shape_;
};

} // namespace

std::unique_ptr<Subject> build_jolt(const scenes::Triangles& mesh) {
    start_jolt();
    return std::make_unique<Jolt>(mesh);
}

} // namespace drft::bench
