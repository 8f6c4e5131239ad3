#include <drft/world/streamed_world.hpp>

#include "base/internal/xxh64.hpp"
#include "support/check.hpp"
#include "support/counting_allocator.hpp"
#include "support/folders.hpp"

namespace drft::test {
namespace {

std::string yard_bytes() {
    return read_file(source_path("tests/fixtures/xBOD-xSHP-xWAY-1.drft"));
}

TEST(LevelDeterminism, BodiesAndPathsGiveThePinnedBits) {
    const std::string file = yard_bytes();
    MemorySource source(bytes_of(file));
    StreamedWorld world = must(StreamedWorld::create(source));
    const Focus foci[] = {{}};
    must(world.wait_for_ground(foci));
    for (int tick = 0; tick < 150; ++tick) {
        const PlayingClip playing[] = {{.seconds = tick / 60.0, .loops = true}};
        must(world.step(1.0 / 60, playing));
    }
    EXPECT_EQ(world.physics().content_fingerprint(), 13682924604740844821U);

    must(world.navigation().add_blocker({{{6, 1, 11}, axis_angle({0, 1, 0}, 1)}, {2, 1, 0.5F}}));
    Array<DVec3> corners;
    ASSERT_EQ(must(world.navigation().find_path({14, 0, 2}, {2, 0, 2}, corners)), PathEnd::reached);
    EXPECT_EQ(Xxh64::of(std::as_bytes(std::span(corners))), 11703485892236323885U);
}

TEST(FileBodies, RunningOutOfMemoryLeavesNoBodyBehind) {
    const std::string bytes = yard_bytes();
    const LazyFile file = must(LazyFile::open(bytes_of(bytes)));
    for (std::size_t allowed = 0;; ++allowed) {
        CountingAllocator allocator;
        PhysicsWorld world = must(PhysicsWorld::create());
        allocator.fail_from = allowed;
        const Result<FileBodies> bodies = FileBodies::create(file, world, {}, &allocator);
        // The lift is a frame and a deck, and the bell has a trigger.
        ASSERT_EQ(world.counts().bodies, bodies ? 5U : 0U) << allowed;
        if (bodies) break;
        ASSERT_EQ(bodies.error().code(), ErrorCode::out_of_memory) << bodies.error().message();
    }
}

} // namespace
} // namespace drft::test
