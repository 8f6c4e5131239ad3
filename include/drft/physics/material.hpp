#pragma once

#include <drft/base/math.hpp>

#include <cstdint>
#include <optional>

namespace drft {

/// Names a material of one world, for as long as that lasts. They count up from 1.
enum class MaterialId : std::uint16_t { none = 0 };

/// How two materials' values make their pair's. Of two rules, the later in this list is used.
enum class CombineRule : std::uint8_t {
    usual, ///< The geometric mean of frictions, and the larger of restitutions.
    multiply,
    maximum,
    minimum,
    average,
};

struct PhysicsMaterial {
    /// While it slides; and while it sticks, if that differs.
    float friction = 0.5F;
    std::optional<float> static_friction = {};
    /// From 0 to 1. Nothing bounces that approaches at under the threshold, in m/s; a pair has the bouncier one's.
    float restitution = 0, restitution_threshold = 1;
    /// The force that resists rolling, over the load. A pair has the larger. Tyres have about 0.01 on a road.
    float rolling_resistance = 0;
    /// Metres a second in its body's frame, as of a conveyor belt. Only the part along the surface counts.
    Vec3 surface_velocity = {};
    CombineRule friction_rule = CombineRule::usual, restitution_rule = CombineRule::usual;

    friend bool operator==(const PhysicsMaterial&, const PhysicsMaterial&) = default;
};

/// Says what the colliders of an attached set are made of. It is asked on the world's threads, and must answer alike on
/// every peer, so go by a slot's key and position.
class ColliderMaterials {
public:
    /// `triangle` is `no_triangle` for a convex collider. `none`, or an id that the world lacks, is the set's own.
    virtual MaterialId material_of(std::uint32_t slot, std::uint32_t triangle) const = 0;

protected:
    ~ColliderMaterials() = default;
};

} // namespace drft
