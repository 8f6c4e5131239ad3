// A skinned vertex is a weighted mean of its images under its joints, so it lies in the box round those joints' moved
// boxes. A morphed one moves by at most the largest weight times the sum of its deltas' sizes, and by at most
// the sum of the weights times its largest delta.

#include "anim/internal/deformed_bounds.hpp"

#include <algorithm>
#include <cmath>

namespace drft::anim_detail {
namespace {

constexpr float most_joints = 65536;

} // namespace

MorphReach morph_reach(const MorphTargets& targets) {
    const auto& [target_count, deltas] = targets;
    MorphReach reach;
    for (std::size_t first = 0; first + target_count <= deltas.size(); first += target_count) {
        Vec3 sum, largest;
        for (const Vec3 delta : deltas.subspan(first, target_count)) {
            sum += abs(delta);
            largest = max(largest, abs(delta));
        }
        if (is_finite(sum)) reach = {max(sum, reach.by_all), max(largest, reach.by_one)};
    }
    return reach;
}

Vec3 morph_margin(const MorphReach& reach, std::span<const float> weights) {
    float largest = 0, sum = 0;
    for (const float weight : weights) {
        largest = std::max(largest, std::fabs(weight));
        sum += std::fabs(weight);
    }
    return min(reach.by_all * largest, reach.by_one * sum);
}

Status find_joint_bounds(const Mesh& mesh, Array<Aabb>& bounds) {
    for (const auto& [joint_array, weight_array] :
         {std::pair(Attribute::joints, Attribute::weights), std::pair(Attribute::joints2, Attribute::weights2)}) {
        const std::span<const float> joints = mesh.floats(joint_array), weights = mesh.floats(weight_array);
        for (std::size_t i = 0; i < std::min(joints.size(), weights.size()); ++i) {
            if (!(joints[i] >= 0 && joints[i] < most_joints)) {
                bounds.clear();
                return {};
            }
            const auto joint = static_cast<std::size_t>(joints[i]);
            if (joint >= bounds.size() && !bounds.resize(joint + 1)) return out_of_memory("a mesh's joints");
            if (weights[i] != 0) bounds[joint] = merge(bounds[joint], mesh.positions[i / 4]);
        }
    }
    return {};
}

Aabb skinned_bounds(std::span<const Aabb> joint_bounds, Vec3 margin, std::span<const Mat4> palette) {
    Aabb bounds;
    for (std::size_t joint = 0; const Aabb& box : joint_bounds)
        bounds = merge(bounds, transform_bounds(palette[joint++], Aabb{box.min - margin, box.max + margin}));
    return bounds;
}

} // namespace drft::anim_detail
