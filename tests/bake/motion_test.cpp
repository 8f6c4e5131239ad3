#include <drft/bake/export.hpp>
#include <drft/import/import.hpp>

#include "bake/baked.hpp"
#include "support/folders.hpp"

#include <algorithm>

namespace drft::test {
namespace {

using namespace bake_detail;

const DMat4 z_up_in_centimetres = {{0.01, 0, 0, 0, 0, 0, -0.01, 0, 0, 0.01, 0, 0, 0, 0, 0, 1}};

/// A sheet whose top edge follows "hand" and whose bottom edge follows "arm". The skin lists the child first.
Scene rigged_scene() {
    ScenePrimitive primitive = sheet();
    primitive.influences = 4;
    primitive.joints = {0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0};
    primitive.weights = {1, 0, 0, 0, 2, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0};
    Scene scene = scene_of({primitive});
    scene.nodes[0] = {.translation = {50, 50, 50}, .mesh = 0, .skin = 0};
    scene.nodes.push_back({.name = "rig", .translation = {1, 2, 3}, .rotation = {0, 0.6, 0, 0.8}, .scale = {2, 2, 2}});
    scene.nodes.push_back({.name = "arm", .parent = 1, .translation = {0, 1, 0}});
    scene.nodes.push_back({.name = "hand", .parent = 2, .translation = {0, 1, 0}});
    scene.skins.push_back({.joints = {3, 2},
                           .inverse_binds = {compose(DVec3{0, -2, 0}, DQuat(), DVec3{1, 1, 1}),
                                             compose(DVec3{0, -1, 0}, DQuat(), DVec3{1, 1, 1})}});
    return scene;
}

/// Of the first node's mesh by glTF's rule, where each vertex has one joint.
DAabb skinned_bounds(const Scene& scene) {
    const std::vector<DMat4> world = world_transforms(scene);
    const ScenePrimitive& primitive = scene.meshes[0].primitives[0];
    DAabb box;
    for (const SceneSkin& skin : scene.skins)
        for (std::size_t i = 0; i < primitive.joints.size(); ++i)
            if (const std::size_t joint = primitive.joints[i]; primitive.weights[i] > 0)
                box = merge(box, transform_point(world[skin.joints[joint]] * skin.inverse_binds[joint],
                                                 to_double(primitive.positions[i / 4])));
    return box;
}

void expect_posed_as_source(const Baked& baked, const Scene& scene) {
    EXPECT_TRUE(is_near(bounds_of(baked.corners()).min, skinned_bounds(scene).min));
    EXPECT_TRUE(is_near(bounds_of(baked.corners()).max, skinned_bounds(scene).max));
}

Vec3 play(const Track& track, float time) {
    const auto after = static_cast<std::size_t>(std::ranges::upper_bound(track.times, time) - track.times.begin());
    const auto key = [&](std::size_t i) {
        return Vec3{track.values[3 * i], track.values[3 * i + 1], track.values[3 * i + 2]};
    };
    if (after == 0 || after == track.times.size()) return key(after == 0 ? 0 : after - 1);
    return key(after - 1) + (key(after) - key(after - 1)) *
                                ((time - track.times[after - 1]) / (track.times[after] - track.times[after - 1]));
}

TEST(BakeSkins, AncestorsAndTheUpAxisFoldIntoTheRootJoint) {
    Scene scene = rigged_scene();
    scene.root_transform = z_up_in_centimetres;
    scene.clips.push_back({"wave", {{.node = 2, .times = {0, 2}, .values = {0, 1, 0, 5, 1, 0}}}});
    const Baked baked(scene, exact);
    const Skin& skin = baked.asset.skins[0];
    ASSERT_EQ(skin.joints.size(), 2U);
    EXPECT_EQ(skin.joints[0].name, "arm");
    EXPECT_EQ(skin.joints[1].parent, 0);
    expect_posed_as_source(baked, scene);
    EXPECT_TRUE(is_near(to_double(baked.asset.head.bounds.max), skinned_bounds(scene).max))
        << "drawn right without the skin";
    EXPECT_TRUE(baked.has_note(SceneNoteKind::warning, "did not sum to 1"));
    EXPECT_EQ((*baked.asset.nodes)[0].mesh, -1);

    const Clip& clip = baked.asset.clips[0];
    EXPECT_EQ(clip.duration, 2);
    ASSERT_EQ(clip.tracks.size(), 6U);
    EXPECT_TRUE(
        is_near(to_double(play(clip.tracks[0], 2)), transform_point(world_transforms(scene)[1], DVec3{5, 1, 0})));
    EXPECT_TRUE(is_near(play(clip.tracks[2], 1), {0.02F, 0.02F, 0.02F}));
    EXPECT_EQ(play(clip.tracks[3], 1), (Vec3{0, 1, 0}));
}

TEST(BakeSkins, AnAncestorThatCannotFoldBecomesAJoint) {
    Scene scene = rigged_scene();
    scene.nodes[1].scale = {1, -2, 3};
    scene.nodes[3].rotation = {0.6, 0, 0, 0.8};
    const Baked baked(scene, exact);
    EXPECT_EQ(baked.asset.skins[0].joints[0].name, "rig");
    expect_posed_as_source(baked, scene);
    ASSERT_EQ(baked.asset.clips.size(), 1U);
    EXPECT_EQ(baked.asset.clips[0].name, "rest");
}

TEST(BakeSkins, EightInfluencesAreStoredHeaviestFirst) {
    Scene scene = rigged_scene();
    ScenePrimitive& primitive = scene.meshes[0].primitives[0];
    primitive.influences = 8;
    primitive.joints.assign(32, 0);
    primitive.weights.clear();
    for (int i = 0; i < 32; ++i)
        primitive.weights.push_back(static_cast<float>(i % 8 < 6 ? 1 << i % 8 : 0) + (i % 8 == 6 ? 1.0F : 0.0F));
    const Baked baked(scene, exact);
    EXPECT_EQ(baked.mesh(0).weights[0], (Vec4{0.5F, 0.25F, 0.125F, 0.0625F}));
    EXPECT_EQ(baked.mesh(0).weights2[0], (Vec4{0.03125F, 0.015625F, 0.015625F, 0}));
    EXPECT_EQ(baked.mesh(0).joints2[0], (Vec4{1, 1, 1, 0}));
}

Scene two_skin_scene() {
    Scene scene = rigged_scene();
    scene.skins.push_back(scene.skins[0]);
    scene.skins[1].inverse_binds[0].m[12] = 7;
    scene.nodes.push_back({.mesh = 0, .skin = 1});
    return scene;
}

TEST(BakeSkins, SeveralSkinsBecomeOne) {
    const Baked baked(two_skin_scene(), exact);
    ASSERT_EQ(baked.asset.skins.size(), 1U);
    EXPECT_EQ(baked.asset.skins[0].joints.size(), 3U);
    EXPECT_EQ(baked.records<RigRecord>().at(0).meshes.at(1).node, 4U);
    expect_posed_as_source(baked, two_skin_scene());
}

TEST(BakeClips, StepsAndCubicsPlayTrueWithLinearKeys) {
    Scene scene = rigged_scene();
    scene.clips.push_back(
        {"mixed",
         {{3,
           SceneProperty::translation,
           SceneInterpolation::cubic,
           {1, 3},
           {9, 9, 9, 0, 0, 0, 0, 2, 0, 0, -2, 0, 1, 0, 0, 9, 9, 9}},
          {3, SceneProperty::scale, SceneInterpolation::step, {0, 1, 2}, {1, 1, 1, 2, 2, 2, 5, 5, 5}}}});
    const Baked baked(scene);
    const std::span<const Track> tracks = baked.asset.clips[0].tracks;
    for (int i = 0; i <= 100; ++i) {
        const float t = static_cast<float>(i) / 100;
        ASSERT_TRUE(is_near(play(tracks[3], 1 + 2 * t), {t * t * (3 - 2 * t), 4 * t * (1 - t), 0}, 3e-4));
    }
    EXPECT_EQ(play(tracks[5], 0.9999F).x, 1);
    EXPECT_EQ(play(tracks[5], 1).x, 2);
    EXPECT_EQ(play(tracks[5], 1.9999F).x, 2);
    EXPECT_EQ(baked.records<ClipRecord>().at(0).tracks.at(0).values, scene.clips[0].tracks[0].values);
}

/// Has something for every extension chunk of the baker's.
Scene furnished_scene() {
    Scene scene = two_skin_scene();
    ScenePrimitive face = sheet();
    for (int i = 0; i < 9; ++i)
        face.morph_targets.push_back(
            {std::string(1, static_cast<char>('a' + i)), std::vector<Vec3>(4, {0, 0, static_cast<float>(i + 1)})});
    scene.meshes.push_back({.primitives = {face, face}, .morph_weights = {0.5F}});
    scene.meshes.push_back({.primitives = {cube()}});
    scene.nodes.push_back({.name = "face", .scale = {1, 1, 2}, .mesh = 1, .extras = R"({"mood":"calm"})"});
    scene.nodes.push_back({.name = "crate", .translation = {4, 0, 0}, .mesh = 2});
    scene.nodes.push_back({.name = "other crate", .translation = {8, 0, 0}, .mesh = 2, .extras = "7"});
    scene.nodes.push_back({.translation = {0, 5, 0}, .rotation = {-0.6, 0, 0, 0.8}, .light = 0, .camera = 0});
    scene.lights.push_back({.name = "torch", .kind = SceneLightKind::spot, .range = 6});
    scene.cameras.push_back({.name = "eye", .vertical_fov = 1, .near_plane = 0.5F});
    scene.clips.push_back(
        {"act",
         {{5, SceneProperty::morph_weights, SceneInterpolation::step, {1}, {1, 0, 0, 0, 0, 0, 0, 0, 1}},
          {3, SceneProperty::scale, SceneInterpolation::linear, {0, 1}, {1, 1, 1, 2, 2, 2}}}});
    scene.origin = {1e6, 0, 0};
    return scene;
}

TEST(BakeMorphs, DeltasFollowTheNodeAndRestingWeightsAreApplied) {
    const Baked baked(furnished_scene(), exact);
    const AssetMesh& face = baked.asset.meshes[2];
    EXPECT_EQ(face.arrays.positions[0].z, 1);
    ASSERT_EQ(face.morph.target_count, 8U);
    EXPECT_EQ(face.morph.deltas[8 + 2].z, 6);
    EXPECT_TRUE(baked.has_note(SceneNoteKind::warning, "8 morph targets"));
}

TEST(BakeHierarchy, LightsExtrasAndFurtherPrimitives) {
    const Baked baked(furnished_scene());
    const Light& light = baked.asset.lights[0];
    EXPECT_EQ(light.name, "torch");
    EXPECT_EQ(light.kind, LightKind::spot);
    EXPECT_TRUE(is_near(light.direction, {0, -0.96F, -0.28F}));
    EXPECT_EQ(baked.asset.nodes->back().name, "face#3");
    EXPECT_EQ(baked.asset.nodes->back().parent, 5);
    EXPECT_EQ(
        baked.asset.entities->json,
        R"({"version":1,"schemas":{},"entities":[{"components":{"node":{"index":5,"name":"face"},"extras":{"mood":"calm"}}},)"
        R"({"components":{"node":{"index":7,"name":"other crate"},"extras":{"value":7}}}]})");
}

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

TEST(BakeExtensions, VersionOneIsReadForEver) {
    expect_furnished(
        exported(must(AssetFile::open(source_path("tests/fixtures/xANM-xMOR-xPLC-1.drft").c_str())).asset()));
}

TEST(BakeExtensions, ADamagedOneIsLeftOutOfAnExport) {
    const Baked baked(furnished_scene());
    for (const ExtensionChunk& chunk : baked.asset.extensions) {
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

} // namespace
} // namespace drft::test
