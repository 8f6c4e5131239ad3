#pragma once

#include <drft/collide/collider_set.hpp>

#include "physics/stage.hpp"

namespace drft::test {

/// A bowl of rough ground, half of it a rising mesh and half in a set, into which bodies of every kind are poured.
class Chaos {
public:
    /// `reversed` adds everything in the opposite order.
    explicit Chaos(std::uint32_t body_count, Tasks* tasks = nullptr, bool reversed = false);

    /// One step, then meddling that is steered by queries and events. It depends on the world's state alone.
    void advance(Stage& played) const;
    void run(int ticks);
    /// Of each body's state, whatever its id.
    std::uint64_t hash() const;

    TriangleMesh left, right;
    ColliderSet set;
    Stage stage;
};

} // namespace drft::test
