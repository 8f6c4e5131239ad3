#pragma once

#include <drft/format/reader.hpp>
#include <drft/physics/physics_world.hpp>

#include <optional>
#include <span>

// Here `matrices` are a pose of the file's nodes, as `Rig::to_matrices` gives it, and none is the resting pose. A
// `place` is where the file's origin stands in the world.

namespace drft {

namespace world_detail {
struct RagdollData;
} // namespace world_detail

struct RagdollFitOptions {
    /// Kilograms. With none, it is as dense as water.
    std::optional<float> mass = {};
    /// From 1 to 64. The smallest, such as fingers, go with their parents.
    std::uint32_t max_bones = 20;
    /// Fits only the joints at and under this node, for a file with several characters.
    std::optional<std::uint32_t> root = {};
};

struct RagdollOptions {
    Pose place = {};
    std::span<const Mat4> matrices = {};
    /// The bodies' keys count up from this. Give each ragdoll 64 of its own, by which `find_in` knows it.
    std::uint64_t first_key = 0;
    /// Of each body; see BodyOptions.
    Vec3 linear_velocity = {};
    float friction = 0.8F;
    std::uint32_t layer = 1, mask = 0xFFFFFFFF;
    std::uint64_t user_data = 0;
};

struct RagdollDrive {
    /// How often a limb would swing about its target, and how well that is damped.
    float hertz = 10, damping_ratio = 1;
    /// The most that a joint can pull, over the torque that holds its limb out level.
    float strength = 20;
    /// Carries the root bone through the pose from this place, so that the figure stays up and only flinches.
    std::optional<Pose> place = {};
};

struct RagdollBone {
    static constexpr std::uint32_t no_parent = 0xFFFFFFFF;

    std::uint32_t node = 0;
    /// Among the bones. The first is the root, which has none and no joint.
    std::uint32_t parent = no_parent;
    /// Its origin is at its joint, and its X runs along it.
    BodyId body = {};
    /// A six-degree joint that twists about X and bends most about Y.
    JointId joint = {};
};

/// Bodies and joints that are fitted to a file's skin. All that changes as they move is in the `PhysicsWorld`, and is
/// saved and restored with that.
class Ragdoll {
public:
    /// Fits one and adds it to the world.
    static Result<Ragdoll> create(const LazyFile& file, PhysicsWorld& world, const RagdollOptions& options = {},
                                  Allocator* allocator = nullptr);
    /// It reads the meshes and the clips, and borrows nothing.
    static Result<Ragdoll> fit(const LazyFile& file, const RagdollFitOptions& options = {},
                               Allocator* allocator = nullptr);
    /// One that is in no world, and shares the shapes. It costs far less than fitting.
    Result<Ragdoll> clone() const;

    /// Limp. From then on it stands for these bodies. A failure removes what it added.
    Status add_to(PhysicsWorld& world, const RagdollOptions& options = {});
    /// It fails only if the world runs out of memory, and may then be called again.
    Status remove_from(PhysicsWorld& world) const;
    /// Makes it stand for bodies that a world has already, as after a restore. They are known by keys and shapes.
    Status find_in(const PhysicsWorld& world, std::uint64_t first_key = 0);

    /// Call one of these two before each step of so many seconds. This makes the bodies kinematic, and sends them to
    /// the pose; with 0 seconds it puts them there.
    Status follow(PhysicsWorld& world, double seconds, std::span<const Mat4> matrices, const Pose& place = {}) const;
    /// This makes them dynamic, and has motors pull each joint toward the pose until `go_limp`.
    Status drive(PhysicsWorld& world, double seconds, std::span<const Mat4> matrices,
                 const RagdollDrive& drive = {}) const;
    /// Lets go. The bodies keep the velocities that they had.
    Status go_limp(PhysicsWorld& world) const;

    /// Replaces `posed` with each node's matrix as seen from `place`, for `Loader::pose_nodes` or `Rig::to_palette`. A
    /// node with no body of its own stands on its bone as it does in `matrices`.
    Status pose_nodes(const PhysicsWorld& world, Array<Mat4>& posed, std::span<const Mat4> matrices = {},
                      const Pose& place = {}) const;

    std::span<const RagdollBone> bones() const;

private:
    Ragdoll() = default;

    Owned<world_detail::RagdollData> data_;
};

} // namespace drft
