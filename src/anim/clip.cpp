// Joint clips to skinning palettes: palette[j] = world[j] * inverse_bind[j], where world[j] = world[parent] * local[j].

#include <drft/anim/clip.hpp>

#include "anim/keyframes.hpp"

#include <algorithm>
#include <bit>

namespace drft {
namespace {

/// A joint's pose in its parent. While tracks are applied it is kept in the memory of the joint's matrix.
struct JointPose {
    Vec3 translation;
    Quat rotation;
    Vec3 scale;
    std::uint32_t tracked; ///< A bit for each property that a track has given.
    std::uint32_t padding[5];
};

constexpr std::uint32_t all_tracked = 7;

/// The rotation that has these orthonormal columns, from whichever of its components is largest.
Quat rotation_of(Vec3 x, Vec3 y, Vec3 z) {
    const Quat candidates[] = {{1 + x.x - y.y - z.z, x.y + y.x, x.z + z.x, y.z - z.y},
                               {x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z},
                               {x.z + z.x, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x},
                               {y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z}};
    const float sizes[] = {candidates[0].x, candidates[1].y, candidates[2].z, candidates[3].w};
    return normalize(candidates[std::ranges::max_element(sizes) - sizes]);
}

void fill_untracked(JointPose& pose, const Mat4& bind) {
    const Vec3 x = bind.column(0), y = bind.column(1), z = bind.column(2);
    const Vec3 scale = {determinant(bind) < 0 ? -length(x) : length(x), length(y), length(z)};
    if ((pose.tracked & 1) == 0) pose.translation = bind.column(3);
    if ((pose.tracked & 2) == 0) pose.rotation = rotation_of(x / scale.x, y / scale.y, z / scale.z);
    if ((pose.tracked & 4) == 0) pose.scale = scale;
}

void apply(const Track& track, float seconds, JointPose& pose) {
    const std::size_t width = track.property == TrackProperty::rotation ? 4 : 3;
    const std::size_t keys = std::min(track.times.size(), track.values.size() / width);
    if (keys == 0) return;
    const auto [before, after, fraction, gap] = anim_detail::find_keys(track.times.first(keys), seconds);
    const float *a = &track.values[before * width], *b = &track.values[after * width];
    if (track.property == TrackProperty::rotation) {
        pose.rotation = anim_detail::slerp(normalize(Quat{a[0], a[1], a[2], a[3]}),
                                           normalize(Quat{b[0], b[1], b[2], b[3]}), fraction);
    } else {
        const Vec3 from = {a[0], a[1], a[2]}, to = {b[0], b[1], b[2]};
        (track.property == TrackProperty::scale ? pose.scale : pose.translation) = from + (to - from) * fraction;
    }
    pose.tracked |= 1U << static_cast<unsigned>(track.property);
}

} // namespace

void sample_clip(const Skin& skin, const Clip& clip, float seconds, std::span<Mat4> matrices) {
    DRFT_ASSERT(matrices.size() == skin.joints.size() && matrices.size() == skin.inverse_bind.size());
    std::ranges::fill(matrices, std::bit_cast<Mat4>(JointPose{}));
    for (const Track& track : clip.tracks) {
        if (track.joint >= matrices.size()) continue;
        auto pose = std::bit_cast<JointPose>(matrices[track.joint]);
        apply(track, seconds, pose);
        matrices[track.joint] = std::bit_cast<Mat4>(pose);
    }
    for (std::size_t joint = 0; joint < matrices.size(); ++joint) {
        const auto parent = static_cast<std::size_t>(skin.joints[joint].parent);
        const bool is_root = parent >= joint;
        auto pose = std::bit_cast<JointPose>(matrices[joint]);
        Mat4 local;
        if (pose.tracked != all_tracked) {
            local = inverse(skin.inverse_bind[joint]);
            if (!is_root) local = skin.inverse_bind[parent] * local;
            fill_untracked(pose, local);
        }
        if (pose.tracked != 0) local = compose(pose.translation, pose.rotation, pose.scale);
        matrices[joint] = is_root ? local : matrices[parent] * local;
    }
    for (std::size_t joint = 0; joint < matrices.size(); ++joint)
        matrices[joint] = matrices[joint] * skin.inverse_bind[joint];
}

} // namespace drft
