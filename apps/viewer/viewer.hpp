#pragma once

#include "camera_controller.hpp"
#include "collapse.hpp"
#include "collider_lines.hpp"
#include "model_source.hpp"
#include "walk_mode.hpp"

#include <drft/base/tasks.hpp>
#include <drft/render/renderer.hpp>

namespace drft::viewer {

/// All that the panel and the keys can change.
struct Settings {
    bool wireframe = false, colliders = false, outline = false, residency = false, navigation = false, physics = false;
    bool shadows = true, ambient_occlusion = true, smooth_edges = true, lights = true;
    float exposure = 1;
    float throttle = 0; ///< KB a second; 0 for none.
    int clip = 0;       ///< -1 is the resting pose.
    bool playing = true;
    float clip_seconds = 0;
    std::vector<float> morph_weights;
    int steps_back = 0; ///< From the end of the reveal.

    friend bool operator==(const Settings&, const Settings&) = default;
};

/// One model on its way to the screen. It knows nothing of the window, and stays where it was made.
class Viewer {
public:
    Viewer(Renderer renderer, ThreadPool pool) : renderer_(std::move(renderer)), pool_(std::move(pool)) {}
    Viewer(const Viewer&) = delete;

    Status open(std::string location);
    void reload();
    /// Keeps the model framed as it arrives, until the camera is moved.
    void frame();
    /// For moving the camera.
    CameraController& move_camera();
    /// With a playground, one of each toy is stood before the walker.
    void walk_when_ready(bool with_playground);
    /// Lets the file's character fall as a ragdoll, or gives it back to its clip.
    void toggle_collapse();
    const std::optional<Error>& collapse_error() const { return collapse_error_; }
    /// Null but in the walk mode, which starts once the model has loaded.
    WalkMode* walk_mode() { return walk_mode_.get(); }
    /// Why the walk mode last ended or could not start.
    const std::optional<Error>& walk_error() const { return walk_error_; }

    /// Why the physics or the paging has stopped.
    const std::optional<Error>& world_error() const { return paging_error_; }

    /// Brings the image in the window's framebuffer up to date, drawing it anew only if something has changed.
    Status show(float seconds, std::uint32_t width, std::uint32_t height);
    /// Whether `show` has more to do even if the user does nothing.
    bool busy() const { return busy_; }
    /// Writes the image to the working folder, and returns its name.
    Result<std::string> save_screenshot();

    const ModelSource& source() const { return *source_; }
    /// It stays idle for a world with regions, which the pager draws.
    const Loader& loader() const { return *loader_; }
    const Pager* pager() const { return mode_ == Mode::paged ? &paged_world_->world->pager() : nullptr; }
    /// Of whichever of the two is at work.
    LoadProgress progress() const;
    std::span<const Error> warnings() const;
    Aabb bounds() const { return mode_ == Mode::paged ? paged_world_->drawn_bounds() : loader_->model_bounds(); }
    std::span<const Clip> clips() const {
        return mode_ == Mode::paged ? paged_world_->world->pager().clips() : loader_->clips();
    }
    /// Whether the file's own bodies are being played.
    bool has_bodies() const { return paged_world_ && !paged_world_->world->bodies().empty(); }
    /// Null until something needs it.
    const PhysicsWorld* physics() const { return paged_world_ ? &paged_world_->world->physics() : nullptr; }
    const FrameStatistics& statistics() const { return statistics_; }
    CameraMode camera_mode() const { return controller_.mode; }
    std::uint32_t morph_target_count() const;

    Settings settings;

private:
    enum class Mode : std::uint8_t { probing, loaded, opening, paged };

    void start_loading();
    Result<bool> choose_mode();
    Result<bool> page();
    bool advance(float seconds);
    std::vector<PlayingClip> playing_clips() const;
    void advance_clip(double seconds);
    Status step_world();
    Result<bool> play_bodies(float seconds);
    Result<bool> start_walking();
    Result<bool> walk(float seconds);
    Status start_collapse();
    Result<bool> collapse(float seconds);
    Result<Array<std::byte>> read_file();
    Status queue_parts();
    void light(FrameOptions& frame);

    Renderer renderer_;
    ThreadPool pool_;
    ColliderLines collider_lines_;
    std::optional<ModelSource> source_;
    std::optional<Loader> loader_;
    Mode mode_ = Mode::probing;
    std::unique_ptr<PagedWorld> probing_; ///< It has no world yet.
    /// For a file without regions, only if it has bodies, or once it is walked in or an overlay needs it.
    std::unique_ptr<PagedWorld> paged_world_;
    std::optional<Error> paging_error_;
    const PackedLightVolume* light_volume_ = nullptr; ///< The one that the renderer was given.
    bool volume_lights_ = false;                      ///< It took it.
    CameraController controller_;
    std::unique_ptr<WalkMode> walk_mode_;
    std::optional<Error> walk_error_, collapse_error_;
    bool wants_playground_ = false;
    std::unique_ptr<Collapse> collapse_;
    double unstepped_seconds_ = 0; ///< Outside the walk mode.
    Array<Mat4> node_matrices_;

    Settings shown_settings_;
    FrameOptions shown_frame_;
    FrameStatistics statistics_;
    std::size_t paged_regions_ = 0;
    bool framing_ = true, stale_ = true, busy_ = true;
};

} // namespace drft::viewer
