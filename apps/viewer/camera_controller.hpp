#pragma once

#include <drft/render/view.hpp>

namespace drft::viewer {

enum class CameraMode : std::uint8_t { orbit, fly, walk };

/// A camera that turns about its target or about itself. Distances are shares of that between the two, so the
/// controls feel the same at any scale.
class CameraController {
public:
    void look(const Camera& camera) { camera_ = camera; }
    /// Radians to the right and upward.
    void turn(double right, double up);
    /// Along the camera's right, up and forward.
    void move(DVec3 step);
    /// Toward the target. In flight it only sets the pace.
    void zoom(double notches);

    Camera camera() const;

    CameraMode mode = CameraMode::orbit;

private:
    Camera camera_;
};

} // namespace drft::viewer
