#pragma once

#include "paged_world.hpp"
#include "toys.hpp"

#include <drft/collide/triangle_mesh.hpp>

#include <deque>
#include <memory>
#include <vector>

namespace drft::viewer {

inline constexpr double tick_seconds = 1.0 / 60;
/// A slower frame than this slows the game down.
inline constexpr double longest_frame = 0.25;

/// The walk mode: a character in a file's collision, or failing that in what it draws, and toys to play with.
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
    Status draw() const;
    /// Between the last two ticks, and smoothed over steps. It is behind a car that is being driven.
    DVec3 eye() const;
    /// Where to look, if the eye looked along `ahead` so long ago: it swings round after a car.
    DVec3 turned(DVec3 ahead, double seconds) const;

    struct Controls {
        /// To the right in x and forward in z, as a share of full speed.
        DVec3 direction = {};
        bool jump_held = false;
        /// The rest wait for the next tick.
        bool jump_pressed = false;
        /// Gets into the nearest car, or out.
        bool door_pressed = false;
        int throws = 0;
        /// To stand on the ground ahead. Several are stood in a row.
        std::vector<ToyKind> wanted;
    } controls;

private:
    WalkMode(StreamedWorld& streamed, Renderer& renderer)
        : streamed_(streamed), world_(streamed.physics()), renderer_(renderer) {}
    DVec3 find_start(const Camera& camera) const;
    Status add_toy(ToyKind kind, const Pose& pose, Vec3 velocity = {});
    Status throw_body(DVec3 direction);
    Status stand_toys(DVec3 forward);
    Status use_door();
    Status walk(DVec3 forward);
    Status ride(DVec3 ahead);
    Status tick(DVec3 ahead, FunctionRef<Status()> step_world);

    StreamedWorld& streamed_;
    PhysicsWorld& world_;
    Renderer& renderer_;
    std::optional<TriangleMesh> drawn_;
    BodyId drawn_body_;
    DAabb bounds_;
    std::optional<Character> character_;
    /// The oldest first.
    std::deque<std::pair<ToyKind, std::unique_ptr<Toy>>> toys_;
    Toy* driven_ = nullptr;
    std::size_t throws_ = 0;
    DVec3 start_, eye_before_, eye_now_;
    double accumulated_seconds_ = 0;
};

} // namespace drft::viewer
