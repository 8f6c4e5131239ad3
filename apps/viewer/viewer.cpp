#include "viewer.hpp"

#include "base/internal/try.hpp"
#include "drawn_triangles.hpp"
#include "image/internal/codecs.hpp"
#include "read_whole.hpp"

#include <algorithm>
#include <cmath>

#include <unistd.h>

namespace drft::viewer {
namespace {

/// How the model shows round its outline.
constexpr Material ghost = {.opacity = 0.2F};

} // namespace

Status Viewer::open(std::string location) {
    walk_mode_.reset();
    paged_world_.reset();
    // No limit on parts a frame: the time budget alone paces it, on a slow driver too.
    DRFT_TRY_ASSIGN(loader_, Loader::create(renderer_, {.uploads_per_frame = UINT32_MAX,
                                                        .keep_reveal = true,
                                                        .anisotropy = 8,
                                                        .texture_preview = 128,
                                                        .decoder = &standard_image_decoder(),
                                                        .hooks = &collider_lines_,
                                                        .tasks = &pool_}));
    source_.emplace(std::move(location));
    settings.clip = 0;
    settings.morph_weights.clear();
    frame();
    reload();
    return {};
}

void Viewer::reload() {
    loader_->dispose();
    static_cast<void>(loader_->pose_nodes({}));
    collider_lines_.clear();
    walk_mode_.reset();
    walk_error_.reset();
    collapse_.reset();
    collapse_error_.reset();
    paged_regions_ = 0;
    node_matrices_.clear();
    settings.steps_back = 0;
    probing_.reset();
    paged_world_.reset();
    paging_error_.reset();
    static_cast<void>(renderer_.set_light_volume(light_volume_ = nullptr));
    mode_ = Mode::probing;
    stale_ = true;
}

void Viewer::start_loading() {
    paged_world_.reset();
    mode_ = Mode::loaded;
    source_->rewind();
    loader_->load(*source_);
}

/// Finds out whether the file has regions, and then gives it to the pager or the loader. True once it has.
Result<bool> Viewer::choose_mode() {
    // A model that is baked here has no regions.
    if (source_->bakes()) {
        start_loading();
        return true;
    }
    if (!probing_) probing_ = std::make_unique<PagedWorld>(source_->location(), Bytes(), renderer_);
    const std::optional<bool> has_regions = probing_->probe();
    if (!has_regions) return false;
    std::unique_ptr<PagedWorld> probed = std::move(probing_);
    if (!*has_regions) {
        start_loading();
        return true;
    }
    DRFT_TRY(probed->open(/*draws=*/true, pool_));
    paged_world_ = std::move(probed);
    mode_ = Mode::opening;
    return true;
}

/// Keeps the world's regions round the camera. True if they have changed.
Result<bool> Viewer::page() {
    if (mode_ == Mode::probing) return choose_mode();
    const bool needs_ground = settings.navigation || settings.physics || collider_lines_.has_bodies() || has_bodies() ||
                              controller_.mode == CameraMode::walk;
    if (!paged_world_ && needs_ground && loader_->progress().phase == LoadPhase::ready) {
        auto world = std::make_unique<PagedWorld>(source_->location(), source_->baked(), renderer_);
        DRFT_TRY(world->open(/*draws=*/false, pool_));
        paged_world_ = std::move(world);
    }
    if (!paged_world_) return false;

    const Camera camera = controller_.camera();
    const double radius = needs_ground || settings.colliders || settings.residency ? 64 : -1;
    const Focus foci[] = {{camera.position, radius, INFINITY, pixels_per_radian(camera, shown_frame_.height)},
                          {camera.target, radius, -1}};
    paged_world_->source.set_throttle(mode_ == Mode::paged ? settings.throttle * 1000 : 0);
    // Until the regions' bounds are known, the camera has not been placed.
    Result<bool> changed = paged_world_->update(std::span(foci).first(mode_ == Mode::opening ? 0 : walk_mode_ ? 1 : 2));
    if (mode_ != Mode::opening) return changed;
    // What is too large for the pager's budget is left to the loader.
    if (!changed) {
        start_loading();
        return true;
    }
    if (paged_world_->world->pager().progress().open) mode_ = Mode::paged;
    return mode_ == Mode::paged;
}

LoadProgress Viewer::progress() const {
    if (mode_ == Mode::loaded) return loader_->progress();
    LoadProgress progress = {.phase = paging_error_ ? LoadPhase::failed : LoadPhase::connecting,
                             .error = paging_error_};
    if (mode_ != Mode::paged || paging_error_) return progress;
    for (const RegionState& region : pager()->regions()) {
        progress.parts_total += region.view != Residency::absent ? 1 : 0;
        progress.parts_done += region.view == Residency::resident || region.view == Residency::no_room ? 1 : 0;
    }
    progress.phase = pager()->progress().settled ? LoadPhase::ready : LoadPhase::geometry;
    progress.fraction = (progress.parts_done + 1.0) / (progress.parts_total + 1.0);
    progress.received_bytes = pager()->progress().fetched_bytes;
    progress.total_bytes = pager()->progress().total_bytes;
    return progress;
}

std::span<const Error> Viewer::warnings() const {
    return mode_ == Mode::paged ? paged_world_->warnings : loader_->warnings();
}

void Viewer::frame() {
    framing_ = stale_ = true;
    if (controller_.mode == CameraMode::walk) controller_.mode = CameraMode::orbit;
}

CameraController& Viewer::move_camera() {
    framing_ = false;
    stale_ = true;
    return controller_;
}

std::uint32_t Viewer::morph_target_count() const {
    std::uint32_t count = 0;
    for (const Part& part : loader_->parts()) count = std::max(count, part.morph_target_count);
    return count;
}

std::vector<PlayingClip> Viewer::playing_clips() const {
    if (!has_bodies() || settings.clip < 0 || settings.clip >= std::ssize(paged_world_->world->bodies().clips()))
        return {};
    return {{static_cast<std::uint32_t>(settings.clip), settings.clip_seconds, settings.playing ? 1.0 : 0.0, true}};
}

void Viewer::advance_clip(double seconds) {
    if (!settings.playing || settings.clip < 0 || settings.clip >= std::ssize(clips())) return;
    const double duration = clips()[static_cast<std::size_t>(settings.clip)].duration;
    settings.clip_seconds = duration > 0 ? static_cast<float>(std::fmod(settings.clip_seconds + seconds, duration)) : 0;
}

/// With bodies, the clip keeps the physics' time.
Status Viewer::step_world() {
    DRFT_TRY_ASSIGN(const bool stepped, paged_world_->world->step(tick_seconds, playing_clips()));
    if (stepped && has_bodies()) advance_clip(tick_seconds);
    return {};
}

/// Steps the file's bodies, unless the walk mode does, and poses their nodes. True while any may move.
Result<bool> Viewer::play_bodies(float seconds) {
    if (!has_bodies()) return false;
    StreamedWorld& world = *paged_world_->world;
    // The bodies arrive as they rest, so the clip starts again with them.
    if (node_matrices_.empty()) settings.clip_seconds = 0;
    const bool steps = settings.playing && !walk_mode_;
    unstepped_seconds_ = steps ? unstepped_seconds_ + std::min<double>(seconds, longest_frame) : 0;
    for (; unstepped_seconds_ >= tick_seconds; unstepped_seconds_ -= tick_seconds) DRFT_TRY(step_world());
    Array<Mat4> matrices;
    DRFT_TRY(world.bodies().pose_nodes(world.physics(), matrices, playing_clips()));
    if (std::ranges::equal(matrices, node_matrices_))
        return steps && (world.physics().counts().awake_bodies > 0 || !playing_clips().empty());
    node_matrices_ = std::move(matrices);
    DRFT_TRY(mode_ == Mode::paged ? world.pager().pose_nodes(node_matrices_) : loader_->pose_nodes(node_matrices_));
    return true;
}

/// Once the loader has done with it.
Result<Array<std::byte>> Viewer::read_file() {
    source_->set_throttle(0);
    source_->rewind();
    return read_whole(*source_);
}

void Viewer::walk_when_ready(bool with_playground) {
    controller_.mode = CameraMode::walk;
    wants_playground_ = with_playground;
}

Status Viewer::start_collapse() {
    if (loader_->progress().phase != LoadPhase::ready || loader_->skins().empty())
        return Error(ErrorCode::not_found, "no skin has been loaded");
    DRFT_TRY_ASSIGN(const Array<std::byte> file, read_file());
    const bool is_posed = settings.clip >= 0 && settings.clip < std::ssize(clips());
    const auto clip = is_posed ? std::optional(static_cast<std::uint32_t>(settings.clip)) : std::nullopt;
    DRFT_TRY_ASSIGN(collapse_, Collapse::start(file, clip, settings.clip_seconds, loader_->drawn_bounds().min.y));
    return {};
}

void Viewer::toggle_collapse() {
    stale_ = true;
    collapse_error_.reset();
    const Status done = std::exchange(collapse_, nullptr) ? loader_->pose_nodes({}) : start_collapse();
    if (!done) collapse_error_ = done.error();
}

/// True while it moves.
Result<bool> Viewer::collapse(float seconds) {
    if (!collapse_) return false;
    DRFT_TRY_ASSIGN(const bool moves, collapse_->advance(settings.playing ? seconds : 0));
    DRFT_TRY(loader_->pose_nodes(collapse_->matrices()));
    return moves && settings.playing;
}

/// False while it waits for the model, or for the ground near the camera.
Result<bool> Viewer::start_walking() {
    if (const std::optional<Error> error = paging_error_ ? paging_error_ : loader_->progress().error) return *error;
    const Camera camera = controller_.camera();
    if (!paged_world_ || framing_ || mode_ == Mode::opening || !paged_world_->world->has_ground(camera.position, 8) ||
        !paged_world_->world->has_ground(camera.target, 8))
        return false;
    walk_error_.reset();
    std::optional<TriangleMesh> drawn;
    if (is_empty(paged_world_->ground_bounds())) {
        DRFT_TRY_ASSIGN(const Array<std::byte> file, read_file());
        DRFT_TRY_ASSIGN(drawn, drawn_triangles(file));
    }
    DRFT_TRY_ASSIGN(walk_mode_, WalkMode::open(*paged_world_, std::move(drawn), renderer_, camera));
    if (std::exchange(wants_playground_, false))
        walk_mode_->controls.wanted = {ToyKind::flag, ToyKind::car, ToyKind::ragdoll, ToyKind::pool};
    return true;
}

/// True if anything has moved.
Result<bool> Viewer::walk(float seconds) {
    if (controller_.mode != CameraMode::walk) return std::exchange(walk_mode_, nullptr) != nullptr;
    const bool starts = !walk_mode_;
    if (starts) {
        DRFT_TRY_ASSIGN(const bool started, start_walking());
        if (!started) return false;
    }
    const Camera camera = controller_.camera();
    DVec3 ahead = camera.target - camera.position;
    if (starts) ahead = normalize(ahead * DVec3{1, 0, 1}, {0, 0, -1}) * length(ahead);
    ahead = walk_mode_->turned(ahead, seconds);
    DRFT_TRY_ASSIGN(const bool moved, walk_mode_->advance(seconds, ahead, [&] { return step_world(); }));
    controller_.look({walk_mode_->eye(), walk_mode_->eye() + ahead});
    return starts || moved;
}

/// True if the image is out of date.
bool Viewer::advance(float seconds) {
    Loader& loader = *loader_;
    source_->set_throttle(settings.throttle * 1000);
    const LoadPhase phase = progress().phase;
    const Result<bool> paged = paging_error_ ? false : page();
    if (!paged) paging_error_ = paged.error();
    bool changed = loader.update(seconds) || !paged || *paged || (phase != progress().phase && progress().ended());
    for (; paged_regions_ < loader.regions().size(); ++paged_regions_)
        loader.page_region(loader.regions()[paged_regions_].id, 0, true);

    if (!has_bodies() && !collapse_) advance_clip(seconds);
    const Result<bool> walked = walk(seconds);
    if (!walked) {
        walk_error_ = walked.error();
        controller_.mode = CameraMode::fly;
    }
    const Result<bool> played = paging_error_ ? false : play_bodies(seconds);
    if (!played) paging_error_ = played.error();
    const Result<bool> collapsed = collapse(seconds);
    if (!collapsed) {
        toggle_collapse();
        collapse_error_ = collapsed.error();
    }
    changed |= !collapsed || *collapsed || !walked || *walked || !played || *played;
    changed |= std::exchange(shown_settings_, settings) != settings;
    changed |= std::exchange(stale_, false);
    const auto is_paging = [&](const Region& region) { return !loader.region_level(region.id, 0)->resident; };
    busy_ = changed || !progress().ended() || (controller_.mode == CameraMode::walk && !walk_mode_) ||
            (paged_world_ && !paging_error_ && !paged_world_->world->pager().progress().settled) ||
            (!loader.progress().error && std::ranges::any_of(loader.regions(), is_paging));
    return changed;
}

Status Viewer::queue_parts() {
    Loader& loader = *loader_;
    if (walk_mode_) DRFT_TRY(walk_mode_->draw());
    if (settings.navigation && paged_world_) paged_world_->draw_navigation();
    if (settings.physics && paged_world_) paged_world_->draw_physics();
    if (mode_ == Mode::paged) {
        if (settings.residency) paged_world_->draw_residency();
        if (settings.colliders)
            paged_world_->draw_colliders(walk_mode_ ? walk_mode_->eye() : controller_.camera().target);
        pager()->draw();
        return {};
    }
    if (settings.colliders) renderer_.draw_lines(collider_lines_.ends(loader), {0.1F, 0.9F, 0.25F});
    if (settings.outline) loader.replay(1);
    const std::optional<Part> outline =
        settings.outline && loader.has_outline() ? std::optional(loader.parts()[0]) : std::nullopt;
    loader.replay(loader.reveal_steps() - 1 - static_cast<std::uint32_t>(settings.steps_back));
    if (!outline) {
        loader.draw();
        return {};
    }
    renderer_.draw(*outline);
    for (Part part : loader.parts()) {
        part.material = &ghost;
        if (part.kind == PartKind::mesh) renderer_.draw(part);
    }
    return {};
}

void Viewer::light(FrameOptions& frame) {
    const Pager* paging = pager();
    const PackedLightVolume* volume = !settings.lights    ? nullptr
                                      : paging != nullptr ? paging->light_volume()
                                                          : loader_->light_volume();
    if (std::exchange(light_volume_, volume) != volume) volume_lights_ = renderer_.set_light_volume(volume).ok();
    if (!settings.lights) return;
    const std::span<const Light> all = paging != nullptr ? paging->lights() : loader_->lights();
    frame.lights = !volume_lights_ ? all : paging != nullptr ? paging->unbaked_lights() : loader_->unbaked_lights();
    frame.light_gain = auto_light_gain(all, bounds());
}

Status Viewer::show(float seconds, std::uint32_t width, std::uint32_t height) {
    Loader& loader = *loader_;
    const bool changed = advance(seconds);
    if (width == 0 || height == 0) return {};
    if (changed || width != shown_frame_.width || height != shown_frame_.height) {
        const bool posed = settings.clip >= 0 && !clips().empty();
        const auto clip = posed ? std::optional(static_cast<std::uint32_t>(settings.clip)) : std::nullopt;
        if (mode_ == Mode::paged)
            paged_world_->world->pager().pose(clip, settings.clip_seconds);
        else
            loader.pose(clip, settings.clip_seconds);
        DRFT_TRY(loader.set_morph_weights(settings.morph_weights));
        DRFT_TRY(queue_parts());

        // A skinned model's stated bounds are those of its bind pose, which may lie anywhere.
        const Aabb drawn = loader.drawn_bounds();
        const Aabb framed = posed && !is_empty(drawn) ? drawn : merge(bounds(), drawn);
        if (framing_) controller_.look(frame_bounds(framed, static_cast<float>(width) / static_cast<float>(height)));
        framing_ = framing_ && mode_ != Mode::paged && !progress().ended();

        shown_frame_ = {.width = width,
                        .height = height,
                        .camera = controller_.camera(),
                        .environment = {.exposure = settings.exposure},
                        .quality = {.samples = settings.smooth_edges ? 4U : 1U,
                                    .shadow_side = settings.shadows ? 2048U : 0U,
                                    .ambient_occlusion = settings.ambient_occlusion},
                        .wireframe = settings.wireframe};
        light(shown_frame_);
        DRFT_TRY_ASSIGN(statistics_, renderer_.render(shown_frame_));
    }
    renderer_.present(width, height);
    return {};
}

Result<std::string> Viewer::save_screenshot() {
    std::string name;
    for (int number = 1; name.empty() || access(name.c_str(), F_OK) == 0; ++number)
        name = "drft-view-" + std::to_string(number) + ".png";
    DRFT_TRY_ASSIGN(const Image image, renderer_.read_image());
    DRFT_TRY_ASSIGN(const Array<std::byte> png, image::encode_png({image.width, image.height, image.rgba}));
    DRFT_TRY_ASSIGN(OutputFile file, OutputFile::create(name.c_str()));
    DRFT_TRY(file.write(png));
    DRFT_TRY(file.commit());
    return name;
}

} // namespace drft::viewer
