#pragma once

#include <drft/import/scene.hpp>

#include "base/internal/frames.hpp"

#include <span>

namespace drft::bake_detail {

/// A uniform scale, then a rotation, then a translation: the only kind of parent that a node or a track can absorb
/// exactly.
struct Similarity {
    DVec3 translation = {};
    DQuat rotation = {};
    double scale = 1;

    static Similarity of(const DMat4& matrix);
    /// Changes the translation, rotation and scale, but not `matrix`.
    void fold_into(SceneNode& node) const;
    void fold_into(SceneTrack& track) const;
};

/// The length of its longest axis.
double largest_scale(const DMat4& matrix);
/// An upper bound on its largest singular value, from the row sums of |M^T M| (Gershgorin). It is exact unless the
/// matrix shears.
double largest_stretch(const DMat4& matrix);
/// Whether it keeps shapes and handedness, to within the rounding of a file's floats.
bool is_similarity(const DMat4& matrix);
/// Whether two transforms agree to within that rounding, for points about `radius` from the origin.
bool nearly_equal(const DMat4& a, const DMat4& b, double radius);
bool is_invertible(const DMat4& matrix);

/// Each node's place in the world without its scale. Negative scales leave a choice of four rotations, and it takes
/// the nearest to that which the nodes' own rotations give.
std::vector<RigidFrame> rigid_frames(std::span<const SceneNode> nodes, std::span<const DMat4> world);
/// Of its diagonal: 1 or -1.
Vec3 axis_signs(const DMat4& matrix);
/// The same turn, as it is seen when those axes that are -1 are reversed.
Quat mirrored(Quat rotation, Vec3 signs);

/// Transforms normals by the cofactor matrix, det(M) M^-T, which exists even where M flattens.
class NormalTransform {
public:
    explicit NormalTransform(const DMat4& matrix);
    /// Of unit length, or zero.
    Vec3 operator()(Vec3 normal) const {
        const DVec3 n = to_double(normal);
        return to_float(normalize((columns_[0] * n.x + columns_[1] * n.y) + columns_[2] * n.z));
    }

private:
    DVec3 columns_[3];
};

} // namespace drft::bake_detail
