// fixtures/xCOL-3-xMOR-2-xPRO-1.drft is in regions of 16 m along x, and 8 m deep. Nodes 0 to 3 pave x = 0 to 32 with
// one shared tile, the last mirrored, and a lawn goes on to 40. Nodes 5 and 6 are one tent, at x = 4 and, three times
// as tall, at 12.

#include <drft/world/file_collision.hpp>
#include <drft/world/streamed_world.hpp>

#include "support/counting_allocator.hpp"
#include "tests/load/hamlet.hpp"

#include <bit>

namespace drft::test {
namespace {

class SharedPrototypes : public testing::Test {
protected:
    Status settle(double x, double radius = 2) {
        if (!world) world.emplace(must(StreamedWorld::create(source, options)));
        focus = {.position = {x, 0, 4}, .ground_radius = radius};
        return world->finish({&focus, 1});
    }
    /// The height of the ground, and its node.
    std::pair<double, std::uint32_t> under(double x) const {
        const BodyHit hit = world->physics().cast_ray({{x, 4, 4}, {0, -8, 0}}).value();
        const auto instance = world->colliders().collider(hit.part).surface()->instance_of(hit.triangle);
        return {hit.position.y, instance ? instance->id : MeshInstance::no_id};
    }

    CountingAllocator allocator;
    ScriptedSource source{read_file(source_path("tests/fixtures/xCOL-3-xMOR-2-xPRO-1.drft"))};
    StreamedWorldOptions options = {.paging = {.retry_seconds = 0, .allocator = &allocator}};
    std::optional<StreamedWorld> world;
    Focus focus;
};

TEST_F(SharedPrototypes, TheFrozenFileGivesAllThatItHolds) {
    must(settle(20, 100));
    using Ground = std::pair<double, std::uint32_t>;
    EXPECT_EQ(under(1), Ground(0, 0));
    EXPECT_EQ(under(4), Ground(1, 5));
    EXPECT_EQ(under(12), Ground(3, 6));
    EXPECT_EQ(under(26), Ground(0, 3));
    EXPECT_EQ(under(36), Ground(0, MeshInstance::no_id));

    const LazyFile file = must(LazyFile::open(bytes_of(source.file)));
    const FileCollision collision = must(FileCollision::open(file));
    int open_edges = 0;
    for (const TriangleMesh& mesh : collision.meshes())
        for (std::uint32_t i = 0; i < mesh.triangle_count(); ++i)
            if (const Triangle triangle = mesh.triangle(i); !triangle.two_sided && triangle.corners[0].y == 0)
                open_edges += std::popcount(triangle.convex_edges);
    EXPECT_EQ(open_edges, 2 * (8 + 1) + 2 + 1) << "the rim, and no seam";
    const Chunk alone[] = {must(file.read(*file.table().find("xCOL")))};
    EXPECT_TRUE(fails(FileCollision::open(alone), ErrorCode::malformed, "shared prototype 0"));
}

TEST_F(SharedPrototypes, OneIsFetchedOnceAndHeldWhileARegionPlacesIt) {
    must(settle(38));
    const std::uint64_t without = world->pager().progress().held_bytes;
    must(settle(4));
    const std::uint64_t fetched = world->pager().progress().fetched_bytes;
    must(settle(24));
    EXPECT_EQ(world->pager().progress().fetched_bytes - fetched, entry_of(source.file, "xCOL", 1).size);
    EXPECT_EQ(under(23).second, 2U);
    for (int i = 0; i < 300; ++i) {
        focus.position.x = i * 7 % 40;
        for (int frame = 0; frame < i % 9; ++frame) must(world->update({&focus, 1}));
    }
    must(settle(38));
    EXPECT_EQ(world->pager().progress().held_bytes, without);
    must(settle(4));
    world.reset();
    EXPECT_EQ(allocator.live_bytes, 0U);
}

TEST_F(SharedPrototypes, ADamagedOneFailsTheRegionsThatPlaceItUntilItIsMended) {
    const std::string sound = source.file;
    source.file[entry_of(sound, "xPRO").offset + 70] ^= 1;
    EXPECT_TRUE(fails(settle(20, 100), ErrorCode::malformed, "xPRO 0"));
    EXPECT_EQ(world->pager().regions()[1].ground, Residency::failed);
    EXPECT_EQ(world->pager().regions()[2].ground, Residency::resident);
    source.file = sound;
    for (int i = 0; i < 200; ++i) must(world->update({&focus, 1}));
    EXPECT_EQ(under(26).second, 3U);
}

} // namespace
} // namespace drft::test
