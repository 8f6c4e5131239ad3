#include "bake/geometry/cuts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace drft::bake_detail {
namespace {

/// Hulls that only compare cuts may be rough.
constexpr std::size_t trial_corners = 32;
/// A cut along a face stands off it by this many cells, so that the face falls wholly on one side.
constexpr double clearance = 0.002;

/// Gathers points, leaving out most repeats.
class Cloud {
public:
    void add(DVec3 point) {
        const std::uint64_t key =
            std::bit_cast<std::uint64_t>(point.x + 3.1 * point.y + 7.3 * point.z) * 0x9E3779B97F4A7C15;
        std::uint32_t& seen = recent_[key >> 53];
        if (seen < points.size() && points[seen] == point) return;
        seen = static_cast<std::uint32_t>(points.size());
        points.push_back(point);
    }

    std::vector<DVec3> points;

private:
    std::uint32_t recent_[1 << 11] = {};
};

void clip_triangle(const Corners& triangle, const CutPlane& plane, std::vector<Corners>& kept) {
    const double heights[] = {plane.height(triangle[0]), plane.height(triangle[1]), plane.height(triangle[2])};
    DVec3 polygon[4];
    std::size_t count = 0;
    for (std::size_t i = 0; i < 3; ++i) {
        const std::size_t next = (i + 1) % 3;
        if (heights[i] <= 0) polygon[count++] = triangle[i];
        if ((heights[i] < 0 && heights[next] > 0) || (heights[i] > 0 && heights[next] < 0)) {
            // From the end that is kept, so that the two triangles at an edge find the same point.
            const std::size_t in = heights[i] < 0 ? i : next, out = i + next - in;
            polygon[count++] =
                triangle[in] + (triangle[out] - triangle[in]) * (heights[in] / (heights[in] - heights[out]));
        }
    }
    for (std::size_t i = 2; i < count; ++i) kept.push_back({polygon[0], polygon[i - 1], polygon[i]});
}

/// A piece with few enough triangles to try cuts on: the corners in each of a coarse grid's cells become one.
Piece coarsen(const Piece& piece, const DAabb& box) {
    constexpr std::size_t across = 14;
    const Grid grid = {{}, 1, {across, across, across}};
    const DVec3 sides = max(extent(box), {1, 1, 1}),
                scale = DVec3{across / sides.x, across / sides.y, across / sides.z};
    const auto cell_of = [&](DVec3 point) { return grid.cell_at((point - box.min) * scale); };
    // The outermost corner stands for its cell, which keeps the hull.
    std::vector<std::pair<double, DVec3>> outermost(grid.count(), {-1, {}});
    std::vector<std::array<std::size_t, 3>> joined;
    for (const Corners& triangle : piece.triangles) {
        std::array<std::size_t, 3> cells = {};
        for (std::size_t i = 0; i < 3; ++i) {
            cells[i] = cell_of(triangle[i]);
            const DVec3 arm = (triangle[i] - centre(box)) * scale;
            if (dot(arm, arm) > outermost[cells[i]].first) outermost[cells[i]] = {dot(arm, arm), triangle[i]};
        }
        std::ranges::sort(cells);
        if (joined.empty() || joined.back() != cells) joined.push_back(cells);
    }
    std::ranges::sort(joined);
    joined.erase(std::unique(joined.begin(), joined.end()), joined.end());
    Piece coarse = {{}, piece.cuts, piece.inner_corners};
    std::vector<bool> shown(grid.count());
    for (const bool whole : {true, false})
        for (const auto& [a, b, c] : joined) {
            if (whole ? a == b || b == c : shown[a] && shown[c]) continue;
            coarse.triangles.push_back({outermost[a].second, outermost[b].second, outermost[c].second});
            shown[a] = shown[b] = shown[c] = true;
        }
    return coarse;
}

/// The principal axes of a hull's surface, by Jacobi's rotations.
std::array<DVec3, 3> principal_axes(const Hull& hull) {
    std::array<DVec3, 3> axes = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    std::vector<std::pair<DVec3, double>> samples;
    DVec3 mean;
    double total = 0;
    for (const auto& [a, b, c] : hull.faces) {
        const double weight = length(cross(b - a, c - a));
        // The middles of a triangle's edges have the triangle's own second moments.
        for (const DVec3& middle : {(a + b) * 0.5, (b + c) * 0.5, (c + a) * 0.5}) samples.emplace_back(middle, weight);
        mean += (a + b + c) * weight;
        total += 3 * weight;
    }
    if (total == 0) return axes;
    for (std::size_t turn = 0; turn < 12; ++turn) {
        DVec3 &p = axes[turn % 3], &q = axes[(turn + 1) % 3];
        double pp = 0, qq = 0, pq = 0;
        for (const auto& [point, weight] : samples) {
            const double along_p = dot(point - mean / total, p), along_q = dot(point - mean / total, q);
            pp += weight * along_p * along_p;
            qq += weight * along_q * along_q;
            pq += weight * along_p * along_q;
        }
        if (std::abs(pq) <= 1e-3 * (pp + qq)) continue;
        const double ratio = (qq - pp) / (2 * pq),
                     tangent = (ratio < 0 ? -1 : 1) / (std::abs(ratio) + std::sqrt(1 + ratio * ratio));
        const DVec3 turned = normalize(p - q * tangent);
        q = normalize(q + p * tangent);
        p = turned;
    }
    return axes;
}

std::pair<double, double> span_along(const Hull& hull, DVec3 normal) {
    const auto [low, high] = std::ranges::minmax(hull.corners, {}, [&](DVec3 corner) { return dot(corner, normal); });
    return {dot(low, normal), dot(high, normal)};
}

CutPlane plane_across(const Hull& hull, DVec3 normal, double share) {
    const auto [low, high] = span_along(hull, normal);
    return {normal, low + (high - low) * share};
}

/// The planes of the largest faces that lie well inside the hull: those are where a made thing turns inward.
std::vector<CutPlane> inner_face_planes(const Piece& piece, const Hull& hull) {
    std::vector<std::pair<double, std::size_t>> by_area;
    by_area.reserve(piece.triangles.size());
    for (const auto& [a, b, c] : piece.triangles) by_area.emplace_back(-length(cross(b - a, c - a)), by_area.size());
    const auto looked_at = by_area.begin() + std::min<std::ptrdiff_t>(std::ssize(by_area), 200);
    std::partial_sort(by_area.begin(), looked_at, by_area.end());
    std::vector<CutPlane> planes;
    for (auto next = by_area.begin(); next != looked_at && planes.size() < 6 && next->first < -0.002 * hull.area;
         ++next) {
        const auto& [a, b, c] = piece.triangles[next->second];
        const DVec3 normal = normalize(cross(b - a, c - a));
        const CutPlane plane = {normal, dot(normal, a)};
        const auto [low, high] = span_along(hull, normal);
        const auto same = [&, on = a](const CutPlane& other) {
            return std::abs(dot(other.normal, normal)) > 0.999 && std::abs(other.height(on)) < 0.05;
        };
        if ((plane.offset - low > 0.25 && high - plane.offset > 0.25) && std::ranges::none_of(planes, same))
            planes.push_back(plane);
    }
    return planes;
}

struct Trial {
    CutPlane plane;
    double play = 0;    ///< How far the plane may be moved to look for better.
    double bulk = 0;    ///< Of the two hulls.
    double outlook = 0; ///< The same, hoping for one more cut of each.
};

class CutSearch {
public:
    CutSearch(const Piece& piece, const Solid& solid) : piece_(piece), solid_(solid) {}

