#pragma once

#include <cstdint>

namespace drft {

/// What a file may ask of this process. Going past one is `ErrorCode::limit_exceeded`, reported before the memory
/// is taken, with a message that names the field.
struct Limits {
    /// All that one file expands to: dequantised and assembled meshes, volumes, pictures, unpacked archives.
    std::uint64_t max_decoded_bytes = std::uint64_t{8} << 30;
    /// Files inside files.
    std::uint32_t max_nesting = 16;
    /// Arrays and objects inside one another in JSON.
    std::uint32_t max_json_depth = 1024;
};

} // namespace drft
