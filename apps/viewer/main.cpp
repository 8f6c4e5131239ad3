// drft-view FILE KB_PER_SECOND look|walk|playground [FROM_X Y Z TO_X Y Z]: the window and its input. `drft view` starts
// it.

#include "base/internal/try.hpp"
#include "panel.hpp"

#include <GLFW/glfw3.h>
#include <backends/imgui_impl_glfw.h>
#include <backends/imgui_impl_opengl3.h>
#include <imgui.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace drft::viewer {
namespace {

/// What GLFW's callbacks have gathered since the last frame.
struct Events {
    std::vector<int> keys;
    std::optional<std::string> dropped;
    DVec2 cursor, turn, pan; ///< In pixels.
    bool turning = false, panning = false;
    double scroll = 0;
};

Events& events_of(GLFWwindow* window) {
    return *static_cast<Events*>(glfwGetWindowUserPointer(window));
}

void listen(GLFWwindow* target, Events& gathered) {
    glfwSetWindowUserPointer(target, &gathered);
    glfwSetKeyCallback(target, [](GLFWwindow* window, int key, int, int action, int) {
        if (action == GLFW_PRESS && !ImGui::GetIO().WantTextInput) events_of(window).keys.push_back(key);
    });
    glfwSetMouseButtonCallback(target, [](GLFWwindow* window, int button, int action, int) {
        Events& events = events_of(window);
        (button == GLFW_MOUSE_BUTTON_LEFT ? events.turning : events.panning) =
            action == GLFW_PRESS && !ImGui::GetIO().WantCaptureMouse;
    });
    glfwSetCursorPosCallback(target, [](GLFWwindow* window, double x, double y) {
        Events& events = events_of(window);
        const DVec2 from = std::exchange(events.cursor, {x, y});
        DVec2& drag = events.panning ? events.pan : events.turn;
        if (events.turning || events.panning) drag = {drag.x + x - from.x, drag.y + y - from.y};
    });
    glfwSetScrollCallback(target, [](GLFWwindow* window, double, double notches) {
        if (!ImGui::GetIO().WantCaptureMouse) events_of(window).scroll += notches;
    });
    glfwSetDropCallback(target, [](GLFWwindow* window, int count, const char** paths) {
        if (count > 0) events_of(window).dropped = paths[0];
    });
}

class Window {
public:
    Window(GLFWwindow* window, Viewer& viewer) : window_(window), viewer_(viewer) {
        listen(window, events_);
        ImGui::CreateContext();
        ImGui::GetIO().IniFilename = nullptr;
        ImGui::GetStyle().WindowRounding = ImGui::GetStyle().FrameRounding = 4;
        ImGui_ImplGlfw_InitForOpenGL(window, true);
        ImGui_ImplOpenGL3_Init("#version 330 core");
    }
    Window(const Window&) = delete;
    ~Window() {
        ImGui_ImplOpenGL3_Shutdown();
        ImGui_ImplGlfw_Shutdown();
        ImGui::DestroyContext();
    }

    /// Until it is closed.
    Status run() {
        // The panel takes a few frames to settle after an event.
        constexpr int settling_frames = 3;
        int frames_left = settling_frames;
        for (double last = glfwGetTime(); glfwWindowShouldClose(window_) == GLFW_FALSE;) {
            if (--frames_left > 0 || viewer_.busy()) {
                glfwWaitEventsTimeout(std::max(last + 1.0 / 240 - glfwGetTime(), 1e-6));
            } else {
                glfwWaitEvents();
                frames_left = settling_frames;
                last = glfwGetTime() - 1.0 / 60;
            }
            const double now = glfwGetTime();
            DRFT_TRY(frame(static_cast<float>(now - std::exchange(last, now))));
            if (viewer_.busy()) frames_left = settling_frames;
        }
        return {};
    }

private:
    Status frame(float seconds) {
        for (const int key : std::exchange(events_.keys, {})) press(key);
        steer(std::min(seconds, 0.25F));
        if (events_.dropped) DRFT_TRY(viewer_.open(*std::exchange(events_.dropped, std::nullopt)));
        ImGui_ImplOpenGL3_NewFrame();
        ImGui_ImplGlfw_NewFrame();
        ImGui::NewFrame();
        if (shows_panel_) show_panel(viewer_);
        ImGui::Render();

        int width = 0, height = 0;
        glfwGetFramebufferSize(window_, &width, &height);
        DRFT_TRY(viewer_.show(seconds, static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)));
        ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
        glfwSwapBuffers(window_);
        announce();
        return {};
    }

