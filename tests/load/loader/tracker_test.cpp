#include "support/check.hpp"

#include <drft/load/tracker.hpp>

#include <cmath>

namespace drft::test {
namespace {

TEST(LoadTracker, WeighsItsTasks) {
    LoadTracker tracker;
    EXPECT_TRUE(tracker.summary().done && tracker.summary().fraction == 1);
    must(tracker.add("level", 3));
    must(tracker.add("", NAN));
    must(tracker.add("sound", 3));
    tracker.report("level", 0.5);
    tracker.report("sound", 7);
    tracker.report("unknown", 1);
    EXPECT_DOUBLE_EQ(tracker.summary().fraction, 4.5 / 7);
    EXPECT_EQ(tracker.summary().active_id, "level");
    EXPECT_EQ(tracker.summary().tasks_done, 0U);

    must(tracker.add("sound", 4));
    EXPECT_EQ(tracker.summary().active_id, "sound");
    EXPECT_EQ(tracker.entries()[2].fraction, 1);
    tracker.report("sound", INFINITY);
    EXPECT_EQ(tracker.entries()[2].fraction, 0);
    tracker.finish("sound");
    tracker.report("sound", 0.1);
    tracker.drop("level");
    EXPECT_EQ(tracker.entries()[1].id, "sound");
    EXPECT_DOUBLE_EQ(tracker.summary().fraction, 0.8);
    EXPECT_FALSE(tracker.summary().done) << "the task with an empty id is unfinished";
    tracker.finish("");
    EXPECT_TRUE(tracker.summary().done);
    tracker.clear();
    EXPECT_EQ(tracker.summary().tasks_total, 0U);
}

} // namespace
} // namespace drft::test
