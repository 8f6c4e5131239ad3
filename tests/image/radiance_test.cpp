#include "image/internal/radiance.hpp"
#include "support/check.hpp"

#include <string>
#include <vector>

namespace drft::test {
namespace {

using namespace std::string_literals;

Result<image::RadianceImage> read_hdr(std::string_view file, std::uint32_t longest_side = 64) {
    const std::vector<char> exact_copy(file.begin(), file.end());
    return image::decode_radiance(std::as_bytes(std::span(exact_copy)), longest_side);
}

/// A row in runs and literals, then a plain one.
std::string two_rows() {
    std::string file =
        "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 8\n\2\2\0\x08\x88\x80\2\x40\x20\x86\0\x88\0\x88\x81"s;
    for (int x = 0; x < 8; ++x) file += "\0\0\x80\x83"s;
    return file;
}

TEST(Radiance, RunsAndPlainRowsAreReadAndAveraged) {
    const image::RadianceImage whole = must(read_hdr(two_rows())), halved = must(read_hdr(two_rows(), 4));
    EXPECT_EQ(whole.texels[1], (Vec3{1, 0.25F, 0}));
    EXPECT_EQ(whole.texels[15], (Vec3{0, 0, 4}));
    ASSERT_EQ(halved.texels.size(), 4U);
    EXPECT_EQ(halved.texels[0], (Vec3{0.5F, 0.1875F, 2}));
}

TEST(Radiance, ACutFileIsRefusedAndAChangedOneDoesNoHarm) {
    const std::string file = two_rows();
    for (std::size_t at = 0; at < file.size(); ++at) {
        EXPECT_FALSE(read_hdr(file.substr(0, at))) << at;
        for (const char byte : {'\0', '9', '\xFF'}) {
            const auto changed = read_hdr(std::string(file).replace(at, 1, 1, byte));
            EXPECT_TRUE(!changed || is_finite(changed->texels.back()));
        }
    }
    EXPECT_TRUE(fails(read_hdr("#?RGBE\n\n-Y 60000 +X 60000\n"), ErrorCode::malformed, "cut short"));
}

} // namespace
} // namespace drft::test