    void press(int key) {
        Settings& settings = viewer_.settings;
        const int clip_count = static_cast<int>(viewer_.clips().size());
        WalkMode* walk_mode = viewer_.walk_mode();
        switch (key) {
        case GLFW_KEY_ESCAPE: glfwSetWindowShouldClose(window_, GLFW_TRUE); break;
        case GLFW_KEY_1: viewer_.move_camera().mode = CameraMode::orbit; break;
        case GLFW_KEY_2: viewer_.move_camera().mode = CameraMode::fly; break;
        case GLFW_KEY_3: viewer_.move_camera().mode = CameraMode::walk; break;
        case GLFW_KEY_F: viewer_.frame(); break;
        case GLFW_KEY_R: viewer_.reload(); break;
        case GLFW_KEY_O: settings.outline ^= true; break;
        case GLFW_KEY_C: settings.colliders ^= true; break;
        case GLFW_KEY_B: settings.physics ^= true; break;
        case GLFW_KEY_G: settings.residency ^= true; break;
        case GLFW_KEY_M: settings.navigation ^= true; break;
        case GLFW_KEY_X: settings.wireframe ^= true; break;
        case GLFW_KEY_H: shows_panel_ ^= true; break;
        case GLFW_KEY_T:
            if (walk_mode != nullptr) ++walk_mode->controls.throws;
            break;
        case GLFW_KEY_4:
        case GLFW_KEY_5:
        case GLFW_KEY_6:
        case GLFW_KEY_7:
            if (walk_mode != nullptr)
                walk_mode->controls.wanted.push_back(
                    static_cast<ToyKind>(static_cast<int>(ToyKind::car) + key - GLFW_KEY_4));
            break;
        case GLFW_KEY_E:
            if (walk_mode != nullptr) walk_mode->controls.door_pressed = true;
            break;
        case GLFW_KEY_K: viewer_.toggle_collapse(); break;
        case GLFW_KEY_SPACE:
            if (walk_mode != nullptr)
                walk_mode->controls.jump_pressed = true;
            else
                settings.playing ^= true;
            break;
        case GLFW_KEY_N: settings.clip = settings.clip + 1 < clip_count ? settings.clip + 1 : -1; break;
        case GLFW_KEY_P: {
            const Result<std::string> saved = viewer_.save_screenshot();
            std::fprintf(stderr, "drft: %s%s\n", saved ? "wrote " : "",
                         saved ? saved->c_str() : saved.error().message());
            break;
        }
        default: break;
        }
    }

    void steer(double seconds) {
        constexpr double radians_a_pixel = 0.006, share_a_pixel = 0.001;
        if (const DVec2 turn = std::exchange(events_.turn, {}); turn != DVec2{})
            viewer_.move_camera().turn(turn.x * radians_a_pixel, -turn.y * radians_a_pixel);
        if (const DVec2 pan = std::exchange(events_.pan, {}); pan != DVec2{})
            viewer_.move_camera().move(DVec3{-pan.x, pan.y, 0} * share_a_pixel);
        if (events_.scroll != 0) viewer_.move_camera().zoom(std::exchange(events_.scroll, 0));
        if (ImGui::GetIO().WantTextInput) return;

        const auto held = [&](int key) { return glfwGetKey(window_, key) == GLFW_PRESS ? 1.0 : 0.0; };
        const DVec3 way = {held(GLFW_KEY_D) - held(GLFW_KEY_A), held(GLFW_KEY_E) - held(GLFW_KEY_Q),
                           held(GLFW_KEY_W) - held(GLFW_KEY_S)};
        if (WalkMode* walk_mode = viewer_.walk_mode()) {
            walk_mode->controls.direction = normalize(way * DVec3{1, 0, 1}) * (0.6 + 0.4 * held(GLFW_KEY_LEFT_SHIFT));
            walk_mode->controls.jump_held = held(GLFW_KEY_SPACE) != 0;
            return;
        }
        if (way != DVec3{}) viewer_.move_camera().move(way * (seconds * (0.25 + 0.75 * held(GLFW_KEY_LEFT_SHIFT))));
    }

