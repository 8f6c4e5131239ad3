#include "import/internal/unicode.hpp"

#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <span>

namespace drft::import_detail {
namespace {

/// ICU counts in 32 bits, so a file goes to it in slices.
constexpr std::size_t slice_bytes = 1 << 30;

void require_success(UErrorCode status) {
    if (U_FAILURE(status) != 0) throw std::bad_alloc();
}

std::int32_t length_of(auto text) {
    return static_cast<std::int32_t>(std::min(text.size(), slice_bytes));
}

using IcuConverter = std::unique_ptr<UConverter, decltype(&ucnv_close)>;

IcuConverter open_converter(const char* encoding) {
    UErrorCode status = U_ZERO_ERROR;
    IcuConverter converter(ucnv_open(encoding, &status), ucnv_close);
    require_success(status);
    return converter;
}

/// A character that the end cuts short is dropped.
void append_as_utf8(std::string& out, std::string_view text, const char* encoding) {
    const IcuConverter from = open_converter(encoding), to = open_converter("UTF-8");
    UChar pivot[1024], *pivot_source = pivot, *pivot_target = pivot;
    char block[4096];
    const char *at = text.data(), *const end = at + text.size();
    for (bool more = true; more;) {
        UErrorCode status = U_ZERO_ERROR;
        char* filled = block;
        ucnv_convertEx(to.get(), from.get(), &filled, std::end(block), &at, at + length_of(std::string_view(at, end)),
                       pivot, &pivot_source, &pivot_target, std::end(pivot), 0, 0, &status);
        out.append(block, filled);
        more = status == U_BUFFER_OVERFLOW_ERROR || at != end;
        if (status != U_BUFFER_OVERFLOW_ERROR) require_success(status);
    }
}

/// Runs one of ICU's string functions, which say how much room they need when they are given too little.
template <class Function>
std::u16string icu_string(std::size_t likely_size, const Function& function) {
    std::u16string out(likely_size, 0);
    UErrorCode status = U_ZERO_ERROR;
    const auto size = static_cast<std::size_t>(function(out.data(), length_of(std::span(out)), &status));
    out.resize(size);
    if (status == U_BUFFER_OVERFLOW_ERROR) {
        status = U_ZERO_ERROR;
        function(out.data(), length_of(std::span(out)), &status);
    }
    require_success(status);
    return out;
}

std::u16string to_utf16(std::string_view name) {
    const std::string valid = repair_utf8(name);
    return icu_string(valid.size(), [&](UChar* out, std::int32_t room, UErrorCode* status) {
        std::int32_t size = 0;
        u_strFromUTF8WithSub(out, room, &size, valid.data(), length_of(std::span(valid)), 0xFFFD, nullptr, status);
        return size;
    });
}

/// To NFD.
std::u16string decomposed(std::u16string_view text) {
    return icu_string(text.size(), [&](UChar* out, std::int32_t room, UErrorCode* status) {
        return unorm2_normalize(unorm2_getNFDInstance(status), text.data(), length_of(text), out, room, status);
    });
}

std::u16string case_folded(std::u16string_view text) {
    return icu_string(text.size(), [&](UChar* out, std::int32_t room, UErrorCode* status) {
        return u_strFoldCase(out, room, text.data(), length_of(text), U_FOLD_CASE_DEFAULT, status);
    });
}

/// In UTF-8. ICU is asked once for them all, since opening a converter takes microseconds.
const std::string& from_windows_1252(char byte) {
    static const auto characters = [] {
        std::array<std::string, 256> all;
        for (std::size_t i = 0; i < all.size(); ++i)
            append_as_utf8(all[i], std::string(1, static_cast<char>(i)), "windows-1252");
        return all;
    }();
    return characters[static_cast<unsigned char>(byte)];
}

std::string as_key(const std::u16string& text) {
    return {reinterpret_cast<const char*>(text.data()), text.size() * sizeof(char16_t)};
}

} // namespace

TextEncoding encoding_of(std::string_view text) {
    // ICU looks at the first 15 code units for UTF-16, and gives 10 points and then 10 for each that is Latin-1.
    constexpr std::int32_t four_characters = 50;
    text = text.substr(0, 30);
    if (text.empty()) return {};
    UErrorCode status = U_ZERO_ERROR;
    std::int32_t count = 0;
    // ICU also knows the marks of UTF-7, SCSU and others, which start a model only by chance.
    if (const char* marked = ucnv_detectUnicodeSignature(text.data(), length_of(text), &count, &status))
        for (const std::string_view name : {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
            if (name == marked) return {name, static_cast<std::size_t>(count)};

    const std::unique_ptr<UCharsetDetector, decltype(&ucsdet_close)> detector(ucsdet_open(&status), ucsdet_close);
    ucsdet_setText(detector.get(), text.data(), length_of(text), &status);
    require_success(status);
    const UCharsetMatch** const matches = ucsdet_detectAll(detector.get(), &count, &status);
    for (const UCharsetMatch* match : std::span(matches, matches != nullptr ? static_cast<std::size_t>(count) : 0))
        for (const char* name : {"UTF-16LE", "UTF-16BE"})
            if (std::string_view(name) == ucsdet_getName(match, &status) &&
                ucsdet_getConfidence(match, &status) >= four_characters)
                return {name};
    return {};
}

std::optional<std::string> convert_to_utf8(std::string_view text) {
    const TextEncoding encoding = encoding_of(text);
    if (encoding.is_utf8()) return {};
    std::string converted;
    converted.reserve(text.size() / 2);
    append_as_utf8(converted, text, encoding.name.data());
    // Files that were joined end to end have marks in the middle too.
    std::size_t kept = 0;
    for (std::size_t from = 0, to = 0; from <= converted.size(); kept += to - from, from = to + utf8_mark.size()) {
        to = std::min(converted.find(utf8_mark, from), converted.size());
        std::char_traits<char>::move(&converted[kept], &converted[from], to - from);
    }
    converted.resize(kept);
    return converted;
}

std::size_t valid_utf8_bytes(std::string_view text) {
    const auto* const bytes = reinterpret_cast<const std::uint8_t*>(text.data());
    for (std::size_t at = 0; at < text.size();) {
        const std::size_t start = at;
        UChar32 character = 0;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
        U8_NEXT(bytes, at, text.size(), character);
#pragma GCC diagnostic pop
        if (character < 0) return start;
    }
    return text.size();
}

std::string repair_utf8(std::string_view text) {
    std::string repaired;
    for (std::size_t valid = 0; (valid = valid_utf8_bytes(text)) < text.size(); text.remove_prefix(valid + 1))
        repaired.append(text, 0, valid).append(from_windows_1252(text[valid]));
    return repaired.append(text);
}

std::string fold_case(std::string_view name) {
    return as_key(case_folded(to_utf16(name)));
}

std::string fold_case_and_accents(std::string_view name) {
    // Other marks, such as the vowels of Indic scripts, make a different word.
    std::u16string folded = case_folded(decomposed(to_utf16(name)));
    std::erase_if(folded, [](UChar unit) { return ublock_getCode(unit) == UBLOCK_COMBINING_DIACRITICAL_MARKS; });
    return as_key(folded);
}

} // namespace drft::import_detail
