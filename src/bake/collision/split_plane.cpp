// Chooses the plane that splits a fragment of a convex decomposition. Candidates lie across the world's axes and the
// hull's principal axes, and along large inner faces. With V1 the padded volume of the two halves' hulls, and V2 that
// after one more split of each, the least (V1 + V2) / 2 wins. Its offset is then refined by bisection.

#include "bake/collision/split_plane.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace drft::bake_detail {
namespace {

/// Hulls that only compare cuts may be rough.
constexpr std::size_t candidate_corners = 32;
/// A cut along a face stands off it by this many cells, so that the face falls wholly on one side.
constexpr double face_offset = 0.002;

/// Gathers points, leaving out most repeats.
class PointCloud {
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

void clip_triangle(const Triangle3d& triangle, const SplitPlane& plane, std::vector<Triangle3d>& kept) {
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

/// Vertex clustering, to leave few enough triangles to try cuts on: the corners in each of a coarse grid's cells become
/// one.
Fragment coarsen(const Fragment& fragment, const DAabb& box) {
    constexpr std::size_t across = 14;
    const Grid grid = {{}, 1, {across, across, across}};
    const DVec3 sides = max(extent(box), {1, 1, 1}),
                scale = DVec3{across / sides.x, across / sides.y, across / sides.z};
    const auto cell_of = [&](DVec3 point) { return grid.cell_at((point - box.min) * scale); };
    // The outermost corner stands for its cell, which keeps the hull.
    std::vector<std::pair<double, DVec3>> outermost(grid.count(), {-1, {}});
    std::vector<std::array<std::size_t, 3>> joined;
    for (const Triangle3d& triangle : fragment.triangles) {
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
    Fragment coarse = {{}, fragment.cuts, fragment.inner_corners};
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
std::array<DVec3, 3> principal_axes(const ConvexHull& hull) {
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
    for (std::size_t sweep = 0; sweep < 12; ++sweep) {
        DVec3 &p = axes[sweep % 3], &q = axes[(sweep + 1) % 3];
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
        const DVec3 rotated = normalize(p - q * tangent);
        q = normalize(q + p * tangent);
        p = rotated;
    }
    return axes;
}

std::pair<double, double> span_along(const ConvexHull& hull, DVec3 normal) {
    const auto [low, high] = std::ranges::minmax(hull.corners, {}, [&](DVec3 corner) { return dot(corner, normal); });
    return {dot(low, normal), dot(high, normal)};
}

SplitPlane plane_across(const ConvexHull& hull, DVec3 normal, double fraction) {
    const auto [low, high] = span_along(hull, normal);
    return {normal, low + (high - low) * fraction};
}

/// The planes of the largest faces that lie well inside the hull: those are where a made thing turns inward.
std::vector<SplitPlane> inner_face_planes(const Fragment& fragment, const ConvexHull& hull) {
    std::vector<std::pair<double, std::size_t>> by_area;
    by_area.reserve(fragment.triangles.size());
    for (const auto& [a, b, c] : fragment.triangles) by_area.emplace_back(-length(cross(b - a, c - a)), by_area.size());
    const auto sorted_end = by_area.begin() + std::min<std::ptrdiff_t>(std::ssize(by_area), 200);
    std::partial_sort(by_area.begin(), sorted_end, by_area.end());
    std::vector<SplitPlane> planes;
    for (auto next = by_area.begin(); next != sorted_end && planes.size() < 6 && next->first < -0.002 * hull.area;
         ++next) {
        const auto& [a, b, c] = fragment.triangles[next->second];
        const DVec3 normal = normalize(cross(b - a, c - a));
        const SplitPlane plane = {normal, dot(normal, a)};
        const auto [low, high] = span_along(hull, normal);
        const auto same = [&, on = a](const SplitPlane& other) {
            return std::abs(dot(other.normal, normal)) > 0.999 && std::abs(other.height(on)) < 0.05;
        };
        if ((plane.offset - low > 0.25 && high - plane.offset > 0.25) && std::ranges::none_of(planes, same))
            planes.push_back(plane);
    }
    return planes;
}

struct SplitCandidate {
    SplitPlane plane;
    double search_radius = 0;    ///< How far the plane may be moved to look for better.
    double padded_volume = 0;    ///< Of the two hulls.
    double lookahead_volume = 0; ///< The same, hoping for one more cut of each.
};

class SplitSearch {
public:
    SplitSearch(const Fragment& fragment, const VoxelSolid& solid) : fragment_(fragment), solid_(solid) {}

    double volume_after(const Fragment& fragment, const SplitPlane& plane) const {
        return hull_of(clip_fragment(fragment, plane, solid_), candidate_corners).padded_volume() +
               hull_of(clip_fragment(fragment, plane.flipped(), solid_), candidate_corners).padded_volume();
    }

    /// The best of some parallel planes.
    SplitCandidate best_of(DVec3 normal, std::initializer_list<double> offsets, double search_radius) const {
        SplitCandidate best;
        for (const double offset : offsets) {
            const double padded_volume = volume_after(fragment_, {normal, offset});
            // The first is the most even, and keeps its place against what is only noise.
            if (offset == *offsets.begin() || padded_volume < best.padded_volume * (search_radius > 0 ? 0.995 : 1))
                best = {{normal, offset}, search_radius, padded_volume, 0};
        }
        return best;
    }

    /// Halving a ring gains nothing until the halves are cut in turn.
    void look_ahead(SplitCandidate& candidate) const {
        double later = 0;
        for (const SplitPlane& side : {candidate.plane, candidate.plane.flipped()}) {
            const Fragment half = clip_fragment(fragment_, side, solid_);
            const ConvexHull hull = hull_of(half, candidate_corners);
            double least = hull.padded_volume();
            if (!hull.corners.empty())
                for (const DVec3& axis : principal_axes(hull))
                    least = std::min(least, volume_after(half, plane_across(hull, axis, 0.5)));
            later += least;
        }
        candidate.lookahead_volume = (candidate.padded_volume + later) / 2;
    }

    void refine(SplitCandidate& candidate) const {
        for (int round = 0; round < 4 && candidate.search_radius > 0.25; ++round) {
            const double at = candidate.plane.offset, search_radius = candidate.search_radius / 2;
            candidate = best_of(candidate.plane.normal, {at, at - search_radius, at + search_radius}, search_radius);
        }
    }

private:
    const Fragment& fragment_;
    const VoxelSolid& solid_;
};

} // namespace

ConvexHull hull_of(const Fragment& fragment, std::size_t max_corners) {
    PointCloud cloud;
    cloud.points = fragment.inner_corners;
    for (const Triangle3d& triangle : fragment.triangles)
        for (const DVec3& corner : triangle) cloud.add(corner);
    return hull_of(cloud.points, max_corners);
}

Fragment clip_fragment(const Fragment& fragment, const SplitPlane& plane, const VoxelSolid& solid) {
    Fragment kept = {{}, fragment.cuts, {}};
    for (const Triangle3d& triangle : fragment.triangles) clip_triangle(triangle, plane, kept.triangles);
    for (const DVec3& corner : fragment.inner_corners)
        if (plane.height(corner) <= 0) kept.inner_corners.push_back(corner);
    for (std::size_t i = 0; i < fragment.cuts.size(); ++i)
        for (std::size_t j = 0; j < i; ++j) {
            const SplitPlane &a = fragment.cuts[i], &b = fragment.cuts[j];
            const double volume = dot(plane.normal, cross(a.normal, b.normal));
            if (std::abs(volume) < 1e-6) continue;
            const DVec3 corner = (cross(a.normal, b.normal) * plane.offset + cross(b.normal, plane.normal) * a.offset +
                                  cross(plane.normal, a.normal) * b.offset) /
                                 volume;
            if (std::ranges::all_of(fragment.cuts, [&](const SplitPlane& cut) { return cut.height(corner) < 1e-6; }) &&
                solid.contains(corner))
                kept.inner_corners.push_back(corner);
        }
    kept.cuts.push_back(plane);
    return kept;
}

std::optional<SplitPlane> choose_split_plane(const Fragment& fragment, const ConvexHull& hull, const VoxelSolid& solid,
                                             Tasks& tasks) {
    std::vector<DVec3> directions;
    const std::array<DVec3, 3> own = principal_axes(hull);
    for (const DVec3& direction : {DVec3{1, 0, 0}, DVec3{0, 1, 0}, DVec3{0, 0, 1}, own[0], own[1], own[2]}) {
        const auto [low, high] = span_along(hull, direction);
        if (high - low > 1 &&
            std::ranges::none_of(directions, [&](DVec3 other) { return std::abs(dot(other, direction)) > 0.995; }))
            directions.push_back(direction);
    }
    if (directions.empty()) return {};
    const std::vector<SplitPlane> faces = inner_face_planes(fragment, hull);

    constexpr std::size_t most_triangles = 2500;
    const Fragment coarse = fragment.triangles.size() > most_triangles ? coarsen(fragment, hull.bounds()) : Fragment{};
    const SplitSearch search(coarse.triangles.empty() ? fragment : coarse, solid);
    std::vector<SplitCandidate> candidates(directions.size() + faces.size());
    tasks.parallel_for(candidates.size(), 1, [&](std::size_t i, std::size_t, unsigned) {
        if (i < faces.size()) {
            candidates[i] =
                search.best_of(faces[i].normal, {faces[i].offset + face_offset, faces[i].offset - face_offset}, 0);
            return;
        }
        const DVec3 normal = directions[i - faces.size()];
        const auto [low, high] = span_along(hull, normal);
        const double middle = (low + high) / 2, sixth = (high - low) / 6;
        candidates[i] = search.best_of(
            normal, {middle, middle - sixth, middle + sixth, middle - 2 * sixth, middle + 2 * sixth}, sixth);
    });
    // Of the faces, only the two that gain most at once are worth a look ahead.
    const auto first_across = candidates.begin() + std::ssize(faces);
    std::ranges::stable_sort(candidates.begin(), first_across, {}, &SplitCandidate::padded_volume);
    candidates.erase(candidates.begin() + std::min<std::ptrdiff_t>(std::ssize(faces), 2), first_across);
    tasks.parallel_for(candidates.size(), 1,
                       [&](std::size_t i, std::size_t, unsigned) { search.look_ahead(candidates[i]); });
    SplitCandidate best = *std::ranges::min_element(candidates, {}, &SplitCandidate::lookahead_volume);
    search.refine(best);
    return best.plane;
}

} // namespace drft::bake_detail
