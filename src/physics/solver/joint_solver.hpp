#pragma once

#include "base/internal/dispatch.hpp"
#include "physics/joints/joint_definition.hpp"
#include "physics/solver/solver_types.hpp"

#include <cstddef>

namespace drft::physics_detail {

/// Which constraint rows a joint has. Joints with equal keys can share a batch.
class JointLayout {
public:
    JointLayout() = default;
    /// `measuring` gives the main degree of freedom a row, even if it is free.
    explicit JointLayout(const JointDefinition& definition, bool measuring = false);

    std::uint32_t key() const { return key_; }
    /// Locks come first, and then the rows with a limit or a motor.
    std::size_t lock_count() const { return lock_count_; }
    std::size_t row_count() const { return row_count_; }
    std::size_t dof(std::size_t row) const { return dofs_[row]; }
    /// `row_count()` or more if it has no motor.
    std::size_t motor_row() const { return motor_row_; }
    bool has_motor() const { return motor_row_ < row_count_; }

    bool is_locked_at_zero(std::size_t dof) const { return (key_ >> 2 * dof & 3) == locked_at_zero; }
    /// Whether its two anchors are held together.
    bool is_pinned() const { return is_locked_at_zero(0) && is_locked_at_zero(1) && is_locked_at_zero(2); }
    bool is_weld() const { return lock_count_ == JointDefinition::dofs; }
    bool is_distance() const { return (key_ & distance_bit) != 0; }
    bool is_cone() const { return (key_ & cone_bit) != 0; }

private:
    /// Two bits for each degree of freedom, and then these.
    static constexpr std::uint32_t locked_at_zero = 1, locked = 2, ranged = 3;
    static constexpr std::uint32_t distance_bit = 1U << 12, cone_bit = 1U << 13, motor_shift = 14;

    std::uint32_t key_ = 0;
    std::uint8_t dofs_[JointDefinition::dofs] = {}, lock_count_ = 0, row_count_ = 0, motor_row_ = JointDefinition::dofs;
};

/// A joint for the length of a step. What the serial passes read comes first, in one cache line.
struct alignas(64) JointConstraint {
    std::uint32_t a, b;
    JointLayout layout;
    const JointDefinition* definition;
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
    JointForces before, after = {};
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

/// A batch's rows as the bodies now stand, by lane.
struct LinearizedJoints {
    struct alignas(32) Lanes {
        float linear[3][batch_width], position[batch_width], angular[2][3][batch_width];
    } rows[JointDefinition::dofs];
    /// Metres a second at which the anchors will part over the next substep, by going round.
    float drift[3][batch_width];

    JointRow row(std::size_t index, std::size_t lane) const {
        const auto pick = [&](const auto& v) { return Vec3{v[0][lane], v[1][lane], v[2][lane]}; };
        const Lanes& all = rows[index];
        const Vec3 linear = pick(all.linear);
        return {linear, all.position[lane], dot(linear, pick(drift)), {pick(all.angular[0]), pick(all.angular[1])}};
    }
};

/// Room for what a kernel makes of a batch.
struct alignas(64) JointStorage {
    std::byte bytes[5440];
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
DRFT_DECLARE_KERNEL(void linearize_joints(const JointBatch& batch, SolverBodies bodies, float substep,
                                          LinearizedJoints& out));

/// Metres or radians along the main degree of freedom.
float main_position(const JointDefinition& definition, const JointFrames& frames);

} // namespace drft::physics_detail
