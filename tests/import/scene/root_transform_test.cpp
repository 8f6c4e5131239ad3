#include "import/importing.hpp"

namespace drft::test {
namespace {

TEST(RootTransform, AFarModelMovesToARoundOrigin) {
    const Scene scene = must(import_bytes(
        "a.obj", "v 500001.25 7 4100000.001\nv 500003.25 7 4100000.001\nv 500001.25 9 4100000.002\nf 1 2 3\n"));
    EXPECT_EQ(scene.origin, (DVec3{500'000, 10, 4'100'000}));
    EXPECT_TRUE(has_bounds(scene, {{1.25, -3, 0.001}, {3.25, -1, 0.002}}));
    EXPECT_TRUE(contains(notes_of(scene), "(500000, 10, 4100000)"));
    // Nothing moves where f32 is exact.
    EXPECT_EQ(must(import_bytes("a.obj", "v 500000 0 0\nv 500001 0 0\nv 500000 1 0\nf 1 2 3\n")).origin, DVec3{});
}

TEST(RootTransform, AVertexThatNoFaceUsesDoesNotHoldTheOrigin) {
    const std::string points = "0 0 0\n500000.001 0 0\n500002.001 0 0\n500000.001 2 0\n";
    const std::string model =
        "<model unit='meter'><resources><object id='1'><mesh><vertices><vertex x='0' y='0' z='0'/>"
        "<vertex x='500000.001' y='0' z='0'/><vertex x='500002.001' y='0' z='0'/><vertex x='500000.001' y='2' z='0'/>"
        "</vertices><triangles><triangle v1='1' v2='2' v3='3'/></triangles></mesh></object></resources>"
        "<build><item objectid='1'/></build></model>";
    for (const std::string& file :
         {replaced("\n" + points + "\rf 2 3 4", "\n5", "\nv 5").insert(1, "v "), package_of(model),
          "ply\nformat ascii 1.0\nelement vertex 4\nproperty double x\nproperty double y\nproperty double z\n"
          "element face 1\nproperty list int int vertex_indices\nend_header\n" +
              points + "3 1 2 3"})
        EXPECT_TRUE(has_bounds(must(import_bytes("a", file, {.up = UpAxis::y})), {{0.001, 0, 0}, {2.001, 2, 0}}));
}

TEST(RootTransform, EachUpAxisTurnsToPlusY) {
    const std::pair<const char*, DVec3> turns[] = {{"Y", {1, 2, 3}},    {"+z", {1, 3, -2}}, {"-Z", {1, -3, 2}},
                                                   {"-y", {1, -2, -3}}, {"x", {-2, 1, 3}},  {"-x", {2, -1, 3}}};
    for (const auto& [name, wanted] : turns)
        EXPECT_TRUE(
            has_bounds(must(import_bytes("a.obj", "v 1 2 3\nf 1 1 1", {.up = parse_up_axis(name)})), {wanted, wanted}))
            << name;
    EXPECT_FALSE(parse_up_axis("w"));
}

} // namespace
} // namespace drft::test
