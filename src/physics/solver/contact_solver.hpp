#pragma once

#include "base/internal/dispatch.hpp"
#include "physics/solver/solver_types.hpp"

#include <cstddef>

namespace drft::physics_detail {

/// Contacts are solved this many at a time with every lane type, so that all give the same bits.
inline constexpr std::uint32_t batch_width = 8;

/// Contacts of which no two share a body that they can move. Those with most points come first.
struct ContactBatch {
    /// Null in the lanes that are left over, whose bodies are 0.
    Contact* contacts[batch_width];
    std::uint32_t a[batch_width], b[batch_width];
};

/// Room for what a kernel makes of a batch.
struct alignas(64) BatchStorage {
    std::byte bytes[4352];
};

enum class ContactPass {
    prepare,
    warm_start,
    /// Pushes overlaps apart.
    solve,
    /// Measures the separations again, and takes out the speed that pushing put in.
    relax,
    bounce,
    store,
};

struct ContactWork {
    const ContactBatch* batches;
    BatchStorage* storage;
    Motion* motions;
    const Response* responses;
    const SolverSettings& settings;
};

DRFT_DECLARE_KERNEL(void run_contacts(const ContactWork& work, ContactPass pass, std::size_t begin, std::size_t end));

} // namespace drft::physics_detail
