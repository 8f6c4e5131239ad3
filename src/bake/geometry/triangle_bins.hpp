#pragma once

#include <drft/collide/collider_set.hpp>

#include "bake/geometry/triangles.hpp"

#include <map>
#include <optional>
#include <vector>

namespace drft::bake_detail {

/// A square of a hierarchical grid over x and z. Each tier's are four times as wide as the one's below, for things too
/// large for those.
struct Cell {
    int tier = 0;
    std::int64_t z = 0, x = 0;
    friend auto operator<=>(const Cell&, const Cell&) = default;
};

/// That of the box's middle, in the lowest tier whose squares are as wide as it. Those of tier 0 have side `size`.
Cell cell_of(const Aabb& box, double size);

/// Triangles sorted into cells, where they lie: it holds four bytes for each.
class TriangleBins {
public:
    struct Source {
        IndexedTriangles surface;
        DMat4 matrix = {};
        std::uint32_t tag = 0; ///< The caller's own.
        bool two_sided = false;
        bool moves = matrix != DMat4(), mirrors = determinant(matrix) < 0;

        /// In the world, with the front kept under a mirror.
        Triangle3f corners(std::uint32_t triangle) const;
    };
    /// Some of one source's triangles, as indices into `Bin::triangles`.
    struct Run {
        std::uint32_t source = 0, first = 0, count = 0;
        Aabb bounds = {};
    };
    struct Bin {
        std::vector<Run> runs;
        std::vector<std::uint32_t> triangles;
        Aabb bounds;

        std::span<const std::uint32_t> triangles_of(const Run& run) const {
            return std::span(triangles).subspan(run.first, run.count);
        }
    };

    /// A triangle that a query has found.
    struct Found {
        const Bin& bin;
        std::uint32_t index; ///< In the bin's `triangles`.
        Triangle3f corners;
        bool two_sided;
        std::uint32_t tag;
    };

    /// `advice` ends the error for more than `max_cells`.
    TriangleBins(double cell_size, std::size_t max_cells, const char* advice)
        : size_(cell_size), max_cells_(max_cells), advice_(advice) {}

    /// Each triangle goes to its own cell, unless `component_bounds_of` gives the box of something that it stays with.
    Status add(const Source& source, FunctionRef<const Aabb*(std::uint32_t triangle)> component_bounds_of = {});
    /// Takes over an array that a source views.
    void own(std::vector<Vec3> positions) { owned_.push_back(std::move(positions)); }
    /// Call it after the last `add` and before the first `visit`.
    Status build_index();

    /// The triangles whose bounds touch the box, in an order that depends on nothing but what was added.
    void visit(const DAabb& box, FunctionRef<void(const Found&)> found) const;
    /// A bin's triangles, three corners each.
    std::vector<Vec3> corners_of(const Bin& bin) const;

    std::vector<Source> sources;
    std::map<Cell, Bin> bins;
    Aabb bounds;

private:
    double size_;
    std::size_t max_cells_;
    const char* advice_;
    std::vector<std::vector<Vec3>> owned_;
    std::vector<std::pair<const Bin*, const Run*>> runs_;
    std::optional<ColliderSet> index_; ///< Slot n is the bounds of run n.
};

} // namespace drft::bake_detail
