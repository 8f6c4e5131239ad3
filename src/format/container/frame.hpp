#pragma once

#include "format/internal/codecs.hpp"

namespace drft {
namespace format_detail {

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

/// How many blocks or outlines a 16-bit index can order.
inline constexpr std::size_t most_indexed_chunks = 65536;

/// Checked, the table's extent included.
Result<FileHeader> read_header(Bytes file_start);
Error truncation(std::uint64_t bytes, std::uint32_t total_bytes);
Counts counts_of(const ChunkTable& table);

struct alignas(64) CacheLine {
    std::byte bytes[64];
};

struct ChunkFactory {
    /// `owned` is empty, or holds the payload. That of a REGN may stop after its head: it then has no triangles.
    static Result<Chunk> make(const ChunkEntry& entry, Bytes payload, Array<CacheLine> owned, const Limits& limits,
                              const Counts& counts);
};

} // namespace format_detail
} // namespace drft
