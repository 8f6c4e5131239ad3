#pragma once

#include <cstdint>
#include <string>

namespace drft::bench {

/// The sum of all the workload's arrays as 32-bit words.
inline constexpr std::uint32_t touched_sum = 0x130D1169;

/// Milliseconds from the path until the arrays are ready, or with `touch` until each has been summed. The loader is
/// "verified", "lazy", "floor", "tinygltf" or "assimp".
double load_milliseconds(const std::string& loader, const std::string& path, bool touch);

} // namespace drft::bench
