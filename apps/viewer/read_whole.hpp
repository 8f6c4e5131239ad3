#pragma once

#include <drft/load/source.hpp>

#include "base/internal/try.hpp"

namespace drft::viewer {

/// Waits for all that is left of a .drft file.
inline Result<Array<std::byte>> read_whole(ByteSource& source) {
    // The container's offsets are 32-bit.
    constexpr std::uint64_t largest_file = std::uint64_t{1} << 32;
    Array<std::byte> bytes;
    for (;;) {
        DRFT_TRY_ASSIGN(const Arrival arrival, source.read(std::size_t{1} << 20));
        if (bytes.size() + arrival.bytes.size() > largest_file)
            return Error(ErrorCode::limit_exceeded, "%s is over 4 GiB, so it is not a .drft file", source.name());
        if (!bytes.append(arrival.bytes)) return out_of_memory("a copy of the file");
        if (arrival.ended) return bytes;
        if (arrival.bytes.empty()) source.wait(0.1);
    }
}

} // namespace drft::viewer
