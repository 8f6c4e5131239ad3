#include "import/importing.hpp"

#include <algorithm>
#include <cmath>

namespace drft::test {
namespace {

TEST(Usd, ComposesTheSameStageFromTextAndFromACrate) {
    std::vector<std::uint64_t> digests;
    for (const std::string name : {"yard.usda", "yard.usdc"}) {
        SCOPED_TRACE(name);
        const Scene scene = must(import_bytes("a.usdz", zip_of({{name, sample(name)}, {"paint.png", "paint"}})));
        digests.push_back(measure(scene).digest);
        EXPECT_EQ(measure(scene).triangles, 2 + 2 + 2 * 12 + 1U);
        EXPECT_TRUE(has_bounds(scene, {{-1, -0.25, -3}, {9.75, 4, 0.25}}));
        const std::vector<ScenePrimitive>& tile = scene.meshes.at(0).primitives;
        EXPECT_EQ(scene.meshes.size(), 3U);
        EXPECT_EQ(tile.at(0).colors.at(0), (Vec4{1, 0.5F, 0, 1}));
        EXPECT_EQ(tile.at(1).uv_sets.at(0), (std::vector<Vec2>{{0, 1}, {1, 0.75F}, {0, 1}}));
        const SceneMaterial& paint = scene.materials.at(static_cast<std::size_t>(tile[1].material));
        EXPECT_EQ(paint.metallic, 0.25F);
        EXPECT_EQ(paint.roughness_map, (SceneTexture{.image = 0, .channel = 1}));
        EXPECT_EQ(scene.meshes[2].primitives.at(0).positions.at(1), (Vec3{0, 0, 1}));
        const SceneTrack& turn = scene.clips.at(0).tracks.at(1);
        EXPECT_EQ(turn.times.size(), 5U);
        EXPECT_FLOAT_EQ(turn.times.back(), 1.4F);
        EXPECT_NEAR(std::abs(turn.values.at(6)), 1, 1e-6);
        EXPECT_EQ(std::ranges::count(scene.notes, SceneNoteKind::dropped, &SceneNote::kind), 0) << notes_of(scene);
        sweep_truncations(name, sample(name), 5);
    }
    EXPECT_EQ(digests[0], digests[1]);
}

TEST(Usd, FollowsOtherFilesAndRefusesCircles) {
    const std::string cube = "#usda 1.0\n(defaultPrim = \"c\")\ndef Cube \"c\" { double size = 100 }";
    const Scene scene = must(import_bytes(
        "a.usdz",
        zip_of({{"a.usda", "#usda 1.0\n(subLayers = [@b.usda@])\nover \"x\" { double size = 400 }"},
                {"b.usda",
                 "#usda 1.0\ndef \"x\" (payload = @parts/c.usda@) {}\ndef \"y\" (references = @absent.usda@) {}"},
                {"parts/c.usda", cube}})));
    EXPECT_TRUE(has_bounds(scene, {{-2, -2, -2}, {2, 2, 2}}));
    EXPECT_TRUE(contains(notes_of(scene), "absent.usda"));
    EXPECT_TRUE(
        fails(import_bytes("a.usda", "#usda 1.0\ndef \"a\" (references = </a>) {}"), ErrorCode::malformed, "circle"));
    EXPECT_TRUE(fails(import_bytes("a.usda", "#usda 1.0\ndef \"a\" { def \"b\" (references = </a>) {} }"),
                      ErrorCode::limit_exceeded, "ancestors"));
    EXPECT_TRUE(fails(import_bytes("a.usda", "#usda 1.0\n\ndef Mesh \"a\" { int[] x = [1, two] }"),
                      ErrorCode::malformed, "line 3"));
}

/// QUAD stands for the attributes of a unit square.
Scene stage_of(const std::string& text, Entries others = {}) {
    const char* quad = "int[] faceVertexCounts = [4]\nint[] faceVertexIndices = [0,1,2,3]\npoint3f[] points = "
                       "[(0,0,0),(1,0,0),(1,1,0),(0,1,0)]\n";
    others.insert(others.begin(), {"a.usda", text.starts_with('(') ? text : "(metersPerUnit = 1)\n" + text});
    for (auto& [name, contents] : others) contents = "#usda 1.0\n" + replaced(contents, "QUAD", quad);
    return must(import_bytes("a.usdz", zip_of(others)));
}

TEST(Usd, BindingsGoByStrengthAndByCollection) {
    const auto bound = [](const std::string& above, const std::string& own) {
        const Scene scene = stage_of(R"(def Material "red" {} def Material "blue" {} def Xform "w" {)" + above +
                                     R"( def Xform "x" { def Mesh "m" { QUAD )" + own + "}}}");
        return scene.materials.at(0).name;
    };
    const std::string
        blue = "rel material:binding = </blue>",
        collection =
            "rel collection:c:includes = </w/x>\nrel material:binding:collection:c = [</w.collection:c>, </red>]\n";
    EXPECT_EQ(bound("rel material:binding = </red>", blue), "blue");
    EXPECT_EQ(bound(R"(rel material:binding = </red> (bindMaterialAs = "strongerThanDescendants"))", blue), "red");
    EXPECT_EQ(bound(collection + blue, ""), "red");
    EXPECT_EQ(bound(collection + "rel collection:c:excludes = </w/x/m>\n" + blue, ""), "blue");
    EXPECT_EQ(bound(collection + R"(token collection:c:expansionRule = "explicitOnly")", ""), "");
}

TEST(Usd, PrimvarsAreInheritedAndMayBeWide) {
    const Scene scene = stage_of(R"(class Mesh "q" { QUAD
            texCoord3f[] primvars:st = [(0,0,9),(1,0,9),(1,1,9),(0,1,9)] (interpolation = "vertex") }
        def "a" { color3f[] primvars:displayColor = [(1,0,0)] def "m" (references = </q>) {} }
        def "b" { color4f[] primvars:displayColor = [(0,0,0,1),(0,1,0,1)] int[] primvars:displayColor:indices = [1] def "m" (references = </q>) {} })");
    EXPECT_EQ(scene.meshes.at(0).primitives.at(0).colors.at(3), (Vec4{1, 0, 0, 1}));
    EXPECT_EQ(scene.meshes.at(1).primitives.at(0).colors.at(3), (Vec4{0, 1, 0, 1}));
    EXPECT_EQ(scene.meshes[0].primitives[0].uv_sets.at(0), (std::vector<Vec2>{{0, 1}, {1, 1}, {1, 0}, {0, 0}}));
}

TEST(Usd, ATexturesBiasIsKept) {
    const SceneMaterial material = stage_of(R"(def Mesh "m" { QUAD rel material:binding = </M> }
        def Material "M" { token outputs:surface.connect = </M/s.outputs:surface>
            def Shader "s" { token info:id = "UsdPreviewSurface"
                float inputs:roughness.connect = </M/t.outputs:g>
                normal3f inputs:normal.connect = </M/t.outputs:rgb> }
            def Shader "t" { token info:id = "UsdUVTexture" asset inputs:file = @t.png@
                float4 inputs:scale = (2,-2,2,1) float4 inputs:bias = (-1,1,-1,0) } })",
                                            {{"t.png", ""}})
                                       .materials.at(0);
    EXPECT_EQ(material.roughness, 1);
    EXPECT_EQ(material.roughness_map,
              (SceneTexture{.image = 0, .channel = 1, .gain = {2, -2, 2, 1}, .bias = {-1, 1, -1, 0}}));
    EXPECT_EQ(material.normal_map, (SceneTexture{.image = 0, .gain = {1, -1, 1, 1}, .bias = {0, 1, 0, 0}}));
}

