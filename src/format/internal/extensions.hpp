#pragma once

#include <drft/format/four_cc.hpp>

#include "base/internal/try.hpp"
#include "format/internal/input.hpp"
#include "format/internal/output.hpp"

// What our extension chunks share: a code that starts with x, then a payload of a version and counted lists, which
// are used where they lie. Each chunk has a struct that holds its `code`, one function that reads it and one `write`.

namespace drft::format_detail {

inline constexpr std::uint32_t extension_version = 1;
inline constexpr std::uint32_t no_ordinal = UINT32_MAX;

/// xCOL's payload is `TriangleMesh::bytes()`, which collide alone reads and writes.
inline constexpr FourCc collision_mesh_code = "xCOL";
/// Likewise, of a mesh that the xCOL of several regions place. They name it by its ordinal.
inline constexpr FourCc collision_prototype_code = "xPRO";
/// So that each node of its tree lies in as few cache lines as it can.
inline constexpr std::uint32_t collision_mesh_alignment = 64;

/// Consecutive items of a list.
struct IndexRange {
    std::uint32_t first = 0, count = 0;

    bool lies_within(std::size_t size) const { return std::uint64_t{first} + count <= size; }
    template <class T>
    std::span<T> of(std::span<T> list) const {
        return list.subspan(first, count);
    }
};

/// Any version but 1 to `latest` is `ErrorCode::unsupported`.
inline Result<std::uint32_t> read_extension_version(Input& in, std::uint32_t latest = extension_version) {
    const std::uint32_t version = in.read();
    DRFT_TRY(in.status());
    if (version >= 1 && version <= latest) return version;
    return Error(ErrorCode::unsupported, "it has version %u, and this release reads version %s%u", version,
                 latest > 1 ? "1 to " : "", latest);
}

/// Each is a count and its items. The payload must lie at a multiple of 4.
template <class... T>
void read_lists(Input& in, std::span<const T>&... lists) {
    in.section("lists");
    (in.array(lists, in.read()), ...);
}

template <class... T>
void write_lists(Output& out, std::span<const T>... lists) {
    ((out.put_counts(lists.size()), out.put_arrays(lists)), ...);
}

/// The payload of any chunk that has a `write`.
template <class Contents>
Result<Array<std::byte>> encode_payload(const Contents& contents, Allocator* allocator = nullptr) {
    Output measured;
    write(measured, contents);
    MemorySink sink(allocator);
    Output out(sink, nullptr, allocator);
    DRFT_TRY(out.reserve_buffer(measured.position()));
    write(out, contents);
    DRFT_TRY(out.finish());
    return sink.take();
}

} // namespace drft::format_detail
