#pragma once

#include <drft/format/mesh.hpp>

#include <cstdint>
#include <string>

namespace drft::bench {

/// The sum of all the workload's arrays as 32-bit words.
inline constexpr std::uint32_t touched_sum = 0x130D1169;

std::uint32_t sum_of_arrays(const Mesh& mesh);

struct Load {
    double milliseconds = 0;
    std::uint32_t sum = 0; ///< Of the arrays, if they were touched.
};

/// Timed from the path until the arrays are ready, or with `touch` until each has been summed. The loader is
/// "mapped", "read", "lazy", "floor", "cgltf", "cgltf_unchecked", "tinygltf" or "assimp".
Load timed_load(const std::string& loader, const std::string& path, bool touch);

} // namespace drft::bench
