#pragma once

#include "format/container/frame.hpp"
#include "format/internal/compression.hpp"

namespace drft::format_detail {

/// Where the index of a compressed file ends, or 0 if the header is not that of one.
std::uint32_t archive_front_bytes(const FileHeader& header);

/// What a compressed file's index says of its chunks, beyond their entries.
class Archive {
public:
    explicit Archive(Allocator* allocator) : packings_(allocator), source_places_(allocator), sources_(allocator) {}

    /// Lists the chunks, with the count of earlier ones of its code as each one's ordinal.
    Status read(Bytes front, const Limits& limits, Array<ChunkEntry>& entries);
    /// Once the entries have their final ordinals.
    Status list_sources(std::span<const ChunkEntry> entries);

    Bytes identity() const { return std::as_bytes(std::span(&header_, 1)); }
    std::span<const ChunkEntry> sources(std::size_t place) const;
    /// The place of the last chunk that is derived from this one, or 0.
    std::size_t last_user(std::size_t place) const { return packings_[place].last_user; }

    /// `stored` is all of the chunk, or its head. Returns its compressed bits.
    Result<Bytes> verify(std::size_t place, std::uint32_t whole_size, Bytes stored) const;

private:
    struct Packing {
        std::uint32_t head_size = 0; ///< 0 if it has none.
        std::uint32_t first_source = 0, source_count = 0;
        std::uint32_t last_user = 0;
    };

    ArchiveHeader header_;
    Array<Packing> packings_;
    Array<std::uint32_t> source_places_;
    Array<ChunkEntry> sources_;
};

} // namespace drft::format_detail
