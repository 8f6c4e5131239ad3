#include "commands/container/json_form.hpp"
#include "commands/container/lossless.hpp"
#include "format/internal/attributes.hpp"
#include "format/internal/json.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>
#include <vector>

namespace drft::cli {
namespace {

using format_detail::view_as;

/// Prints a key a line, and each array of numbers on one line.
class Dumper {
public:
    static constexpr bool packing = false;

    Dumper(const Limits& limits, std::FILE* out) : limits_(limits), out_(out) {}

    Status dump(const AssetFile& file, Source source) {
        const FormatVersion version = file.file().table().version();
        std::vector<FourCc> skipped;
        for (const ExtensionChunk& chunk : file.asset().extensions)
            if (!is_standard_code(chunk.code) && !format_detail::is_known_extension(chunk.code))
                skipped.push_back(chunk.code);
        open('{');
        field("version", Vector2<std::int32_t>{version.major, version.minor});
        field("skipped", std::span<const FourCc>(skipped));
        describe(*this, source);
        close('}');
        text_ += '\n';
        flush();
        return status_;
    }

    template <class T>
    void field(const char* key, const T& value) {
        if constexpr (requires { value.has_value(); }) {
            if (value) even_if_empty(key, *value);
        } else if constexpr (requires { value.subspan(0); } || std::is_same_v<T, std::string_view>) {
            if (!value.empty()) even_if_empty(key, value);
        } else {
            even_if_empty(key, value);
        }
    }
    void even_if_empty(const char* key, const auto& value) {
        next_line();
        text_.append("\"").append(key).append("\": ");
        put(value);
    }
    void defaulted(const char* key, const auto& value) { field(key, value); }
    void dump_only(const char* key, const auto& value) { field(key, value); }
    static void require(bool, const char*, const char*) {}

    void mesh_arrays(const Mesh& mesh, bool /*expansion*/ = false) {
        for (const Attribute attribute : format_detail::Attributes(mesh.attributes()))
            if (bit_of(attribute) != 0 || !mesh.positions.empty())
                even_if_empty(name_of(attribute), mesh.floats(attribute));
        field("indices", mesh.indices);
    }
    void quantised_mesh(const AssetMesh& mesh) {
        if (mesh.quantised) field("quantised", mesh.quantised->payload());
    }

private:
    void flush() {
        if (std::fwrite(text_.data(), 1, text_.size(), out_) != text_.size() && status_)
            status_ = Error(ErrorCode::io, "cannot write the output");
        text_.clear();
    }
    void flush_if_long() {
        if (text_.size() > (64 << 10)) flush();
    }
    void open(char bracket) {
        text_ += bracket;
        ++depth_;
        first_ = true;
    }
    void next_line() {
        flush_if_long();
        text_.append(std::exchange(first_, false) ? "\n" : ",\n").append(2 * depth_, ' ');
    }
    void close(char bracket) {
        --depth_;
        if (!std::exchange(first_, false)) text_.append("\n").append(2 * depth_, ' ');
        text_ += bracket;
    }

    void put_number(float number) {
        if (!std::isfinite(number))
            return put(std::string_view(std::isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity"));
        char digits[32];
        // A reader goes by way of a double, and for a rare float its shortest text then rounds to a neighbour. Large
        // ones are printed as doubles too, since digits without a point or an exponent must be exact.
        char* end = std::to_chars(digits, std::end(digits), number).ptr;
        double read_back = 0;
        std::from_chars(digits, end, read_back);
        if (static_cast<float>(read_back) != number || std::abs(number) > 0x1p24F)
            end = std::to_chars(digits, std::end(digits), double{number}, std::chars_format::scientific).ptr;
        text_.append(digits, end);
        if (number == 0 && std::signbit(number)) text_ += ".0";
    }
    void put_number(double number) {
        if (!std::isfinite(number)) return put_number(static_cast<float>(number));
        writer_.put_number(number);
        put_written();
    }
    void put_number(std::integral auto number) {
        char digits[16];
        text_.append(digits, std::to_chars(digits, std::end(digits), number).ptr);
    }
    void put_numbers(const auto& numbers) {
        text_ += '[';
        for (std::size_t i = 0; i < numbers.size(); ++i) {
            if (i != 0) text_ += ", ";
            put_number(numbers[i]);
            flush_if_long();
        }
        text_ += ']';
    }
    void put_written() {
        if (!writer_.status()) status_ = writer_.status();
        text_ += writer_.text();
        writer_.clear();
    }

    void put(bool value) { text_ += value ? "true" : "false"; }
    void put(std::string_view text) {
        writer_.put_string(text);
        put_written();
    }
    void put(FourCc code) {
        std::string text;
        for (const char letter : code.letters) {
            const auto byte = static_cast<unsigned char>(letter);
            if (byte >= 0x80) text += static_cast<char>(0xC0 | byte >> 6);
            text += static_cast<char>(byte >= 0x80 ? byte & 0xBF : byte);
        }
        put(std::string_view(text));
    }
    void put(TileHash hash) {
        char digits[17];
        std::snprintf(digits, sizeof digits, "%08x%08x", hash.high, hash.low);
        put(std::string_view(digits));
    }
    void put(Bytes bytes) {
        text_ += '"';
        for (std::size_t at = 0; at < bytes.size(); at += 3) {
            const std::size_t count = std::min<std::size_t>(3, bytes.size() - at);
            std::uint32_t bits = 0;
            for (std::size_t i = 0; i < count; ++i) bits |= static_cast<std::uint32_t>(bytes[at + i]) << (16 - 8 * i);
            for (std::size_t i = 0; i < 4; ++i) text_ += i <= count ? base64_digits[bits >> (18 - 6 * i) & 63] : '=';
            flush_if_long();
        }
        text_ += '"';
    }
    void put(Embedded embedded) {
        const auto document = format_detail::JsonDocument::parse(embedded.text, limits_.max_json_depth, nullptr);
        if (document)
            writer_.put(document->root());
        else
            status_ = document.error();
        put_written();
    }
    void put(WeightValues values) { put_numbers(values.weights); }
    void put(HullPoints hull) { put(hull.points); }

    template <class T>
    void put(std::span<const T> values) {
        if constexpr (Numbers<T>) {
            put_numbers(view_as<NumberOf<T>>(values));
        } else {
            open('[');
            for (const T& value : values) {
                next_line();
                put(value);
            }
            close(']');
        }
    }
    template <class T>
    void put(T value) {
        if constexpr (std::is_arithmetic_v<T>) {
            put_number(value);
        } else if constexpr (Numbers<T>) {
            put(std::span<const T>(&value, 1));
        } else if constexpr (std::is_enum_v<T>) {
            put(names_of(value).at(static_cast<std::size_t>(value)));
        } else {
            open('{');
            describe(*this, value);
            close('}');
        }
    }

    Limits limits_;
    std::FILE* out_;
    std::string text_;
    format_detail::JsonWriter writer_{nullptr, format_detail::JsonStyle::exact};
    std::size_t depth_ = 0;
    bool first_ = true;
    Status status_;
};

} // namespace

Status dump_json(const AssetFile& file, bool lossless, const Limits& limits, std::FILE* out) {
    const auto is_ours = [](const ExtensionChunk& chunk) { return chunk.code.letters[0] == 'x'; };
    format_detail::Arena arena(nullptr);
    Source source = {file.asset()};
    if (lossless || std::ranges::any_of(file.asset().extensions, is_ours)) {
        DRFT_TRY_ASSIGN(source, lossless_source(file, arena));
    }
    return Dumper(limits, out).dump(file, source);
}

} // namespace drft::cli
