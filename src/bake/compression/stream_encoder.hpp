#pragma once

#include "bake/compression/bit_writer.hpp"

#include <array>

namespace drft::bake_detail {

/// Costs are in 256ths of a bit. They are whole numbers, so that every machine makes the same choices.
inline constexpr std::uint32_t one_bit = 256;

/// What numbers cost, to judge by those that were counted.
class CostModel {
public:
    explicit CostModel(std::uint32_t direct_bits = 4) : tokens_{direct_bits} {}

    void count(std::uint32_t value) { ++costs_[tokens_.of(value)]; }
    /// Once, after counting. Returns the cost of all that was counted.
    std::uint64_t finish();
    std::uint32_t cost(std::uint32_t value) const { return costs_[tokens_.of(value)]; }

private:
    format_detail::Tokens tokens_;
    std::array<std::uint32_t, format_detail::Tokens::most> costs_ = {};
};

/// As `Decoder::rows` reads them, in whichever way is shortest.
void write_rows(BitWriter& out, std::span<const std::uint32_t> rows, std::uint32_t width = 1);

} // namespace drft::bake_detail
