// Restoring gives each body the mesh or heightfield that it had.

#include <drft/collide/heightfield.hpp>

#include "physics/stage.hpp"

namespace drft::test {
namespace {

constexpr BodyOptions scenery = {.kind = BodyKind::fixed};

TEST(SavedSurfaces, AreToldApartByContentWhateverTheirKeysAndSlots) {
    const TriangleMesh small = flat_mesh(1, 2), large = flat_mesh(1, 8), copy = flat_mesh(1, 2);
    Stage stage, swapped;
    const BodyId first = stage.add(Surface(small), scenery);
    stage.add(Surface(large), {.kind = BodyKind::fixed, .pose = {{100, 0, 0}}});
    swapped.add(Surface(large), scenery);
    swapped.add(Surface(copy), {.kind = BodyKind::fixed, .pose = {{100, 0, 0}}});
    EXPECT_NE(swapped.world.content_fingerprint(), stage.world.content_fingerprint());

    const std::vector<std::byte> bytes = stage.saved();
    must(swapped.world.restore(bytes));
    EXPECT_EQ(swapped.world.content_fingerprint(), stage.world.content_fingerprint());
    EXPECT_FALSE(swapped.world.cast_ray({{3, 1, 0}, {0, -2, 0}}));
    EXPECT_TRUE(swapped.world.cast_ray({{103, 1, 0}, {0, -2, 0}}));

    must(stage.world.remove_body(first));
    EXPECT_TRUE(fails(stage.world.restore(bytes), ErrorCode::not_found, "like the one saved"));
}

TEST(SavedSurfaces, AnotherThanTheOneSavedIsTakenOnlyIfThatIsAllowed) {
    const TriangleMesh old_level = flat_mesh(1, 2), new_level = flat_mesh(2, 8);
    Stage stage, other;
    stage.add(Surface(old_level), scenery);
    const auto find = [&](std::uint64_t, std::uint64_t) { return std::optional<Surface>(new_level); };
    EXPECT_TRUE(fails(other.world.restore(stage.saved(), {find}), ErrorCode::not_found, "another mesh"));
    must(other.world.restore(stage.saved(), {.find_surface = find, .allow_changed_surfaces = true}));
    EXPECT_TRUE(other.world.cast_ray({{3, 1, 0}, {0, -2, 0}}));
}

TEST(SavedSurfaces, AHeightfieldIsStillItselfAfterAnEditThatTheFingerprintNotices) {
    Heightfield field = must(Heightfield::create(std::vector(4, 0.0F), {.width = 2, .depth = 2}));
    Stage stage, peer;
    stage.add(Surface(field), scenery);
    const std::vector<std::byte> before = stage.saved();
    const std::uint64_t fingerprint = stage.world.content_fingerprint();
    must(field.set_height(1, 1, 3));
    EXPECT_NE(stage.world.content_fingerprint(), fingerprint);
    must(stage.world.restore(before));

    const Heightfield copy = must(Heightfield::create(field.heights(), {.width = 2, .depth = 2}));
    peer.add(Surface(copy), scenery);
    must(peer.world.restore(stage.saved()));
    EXPECT_EQ(peer.world.content_fingerprint(), stage.world.content_fingerprint());
}

} // namespace
} // namespace drft::test
