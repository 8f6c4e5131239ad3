#pragma once

#include <drft/format/chunk.hpp>

#include "format/internal/checksums.hpp"

#include <optional>

namespace drft::load_detail {

/// A chunk's bytes as the file stores them. Those of a REGN may stop at the end of its head.
struct StoredChunk {
    const ChunkEntry* entry; ///< In the table.
    Bytes bytes;
    Array<format_detail::CacheLine> memory; ///< Holds the bytes, unless they lie in a mapped file.
};

/// Turns stored bytes into a checked chunk. Every chunk that a loader or a pager uses passes through `read`, whether it
/// was streamed, fetched or mapped, so that is the one place for whatever lies between a chunk's bytes and its
/// payload: checksums and compression.
class ChunkReader {
public:
    /// `frame` is the file's header and table as they are stored. It and the table must outlive the reader.
    /// With `verifies`, an xSUM that is read vouches for all that is read after it, and its bytes must stay.
    ChunkReader(const ChunkTable& table, Bytes frame, const Limits& limits, bool verifies)
        : table_(table), frame_(frame), limits_(limits), verifies_(verifies) {}

    /// Any chunks but xSUM may be read on several threads at once. The chunk takes over the memory.
    Result<Chunk> read(StoredChunk stored);

    /// Another view of a chunk that has been read, which must outlive it.
    Result<Chunk> lend(const Chunk& chunk, Allocator* allocator) const;

    const std::optional<format_detail::Checksums>& checksums() const { return checksums_; }

private:
    Status verify(const StoredChunk& stored);

    const ChunkTable& table_;
    Bytes frame_;
    Limits limits_;
    bool verifies_;
    std::optional<format_detail::Checksums> checksums_;
};

} // namespace drft::load_detail
