#pragma once

#include "base/internal/dispatch.hpp"

#include <cstddef>
#include <cstdint>

namespace drft::format_detail {

/// What one state of a table decodes to.
struct AnsEntry {
    std::uint32_t least_value;
    std::uint16_t least_state;
    std::uint8_t state_bits;
    std::uint8_t total_bits; ///< The state's, and then the value's raw ones.

    /// `word` holds the next bits of the stream.
    [[gnu::always_inline]] std::uint32_t decode(std::uint64_t word, std::uint32_t& state) const {
        state = least_state + (static_cast<std::uint32_t>(word) & ((1U << state_bits) - 1));
        return least_value + static_cast<std::uint32_t>((word & ((std::uint64_t{1} << total_bits) - 1)) >> state_bits);
    }
};

struct AnsCursor {
    std::uint64_t position; ///< In bits.
    std::uint32_t states[4];
};

/// Decodes by fours for as long as no load can pass the end of the bytes, and returns how many values that was.
DRFT_DECLARE_KERNEL(std::size_t decode_ans_fours(const AnsEntry* table, std::span<const std::byte> bytes,
                                                 AnsCursor& cursor, std::uint32_t* out, std::size_t count,
                                                 std::size_t stride));

} // namespace drft::format_detail
