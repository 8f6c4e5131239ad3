#include "tests/world/lockstep_scene.hpp"

namespace drft::test {
namespace {

TEST(LockstepDeterminism, TheOrderOfArrivalChangesNoBit) {
    const std::string file = hamlet();
    MemorySource mapped(bytes_of(file));
    EXPECT_EQ(play_in_lockstep(mapped, {}), lockstep_hash);
    for (std::uint32_t seed = 1; seed <= 3; ++seed) {
        ScriptedSource source(file, seed);
        EXPECT_EQ(play_in_lockstep(source, {.max_requests = seed * seed}), lockstep_hash) << seed;
    }
}

} // namespace
} // namespace drft::test
