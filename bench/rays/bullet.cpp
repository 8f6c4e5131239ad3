#include "subject.hpp"

#include <BulletCollision/CollisionDispatch/btCollisionWorld.h>
#include <BulletCollision/CollisionShapes/btBvhTriangleMeshShape.h>
#include <BulletCollision/CollisionShapes/btCapsuleShape.h>
#include <BulletCollision/CollisionShapes/btTriangleIndexVertexArray.h>

namespace drft::bench {
namespace {

btTransform at(Vec3 point) {
    return btTransform(btMatrix3x3::getIdentity(), {point.x, point.y, point.z});
}

class Bullet final : public Subject {
public:
    explicit Bullet(const scenes::Triangles& mesh)
        : source_bytes_(12 * mesh.positions.size() + 4 * mesh.indices.size()),
          arrays_(static_cast<int>(mesh.indices.size() / 3),
                  reinterpret_cast<int*>(const_cast<std::uint32_t*>(mesh.indices.data())), 12,
                  static_cast<int>(mesh.positions.size()), const_cast<float*>(&mesh.positions[0].x), 12),
          shape_(&arrays_, true) {
        object_.setCollisionShape(&shape_);
    }

    std::size_t bytes() const override {
        return source_bytes_ + shape_.getOptimizedBvh()->calculateSerializeBufferSize();
    }

    Tally cast_rays(std::span<const Cast> rays) const override {
        Tally tally;
        for (const Cast& ray : rays) {
            const btTransform from = at(ray.origin), to = at(ray.origin + ray.vector * ray_range);
            btCollisionWorld::ClosestRayResultCallback result(from.getOrigin(), to.getOrigin());
            btCollisionWorld::rayTestSingle(from, to, &object_, &shape_, btTransform::getIdentity(), result);
            if (result.hasHit()) tally.add(result.m_closestHitFraction * ray_range);
        }
        return tally;
    }

    Tally sweep_capsules(std::span<const Cast> sweeps) const override {
        const btCapsuleShape capsule(capsule_radius, 2 * capsule_half_height);
        Tally tally;
        for (const Cast& sweep : sweeps) {
            const btTransform from = at(sweep.origin), to = at(sweep.origin + sweep.vector);
            btCollisionWorld::ClosestConvexResultCallback result(from.getOrigin(), to.getOrigin());
            btCollisionWorld::objectQuerySingle(&capsule, from, to, &object_, &shape_, btTransform::getIdentity(),
                                                result, 0);
            if (result.hasHit()) tally.add(result.m_closestHitFraction);
        }
        return tally;
    }

private:
    std::size_t source_bytes_;
    btTriangleIndexVertexArray arrays_;
    // Bullet's queries take these without const, and change nothing.
    mutable btBvhTriangleMeshShape shape_;
    mutable btCollisionObject object_;
};

} // namespace

std::unique_ptr<Subject> build_bullet(const scenes::Triangles& mesh) {
    return std::make_unique<Bullet>(mesh);
}

} // namespace drft::bench
