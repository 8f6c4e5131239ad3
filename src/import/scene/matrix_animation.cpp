// A node cannot shear, but two can: by the singular value decomposition, M = (T U S) V^T. One-sided Jacobi rotations
// find the V that makes the axes of M V perpendicular. Each key starts from the V of the one before, so that the two
// nodes turn smoothly.

#include "import/scene/matrix_animation.hpp"

#include "import/scene/motion.hpp"

#include <algorithm>
#include <cmath>

namespace drft::import_detail {
namespace {

/// The cosine between two axes. Less comes of a file's few digits.
constexpr double least_shear = 1e-3;

bool axes_lean(DVec3 a, DVec3 b, double cosine) {
    return std::fabs(dot(a, b)) > cosine * length(a) * length(b);
}

bool shears(const DMat4& matrix) {
    for (std::size_t i = 0; i < 3; ++i)
        if (axes_lean(matrix.column(i), matrix.column((i + 1) % 3), least_shear)) return true;
    return false;
}

/// V, by the least turns from `guess`.
DMat4 right_singular_vectors(const DMat4& matrix, DMat4 guess) {
    for (std::size_t step = 0; step < 18; ++step) {
        const std::size_t p = step % 3, q = (step + 1) % 3;
        const DMat4 turned = matrix * guess;
        const DVec3 a = turned.column(p), b = turned.column(q);
        // Axes that lean by rounding alone would make an even scale spin.
        if (!axes_lean(a, b, 1e-5)) continue;
        const double ratio = (dot(b, b) - dot(a, a)) / (2 * dot(a, b));
        const double tangent = (ratio < 0 ? -1 : 1) / (std::fabs(ratio) + square_root(1 + ratio * ratio));
        DMat4 rotation;
        rotation.m[5 * p] = rotation.m[5 * q] = 1 / square_root(1 + tangent * tangent);
        rotation.m[4 * q + p] = tangent * rotation.m[5 * p];
        rotation.m[4 * p + q] = -rotation.m[4 * q + p];
        guess = guess * rotation;
    }
    return guess;
}

/// Puts a parent before each node that is `sheared`, and gives the old nodes' new places.
std::vector<std::uint32_t> split_nodes(Scene& scene, const std::vector<bool>& sheared) {
    std::vector<std::uint32_t> places;
    // An index that is out of range stays so, for the scene's check to find.
    const auto renumber = [&]<class Index>(Index& node) {
        const auto old = static_cast<std::size_t>(node);
        node = static_cast<Index>(old < places.size() ? places[old] : INT32_MAX);
    };
    for (SceneNode& node : std::exchange(scene.nodes, {})) {
        if (node.parent >= 0) renumber(node.parent);
        if (sheared[places.size()]) {
            const DMat4 rest = local_transform(node), turn = right_singular_vectors(rest, {});
            scene.nodes.push_back({.name = node.name + " (stretched)", .parent = node.parent});
            set_local_transform(scene.nodes.back(), rest * turn);
            set_local_transform(node, inverse(turn));
            node.parent = static_cast<std::int32_t>(scene.nodes.size() - 1);
        }
        places.push_back(static_cast<std::uint32_t>(scene.nodes.size()));
        scene.nodes.push_back(std::move(node));
    }
    for (SceneSkin& skin : scene.skins) std::ranges::for_each(skin.joints, renumber);
    for (SceneClip& clip : scene.clips) std::ranges::for_each(clip.tracks, renumber, &SceneTrack::node);
    return places;
}

} // namespace

void MatrixAnimation::add(std::size_t clip, std::uint32_t node, std::vector<double> seconds,
                          std::vector<DMat4> transforms) {
    motions_.push_back({clip, node, std::move(seconds), std::move(transforms)});
}

void MatrixAnimation::finish(Scene& scene) {
    if (motions_.empty()) return;
    std::vector<bool> sheared(scene.nodes.size());
    for (const Motion& motion : motions_)
        if (std::ranges::any_of(motion.transforms, shears)) sheared[motion.node] = true;
    const std::vector<std::uint32_t> places = split_nodes(scene, sheared);
    for (Motion& motion : std::exchange(motions_, {})) {
        SceneClip& clip = scene.clips[motion.clip];
        const std::uint32_t node = places[motion.node];
        if (sheared[motion.node]) {
            std::vector<DMat4> stretches;
            stretches.reserve(motion.transforms.size());
            DMat4 turn = inverse(local_transform(scene.nodes[node]));
            for (DMat4& transform : motion.transforms) {
                turn = right_singular_vectors(transform, turn);
                stretches.push_back(transform * turn);
                transform = inverse(turn);
            }
            add_matrix_tracks(clip, node - 1, motion.seconds, stretches);
        }
        add_matrix_tracks(clip, node, motion.seconds, motion.transforms);
    }
}

} // namespace drft::import_detail
