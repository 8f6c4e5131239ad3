#pragma once

#include <drft/base/math.hpp>

namespace drft {

/// Of three right-handed unit axes. It divides by the largest component, which is never small.
inline DQuat rotation_of_axes(DVec3 x, DVec3 y, DVec3 z) {
    if (x.x + y.y + z.z > 0) return normalize(DQuat{y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z});
    if (x.x >= y.y && x.x >= z.z) return normalize(DQuat{1 + x.x - y.y - z.z, x.y + y.x, z.x + x.z, y.z - z.y});
    if (y.y >= z.z) return normalize(DQuat{x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z});
    return normalize(DQuat{z.x + x.z, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x});
}

/// A turn and then a move.
struct RigidFrame {
    DVec3 position = {};
    DQuat rotation = {};

    static RigidFrame of(const Pose& pose) { return {pose.position, normalize(to_double(pose.rotation))}; }
    /// Of a record that has a position and a rotation.
    static RigidFrame stored(const auto& placed) { return of(Pose{to_double(placed.position), placed.rotation}); }
    /// Leaves out the scale and the shear, by Gram and Schmidt's method from Y and Z: so a mirror is taken to be in X.
    static RigidFrame of(const DMat4& matrix) {
        const DVec3 y = normalize(matrix.column(1)), x = normalize(cross(y, matrix.column(2)));
        return {matrix.column(3), x == DVec3() ? DQuat() : rotation_of_axes(x, y, cross(x, y))};
    }

    Pose pose() const { return {position, to_float(rotation)}; }
    DMat4 matrix() const { return compose(position, rotation, DVec3{1, 1, 1}); }
    RigidFrame inverse() const { return {-rotate(conjugate(rotation), position), conjugate(rotation)}; }
    /// Applies b, then a.
    friend RigidFrame operator*(const RigidFrame& a, const RigidFrame& b) {
        return {a.position + rotate(a.rotation, b.position), a.rotation * b.rotation};
    }
};

} // namespace drft
