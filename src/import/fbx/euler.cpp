#include "import/fbx/euler.hpp"

#include "base/internal/elementary.hpp"

#include <array>
#include <cmath>

namespace drft::import_detail::fbx {
namespace {

constexpr std::array<std::size_t, 3> axes_in_order[] = {{0, 1, 2}, {0, 2, 1}, {1, 2, 0},
                                                        {1, 0, 2}, {2, 0, 1}, {2, 1, 0}};

DQuat turn_about(DVec3 axis, double half_radians) {
    const auto [sine, cosine] = sine_cosine(half_radians);
    return {axis.x * sine, axis.y * sine, axis.z * sine, cosine};
}

} // namespace

DQuat from_euler(DVec3 degrees, RotationOrder order) {
    DQuat rotation;
    for (const std::size_t axis : axes_in_order[static_cast<std::size_t>(order)]) {
        if (degrees[axis] == 0) continue;
        DVec3 direction;
        direction[axis] = 1;
        rotation = turn_about(direction, std::fmod(degrees[axis], 720) * (pi / 360)) * rotation;
    }
    return rotation;
}

DVec3 to_euler(DQuat rotation, RotationOrder order) {
    const auto [i, j, k] = axes_in_order[static_cast<std::size_t>(order)];
    const double parity = j == (i + 1) % 3 ? 1 : -1;
    const DMat4 matrix = compose<double>({}, rotation, {1, 1, 1});
    const DVec3 a = matrix.column(i), b = matrix.column(j), c = matrix.column(k);
    const double middle_cosine = square_root(a[i] * a[i] + a[j] * a[j]);
    DVec3 radians;
    radians[j] = arc_tangent(-parity * a[k], middle_cosine);
    if (middle_cosine > 1e-9) {
        radians[i] = arc_tangent(parity * b[k], c[k]);
        radians[k] = arc_tangent(parity * a[j], a[i]);
    } else {
        // In gimbal lock the first and last axes are one, so the first takes all of their turn.
        radians[i] = arc_tangent(-parity * c[j], b[j]);
    }
    return radians * (180 / pi);
}

DQuat scale_angle(DQuat rotation, double share) {
    const DVec3 axis = DVec3{rotation.x, rotation.y, rotation.z} * (rotation.w < 0 ? -1.0 : 1.0);
    return turn_about(normalize(axis), share * arc_tangent(length(axis), std::abs(rotation.w)));
}

} // namespace drft::import_detail::fbx