    /// Puts the phase in the title, and a failure on standard error.
    void announce() {
        const LoadProgress progress = viewer_.progress();
        std::string_view name = viewer_.source().location();
        if (is_http_url(name)) name = name.substr(0, name.find('?'));
        const std::string title = Quoted(name.substr(name.rfind('/') + 1)).c_str() + std::string(": ") +
                                  (viewer_.source().baking() ? "baking" : name_of(progress.phase)) + " - drft";
        if (std::exchange(title_, title) == title) return;
        glfwSetWindowTitle(window_, title.c_str());
        if (progress.error) std::fprintf(stderr, "drft: %s\n", progress.error->message());
    }

    GLFWwindow* window_;
    Viewer& viewer_;
    Events events_;
    std::string title_;
    bool shows_panel_ = true;
};

Error no_window(const char* what) {
    const char* reason = nullptr;
    glfwGetError(&reason);
    return Error(ErrorCode::unsupported, "%s (%s); `drft render FILE -o OUT.png` needs no display", what,
                 reason != nullptr ? Quoted(reason).c_str() : "no reason was given");
}

Status view(const char* location, float throttle, std::string_view mode, const std::optional<Camera>& start) {
    // A folder is a fine model, though it cannot be mapped.
    if (!is_http_url(location))
        if (const Result<MappedFile> file = MappedFile::open(location);
            !file && file.error().code() == ErrorCode::not_found)
            return file.error();
    if (glfwInit() == GLFW_FALSE) return no_window("there is no display to open a window on");
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    GLFWmonitor* monitor = glfwGetPrimaryMonitor();
    const GLFWvidmode* screen = monitor != nullptr ? glfwGetVideoMode(monitor) : nullptr;
    GLFWwindow* window =
        glfwCreateWindow(screen != nullptr ? std::min(1280, screen->width) : 1280,
                         screen != nullptr ? std::min(720, screen->height) : 720, "drft", nullptr, nullptr);
    if (window == nullptr) return no_window("the display cannot open an OpenGL 3.3 window");
    glfwMakeContextCurrent(window);
    glfwSwapInterval(1);

    DRFT_TRY_ASSIGN(Renderer renderer, Renderer::create());
    DRFT_TRY_ASSIGN(ThreadPool pool, ThreadPool::create(std::max(processor_count() - 1, 2U)));
    Viewer viewer(std::move(renderer), std::move(pool));
    viewer.settings.throttle = throttle;
    DRFT_TRY(viewer.open(location));
    if (start) viewer.move_camera().look(*start);
    if (mode != "look") viewer.walk_when_ready(mode == "playground");
    DRFT_TRY(Window(window, viewer).run());
    if (viewer.progress().error) return Error(ErrorCode::io, "the last model did not load");
    return {};
}

} // namespace
} // namespace drft::viewer

int main(int argument_count, char** arguments) {
    if (argument_count != 4 && argument_count != 10) {
        std::fputs("drft: run `drft view FILE`, which starts this program\n", stderr);
        return 2;
    }
    const float throttle = std::strtof(arguments[2], nullptr);
    const auto point = [&](int first) {
        return drft::DVec3{std::strtod(arguments[first], nullptr), std::strtod(arguments[first + 1], nullptr),
                           std::strtod(arguments[first + 2], nullptr)};
    };
    std::optional<drft::Camera> start;
    if (argument_count == 10) start = drft::Camera{point(4), point(7), 0.87F};
    const drft::Status outcome =
        drft::viewer::view(arguments[1], throttle > 0 ? std::min(throttle, 1e6F) : 0, arguments[3], start);
    glfwTerminate();
    if (!outcome) std::fprintf(stderr, "drft: %s\n", outcome.error().message());
    if (drft::viewer::ModelSource::any_bake_runs()) std::_Exit(outcome ? 0 : 1);
    return outcome ? 0 : 1;
}
