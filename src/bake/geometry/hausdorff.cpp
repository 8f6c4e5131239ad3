// An upper bound on the one-sided Hausdorff distance, h(A, B) = max over a in A of min over b in B of |a - b|, by
// branch and bound. The distance to one triangle is convex, so over a polygon it is greatest at a corner. Each triangle
// of A is clipped along the edges of those of B that it lies over, until every polygon has one triangle near enough to
// all its corners.

#include "bake/geometry/hausdorff.hpp"

#include "bake/geometry/polygon.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

DAabb box_of(const ConvexPolygon& polygon) {
    DAabb box;
    for (const DVec3 corner : polygon.corners()) box = merge(box, corner);
    return box;
}

class HausdorffSearch {
public:
    /// After `steps` cuts no more are made, and the bound is as loose as the corners then make it.
    HausdorffSearch(const TriangleBvh& to, double least, double most, std::size_t steps)
        : bound(least), to_(to), least_(least), most_(most), steps_left_(steps), target_(to.triangles()[0]) {}

    /// `used` is told of each target that may cover a part of it.
    bool cover(const Triangle3d& triangle, FunctionRef<void(std::uint32_t)> used) {
        if (is_covered(triangle)) {
            used(guess_);
            return true;
        }
        stack_.emplace_back(triangle);
        while (!stack_.empty()) {
            const ConvexPolygon polygon = stack_.back();
            stack_.pop_back();
            if (!refine(polygon)) return false;
            used(guess_);
        }
        return true;
    }

    double bound;

private:
    double farthest(const ConvexPolygon& polygon) const {
        double most = 0;
        for (const DVec3 corner : polygon.corners()) most = std::max(most, target_.squared_distance(corner));
        return square_root(most);
    }
    bool is_near(DVec3 point) const { return target_.squared_distance(point) <= bound * bound; }
    bool is_covered(std::span<const DVec3> corners) const {
        return std::ranges::all_of(corners, [&](DVec3 corner) { return is_near(corner); });
    }
    bool accept(double distance) {
        bound = std::max(bound, distance);
        return bound <= most_;
    }

    bool refine(ConvexPolygon polygon) {
        DVec3 middle;
        // Uneven weights keep it off the edges of regular meshes.
        double weight = 1, total = 0;
        for (const DVec3 corner : polygon.corners()) {
            middle += corner * (weight *= 1.137);
            total += weight;
        }
        middle = middle / total;
        if (!target_.is_over(middle) || !is_near(middle)) {
            if (!accept(to_.distance(middle, guess_))) return false;
            target_ = PreparedTriangle(to_.triangles()[guess_]);
        }
        if (is_covered(polygon.corners())) return true;
        const DAabb box = box_of(polygon);
        if (length(extent(box)) < least_ / 4 || steps_left_ == 0) return accept(farthest(polygon));
        --steps_left_;
        if (polygon.count + 4 >= ConvexPolygon::capacity) return split_by_chord(polygon);

        // Round a target that is smaller than the bound, far more is covered than lies over it.
        if (!target_.is_over(middle) || length(target_.normal) < bound * bound) return halve(polygon, box);
        for (std::size_t i = 0; i < 3; ++i) {
            // Just outside the edge, or rounding would leave a sliver along each edge that two triangles share.
            const DVec3 inward = normalize(target_.inward[i]);
            const ConvexPolygon beside = polygon.cut(inward, target_.corners[i] - inward * (least_ / 1024));
            if (!is_covered(beside.corners())) stack_.push_back(beside);
        }
        if (const double height = farthest(polygon); height <= most_) return accept(height);
        return halve(polygon, box_of(polygon));
    }

    bool halve(ConvexPolygon polygon, const DAabb& box) {
        DVec3 axis;
        axis[longest_axis(box)] = 1;
        for (const ConvexPolygon& half : {polygon.cut(axis, centre(box)), polygon})
            if (half.count != 0) stack_.push_back(half);
        return true;
    }

    bool split_by_chord(const ConvexPolygon& polygon) {
        ConvexPolygon halves[2];
        for (std::size_t i = 0; i <= polygon.count; ++i) {
            if (i <= polygon.count / 2) halves[0].add(polygon.points[i]);
            if (i >= polygon.count / 2) halves[1].add(polygon.points[i % polygon.count]);
        }
        for (const ConvexPolygon& half : halves) stack_.push_back(half);
        return true;
    }

    const TriangleBvh& to_;
    double least_, most_;
    std::size_t steps_left_;
    std::uint32_t guess_ = 0;
    PreparedTriangle target_; ///< That one.
    std::vector<ConvexPolygon> stack_;
};

std::size_t steps_for(std::span<const Triangle3d> from, const TriangleBvh& to) {
    return 256 * (from.size() + to.triangles().size());
}

} // namespace

std::optional<double> bound_hausdorff_distance(std::span<const Triangle3d> from, const TriangleBvh& to, double least,
                                               double most) {
    HausdorffSearch search(to, least, most, steps_for(from, to));
    for (const Triangle3d& triangle : from)
        if (!search.cover(triangle, [](std::uint32_t) {})) return {};
    return search.bound;
}

bool lies_within(std::span<const Triangle3d> from, const TriangleBvh& to, double distance,
                 FunctionRef<void(std::size_t, std::uint32_t)> used) {
    HausdorffSearch search(to, distance, distance, steps_for(from, to));
    for (std::size_t i = 0; i < from.size(); ++i)
        if (!search.cover(from[i], [&](std::uint32_t target) { used(i, target); })) return false;
    return true;
}

} // namespace drft::bake_detail
