#include "import/importing.hpp"
#include "import/internal/unicode.hpp"

namespace drft::test {
namespace {

using import_detail::convert_to_utf8;
using import_detail::fold_case;
using import_detail::fold_case_and_accents;
using import_detail::repair_utf8;

template <class Unit>
std::string stored_as(const std::basic_string<Unit>& text, bool big_endian) {
    std::string bytes;
    for (const Unit unit : text)
        for (std::size_t i = 0; i < sizeof unit; ++i)
            bytes += static_cast<char>(unit >> 8 * (big_endian ? sizeof unit - 1 - i : i));
    return bytes;
}

TEST(Unicode, WideTextIsConvertedWithoutItsMarks) {
    for (const bool big_endian : {false, true}) {
        EXPECT_EQ(convert_to_utf8(stored_as<char16_t>(u"\uFEFF木 é\uFEFF😀", big_endian) + '\n'), "木 é😀");
        EXPECT_EQ(convert_to_utf8(stored_as<char32_t>(U"\uFEFF木 é\uFEFF😀", big_endian)), "木 é😀");
        EXPECT_EQ(convert_to_utf8(stored_as<char16_t>(u"o  é木", big_endian)), "o  é木");
        EXPECT_EQ(convert_to_utf8(stored_as<char16_t>({0xFEFF, 0xD800, u'a'}, big_endian)), "\uFFFDa");
        EXPECT_EQ(convert_to_utf8(stored_as<char16_t>(u"\uFEFF", big_endian)), "");
    }
    std::u16string wide = u"\uFEFF";
    std::string narrow;
    for (int i = 0; i < 5000; ++i) {
        wide += u"a😀木";
        narrow += "a😀木";
    }
    EXPECT_EQ(convert_to_utf8(stored_as(wide, false)), narrow);
    for (const std::string& plain : {std::string(), std::string("v"), std::string("\uFEFFv 0 0 0"),
                                     std::string("caf\xE9 caf\xE9"), std::string(40, '\0')})
        EXPECT_FALSE(convert_to_utf8(plain)) << plain;
}

TEST(Unicode, MarksOfOtherEncodingsAreData) {
    for (const char* start : {"+/v8", "\x0E\xFE\xFF", "\xFB\xEE\x28", "\xDD\x73\x66\x73"})
        EXPECT_FALSE(convert_to_utf8(std::string(start) + "\nv 0 0 0")) << start;
}

TEST(Unicode, BytesThatAreNotUtf8AreWindows1252) {
    EXPECT_EQ(repair_utf8("é \xE9\xA0 \x80\x81\x9F 木\xE6\x9C"), "é é\u00A0 €\u0081Ÿ 木æœ");
    EXPECT_EQ(import_detail::valid_utf8_bytes("é\xED\xA0\x80"), 2U);
}

TEST(Unicode, NamesMatchInAnyCaseAndComposition) {
    EXPECT_EQ(fold_case("ŁÓDŹ Straße"), fold_case("łódź STRASSE"));
    EXPECT_NE(fold_case("é"), fold_case("e"));
    EXPECT_EQ(fold_case_and_accents("Dřevo \xC9 ДУБ"), fold_case_and_accents("drevo e дуб"));
    EXPECT_EQ(fold_case_and_accents("が한"), fold_case_and_accents("か\u3099\u1112\u1161\u11AB"));
    EXPECT_NE(fold_case_and_accents("が"), fold_case_and_accents("か"));
    EXPECT_EQ(fold_case_and_accents(""), "");

    const Scene scene =
        must(import_bytes("a.zip", house_zip(std::string("mtllib house.mtl\nusemtl ДУБ\n") + one_triangle,
                                             "newmtl дуб\nKd 1 0 0\nnewmtl other\n")));
    EXPECT_EQ(scene.materials.at(0).base_color, (Vec4{1, 0, 0, 1}));
}

} // namespace
} // namespace drft::test
