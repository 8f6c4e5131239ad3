#pragma once

#include <cstdint>
#include <string_view>

namespace drft {

/// Four bytes in reading order, such as `FourCc("MESH")`.
struct FourCc {
    char letters[4] = {};

    constexpr FourCc() = default;
    constexpr FourCc(const char (&text)[5]) : letters{text[0], text[1], text[2], text[3]} {}

    /// As a little-endian word, for `switch`.
    constexpr std::uint32_t value() const { return __builtin_bit_cast(std::uint32_t, letters); }
    /// A file's codes may hold any bytes: print them through `Quoted`.
    constexpr std::string_view text() const { return {letters, 4}; }
    friend constexpr bool operator==(FourCc a, FourCc b) { return a.value() == b.value(); }
};

} // namespace drft
