#pragma once

#include "format/internal/input.hpp"
#include "format/internal/output.hpp"

// What the chunks of a streamed world share: a version, then lists of records that are used where they lie.
// docs/format/world-chunks.md specifies them all.

namespace drft::format_detail {

inline constexpr std::uint32_t world_chunk_version = 1;
inline constexpr std::uint32_t no_ordinal = UINT32_MAX;

/// Consecutive places in a list.
struct Stretch {
    std::uint32_t first = 0, count = 0;

    bool lies_within(std::size_t size) const { return std::uint64_t{first} + count <= size; }
    template <class T>
    std::span<T> of(std::span<T> list) const {
        return list.subspan(first, count);
    }
};

/// The payload must lie at a multiple of 4.
inline Status read_world_version(Input& in) {
    const std::uint32_t version = in.read();
    if (version == world_chunk_version || !in.status()) return in.status();
    return Error(ErrorCode::unsupported, "it has version %u, and this release reads version %u", version,
                 world_chunk_version);
}

template <class... T>
void read_lists(Input& in, std::span<const T>&... lists) {
    in.part("lists");
    (in.array(lists, in.read()), ...);
}

template <class... T>
void write_lists(Output& out, std::span<const T>... lists) {
    ((out.put_counts(lists.size()), out.put_arrays(lists)), ...);
}

} // namespace drft::format_detail
