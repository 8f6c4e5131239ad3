#pragma once

#include "bake/geometry/surface_walk.hpp"

namespace drft::bake_detail {

/// Holds a surface that is edited a few triangles at a time within a two-sided Hausdorff distance of its source.
class HausdorffEnvelope {
public:
    /// The surface starts as the source, which has at least one triangle. A triangle goes by its place there.
    HausdorffEnvelope(const IndexedTriangles& source, double distance);
    HausdorffEnvelope(const HausdorffEnvelope&) = delete;
    HausdorffEnvelope& operator=(const HausdorffEnvelope&) = delete;

    /// Gives the first of the `edited` triangles the new `shapes`, at least one, and removes the rest. False, with
    /// nothing changed, unless every point of either surface is then shown to be within the distance of the other.
    bool try_edit(std::span<const std::uint32_t> edited, std::span<const Triangle3d> shapes);

private:
    using TriangleList = std::vector<std::uint32_t>;

    void find_dependants(std::span<const std::uint32_t> edited);
    bool covers_dependants(std::span<const std::uint32_t> edited, std::span<const Triangle3d> shapes);

    const std::vector<Triangle3d> source_;
    const TriangleBvh source_bvh_;
    SurfaceWalk source_walk_;
    const double distance_;
    std::vector<Triangle3d> current_;
    /// For each source triangle, current ones that together lie near all of it; and the converse.
    std::vector<TriangleList> covers_, covered_;

    // Of the edit that is being tried.
    TriangleList dependants_, candidates_;
    std::vector<Triangle3d> dependant_shapes_, candidate_shapes_;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> new_covers_; ///< A source triangle, and a current one.
};

} // namespace drft::bake_detail
