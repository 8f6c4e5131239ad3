#include "tests/load/rig.hpp"

#include <drft/base/tasks.hpp>
#include <drft/load/clip.hpp>
#include <drft/load/tracker.hpp>

#include <cmath>
#include <thread>

namespace drft::test {
namespace {

TEST(LoaderThreads, WorkersGiveTheSamePartsFromAStreamPushedByAnotherThread) {
    const std::string file = crowd_of_parts().write({.quantise = true});
    Rig serial(file);
    must(serial.loader.finish());

    struct Hooks final : LoaderHooks {
        std::optional<OwnedMesh> transform(const Mesh&, const Material&) override {
            on_caller += std::this_thread::get_id() == caller ? 1 : 0;
            return {};
        }
        std::thread::id caller = std::this_thread::get_id();
        std::atomic<int> on_caller = 0;
    } hooks;
    ThreadPool pool = must(ThreadPool::create(3));
    PushSource stream;
    Rig rig("", {.uploads_per_frame = 16, .read_ahead_bytes = 20000, .hooks = &hooks, .tasks = &pool});
    rig.loader.load(stream);
    const std::jthread sender([&] {
        for (std::size_t sent = 0; sent < file.size(); sent += 1000) {
            must(stream.push(bytes_of(std::string_view(file).substr(sent, 1000))));
            std::this_thread::yield();
        }
        stream.end();
    });
    for (; !rig.loader.progress().ended(); std::this_thread::yield()) rig.loader.update(0.01F);
    EXPECT_EQ(rig.loader.draw(), 7U);
    EXPECT_EQ(rig.corners(), serial.corners());
    EXPECT_EQ(hooks.on_caller, 0);
}

TEST(LoaderThreads, ALoadCanBeDroppedAtAnyMoment) {
    const std::string file = crowd_of_parts().write({.quantise = true});
    ThreadPool pool = must(ThreadPool::create(2));
    for (std::uint32_t parts = 0; parts < 187; parts += 31) {
        Rig rig(file, {.uploads_per_frame = 8, .tasks = &pool});
        for (; rig.loader.progress().parts_done < parts; std::this_thread::yield()) rig.loader.update(0.01F);
        if (parts % 2 == 0) {
            rig.loader.cancel();
            static_cast<void>(rig.loader.finish());
            EXPECT_GE(rig.corners().size(), 36 * parts);
        }
        rig.loader.dispose();
        EXPECT_TRUE(rig.backend.buffers.empty() && rig.backend.pictures.empty());
    }
}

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

TEST(Clip, TurnsAlongTheShorterArcAndKeepsTheBindPoseOfWhatHasNoTrack) {
    // A shoulder at (1, 0, 0), and an elbow at (3, 0, 0) that is bound turned and scaled.
    const SkinJoint joints[] = {{}, {.parent = 0}};
    const Mat4 binds[] = {inverse(compose<float>({1, 0, 0}, {}, {1, 1, 1})),
                          inverse(compose<float>({3, 0, 0}, axis_angle({0.6F, 0, 0.8F}, 3), {2, 2, 2}))};
    const float half = std::sqrt(0.5F), times[] = {1, 5}, turns[] = {0, 0, 0, 1, 0, 0, -half, -half},
                place[] = {2, 0, 0};
    const Track tracks[] = {{0, TrackProperty::rotation, times, turns},
                            {1, TrackProperty::translation, {times, 1}, place},
                            {9, TrackProperty::scale, {times, 1}, place}};
    for (const auto& [seconds, degrees] : {std::pair(0.0F, 0.0F), {2, 22.5F}, {5, 90}, {70, 90}}) {
        Mat4 matrices[2];
        sample_clip({joints, binds}, {.tracks = tracks}, seconds, matrices);
        const float angle = degrees * 3.14159265F / 180;
        const Vec3 expected = {1 + 3 * std::cos(angle), 3 * std::sin(angle), 0};
        EXPECT_LT(length(transform_point(matrices[1], {4, 0, 0}) - expected), 1e-5F) << seconds;
    }
}

} // namespace
} // namespace drft::test
