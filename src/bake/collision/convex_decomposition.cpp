// Approximate convex decomposition, by recursive plane splits and then greedy merging. The surface itself is split into
// a few times more fragments than the budget, the most concave first. Their hulls are then merged, the cheapest first:
//     cost(A, B) = V(hull(A + B)) - V(A) - V(B),  V = volume + area / 4.
// Voxels serve only to tell empty space from solid.

#include "bake/collision/convex_decomposition.hpp"

#include "bake/collision/split_plane.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

class Decomposer {
public:
    Decomposer(const VoxelSolid& solid, const DecomposeOptions& options)
        : solid_(solid), options_(options), tasks_(tasks_or_serial(options.tasks)) {}

    std::vector<ConvexHull> split(Fragment whole) const {
        std::vector<Leaf> fragments;
        fragments.push_back(assess(std::move(whole)));
        const std::size_t most = options_.max_hulls == 1 ? 1 : 2 * options_.max_hulls + 16;
        for (std::size_t cuts = 1; cuts < most; ++cuts) {
            const auto worst = std::ranges::max_element(fragments, {}, &Leaf::priority);
            if (worst->priority == 0) break;
            const std::optional<SplitPlane> plane = choose_split_plane(worst->fragment, worst->hull, solid_, tasks_);
            worst->priority = 0;
            if (!plane) continue;
            Leaf halves[2];
            tasks_.parallel_for(2, 1, [&](std::size_t side, std::size_t, unsigned) {
                halves[side] = assess(clip_fragment(worst->fragment, side == 0 ? *plane : plane->flipped(), solid_));
            });
            *worst = std::move(halves[0]);
            fragments.push_back(std::move(halves[1]));
        }
        std::vector<ConvexHull> hulls;
        for (Leaf& fragment : fragments)
            if (!fragment.hull.corners.empty()) hulls.push_back(std::move(fragment.hull));
        return hulls;
    }

    void merge_down(std::vector<ConvexHull>& hulls) const {
        std::vector<MergeCandidate> merges;
        for (std::size_t i = 0; i < hulls.size(); ++i) pair_with_earlier(hulls, i, merges);
        std::size_t left = hulls.size();
        while (!merges.empty()) {
            const auto best = std::ranges::min_element(merges, {}, &MergeCandidate::cost);
            const MergeCandidate chosen = *best;
            merges.erase(best);
            ConvexHull merged = join(hulls[chosen.a], hulls[chosen.b]);
            if (left <= options_.max_hulls) {
                if (chosen.cost > options_.concavity * merged.padded_volume() ||
                    !is_convex_enough(solid_.concavity_of(merged)))
                    continue;
            } else if (!chosen.includes_concavity) {
                // Blocking an opening is worse than the same volume spread along a wall.
                merges.push_back(
                    {chosen.a, chosen.b, chosen.cost + std::max(0.0, added_concavity(merged, hulls, chosen)), true});
                continue;
            }
            std::erase_if(merges, [&](const MergeCandidate& pair) {
                return pair.a == chosen.a || pair.a == chosen.b || pair.b == chosen.a || pair.b == chosen.b;
            });
            hulls[chosen.a] = hulls[chosen.b] = {};
            hulls.push_back(std::move(merged));
            pair_with_earlier(hulls, hulls.size() - 1, merges);
            --left;
        }
        std::erase_if(hulls, [](const ConvexHull& hull) { return hull.corners.empty(); });
    }

private:
    struct Leaf {
        Fragment fragment;
        ConvexHull hull;
        double priority = 0; ///< 0 if it needs no cut.
    };
    struct MergeCandidate {
        std::size_t a, b;
        double cost;
        bool includes_concavity; ///< That which the merge would add.
    };

    /// A small fraction of a large hull can still be a whole doorway, so depth is limited too.
    bool is_convex_enough(const Concavity& concavity) const {
        return concavity.fraction <= options_.concavity &&
               concavity.max_depth <= std::max(1.0, options_.concavity * options_.resolution / 2);
    }

    Leaf assess(Fragment fragment) const {
        ConvexHull hull = hull_of(fragment);
        const Concavity concavity = solid_.concavity_of(hull);
        // Cutting is stricter than merging, which undoes the cuts that were not needed.
        const bool convex = is_convex_enough({4 * concavity.fraction, concavity.max_depth, 0});
        return {std::move(fragment), std::move(hull), convex ? 0 : concavity.total};
    }

    static ConvexHull join(const ConvexHull& a, const ConvexHull& b) {
        std::vector<DVec3> points = a.corners;
        points.insert(points.end(), b.corners.begin(), b.corners.end());
        return hull_of(points);
    }

    double added_concavity(const ConvexHull& merged, const std::vector<ConvexHull>& hulls,
                           const MergeCandidate& pair) const {
        return solid_.concavity_of(merged).total - solid_.concavity_of(hulls[pair.a]).total -
               solid_.concavity_of(hulls[pair.b]).total;
    }

