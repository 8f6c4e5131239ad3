#pragma once

#include "format/internal/scene_records.hpp"

#include <limits>

// xBOD and xSHP: a file's bodies and their shapes, which docs/format/physics-chunks.md specifies. They are read and
// written as the records of scene_records.hpp are. A position and a rotation together are a frame, with no scale.

namespace drft::format_detail {

/// `unstated` gives way to any other, and of the rest the later wins.
enum class Combine : std::uint32_t { unstated, multiply, maximum, minimum, average };

enum class BodyMotion : std::uint32_t {
    fixed,
    animated,  ///< It has no motion of its own, and goes where clips take its node.
    kinematic, ///< This and the next have an authored motion.
    dynamic,
};

/// xBOD has one.
struct PhysicsRecord {
    static constexpr FourCc code = "xBOD";
    /// A loader must know which nodes move before it merges their meshes.
    static constexpr ChunkPlace place = ChunkPlace::before_meshes;
    /// Bit 0 of a layer stands for being in no system.
    static constexpr std::size_t max_systems = 31;

    struct Material {
        float static_friction = 0, friction = 0, restitution = 0;
        Combine friction_rule = Combine::unstated, restitution_rule = Combine::unstated;
    };
    /// System n has bit n + 1 of layers and masks.
    struct System {
        std::string_view name = {};
    };
    struct Collider {
        std::uint32_t node = 0;
        std::uint32_t shape = 0; ///< In xSHP.
        std::uint32_t material = no_ordinal;
        std::uint32_t layer = 1, mask = UINT32_MAX;
        std::uint32_t trigger = no_ordinal; ///< The node of the trigger that it is, or is a part of.
        Vec3 position = {};                 ///< In its body's frame.
        Quat rotation = {};
    };
    /// Vectors are in its own frame.
    struct Body {
        static constexpr std::uint32_t has_mass = 1, has_centre = 2, has_inertia = 4;
        /// A clip that keys its node, or one above, takes it over.
        static constexpr std::uint32_t is_animated = 8;

        std::uint32_t node = 0;
        BodyMotion motion = BodyMotion::fixed;
        Vec3 position = {}; ///< Of its node, at rest.
        Quat rotation = {};
        std::uint32_t stated = 0; ///< Of the four bits above.
        float mass = 0;           ///< Here and in `inertia`, 0 is infinite.
        Vec3 centre = {};
        Vec3 inertia = {}; ///< The principal moments.
        Quat inertia_rotation = {};
        Vec3 linear_velocity = {}, angular_velocity = {};
        float gravity_scale = 1;
        std::span<const Collider> colliders = {};
    };
    /// On one axis it bounds a signed movement. On several it bounds a distance or an angle.
    struct Limit {
        static constexpr std::uint32_t linear_axes = 7, angular_axes = 56;

        std::uint32_t axes = 0; ///< Bits 0 to 2 are along X, Y and Z, and 3 to 5 about them. It has one kind.
        float lower = -std::numeric_limits<float>::infinity(), upper = std::numeric_limits<float>::infinity();
        float stiffness = std::numeric_limits<float>::infinity(), damping = 0;
    };
    struct Drive {
        std::uint32_t axis = 0;     ///< The number of a limit's bit.
        std::uint32_t per_mass = 0; ///< Not 0 if the stiffness and damping give an acceleration.
        float max_force = std::numeric_limits<float>::infinity();
        float position = 0, speed = 0, stiffness = 0, damping = 0;
    };
    struct Attachment {
        std::uint32_t node = 0;
        std::uint32_t body = no_ordinal; ///< With none, the frame is in the file's space.
        Vec3 position = {};
        Quat rotation = {};
    };
    struct Joint {
        Attachment a = {}, b = {};
        std::uint32_t collides = 0; ///< Not 0 if its bodies do.
        std::span<const Limit> limits = {};
        std::span<const Drive> drives = {};
    };

    std::span<const Material> materials = {};
    std::span<const System> systems = {};
    std::span<const Body> bodies = {}; ///< By rising node.
    std::span<const Joint> joints = {};
};

enum class ShapeKind : std::uint32_t {
    sphere,
    box,
    capsule,
    cylinder,
    plane,
    hull,
    mesh,
    generated, ///< The bake's own collision for a mesh that moves.
};

/// It collides as its hulls if it has any, or else as its mesh, or else as its size times its scale.
struct ShapeRecord {
    static constexpr FourCc code = "xSHP";
    static constexpr ChunkPlace place = ChunkPlace::end;
    static constexpr std::size_t max_hull_points = 64;

    struct Hull {
        float radius = 0; ///< By which it is grown.
        std::span<const Vec3> points = {};
    };
    struct Substance {
        std::string_view name = {};
    };

    ShapeKind kind = ShapeKind::sphere;
    /// As authored. A sphere's radius, three times; a box's sides; the bottom radius, height and top radius of a
    /// capsule or cylinder; a plane's sides in x and z, which may be infinite.
    Vec3 size = {};
    Vec3 scale = {1, 1, 1};
    std::uint32_t two_sided = 0; ///< Of a plane.
    std::span<const Hull> hulls = {};
    std::span<const std::uint32_t> mesh = {}; ///< A payload of xCOL, whose triangles' materials index `substances`.
    std::span<const Substance> substances = {};
};

/// All that a file's bodies need, if it has an xBOD.
inline constexpr FourCc chunks_of_bodies[] = {PhysicsRecord::code, ShapeRecord::code, "NODE", "SKIN", "ANIM",
                                              RigRecord::code,     ClipRecord::code};

/// Each gives the first number that is out of range, as a shared check's error. After them every index is safe to use.
Status check_physics(std::span<const PhysicsRecord> records, std::size_t node_count, std::size_t shape_count);
Status check_shapes(std::span<const ShapeRecord> shapes);

} // namespace drft::format_detail
