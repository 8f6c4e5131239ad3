#pragma once

#include "format/internal/physics_records.hpp"

#include <optional>

namespace drft::format_detail {

/// A joint's limits in the terms that a solver has: a range on each axis, a distance, and a cone. The baker reports
/// what that loses, and a world builds the rest.
struct JointRanges {
    using Range = PhysicsRecord::Limit;

    static JointRanges of(std::span<const PhysicsRecord::Limit> limits);

    bool is_locked(std::size_t axis) const { return axes[axis].lower == axes[axis].upper && is_hard(axes[axis]); }
    static bool is_hard(const Range& range) { return range.stiffness == Range().stiffness; }
    static bool is_free(const Range& range) { return range.lower == Range().lower && range.upper == Range().upper; }

    Range axes[6]; ///< Along X, Y and Z, and then about them, within pi.
    std::optional<Range> distance;
    /// Only where the anchors are pinned. Its `axes` is the number of the one that it opens round, from 0 to 2.
    std::optional<Range> cone;
    const char* loss = nullptr; ///< What could not be kept, as a phrase.
};

} // namespace drft::format_detail
