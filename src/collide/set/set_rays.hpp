#pragma once

#include <drft/collide/collider_set_queries.hpp>

#include "collide/internal/obstacles.hpp"

#include <algorithm>

namespace drft::collide_detail {

/// Keeps the first of the hits that it is offered.
class FirstHit {
public:
    explicit FirstHit(const SetState& set) : set_(set) {}

    bool is_beaten_by(const Hit& hit, std::uint32_t slot) const {
        if (!first_ || hit.fraction != first_->fraction) return hit.fraction <= limit();
        return slot == first_->slot ? hit.triangle < first_->triangle : precedes(set_, slot, first_->slot);
    }
    void offer(const Hit& hit, std::uint32_t slot) {
        if (is_beaten_by(hit, slot)) first_ = ColliderHit{hit, slot};
    }
    double limit() const { return first_ ? first_->fraction : 1; }
    const std::optional<ColliderHit>& get() const { return first_; }

private:
    const SetState& set_;
    std::optional<ColliderHit> first_;
};

/// The part of a segment that lies within every slab so far.
struct SlabClip {
    double entry = 0, exit = 1;

    /// The segment starts at 0, and goes to `delta`, along the slab's direction.
    void clip(double low, double high, double delta) {
        if (delta == 0) {
            if (low > 0 || high < 0) exit = -1;
            return;
        }
        entry = std::max(entry, (delta > 0 ? low : high) / delta);
        exit = std::min(exit, (delta > 0 ? high : low) / delta);
    }
    double fraction() const { return entry <= exit ? entry : 1; }
};

/// The ray is finite and has a length.
std::optional<ColliderHit> first_on_ray(const SetState& set, const Ray& ray, ColliderFilter filter);

} // namespace drft::collide_detail
