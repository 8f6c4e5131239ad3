#include <drft/collide/surface_queries.hpp>

#include "collide/internal/facet.hpp"
#include "collide/internal/narrow_phase.hpp"

#include <algorithm>
#include <tuple>

namespace drft {

using namespace collide_detail;

namespace {

/// Metres within which a shape rests on a face, and another triangle is flush with that face.
constexpr float flush_tolerance = 1e-4F;
/// Metres along the path, beyond which a triangle's corners would round too coarsely if seen from the start.
constexpr double far_along = 32;

class ShapeCast {
public:
    ShapeCast(const ShapeOnSurface& shape, DVec3 delta)
        : shape_(shape), delta_(delta), travel_(max_component(abs(delta))) {
        const ConvexView& view = shape.view;
        const Aabb box = bounds_of(view);
        const Vec3 half = extent(box) * 0.5F;
        centre_ = centre(box);
        // The narrow phase may stop a little short, and a face that the shape rests on must be seen.
        const float padding = 2 * flush_tolerance + 0x1p-20F * max_component(abs(centre_) + half);
        const Vec3 half_axis =
            view.core == Core::segment ? view.placement.rotation * (view.points[1] - view.points[0]) * 0.5F : Vec3{};
        const float radius = view.core == Core::point || view.core == Core::segment ? view.radius : length(half);
        volume_ = {{shape.origin + to_double(centre_), delta},
                   half + Vec3{padding, padding, padding},
                   half_axis,
                   radius + padding};
    }

    /// In the surface's space.
    std::optional<Hit> run(Surface surface) {
        sweep(surface);
        if (best_ && is_sliding_) {
            // The hit may be the edge of something flush with the face. Which faces those are must not depend on
            // the order of the sweep, so they are gathered apart.
            surface.visit_triangles(shape_.bounds(flush_tolerance),
                                    [&](const Triangle& triangle) { return add_floor(triangle); });
            best_.reset();
            sweep(surface);
        }
        return best_ ? std::optional(best_->hit) : std::nullopt;
    }

private:
    /// How the shape stands to the side of a triangle's plane that its centre is on.
    struct Stance {
        Vec3 normal, lowest;
        double gap, closing; ///< Metres at the start, and over the whole move.
    };

    Stance stance(const Facet& facet) const {
        const float side = facet.height_of(centre_) < 0 ? -1.0F : 1.0F;
        const Vec3 normal = facet.normal * side, lowest = support(shape_.view, -normal);
        return {normal, lowest, side * facet.height_of(lowest), -dot(to_double(normal), delta_)};
    }

    bool slides_on(const Facet& facet, const Stance& stance) const {
        if (stance.gap > flush_tolerance || stance.closing > 1e-5 * travel_) return false;
        const std::optional<Proximity> nearest = proximity(shape_.view, facet.view(), flush_tolerance);
        return nearest && dot(nearest->normal, stance.normal) < -0.9999F;
    }

    bool add_floor(const Triangle& triangle) {
        const Facet facet = shape_.facet(triangle);
        if (facet.is_degenerate() || is_under_a_floor(facet)) return true;
        if (const Stance on = stance(facet); slides_on(facet, on))
            floors_[floor_count_++] = {on.normal, dot(on.normal, facet.corners[0])};
        return floor_count_ < std::size(floors_);
    }

    bool is_under_a_floor(const Facet& facet) const {
        return std::any_of(floors_, floors_ + floor_count_, [&](const Plane& floor) {
            return std::all_of(facet.corners, facet.corners + 3, [&](Vec3 corner) {
                return dot(floor.normal, corner) <= floor.distance + flush_tolerance;
            });
        });
    }

    /// Whether a plane through the edge that `point` is farthest beyond parts the two, from one fraction to another.
    bool passes_an_edge(const Facet& facet, Vec3 point, double first, double last) const {
        std::size_t edge = 0;
        float farthest = 0;
        for (std::size_t i = 0; i < 3; ++i) {
            const Vec3 along = facet.corners[(i + 1) % 3] - facet.corners[i];
            const float beyond = dot(cross(point - facet.corners[i], along), facet.normal) / length(along);
            if (beyond > farthest) farthest = beyond, edge = i;
        }
        const Vec3 from = facet.corners[edge], along = facet.corners[(edge + 1) % 3] - from;
        const Vec3 axis = normalize(cross(along, cross(centre_ + to_float(delta_ * last) - from, along)));
        const double rate = dot(to_double(axis), delta_);
        const float reach =
            std::max({dot(axis, facet.corners[0]), dot(axis, facet.corners[1]), dot(axis, facet.corners[2])});
        const float rounding = 1e-5F * (1 + max_component(abs(from)) + max_component(abs(along)));
        return axis != Vec3{} &&
               dot(axis, support(shape_.view, -axis)) + std::min(rate * first, rate * last) > reach + rounding;
    }

