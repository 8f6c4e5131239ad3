#pragma once

#include "base/internal/dispatch.hpp"
#include "physics/joints/joint_definition.hpp"
#include "physics/solver/solver_types.hpp"

#include <cstddef>

namespace drft::physics_detail {

/// Whether none of its three turns is locked. Its angular drives then act about B's axes, and on a rotation vector.
bool turns_freely(const JointDefinition& definition);

/// Which constraint rows a joint has. Joints with equal keys can share a batch.
///
/// Locks come first, then hard limits, soft limits and drives. A drive is a freedom's motor or spring, with its
/// friction. The last two kinds of row have a law, which ties their impulse to their rate.
class JointLayout {
public:
    static constexpr std::size_t max_rows = 2 * JointDefinition::dofs;

    JointLayout() = default;
    /// `measuring` gives each freedom that is not locked a limit and a drive.
    explicit JointLayout(const JointDefinition& definition, bool measuring = false);

    std::uint32_t key() const { return key_; }
    std::size_t lock_count() const { return lock_count_; }
    std::size_t first_law() const { return first_law_; }
    std::size_t first_drive() const { return first_drive_; }
    std::size_t row_count() const { return row_count_; }
    std::size_t dof(std::size_t row) const { return dofs_[row]; }
    bool has_laws() const { return first_law_ < row_count_; }

    bool is_locked_at_zero(std::size_t dof) const { return (key_ >> 2 * dof & 3) == locked_at_zero; }
    /// Whether its two anchors are held together.
    bool is_pinned() const { return is_locked_at_zero(0) && is_locked_at_zero(1) && is_locked_at_zero(2); }
    bool is_weld() const { return lock_count_ == JointDefinition::dofs; }
    bool is_distance() const { return (key_ & distance_bit) != 0; }
    bool is_cone() const { return (key_ & cone_bit) != 0; }
    bool is_wheel() const { return (key_ & wheel_bit) != 0; }
    /// See `turns_freely`.
    bool drives_orientation(std::size_t row) const {
        return (key_ & ball_bit) != 0 && row >= first_drive_ && dofs_[row] >= JointDefinition::first_angular;
    }

private:
    /// Two bits for each degree of freedom, then these, and then one for each soft limit and each drive.
    static constexpr std::uint32_t locked_at_zero = 1, locked = 2, ranged = 3;
    static constexpr std::uint32_t distance_bit = 1U << 12, cone_bit = 1U << 13, wheel_bit = 1U << 14,
                                   ball_bit = 1U << 15, soft_shift = 16, drive_shift = 22;

    std::uint32_t key_ = 0;
    std::uint8_t dofs_[max_rows] = {}, lock_count_ = 0, first_law_ = 0, first_drive_ = 0, row_count_ = 0;
};

/// A joint for the length of a step. What the serial passes read comes first, in one cache line.
struct alignas(64) JointConstraint {
    std::uint32_t a, b;
    const JointDefinition* definition;
    JointLayout layout;
    /// Metres: the length that its errors are measured against.
    float size;
    /// Its error at the start of the step, at the end and at its worst, in tolerances.
    float first_error = 0, last_error = 0, peak_error = 0;
    /// Where it is solved directly, the error that a soft constraint would have under the same load.
    float soft_error = 0;
    /// As in Joint: from the last step, and then from this one.
    float direct_time = 0;
    /// As the step begins.
    JointFrames frames;
    /// From the last step, and from this one.
    JointLoads before;
    JointForces after = {};
    /// Joules that its rows with laws have put in.
    float work = 0;
    /// As in Joint.
    float agility[2] = {};
};

/// A joint may be off by this share of its size, and by this many radians; past an angular limit, by the second.
inline constexpr float joint_tolerance = 0.005F, limit_tolerance = 0.06F;
/// In tolerances. A joint that begins a step farther open is closed gently; any other is held however fast it drifts.
inline constexpr float open_joint_error = 20;
/// Radians a second: the most at which an angular error is corrected.
inline constexpr float max_angular_push_speed = 20;

/// Joints of one layout. Lanes past `count` repeat the first joint, on body 0.
struct JointBatch {
    JointConstraint* joints[batch_width];
    std::uint32_t a[batch_width], b[batch_width], count;
    /// Where its storage lies in its group's.
    std::size_t storage = 0;

