#include "import/importing.hpp"

namespace drft::test {
namespace {

TEST(ThreeMf, ReadsComponentsColorsAndTextures) {
    const std::string package = package_of(sample("parts.model"), {{"3D/logo.png", "logo"}});
    const Scene scene = must(import_bytes("a.3mf", package));
    EXPECT_EQ(measure(scene).triangles, 6U);
    EXPECT_TRUE(has_bounds(scene, {{0, 0, -3}, {1, 2.005, 0}}));
    ASSERT_EQ(scene.meshes.size(), 1U);
    const std::vector<ScenePrimitive>& primitives = scene.meshes[0].primitives;
    EXPECT_EQ(scene.materials.at(0).base_color, (Vec4{0, 0, 1, 128.0F / 255}));
    EXPECT_NEAR(primitives.at(1).colors.at(1).y, 0.5029, 1e-4);
    EXPECT_EQ(primitives.at(2).uv_sets.at(0).at(2), (Vec2{0.5F, 0.75F}));
    EXPECT_EQ(scene.materials.at(2).base_color_map, (SceneTexture{.image = 0, .wrap_u = SceneWrap::clamp}));
    const Scene kept = must(import_bytes("a.zip", package, {.keep_units = true}));
    EXPECT_EQ(kept.metres_per_unit, 0.01);
    EXPECT_TRUE(has_bounds(kept, {{0, 0, -300}, {100, 200.5, 0}}));
}

TEST(ThreeMf, ReadsSeveralPartsAndRefusesEndlessComponents) {
    const auto model = [](const std::string& objects) {
        return "<model unit='centimeter'><resources>" + objects +
               "</resources><build><item objectid='1'/></build></model>";
    };
    const auto object = [](int id, const std::string& components) {
        return "<object id='" + std::to_string(id) + "'><components>" + components + "</components></object>";
    };
    const std::string split = package_of(model(object(1, "<component p:path='/3D/b.model' objectid='6'/>")),
                                         {{"3D/b.model", sample("parts.model")}});
    EXPECT_TRUE(has_bounds(must(import_bytes("a.3mf", split)), {{0, 0, -3}, {1, 2.005, 0}}));
    EXPECT_TRUE(fails(import_bytes("a.3mf", package_of(model(object(1, "<component objectid='1'/>")))),
                      ErrorCode::malformed, "itself"));
    std::string doubling;
    for (int id = 1; id < 100; ++id)
        doubling +=
            object(id, replaced("<component objectid='N'/><component objectid='N'/>", "N", std::to_string(id + 1)));
    EXPECT_TRUE(fails(import_bytes("a.3mf", package_of(model(doubling + object(100, "")))), ErrorCode::limit_exceeded,
                      "max_decoded_bytes"));
}

TEST(ThreeMf, RefusesARequiredExtensionThatItDoesNotKnow) {
    const auto requiring = [](const std::string& name) {
        return import_bytes("a.3mf", package_of(replaced(sample("parts.model"), "<model ",
                                                         "<model xmlns:q='http://schemas.3mf.io/" + name +
                                                             "/2023/07' requiredextensions='q' ")));
    };
    EXPECT_TRUE(requiring("production"));
    EXPECT_TRUE(fails(requiring("displacement"), ErrorCode::unsupported, "3mf.io/displacement/2023/07"));
}

TEST(ThreeMf, ASlicersPaintIsListedAsDropped) {
    const std::string painted = replaced(sample("parts.model"), "<triangle ", "<triangle paint_color='4' ");
    EXPECT_TRUE(contains(notes_of(must(import_bytes("a.3mf", package_of(painted, {})))), "painted"));
}

} // namespace
} // namespace drft::test
