#pragma once

#include <drft/format/stream_reader.hpp>

#include "format/container/frame.hpp"

namespace drft::format_detail {

/// Makes a `StreamReader`'s chunks in its place, for a caller that also makes chunks from bytes that were not streamed.
/// The reader still checks each against those before it.
class ChunkOpener {
public:
    /// Once, first. `frame` is the header and the table as they are stored.
    virtual void on_frame(const ChunkTable& table, Array<std::byte> frame) = 0;
    /// `entry` lies in the table, and `memory` holds the bytes.
    virtual Result<Chunk> open(const ChunkEntry& entry, Bytes bytes, Array<CacheLine> memory) = 0;

protected:
    ~ChunkOpener() = default;
    /// Before any byte is pushed. This must outlive the reader's use.
    void attach(StreamReader& reader);
};

} // namespace drft::format_detail
