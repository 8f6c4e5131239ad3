#include "import/importing.hpp"
#include "import/io/text.hpp"
#include "scenes/random.hpp"

#include <charconv>

namespace drft::test {
namespace {

std::string utf16(std::string_view text, bool big_endian) {
    std::string wide = big_endian ? "\xFE\xFF" : "\xFF\xFE";
    for (const char c : text) wide += big_endian ? raw('\0', c) : raw(c, '\0');
    return wide;
}

TEST(Numbers, TheQuickWayRoundsAsTheLibraryDoes) {
    scenes::Random random(1);
    for (int i = 0; i < 20'000; ++i) {
        std::string text = random.below(2) != 0 ? "-" : "";
        for (const char* end : {".", "                    "}) {
            for (std::uint32_t digits = 1 + random.below(10); digits > 0; --digits)
                text += static_cast<char>('0' + random.below(10));
            text += end;
        }
        double wanted = 0;
        std::from_chars(text.data(), text.data() + text.size(), wanted);
        ASSERT_EQ(import_detail::number_in(text), wanted) << text;
    }
    EXPECT_EQ(import_detail::number_in("+1,5E1"), 15);
    EXPECT_EQ(import_detail::number_in("1e-999"), 0);
    for (const char* text : {"", "-", "1,234.5", "1.234,5", "1.5x", "0x10", "1 2"})
        EXPECT_FALSE(import_detail::number_in(text)) << text;
}

TEST(Saving, TextGivesTheSameHoweverItWasSaved) {
    const auto digest = [](const std::string& name, const std::string& text) {
        return measure(must(import_bytes(name, text))).digest;
    };
    const auto variants = [](const std::string& text) {
        std::string commas = text;
        for (std::size_t i = 1; i < text.size(); ++i)
            if (text[i] == '.' && import_detail::is_digit(text[i - 1])) commas[i] = ',';
        return std::vector{replaced(text, "\n", "\r\n"),
                           replaced(text, "\n", "\r"),
                           replaced(text, "\n", " \t\n\n"),
                           "\xEF\xBB\xBF" + text,
                           utf16(text, false),
                           utf16(text, true),
                           replaced(text, " 0", "\t 0"),
                           text.substr(0, text.size() - 1),
                           commas};
    };
    for (const std::string name : {"house.obj", "wedge.stl", "quad.ply"}) {
        const std::uint64_t clean = digest(name, sample(name));
        for (const std::string& text : variants(sample(name))) EXPECT_EQ(digest(name, text), clean) << text;
        for (const char* misnamed : {"a", "a.TXT", "a.glb", "a.STL"})
            EXPECT_EQ(digest(misnamed, sample(name)), clean) << misnamed;
    }
    for (const std::string& mtl : variants(sample("house.mtl")))
        EXPECT_EQ(digest("a.zip", house_zip(sample("house.obj"), mtl)),
                  digest("a.zip", house_zip(sample("house.obj"), sample("house.mtl"))));
    EXPECT_EQ(digest("a.usd", utf16(replaced(sample("yard.usda"), "\n", "\r\n"), false)),
              digest("a.usd", sample("yard.usda")));
}

} // namespace
} // namespace drft::test
