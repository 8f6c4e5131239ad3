#pragma once

#include "bake/geometry/box_tree.hpp"
#include "bake/geometry/triangle_bvh.hpp"

#include <deque>
#include <optional>

namespace drft::bake_detail {

/// Distances, in a grid's space, to meshes that stand at many places. Each mesh's triangles are held once.
class InstanceBvh {
public:
    /// Where the last search ended, which is a good start for one nearby.
    struct Guess {
        std::uint32_t instance = 0, triangle = 0;
    };

    /// `exact_within` and `tolerance` are as for a `TriangleBvh`.
    InstanceBvh(const Grid& grid, std::span<const InstancedTriangles> meshes, double exact_within, double tolerance);

    /// If nothing is nearer than `most`, it gives that.
    double distance(DVec3 point, Guess& guess, double most) const;

private:
    struct Prototype {
        std::vector<Triangle3d> triangles; ///< Round the origin, and as large as the largest instance.
        std::optional<TriangleBvh> bvh;
    };
    struct Instance {
        const TriangleBvh* bvh;
        DMat4 to_prototype;
        double scale; ///< From the prototype; at most 1.
    };

    std::deque<Prototype> prototypes_;
    std::vector<Instance> instances_;
    BoxTree tree_;
};

} // namespace drft::bake_detail
