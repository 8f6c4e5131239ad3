#include <drft/bake/export.hpp>
#include <drft/import/import.hpp>

#include "bake/rigs.hpp"
#include "support/folders.hpp"

#include <algorithm>

namespace drft::test {
namespace {

Scene exported(const Asset& asset) {
    MemorySink glb;
    EXPECT_EQ(must(export_glb(asset, glb)).dropped, std::vector<std::string>());
    return must(import_scene("exported.glb", {glb.bytes()}));
}

const SceneNode& node_named(const Scene& scene, std::string_view name) {
    return scene.nodes.at(
        static_cast<std::size_t>(std::ranges::find(scene.nodes, name, &SceneNode::name) - scene.nodes.begin()));
}

void expect_furnished(const Scene& scene) {
    EXPECT_EQ(scene.nodes[0].translation.x, 1e6);
    EXPECT_EQ(scene.cameras.at(0).name, "eye");
    EXPECT_EQ(scene.cameras.at(0).near_plane, 0.5F);
    EXPECT_EQ(scene.lights.at(0).range, 6);
    EXPECT_EQ(scene.skins.at(0).joints.size(), 3U);
    EXPECT_EQ(scene.nodes[scene.skins[0].joints[0]].name, "arm");
    EXPECT_GE(node_named(scene, "crate").mesh, 0);
    EXPECT_EQ(node_named(scene, "crate").mesh, node_named(scene, "other crate").mesh);
    EXPECT_EQ(node_named(scene, "face").extras, R"({"mood":"calm"})");
    const SceneMorphTarget& ninth =
        scene.meshes.at(static_cast<std::size_t>(node_named(scene, "face").mesh)).primitives.at(1).morph_targets.at(8);
    EXPECT_EQ(ninth.name, "i");
    EXPECT_EQ(ninth.positions.at(3).z, 9);
    const std::vector<SceneTrack>& tracks = scene.clips.at(0).tracks;
    ASSERT_EQ(tracks.size(), 2U);
    EXPECT_EQ(tracks[0].interpolation, SceneInterpolation::step);
    EXPECT_EQ(tracks[0].values, (std::vector<float>{0.5F, 0, 0, 0, 0, 0, 0, 0, 1}));
    EXPECT_EQ(scene.nodes[tracks[1].node].name, "hand");
}

TEST(BakeExtensions, AllThatTheyHoldComesBackInAnExport) {
    expect_furnished(exported(Baked(furnished_scene()).asset));
}

TEST(BakeExtensions, FurtherMorphsCostWhatTheyMove) {
    ScenePrimitive face = sheet(20);
    for (std::size_t target = 0; target < 50; ++target) {
        std::vector<Vec3>& deltas = face.morph_targets.emplace_back().positions;
        deltas.resize(face.positions.size());
        for (std::size_t v = target; v < deltas.size(); v += 50) deltas[v] = face.positions[v] + Vec3{0, 0, 1};
    }
    const Baked baked(scene_of({face}), exact);
    EXPECT_LT(baked.file.file().find("xMOR")->size(), 42 * face.positions.size() * sizeof(Vec3) / 20);
    const Scene scene = exported(baked.asset);
    const ScenePrimitive& back = scene.meshes.at(0).primitives.at(0);
    for (std::size_t v = 0; v < back.positions.size(); ++v) {
        const auto source = std::ranges::find(face.positions, back.positions[v]) - face.positions.begin();
        for (std::size_t target = 0; target < 50; ++target)
            ASSERT_EQ(back.morph_targets.at(target).positions.at(v),
                      face.morph_targets[target].positions.at(static_cast<std::size_t>(source)));
    }
}

TEST(BakeExtensions, VersionOneIsReadForEver) {
    expect_furnished(
        exported(must(AssetFile::open(source_path("tests/fixtures/xANM-xMOR-xPLC-1.drft").c_str())).asset()));
}

TEST(BakeExtensions, ADamagedOneIsLeftOutOfAnExport) {
    const Baked baked(furnished_scene());
    for (const ExtensionChunk& chunk : baked.asset.extensions) {
        if (chunk.code == "xSUM") continue; // It holds nothing of the model.
        const Bytes payload = chunk.parts[0];
        for (std::size_t at = 0; at < payload.size(); at += 4) {
            std::vector<std::byte> changed(payload.begin(), payload.end());
            changed[at] = std::byte{0xFF};
            const std::vector<std::byte> cut(changed.begin(), changed.begin() + static_cast<std::ptrdiff_t>(at));
            for (const Bytes& damaged : {Bytes(cut), Bytes(changed)}) {
                std::vector<ExtensionChunk> chunks(baked.asset.extensions.begin(), baked.asset.extensions.end());
                std::ranges::find(chunks, chunk.code, &ExtensionChunk::code)->parts = {&damaged, 1};
                Asset asset = baked.asset;
                asset.extensions = chunks;
                MemorySink glb;
                const ExportReport report = must(export_glb(asset, glb));
                EXPECT_TRUE(damaged.size() == payload.size() || !report.dropped.empty());
            }
        }
    }
}

TEST(BakeExport, ASkinWithNoRigStandsInItsBindPose) {
    const Baked baked(rigged_scene(), exact);
    Asset asset = baked.asset;
    asset.extensions = {};
    asset.nodes.reset();
    expect_posed_as_source(Baked(exported(asset), exact), rigged_scene());
}

TEST(BakeExport, NamesAndExtrasOfMeshesAndMaterialsComeBack) {
    Scene scene = scene_of({cube(), sheet(), sheet(2)});
    scene.materials = {{.name = "wood", .extras = R"({"step":"creak"})"}, {.name = "wood"}};
    scene.meshes[0].primitives[0].material = 1;
    scene.meshes[1] = {.name = "seat", .primitives = {sheet()}, .extras = R"({"loot":3})"};
    scene.meshes[1].primitives[0].material = 0;
    scene.nodes[0].name = scene.meshes[0].name = "crate";
    scene.nodes[1].name = "chair";
    const Scene again = exported(Baked(scene).asset);
    const auto mesh_of = [&](const char* node) {
        return again.meshes.at(static_cast<std::size_t>(node_named(again, node).mesh));
    };
    const auto material_of = [&](const char* node) {
        return again.materials.at(static_cast<std::size_t>(mesh_of(node).primitives[0].material));
    };
    EXPECT_EQ(mesh_of("chair").name + mesh_of("chair").extras, R"(seat{"loot":3})");
    EXPECT_EQ(mesh_of("crate").name + mesh_of("crate").extras, "crate");
    EXPECT_EQ(material_of("chair").extras, R"({"step":"creak"})");
    EXPECT_EQ(material_of("crate").extras, "");
}

TEST(BakeExport, GlassIsTintedByItsColourAndItsVolumeBothWays) {
    Scene scene = scene_of({sheet()});
    scene.nodes[0].scale = {3, 3, 3};
    scene.meshes[0].primitives[0].material = 0;
    scene.materials = {
        {.base_color = {1, 0.5F, 0, 1}, .metallic = 0, .transmission = 1, .transmission_color = {0.25F, 0.5F, 1}}};
    const Baked baked(scene);
    EXPECT_EQ(baked.asset.materials[0].tint, (Vec3{0.25F, 0.25F, 0}));
    EXPECT_TRUE(is_near(Baked(exported(baked.asset)).asset.materials[0].tint, {0.25F, 0.25F, 0}));
}

} // namespace
} // namespace drft::test
