#include "support/check.hpp"
#include "support/folders.hpp"
#include "support/near.hpp"
#include "support/process.hpp"

#include <map>
#include <sstream>

namespace drft::test {
namespace {

/// A lift with a crate on it, a bell on a hinge 1 m long, a bog, and a gate with a leap over it.
std::string yard_file() {
    return source_path("tests/fixtures/xBOD-xSHP-xWAY-1.drft");
}

std::map<std::string, Pose> simulated(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "simulate");
    const Finished run = run_drft(std::move(arguments));
    EXPECT_EQ(run.status, 0) << run.err;
    std::map<std::string, Pose> poses;
    std::istringstream lines(run.out);
    std::string name;
    for (Pose p; lines >> p.position.x >> p.position.y >> p.position.z >> p.rotation.x >> p.rotation.y >>
                 p.rotation.z >> p.rotation.w >> name;)
        poses[name] = p;
    return poses;
}

TEST(SimulateCommand, PrintsEachBodyThatIsNotFixed) {
    EXPECT_EQ(run_drft({"simulate", yard_file(), "--ticks", "0"}).out,
              "4 0 4 0 0 0 1 lift\n4 0.75 4 0 0 0 1 crate\n5 4 12 0 0 0 1 bell\n");
    std::map<std::string, Pose> poses = simulated({yard_file(), "--clip", "rise"});
    EXPECT_TRUE(is_near(poses["crate"].position, {4, 2.75, 4}, 0.01));
    EXPECT_TRUE(is_near(poses["bell"].position, {4, 3, 12}, 0.03));
    EXPECT_NEAR(poses["bell"].rotation.z, -0.7071, 0.02);
    EXPECT_NEAR(simulated({yard_file(), "--clip", "rise", "--loop", "--ticks", "150"})["lift"].position.y, 0.5, 1e-5);

    const ScratchFolder folder;
    ASSERT_EQ(run_drft({"export", yard_file(), "-o", folder / "yard.glb"}).status, 0);
    ASSERT_EQ(run_drft({"bake", folder / "yard.glb", "-o", folder / "again.drft", "--collider", "mesh"}).status, 0);
    for (const auto& [name, pose] : simulated({folder / "again.drft", "--clip", "rise"}))
        EXPECT_TRUE(is_near(pose.position, poses.at(name).position, 0.01)) << name;
}

TEST(SimulateCommand, SaysWhatIsMissing) {
    const Finished no_clip = run_drft({"simulate", yard_file(), "--clip", "fall"});
    EXPECT_EQ(no_clip.status, 1);
    EXPECT_TRUE(contains(no_clip.err, R"(no clip named "fall"; it has "rise")"));
    EXPECT_TRUE(contains(run_drft({"simulate", source_path("tests/fixtures/xCOL-1.drft")}).err, "no bodies"));
    EXPECT_EQ(run_drft({"simulate", yard_file(), "--ticks", "-1"}).status, 2);
    EXPECT_EQ(run_drft({"simulate", yard_file(), "--loop"}).status, 2);
}

TEST(SimulateCommand, CastAndWalkMeetTheBodiesAtRestAndPathHeedsTheMarks) {
    EXPECT_EQ(run_drft({"cast", yard_file()}, "3 1 3 0 -1 0\n").out, "0.5 3 0.5 3 0 1 0\n");
    EXPECT_TRUE(contains(run_drft({"walk", yard_file(), "--from", "3,2,3", "--ticks", "60"}).out, "\n60 3 1.4"));
    std::vector<std::string> path = {"path", yard_file(), "--from", "2,0,2", "--to", "14,0,2"};
    EXPECT_TRUE(contains(run_drft(path).err, "no path joins"));
    path.insert(path.end(), {"--open", "gate"});
    EXPECT_GE(std::ranges::count(run_drft(path).out, '\n'), 4) << "round the bog";
    path.insert(path.end(), {"--costs", "mud=1"});
    EXPECT_EQ(std::ranges::count(run_drft(path).out, '\n'), 2);
    path.back() = "lava=never";
    EXPECT_TRUE(contains(run_drft(path).err, R"(no area named "lava")"));
}

} // namespace
} // namespace drft::test
