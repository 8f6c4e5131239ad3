#include "load/sources/chunk_reader.hpp"

#include "base/internal/try.hpp"

namespace drft::load_detail {

Status ChunkReader::verify(const StoredChunk& stored) {
    const ChunkEntry& entry = *stored.entry;
    if (verifies_ && entry.code == format_detail::Checksums::code) {
        DRFT_TRY_ASSIGN(checksums_, format_detail::Checksums::read(stored.bytes, frame_));
        return {};
    }
    // The hash of a REGN covers its head alone.
    if (!checksums_ || (entry.code == "REGN" && stored.bytes.size() == entry.size)) return {};
    return checksums_->verify(static_cast<std::size_t>(&entry - table_.entries().data()), stored.bytes);
}

Result<Chunk> ChunkReader::read(StoredChunk stored) {
    if (const Status sound = verify(stored); !sound) return format_detail::in_chunk(sound.error(), *stored.entry);
    return format_detail::ChunkFactory::make(*stored.entry, stored.bytes, std::move(stored.memory), limits_,
                                             format_detail::counts_of(table_));
}

Result<Chunk> ChunkReader::lend(const Chunk& chunk, Allocator* allocator) const {
    return format_detail::ChunkFactory::make(chunk.entry(), chunk.payload(), Array<format_detail::CacheLine>(allocator),
                                             limits_, format_detail::counts_of(table_));
}

} // namespace drft::load_detail
