#include <drft/base/math.hpp>

#include "base/internal/elementary.hpp"

namespace drft {
namespace {

template <class T>
Matrix4<T> from_columns(Vector3<T> x, Vector3<T> y, Vector3<T> z, Vector3<T> origin) {
    return {{x.x, x.y, x.z, 0, y.x, y.y, y.z, 0, z.x, z.y, z.z, 0, origin.x, origin.y, origin.z, 1}};
}

template <class To, class From>
Matrix4<To> convert(const Matrix4<From>& matrix) {
    Matrix4<To> out;
    for (int i = 0; i < 16; ++i) out.m[i] = static_cast<To>(matrix.m[i]);
    return out;
}

} // namespace

DMat4 to_double(const Mat4& matrix) {
    return convert<double>(matrix);
}

Mat4 to_float(const DMat4& matrix) {
    return convert<float>(matrix);
}

Quat axis_angle(Vec3 axis, float angle) {
    const SineCosine half = sine_cosine(0.5 * angle);
    const DVec3 scaled = to_double(axis) * half.sine;
    return to_float(DQuat{scaled.x, scaled.y, scaled.z, half.cosine});
}

template <class T>
Matrix4<T> operator*(const Matrix4<T>& a, const Matrix4<T>& b) {
    Matrix4<T> out;
    for (int column = 0; column < 16; column += 4) {
        const T* by = b.m + column;
        for (int row = 0; row < 4; ++row)
            out.m[column + row] =
                ((a.m[row] * by[0] + a.m[4 + row] * by[1]) + a.m[8 + row] * by[2]) + a.m[12 + row] * by[3];
    }
    return out;
}

template <class T>
Matrix4<T> compose(Vector3<T> translation, Quaternion<T> rotation, Vector3<T> scale) {
    return from_columns(rotate(rotation, {1, 0, 0}) * scale.x, rotate(rotation, {0, 1, 0}) * scale.y,
                        rotate(rotation, {0, 0, 1}) * scale.z, translation);
}

template <class T>
Matrix4<T> inverse(const Matrix4<T>& matrix) {
    const T volume = determinant(matrix);
    const Vector3<T> x = cross(matrix.column(1), matrix.column(2)) / volume;
    const Vector3<T> y = cross(matrix.column(2), matrix.column(0)) / volume;
    const Vector3<T> z = cross(matrix.column(0), matrix.column(1)) / volume;
    const Vector3<T> origin = matrix.column(3);
    return from_columns<T>({x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z},
                           {-dot(x, origin), -dot(y, origin), -dot(z, origin)});
}

template <class T>
Bounds<T> transform_bounds(const Matrix4<T>& matrix, const Bounds<T>& box) {
    Bounds<T> out;
    if (is_empty(box)) return out;
    for (unsigned corner = 0; corner < 8; ++corner) {
        const Vector3<T> point = corner_of(box, corner);
        out = merge(out, transform_point(matrix, point));
    }
    return out;
}

template Mat4 operator*(const Mat4&, const Mat4&);
template DMat4 operator*(const DMat4&, const DMat4&);
template Mat4 compose(Vec3, Quat, Vec3);
template DMat4 compose(DVec3, DQuat, DVec3);
template Mat4 inverse(const Mat4&);
template DMat4 inverse(const DMat4&);
template Aabb transform_bounds(const Mat4&, const Aabb&);
template DAabb transform_bounds(const DMat4&, const DAabb&);

} // namespace drft
