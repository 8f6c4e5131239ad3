#include "tests/load/rig.hpp"

#include <drft/base/tasks.hpp>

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
        EXPECT_TRUE(rig.backend.buffers.empty() && rig.backend.textures.empty());
    }
}

} // namespace
} // namespace drft::test