TEST(Usd, ArcsHaveTheirStrengthsAndListEdits) {
    const auto size = [](const std::string& text) {
        const Scene scene = stage_of("(metersPerUnit = 1 subLayers = [@weak.usda@])\n" + text,
                                     {{"weak.usda", R"(over "c" (prepend references = @four.usda@) {})"},
                                      {"two.usda", R"(def Cube "c" { double size = 2 })"},
                                      {"four.usda", R"(def Cube "c" (inherits = </_class_c>) { double size = 4 })"},
                                      {"bare.usda", R"(def Cube "c" {})"},
                                      {"eight.usda", R"(def Cube "c" { double size = 8 })"}});
        return extent(measure(scene).bounds).x;
    };
    EXPECT_EQ(size(R"(def "c" (prepend references = @eight.usda@) {})"), 8);
    EXPECT_EQ(size(R"(def "c" (append references = @eight.usda@) {})"), 4);
    EXPECT_EQ(size(R"(def "c" (references = @bare.usda@) {})"), 2);
    EXPECT_EQ(size(R"(def "c" (payload = @eight.usda@ references = @two.usda@) {})"), 2);
    EXPECT_EQ(size(R"(def "c" (payload = @eight.usda@ delete references = @four.usda@) {})"), 8);
    EXPECT_EQ(size(R"(class "_class_c" { double size = 6 } def "c" {})"), 6);
    EXPECT_EQ(size(R"(class "_class_c" { double size = 6 } def "c" { double size = 7 })"), 7);
}

