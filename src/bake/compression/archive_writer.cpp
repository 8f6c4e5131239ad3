#include "bake/compression/archive_writer.hpp"

#include "bake/compression/stream_encoder.hpp"
#include "base/internal/try.hpp"
#include "base/internal/xxh64.hpp"
#include "format/internal/file_header.hpp"
#include "format/internal/material_records.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace drft::bake_detail {

using format_detail::ArchiveHeader;
using format_detail::check_bytes;

namespace {

/// The chunks' numbers, in the file's order. Those of one code keep theirs.
std::vector<std::uint32_t> order_chunks(std::span<const CompressedChunk> chunks) {
    std::vector<std::uint32_t> order(chunks.size()), after(chunks.size());
    std::map<std::uint32_t, std::uint32_t> latest;
    for (std::uint32_t i = 0; i < chunks.size(); ++i) {
        std::uint32_t& least = latest[chunks[i].code.value()];
        for (const std::uint32_t other : chunks[i].follows) least = std::max(least, after[other]);
        for (const std::uint32_t source : chunks[i].sources) {
            // Nothing may come between a mesh and its xVTX.
            const bool has_more =
                source + 1 < chunks.size() && chunks[source + 1].code == format_detail::VertexRecord::code;
            least = std::max(least, has_more ? source + 1 : source);
        }
        after[i] = least = std::max(least, i);
    }
    std::iota(order.begin(), order.end(), 0U);
    std::erase_if(order, [&](std::uint32_t i) { return chunks[i].is_left_out; });
    std::ranges::sort(order, {}, [&](std::uint32_t i) { return std::tuple(after[i], after[i] != i, i); });
    return order;
}

class ArchiveWriter {
public:
    explicit ArchiveWriter(std::span<const CompressedChunk> chunks)
        : chunks_(chunks), order_(order_chunks(chunks)), places_(chunks.size()), head_sizes_(chunks.size()) {
        for (std::uint32_t place = 0; place < order_.size(); ++place) places_[order_[place]] = place;
        for (const CompressedChunk& chunk : chunks)
            for (const std::uint32_t source : chunk.sources)
                // Where the attributes are next to nothing, a check of the head would cost more than it saves.
                if (const CompressedChunk& mesh = chunks[source];
                    mesh.geometry_bytes != 0 && mesh.bits.size() > mesh.geometry_bytes + 64)
                    head_sizes_[source] = static_cast<std::uint32_t>(2 * check_bytes + mesh.geometry_bytes);
    }

    Result<std::uint64_t> write(ByteSink& sink) const {
        const BitWriter index = encode_index();
        Xxh64 identity;
        identity.add(index.bytes());
        const std::uint64_t front_bytes = ArchiveHeader::end + index.bytes().size();
        std::uint64_t total_bytes = front_bytes;
        for (const std::uint32_t number : order_) {
            identity.add(chunks_[number].bits);
            total_bytes += stored_size(number);
            if (total_bytes > UINT32_MAX || chunks_[number].payload_size > UINT32_MAX)
                return Error(ErrorCode::limit_exceeded, "the file, or one of its chunks, would take over 4 GiB");
        }

        struct Start {
            format_detail::FileHeader file;
            format_detail::StoredEntry entry;
            ArchiveHeader archive;
        };
        const auto total = static_cast<std::uint32_t>(total_bytes);
        const Start start = {
            {.chunk_count = 1, .total_bytes = total, .reserved = {static_cast<std::uint32_t>(front_bytes)}},
            {format_detail::archive_code, ArchiveHeader::offset, total - ArchiveHeader::offset, 1},
            {.identity = identity.value()}};
        static_assert(sizeof start == ArchiveHeader::end);
        std::vector<std::byte> front(front_bytes);
        std::memcpy(front.data(), &start, sizeof start);
        std::ranges::copy(index.bytes(), front.begin() + sizeof start);
        const std::uint32_t check = format_detail::front_check(front);
        std::memcpy(&front[ArchiveHeader::offset + offsetof(ArchiveHeader, check)], &check, sizeof check);
        DRFT_TRY(sink.write(front));
        for (const std::uint32_t number : order_) DRFT_TRY(write_chunk(number, identity.value(), sink));
        return total_bytes;
    }

private:
    std::uint64_t stored_size(std::uint32_t number) const {
        return (head_sizes_[number] != 0 ? 2 : 1) * check_bytes + chunks_[number].bits.size();
    }

    Status write_chunk(std::uint32_t number, std::uint64_t identity, ByteSink& sink) const {
        const CompressedChunk& chunk = chunks_[number];
        const auto check_of = [&](std::uint64_t hash) {
            return format_detail::chunk_check(hash, identity, places_[number]);
        };
        std::uint32_t checks[] = {0, check_of(Xxh64::of(Bytes(chunk.bits).first(chunk.geometry_bytes)))};
        const Bytes front = std::as_bytes(std::span(checks, head_sizes_[number] != 0 ? 2 : 1));
        Xxh64 whole;
        whole.add(front.subspan(check_bytes));
        whole.add(chunk.bits);
        checks[0] = check_of(whole.value());
        DRFT_TRY(sink.write(front));
        return sink.write(chunk.bits);
    }

    BitWriter encode_index() const {
        std::vector<std::pair<FourCc, bool>> kinds;
        std::vector<std::uint32_t> columns[5], steps;
        for (const std::uint32_t number : order_) {
            const CompressedChunk& chunk = chunks_[number];
            const std::pair kind(chunk.code, chunk.required);
            if (std::ranges::count(kinds, kind) == 0) kinds.push_back(kind);
            const std::uint64_t row[] = {static_cast<std::uint64_t>(std::ranges::find(kinds, kind) - kinds.begin()),
                                         stored_size(number), chunk.payload_size, head_sizes_[number],
                                         chunk.sources.size()};
            for (std::size_t i = 0; i < 5; ++i) columns[i].push_back(static_cast<std::uint32_t>(row[i]));
            for (std::uint32_t previous = places_[number]; const std::uint32_t source : chunk.sources)
                steps.push_back(format_detail::zigzag(places_[source] - std::exchange(previous, places_[source])));
        }
        BitWriter out;
        out.number(order_.size(), 3);
        out.number(steps.size());
        out.number(kinds.size(), 3);
        for (const auto& [code, required] : kinds) {
            const auto number = static_cast<std::size_t>(std::ranges::find(format_detail::short_codes, code) -
                                                         format_detail::short_codes);
            const bool is_spelled = number == std::size(format_detail::short_codes);
            out.bits(is_spelled ? format_detail::spelled_code : number, 5);
            if (is_spelled) out.bits(std::bit_cast<std::uint32_t>(code), 32);
            out.flag(required);
        }
        for (std::size_t i = 0; i < (steps.empty() ? 3 : 5); ++i) write_rows(out, columns[i]);
        write_rows(out, steps);
        while (out.size() < std::max(order_.size(), steps.size())) out.bits(0, 8);
        return out;
    }

    std::span<const CompressedChunk> chunks_;
    std::vector<std::uint32_t> order_, places_, head_sizes_;
};

} // namespace

Result<std::uint64_t> write_archive(std::span<const CompressedChunk> chunks, ByteSink& sink) {
    return ArchiveWriter(chunks).write(sink);
}

} // namespace drft::bake_detail
