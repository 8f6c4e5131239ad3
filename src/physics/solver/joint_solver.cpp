#include "physics/solver/joint_solver.hpp"

namespace drft::physics_detail {

bool turns_freely(const JointDefinition& definition) {
    for (std::size_t dof = JointDefinition::first_angular; dof < JointDefinition::dofs; ++dof)
        if (definition.is_locked(dof) || !definition.can_move(dof)) return false;
    return true;
}

JointLayout::JointLayout(const JointDefinition& definition, bool measuring) {
    const auto add_rows = [&](auto bits_of) {
        for (std::uint8_t dof = 0; dof < JointDefinition::dofs; ++dof) {
            const std::uint32_t bits = bits_of(dof);
            key_ |= bits;
            if (bits != 0) dofs_[row_count_++] = dof;
        }
        return row_count_;
    };
    lock_count_ = add_rows([&](std::size_t dof) -> std::uint32_t {
        return !definition.is_locked(dof) ? 0
                                          : (definition.ranges[dof].lower == 0 ? locked_at_zero : locked) << 2 * dof;
    });
    const auto is_free = [&](std::size_t dof) { return (key_ >> 2 * dof & 3) % ranged == 0; };
    first_law_ = first_drive_ = add_rows([&](std::size_t dof) -> std::uint32_t {
        const bool is_hard = definition.ranges[dof] != unlimited_range && !definition.has_soft_limit(dof);
        return is_free(dof) && (is_hard || measuring) ? ranged << 2 * dof : 0;
    });
    key_ |= (definition.kind == JointKind::distance ? distance_bit : 0) |
            (definition.kind == JointKind::cone_twist ? cone_bit : 0) |
            (definition.kind == JointKind::wheel ? wheel_bit : 0);
    if (!definition.drives && !measuring) return;
    first_drive_ = add_rows([&](std::size_t dof) -> std::uint32_t {
        return !measuring && definition.has_soft_limit(dof) ? 1U << (soft_shift + dof) : 0;
    });
    add_rows([&](std::size_t dof) -> std::uint32_t {
        const bool is_driven = measuring || definition.motor_on(dof).max_force > 0 || definition.friction_on(dof) > 0;
        return is_free(dof) && is_driven ? 1U << (drive_shift + dof) : 0;
    });
    key_ |= turns_freely(definition) ? ball_bit : 0;
}

JointReading::JointReading(const JointDefinition& definition, const JointFrames& frames)
    : definition_(definition), layout_(definition, true) {
    JointConstraint joint = {
        .a = 0, .b = 0, .definition = &definition, .layout = layout_, .size = 1, .frames = frames, .before = {}};
    JointBatch batch = JointBatch::starting_with(&joint);
    batch.add(&joint);
    Motion still;
    JointedBody unturned;
    SubstepSettings settings;
    settings.substep = 1;
    DRFT_KERNEL(active_lane_type(), linearize_joints)(batch, {&still, nullptr, &unturned}, settings, rows_);
}

JointRow JointReading::holding(std::size_t dof) const {
    std::size_t row = 0;
    while (layout_.dof(row) != dof) ++row;
    return rows_.row(row, 0);
}

JointRow JointReading::driving(std::size_t dof) const {
    std::size_t row = layout_.row_count() - 1;
    while (layout_.dof(row) != dof) --row;
    return rows_.row(row, 0);
}

float JointReading::error_of_drive(std::size_t dof) const {
    const bool is_angle = dof >= JointDefinition::first_angular;
    if (is_angle && turns_freely(definition_)) return -driving(dof).position;
    const float error = definition_.motor_on(dof).position.value_or(0) - driving(dof).position;
    constexpr auto turn = static_cast<float>(2 * pi);
    const bool wraps = is_angle && definition_.ranges[dof] == unlimited_range && 2 * __builtin_fabsf(error) > turn;
    return wraps ? error - __builtin_copysignf(turn, error) : error;
}

} // namespace drft::physics_detail