TEST(Usd, InstancesMoveAndMayBeInactive) {
    const Scene scene = stage_of(R"(def PointInstancer "i" (inactiveIds = [20]) { rel prototypes = </i/m>
        int[] protoIndices = [0,0] int64[] ids = [20,21]
        point3f[] positions.timeSamples = {0: [(0,0,0),(5,0,0)], 24: [(0,9,0),(5,9,0)]}
        def Mesh "m" { QUAD } })");
    EXPECT_TRUE(has_bounds(scene, {{5, 0, 0}, {6, 1, 0}}));
    EXPECT_EQ(scene.clips.at(0).tracks.at(0).values, (std::vector<float>{5, 0, 0, 5, 9, 0}));
}

TEST(Usd, SplinesAreSampled) {
    const Scene scene = stage_of(R"(def Mesh "m" { QUAD token[] xformOpOrder = ["xformOp:translateX"]
        double xformOp:translateX.spline = { bezier, post: held,
            0: 5; post linear, 24: 9; post curve (8, 0), 48: 1; pre (8, 0); post held; { string note = "a" }, 72: 3, } })");
    EXPECT_TRUE(has_bounds(scene, {{5, 0, 0}, {6, 1, 0}}));
    const SceneTrack& track = scene.clips.at(0).tracks.at(0);
    for (const auto& [seconds, x] : {std::pair(1.0F, 9.0F), {1.25F, 7.75F}, {2.9999F, 1.0F}, {3.0F, 3.0F}})
        EXPECT_FLOAT_EQ(track.values.at(3 * static_cast<std::size_t>(std::ranges::upper_bound(track.times, seconds) -
                                                                     track.times.begin() - 1)),
                        x);
}

TEST(Usd, SimpleShapesHaveTheirSizesAndVolumes) {
    constexpr double circle = 3.14159265;
    const std::tuple<const char*, DVec3, double> shapes[] = {
        {R"(Sphere "s" { double radius = 2 })", {2, 2, 2}, 32 * circle / 3},
        {R"(Cylinder "s" { double height = 6 })", {1, 1, 3}, 6 * circle},
        {R"(Cone "s" { token axis = "Y" double height = 3 })", {1, 1.5, 1}, circle},
        {R"(Capsule "s" { token axis = "X" })", {1, 0.5, 0.5}, circle / 4 + circle / 6},
        {R"(Plane "s" { token axis = "Y" double width = 4 })", {2, 0, 1}, 0}};
    for (const auto& [text, half, volume] : shapes) {
        const Scene scene = stage_of(std::string("def ") + text);
        EXPECT_TRUE(has_bounds(scene, {-half, half})) << text;
        EXPECT_NEAR(measure(scene).volume, volume, 0.02 * volume) << text;
    }
}

} // namespace
} // namespace drft::test
