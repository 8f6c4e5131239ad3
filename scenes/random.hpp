#pragma once

#include <drft/base/math.hpp>

#include "base/internal/hash.hpp"

#include <array>
#include <cstdint>

namespace drft::scenes {

/// SplitMix64. Never draw twice among one call's arguments: their order is the compiler's choice. Braces are safe.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    std::uint64_t next() { return mix_bits(state_ += 0x9E3779B97F4A7C15); }
    /// In [0, 1), with 24 bits.
    double uniform() { return static_cast<double>(next() >> 40) / 0x1p24; }
    double between(double low, double high) { return low + (high - low) * uniform(); }
    std::uint32_t below(std::uint64_t count) { return static_cast<std::uint32_t>(next() % count); }
    DVec3 in_cube(double half) { return {between(-half, half), between(-half, half), between(-half, half)}; }

    DVec3 direction() {
        const auto [x, y, z] = unit_vector<3>();
        return {x, y, z};
    }
    DQuat rotation() {
        const auto [x, y, z, w] = unit_vector<4>();
        return {x, y, z, w};
    }

private:
    template <std::size_t Size>
    std::array<double, Size> unit_vector() {
        for (;;) {
            std::array<double, Size> vector;
            double squares = 0;
            for (double& component : vector) {
                component = 2 * uniform() - 1;
                squares += component * component;
            }
            if (squares <= 0.01 || squares > 1) continue;
            for (double& component : vector) component /= square_root(squares);
            return vector;
        }
    }

    std::uint64_t state_;
};

} // namespace drft::scenes
