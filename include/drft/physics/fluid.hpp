#pragma once

#include <drft/base/math.hpp>

#include <cstdint>

namespace drft {

/// Goes stale when the fluid is removed. The default one names none.
struct FluidId {
    std::uint32_t index = 0, generation = 0;

    explicit operator bool() const { return generation != 0; }
    friend constexpr bool operator==(FluidId, FluidId) = default;
};

/// A box of water, or of any other fluid. Its surface is the face that gravity most leads away from.
struct FluidOptions {
    DAabb bounds = {{-1e6, -1e4, -1e6}, {1e6, 0, 1e6}};
    /// Kilograms a cubic metre.
    float density = 1000;
    /// Metres a second.
    Vec3 current = {};
    /// A part of frontal area A at speed v is held back by density * (drag * A v^2 / 2 + damping * its volume * v).
    float drag = 0.5F, damping = 0.3F;
    /// It acts on the bodies whose layer shares a bit with this.
    std::uint32_t mask = 0xFFFFFFFF;
};

} // namespace drft
