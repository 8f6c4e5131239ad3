#pragma once

#include <drft/base/math.hpp>

#include <cstdint>
#include <span>

namespace drft::bake_detail {

/// Any triangle soup. Its positions are finite and its indices in range.
struct Surface {
    std::span<const Vec3> positions = {};
    std::span<const std::uint32_t> indices = {};
};

} // namespace drft::bake_detail
