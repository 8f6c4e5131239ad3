// Blending. An additive pose is laid on in each node's own frame: rotation * (conj(reference) * other) ^ share.

#include <drft/anim/pose.hpp>

#include "anim/keyframes.hpp"
#include "base/internal/try.hpp"

#include <algorithm>
#include <cmath>

namespace drft {
namespace {

Status check_alike(const LocalPose& a, const LocalPose& b) {
    if (a.transforms.size() == b.transforms.size() && a.weights.size() == b.weights.size() &&
        std::ranges::equal(a.weight_starts, b.weight_starts))
        return {};
    return Error(ErrorCode::invalid_argument, "the poses are of different rigs");
}

/// Calls `visit(node, its share)` for each node whose share is not 0.
template <class Visit>
Status for_shares(const LocalPose& pose, float share, std::span<const float> mask, Visit visit) {
    if (!mask.empty() && mask.size() != pose.transforms.size())
        return Error(ErrorCode::invalid_argument, "the mask has %zu numbers for %zu nodes", mask.size(),
                     pose.transforms.size());
    if (!std::isfinite(share) || !std::ranges::all_of(mask, [](float number) { return std::isfinite(number); }))
        return Error(ErrorCode::invalid_argument, "a pose's share is not finite");
    for (std::size_t node = 0; node < pose.transforms.size(); ++node)
        if (const float own = mask.empty() ? share : share * mask[node]; own != 0) visit(node, own);
    return {};
}

} // namespace

Status blend_pose(LocalPose& pose, const LocalPose& other, float share, std::span<const float> mask) {
    DRFT_TRY(check_alike(pose, other));
    return for_shares(pose, share, mask, [&](std::size_t node, float given) {
        const float to = std::clamp(given, 0.0F, 1.0F), from = 1 - to;
        const Transform &a = pose.transforms[node], &b = other.transforms[node];
        pose.transforms[node] = {a.translation * from + b.translation * to,
                                 anim_detail::slerp(normalize(a.rotation), normalize(b.rotation), to),
                                 a.scale * from + b.scale * to};
        for (std::size_t i = 0; float& weight : pose.weights_of(node))
            weight = weight * from + other.weights_of(node)[i++] * to;
    });
}

Status add_pose(LocalPose& pose, const LocalPose& other, const LocalPose& reference, float share,
                std::span<const float> mask) {
    DRFT_TRY(check_alike(pose, other));
    DRFT_TRY(check_alike(pose, reference));
    return for_shares(pose, share, mask, [&](std::size_t node, float own) {
        const Transform to = other.transforms[node], from = reference.transforms[node];
        Transform& base = pose.transforms[node];
        base.translation += (to.translation - from.translation) * own;
        base.rotation = base.rotation * anim_detail::slerp({}, normalize(conjugate(from.rotation) * to.rotation), own);
        for (std::size_t axis = 0; axis < 3; ++axis)
            if (from.scale[axis] != 0) base.scale[axis] *= 1 + (to.scale[axis] / from.scale[axis] - 1) * own;
        for (std::size_t i = 0; i < pose.weights_of(node).size(); ++i)
            pose.weights_of(node)[i] += (other.weights_of(node)[i] - reference.weights_of(node)[i]) * own;
    });
}

} // namespace drft
