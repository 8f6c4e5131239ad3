#pragma once

#include <drft/collide/collider_set.hpp>
#include <drft/format/reader.hpp>
#include <drft/physics/physics_world.hpp>
#include <drft/world/substances.hpp>

#include <optional>
#include <span>

namespace drft {

namespace world_detail {
struct Bodies;
} // namespace world_detail

struct FileBodyOptions {
    /// Where the file's origin stands in the world.
    Pose pose = {};
    /// The bodies' keys count up from this. Give each file in one world a range of its own.
    std::uint64_t first_key = std::uint64_t{1} << 63;
    /// For the meshes whose colliders have no material of their own.
    std::span<const SubstanceMaterial> substances = {};
};

/// A clip at one moment. The caller keeps the time, so there is nothing here to roll back.
struct PlayingClip {
    std::uint32_t clip = 0; ///< A place in `FileBodies::clips`.
    double seconds = 0;     ///< For a step, at its start.
    double speed = 1;       ///< Seconds of the clip in one of the world's; it may be 0 or negative.
    bool loops = false;     ///< If not, it holds at its ends.
};

/// A file's authored bodies and joints, and the collision of the meshes that its clips move. All that changes as they
/// move is in the `PhysicsWorld`, and is saved and restored with that. Nodes are numbered as in the file.
///
/// One body of the file may be several of the world's, which move as one: there is one for each mesh, trigger and
/// collision filter among its colliders.
class FileBodies {
public:
    /// Opens the file's bodies and adds them to the world.
    static Result<FileBodies> create(const LazyFile& file, PhysicsWorld& world, const FileBodyOptions& options = {},
                                     Allocator* allocator = nullptr);
    /// Meshes are verified and then used where they lie, so `file` must outlive the result, and that its bodies. A file
    /// with none gives an empty result.
    static Result<FileBodies> open(const LazyFile& file, Allocator* allocator = nullptr);
    /// From the chunks that a `GroundKeeper` is given for `whole_file`, which must outlive the result.
    static Result<FileBodies> open(std::span<const Chunk> chunks, Allocator* allocator = nullptr);

    /// As they rest. They can be in one world at a time. A failure removes those that it added.
    Status add_to(PhysicsWorld& world, const FileBodyOptions& options = {});
    /// It fails only if the world runs out of memory, and may then be called again.
    Status remove_from(PhysicsWorld& world);

    /// Call it before each step of so many seconds. It sends the bodies that the clips move to where those will have
    /// them, and leaves the rest alone. Where two clips move one node, the later wins. A dynamic body is kinematic
    /// while a clip moves it. One whose clip jumps is put there, and throws nothing.
    Status drive(PhysicsWorld& world, double seconds, std::span<const PlayingClip> clips = {});
    /// Replaces `matrices` with each node's in the file's space, for `Loader::pose_nodes`. A body's node is where the
    /// body is, and any other is where the clips have it on its parent.
    Status pose_nodes(const PhysicsWorld& world, Array<Mat4>& matrices, std::span<const PlayingClip> clips = {});

    bool empty() const;
    /// These two are as a `Loader` has them, but empty if there are no bodies.
    std::span<const Node> nodes() const;
    std::span<const Clip> clips() const;
    /// The first of that name.
    std::optional<std::uint32_t> find_node(std::string_view name) const;
    std::optional<std::uint32_t> find_clip(std::string_view name) const;

    /// The nodes that have a body, ascending.
    std::span<const std::uint32_t> body_nodes() const;
    /// Of one of those: the body whose frame is the node's. Otherwise none.
    BodyId body_of(std::uint32_t node) const;
    /// Of a node that has a joint. A hinge's or a slider's axis is that which it leaves free.
    JointId joint_of(std::uint32_t node) const;
    /// The node of the collider that a hit or a contact names, or that of the trigger. None if the body is not one of
    /// these.
    std::optional<std::uint32_t> node_of(BodyId body, std::uint32_t part = 0) const;
    std::optional<std::uint32_t> node_of(const BodyHit& hit) const { return node_of(hit.body, hit.part); }

    /// For a program with no physics: adds to `colliders` all but the triggers, as they rest. They borrow from this.
    Status append_colliders(Array<Collider>& colliders) const;

private:
    friend struct world_detail::Bodies;
    FileBodies() = default;

    Owned<world_detail::Bodies> bodies_;
};

} // namespace drft
