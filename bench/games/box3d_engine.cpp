#include "engine.hpp"

#include "harness/harness.hpp"

#include <box3d/box3d.h>

#include <map>

namespace drft::bench {
namespace {

b3Vec3 to_box3d(Vec3 v) {
    return {v.x, v.y, v.z};
}
b3Quat to_box3d(Quat q) {
    return {{q.x, q.y, q.z}, q.w};
}
Vec3 from_box3d(b3Vec3 v) {
    return {v.x, v.y, v.z};
}

/// Its joints turn about their frames' Z axes.
b3Transform frame_in(const BodySpec& body, const JointSpec& joint) {
    const Vec3 half_way = normalize(joint.axis + Vec3{0, 0, 1}, {1, 0, 0});
    const Quat from_z = {-half_way.y, half_way.x, 0, half_way.z}, back = conjugate(body.rotation);
    return {to_box3d(rotate(back, to_float(joint.anchor - body.position))), to_box3d(normalize(back * from_z))};
}

class Box3d final : public Engine {
public:
    Box3d(const Scene& scene, unsigned threads) {
        b3WorldDef settings = b3DefaultWorldDef();
        settings.gravity = {0, -scene.gravity, 0};
        settings.enableSleep = scene.sleep;
        settings.workerCount = threads;
        world_ = b3CreateWorld(&settings);
    }
    Box3d(const Box3d&) = delete;
    Box3d& operator=(const Box3d&) = delete;
    ~Box3d() override {
        b3DestroyWorld(world_);
        for (const auto& [part, hull] : hulls_) b3DestroyHull(hull);
        for (const auto& [model, mesh] : meshes_) b3DestroyMesh(mesh);
    }

    void add(const Assembly& assembly) override {
        const std::size_t first = bodies_.size();
        for (const BodySpec& body : assembly.bodies) bodies_.push_back(add_body(body));
        for (const JointSpec& joint : assembly.joints) {
            const auto connect = [&](auto settings) {
                settings.base.bodyIdA = bodies_[first + joint.a];
                settings.base.bodyIdB = bodies_[first + joint.b];
                settings.base.localFrameA = frame_in(assembly.bodies[joint.a], joint);
                settings.base.localFrameB = frame_in(assembly.bodies[joint.b], joint);
                return settings;
            };
            if (joint.kind == JointSpec::Kind::hinge) {
                b3RevoluteJointDef hinge = connect(b3DefaultRevoluteJointDef());
                hinge.enableLimit = hinge.enableMotor = true;
                hinge.lowerAngle = joint.lower;
                hinge.upperAngle = joint.upper;
                hinge.maxMotorTorque = joint.friction_torque;
                b3CreateRevoluteJoint(world_, &hinge);
            } else {
                b3SphericalJointDef ball = connect(b3DefaultSphericalJointDef());
                ball.enableConeLimit = ball.enableTwistLimit = joint.kind == JointSpec::Kind::cone;
                ball.coneAngle = joint.cone;
                ball.lowerTwistAngle = joint.lower;
                ball.upperTwistAngle = joint.upper;
                b3CreateSphericalJoint(world_, &ball);
            }
        }
        for (const auto& [a, b] : assembly.exclusions) {
            b3FilterJointDef filter = b3DefaultFilterJointDef();
            filter.base.bodyIdA = bodies_[first + a];
            filter.base.bodyIdB = bodies_[first + b];
            b3CreateFilterJoint(world_, &filter);
        }
    }

    void step() override { b3World_Step(world_, static_cast<float>(step_seconds), 4); }
    BodyNow body(std::size_t number) const override {
        const b3BodyId id = bodies_[number];
        const b3Quat q = b3Body_GetRotation(id);
        return {{to_double(from_box3d(b3Body_GetPosition(id))), {q.v.x, q.v.y, q.v.z, q.s}},
                to_double(from_box3d(b3Body_GetWorldCenter(id))),
                from_box3d(b3Body_GetLinearVelocity(id)),
                b3Body_IsAwake(id)};
    }

