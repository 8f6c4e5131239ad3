#include "physics/solver/joint_solver.hpp"

namespace drft::physics_detail {

JointLayout::JointLayout(const JointDefinition& definition, bool measuring) {
    const bool driven = definition.motor.max_force > 0;
    for (std::uint8_t dof = 0; dof < JointDefinition::dofs; ++dof) {
        const JointRange range = definition.ranges[dof];
        if (range.lower != range.upper || (measuring && dof == definition.main_dof())) continue;
        key_ |= (range.lower == 0 ? locked_at_zero : locked) << 2 * dof;
        dofs_[row_count_++] = dof;
    }
    lock_count_ = row_count_;
    for (std::uint8_t dof = 0; dof < JointDefinition::dofs; ++dof) {
        const bool is_main = dof == definition.main_dof();
        if ((key_ >> 2 * dof & 3) != 0 ||
            (definition.ranges[dof] == unlimited_range && !(is_main && (driven || measuring))))
            continue;
        key_ |= ranged << 2 * dof;
        if (is_main && driven) motor_row_ = row_count_;
        dofs_[row_count_++] = dof;
    }
    key_ |= (definition.kind == JointKind::distance ? distance_bit : 0) |
            (definition.kind == JointKind::cone_twist ? cone_bit : 0) | std::uint32_t{motor_row_} << motor_shift;
}

float main_position(const JointDefinition& definition, const JointFrames& frames) {
    JointConstraint joint = {.a = 0,
                             .b = 0,
                             .layout = JointLayout(definition, true),
                             .definition = &definition,
                             .size = 1,
                             .frames = frames,
                             .before = {}};
    JointBatch batch = JointBatch::starting_with(&joint);
    batch.add(&joint);
    Motion still;
    JointedBody unturned;
    LinearizedJoints linearized;
    DRFT_KERNEL(active_lane_type(), linearize_joints)(batch, {&still, nullptr, &unturned}, 1, linearized);
    std::size_t row = 0;
    while (joint.layout.dof(row) != definition.main_dof()) ++row;
    return linearized.rows[row].position[0];
}

} // namespace drft::physics_detail
