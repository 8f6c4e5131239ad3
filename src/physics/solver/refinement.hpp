#pragma once

#include <drft/physics/physics_world.hpp>

#include "physics/solver/solver_types.hpp"

// Adaptive substepping. A soft constraint of frequency w yields by F / (m w^2) under a load F, and w is limited by the
// substep h, so the error falls with h^2. Each island takes the least level of refinement that keeps its errors
// within tolerance; an error in tolerances is called strain.

namespace drft::physics_detail {

/// What each level means in one step.
class RefinementLevels {
public:
    static constexpr std::uint8_t count = 15;

    RefinementLevels(const PhysicsOptions& options, double seconds);

    const SubstepSettings& operator[](std::uint8_t level) const { return settings_[level]; }
    /// The highest that an island with so much work in a substep, counted in contacts, can afford.
    std::uint8_t highest_for(std::uint64_t work) const;
    /// The least level at which a strain that was met at `level` would be at most `wanted`.
    static std::uint8_t needed(std::uint8_t level, float strain, float wanted);

    /// Errors are multiplied by these, which are below 1 where the options ask for soft contacts or joints.
    float contact_strictness, joint_strictness;
    /// What a step leaves of the speed of jointed bodies that are coming to rest on something.
    float calm_decay;

private:
    SubstepSettings settings_[count];
};

/// The level that a body asks of its island. It is slow to rise for a mild strain and slow to fall, so that an impact
/// does not raise it and a resting stack does not hunt between two.
struct Refinement {
    std::uint8_t level = 0;
    /// Seconds times strain while it is over tolerance; or minus seconds times the levels that it could have done
    /// without.
    float credit = 0;

    /// After a step at level `used`.
    void update(std::uint8_t used, float strain, float seconds);
};

} // namespace drft::physics_detail
