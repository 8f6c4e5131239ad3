#include "support/background.hpp"
#include "support/folders.hpp"
#include "support/model_file.hpp"
#include "support/process.hpp"

#include <optional>

namespace drft::test {
namespace {

/// How many of the screen's pixels are of each colour that the tests use.
struct Screen {
    int red = 0, green = 0, blue = 0;
};

/// The viewer in a real window, on an X server of its own whose screen is a file.
class Viewer : public testing::Test {
protected:
    void SetUp() override {
        ASSERT_TRUE(eventually([&] { return !server.running() || display().size() > 1; }));
        ASSERT_TRUE(server.running()) << read_file(folder / "server.log");
    }

    /// The server prints its number, on a line of its own, once it is ready.
    std::string display() const {
        const std::string log = '\n' + read_file(folder / "server.log");
        const std::size_t start = log.find_last_not_of("0123456789", log.size() - 2) + 1;
        return log.size() > 1 && log.ends_with('\n') && log[start - 1] == '\n'
                   ? ':' + log.substr(start, log.size() - 1 - start)
                   : "";
    }
    std::vector<std::string> on_display(std::vector<std::string> command) const {
        command.insert(command.begin(), {"env", "-C", folder.path(), "DISPLAY=" + display()});
        return command;
    }
    void open(std::vector<std::string> arguments) {
        arguments.insert(arguments.begin(), {program_path("drft"), "view"});
        viewer.emplace(on_display(arguments), folder / "viewer.log");
    }
    Finished xdotool(std::vector<std::string> arguments) const {
        arguments.insert(arguments.begin(), "xdotool");
        return run_program(on_display(arguments));
    }
    bool title_becomes(const std::string& pattern) {
        return eventually([&] {
                   return !viewer->running() || xdotool({"search", "--name", pattern}).status == 0;
               }) &&
               viewer->running();
    }
    int close() {
        xdotool({"key", "Escape"});
        return eventually([&] { return !viewer->running(); }) ? viewer->status() : -1;
    }

    /// The file is in XWD format, and ends with the pixels as blue, green, red and a spare byte.
    Screen screen() const {
        const std::string file = read_file(folder / "Xvfb_screen0");
        Screen counts;
        for (std::size_t i = file.size() - std::size_t{4} * 400 * 200; i < file.size(); i += 4) {
            const int blue = std::uint8_t(file[i]), green = std::uint8_t(file[i + 1]), red = std::uint8_t(file[i + 2]);
            counts.red += red > 40 + 2 * std::max(green, blue) ? 1 : 0;
            counts.green += green > 40 + std::max(red, blue) ? 1 : 0;
            counts.blue += blue > 40 + std::max(red, green) ? 1 : 0;
        }
        return counts;
    }
    template <class Condition>
    bool after(const std::vector<std::string>& input, Condition holds) const {
        return xdotool(input).status == 0 && eventually([&] { return holds(screen()); });
    }

