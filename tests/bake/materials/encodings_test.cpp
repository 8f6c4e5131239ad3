// KTX2 and AVIF. The bit streams are put together here, from the specifications.

#include <drft/import/import.hpp>

#include "bake/materials/samples.hpp"
#include "bake/materials/source_image.hpp"
#include "scenes/random.hpp"
#include "support/folders.hpp"

#include <algorithm>
#include <cstring>

namespace drft::test {
namespace {

using Texels = std::vector<std::uint32_t>;

Result<Texels> decoded(std::string_view file) {
    const std::vector<char> exact_copy(file.begin(), file.end());
    const Result<bake_detail::SourceImage> source = bake_detail::open_image(std::as_bytes(std::span(exact_copy)));
    if (!source) return source.error();
    const Result<image::Pixels> pixels = bake_detail::decode_image(*source, {.max_decoded_bytes = 1 << 16});
    if (!pixels) return pixels.error();
    Texels texels(pixels->rgba.size() / 4);
    std::memcpy(texels.data(), pixels->rgba.data(), pixels->rgba.size());
    return texels;
}

std::string uastc_file(const BitWriter& block) {
    return ktx2_of(4, 4, (block.bytes + std::string(16, '\0')).substr(0, 16));
}

/// A table in which each of the first 2^bits symbols has a code of that length.
void put_even_code(BitWriter& out, unsigned bits) {
    constexpr unsigned sent_order[] = {17, 18, 19, 20, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1};
    out.put(1U << bits, 14).put(19, 5);
    for (const unsigned length : sent_order) out.put(length == bits ? 1 : 0, 3);
    for (unsigned symbol = 0; symbol < 1U << bits; ++symbol) out.put(0, 1);
}

/// Codes go from their highest bit.
void put_symbol(BitWriter& out, unsigned symbol, unsigned bits) {
    while (bits-- > 0) out.put(symbol >> bits, 1);
}

/// Of 7 x 5 texels, so 2 x 2 blocks, and with the same slice for alpha.
std::string etc1s_file() {
    BitWriter endpoints, selectors, tables, slice;
    for (const unsigned bits : {5U, 5U, 5U, 3U}) put_even_code(endpoints, bits);
    endpoints.put(0, 1);
    // From table 0 and (16, 16, 16) to table 1 and (31, 16, 0), and on to table 0 and (0, 8, 31).
    for (const auto& [table, red, green, blue] : {std::array{1U, 15U, 0U, 16U}, {7U, 1U, 24U, 31U}}) {
        put_symbol(endpoints, table, 3);
        for (const unsigned change : {red, green, blue}) put_symbol(endpoints, change, 5);
    }
    selectors.put(4, 3).put(0xE4E4E4E4, 32).put(0xFFFFFF00, 32);
    for (const unsigned bits : {8U, 1U, 3U, 1U}) put_even_code(tables, bits);
    tables.put(4, 13);
    // The endpoints are sent, sent, from above, and from above and left. The selectors are 0, 1, and then from the
    // history.
    put_symbol(slice, 3 | 3 << 2 | 1 << 4 | 2 << 6, 8);
    for (const unsigned second : {0U, 1U}) {
        put_symbol(slice, second, 1);
        put_symbol(slice, second, 3);
    }
    put_symbol(slice, 2 + 3, 3);
    put_symbol(slice, 2 + 2, 3);
    BitWriter shared;
    shared.put(2, 16).put(2, 16);
    const std::size_t size = slice.bytes.size(), zero = 0;
    for (const std::size_t word :
         {endpoints.bytes.size(), selectors.bytes.size(), tables.bytes.size(), zero, zero, zero, size, zero, size})
        shared.put(static_cast<std::uint32_t>(word), 32);
    return ktx2_of(7, 5, slice.bytes, shared.bytes + endpoints.bytes + selectors.bytes + tables.bytes);
}

/// 2 x 2 texels, from `avifenc --lossless`.
std::string avif_file() {
    constexpr std::string_view digits =
        "00000020667479706176696600000000617669666d6966316d6961664d4131410000018d6d657461000000000000002868646c720000"
        "000000000000706963740000000000000000000000006c696261766966000000000e7069746d0000000000010000002c696c6f630000"
        "000044000002000100000001000001e000000061000200000001000001b50000002b0000004269696e660000000000020000001a696e"
        "6665020000000001000061763031436f6c6f72000000001a696e6665020000000002000061763031416c706861000000001a69726566"
        "000000000000000e6175786c000200010001000000c3697072700000009d6970636f0000001469737065000000000000000200000002"
        "000000107069786900000000030808080000000c617631438120000000000013636f6c726e636c780001000d0000800000000e706978"
        "690000000001080000000c6176314381001c0000000038617578430000000075726e3a6d7065673a6d706567423a636963703a737973"
        "74656d733a617578696c696172793a616c706861000000001e69706d6100000000000000020001040102830400020401058607000000"
        "946d64617412000a041800361532211000886a0ffffffdea08e83879b267ec7c1fe1deeaa037c27ec84e1384e1384e2e12000a073800"
        "361010d00232541000008c81a7fffffe09737c8b5e2c99db34ca7eccc8c00630198afd9dc012c2029f86f10c745d267ea705a5384fd7"
        "e73fffffffffffec3049d2caa0a9e0259e6bb28ca8a051fde87025947f51fd47f51fd47fa1";
    std::string file;
    for (std::size_t i = 0; i < digits.size(); i += 2)
        file += static_cast<char>(std::stoi(std::string(digits.substr(i, 2)), nullptr, 16));
    return file;
}

TEST(Encodings, UastcBlocks) {
    EXPECT_EQ(must(decoded(ktx2_of(5, 1, solid_uastc(0x80402010) + solid_uastc(7)))),
              (Texels{0x80402010, 0x80402010, 0x80402010, 0x80402010, 7}));
    EXPECT_EQ(must(decoded(uastc_file(BitWriter().put(0x45, 7))))[0], 0xFFFF00FFU) << "a reserved mode";

    // Mode 17: luminance from 0 to 255 and alpha from 255 to 0, each with weights of its own.
    const Texels planes = must(decoded(
        uastc_file(BitWriter().put(0x25, 6).put(0, 23).put(0x00FFFF00, 32).put(1, 1).put(0, 1).put(3, 2).put(2, 2))));
    EXPECT_EQ((Texels{planes[0], planes[1]}), (Texels{0xFF545454, 0x54FFFFFF}));

    // Mode 4 has left and right halves, and quints. The first red is quint 4 over bits 2, which is 58; bits 1 alone are
    // 255.
    BitWriter halves;
    halves.put(0x13, 5).put(0, 15).put(0, 5).put(4, 7).put(0, 21);
    for (const unsigned bits : {2U, 0U, 0U, 1U, 0U, 0U, 0U, 0U, 0U, 0U, 1U, 0U}) halves.put(bits, 3);
    const Texels split = must(decoded(uastc_file(halves.put(0, 1).put(3, 2).put(0, 1).put(1, 2))));
    EXPECT_EQ((Texels{split[0], split[1], split[2], split[3]}),
              (Texels{0xFF00003A, 0xFF00FF00, 0xFFFF0000, 0xFFAB0000}));
}

TEST(Encodings, Etc1sBlocks) {
    // The bases are (255, 132, 0), offset by 5 or 17, and (0, 66, 255), offset by 2 or 8.
    const Texels texels = must(decoded(etc1s_file()));
    EXPECT_EQ(Texels(texels.begin(), texels.begin() + 5),
              (Texels{0x730073EE, 0x7F007FFA, 0x890589FF, 0x951195FF, 0x3AF73A00}));
    EXPECT_EQ(texels[7 + 4], 0x4AFF4A08U);
    EXPECT_EQ(Texels(texels.begin() + 31, texels.end()), (Texels{0x730073EE, 0x730073EE, 0x7F007FFA, 0x890589FF}));
}

TEST(Encodings, AvifIsReadWithItsAlpha) {
    EXPECT_EQ(must(decoded(avif_file())), (Texels{0xFF3C1EC8, 0x805ADC0A, 0xFFFF0000, 0x00FFFFFF}));
}

TEST(Encodings, ACutFileIsRefusedAndAChangedOneDoesNoHarm) {
    scenes::Random random(2);
    for (const std::string& file : {etc1s_file(), ktx2_of(4, 4, solid_uastc(0)), avif_file()}) {
        for (std::size_t size = 0; size < file.size(); ++size) ASSERT_FALSE(decoded(file.substr(0, size))) << size;
        std::size_t refused = 0;
        for (std::size_t at = 0; at < file.size(); ++at) {
            std::string changed = file;
            changed[at] = static_cast<char>(random.next());
            refused += decoded(changed) ? 0U : 1U;
        }
        EXPECT_GT(refused, file.size() / 5);
    }
}

TEST(Encodings, AModelWithOnlyKtx2HasItsTextures) {
    DRFT_NEEDS_TEST_DATA();
    const Baked baked(must(import_scene(data_path("models/gltf/CesiumBalloonKTX2.glb"))));
    EXPECT_FALSE(baked.has_note(SceneNoteKind::warning, "unbound"));
    EXPECT_GE(baked.asset.materials[0].albedo, 0);
    EXPECT_GT(baked.file.file().table().count("xKTX"), 0U);
}

} // namespace
} // namespace drft::test
