#include "import/importing.hpp"

namespace drft::test {
namespace {

TEST(Stl, BinaryAndTextAgreeWhateverTheHeaderSays) {
    const Scene text = must(import_bytes("a.stl", sample("wedge.stl")));
    EXPECT_TRUE(has_bounds(text, {{0, 0, -0.5}, {1.5, 2.5, 0}}));
    EXPECT_EQ(text.materials.at(0).base_color, (Vec4{0.8F, 0.8F, 0.82F, 1}));
    for (const std::string& file :
         {binary_wedge("solid wedge"), binary_wedge("ply"), binary_wedge("").replace(80, 1, 1, '\0'),
          binary_wedge("solid") + "\r\n", replaced(sample("wedge.stl"), "\n", " ")})
        EXPECT_EQ(measure(must(import_bytes("a.stl", file))).digest, measure(text).digest);
    const auto color = [](const std::string& file) {
        return must(import_bytes("a.stl", file)).meshes[0].primitives[0].colors.at(5);
    };
    EXPECT_EQ(color(binary_wedge("", 0x801F)), (Vec4{0, 0, 1, 1}));
    EXPECT_EQ(color(binary_wedge("COLOR=\xFF\xFF\xFF\xFF", 0x001F)), (Vec4{1, 0, 0, 1}));
}

TEST(Stl, TheHeadersColorHoldsWhereFacetsHaveNone) {
    for (const int spare : {0x8000, 0xFFFF, 0}) {
        const Scene scene = must(import_bytes(
            "a.stl", binary_wedge(std::string("STLB COLOR=\xFF\0\0\xFF", 15), static_cast<std::uint16_t>(spare))));
        EXPECT_EQ(scene.materials.at(0).base_color, (Vec4{1, 0, 0, 1}));
        EXPECT_TRUE(scene.meshes.at(0).primitives.at(0).colors.empty());
    }
}

} // namespace
} // namespace drft::test