    const ScratchFolder folder;
    BackgroundProgram server{{"Xvfb", "-displayfd", "1", "-screen", "0", "400x200x24", "-nolisten", "tcp", "-noreset",
                              "-nocursor", "-fbdir", folder.path()},
                             folder / "server.log"};
    std::optional<BackgroundProgram> viewer;
};

TEST_F(Viewer, StreamsAFileInAndAnswersKeysAndTheMouse) {
    ModelFile file;
    file.add(MeshBuilder().add_sphere({}, 1, {{1, 0, 0}}, 16, 4));
    file.outlines.push_back(file.build(MeshBuilder().add_box({}, {0.5F, 0.5F, 0.5F}, {{0, 0, 1}})));
    const Vec3 corners[] = {{-1, -1, 1}, {1, -1, 1}, {0, 1, 1}, {0, 0, -1}};
    const HullPoints hull = {corners};
    file.asset.colliders = {&hull, 1};
    open({folder.write("ball.drft", file.write()), "--throttle", "30"});
    ASSERT_TRUE(title_becomes("ball.drft.: ready")) << read_file(folder / "viewer.log");

    EXPECT_TRUE(after({"mousemove", "390", "100"}, [](Screen s) { return s.blue > 1000; })) << "the panel's buttons";
    ASSERT_TRUE(after({"key", "h"}, [](Screen s) { return s.blue == 0 && s.red > 5000; }));
    const int ball = screen().red;
    const auto is_ball = [&](Screen s) { return s.red == ball && s.green == 0 && s.blue == 0; };
    EXPECT_TRUE(after({"key", "c"}, [](Screen s) { return s.green > 100; }));
    EXPECT_TRUE(after({"key", "c", "o"}, [](Screen s) { return s.green == 0 && s.blue > 1000; }));
    EXPECT_TRUE(after({"key", "o", "x"}, [&](Screen s) { return s.blue == 0 && s.red < ball && s.red > ball / 4; }));
    EXPECT_TRUE(after({"key", "x"}, is_ball));

    EXPECT_TRUE(after({"click", "4"}, [&](Screen s) { return s.red > ball * 5 / 4; }));
    EXPECT_TRUE(after({"key", "f"}, is_ball));
    const std::vector<std::string> drag = {"mousemove", "390", "100", "mousedown", "1",
                                           "mousemove", "100", "100", "mouseup",   "1"};
    EXPECT_TRUE(after(drag, [&](Screen s) { return s.red != ball && s.red > ball / 2; }))
        << "an orbit keeps it in sight";
    xdotool({"key", "2"});
    EXPECT_TRUE(after(drag, [](Screen s) { return s.red == 0; })) << "in flight the camera turns away";
    EXPECT_TRUE(after({"key", "1", "f"}, is_ball));
    EXPECT_TRUE(after({"keydown", "s"}, [&](Screen s) { return s.red < ball * 9 / 10; }));

    EXPECT_TRUE(after({"keyup", "s", "key", "p"}, [&](Screen) { return exists(folder / "drft-view-1.png"); }));
    EXPECT_EQ(close(), 0) << read_file(folder / "viewer.log");
}

TEST_F(Viewer, WalksOnWhatItDrawsAndThrowsBodies) {
    ModelFile file;
    file.add(MeshBuilder().add_box({0, -1, 0}, {40, 1, 40}, {{0, 1, 0}}));
    open({folder.write("lawn.drft", file.write())});
    ASSERT_TRUE(title_becomes("lawn.drft.: ready")) << read_file(folder / "viewer.log");
    // Standing on it, the lawn fills the view below the horizon.
    const auto stands = [](Screen s) { return s.green > 34'000 && s.green < 40'000; };
    ASSERT_TRUE(after({"mousemove", "390", "100", "key", "h"}, [&](Screen s) { return s.green > 1000 && !stands(s); }));
    ASSERT_TRUE(after({"key", "3"}, stands)) << screen().green;
    EXPECT_TRUE(after({"key", "t"}, [](Screen s) { return s.red > 3; })) << "the ball";
    EXPECT_EQ(close(), 0) << read_file(folder / "viewer.log");
}

TEST_F(Viewer, StandsToysInThePlaygroundAndDrivesTheCar) {
    ModelFile file;
    file.add(MeshBuilder().add_box({0, -1, 0}, {400, 1, 400}, {{0, 1, 0}}));
    open({folder.write("lawn.drft", file.write()), "--from", "0,2,0", "--to", "0,2,9", "--playground"});
    ASSERT_TRUE(title_becomes("lawn.drft.: ready")) << read_file(folder / "viewer.log");
    ASSERT_TRUE(after({"mousemove", "390", "100", "key", "h"}, [](Screen s) { return s.red > 200 && s.blue > 20; }))
        << "the car and the flag";
    EXPECT_TRUE(after({"key", "e", "keydown", "w"}, [](Screen s) { return s.red > 200 && s.blue == 0; }))
        << "the car stays in sight, and the rest are left behind";
    xdotool({"keyup", "w"});
    EXPECT_EQ(close(), 0) << read_file(folder / "viewer.log");
}

TEST_F(Viewer, PagesACompressedWorldWithItsNavigation) {
    open({source_path("tests/fixtures/xZIP-1.drft"), "--from", "20,6,11", "--to", "20,0,9"});
    ASSERT_TRUE(title_becomes("xZIP-1.drft.: ready")) << read_file(folder / "viewer.log");
    ASSERT_TRUE(after({"mousemove", "390", "100", "key", "h"}, [](Screen s) { return s.blue == 0; })) << screen().blue;
    EXPECT_TRUE(after({"key", "m"}, [](Screen s) { return s.blue > 50; })) << screen().blue;
    EXPECT_EQ(close(), 0) << read_file(folder / "viewer.log");
}

TEST_F(Viewer, PagesAWorldShowsItsRegionsAndNavigationAndWalksInIt) {
    open({source_path("tests/fixtures/world-1.drft"), "--from", "40,12,44", "--to", "38,0,46", "--throttle", "2000"});
    ASSERT_TRUE(title_becomes("world-1.drft.: ready")) << read_file(folder / "viewer.log");
    const auto is_all_grass = [](Screen s) { return s.green > 79'900 && s.blue == 0; };
    ASSERT_TRUE(after({"mousemove", "390", "100", "key", "h"}, is_all_grass)) << screen().green;
    EXPECT_TRUE(after({"key", "m"}, [](Screen s) { return s.blue > 50; }));
    EXPECT_TRUE(after({"key", "m"}, is_all_grass));
    EXPECT_TRUE(after({"key", "g"}, [](Screen s) { return s.green < 79'900; }));
    EXPECT_TRUE(after({"key", "g", "3"}, [](Screen s) { return s.green > 20'000 && s.green < 50'000; }))
        << screen().green;
    EXPECT_EQ(close(), 0) << read_file(folder / "viewer.log");
}

TEST_F(Viewer, PlaysAFilesBodiesAndShowsThePhysics) {
    // It looks at where the red bell comes to hang, out of sight of where it starts.
    open({source_path("tests/fixtures/xBOD-xSHP-xWAY-1.drft"), "--from", "4,3,12.6", "--to", "4,3,12"});
    ASSERT_TRUE(title_becomes("xWAY-1.drft.: ready")) << read_file(folder / "viewer.log");
    EXPECT_TRUE(after({"mousemove", "390", "100", "key", "h"}, [](Screen s) { return s.red > 30'000 && s.blue == 0; }));
    EXPECT_TRUE(after({"key", "f", "b"}, [](Screen s) { return s.blue > 20; })) << "the lift's lines";
    EXPECT_EQ(close(), 0) << read_file(folder / "viewer.log");
}

TEST_F(Viewer, BakesAModelOnTheFlyAndShowsAFailure) {
    open({folder.write("triangle.obj", "v 0 0 0 0 1 0\nv 1 0 0 0 1 0\nv 0 1 0 0 1 0\nf 1 2 3\n"), "--from",
          "0.25,0.25,0.05", "--to", "0.25,0.25,0"});
    ASSERT_TRUE(title_becomes("triangle.obj.: ready")) << read_file(folder / "viewer.log");
    EXPECT_TRUE(after({"mousemove", "390", "100", "key", "h"}, [](Screen s) { return s.green == 400 * 200; }));
    EXPECT_EQ(close(), 0);

    open({folder.write("cut.drft", "DRFT")});
    ASSERT_TRUE(title_becomes("cut.drft.: failed"));
    EXPECT_EQ(close(), 1);
    EXPECT_TRUE(contains(read_file(folder / "viewer.log"), "cut.drft"));
}

TEST(ViewCommand, WithoutADisplayItPointsToRender) {
    const ScratchFolder folder;
    const auto view = [](const std::string& path) {
        return run_program({"env", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY", program_path("drft"), "view", path});
    };
    const Finished refused = view(folder.write("model.drft", "DRFT"));
    EXPECT_EQ(refused.status, 1);
    EXPECT_TRUE(contains(refused.err, "no display"));
    EXPECT_TRUE(contains(refused.err, "drft render"));
    EXPECT_TRUE(contains(view(folder / "missing.glb").err, "missing.glb"));
}

} // namespace
} // namespace drft::test
