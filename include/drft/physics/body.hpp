#pragma once

#include <drft/collide/convex_shape.hpp>

#include <cstdint>

namespace drft {

/// Names a body of one world. Once the body is removed the id is stale, and calls that take it fail with
/// `ErrorCode::not_found`. The default one names no body.
struct BodyId {
    std::uint32_t index = 0, generation = 0;

    explicit operator bool() const { return generation != 0; }
    friend constexpr bool operator==(BodyId, BodyId) = default;
};

enum class BodyKind : std::uint8_t {
    fixed,     ///< Static: it moves only by `set_pose`.
    kinematic, ///< Moves by its velocity, which nothing else changes, and carries what stands on it.
    dynamic,
};

/// One convex piece of a compound body, placed in the body's frame.
struct BodyPart {
    ConvexShape shape;
    Pose pose = {};
};

struct BodyOptions {
    BodyKind kind = BodyKind::dynamic;
    Pose pose = {};
    /// Of the centre of mass, in m/s; and in rad/s about the world's axes. Both are zero for a fixed body.
    Vec3 linear_velocity = {}, angular_velocity = {};
    /// Kilograms a cubic metre.
    float density = 1000;
    /// A pair has the geometric mean of its frictions, and the larger of its restitutions (0 to 1).
    float friction = 0.5F, restitution = 0;
    float gravity_scale = 1;
    /// Two bodies meet if each one's layer shares a bit with the other's mask.
    std::uint32_t layer = 1, mask = 0xFFFFFFFF;
    /// Raises events, and pushes nothing.
    bool sensor = false;
    /// Starts asleep, where the world allows sleep and the body has no velocity.
    bool asleep = false;
    /// Orders contacts, events and ties. Bodies with keys of their own give the same bits in whatever order they were
    /// added; those that share one go in the order of adding.
    std::uint64_t key = 0;
    /// The caller's own.
    std::uint64_t user_data = 0;
};

/// A body as it is now. `asleep` is false for a fixed body.
struct BodyState : BodyOptions {
    /// In the world.
    DVec3 centre_of_mass = {};
    /// Kilograms; 0 unless it is dynamic.
    float mass = 0;
};

} // namespace drft
