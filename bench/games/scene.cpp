#include "scene.hpp"

#include "base/internal/elementary.hpp"

#include <cmath>

namespace drft::bench {

namespace {

struct Bone {
    int parent;
    Vec3 from, to;
    float radius;
    Vec3 joint;
    /// Degrees. A hinge has no cone.
    float cone, lower, upper;
};

constexpr std::size_t trunk_bones = 6, limb_bones = 4, belly = 1;
/// The trunk, and then the left limbs.
constexpr Bone bones[trunk_bones + limb_bones] = {
    {-1, {-0.07F, 1.01F, 0}, {0.07F, 1.01F, 0}, 0.13F, {}, 0, 0, 0},
    {0, {-0.06F, 1.17F, 0}, {0.06F, 1.17F, 0}, 0.12F, {0, 1.11F, 0}, 25, -15, 15},
    {1, {-0.08F, 1.29F, 0}, {0.08F, 1.29F, 0}, 0.10F, {0, 1.20F, 0}, 25, -15, 15},
    {2, {-0.11F, 1.44F, 0}, {0.11F, 1.44F, 0}, 0.145F, {0, 1.31F, 0}, 15, -10, 10},
    {3, {0, 1.59F, 0}, {0, 1.65F, 0}, 0.07F, {0, 1.57F, 0}, 45, -15, 15},
    {4, {0, 1.71F, 0}, {0, 1.77F, 0}, 0.0975F, {0, 1.66F, 0}, 15, -15, 15},
    {0, {0.09F, 0.95F, 0}, {0.11F, 0.56F, 0}, 0.09F, {0.09F, 0.99F, 0}, 10, -50, 50},
    {6, {0.11F, 0.53F, 0}, {0.11F, 0.10F, 0}, 0.075F, {0.11F, 0.53F, 0}, 0, -5, 45},
    {3, {0.22F, 1.48F, 0}, {0.34F, 1.26F, 0}, 0.075F, {0.22F, 1.48F, 0}, 60, -5, 5},
    {8, {0.35F, 1.24F, 0}, {0.47F, 0.97F, 0}, 0.05F, {0.35F, 1.24F, 0}, 0, -60, 5},
};

float radians(float degrees) {
    return degrees * static_cast<float>(pi / 180);
}

Assembly ragdoll_at_origin() {
    Assembly doll;
    for (std::size_t i = 0; i < trunk_bones + 2 * limb_bones; ++i) {
        const bool right = i >= std::size(bones);
        const Bone& bone = bones[right ? i - limb_bones : i];
        const Vec3 mirror = {right ? -1.0F : 1.0F, 1, 1}, along = (bone.to - bone.from) * mirror;
        doll.bodies.push_back({model_of({Part::Kind::capsule, {bone.radius, length(along) / 2, 0}}),
                               to_double((bone.from + bone.to) * mirror * 0.5F),
                               turn({0, 0, 1}, std::atan2(-along.x, along.y) * 180 / pi)});
        if (bone.parent < 0) continue;
        const auto parent = static_cast<std::size_t>(bone.parent);
        const bool hinge = bone.cone == 0;
        const Vec3 cone_axis = i < trunk_bones ? Vec3{0, 1, 0} : normalize(along);
        doll.joints.push_back({hinge ? JointSpec::Kind::hinge : JointSpec::Kind::cone,
                               right && parent >= trunk_bones ? parent + limb_bones : parent, i,
                               to_double(bone.joint * mirror), hinge ? Vec3{1, 0, 0} : cone_axis, radians(bone.cone),
                               radians(bone.lower), radians(bone.upper), hinge ? 5.0F : 0.0F});
    }
    const std::size_t left_thigh = trunk_bones, right_thigh = trunk_bones + limb_bones;
    doll.exclusions = {{left_thigh, right_thigh}, {belly, left_thigh}, {belly, right_thigh}};
    return doll;
}

} // namespace

SharedModel model_of(Part part) {
    return std::make_shared<Model>(Model{{std::move(part)}});
}

SharedModel box_model(Vec3 half_extents) {
    return model_of({Part::Kind::box, half_extents});
}

SharedModel grid_model(DVec2 low, DVec2 high, double cell, const std::function<double(double, double)>& height) {
    const auto columns = static_cast<std::uint32_t>(std::lround((high.x - low.x) / cell)),
               rows = static_cast<std::uint32_t>(std::lround((high.y - low.y) / cell));
    Model model;
    for (std::uint32_t j = 0; j <= rows; ++j) {
        for (std::uint32_t i = 0; i <= columns; ++i) {
            const double x = low.x + cell * i, z = low.y + cell * j;
            model.mesh.positions.push_back(to_float(DVec3{x, height(x, z), z}));
            const std::uint32_t a = j * (columns + 1) + i, c = a + columns + 1;
            if (i < columns && j < rows)
                model.mesh.indices.insert(model.mesh.indices.end(), {a, c, a + 1, a + 1, c, c + 1});
        }
    }
    return std::make_shared<Model>(std::move(model));
}

BodySpec floor_of(float half_width) {
    return {box_model({half_width, 1, half_width}), {0, -1, 0}, {}, BodyKind::fixed};
}

Quat turn(DVec3 axis, double degrees) {
    const auto [sine, cosine] = sine_cosine(degrees * pi / 360);
    return to_float(DQuat{axis.x * sine, axis.y * sine, axis.z * sine, cosine});
}

Assembly ragdoll(const Pose& pose) {
    static const Assembly original = ragdoll_at_origin();
    Assembly doll = original;
    const auto place = [&](DVec3& point) { point = pose.position + rotate(to_double(pose.rotation), point); };
    for (BodySpec& body : doll.bodies) {
        place(body.position);
        body.rotation = normalize(pose.rotation * body.rotation);
    }
    for (JointSpec& joint : doll.joints) {
        place(joint.anchor);
        joint.axis = normalize(rotate(pose.rotation, joint.axis));
    }
    return doll;
}

} // namespace drft::bench
