#include <drft/base/math.hpp>

#include "format/internal/json.hpp"
#include "support/check.hpp"

#include <cmath>

namespace drft::test {
namespace {

using format_detail::JsonStyle;
using format_detail::JsonWriter;

TEST(JsonWriter, PunctuatesAndLeavesOutWhatIsEmpty) {
    JsonWriter elements(nullptr), json(nullptr);
    elements.value("a,");
    elements.value(false);
    json.object([&] {
        json.object_if_any("outer", [&] { json.array_if_any("inner", [] {}); });
        json.member("rotation", Quat());
        json.array_if_any("none", [&] { json.value(JsonWriter(nullptr)); });
        json.object("kept", [] {});
        json.array_if_any("some", [&] {
            json.object([] {});
            json.value(elements);
            json.value(JsonWriter(nullptr));
        });
    });
    EXPECT_EQ(json.text(), R"({"rotation":[0,0,0,1],"kept":{},"some":[{},"a,",false]})");
}

TEST(JsonWriter, EachStyleHasItsOwnSpelling) {
    const auto text_in = [](JsonStyle style) {
        JsonWriter json(nullptr, style);
        json.value(100'000);
        json.value(Vec3{0.1F, 1e5F, -0.0F});
        json.value(1e-7);
        json.value("\n\"\xED\xA0\x80");
        return std::string(json.text());
    };
    EXPECT_EQ(text_in(JsonStyle::javascript), R"(100000,[0.10000000149011612,100000,0],1e-7,"\n\"\ud800")");
    EXPECT_EQ(text_in(JsonStyle::exact), R"(100000,[0.10000000149011612,100000,-0.0],1e-7,"\n\"\ud800")");
    EXPECT_EQ(text_in(JsonStyle::native), "100000,[0.1,1e+05,-0],1e-07,\"\\u000a\\\"\uFFFD\uFFFD\uFFFD\"");
}

TEST(JsonWriter, InfinityIsZeroOrAFailureThatIsPassedOn) {
    JsonWriter native(nullptr, JsonStyle::native), javascript(nullptr);
    native.value(INFINITY);
    EXPECT_EQ(native.text(), "0");
    EXPECT_TRUE(native.status().ok());
    javascript.value(INFINITY);
    native.value(javascript);
    EXPECT_FALSE(native.status().ok());
}

} // namespace
} // namespace drft::test
