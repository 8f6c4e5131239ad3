#include "bake/baked.hpp"
#include "support/folders.hpp"
#include "support/process.hpp"

namespace drft::test {
namespace {

TEST(BakeClips, InfoListsThoseThatMoveOnlyNodes) {
    Scene scene = scene_of({cube()});
    scene.clips = {{"open", {{.times = {0, 1.5F}, .values = {0, 0, 0, 1, 0, 0}}}},
                   {"shut\n", {{.times = {2}, .values = {0, 0, 0}}}}};
    const ScratchFolder folder;
    const std::string path = folder.write("door.drft", std::string(text_of(Baked(scene).sink.bytes())));
    const std::string text = run_drft({"info", path}).out;
    EXPECT_TRUE(contains(text, "clips              2\n") &&
                contains(text, "0         1.500  open\n1         2.000  shut\\"))
        << text;
    EXPECT_TRUE(contains(run_drft({"info", path, "--json"}).out, R"({"name": "shut\n", "seconds": 2})"));
}

} // namespace
} // namespace drft::test
