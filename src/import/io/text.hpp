#pragma once

#include "import/internal/reader.hpp"
#include "import/internal/unicode.hpp"

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

// Text as people save it: any line end, any blanks, decimal commas. Nothing here depends on the locale.

namespace drft::import_detail {

/// The file without its byte-order mark, converted if it is UTF-16 or UTF-32. UTF-8 is not copied.
SourceFile to_utf8(const SourceFile& file);
/// A % that two hexadecimal digits do not follow stays as it is.
std::string percent_decode(std::string_view text);
/// Takes either alphabet, and passes over blanks and padding. False if it is not base64.
bool append_base64(std::string_view text, std::string& bytes);
/// Of one to eight digits and nothing else.
std::optional<std::uint32_t> parse_hexadecimal(std::string_view digits);

/// For a format's keywords and extensions, which are ASCII. Names that people choose go through `fold_case`.
std::string ascii_lower(std::string_view text);
/// `lower` is in lower case.
bool equals_lower(std::string_view text, std::string_view lower);
std::string_view trim(std::string_view text);
/// Takes off one pair of double quotes, if they are there.
std::string_view unquote(std::string_view text);
/// Counting from 1.
std::size_t line_number(std::string_view text, const char* at);

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}
constexpr bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}
/// Blanks, line ends and the control characters that stray into text files.
constexpr bool is_space(char c) {
    return static_cast<unsigned char>(c) <= ' ';
}

/// Up to eight decimal digits.
struct Digits {
    std::uint32_t value;
    unsigned count;
};

/// Reads eight bytes, whatever they hold.
DRFT_INLINE Digits leading_digits(const char* at) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, at, 8);
    bytes ^= 0x3030303030303030;
    const std::uint64_t others = ((bytes + 0x7676767676767676) | bytes) & 0x8080808080808080;
    const auto count = static_cast<unsigned>(std::countr_zero(others)) / 8;
    // Two shifts, since one of 64 places is undefined.
    bytes = bytes << (32 - 4 * count) << (32 - 4 * count);
    bytes = (bytes * 2561 >> 8) & 0x00FF00FF00FF00FF;
    bytes = (bytes * 6553601 >> 16) & 0x0000FFFF0000FFFF;
    return {static_cast<std::uint32_t>(bytes * 42949672960001 >> 32), count};
}

/// Reads a word that is a number and returns its end, or null. It takes a plus sign, a decimal comma, a comma after
/// the number, and the C libraries' spellings of infinity and NaN.
const char* parse_any_number(const char* at, const char* end, double& value);

/// The same, with a quick way for the usual form. Both round correctly.
DRFT_INLINE const char* parse_number(const char* at, const char* end, double& value) {
    static constexpr std::uint32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    if (end - at >= 20) [[likely]] {
        const bool negative = *at == '-';
        const char* next = at + negative;
        const Digits whole = leading_digits(next);
        next += whole.count;
        if (*next == '.' && whole.count - 1 < 7) [[likely]] {
            const Digits fraction = leading_digits(next + 1);
            next += 1 + fraction.count;
            if (is_space(*next)) [[likely]] {
                // Fifteen digits at most, so both are exact and the one rounding is the division's.
                const std::int64_t scale = powers[fraction.count];
                const double size =
                    static_cast<double>(whole.value * scale + fraction.value) / static_cast<double>(scale);
                value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | std::uint64_t{negative} << 63);
                return next;
            }
        }
    }
    return parse_any_number(at, end, value);
}

/// Of text that is one number and nothing else.
std::optional<double> number_in(std::string_view text);
std::optional<std::uint64_t> count_in(std::string_view text);

/// Walks text word by word.
class Tokenizer {
public:
    explicit Tokenizer(std::string_view text) : text_(text), at_(text.data()), end_(text.data() + text.size()) {}

    /// Empty at the end of the text.
    std::string_view next();
    std::string_view peek() const { return Tokenizer(*this).next(); }
    /// Takes the next word only if it is a number.
    std::optional<double> number();
    /// What is left of this line, trimmed. It moves past the line's end.
    std::string_view line();

    bool done() const { return at_ == end_; }
    std::string_view rest() const { return {at_, end_}; }
    /// "line N: expected <what>, but found <the next word>".
    Error expected(const char* what) const;

private:
    std::string_view text_;
    const char* at_;
    const char* end_;
};

} // namespace drft::import_detail