    void pair_with_earlier(const std::vector<ConvexHull>& hulls, std::size_t last,
                           std::vector<MergeCandidate>& merges) const {
        const std::size_t first = merges.size();
        for (std::size_t i = 0; i < last; ++i)
            if (!hulls[i].corners.empty()) merges.push_back({i, last, 0, false});
        tasks_.parallel_for(merges.size() - first, 4, [&](std::size_t begin, std::size_t end, unsigned) {
            for (MergeCandidate& pair : std::span(merges).subspan(first + begin, end - begin))
                pair.cost = join(hulls[pair.a], hulls[last]).padded_volume() - hulls[pair.a].padded_volume() -
                            hulls[last].padded_volume();
        });
    }

    const VoxelSolid& solid_;
    const DecomposeOptions& options_;
    Tasks& tasks_;
};

/// A hull that is as good as flat becomes one cell thick, behind the side that its triangles face.
void thicken(ConvexHull& hull, std::span<const Triangle3d> triangles) {
    if (hull.volume > 0.02 * hull.area || hull.faces.empty()) return;
    const auto normal_of = [](const Triangle3d& face) { return cross(face[1] - face[0], face[2] - face[0]); };
    const Triangle3d& largest =
        *std::ranges::max_element(hull.faces, {}, [&](const Triangle3d& face) { return length(normal_of(face)); });
    DVec3 normal = normalize(normal_of(largest));
    const DAabb box = hull.bounds();
    double facing = 0;
    std::vector<DVec3> points = hull.corners;
    for (const Triangle3d& triangle : triangles) {
        const DAabb reach = merge(
            merge(merge(DAabb{}, triangle[0] + DVec3{0.1, 0.1, 0.1}), triangle[1] - DVec3{0.1, 0.1, 0.1}), triangle[2]);
        if (overlaps(box, reach) && std::abs(dot(normal, triangle[0] - largest[0])) < 0.2)
            facing += dot(normal, normal_of(triangle));
    }
    if (facing < 0) normal = -normal;
    const auto [low, high] = std::ranges::minmax(points, {}, [&](DVec3 point) { return dot(point, normal); });
    const double middle = (dot(low, normal) + dot(high, normal)) / 2;
    for (DVec3& point : points) point -= normal * (dot(point, normal) - middle);
    for (std::size_t i = 0; i < hull.corners.size(); ++i) points.push_back(points[i] - normal);
    if (ConvexHull thick = hull_of(points); !thick.corners.empty()) hull = std::move(thick);
}

} // namespace

Result<Decomposition> decompose_convex(const IndexedTriangles& surface, const DecomposeOptions& options) {
    if (options.resolution < 4 || options.resolution > 256)
        return Error(ErrorCode::invalid_argument, "the resolution is %u; it must be from 4 to 256", options.resolution);
    if (options.max_hulls < 1 || options.max_hulls > 32)
        return Error(ErrorCode::invalid_argument, "max_hulls is %u; it must be from 1 to 32", options.max_hulls);
    if (!(options.concavity >= 0 && options.concavity < 1))
        return Error(ErrorCode::invalid_argument, "the concavity must be at least 0 and below 1");
    if (surface.indices.empty() || surface.indices.size() % 3 != 0)
        return Error(ErrorCode::invalid_argument, "convex decomposition needs one or more whole triangles");
    const DAabb bounds = bounds_of(surface);
    const Error no_extent(ErrorCode::invalid_argument, "convex decomposition needs triangles that have some extent");
    if (!(max_component(extent(bounds)) > 0)) return no_extent;

    // The bounds' lower faces pass near the middle of cells, clear of rounding and of the centres. Empty cells lie all
    // round.
    Grid grid = {.origin = {}, .step = max_component(extent(bounds)) / options.resolution, .size = {}};
    grid.origin = bounds.min - DVec3{1.47, 1.47, 1.47} * grid.step;
    for (std::size_t axis = 0; axis < 3; ++axis)
        grid.size[axis] = static_cast<std::size_t>(extent(bounds)[axis] / grid.step + 1.5) + 2;
    const std::vector<Triangle3d> triangles = triangles_in(grid, surface);
    const VoxelSolid solid(grid, triangles, options.fill);

    const Decomposer decomposer(solid, options);
    std::vector<ConvexHull> hulls = decomposer.split({triangles, {}, {}});
    decomposer.merge_down(hulls);
    if (hulls.empty()) return no_extent;

    Decomposition result;
    const double cell_volume = grid.step * grid.step * grid.step;
    for (ConvexHull& hull : hulls) {
        result.error = std::max(result.error, solid.concavity_of(hull).max_depth * grid.step);
        thicken(hull, triangles);
        DecomposedHull& stored = result.hulls.emplace_back();
        for (const DVec3& corner : hull.corners) stored.points.push_back(to_float(grid.origin + corner * grid.step));
        stored.volume = hull.volume * cell_volume;
        result.hull_volume += stored.volume;
    }
    result.source_volume = static_cast<double>(solid.cell_count()) * cell_volume;
    result.coverage = solid.coverage_by(hulls);
    result.cell_size = grid.step;
    return result;
}

} // namespace drft::bake_detail
