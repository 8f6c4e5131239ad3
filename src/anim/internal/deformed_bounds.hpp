#pragma once

#include <drft/base/array.hpp>
#include <drft/base/result.hpp>
#include <drft/format/mesh.hpp>

// Boxes that hold a morphed or skinned mesh in any one pose, found without moving its vertices.

namespace drft::anim_detail {

/// The furthest that a vertex moves along each axis, under weights of at most 1.
struct MorphReach {
    Vec3 by_all = {}, by_one = {}; ///< Of its targets.
};
MorphReach morph_reach(const MorphTargets& targets);
/// How far to grow a box for these weights.
Vec3 morph_margin(const MorphReach& reach, std::span<const float> weights);

/// For each joint, the box of the vertices that it moves. It leaves none for a mesh that cannot be skinned.
Status find_joint_bounds(const Mesh& mesh, Array<Aabb>& bounds);
/// The palette covers every joint.
Aabb skinned_bounds(std::span<const Aabb> joint_bounds, Vec3 margin, std::span<const Mat4> palette);

} // namespace drft::anim_detail
