#pragma once

#include "base/internal/xxh64.hpp"
#include "format/internal/compression.hpp"

namespace drft::test {

/// Gives a compressed file the checksums of its bytes as they now are, so that a mutation reaches the decoders. Other
/// files are left alone.
inline void reseal(std::span<std::byte> file) {
    using namespace format_detail;
    if (file.size() < ArchiveHeader::end || std::memcmp(&file[ChunkTable::header_bytes], &archive_code, 4) != 0) return;
    const Result<std::uint32_t> front_bytes = ChunkTable::needed_bytes(file.first(ChunkTable::header_bytes));
    if (!front_bytes || *front_bytes < ArchiveHeader::end || *front_bytes > file.size()) return;
    ArchiveHeader header;
    std::memcpy(&header, &file[ArchiveHeader::offset], sizeof header);
    header.check = front_check(file.first(*front_bytes));
    std::memcpy(&file[ArchiveHeader::offset], &header, sizeof header);

    const Result<ChunkTable> table = ChunkTable::read(file);
    if (!table || !table->is_compressed() || table->manifest().total_bytes > file.size()) return;
    const auto seal = [&](const ChunkEntry& part, std::size_t skipped) {
        const std::span<std::byte> bytes = file.subspan(part.offset, part.size).subspan(skipped);
        const auto place = static_cast<std::size_t>(table->find(part.code, part.ordinal) - table->entries().data());
        const std::uint32_t check = chunk_check(Xxh64::of(bytes.subspan(check_bytes)), header.identity, place);
        std::memcpy(bytes.data(), &check, sizeof check);
    };
    for (const ChunkEntry& entry : table->entries())
        for (const ChunkEntry& source : table->sources(entry))
            if (source.size != table->find(source.code, source.ordinal)->size) seal(source, check_bytes);
    for (const ChunkEntry& entry : table->entries()) seal(entry, 0);
}

} // namespace drft::test
