// From a set of limits to the world's kinds of joint. Those turn and slide about X, so the frames of both sides are
// turned to make the one axis that differs from the others their X.

#include "world/bodies/bodies.hpp"

#include "base/internal/elementary.hpp"
#include "base/internal/try.hpp"
#include "format/internal/joint_ranges.hpp"

#include <algorithm>
#include <cmath>

namespace drft::world_detail {
namespace {

using format_detail::JointRanges;
using format_detail::no_ordinal;

/// A world takes no greater stiffness, damping or length.
constexpr float largest_number = 1e9F;

/// How many of the three from `first` are locked, and the one that differs in that from the other two.
struct Locks {
    Locks(const JointRanges& ranges, std::size_t first) {
        for (std::size_t i = 0; i < 3; ++i) count += ranges.is_locked(first + i) ? 1U : 0U;
        for (std::size_t i = 0; i < 3; ++i)
            if (ranges.is_locked(first + i) == (count == 1) && count % 3 != 0) odd = i;
    }

    unsigned count = 0;
    std::optional<std::size_t> odd;
};

std::size_t main_axis(const JointRanges& ranges) {
    if (ranges.cone) return ranges.cone->axes;
    const Locks slides(ranges, 0), turns(ranges, 3);
    if (turns.odd || turns.count == 3) return turns.odd.value_or(slides.odd.value_or(0));
    // A twist can go further round than a swing.
    const auto width = [&](std::size_t i) { return ranges.axes[3 + i].upper - ranges.axes[3 + i].lower; };
    return std::ranges::max({std::size_t{0}, std::size_t{1}, std::size_t{2}}, {}, width);
}

JointRange range_of(const JointRanges::Range& range) {
    return {range.lower < -largest_number ? -INFINITY : range.lower,
            range.upper > largest_number ? INFINITY : range.upper};
}

JointSpring spring_of(const JointRanges::Range& range) {
    return range.stiffness <= largest_number ? JointSpring{range.stiffness, std::min(range.damping, largest_number)}
                                             : JointSpring();
}

JointKind kind_of(const JointRanges& ranges, bool has_drives) {
    if (ranges.cone) return JointKind::cone_twist;
    const Locks slides(ranges, 0), turns(ranges, 3);
    for (std::size_t axis = 3; axis < 6; ++axis)
        if (ranges.is_locked(axis) && ranges.axes[axis].lower != 0) return JointKind::six_dof;
    if (slides.count == 2 && turns.count == 3) return JointKind::prismatic;
    if (slides.count != 3) return JointKind::six_dof;
    if (turns.count >= 2) return turns.count == 3 ? JointKind::fixed : JointKind::revolute;
    const bool turns_freely = std::ranges::all_of(std::span(ranges.axes).subspan(3), JointRanges::is_free);
    return turns_freely && !has_drives ? JointKind::spherical : JointKind::six_dof;
}

JointMotor motor_of(const PhysicsRecord::Drive& drive) {
    const double turns =
        drive.axis < 3 || std::fabs(drive.position) < 3.1416F ? 0 : std::round(drive.position / (2 * pi));
    const float end = drive.axis < 3 ? largest_number : 3.1415925F;
    const float position = std::clamp(static_cast<float>(drive.position - 2 * pi * turns), -end, end);
    return {.speed = drive.speed,
            .max_force = drive.max_force,
            .position = drive.stiffness > 0 ? std::optional(position) : std::nullopt,
            .spring = {std::min(drive.stiffness, largest_number), std::min(drive.damping, largest_number),
                       drive.per_mass != 0}};
}

/// `options` has the bodies, and `a` and `b` are the authored frames in theirs.
Result<JointId> add_axes(PhysicsWorld& world, JointOptions options, RigidFrame a, RigidFrame b, JointRanges ranges,
                         std::span<const PhysicsRecord::Drive> drives) {
    const std::size_t first = main_axis(ranges);
    // Each third of a turn about (1, 1, 1) takes an axis to the next.
    constexpr DQuat thirds[] = {{}, {0.5, 0.5, 0.5, 0.5}, {-0.5, -0.5, -0.5, 0.5}};
    const auto turned = [&](std::size_t axis) { return axis / 3 * 3 + (axis + 3 - first) % 3; };
    DVec3 shift; // A slide that is locked away from 0 moves the anchor instead.
    for (std::size_t axis = 0; axis < 3; ++axis) {
        if (!ranges.is_locked(axis)) continue;
        shift[axis] = ranges.axes[axis].lower;
        ranges.axes[axis].lower = ranges.axes[axis].upper = 0;
    }
    options.kind = kind_of(ranges, !drives.empty());
    options.anchor_a = (a * RigidFrame{shift}).position;
    options.anchor_b = b.position;
    options.frame_a = to_float(a.rotation * thirds[first]);
    options.frame_b = to_float(b.rotation * thirds[first]);
    for (std::size_t axis = 0; options.kind == JointKind::six_dof && axis < 6; ++axis)
        (axis < 3 ? options.linear : options.angular)[turned(axis) % 3] =
            ranges.is_locked(axis) ? range_of(ranges.axes[axis]) : unlimited_range;
    DRFT_TRY_ASSIGN(const JointId joint, world.add_joint(options));

    for (std::size_t axis = 0; axis < 6; ++axis)
        if (const JointRanges::Range& range = ranges.axes[axis];
            !ranges.is_locked(axis) && !JointRanges::is_free(range))
            DRFT_TRY(world.set_limits(joint, static_cast<JointAxis>(turned(axis)), range_of(range), spring_of(range)));
    if (ranges.cone)
        DRFT_TRY(world.set_limits(joint, JointAxis::about_y, {0, ranges.cone->upper}, spring_of(*ranges.cone)));
    for (const PhysicsRecord::Drive& drive : drives)
        if (!ranges.is_locked(drive.axis) && (drive.stiffness > 0 || drive.damping > 0))
            DRFT_TRY(world.set_motor(joint, static_cast<JointAxis>(turned(drive.axis)), motor_of(drive)));
    return joint;
}

} // namespace

Result<JointId> Bodies::add_joint(PhysicsWorld& world, const PhysicsRecord::Joint& joint) const {
    const auto is_dynamic = [&](const PhysicsRecord::Attachment& side) {
        return side.body != no_ordinal && physics.bodies[side.body].motion == BodyMotion::dynamic;
    };
    if (joint.a.body == joint.b.body || (!is_dynamic(joint.a) && !is_dynamic(joint.b))) return JointId();
    const auto members_at = [&](const PhysicsRecord::Attachment& side) {
        return side.body != no_ordinal ? members_of(side.body) : std::span<const Member>();
    };
    const auto frame_at = [&](const PhysicsRecord::Attachment& side) {
        return side.body != no_ordinal ? RigidFrame::stored(side) : placement * RigidFrame::stored(side);
    };
    const std::span<const Member> of_a = members_at(joint.a), of_b = members_at(joint.b);
    for (const Member& a : joint.collides == 0 ? of_a : std::span<const Member>())
        for (const Member& b : of_b) DRFT_TRY(world.ignore_pair(a.id, b.id));

    JointOptions options = {.body_a = of_a.empty() ? BodyId() : of_a[0].id,
                            .body_b = of_b.empty() ? BodyId() : of_b[0].id};
    const JointRanges ranges = JointRanges::of(joint.limits);
    JointId made;
    if (ranges.cone || !joint.drives.empty() || !std::ranges::all_of(ranges.axes, JointRanges::is_free)) {
        DRFT_TRY_ASSIGN(made, add_axes(world, options, frame_at(joint.a), frame_at(joint.b), ranges, joint.drives));
    }
    if (!ranges.distance) return made;
    options.kind = JointKind::distance;
    options.anchor_a = frame_at(joint.a).position;
    options.anchor_b = frame_at(joint.b).position;
    options.limits = range_of(*ranges.distance);
    options.limit_spring = spring_of(*ranges.distance);
    DRFT_TRY_ASSIGN(const JointId rope, world.add_joint(options));
    return made ? made : rope;
}

} // namespace drft::world_detail