    std::size_t cast_rays(std::span<const Ray> paths) const override {
        const b3QueryFilter all = b3DefaultQueryFilter();
        std::size_t hits = 0;
        for (const Ray& path : paths)
            if (b3World_CastRayClosest(world_, to_box3d(to_float(path.origin)), to_box3d(to_float(path.delta)), all)
                    .hit)
                ++hits;
        return hits;
    }
    std::size_t cast_shapes(const Part& shape, std::span<const Ray> paths) const override {
        const bool round = shape.kind == Part::Kind::sphere;
        b3Vec3 points[8] = {};
        for (unsigned i = 0; i < 8 && !round; ++i) points[i] = to_box3d(corner_of(Aabb{-shape.size, shape.size}, i));
        const b3ShapeProxy proxy = {points, round ? 1 : 8, round ? shape.size.x : 0};
        const b3QueryFilter all = b3DefaultQueryFilter();
        const auto keep_closest = [](b3ShapeId, b3Pos, b3Vec3, float fraction, std::uint64_t, int, int, void* hit) {
            *static_cast<bool*>(hit) = true;
            return fraction;
        };
        std::size_t hits = 0;
        for (const Ray& path : paths) {
            bool hit = false;
            b3World_CastShape(world_, to_box3d(to_float(path.origin)), &proxy, to_box3d(to_float(path.delta)), all,
                              keep_closest, &hit);
            hits += hit ? 1 : 0;
        }
        return hits;
    }

private:
    b3BodyId add_body(const BodySpec& body) {
        constexpr b3BodyType types[] = {b3_staticBody, b3_kinematicBody, b3_dynamicBody};
        b3BodyDef settings = b3DefaultBodyDef();
        settings.type = types[static_cast<int>(body.kind)];
        settings.position = to_box3d(to_float(body.position));
        settings.rotation = to_box3d(body.rotation);
        const b3BodyId id = b3CreateBody(world_, &settings);
        b3ShapeDef shape = b3DefaultShapeDef();
        shape.density = body.density;
        shape.baseMaterial.friction = body.friction;
        shape.baseMaterial.restitution = body.restitution;
        if (body.ghost) shape.filter.maskBits = 0;
        for (const Part& part : body.model->parts) add_part(id, shape, part);
        if (body.model->parts.empty()) b3CreateMeshShape(id, &shape, mesh_of(*body.model), {1, 1, 1});
        if (body.kind == BodyKind::fixed) return id;
        b3Body_SetLinearVelocity(id, to_box3d(body.linear_velocity));
        b3Body_SetAngularVelocity(id, to_box3d(body.angular_velocity));
        return id;
    }

    void add_part(b3BodyId body, const b3ShapeDef& shape, const Part& part) {
        if (part.kind == Part::Kind::sphere) {
            const b3Sphere sphere = {to_box3d(part.position), part.size.x};
            b3CreateSphereShape(body, &shape, &sphere);
        } else if (part.kind == Part::Kind::capsule) {
            const Vec3 half = rotate(part.rotation, Vec3{0, part.size.y, 0});
            const b3Capsule capsule = {to_box3d(part.position - half), to_box3d(part.position + half), part.size.x};
            b3CreateCapsuleShape(body, &shape, &capsule);
        } else if (part.kind == Part::Kind::box) {
            const b3BoxHull box = b3MakeTransformedBoxHull(part.size.x, part.size.y, part.size.z,
                                                           {to_box3d(part.position), to_box3d(part.rotation)});
            b3CreateHullShape(body, &shape, &box.base);
        } else {
            b3CreateHullShape(body, &shape, hull_of(part));
        }
    }

    const b3HullData* hull_of(const Part& part) {
        b3HullData*& hull = hulls_[&part];
        if (hull != nullptr) return hull;
        std::vector<b3Vec3> points;
        points.reserve(part.points.size());
        for (const Vec3 point : part.points) points.push_back(to_box3d(part.position + rotate(part.rotation, point)));
        hull = b3CreateHull(points.data(), static_cast<int>(points.size()), static_cast<int>(points.size()));
        if (hull == nullptr) fail("Box3D refused a hull");
        return hull;
    }

    const b3MeshData* mesh_of(const Model& model) {
        b3MeshData*& mesh = meshes_[&model];
        if (mesh != nullptr) return mesh;
        std::vector<b3Vec3> points;
        points.reserve(model.mesh.positions.size());
        for (const Vec3 point : model.mesh.positions) points.push_back(to_box3d(point));
        std::vector<std::int32_t> indices(model.mesh.indices.begin(), model.mesh.indices.end());
        b3MeshDef settings = {};
        settings.vertices = points.data();
        settings.indices = indices.data();
        settings.vertexCount = static_cast<int>(points.size());
        settings.triangleCount = static_cast<int>(indices.size() / 3);
        settings.identifyEdges = true;
        mesh = b3CreateMesh(&settings, nullptr, 0);
        if (mesh == nullptr) fail("Box3D refused a mesh");
        return mesh;
    }

    b3WorldId world_ = {};
    std::vector<b3BodyId> bodies_;
    std::map<const Part*, b3HullData*> hulls_;
    std::map<const Model*, b3MeshData*> meshes_;
};

} // namespace

std::unique_ptr<Engine> make_box3d(const Scene& scene, unsigned threads) {
    return std::make_unique<Box3d>(scene, threads);
}

} // namespace drft::bench
