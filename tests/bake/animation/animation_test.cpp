#include "bake/rigs.hpp"

#include <algorithm>

namespace drft::test {
namespace {

const DMat4 z_up_in_centimetres = {{0.01, 0, 0, 0, 0, 0, -0.01, 0, 0, 0.01, 0, 0, 0, 0, 0, 1}};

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

TEST(BakeSkins, SeveralSkinsBecomeOne) {
    const Baked baked(two_skin_scene(), exact);
    ASSERT_EQ(baked.asset.skins.size(), 1U);
    EXPECT_EQ(baked.asset.skins[0].joints.size(), 3U);
    EXPECT_EQ(to_vector(baked.records<format_detail::RigRecord>().at(0).meshes).at(1).node, 4U);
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
    EXPECT_EQ(baked.first_node_track_values(), scene.clips[0].tracks[0].values);
}

TEST(BakeMorphs, DeltasFollowTheNodeAndRestingWeightsAreApplied) {
    const Baked baked(furnished_scene(), exact);
    const AssetMesh& face = baked.asset.meshes[2];
    EXPECT_EQ(face.arrays.positions[0].z, 1);
    ASSERT_EQ(face.morph.target_count, 8U);
    EXPECT_EQ(face.morph.deltas[8 + 2].z, 6);
    EXPECT_TRUE(baked.has_note(SceneNoteKind::warning, "8 morph targets"));
}

} // namespace
} // namespace drft::test
