#pragma once

#include <drft/base/array.hpp>
#include <drft/base/math.hpp>
#include <drft/base/result.hpp>

#include <span>

namespace drft {

/// Of a node in its parent: scaled, turned, then moved.
struct Transform {
    Vec3 translation = {};
    Quat rotation = {};
    Vec3 scale = {1, 1, 1};
};

/// A transform for each node of a `Rig`, which makes it, and the morph weights that its clips drive. Change the numbers
/// freely, but not how many there are.
struct LocalPose {
    Array<Transform> transforms;
    /// Relative to the stored shapes, so 0 at rest.
    Array<float> weights;
    /// Where each node's weights start, and then their end.
    Array<std::uint32_t> weight_starts;

    std::span<float> weights_of(std::size_t node) { return of_node(std::span<float>(weights), node); }
    std::span<const float> weights_of(std::size_t node) const { return of_node(std::span<const float>(weights), node); }

private:
    template <class T>
    std::span<T> of_node(std::span<T> all, std::size_t node) const {
        if (node >= transforms.size()) return {};
        return all.subspan(weight_starts[node], weight_starts[node + 1] - weight_starts[node]);
    }
};

// These take poses of one rig, and allocate nothing. A mask has a number for each node, which multiplies `share`.

/// Moves `pose` that share of the way to `other`, from 0 to 1. Rotations take the shorter arc.
Status blend_pose(LocalPose& pose, const LocalPose& other, float share, std::span<const float> mask = {});
/// Lays on `pose` that share of how `other` differs from `reference`, as a lean or a recoil is laid on a run.
Status add_pose(LocalPose& pose, const LocalPose& other, const LocalPose& reference, float share = 1,
                std::span<const float> mask = {});

} // namespace drft
