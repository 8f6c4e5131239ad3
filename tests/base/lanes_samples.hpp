#pragma once

#include "base/internal/dispatch.hpp"

#include <cstdint>
#include <vector>

namespace drft::test {

/// The bits of what every lane operation gives for eight pairs of numbers.
DRFT_DECLARE_KERNEL(std::vector<std::uint32_t> sample_operations(const float* left, const float* right));

} // namespace drft::test
