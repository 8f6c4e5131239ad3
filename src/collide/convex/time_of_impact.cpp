// Time of impact with rotation, by conservative advancement along separating axes.
//
// It works in the frame of one view, where an axis n is fixed and the gap along it is f(t) = const - max n.p(t) over
// the other's points. If each n.p(t) has a second derivative of at most c, then over a stride of length d
//
//     f(t + s d) >= (1 - s) f(t) + s f(t + d) - c d^2 s (1 - s) / 2
//
// so a stride costs one support point. The bound is of second order in the rotation, which lets a spinning wheel or
// plank pass close by a wall in a few strides. An axis is sought again only where one runs out.

#include "collide/internal/time_of_impact.hpp"

#include "collide/internal/rotation.hpp"
#include "collide/internal/support.hpp"

#include <algorithm>

namespace drft::collide_detail {

namespace {

/// Beyond these the time reached so far is taken for a hit, which is safe.
constexpr int max_axes = 48, max_strides = 400;

class Advancement {
public:
    Advancement(const Sweep& moving, const Sweep& frame, const SweepQuery& query)
        : moving_(moving), frame_(frame), query_(query), translation_(moving.translation - frame.translation),
          own_speed_(length(moving.rotation) * moving.reach), frame_angle_(length(frame.rotation)),
          distance_(length(moving.pivot - frame.pivot) + length(translation_) + moving.reach), time_(query.min_time) {}

    std::optional<SweepHit> run() {
        const float depth = query_.depth, near_enough = depth / 4;
        if (query_.axis != Vec3{} && query_.clearance + depth > near_enough &&
            advance(-query_.axis, query_.clearance + depth))
            return {};
        const float speed = length(translation_) + own_speed_ + frame_angle_ * distance_;
        float target = -depth;
        std::optional<float> apart_time;
        for (int axes = 0;; ++axes) {
            const std::optional<Slab> slab =
                slab_between(seen_at(time_), frame_.view, std::max(speed * (query_.max_time - time_) + target, 0.0F));
            if (!slab) return {};
            if (axes == 0 && time_ == 0) target = std::min(target, slab->width - depth / 2);
            if (slab->width > depth / 2) apart_time = time_;
            const float gap = slab->width - target;
            if (gap <= near_enough || axes == max_axes || strides_ >= max_strides)
                return SweepHit{time_, rotate(rotation_by(frame_.rotation * time_), slab->normal), apart_time};
            if (advance(slab->normal, gap)) return {};
        }
    }

private:
    /// The moving view, as it would stand if the frame had stayed where it began.
    ConvexView seen_at(float time) const {
        ConvexView view = Sweep{moving_.view, moving_.pivot, translation_, moving_.rotation}.at(time);
        return frame_angle_ == 0 ? view : Sweep{view, frame_.pivot, {}, -frame_.rotation}.at(time);
    }

    /// How far it then reaches along an axis, but for a constant that would only add rounding.
    float extent_at(float time, Vec3 axis) const {
        const Vec3 turned = frame_angle_ == 0 ? axis : rotate(rotation_by(frame_.rotation * time), axis);
        return (dot(turned - axis, moving_.pivot - frame_.pivot) + dot(turned, translation_) * time) +
               core_extent(moving_.view, moving_.pivot, rotate(rotation_by(moving_.rotation * -time), turned));
    }

    /// Goes on while the gap along an axis lasts. Returns whether it lasted to the end.
    bool advance(Vec3 axis, float gap) {
        const float spare = query_.depth / 8, own_angle = length(moving_.rotation);
        const float tilt = length(cross(frame_.rotation, axis));
        const float curvature =
            own_speed_ * std::min(own_angle, length(cross(moving_.rotation, axis)) + own_angle * tilt) +
            tilt * (2 * (length(translation_) + own_speed_) + frame_angle_ * distance_);
        const float start = extent_at(time_, axis), first_gap = gap - spare;
        for (gap = first_gap; strides_ < max_strides; ++strides_) {
            const float rest = query_.max_time - time_;
            const float stride = curvature * rest * rest > 6 * gap ? square_root(6 * gap / curvature) : rest;
            const float end = first_gap - (extent_at(time_ + stride, axis) - start);
            // The bound is gap - fall s + bend s^2.
            const float bend = curvature * stride * stride / 2, fall = gap - end + bend;
            const float discriminant = fall * fall - 4 * bend * gap;
            if (end < 0 || (discriminant > 0 && fall > 0 && fall < 2 * bend)) {
                time_ += stride * std::min(1.0F, 2 * gap / (fall + square_root(std::max(discriminant, 0.0F))));
                return false;
            }
            if (stride == rest) return true;
            time_ += stride;
            gap = end;
            if (gap < spare) return false;
        }
        return false;
    }

    const Sweep &moving_, &frame_;
    const SweepQuery& query_;
    Vec3 translation_;
    /// The most that the moving view's own rotation moves a point, and that a point is ever from the frame's pivot.
    float own_speed_, frame_angle_, distance_;
    float time_;
    int strides_ = 0;
};

} // namespace

ConvexView Sweep::at(float time) const {
    ConvexView moved = view;
    Placement& placement = moved.placement;
    if (rotation != Vec3{}) {
        const Mat3 turn = rotation_matrix(rotation_by(rotation * time));
        placement = {turn * placement.rotation, pivot + turn * (placement.translation - pivot)};
    }
    placement.translation += translation * time;
    return moved;
}

std::optional<SweepHit> time_of_impact(const Sweep& a, const Sweep& b, const SweepQuery& query) {
    // The axis turns with the larger view, so a bat keeps its face toward the ball, and a wall toward the plank.
    if (query.axis != Vec3{} || a.reach <= b.reach) return Advancement(a, b, query).run();
    std::optional<SweepHit> hit = Advancement(b, a, query).run();
    if (hit) hit->normal = -hit->normal;
    return hit;
}

} // namespace drft::collide_detail
