#include "import/io/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

namespace drft::import_detail {

SourceFile to_utf8(const SourceFile& file) {
    if (std::optional<std::string> converted = convert_to_utf8(as_text(file.data.bytes)))
        return {file.path, share(std::move(*converted))};
    SourceFile plain = file;
    while (as_text(plain.data.bytes).starts_with(utf8_mark))
        plain.data.bytes = plain.data.bytes.subspan(utf8_mark.size());
    return plain;
}

std::optional<std::uint32_t> parse_hexadecimal(std::string_view digits) {
    std::uint32_t value = 0;
    const char* end = digits.data() + digits.size();
    if (digits.empty() || digits.size() > 8 || std::from_chars(digits.data(), end, value, 16).ptr != end) return {};
    return value;
}

std::string percent_decode(std::string_view text) {
    std::string decoded;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const auto byte =
            text[i] == '%' && i + 2 < text.size() ? parse_hexadecimal(text.substr(i + 1, 2)) : std::nullopt;
        decoded += byte ? static_cast<char>(*byte) : text[i];
        if (byte) i += 2;
    }
    return decoded;
}

bool append_base64(std::string_view text, std::string& bytes) {
    static constexpr std::uint8_t foreign = 64, skipped = 65;
    static constexpr auto digits = [] {
        std::array<std::uint8_t, 256> table = {};
        table.fill(foreign);
        constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
        for (std::uint8_t i = 0; i < 64; ++i) table[static_cast<std::uint8_t>(alphabet[i])] = i;
        table['-'] = 62;
        table['_'] = 63;
        for (const char blank : std::string_view("= \t\r\n")) table[static_cast<std::uint8_t>(blank)] = skipped;
        return table;
    }();
    const std::size_t start = bytes.size();
    bytes.resize(start + text.size() / 4 * 3 + 3);
    char* out = bytes.data() + start;
    std::uint32_t pending = 0, bits = 0;
    for (const char character : text) {
        const std::uint8_t digit = digits[static_cast<std::uint8_t>(character)];
        if (digit == foreign) return false;
        if (digit == skipped) continue;
        pending = pending << 6 | digit;
        bits += 6;
        if (bits < 8) continue;
        bits -= 8;
        *out++ = static_cast<char>(pending >> bits);
    }
    bytes.resize(static_cast<std::size_t>(out - bytes.data()));
    return true;
}

std::string ascii_lower(std::string_view text) {
    std::string lower(text);
    for (char& c : lower)
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c + ('a' - 'A'));
    return lower;
}

bool equals_lower(std::string_view text, std::string_view lower) {
    return text.size() == lower.size() && (text == lower || ascii_lower(text) == lower);
}

std::string_view trim(std::string_view text) {
    while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    return text;
}

std::string_view unquote(std::string_view text) {
    return text.size() >= 2 && text.front() == '"' && text.find('"', 1) == text.size() - 1
               ? text.substr(1, text.size() - 2)
               : text;
}

std::size_t line_number(std::string_view text, const char* at) {
    const auto feeds = std::count(text.data(), at, '\n');
    return 1 + static_cast<std::size_t>(feeds > 0 ? feeds : std::count(text.data(), at, '\r'));
}

const char* parse_any_number(const char* at, const char* end, double& value) {
    const char* word_end = std::find_if(at, end, is_space);
    std::string_view word(at, word_end);
    if (word.size() > 1 && word[0] == '+' && word[1] != '-') word.remove_prefix(1);
    if (word.ends_with(',')) word.remove_suffix(1);
    if (word.empty()) return nullptr;
    std::string with_point;
    if (const std::size_t comma = word.find(','); comma != std::string_view::npos) {
        with_point = word;
        with_point[comma] = '.';
        word = with_point;
    }
    const auto [stop, failure] = std::from_chars(word.data(), word.data() + word.size(), value);
    const std::string_view left(stop, word.data() + word.size());
    if (failure == std::errc::invalid_argument) return nullptr;
    if (failure == std::errc::result_out_of_range) {
        const bool tiny = word.find('-', 1) != std::string_view::npos;
        value = (tiny ? 0 : std::numeric_limits<double>::infinity()) * (word[0] == '-' ? -1 : 1);
    }
    if (left.starts_with("#IN") || left.starts_with("#QNAN") || left.starts_with("#SNAN")) {
        value = std::numeric_limits<double>::quiet_NaN();
        return word_end;
    }
    return left.empty() ? word_end : nullptr;
}

std::optional<double> number_in(std::string_view text) {
    Tokenizer words(text);
    const std::optional<double> value = words.number();
    return words.next().empty() ? value : std::nullopt;
}

std::optional<std::uint64_t> count_in(std::string_view text) {
    text = trim(text);
    std::uint64_t value = 0;
    const auto [stop, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (failure != std::errc() || stop != text.data() + text.size()) return {};
    return value;
}

std::string_view Tokenizer::next() {
    const char* start = std::find_if_not(at_, end_, is_space);
    at_ = std::find_if(start, end_, is_space);
    return {start, at_};
}

std::optional<double> Tokenizer::number() {
    double value = 0;
    const char* stop = parse_number(std::find_if_not(at_, end_, is_space), end_, value);
    if (stop == nullptr) return {};
    at_ = stop;
    return value;
}

std::string_view Tokenizer::line() {
    const char* start = at_;
    at_ = std::find_if(at_, end_, is_line_end);
    const std::string_view content = trim({start, at_});
    at_ += rest().starts_with("\r\n") ? 2 : done() ? 0 : 1;
    return content;
}

Error Tokenizer::expected(const char* what) const {
    const std::string_view word = peek();
    if (word.empty())
        return {ErrorCode::malformed, "it stops short at line %zu, where %s should be", line_number(text_, at_), what};
    return {ErrorCode::malformed, "line %zu: expected %s, but found %s", line_number(text_, word.data()), what,
            Quoted(word).c_str()};
}

} // namespace drft::import_detail
