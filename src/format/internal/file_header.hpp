#pragma once

#include <drft/format/chunk.hpp>

namespace drft::format_detail {

struct FileHeader {
    FourCc magic = "DRFT";
    FormatVersion version = {};
    std::uint16_t min_reader_major = 1;
    std::uint16_t flags = 1; ///< Bit 0: little-endian.
    std::uint32_t chunk_count = 0, total_bytes = 0;
    std::uint32_t reserved[3] = {};
};

struct StoredEntry {
    FourCc code;
    std::uint32_t offset = 0, size = 0;
    std::uint16_t flags = 0; ///< Bit 0: required.
    std::uint16_t index = 0;
};

static_assert(sizeof(FileHeader) == ChunkTable::header_bytes && sizeof(StoredEntry) == 16);

} // namespace drft::format_detail
