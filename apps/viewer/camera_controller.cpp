#include "camera_controller.hpp"

#include <algorithm>
#include <cmath>

namespace drft::viewer {

void CameraController::turn(double right, double up) {
    const DVec3 ahead = camera_.target - camera_.position;
    const double yaw = std::atan2(ahead.z, ahead.x) + right;
    const double pitch = std::clamp(std::atan2(ahead.y, std::hypot(ahead.x, ahead.z)) + up, -1.55, 1.55);
    const DVec3 turned =
        DVec3{std::cos(yaw) * std::cos(pitch), std::sin(pitch), std::sin(yaw) * std::cos(pitch)} * length(ahead);
    if (mode == CameraMode::orbit)
        camera_.position = camera_.target - turned;
    else
        camera_.target = camera_.position + turned;
}

void CameraController::move(DVec3 step) {
    const DVec3 ahead = camera_.target - camera_.position;
    const DVec3 right = normalize(cross(ahead, DVec3{0, 1, 0}));
    const DVec3 offset = right * (step.x * length(ahead)) + cross(right, ahead) * step.y + ahead * step.z;
    camera_.position += offset;
    camera_.target += offset;
}

void CameraController::zoom(double notches) {
    const DVec3 ahead =
        (camera_.target - camera_.position) * std::pow(0.85, mode == CameraMode::orbit ? notches : -notches);
    if (length(ahead) < 1e-6 || length(ahead) > 1e9) return;
    if (mode == CameraMode::orbit)
        camera_.position = camera_.target - ahead;
    else
        camera_.target = camera_.position + ahead;
}

Camera CameraController::camera() const {
    Camera camera = camera_;
    if (mode != CameraMode::orbit) camera.field_of_view = 1;
    return camera;
}

} // namespace drft::viewer
