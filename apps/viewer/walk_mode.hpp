#pragma once

#include "paged_world.hpp"

#include <drft/collide/triangle_mesh.hpp>

#include <deque>
#include <memory>

namespace drft::viewer {

inline constexpr double tick_seconds = 1.0 / 60;
/// A slower frame than this slows the game down.
inline constexpr double longest_frame = 0.25;

/// The walk mode: a character in a file's collision, or failing that in what it draws, and things to throw.
class WalkMode {
public:
    /// Puts the character under the camera, or else on the ground that it looks at. `drawn` is for a file with no
    /// collision. The world and the renderer must outlive this.
    static Result<std::unique_ptr<WalkMode>> open(PagedWorld& paged_world, std::optional<TriangleMesh> drawn,
                                                  Renderer& renderer, const Camera& camera);
    WalkMode(const WalkMode&) = delete;
    ~WalkMode();

    /// Runs the ticks that are due, with the eye looking along `ahead`. True if anything has moved, or is about to.
    /// `step_world` steps the physics by one tick.
    Result<bool> advance(double seconds, DVec3 ahead, FunctionRef<Status()> step_world);
    void draw() const;
    /// Between the last two ticks, and smoothed over steps.
    DVec3 eye() const;

    struct Controls {
        /// To the right in x and forward in z, as a share of full speed.
        DVec3 direction = {};
        bool jump_held = false;
        /// These two wait for the next tick.
        bool jump_pressed = false;
        int throws = 0;
    } controls;

private:
    struct Projectile {
        ConvexShape shape;
        Part part;
    };
    struct Thrown {
        BodyId body;
        std::size_t projectile;
        Pose before, now;
    };

    WalkMode(StreamedWorld& streamed, Renderer& renderer)
        : streamed_(streamed), world_(streamed.physics()), renderer_(renderer) {}
    Status add_projectile(Result<ConvexShape> shape, const Result<OwnedMesh>& built);
    DVec3 find_start(const Camera& camera) const;
    Status throw_body(DVec3 direction);
    Status tick(DVec3 ahead, FunctionRef<Status()> step_world);

    StreamedWorld& streamed_;
    PhysicsWorld& world_;
    Renderer& renderer_;
    std::optional<TriangleMesh> drawn_;
    BodyId drawn_body_;
    DAabb bounds_;
    std::optional<Character> character_;
    std::deque<Projectile> projectiles_;
    std::deque<Thrown> thrown_;
    std::size_t throws_ = 0;
    DVec3 start_, eye_before_, eye_now_;
    double accumulated_seconds_ = 0;
};

} // namespace drft::viewer
