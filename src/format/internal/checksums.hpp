#pragma once

#include <drft/format/chunk.hpp>

#include "base/internal/xxh64.hpp"
#include "format/container/frame.hpp"

namespace drft::format_detail {

/// xSUM: a hash of each chunk, and one of the whole that tells this file from any other. It borrows its payload.
class Checksums {
public:
    static constexpr FourCc code = "xSUM";
    /// The version, the count and the hash of the whole.
    static constexpr std::size_t identity_bytes = FileIdentity::size;

    static std::size_t payload_bytes(std::size_t chunk_count, std::size_t region_count = 0) {
        return identity_bytes + 8 * (chunk_count + region_count);
    }
    /// `frame` is the file's header and table, which the payload must vouch for.
    static Result<Checksums> read(Bytes payload, Bytes frame);
    /// Of a payload that has passed `read`.
    explicit Checksums(Bytes payload) : payload_(payload) {}

    Bytes identity() const { return payload_.first(identity_bytes); }
    /// `place` is in the table. Of a REGN, `bytes` is the head alone.
    Status verify(std::size_t place, Bytes bytes) const;
    /// Of any entry of the table: all its bytes, or the head of a REGN.
    Status verify(const ChunkTable& table, const ChunkEntry& entry, Bytes bytes) const;

private:
    Bytes payload_;
};

/// How many of a REGN payload's bytes come before its collision triangles and their counts.
std::uint32_t region_head_bytes(std::uint32_t payload_bytes, const Region& region);

/// Takes a whole file, passing over its xSUM, and makes that payload.
class ChecksumSink final : public ByteSink {
public:
    /// The table is in order of offset. `payload` has `Checksums::payload_bytes`, and is complete after `finish`.
    ChecksumSink(std::span<const StoredEntry> table, std::span<const Region> regions, std::span<std::byte> payload)
        : table_(table), regions_(regions), payload_(payload) {}

    Status write(Bytes bytes) override;
    void finish();

private:
    void keep_hash(std::size_t slot);

    std::span<const StoredEntry> table_;
    std::span<const Region> regions_;
    std::span<std::byte> payload_;
    std::uint64_t position_ = 0;
    std::size_t place_ = 0, region_ = 0;
    bool past_head_ = false; ///< Of the REGN at `place_`.
    Xxh64 whole_, chunk_;
};

} // namespace drft::format_detail
