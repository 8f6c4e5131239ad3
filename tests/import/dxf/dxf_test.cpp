#include "import/importing.hpp"

#include <algorithm>

namespace drft::test {
namespace {

/// Block A is a triangle that is 2 along x and 1 along y, colored by block.
Result<Scene> drawing_with(const std::string& entities, const std::string& blocks = "") {
    return import_bytes("a.dxf", replaced("0 SECTION 2 BLOCKS 0 BLOCK 2 A 0 3DFACE 62 0 11 2 22 1 0 ENDBLK " + blocks +
                                              "0 ENDSEC 0 SECTION 2 ENTITIES " + entities + " 0 ENDSEC 0 EOF",
                                          " ", "\n"));
}

Vec4 color_of_layer(const Scene& scene, std::string_view layer) {
    return scene.meshes
        .at(static_cast<std::size_t>(std::ranges::find(scene.meshes, layer, &SceneMesh::name) - scene.meshes.begin()))
        .primitives.at(0)
        .colors.at(0);
}

TEST(Dxf, AnInsertIsScaledThenTurnedThenMoved) {
    EXPECT_TRUE(has_bounds(must(drawing_with("0 INSERT 2 A 50 90")), {{-1, 0, -2}, {0, 0, 0}}));
    EXPECT_TRUE(has_bounds(must(drawing_with("0 INSERT 2 a 10 10 41 2 42 3 50 90")), {{7, 0, -4}, {10, 0, 0}}));
    EXPECT_TRUE(
        has_bounds(must(drawing_with("0 INSERT 2 A 10 10 30 1 210 0 220 0 230 -1")), {{-12, -1, -1}, {-10, -1, 0}}));
    EXPECT_TRUE(has_bounds(must(drawing_with("0 INSERT 2 B 41 2", "0 BLOCK 2 B 10 1 0 INSERT 2 A 10 10 0 ENDBLK ")),
                           {{18, 0, -1}, {22, 0, 0}}));
}

TEST(Dxf, ReadsEachKindOfSurfaceWithItsColor) {
    const Scene scene = must(import_bytes("a", sample("plan.dxf")));
    EXPECT_TRUE(has_bounds(scene, {{0, 0, -5}, {5, 3, 0}}));
    EXPECT_NEAR(measure(scene).area, 6 + 2 + 3 + 0.5, 1e-9);
    EXPECT_EQ(scene.meshes.size(), 4U);
    EXPECT_EQ(color_of_layer(scene, "0"), (Vec4{0, 0, 1, 1})) << "from the layer of its insert";
    EXPECT_EQ(color_of_layer(scene, "Roof"), import_detail::linear_color(0xFF7F00FFU));
    EXPECT_EQ(color_of_layer(scene, "Sign"), (Vec4{1, 0, 1, 1}));
    EXPECT_TRUE(contains(notes_of(scene), "\"Notes\", which is off"));
    EXPECT_EQ(color_of_layer(must(drawing_with("0 INSERT 2 A 62 2")), "0"), (Vec4{1, 1, 0, 1}));
    sweep_truncations("plan.dxf", sample("plan.dxf"));
}

TEST(Dxf, LinesAndPointsAreKept) {
    const Scene scene =
        must(drawing_with("0 LINE 62 1 11 2 0 LWPOLYLINE 70 1 38 3 230 -1 10 1 20 0 10 1 20 1 42 1 10 0 20 1 0 "
                          "POLYLINE 70 8 0 VERTEX 30 4 "
                          "0 VERTEX 70 16 30 9 0 VERTEX 30 5 0 SEQEND 0 POINT 10 7 0 POINT 8 DEFPOINTS 10 8"));
    ASSERT_EQ(scene.meshes.size(), 1U);
    const ScenePrimitive& lines = scene.meshes[0].lines.at(0);
    EXPECT_EQ(lines.positions, (std::vector<Vec3>{{0, 0, 0},
                                                  {2, 0, 0},
                                                  {-1, 0, -3},
                                                  {-1, 1, -3},
                                                  {-1, 1, -3},
                                                  {0, 1, -3},
                                                  {0, 1, -3},
                                                  {-1, 0, -3},
                                                  {0, 0, 4},
                                                  {0, 0, 5}}));
    EXPECT_EQ(lines.colors.at(1), (Vec4{1, 0, 0, 1}));
    EXPECT_EQ(scene.meshes[0].points.at(0).positions, (std::vector<Vec3>{{7, 0, 0}}));
    EXPECT_TRUE(contains(notes_of(scene), "arcs of a polyline"));
    EXPECT_TRUE(fails(drawing_with("0 LINE 11 inf"), ErrorCode::malformed, "infinite"));
}

TEST(Dxf, ReadsBinaryFilesOfEitherCodeWidth) {
    for (const std::size_t width : {1U, 2U}) {
        const auto code = [&](int number) { return raw(number).substr(0, width); };
        const auto text = [&](int number, const char* value) { return code(number) + value + '\0'; };
        const std::string file = std::string("AutoCAD Binary DXF\r\n\x1A") + '\0' + text(0, "SECTION") +
                                 text(2, "ENTITIES") + text(0, "3DFACE") + code(62) + raw(std::int16_t{1}) + code(11) +
                                 raw(2.5) + code(32) + raw(1.0) + text(0, "ENDSEC") + text(0, "EOF");
        const Scene scene = must(import_bytes("a", file));
        EXPECT_TRUE(has_bounds(scene, {{0, 0, 0}, {2.5, 1, 0}}));
        EXPECT_EQ(color_of_layer(scene, "0"), (Vec4{1, 0, 0, 1}));
        sweep_truncations("a.dxf", file);
    }
}

TEST(Dxf, FaultsAreNamed) {
    EXPECT_TRUE(fails(drawing_with("0 3DFACE 10 wide"), ErrorCode::malformed, "line 28: expected a number"));
    EXPECT_TRUE(
        fails(drawing_with("0 INSERT 2 B", "0 BLOCK 2 B 0 INSERT 2 B 0 ENDBLK "), ErrorCode::limit_exceeded, "itself"));
    EXPECT_TRUE(fails(drawing_with("0 INSERT 2 A 70 2000000000 71 2000000000"), ErrorCode::limit_exceeded,
                      "max_decoded_bytes"));
    EXPECT_TRUE(fails(drawing_with("0 POLYLINE 70 64 0 VERTEX 70 128 71 4"), ErrorCode::malformed, "vertex 4"));
    EXPECT_TRUE(fails(import_bytes("a.dxf", sample("plan.dxf").substr(0, sample("plan.dxf").find("MESH"))),
                      ErrorCode::malformed, "stops short"));
}

TEST(Dxf, SurveyFeetAreConverted) {
    const std::string file =
        "0 SECTION 2 HEADER 9 $INSUNITS 70 21 0 ENDSEC 0 SECTION 2 ENTITIES 0 3DFACE 11 3937 22 3937 0 ENDSEC 0 EOF";
    EXPECT_TRUE(has_bounds(must(import_bytes("a.dxf", replaced(file, " ", "\n"))), {{0, 0, -1200}, {1200, 0, 0}}));
}

} // namespace
} // namespace drft::test