    double bulk_after(const Piece& piece, const CutPlane& plane) const {
        return hull_of(cut_piece(piece, plane, solid_), trial_corners).bulk() +
               hull_of(cut_piece(piece, plane.flipped(), solid_), trial_corners).bulk();
    }

    /// The best of some parallel planes.
    Trial best_of(DVec3 normal, std::initializer_list<double> offsets, double play) const {
        Trial best;
        for (const double offset : offsets) {
            const double bulk = bulk_after(piece_, {normal, offset});
            // The first is the most even, and keeps its place against what is only noise.
            if (offset == *offsets.begin() || bulk < best.bulk * (play > 0 ? 0.995 : 1))
                best = {{normal, offset}, play, bulk, 0};
        }
        return best;
    }

    /// Halving a ring gains nothing until the halves are cut in turn.
    void look_ahead(Trial& trial) const {
        double later = 0;
        for (const CutPlane& side : {trial.plane, trial.plane.flipped()}) {
            const Piece half = cut_piece(piece_, side, solid_);
            const Hull hull = hull_of(half, trial_corners);
            double least = hull.bulk();
            if (!hull.corners.empty())
                for (const DVec3& axis : principal_axes(hull))
                    least = std::min(least, bulk_after(half, plane_across(hull, axis, 0.5)));
            later += least;
        }
        trial.outlook = (trial.bulk + later) / 2;
    }

