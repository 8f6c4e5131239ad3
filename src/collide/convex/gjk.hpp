#pragma once

#include "collide/internal/view.hpp"

#include <limits>

// The distance between two cores by Gilbert, Johnson and Keerthi's method. It works in double, which costs scalar
// code nothing and keeps the normal true across a gap a million times smaller than the shapes.

namespace drft::collide_detail {

/// A view's core, which it borrows, ready to be asked for its farthest point along a direction of any length.
class CoreSupport {
public:
    explicit CoreSupport(const ConvexView& view);

    DVec3 operator()(DVec3 direction) const;
    /// Roughly.
    DVec3 middle() const {
        return place(view_.core == Core::point ? view_.points[0] : (view_.points[0] + view_.points[1]) * 0.5F);
    }
    DVec3 place(Vec3 point) const { return rotation_ * to_double(point) + translation_; }
    DVec3 turn(Vec3 direction) const { return rotation_ * to_double(direction); }
    const ConvexView& view() const { return view_; }

private:
    const ConvexView& view_;
    DMat3 rotation_;
    DVec3 translation_;
    /// Unit vectors across a cylinder's axis, in its own frame.
    DVec3 across_[2];
};

/// Pairs of points of A and B. It can be used again for the same two cores with another shift.
struct Simplex {
    DVec3 on_a[4], on_b[4];
    double weights[4] = {};
    int count = 0;
};

struct CoreDistance {
    /// 0 if the cores touch or overlap, and then there is no normal.
    double distance;
    /// The width of the empty slab along the normal: a hair less than the distance.
    double clearance;
    /// Before A's shift.
    DVec3 on_a;
    DVec3 on_b;
    /// From A toward B.
    DVec3 normal;
};

/// Between A moved by `shift` and B. It stops early, with rough points, once the clearance is over `give_up`, or has
/// come most of the way from `rough_beyond` to the distance.
CoreDistance core_distance(const CoreSupport& a, DVec3 shift, const CoreSupport& b, Simplex& simplex,
                           double give_up = std::numeric_limits<double>::infinity(),
                           double rough_beyond = std::numeric_limits<double>::infinity());

} // namespace drft::collide_detail
