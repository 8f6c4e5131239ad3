#pragma once

#include "collide/internal/support.hpp"
#include "physics/ccd/moving_balls.hpp"
#include "physics/world/body.hpp"

// Quick, conservative tests that spare most sweeps their time of impact. Times are shares of the step.

namespace drft::physics_detail {

/// A child's middle goes along an arc, which is within `sag` of its chord at every time.
struct ChildPath {
    ChildPath(const Body& body, const ChildShape& child, DVec3 origin)
        : start(to_float(body.centre - origin)), chord(body.translation), rotation(body.rotation),
          angle(length(body.rotation)), reach(body.geometry.reach), core_reach(body.geometry.core_reach) {
        if (body.geometry.is_centred) return;
        reach = child.reach;
        core_reach = child.own_core_reach;
        const Vec3 arm = rotate(body.pose.rotation, to_float(child.middle - body.geometry.centre_of_mass));
        start += arm;
        chord += rotate(rotation_by(rotation), arm) - arm;
        sag = length(arm) * (std::min(angle * angle / 8, 2.0F) + 1e-6F);
    }

    /// The farthest that any of its points goes.
    float travel() const { return length(chord) + sag + angle * core_reach; }
    /// Of a ball about the chord that holds the child.
    float radius() const { return reach + sag; }

    Vec3 start, chord, rotation;
    float angle, reach, core_reach, sag = 0;
};

/// How a ball moves as seen from a body, in whose frame an axis can stay fixed. To first order a point at r from the
/// ball's middle moves by `translation` + `rotation` x r, and `error` bounds the rest.
struct RelativeMotion {
    /// From something fixed.
    explicit RelativeMotion(const ChildPath& path)
        : start(path.start), translation(path.chord), rotation(path.rotation),
          error(path.sag + path.angle * path.angle / 2 * path.core_reach) {}
    /// `pivot` is the body's centre.
    RelativeMotion(const ChildPath& path, const Body& frame, Vec3 pivot) : RelativeMotion(path) {
        const float angle = length(frame.rotation);
        translation -= frame.translation;
        error += angle * (length(translation) + path.angle * path.core_reach +
                          angle / 2 * (length(start - pivot) + path.core_reach));
        translation -= cross(frame.rotation, start - pivot);
        rotation -= frame.rotation;
    }

    /// How far along a unit axis the view reaches from the ball's starting middle: at first, and at most.
    std::pair<float, float> extents(const collide_detail::ConvexView& view, Vec3 axis) const {
        const float first = core_extent(view, start, axis),
                    last = dot(axis, translation) + core_extent(view, start, axis + cross(axis, rotation));
        return {first + view.radius, std::max(first, last) + error + view.radius};
    }

    /// Whether the view never comes `depth` into an obstacle, by the few axes that are most likely to show it.
    bool stays_clear(const collide_detail::ConvexView& view, const collide_detail::ConvexView& obstacle,
                     float depth) const {
        const auto holds = [&](Vec3 axis) {
            return extents(view, axis).second + core_extent(obstacle, start, -axis) + obstacle.radius < depth;
        };
        if (holds(-normal_toward(obstacle, start))) return true;
        const Vec3 offset = obstacle.placement.translation - start;
        if (view.core != collide_detail::Core::point && holds(normal_toward(view, start + offset))) return true;
        const float share = std::clamp(dot(offset, translation) / (dot(translation, translation) + 1e-30F), 0.0F, 1.0F);
        return holds(normalize(offset - translation * share, {0, 1, 0}));
    }

    Vec3 start, translation, rotation;
    float error;
};

} // namespace drft::physics_detail
