#pragma once

#include "drawn_mesh.hpp"

#include <drft/physics/physics_world.hpp>

#include <deque>

namespace drft::viewer {

/// The first three are thrown, and the rest are stood on the ground.
enum class ToyKind : std::uint8_t { ball, crate, can, car, ragdoll, flag, pool };

/// Something that the user has put in the world, until this is destroyed.
class Toy {
public:
    /// What stands has its foot at `pose`, and faces along that's Z. The world and the renderer must outlive it.
    static Result<std::unique_ptr<Toy>> create(ToyKind kind, PhysicsWorld& world, Renderer& renderer, const Pose& pose,
                                               Vec3 velocity = {});
    Toy(const Toy&) = delete;
    virtual ~Toy();

    /// After each step.
    Status tick();
    /// That share of the way through the last step.
    virtual Status draw(double share);
    /// Of its first body.
    Pose pose(double share = 1) const { return pieces_.front().pose_at(share); }
    virtual VehicleId vehicle() const { return {}; }

protected:
    /// A body, and what is drawn for it, if anything.
    struct Piece {
        BodyId body;
        std::unique_ptr<DrawnMesh> mesh;
        Pose before, now;

        Pose pose_at(double share) const;
    };

    Toy(PhysicsWorld& world, Renderer& renderer) : world_(world), renderer_(renderer) {}
    virtual Status build(const Pose& pose, Vec3 velocity) = 0;
    Status add_piece(BodyId body);
    Status add_piece(BodyId body, const Result<OwnedMesh>& mesh);
    Status add_piece(const Result<ConvexShape>& shape, const BodyOptions& options, const Result<OwnedMesh>& mesh);

    PhysicsWorld& world_;
    Renderer& renderer_;
    std::deque<Piece> pieces_;
};

} // namespace drft::viewer
