#pragma once

#include "base/internal/dispatch.hpp"
#include "physics/solver/solver_types.hpp"

#include <cstddef>

namespace drft::physics_detail {

/// Contacts of which no two share a body that they can move. Those with most points come first.
struct ContactBatch {
    /// In the lanes that are left over, whose bodies are 0.
    static constexpr std::uint32_t empty = 0xFFFFFFFF;

    std::uint32_t contacts[batch_width] = {empty, empty, empty, empty, empty, empty, empty, empty};
    std::uint32_t a[batch_width] = {}, b[batch_width] = {};
    /// The most that each could have to stop, in kilograms, and to bear, in newtons.
    float island_masses[batch_width] = {}, island_weights[batch_width] = {};
    /// The most that each may push with to part an overlap, in newtons; 0 for no limit.
    float max_forces[batch_width] = {};
    /// Places in the step's traits, whose first stands for none.
    std::uint32_t traits[batch_width] = {};
};

/// What a step made of a batch, by lane. It reaches the contacts only when the whole step has succeeded.
struct alignas(32) ContactResults {
    float forces[Manifold::max_points][batch_width], friction_force[3][batch_width], twist_torque[batch_width];
    /// In thicknesses of the thinner body: the overlap at the end of the step, the part of it that the load accounts
    /// for, and the part that the step added.
    float depth[batch_width], compression[batch_width], growth[batch_width];
    /// Thicknesses a second at which it was still sinking.
    float sinking[batch_width];
    /// As in BodyContact.
    float impulse[batch_width], approach_speed[batch_width];
    /// A bit for each lane: see Contact.
    std::uint32_t pushed;
};

/// Room for what a kernel makes of a batch.
struct alignas(64) ContactStorage {
    std::byte bytes[5376];
};

enum class ContactPass {
    prepare,
    warm_start,
    /// With the bias that pushes overlaps apart.
    solve,
    /// Measures the separations again, and takes out the speed that the bias put in.
    relax,
    restitution,
    finish,
};

struct ContactWork {
    const Contact* contacts;
    const ContactTraits* traits;
    const ContactBatch* batches;
    ContactStorage* storage;
    ContactResults* results;
    SolverBodies bodies;
    const SubstepSettings& settings;
    bool has_joints;
};

DRFT_DECLARE_KERNEL(void run_contacts(const ContactWork& work, ContactPass pass, std::size_t begin, std::size_t end));

} // namespace drft::physics_detail
