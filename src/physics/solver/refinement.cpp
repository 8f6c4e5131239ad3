#include "physics/solver/refinement.hpp"

#include <algorithm>
#include <cmath>

namespace drft::physics_detail {

namespace {

/// Each level's frequency of contacts over that of level 0. With the default options its substeps grow alike.
constexpr float frequency_factors[RefinementLevels::count] = {1, 1.5F, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128};
/// Contacts times substeps: about 10 ms. An island can always afford twice the options' substeps.
constexpr std::uint64_t work_budget = 1 << 17;
constexpr std::uint32_t max_substeps = 512;
/// The fewest substeps in a spring's period: as the options give it, and refined. Warm starting holds a heavy load with
/// a stiffness of about 2 m / h^2, less in some modes, and a spring that is stiffer than that feeds their oscillation.
/// With 6, towers and heavy loads keep rocking.
constexpr double least_period = 4, refined_period = 8;
/// For each second.
constexpr double calm_damping = 8;
/// Seconds: see Refinement::credit.
constexpr float patience = 0.25F;
/// An impact is a great strain for a step or two, and no reason to stay refined.
constexpr float max_credited_strain = 5;

/// A spring at one level. With w = 2 pi f and damping ratio z: bias_rate = w / (2 z + h w), and with a = h w (2 z + h
/// w), mass_scale = a / (1 + a) and impulse_scale = 1 / (1 + a).
///
/// A contact's damping ratio rises with the frequency, which keeps the relaxation time 2 z / w. A stiffer level then
/// corrects an old error no faster, so it cannot shoot bodies apart, and it still damps the slow sway of a tall stack.
/// A joint's does not, since it must take out the drift of fast rotations.
Softness soften(double hertz, double factor, double damping_ratio, double first_substep, double substep,
                bool is_joint = false) {
    const double first_hertz = std::min(hertz, 1 / (least_period * first_substep));
    const double own_hertz = std::clamp(1 / (refined_period * substep), first_hertz, first_hertz * factor);
    const double omega = 2 * pi * own_hertz;
    const double rise = is_joint ? 1 : own_hertz / first_hertz;
    const double damping = 2 * damping_ratio * rise + substep * omega, stiffness = substep * omega * damping;
    return {static_cast<float>(omega / damping), static_cast<float>(stiffness / (1 + stiffness)),
            static_cast<float>(1 / (1 + stiffness))};
}

float strictness(float hertz, float usual) {
    return std::min(1.0F, (hertz * hertz) / (usual * usual));
}

} // namespace

RefinementLevels::RefinementLevels(const PhysicsOptions& options, double seconds)
    : contact_strictness(strictness(options.contact_hertz, PhysicsOptions{}.contact_hertz)),
      joint_strictness(strictness(options.joint_hertz, PhysicsOptions{}.joint_hertz)),
      calm_decay(options.allow_sleep ? static_cast<float>(1 / (1 + calm_damping * seconds)) : 1) {
    const double first = seconds / options.substeps, highest = 1 / (least_period * first);
    for (std::uint8_t level = 0; level < count; ++level) {
        const double factor = frequency_factors[level];
        const double contact_hertz = std::min<double>(options.contact_hertz, highest) * factor;
        const double wanted = level == 0 ? 0 : std::ceil(refined_period * seconds * contact_hertz - 1e-3);
        const double substeps = std::clamp<double>(wanted, options.substeps, max_substeps), h = seconds / substeps;
        settings_[level] = {.substep = static_cast<float>(h),
                            .substeps = static_cast<std::uint32_t>(substeps),
                            .iterations = options.iterations,
                            .linear_decay = static_cast<float>(1 / (1 + h * options.linear_damping)),
                            .angular_decay = static_cast<float>(1 / (1 + h * options.angular_damping)),
                            .contact = soften(options.contact_hertz, factor, options.contact_damping, first, h),
                            .ground_contact =
                                soften(2.0 * options.contact_hertz, factor, options.contact_damping, first, h),
                            .joint = soften(options.joint_hertz, factor, options.joint_damping, first, h, true),
                            .elliptical_friction = options.friction_model == FrictionModel::elliptical};
    }
}

std::uint8_t RefinementLevels::highest_for(std::uint64_t work) const {
    std::uint8_t level = count - 1;
    while (settings_[level].substeps > 2 * settings_[0].substeps &&
           work * settings_[level].substeps * settings_[level].iterations > work_budget)
        --level;
    return level;
}

std::uint8_t RefinementLevels::needed(std::uint8_t level, float strain, float wanted) {
    const float squared = strain * frequency_factors[level] * frequency_factors[level];
    std::uint8_t enough = 0;
    while (enough + 1 < count && squared > wanted * frequency_factors[enough] * frequency_factors[enough]) ++enough;
    return enough;
}

void Refinement::update(std::uint8_t used, float strain, float seconds) {
    if (strain > 1) {
        level = std::max(level, used);
        credit = std::max(credit, 0.0F) + std::min(strain, max_credited_strain) * seconds;
        if (credit < patience) return;
        level = RefinementLevels::needed(used, strain, 0.8F);
    } else {
        const std::uint8_t enough = std::min(used, RefinementLevels::needed(used, strain, 0.5F));
        credit = std::min(credit, 0.0F) - seconds * static_cast<float>(std::max(level - enough, 1));
        if (enough < level && credit > -patience) return;
        level = enough;
    }
    credit = 0;
}

} // namespace drft::physics_detail
