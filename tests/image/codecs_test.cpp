#include "image/internal/codecs.hpp"
#include "support/check.hpp"

#include <algorithm>
#include <vector>

namespace drft::test {
namespace {

using namespace image;

Pixels ramp(bool opaque) {
    Pixels pixels = must(allocate_pixels(37, 21));
    for (std::size_t y = 0; y < pixels.height; ++y) {
        for (std::size_t x = 0; x < pixels.width; ++x) {
            const std::size_t texel[] = {x * 6, y * 10, 200 - x - y, opaque ? 255 : x * 7};
            std::copy_n(texel, 4, &pixels.rgba[(y * pixels.width + x) * 4]);
        }
    }
    return pixels;
}

int largest_difference(const Pixels& a, const Pixels& b) {
    if (a.width != b.width || a.height != b.height) return 256;
    int largest = 0;
    for (std::size_t i = 0; i < a.rgba.size(); ++i) largest = std::max(largest, std::abs(a.rgba[i] - b.rgba[i]));
    return largest;
}

std::vector<Array<std::byte>> one_of_each_kind() {
    std::vector<Array<std::byte>> files;
    files.push_back(must(encode_png(ramp(true))));
    files.push_back(must(encode_jpeg(ramp(true))));
    files.push_back(must(encode_webp(ramp(true))));
    return files;
}

TEST(Codecs, LosslessFilesComeBackExactly) {
    for (const bool opaque : {false, true}) {
        const Pixels pixels = ramp(opaque);
        EXPECT_EQ(largest_difference(pixels, must(decode(must(encode_png(pixels))))), 0);
        EXPECT_EQ(largest_difference(pixels, must(decode(must(encode_webp(pixels, {.lossless = true}))))), 0);
    }
}

TEST(Codecs, LossyFilesComeBackClose) {
    const Pixels pixels = ramp(true);
    EXPECT_LE(largest_difference(pixels, must(decode(must(encode_jpeg(pixels, {.full_chroma = true}))))), 5);
    EXPECT_LE(largest_difference(pixels, must(decode(must(encode_jpeg(pixels))))), 12);
    EXPECT_LE(largest_difference(pixels, must(decode(must(encode_webp(pixels))))), 16);
}

TEST(Codecs, HeadersGiveKindAndSizeAndLimitsHold) {
    int kind = 0;
    for (const Array<std::byte>& file : one_of_each_kind()) {
        const ImageInfo info = must(read_info(file));
        EXPECT_EQ(static_cast<int>(info.kind), kind++);
        EXPECT_EQ(info.width, 37u);
        EXPECT_EQ(info.height, 21u);
        EXPECT_TRUE(decode(file, {.max_decoded_bytes = 37 * 21 * 4}));
        EXPECT_TRUE(fails(decode(file, {.max_decoded_bytes = 37 * 21 * 4 - 1}), ErrorCode::limit_exceeded, "37 x 21"));
    }
}

TEST(Codecs, ACutFileIsRefused) {
    for (const Array<std::byte>& file : one_of_each_kind()) {
        // The last bytes of each are a trailer that holds no texels.
        for (std::size_t size = 0; size + 24 < file.size(); ++size)
            EXPECT_FALSE(decode(std::vector(file.begin(), file.begin() + size))) << size << " of " << file.size();
    }
}

TEST(Codecs, StrayBytesInAJpegAreHarmless) {
    const Array<std::byte> clean = must(encode_jpeg(ramp(true)));
    std::vector<std::byte> padded(clean.begin(), clean.end());
    constexpr std::ptrdiff_t after_jfif_header = 20;
    padded.insert(padded.begin() + after_jfif_header, 3, std::byte{0});
    EXPECT_EQ(largest_difference(must(decode(clean)), must(decode(padded))), 0);
}

TEST(Codecs, Bc1HasTwoPalettes) {
    // Red and blue, in either order, with indices 0 to 3 along the top row.
    const std::uint8_t blocks[] = {0x00, 0xF8, 0x1F, 0x00, 0xE4, 0, 0, 0, 0x1F, 0x00, 0x00, 0xF8, 0xE4, 0, 0, 0};
    const Pixels pixels = must(decode_blocks(1, 8, 1, std::as_bytes(std::span(blocks))));
    const std::uint8_t expected[] = {255, 0, 0,   255, 0,   0, 255, 255, 170, 0, 85,  255, 85, 0, 170, 255,
                                     0,   0, 255, 255, 255, 0, 0,   255, 128, 0, 128, 255, 0,  0, 0,   0};
    EXPECT_TRUE(std::ranges::equal(pixels.rgba, expected));
    EXPECT_TRUE(fails(decode_blocks(1, 9, 1, std::as_bytes(std::span(blocks))), ErrorCode::malformed, "too few"));
    EXPECT_TRUE(fails(decode_blocks(6, 4, 4, std::as_bytes(std::span(blocks))), ErrorCode::unsupported, "BC6"));
}

} // namespace
} // namespace drft::test
