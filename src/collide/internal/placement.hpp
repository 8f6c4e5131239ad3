#pragma once

#include <drft/base/math.hpp>

namespace drft::collide_detail {

/// By columns. The default one is the identity.
template <class T>
struct Matrix3 {
    Vector3<T> x = {1, 0, 0}, y = {0, 1, 0}, z = {0, 0, 1};

    DRFT_INLINE Vector3<T> column(std::size_t i) const { return i == 0 ? x : i == 1 ? y : z; }
    DRFT_INLINE friend Vector3<T> operator*(const Matrix3& m, Vector3<T> v) {
        return (m.x * v.x + m.y * v.y) + m.z * v.z;
    }
    DRFT_INLINE friend Matrix3 operator*(const Matrix3& a, const Matrix3& b) { return {a * b.x, a * b.y, a * b.z}; }
};
using Mat3 = Matrix3<float>;
using DMat3 = Matrix3<double>;

/// The transpose times v: for a rotation, the way back.
template <class T>
DRFT_INLINE Vector3<T> unrotate(const Matrix3<T>& m, Vector3<T> v) {
    return {dot(m.x, v), dot(m.y, v), dot(m.z, v)};
}
template <class T>
DRFT_INLINE Matrix3<T> transposed(const Matrix3<T>& m) {
    return {{m.x.x, m.y.x, m.z.x}, {m.x.y, m.y.y, m.z.y}, {m.x.z, m.y.z, m.z.z}};
}
DRFT_INLINE DMat3 widened(const Mat3& m) {
    return {to_double(m.x), to_double(m.y), to_double(m.z)};
}

/// q may have any length; zero gives the identity.
template <class T>
DRFT_INLINE Matrix3<T> rotation_matrix(Quaternion<T> q) {
    const T squared = (q.x * q.x + q.y * q.y) + (q.z * q.z + q.w * q.w);
    const T s = squared > std::numeric_limits<T>::min() ? 2 / squared : 0;
    const T x = q.x * s, y = q.y * s, z = q.z * s;
    return {{1 - (q.y * y + q.z * z), q.x * y + q.w * z, q.x * z - q.w * y},
            {q.x * y - q.w * z, 1 - (q.x * x + q.z * z), q.y * z + q.w * x},
            {q.x * z + q.w * y, q.y * z - q.w * x, 1 - (q.x * x + q.y * y)}};
}

/// A unit vector at right angles to a unit vector.
template <class T>
DRFT_INLINE Vector3<T> perpendicular(Vector3<T> v) {
    return normalize(v.x * v.x > T{0.5} ? Vector3<T>{-v.y, v.x, 0} : Vector3<T>{0, v.z, -v.y}, Vector3<T>{1, 0, 0});
}

/// Turns, then moves.
struct Placement {
    Mat3 rotation = {};
    Vec3 translation = {};

    DRFT_INLINE Vec3 apply(Vec3 point) const { return rotation * point + translation; }
    DRFT_INLINE Vec3 undo(Vec3 point) const { return unrotate(rotation, point - translation); }
};

/// From `inner`'s own frame to `outer`'s own frame.
DRFT_INLINE Placement relative_to(const Placement& outer, const Placement& inner) {
    return {transposed(outer.rotation) * inner.rotation, outer.undo(inner.translation)};
}

} // namespace drft::collide_detail