    /// Empty, for joints like this one.
    static JointBatch starting_with(JointConstraint* joint) {
        return {{joint, joint, joint, joint, joint, joint, joint, joint}, {}, {}, 0};
    }
    void add(JointConstraint* joint) {
        a[count] = joint->a;
        b[count] = joint->b;
        joints[count++] = joint;
    }
};

/// One row of a joint: where it stands, and its rate linear.(vb - va) + angular[1].wb - angular[0].wa.
struct JointRow {
    Vec3 linear;
    float position, drift;
    Vec3 angular[2];
};

/// What a row with a law asks in one substep: an impulse of (target - rate) / compliance, within bounds, and friction
/// of up to so much more.
struct RowLaw {
    float target, compliance, least, most, friction;
};

/// A batch's rows as the bodies now stand, by lane.
struct LinearizedJoints {
    struct alignas(32) Lanes {
        float linear[3][batch_width], position[batch_width], angular[2][3][batch_width];
        /// As in RowLaw.
        float law[5][batch_width];
    } rows[JointLayout::max_rows];
    /// Metres a second at which the anchors will part over the next substep, by going round.
    float drift[3][batch_width];

    JointRow row(std::size_t index, std::size_t lane) const {
        const auto pick = [&](const auto& v) { return Vec3{v[0][lane], v[1][lane], v[2][lane]}; };
        const Lanes& all = rows[index];
        const Vec3 linear = pick(all.linear);
        return {linear, all.position[lane], dot(linear, pick(drift)), {pick(all.angular[0]), pick(all.angular[1])}};
    }
    RowLaw law(std::size_t index, std::size_t lane) const {
        const auto& all = rows[index].law;
        return {all[0][lane], all[1][lane], all[2][lane], all[3][lane], all[4][lane]};
    }
};

/// A unit of the room for what a kernel makes of a batch.
struct alignas(64) JointStorage {
    static constexpr std::size_t head_bytes = 1600, row_bytes = 576, share_bytes = 32, law_bytes = 416;

    /// Each row has a share of each lock before it.
    static constexpr std::size_t shares_before(std::size_t row, std::size_t locks) {
        return row <= locks ? row * (row - 1) / 2 : locks * (locks - 1) / 2 + (row - locks) * locks;
    }
    static std::size_t count_for(const JointLayout& layout) {
        const std::size_t rows = layout.row_count(), laws = rows - layout.first_law();
        return (head_bytes + rows * row_bytes + shares_before(rows, layout.lock_count()) * share_bytes +
                laws * law_bytes + 63) /
               64;
    }

    std::byte bytes[64];
};

enum class JointPass {
    prepare,
    warm_start,
    /// For the direct solver: without the bias, so that contacts see the articulation move as a whole.
    project,
    /// With the bias that corrects errors.
    solve,
    /// After the bodies have moved: linearizes again, and takes out the speed that the bias put in.
    relax,
    finish,
};

struct JointWork {
    const JointBatch* batches;
    JointStorage* storage;
    SolverBodies bodies;
    const SubstepSettings& settings;
};

DRFT_DECLARE_KERNEL(void run_joints(const JointWork& work, JointPass pass, std::size_t begin, std::size_t end));
/// It gives laws only if the bodies have dynamics.
DRFT_DECLARE_KERNEL(void linearize_joints(const JointBatch& batch, SolverBodies bodies, const SubstepSettings& settings,
                                          LinearizedJoints& out));

/// One joint's rows, between steps.
class JointReading {
public:
    JointReading(const JointDefinition& definition, const JointFrames& frames);

    /// That of a freedom's lock or limit; and of its drive, or failing that its lock.
    JointRow holding(std::size_t dof) const;
    JointRow driving(std::size_t dof) const;
    /// How far a motor is from its position.
    float error_of_drive(std::size_t dof) const;

private:
    const JointDefinition& definition_;
    JointLayout layout_;
    LinearizedJoints rows_;
};

} // namespace drft::physics_detail
