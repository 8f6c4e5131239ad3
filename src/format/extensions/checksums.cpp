#include "format/internal/checksums.hpp"

#include "base/internal/try.hpp"
#include "format/internal/extensions.hpp"

#include <algorithm>

namespace drft::format_detail {
namespace {

/// Those of `bytes`, which start at `position` in a file, that lie from `begin` to `end` in it.
Bytes slice_within(Bytes bytes, std::uint64_t position, std::uint64_t begin, std::uint64_t end) {
    begin = std::clamp(begin, position, position + bytes.size());
    return bytes.subspan(begin - position, std::clamp(end, begin, position + bytes.size()) - begin);
}

} // namespace

Result<Checksums> Checksums::read(Bytes payload, Bytes frame) {
    Input in(payload);
    DRFT_TRY(read_extension_version(in));
    const std::uint32_t count = in.read();
    const auto stated = in.read<std::uint64_t>();
    Xxh64 whole;
    whole.add(frame);
    whole.add(in.bytes(8 * std::uint64_t{count}));
    DRFT_TRY(in.status());
    if (frame.size() != sizeof(FileHeader) + count * sizeof(StoredEntry) || whole.value() != stated)
        return malformed("it does not match the chunk table, so one of the two is damaged");
    Checksums checksums;
    checksums.payload_ = payload;
    return checksums;
}

Status Checksums::verify(std::size_t place, Bytes bytes) const {
    if (Input(payload_.subspan(payload_bytes(place))).read<std::uint64_t>() == Xxh64::of(bytes)) return {};
    return malformed("it is damaged: its bytes do not have the hash that xSUM gives");
}

std::uint32_t region_head_bytes(std::uint32_t payload_bytes, const Region& region) {
    return payload_bytes - static_cast<std::uint32_t>(8 + region.collision_positions.size_bytes() +
                                                      region.collision_indices.size_bytes());
}

Status ChecksumSink::write(Bytes bytes) {
    whole_.add(slice_within(bytes, position_, 0, sizeof(FileHeader) + table_.size_bytes()));
    for (; place_ < table_.size(); pass_chunk()) {
        const StoredEntry& entry = table_[place_];
        const std::uint64_t end = entry.offset + (entry.code == Checksums::code ? 0
                                                  : entry.code == "REGN" ? region_head_bytes(entry.size, regions_[0])
                                                                         : entry.size);
        chunk_.add(slice_within(bytes, position_, entry.offset, end));
        if (end > position_ + bytes.size()) break;
    }
    position_ += bytes.size();
    return {};
}

void ChecksumSink::pass_chunk() {
    const std::uint64_t hash = std::exchange(chunk_, {}).value();
    std::memcpy(&payload_[Checksums::payload_bytes(place_)], &hash, sizeof hash);
    if (table_[place_++].code == "REGN") regions_ = regions_.subspan(1);
}

void ChecksumSink::finish() {
    whole_.add(payload_.subspan(Checksums::identity_bytes));
    const std::uint64_t identity[] = {std::uint64_t{table_.size()} << 32 | extension_version, whole_.value()};
    std::memcpy(payload_.data(), identity, sizeof identity);
}

} // namespace drft::format_detail
