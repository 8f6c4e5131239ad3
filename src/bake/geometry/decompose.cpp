#include "bake/geometry/decompose.hpp"

#include "bake/geometry/cuts.hpp"

#include <algorithm>
#include <cmath>

// The surface itself is cut by planes into a few times more pieces than the budget, the most wasteful first, and the
// pieces' hulls are then merged, the cheapest first. Cells serve only to tell empty space from solid.

namespace drft::bake_detail {
namespace {

class Decomposer {
public:
    Decomposer(const Solid& solid, const DecomposeOptions& options)
        : solid_(solid), options_(options), tasks_(tasks_or_serial(options.tasks)) {}

    std::vector<Hull> split(Piece whole) const {
        std::vector<Candidate> pieces;
        pieces.push_back(assess(std::move(whole)));
        const std::size_t most = options_.max_hulls == 1 ? 1 : 2 * options_.max_hulls + 16;
        for (std::size_t cuts = 1; cuts < most; ++cuts) {
            const auto worst = std::ranges::max_element(pieces, {}, &Candidate::urgency);
            if (worst->urgency == 0) break;
            const std::optional<CutPlane> plane = choose_cut(worst->piece, worst->hull, solid_, tasks_);
            worst->urgency = 0;
            if (!plane) continue;
            Candidate halves[2];
            tasks_.parallel_for(2, 1, [&](std::size_t side, std::size_t, unsigned) {
                halves[side] = assess(cut_piece(worst->piece, side == 0 ? *plane : plane->flipped(), solid_));
            });
            *worst = std::move(halves[0]);
            pieces.push_back(std::move(halves[1]));
        }
        std::vector<Hull> hulls;
        for (Candidate& piece : pieces)
            if (!piece.hull.corners.empty()) hulls.push_back(std::move(piece.hull));
        return hulls;
    }

    void merge_down(std::vector<Hull>& hulls) const {
        std::vector<Pairing> pairings;
        for (std::size_t i = 0; i < hulls.size(); ++i) pair_with_earlier(hulls, i, pairings);
        std::size_t left = hulls.size();
        while (!pairings.empty()) {
            const auto best = std::ranges::min_element(pairings, {}, &Pairing::cost);
            const Pairing chosen = *best;
            pairings.erase(best);
            Hull merged = join(hulls[chosen.a], hulls[chosen.b]);
            if (left <= options_.max_hulls) {
                if (chosen.cost > options_.concavity * merged.bulk() || !is_tolerable(solid_.waste_of(merged)))
                    continue;
            } else if (!chosen.weighed) {
                // Blocking an opening is worse than the same volume spread along a wall.
                pairings.push_back(
                    {chosen.a, chosen.b, chosen.cost + std::max(0.0, added_waste(merged, hulls, chosen)), true});
                continue;
            }
            std::erase_if(pairings, [&](const Pairing& pair) {
                return pair.a == chosen.a || pair.a == chosen.b || pair.b == chosen.a || pair.b == chosen.b;
            });
            hulls[chosen.a] = hulls[chosen.b] = {};
            hulls.push_back(std::move(merged));
            pair_with_earlier(hulls, hulls.size() - 1, pairings);
            --left;
        }
        std::erase_if(hulls, [](const Hull& hull) { return hull.corners.empty(); });
    }

private:
    struct Candidate {
        Piece piece;
        Hull hull;
        double urgency = 0; ///< 0 if it needs no cut.
    };
    struct Pairing {
        std::size_t a, b;
        double cost;
        bool weighed; ///< The cost includes the waste that the merge would add.
    };

    /// A small share of a large hull can still be a whole doorway, so depth is limited too.
    bool is_tolerable(const Waste& waste) const {
        return waste.share <= options_.concavity &&
               waste.deepest <= std::max(1.0, options_.concavity * options_.resolution / 2);
    }

