#include "format/internal/joint_ranges.hpp"

#include <algorithm>
#include <bit>

namespace drft::format_detail {
namespace {

using Range = JointRanges::Range;

/// The float below pi.
constexpr float half_turn = 3.1415925F;

void narrow(JointRanges& ranges, Range& range, const Range& by) {
    if (JointRanges::is_free(by) || (by.stiffness == 0 && by.damping == 0)) return;
    if (JointRanges::is_free(range)) {
        range = by;
    } else if (by.stiffness != range.stiffness || by.lower > range.upper || by.upper < range.lower) {
        ranges.loss = "a joint's second limit on one axis, which differs in stiffness or leaves no room";
        if (by.stiffness > range.stiffness) range = by;
    } else {
        range.lower = std::max(range.lower, by.lower);
        range.upper = std::min(range.upper, by.upper);
    }
}

/// An angle is measured from -pi to pi, so a range of a whole turn limits nothing.
Range within_half_turns(JointRanges& ranges, Range limit) {
    if (limit.upper - limit.lower >= 2 * half_turn && limit.lower <= -half_turn && limit.upper >= half_turn) return {};
    for (float* end : {&limit.lower, &limit.upper}) {
        if (*end == Range().lower || *end == Range().upper) continue;
        if (*end < -3.1416F || *end > 3.1416F) ranges.loss = "the part of a joint's range that is past half a turn";
        *end = std::clamp(*end, -half_turn, half_turn);
    }
    return limit;
}

/// As the same range on each of its axes.
void narrow_each(JointRanges& ranges, Range limit) {
    if (std::popcount(limit.axes) > 1) {
        limit.upper = std::max(limit.upper, 0.0F);
        if (limit.lower > 0 || (limit.upper > 0 && limit.upper < (limit.axes > 7 ? half_turn : Range().upper)))
            ranges.loss = "the round shape of a joint's limit on several axes, which bounds each by itself";
        limit.lower = -limit.upper;
    }
    for (std::size_t axis = 0; axis < 6; ++axis)
        if ((limit.axes >> axis & 1) != 0)
            narrow(ranges, ranges.axes[axis], axis < 3 ? limit : within_half_turns(ranges, limit));
}

} // namespace

JointRanges JointRanges::of(std::span<const PhysicsRecord::Limit> limits) {
    JointRanges ranges;
    for (Range limit : limits) {
        if (limit.axes == Range::linear_axes && limit.upper > 0) {
            limit.lower = std::max(limit.lower, 0.0F);
            Range distance = ranges.distance.value_or(Range());
            narrow(ranges, distance, limit);
            if (!is_free(distance)) ranges.distance = distance;
        } else if (limit.axes <= Range::linear_axes) {
            narrow_each(ranges, limit);
        }
    }
    const bool is_pinned = ranges.is_locked(0) && ranges.is_locked(1) && ranges.is_locked(2);
    const auto shares_axes = [&](const Range& limit) {
        return std::ranges::any_of(
            limits, [&](const Range& other) { return &other != &limit && (other.axes & limit.axes) != 0; });
    };
    for (const Range& limit : limits) {
        if (limit.axes <= Range::linear_axes) continue;
        if (is_pinned && std::popcount(limit.axes) == 2 && limit.lower <= 0 && limit.upper > 0 &&
            limit.upper < half_turn && limit.stiffness > 0 && !shares_axes(limit)) {
            ranges.cone = limit;
            ranges.cone->axes = static_cast<std::uint32_t>(std::countr_one(limit.axes >> 3));
        } else {
            narrow_each(ranges, limit);
        }
    }
    return ranges;
}

} // namespace drft::format_detail
