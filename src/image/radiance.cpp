// Radiance's picture format: lines of text, a size, and rows of RGBE texels, each worth (R, G, B) x 2^(E - 136). A row
// is either plain, or starts 2, 2 and then holds each of the four channels apart, in runs and literals.

#include "image/internal/radiance.hpp"

#include "base/internal/try.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string_view>

namespace drft::image {
namespace {

/// Empty at the end of the text.
std::string_view take_line(std::string_view& text) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    return line;
}

/// 0 unless the line goes on with that label and a number.
std::uint32_t take_side(std::string_view& line, std::string_view label) {
    if (!line.starts_with(label)) return 0;
    std::uint32_t side = 0;
    const char* const end = std::from_chars(line.data() + label.size(), line.data() + line.size(), side).ptr;
    line.remove_prefix(static_cast<std::size_t>(end - line.data()));
    return side;
}

/// False if it is damaged or cut short.
bool take_rgbe_row(std::string_view& rest, std::span<std::uint8_t> row) {
    const std::size_t width = row.size() / 4;
    const auto byte = [&](std::size_t i) { return static_cast<std::uint8_t>(rest[i]); };
    if (rest.size() < 4 || width < 8 || byte(0) != 2 || byte(1) != 2 || byte(2) >= 128) {
        if (rest.size() < row.size()) return false;
        for (std::size_t i = 0; i < row.size(); ++i) row[i] = byte(i);
        rest.remove_prefix(row.size());
        return true;
    }
    if (std::size_t{byte(2)} * 256 + byte(3) != width) return false;
    rest.remove_prefix(4);
    for (std::size_t channel = 0; channel < 4; ++channel)
        for (std::size_t x = 0; x < width;) {
            if (rest.empty()) return false;
            const bool is_run = byte(0) > 128;
            const std::size_t count = is_run ? byte(0) - 128U : byte(0), stored = is_run ? 1 : count;
            if (count == 0 || count > width - x || stored >= rest.size()) return false;
            for (std::size_t i = 0; i < count; ++i) row[4 * x++ + channel] = byte(is_run ? 1 : 1 + i);
            rest.remove_prefix(1 + stored);
        }
    return true;
}

} // namespace

Result<RadianceImage> decode_radiance(Bytes file, std::uint32_t longest_side, const Limits& limits) {
    std::string_view rest(reinterpret_cast<const char*>(file.data()), file.size());
    if (!take_line(rest).starts_with("#?")) return Error(ErrorCode::unsupported, "it is not a Radiance .hdr picture");
    for (std::string_view line; !(line = take_line(rest)).empty();)
        if (line.starts_with("FORMAT=") && !line.starts_with("FORMAT=32-bit_rle_rgbe"))
            return Error(ErrorCode::unsupported, "it has %s, and only RGBE is read", Quoted(line).c_str());
    std::string_view size = take_line(rest);
    const std::uint32_t height = take_side(size, "-Y "), width = take_side(size, " +X ");
    if (width == 0 || height == 0)
        return Error(ErrorCode::malformed, "its header does not end with a size of the form -Y 512 +X 1024");
    // A run of two bytes gives 127 of a channel's values at most.
    const std::uint64_t count = std::uint64_t{width} * height;
    if (count / 16 > rest.size()) return Error(ErrorCode::malformed, "it is cut short");
    if (count > limits.max_decoded_bytes / sizeof(Vec3))
        return Error(ErrorCode::limit_exceeded, "an image of %u x %u texels is past max_decoded_bytes", width, height);

    const std::uint32_t step = (std::max(width, height) - 1) / longest_side + 1;
    RadianceImage image = {(width - 1) / step + 1, (height - 1) / step + 1};
    Array<std::uint8_t> row;
    if (!image.texels.resize(std::size_t{image.width} * image.height) || !row.resize(std::size_t{4} * width))
        return out_of_memory("an image");
    for (std::size_t y = 0; y < height; ++y) {
        if (!take_rgbe_row(rest, row)) return Error(ErrorCode::malformed, "row %zu is damaged or cut short", y);
        const auto block = [&](std::size_t at, std::size_t side) {
            return static_cast<float>(std::min<std::size_t>(step, side - at / step * step));
        };
        for (std::size_t x = 0; x < width; ++x) {
            const std::uint8_t* const texel = &row[4 * x];
            // 2^40 is far past any light, and keeps every sum finite.
            const float scale =
                texel[3] == 0 ? 0
                              : std::ldexp(1.0F, std::min(texel[3] - 136, 32)) / (block(x, width) * block(y, height));
            image.texels[y / step * image.width + x / step] +=
                Vec3{static_cast<float>(texel[0]), static_cast<float>(texel[1]), static_cast<float>(texel[2])} * scale;
        }
    }
    return image;
}

} // namespace drft::image