    void refine(Trial& trial) const {
        for (int round = 0; round < 4 && trial.play > 0.25; ++round) {
            const double at = trial.plane.offset, play = trial.play / 2;
            trial = best_of(trial.plane.normal, {at, at - play, at + play}, play);
        }
    }

private:
    const Piece& piece_;
    const Solid& solid_;
};

} // namespace

Hull hull_of(const Piece& piece, std::size_t max_corners) {
    Cloud cloud;
    cloud.points = piece.inner_corners;
    for (const Corners& triangle : piece.triangles)
        for (const DVec3& corner : triangle) cloud.add(corner);
    return hull_of(cloud.points, max_corners);
}

Piece cut_piece(const Piece& piece, const CutPlane& plane, const Solid& solid) {
    Piece kept = {{}, piece.cuts, {}};
    for (const Corners& triangle : piece.triangles) clip_triangle(triangle, plane, kept.triangles);
    for (const DVec3& corner : piece.inner_corners)
        if (plane.height(corner) <= 0) kept.inner_corners.push_back(corner);
    for (std::size_t i = 0; i < piece.cuts.size(); ++i)
        for (std::size_t j = 0; j < i; ++j) {
            const CutPlane &a = piece.cuts[i], &b = piece.cuts[j];
            const double volume = dot(plane.normal, cross(a.normal, b.normal));
            if (std::abs(volume) < 1e-6) continue;
            const DVec3 corner = (cross(a.normal, b.normal) * plane.offset + cross(b.normal, plane.normal) * a.offset +
                                  cross(plane.normal, a.normal) * b.offset) /
                                 volume;
            if (std::ranges::all_of(piece.cuts, [&](const CutPlane& cut) { return cut.height(corner) < 1e-6; }) &&
                solid.holds(corner))
                kept.inner_corners.push_back(corner);
        }
    kept.cuts.push_back(plane);
    return kept;
}

std::optional<CutPlane> choose_cut(const Piece& piece, const Hull& hull, const Solid& solid, Tasks& tasks) {
    std::vector<DVec3> directions;
    const std::array<DVec3, 3> own = principal_axes(hull);
    for (const DVec3& direction : {DVec3{1, 0, 0}, DVec3{0, 1, 0}, DVec3{0, 0, 1}, own[0], own[1], own[2]}) {
        const auto [low, high] = span_along(hull, direction);
        if (high - low > 1 &&
            std::ranges::none_of(directions, [&](DVec3 other) { return std::abs(dot(other, direction)) > 0.995; }))
            directions.push_back(direction);
    }
    if (directions.empty()) return {};
    const std::vector<CutPlane> faces = inner_face_planes(piece, hull);

    constexpr std::size_t most_triangles = 2500;
    const Piece coarse = piece.triangles.size() > most_triangles ? coarsen(piece, hull.bounds()) : Piece{};
    const CutSearch search(coarse.triangles.empty() ? piece : coarse, solid);
    std::vector<Trial> trials(directions.size() + faces.size());
    tasks.parallel_for(trials.size(), 1, [&](std::size_t i, std::size_t, unsigned) {
        if (i < faces.size()) {
            trials[i] = search.best_of(faces[i].normal, {faces[i].offset + clearance, faces[i].offset - clearance}, 0);
            return;
        }
        const DVec3 normal = directions[i - faces.size()];
        const auto [low, high] = span_along(hull, normal);
        const double middle = (low + high) / 2, sixth = (high - low) / 6;
        trials[i] = search.best_of(
            normal, {middle, middle - sixth, middle + sixth, middle - 2 * sixth, middle + 2 * sixth}, sixth);
    });
    // Of the faces, only the two that gain most at once are worth a look ahead.
    const auto first_across = trials.begin() + std::ssize(faces);
    std::ranges::stable_sort(trials.begin(), first_across, {}, &Trial::bulk);
    trials.erase(trials.begin() + std::min<std::ptrdiff_t>(std::ssize(faces), 2), first_across);
    tasks.parallel_for(trials.size(), 1, [&](std::size_t i, std::size_t, unsigned) { search.look_ahead(trials[i]); });
    Trial best = *std::ranges::min_element(trials, {}, &Trial::outlook);
    search.refine(best);
    return best.plane;
}

} // namespace drft::bake_detail
