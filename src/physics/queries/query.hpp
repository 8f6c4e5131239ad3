#pragma once

#include "physics/world/world.hpp"

namespace drft::physics_detail {

/// A world as one query sees it.
struct Query {
    const World& world;
    const BodyFilter& filter;
    BodyPredicate accept;

    /// The caller's predicate is asked last, and may be asked of a body that is then missed.
    bool sees(std::uint32_t slot) const {
        const Body& body = world.bodies[slot];
        const bool open = filter.layer == 0xFFFFFFFF && filter.mask == 0xFFFFFFFF;
        return (open || ((filter.layer & body.mask) != 0 && (body.layer & filter.mask) != 0)) && body.enabled &&
               (filter.sensors || !body.sensor) &&
               (slot != filter.ignore.index || world.id_of(slot) != filter.ignore) &&
               (!accept || accept(world.id_of(slot)));
    }
};

} // namespace drft::physics_detail
