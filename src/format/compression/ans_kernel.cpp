// The inner loop of the entropy decoder. It has no lanes, and is a kernel for the sake of BMI2's shifts and masks.

#include "base/internal/lanes.hpp"
#include "format/compression/ans.hpp"

namespace drft::format_detail {
DRFT_LANES_BEGIN

std::size_t decode_ans_fours(const AnsEntry* table, std::span<const std::byte> bytes, AnsCursor& cursor,
                             std::uint32_t* out, std::size_t count, std::size_t stride) {
    // Three values of at most 41 bits, and a load of 8 bytes.
    constexpr std::size_t reach = 32;
    const std::byte* const data = bytes.data();
    const std::uint64_t last_start = bytes.size() < reach ? 0 : 8 * (bytes.size() - reach);
    std::uint64_t position = cursor.position;
    std::uint32_t states[4] = {cursor.states[0], cursor.states[1], cursor.states[2], cursor.states[3]};
    std::size_t done = 0;
    for (; done + 4 <= count && position < last_start; done += 4) {
        DRFT_UNROLL
        for (std::uint32_t& state : states) {
            std::uint64_t word;
            std::memcpy(&word, data + position / 8, sizeof word);
            const AnsEntry& entry = table[state];
            word >>= position % 8;
            position += entry.total_bits;
            *out = entry.decode(word, state);
            out += stride;
        }
    }
    cursor = {position, {states[0], states[1], states[2], states[3]}};
    return done;
}

DRFT_LANES_END
} // namespace drft::format_detail