    std::optional<Impact> impact_with(const Facet& facet, double limit) {
        const Stance from = stance(facet);
        if (slides_on(facet, from)) {
            is_sliding_ = true;
            return std::nullopt;
        }
        // A little beyond the limit, so that a tie is found whichever of the two triangles came first.
        const auto cast_exactly = [&] {
            return cast(shape_.view, delta_, facet.view(), 0, std::min(limit + 1e-4, 1.0));
        };
        if (from.gap <= 0) {
            // Sunk in the face, and going deeper. The shortest way out of one triangle may be into its neighbour.
            const Vec3 foot = centre_ - facet.normal * facet.height_of(centre_);
            if (from.closing > 1e-5 * travel_ && facet.covers(centre_) && within(shape_.view, sphere_view(foot, 0)))
                return Impact{0, foot, from.normal, static_cast<float>(from.gap)};
            return cast_exactly();
        }

        // Nothing is touched before the plane is, and most often that first touch is inside the triangle.
        const double at_plane = from.gap / from.closing;
        if (!(from.closing > 0 && at_plane <= limit)) return std::nullopt;
        const Vec3 point = to_float(to_double(from.lowest) + delta_ * at_plane);
        if (facet.covers(point)) return Impact{at_plane, point, from.normal, 0};
        if (may_postpone_) {
            is_postponed_ = true;
            return std::nullopt;
        }
        if (passes_an_edge(facet, point, at_plane, std::min(limit + 1e-4, 1.0))) return std::nullopt;
        std::optional<Impact> impact = cast_exactly();
        if (impact) impact->fraction = std::max(impact->fraction, at_plane);
        return impact;
    }

    /// The fraction from which a triangle is looked at: where the volume enters its bounds if that is far, or else 0.
    double start_for(const Triangle& triangle) const {
        if (travel_ <= far_along) return 0;
        const auto& [a, b, c] = triangle.corners;
        const DVec3 half = to_double(volume_.half_extents);
        const DVec3 low = to_double(min(min(a, b), c)) - half - volume_.path.origin;
        const DVec3 high = to_double(max(max(a, b), c)) + half - volume_.path.origin;
        double entry = 0;
        for (std::size_t axis = 0; axis < 3; ++axis)
            if (delta_[axis] != 0) entry = std::max(entry, (delta_[axis] > 0 ? low : high)[axis] / delta_[axis]);
        return entry * travel_ > far_along ? entry : 0;
    }

    struct Touch {
        Hit hit;
        /// Negative by the depth of a shape that starts sunk, and otherwise 0.
        float separation;

        auto order() const { return std::tuple(hit.fraction, separation, hit.triangle); }
    };

    std::optional<Touch> touch_on(const Triangle& triangle, double limit) {
        const double start = start_for(triangle);
        if (start > limit || (floor_count_ > 0 && is_under_a_floor(shape_.facet(triangle)))) return std::nullopt;
        const DVec3 origin = start > 0 ? shape_.origin + delta_ * start : shape_.origin;
        const auto corner = [&](std::size_t i) { return to_float(to_double(triangle.corners[i]) - origin); };
        const Facet facet(corner(0), corner(1), corner(2));
        if (facet.is_degenerate()) return std::nullopt;
        // The subtraction's rounding must not lose a tie.
        const std::optional<Impact> impact = impact_with(facet, start > 0 ? limit - start + 0x1p-50 : limit);
        if (!impact) return std::nullopt;
        const Hit hit = {start + impact->fraction, origin + to_double(impact->point), impact->normal, triangle.index};
        return Touch{hit, hit.fraction == 0 ? std::min(impact->distance, 0.0F) : 0};
    }

    /// Returns the limit from then on.
    double meet(const Triangle& triangle) {
        const double limit = best_ ? best_->hit.fraction : 1;
        const std::optional<Touch> touch = touch_on(triangle, limit);
        if (!touch || touch->hit.fraction > limit || (best_ && touch->order() > best_->order())) return limit;
        best_ = touch;
        return touch->hit.fraction;
    }

    /// Triangles that could be met only by an edge wait until the faces have been, which rules most of them out.
    void sweep(Surface surface) {
        constexpr std::size_t room = 6;
        union Unwritten {
            Unwritten() {} // NOLINT(modernize-use-equals-default): leaves the triangles unwritten
            Triangle triangles[room];
        } waiting;
        std::size_t count = 0;
        const auto meet_waiting = [&] {
            may_postpone_ = false;
            for (const Triangle& triangle : std::span(waiting.triangles, std::exchange(count, 0))) meet(triangle);
        };
        sweep_surface(surface, volume_, [&](const Triangle& triangle) {
            if (count == room) meet_waiting();
            may_postpone_ = true;
            const double limit = meet(triangle);
            if (std::exchange(is_postponed_, false)) waiting.triangles[count++] = triangle;
            return limit;
        });
        meet_waiting();
    }

    const ShapeOnSurface& shape_;
    DVec3 delta_;
    double travel_; ///< Metres, along the axis that has most.
    Vec3 centre_;
    SweptVolume volume_;
    std::optional<Touch> best_;
    bool is_sliding_ = false, may_postpone_ = false, is_postponed_ = false;
    Plane floors_[4];
    std::size_t floor_count_ = 0;
};

} // namespace

std::optional<Hit> cast_shape(const ConvexShape& moving, const Pose& pose, DVec3 delta, Surface surface,
                              const Pose& surface_pose) {
    if (!can_query(moving, pose, surface_pose)) return std::nullopt;
    const ShapeOnSurface shape(moving, pose, surface_pose);
    const DVec3 local_delta = shape.frame.local_direction(delta);
    if (!is_castable({shape.origin, local_delta})) return std::nullopt;
    std::optional<Hit> hit = ShapeCast(shape, local_delta).run(surface);
    if (hit) {
        hit->position = shape.frame.world_point(hit->position);
        hit->normal = to_float(shape.frame.world_direction(to_double(hit->normal))) + Vec3{};
    }
    return hit;
}

} // namespace drft
