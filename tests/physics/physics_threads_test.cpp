#include "physics/chaos.hpp"

namespace drft::test {
namespace {

TEST(PhysicsThreads, WorkersChangeNoBit) {
    std::vector<std::byte> alone;
    for (const unsigned workers : {0U, 1U, 2U, 8U}) {
        ThreadPool pool = must(ThreadPool::create(workers));
        Chaos chaos(256, &pool);
        // A raft that touches more bodies than there are colours, and a wall with enough contacts to share out.
        Stage& stage = chaos.stage;
        stage.add(box_shape(20, 1, 20), {.kind = BodyKind::fixed, .pose = {{100, -1, 0}}});
        stage.add(box_shape(6, 0.25F, 6), {.pose = {{100, 0.25, 0}}});
        for (int x = 0; x < 10; ++x)
            for (int z = 0; z < 10; ++z)
                for (int y = 0; y < 2; ++y) stage.add_cube({95.5 + x, 1.0 + y, z - 4.5});
        // Enough small islands, each a cube that hangs from a stack of two, to fill several groups.
        stage.add(box_shape(40, 1, 40), {.kind = BodyKind::fixed, .pose = {{200, -1, 0}}});
        std::vector<BodyId> hanging;
        for (int x = 0; x < 24; ++x)
            for (int z = 0; z < 24; ++z) {
                const DVec3 foot = {170 + 2.5 * x, 0.5, 2.5 * z - 30};
                stage.add_cube(foot);
                const BodyId top = stage.add_cube(foot + DVec3{0, 1, 0});
                hanging.push_back(stage.add(box_shape(0.1F, 0.1F, 0.1F), {.pose = {foot + DVec3{0.7, 1, 0}}}));
                must(stage.world.add_joint({.body_a = top, .body_b = hanging.back()}));
            }
        chaos.run(25);
        for (const BodyId body : hanging) ASSERT_NEAR(must(stage.world.state(body)).pose.position.y, 1.5, 0.01);
        ASSERT_GT(stage.world.counts().contacts, 2000U);
        if (workers == 0) alone = stage.saved();
        EXPECT_TRUE(stage.saved() == alone) << workers;
    }
}

} // namespace
} // namespace drft::test
