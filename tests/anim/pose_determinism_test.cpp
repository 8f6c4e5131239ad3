#include "base/internal/hash.hpp"
#include "support/check.hpp"
#include "support/counting_allocator.hpp"
#include "support/near.hpp"

#include <drft/anim/clip.hpp>
#include <drft/anim/rig.hpp>
#include <drft/format/mesh_builder.hpp>
#include <drft/format/writer.hpp>

#include <cmath>

namespace drft::test {
namespace {

/// A shoulder at (1, 0, 0), an elbow at (2, 0, 0) and a hand at (3, 0, 0). In 2 s, clip 0 turns the shoulder a quarter
/// about Z, and clip 1 the elbow a quarter about Y.
class Arm : public testing::Test {
protected:
    Array<std::byte> write() const {
        const OwnedMesh box = must(MeshBuilder().set_joint(2).add_box({}, {1, 1, 1}, {}).build());
        const AssetMesh mesh = {box.mesh};
        MemorySink sink;
        must(write_asset({.meshes = {&mesh, 1}, .skins = {&skin, 1}, .clips = clips}, sink));
        return sink.take();
    }
    LocalPose at(std::uint32_t clip, double seconds, ClipEnd end = ClipEnd::hold) const {
        LocalPose pose = must(rig.make_pose());
        must(rig.sample(clip, seconds, pose, end));
        return pose;
    }
    std::vector<Mat4> matrices_of(const LocalPose& pose) const {
        std::vector<Mat4> matrices(rig.nodes().size());
        must(rig.to_matrices(pose, matrices));
        return matrices;
    }
    Vec3 hand_in(const LocalPose& pose) const { return matrices_of(pose)[rig.find_node("hand").value()].column(3); }

    const float half = std::sqrt(0.5F);
    const float times[2] = {0, 2};
    const float about_z[8] = {0, 0, 0, 1, 0, 0, half, half}, about_y[8] = {0, 0, 0, 1, 0, half, 0, half};
    const SkinJoint joints[3] = {{"shoulder"}, {"elbow", 0}, {"hand", 1}};
    const Mat4 binds[3] = {compose<float>({-1, 0, 0}, {}, {1, 1, 1}), compose<float>({-2, 0, 0}, {}, {1, 1, 1}),
                           compose<float>({-3, 0, 0}, {}, {1, 1, 1})};
    const Skin skin = {joints, binds};
    const Track tracks[2] = {{0, TrackProperty::rotation, times, about_z},
                             {1, TrackProperty::rotation, times, about_y}};
    const Clip clips[2] = {{"raise", 2, {tracks, 1}}, {"bend", 2, {tracks + 1, 1}}};
    CountingAllocator allocator;
    const Array<std::byte> bytes = write();
    const LazyFile file = must(LazyFile::open(bytes));
    const Rig rig = must(Rig::open(file, &allocator));
};
using ArmDeterminism = Arm;

TEST_F(Arm, AClipLoopsOrHoldsAndGivesTheLoadersPalette) {
    EXPECT_EQ(rig.find_clip("bend"), 1U);
    EXPECT_TRUE(is_near(hand_in(at(0, 7)), {1, 2, 0}));
    EXPECT_TRUE(is_near(hand_in(at(0, -3, ClipEnd::loop)), {1 + 2 * half, 2 * half, 0}));
    Mat4 palette[3], wanted[3];
    must(rig.to_palette(matrices_of(at(1, 0.7)), palette));
    sample_clip(skin, clips[1], 0.7F, wanted);
    for (std::size_t i = 0; i < 3; ++i)
        EXPECT_TRUE(is_near(transform_point(palette[i], {3, 1, 2}), transform_point(wanted[i], {3, 1, 2})));
}

TEST_F(Arm, PosesBlendAreMaskedAndAdd) {
    LocalPose pose = at(0, 0);
    must(blend_pose(pose, at(0, 2), 0.5F));
    EXPECT_TRUE(is_near(hand_in(pose), {1 + 2 * half, 2 * half, 0}));

    std::vector<float> forearm(rig.nodes().size());
    must(rig.fill_mask(rig.find_node("elbow").value(), forearm));
    EXPECT_EQ(forearm[rig.find_node("hand").value()], 1);
    pose = at(0, 2);
    must(blend_pose(pose, at(1, 2), 1, forearm));
    EXPECT_TRUE(is_near(hand_in(pose), {1, 1, -1}));

    pose = at(0, 2);
    must(add_pose(pose, at(1, 2), at(1, 1), 2));
    EXPECT_TRUE(is_near(hand_in(pose), {1, 1, -1}));

    LocalPose back = at(0, 0);
    must(rig.to_local(matrices_of(pose), back));
    EXPECT_TRUE(is_near(hand_in(back), {1, 1, -1}));
}

TEST_F(Arm, BadInputIsNamed) {
    LocalPose pose = at(0, 0), other;
    Mat4 one[1];
    const float short_mask[] = {1};
    EXPECT_TRUE(fails(rig.sample(2, 0, pose), ErrorCode::not_found, "no clip 2"));
    EXPECT_TRUE(fails(rig.sample(0, NAN, pose), ErrorCode::invalid_argument, "not finite"));
    EXPECT_TRUE(fails(rig.sample(0, 0, other), ErrorCode::invalid_argument, "this rig"));
    EXPECT_TRUE(fails(rig.to_matrices(pose, one), ErrorCode::invalid_argument, "has 1 items"));
    EXPECT_TRUE(fails(blend_pose(pose, other, 1), ErrorCode::invalid_argument, "different rigs"));
    EXPECT_TRUE(fails(add_pose(pose, pose, pose, 1, short_mask), ErrorCode::invalid_argument, "mask"));
}

TEST_F(ArmDeterminism, PosesHaveTheSameBitsEverywhereAndAllocateNothing) {
    LocalPose pose = at(0, 0), other = at(0, 0);
    const LocalPose reference = at(1, 0.3);
    std::vector<Mat4> matrices(rig.nodes().size());
    const std::size_t allocations = allocator.allocations;
    Fnv1a hash;
    for (int step = 0; step < 40; ++step) {
        Mat4 palette[3];
        must(rig.sample(0, step / 7.0, pose));
        must(rig.sample(1, step / 5.0, other));
        must(blend_pose(pose, other, 0.3F));
        must(add_pose(pose, other, reference, 0.6F));
        must(rig.to_matrices(pose, matrices));
        must(rig.to_local(matrices, pose));
        must(rig.to_matrices(pose, matrices));
        must(rig.to_palette(matrices, palette));
        hash.add_value(palette);
    }
    EXPECT_EQ(allocator.allocations, allocations);
    EXPECT_EQ(hash.value(), 8807129400562671576U);
}

} // namespace
} // namespace drft::test
