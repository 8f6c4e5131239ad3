// The distance to one triangle is convex, so over a polygon it is greatest at a corner. Each triangle is cut along the
// edges of those that it lies over, until every part has one triangle near enough to all its corners.

#include "bake/geometry/deviation.hpp"

#include "bake/geometry/polygon.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

class Gauge {
public:
    /// After `steps` cuts no more are made, and the bound is as loose as the corners then make it.
    Gauge(const NearestTree& to, double least, double most, std::size_t steps)
        : bound(least), to_(to), least_(least), most_(most), steps_left_(steps) {}

    bool cover(const Corners& triangle) {
        const auto is_near = [&](DVec3 corner) { return distance_to(guess(), corner) <= bound; };
        if (std::ranges::all_of(triangle, is_near)) return true;
        waiting_.emplace_back(triangle);
        while (!waiting_.empty()) {
            const ConvexPolygon polygon = waiting_.back();
            waiting_.pop_back();
            if (!settle(polygon)) return false;
        }
        return true;
    }

    double bound;

private:
    const Corners& guess() const { return to_.triangles()[guess_]; }

    double farthest(const ConvexPolygon& polygon) const {
        double most = 0;
        for (const DVec3 corner : polygon.corners()) most = std::max(most, distance_to(guess(), corner));
        return most;
    }
    bool is_covered(const ConvexPolygon& polygon) const {
        return std::ranges::all_of(polygon.corners(),
                                   [&](DVec3 corner) { return distance_to(guess(), corner) <= bound; });
    }
    bool accept(double distance) {
        bound = std::max(bound, distance);
        return bound <= most_;
    }

    bool settle(ConvexPolygon polygon) {
        DVec3 middle;
        DAabb box;
        for (const DVec3 corner : polygon.corners()) {
            middle += corner / static_cast<double>(polygon.count);
            box = merge(box, corner);
        }
        if (!accept(to_.distance(middle, guess_))) return false;
        if (is_covered(polygon)) return true;
        if (length(extent(box)) < least_ / 4 || steps_left_ == 0) return accept(farthest(polygon));
        --steps_left_;
        if (polygon.count + 4 >= ConvexPolygon::capacity) return split_by_chord(polygon);

        const Corners& target = guess();
        const DVec3 normal = cross(target[1] - target[0], target[2] - target[0]);
        const auto inward = [&](std::size_t i) { return cross(normal, target[(i + 1) % 3] - target[i]); };
        ConvexPolygon over = polygon, beside[3];
        bool holds_middle = true;
        for (std::size_t i = 0; i < 3; ++i) {
            holds_middle = holds_middle && dot(inward(i), middle - target[i]) > 0;
            if (holds_middle) beside[i] = over.cut(inward(i), target[i]);
        }
        if (!holds_middle) return halve(polygon, box);
        // The middle lay within it, so what is left beside is less than before.
        for (const ConvexPolygon& part : beside)
            if (!is_covered(part)) waiting_.push_back(part);
        if (const double height = farthest(over); height <= most_) return accept(height);
        return halve(over, box);
    }

    bool halve(ConvexPolygon polygon, const DAabb& box) {
        const DVec3 sides = extent(box);
        DVec3 axis;
        axis[sides.x >= sides.y && sides.x >= sides.z ? 0 : sides.y >= sides.z ? 1 : 2] = 1;
        for (const ConvexPolygon& half : {polygon.cut(axis, centre(box)), polygon})
            if (half.count != 0) waiting_.push_back(half);
        return true;
    }

    bool split_by_chord(const ConvexPolygon& polygon) {
        ConvexPolygon halves[2];
        for (std::size_t i = 0; i <= polygon.count; ++i) {
            if (i <= polygon.count / 2) halves[0].add(polygon.points[i]);
            if (i >= polygon.count / 2) halves[1].add(polygon.points[i % polygon.count]);
        }
        waiting_.insert(waiting_.end(), std::begin(halves), std::end(halves));
        return true;
    }

    const NearestTree& to_;
    double least_, most_;
    std::size_t steps_left_;
    std::uint32_t guess_ = 0;
    std::vector<ConvexPolygon> waiting_;
};

} // namespace

std::optional<double> bound_deviation(std::span<const Corners> from, const NearestTree& to, double least, double most) {
    Gauge gauge(to, least, most, 256 * (from.size() + to.triangles().size()));
    for (const Corners& triangle : from)
        if (!gauge.cover(triangle)) return {};
    return gauge.bound;
}

} // namespace drft::bake_detail
