#include "bake/scene/transform.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

constexpr double float_rounding = 1e-5;

} // namespace

double largest_scale(const DMat4& matrix) {
    return std::max({length(matrix.column(0)), length(matrix.column(1)), length(matrix.column(2))});
}

Similarity Similarity::of(const DMat4& matrix) {
    SceneNode decomposed;
    set_local_transform(decomposed, matrix);
    return {decomposed.translation, decomposed.rotation, decomposed.scale.x};
}

void Similarity::fold_into(SceneNode& node) const {
    node.translation = rotate(rotation, node.translation * scale) + translation;
    node.rotation = rotation * node.rotation;
    node.scale *= scale;
}

void Similarity::fold_into(SceneTrack& track) const {
    if (track.property == SceneProperty::morph_weights) return;
    const std::size_t width = track.property == SceneProperty::rotation ? 4 : 3;
    for (std::size_t run = 0; run < track.values.size() / width; ++run) {
        float* value = &track.values[run * width];
        if (track.property == SceneProperty::rotation) {
            const Quat q = to_float(rotation * DQuat{value[0], value[1], value[2], value[3]});
            std::ranges::copy(std::array{q.x, q.y, q.z, q.w}, value);
            continue;
        }
        DVec3 v = DVec3{value[0], value[1], value[2]} * scale;
        const bool is_tangent = track.interpolation == SceneInterpolation::cubic && run % 3 != 1;
        if (track.property == SceneProperty::translation)
            v = rotate(rotation, v) + (is_tangent ? DVec3() : translation);
        for (std::size_t axis = 0; axis < 3; ++axis) value[axis] = static_cast<float>(v[axis]);
    }
}

std::vector<RigidFrame> rigid_frames(std::span<const SceneNode> nodes, std::span<const DMat4> world) {
    std::vector<RigidFrame> frames;
    frames.reserve(nodes.size());
    for (const SceneNode& node : nodes) {
        const DQuat expected =
            node.parent < 0 ? node.rotation : frames[static_cast<std::size_t>(node.parent)].rotation * node.rotation;
        RigidFrame frame = RigidFrame::of(world[frames.size()]);
        const DQuat off = conjugate(frame.rotation) * expected;
        const DQuat choices[] = {{0, 0, 0, 1}, {1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}};
        const auto nearness = [&](DQuat q) { return q.x * off.x + q.y * off.y + q.z * off.z + q.w * off.w; };
        DQuat turn = std::ranges::max(choices, {}, [&](DQuat q) { return std::fabs(nearness(q)); });
        if (nearness(turn) < 0) turn = {-turn.x, -turn.y, -turn.z, -turn.w};
        frame.rotation = determinant(world[frames.size()]) == 0 ? expected : frame.rotation * turn;
        frames.push_back(frame);
    }
    return frames;
}

Vec3 axis_signs(const DMat4& matrix) {
    const auto sign = [&](std::size_t i) { return matrix.column(i)[i] < 0 ? -1.0F : 1.0F; };
    return {sign(0), sign(1), sign(2)};
}

Quat mirrored(Quat rotation, Vec3 signs) {
    const Vec3 axis = Vec3{rotation.x, rotation.y, rotation.z} * signs * (signs.x * signs.y * signs.z);
    return {axis.x, axis.y, axis.z, rotation.w};
}

double largest_stretch(const DMat4& matrix) {
    double largest = 0;
    for (std::size_t i = 0; i < 3; ++i) {
        double row = 0;
        for (std::size_t j = 0; j < 3; ++j) row += std::fabs(dot(matrix.column(i), matrix.column(j)));
        largest = std::max(largest, row);
    }
    return square_root(largest);
}

bool is_similarity(const DMat4& matrix) {
    const double square = dot(matrix.column(0), matrix.column(0));
    for (std::size_t i = 0; i < 3; ++i)
        for (std::size_t j = 0; j <= i; ++j)
            if (!(std::fabs(dot(matrix.column(i), matrix.column(j)) - (i == j ? square : 0)) <=
                  float_rounding * square))
                return false;
    return determinant(matrix) > 0;
}

bool nearly_equal(const DMat4& a, const DMat4& b, double radius) {
    const double allowed = float_rounding * largest_scale(a);
    for (std::size_t i = 0; i < 4; ++i)
        if (!(length(a.column(i) - b.column(i)) <= (i == 3 ? allowed * radius : allowed))) return false;
    return true;
}

bool is_invertible(const DMat4& matrix) {
    const double scale = largest_scale(matrix);
    return scale < 1e30 && scale > 1e-30 && std::fabs(determinant(matrix)) > 1e-12 * scale * scale * scale;
}

NormalTransform::NormalTransform(const DMat4& matrix) {
    const double sign = determinant(matrix) < 0 ? -1 : 1;
    for (std::size_t i = 0; i < 3; ++i)
        columns_[i] = cross(matrix.column((i + 1) % 3), matrix.column((i + 2) % 3)) * sign;
}

} // namespace drft::bake_detail