    Candidate assess(Piece piece) const {
        Hull hull = hull_of(piece);
        const Waste waste = solid_.waste_of(hull);
        // Cutting is stricter than merging, which undoes the cuts that were not needed.
        const bool convex = is_tolerable({4 * waste.share, waste.deepest, 0});
        return {std::move(piece), std::move(hull), convex ? 0 : waste.total};
    }

    static Hull join(const Hull& a, const Hull& b) {
        std::vector<DVec3> points = a.corners;
        points.insert(points.end(), b.corners.begin(), b.corners.end());
        return hull_of(points);
    }

    double added_waste(const Hull& merged, const std::vector<Hull>& hulls, const Pairing& pair) const {
        return solid_.waste_of(merged).total - solid_.waste_of(hulls[pair.a]).total -
               solid_.waste_of(hulls[pair.b]).total;
    }

    void pair_with_earlier(const std::vector<Hull>& hulls, std::size_t last, std::vector<Pairing>& pairings) const {
        const std::size_t first = pairings.size();
        for (std::size_t i = 0; i < last; ++i)
            if (!hulls[i].corners.empty()) pairings.push_back({i, last, 0, false});
        tasks_.parallel_for(pairings.size() - first, 4, [&](std::size_t begin, std::size_t end, unsigned) {
            for (Pairing& pair : std::span(pairings).subspan(first + begin, end - begin))
                pair.cost = join(hulls[pair.a], hulls[last]).bulk() - hulls[pair.a].bulk() - hulls[last].bulk();
        });
    }

    const Solid& solid_;
    const DecomposeOptions& options_;
    Tasks& tasks_;
};

/// A hull that is as good as flat becomes one cell thick, behind the side that its triangles face.
void thicken(Hull& hull, std::span<const Corners> triangles) {
    if (hull.volume > 0.02 * hull.area || hull.faces.empty()) return;
    const auto normal_of = [](const Corners& face) { return cross(face[1] - face[0], face[2] - face[0]); };
    const Corners& largest =
        *std::ranges::max_element(hull.faces, {}, [&](const Corners& face) { return length(normal_of(face)); });
    DVec3 normal = normalize(normal_of(largest));
    const DAabb box = hull.bounds();
    double facing = 0;
    std::vector<DVec3> points = hull.corners;
    for (const Corners& triangle : triangles) {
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
    if (Hull thick = hull_of(points); !thick.corners.empty()) hull = std::move(thick);
}

} // namespace

Result<Decomposition> decompose_convex(const Surface& surface, const DecomposeOptions& options) {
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

    // The bounds' lower faces pass near the middle of cells, clear of rounding and of the centres. Air lies all round.
    Grid grid = {.origin = {}, .step = max_component(extent(bounds)) / options.resolution, .size = {}};
    grid.origin = bounds.min - DVec3{1.47, 1.47, 1.47} * grid.step;
    for (std::size_t axis = 0; axis < 3; ++axis)
        grid.size[axis] = static_cast<std::size_t>(extent(bounds)[axis] / grid.step + 1.5) + 2;
    const std::vector<Corners> triangles = triangles_in(grid, surface);
    const Solid solid(grid, triangles, options.fill);

    const Decomposer decomposer(solid, options);
    std::vector<Hull> hulls = decomposer.split({triangles, {}, {}});
    decomposer.merge_down(hulls);
    if (hulls.empty()) return no_extent;

    Decomposition result;
    const double cell_volume = grid.step * grid.step * grid.step;
    for (Hull& hull : hulls) {
        result.error = std::max(result.error, solid.waste_of(hull).deepest * grid.step);
        thicken(hull, triangles);
        ConvexPart& part = result.parts.emplace_back();
        for (const DVec3& corner : hull.corners) part.points.push_back(to_float(grid.origin + corner * grid.step));
        part.volume = hull.volume * cell_volume;
        result.hull_volume += part.volume;
    }
    result.source_volume = static_cast<double>(solid.cell_count()) * cell_volume;
    result.bloat = result.hull_volume / result.source_volume - 1;
    result.coverage = solid.coverage_by(hulls);
    result.cell_size = grid.step;
    return result;
}

} // namespace drft::bake_detail
