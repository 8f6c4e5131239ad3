#pragma once

#include <drft/base/math.hpp>

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

// A scene's authored physics, after the draft KHR_physics_rigid_bodies. Vectors are in their node's space, and lengths
// in the source's units. No number is NaN, and none is infinite or negative where that would make no sense.

namespace drft {

enum class SceneShapeKind : std::uint8_t { sphere, box, capsule, cylinder, plane, hull, mesh };

/// Centred on its collider's node, and along Y.
struct SceneShape {
    struct Piece {
        std::uint32_t mesh = 0;
        DMat4 transform = {};
        std::vector<float> morph_weights = {}; ///< If there are any, they replace the mesh's.
    };

    SceneShapeKind kind = SceneShapeKind::box;
    /// A sphere's radius, three times; a box's sides; the bottom radius, height and top radius of a cylinder, or of a
    /// capsule without its caps; a plane's sides in x and z, which may be infinite.
    Vec3 size = {1, 1, 1};
    bool two_sided = false;         ///< Of a plane.
    std::vector<Piece> pieces = {}; ///< Of a hull or mesh.
};

/// `unstated` gives way to any other, and of the rest the later wins.
enum class SceneCombine : std::uint8_t { unstated, multiply, maximum, minimum, average };

struct ScenePhysicsMaterial {
    float static_friction = 0.6F, friction = 0.6F;
    float restitution = 0; ///< From 0 to 1.
    SceneCombine friction_rule = SceneCombine::unstated, restitution_rule = SceneCombine::unstated;
};

/// Two colliders meet if each is in no system, or in one that the other admits.
struct SceneFilter {
    std::vector<std::string> systems = {};
    std::optional<std::vector<std::string>> admitted = {}; ///< With no list, all are.
    std::vector<std::string> refused = {};
};

/// It belongs to the nearest body at or above its node, and with none it is fixed.
struct SceneCollider {
    std::uint32_t node = 0, shape = 0;
    std::int32_t material = -1, filter = -1;
    /// If it only senses: its own node, or that of the compound trigger which it is a part of.
    std::int32_t trigger = -1;
};

/// A node has at most one. What is not given comes from its colliders.
struct SceneBody {
    std::uint32_t node = 0;
    bool kinematic = false;
    std::optional<float> mass = {}; ///< Kilograms. Here and in `inertia`, 0 is infinite.
    std::optional<Vec3> centre = {};
    std::optional<Vec3> inertia = {}; ///< The principal moments.
    Quat inertia_rotation = {};
    Vec3 linear_velocity = {}, angular_velocity = {};
    float gravity_scale = 1;
};

/// It holds the frame of `connected_node` within that of `node`.
struct SceneJoint {
    static constexpr float unbounded = std::numeric_limits<float>::infinity();

    /// On one axis it bounds a signed movement. On several it bounds a distance or an angle.
    struct Limit {
        bool angular = false;
        std::uint8_t axes = 0; ///< Bits 0 to 2, and at least one.
        float lower = -unbounded, upper = unbounded;
        float stiffness = unbounded, damping = 0;
    };
    struct Drive {
        bool angular = false;
        std::uint8_t axis = 0;
        bool per_mass = false; ///< The stiffness and damping give an acceleration.
        float max_force = unbounded;
        float position = 0, speed = 0, stiffness = 0, damping = 0;
    };

    std::uint32_t node = 0, connected_node = 0;
    bool collides = false; ///< Its two bodies do.
    std::vector<Limit> limits = {};
    std::vector<Drive> drives = {};
};

struct ScenePhysics {
    std::vector<SceneShape> shapes = {};
    std::vector<ScenePhysicsMaterial> materials = {};
    std::vector<SceneFilter> filters = {};
    std::vector<SceneCollider> colliders = {};
    std::vector<SceneBody> bodies = {};
    std::vector<SceneJoint> joints = {};
};

} // namespace drft
