#include "viewer.hpp"

#include "../walking/read_whole.hpp"
#include "base/try.hpp"
#include "codecs/codecs.hpp"

#include <algorithm>
#include <cmath>

#include <unistd.h>

namespace drft::viewer {
namespace {

/// How the model shows round its outline.
constexpr Material ghost = {.opacity = 0.2F};

} // namespace

Status Viewer::open(std::string location) {
    // No limit on parts a frame: the time budget alone paces it, on a slow driver too.
    DRFT_TRY_ASSIGN(loader_, Loader::create(renderer_, {.uploads_per_frame = UINT32_MAX,
                                                        .keep_reveal = true,
                                                        .anisotropy = 8,
                                                        .texture_preview = 128,
                                                        .decoder = &standard_image_decoder(),
                                                        .hooks = &collider_lines_,
                                                        .tasks = &pool_}));
    feed_.emplace(std::move(location));
    settings.clip = 0;
    settings.morph_weights.clear();
    frame();
    reload();
    return {};
}

void Viewer::reload() {
    loader_->dispose();
    collider_lines_.clear();
    playground_.reset();
    walk_error_.reset();
    paged_regions_ = 0;
    settings.steps_back = 0;
    feed_->set_throttle(settings.throttle * 1000);
    feed_->rewind();
    loader_->load(*feed_);
    stale_ = true;
}

void Viewer::frame() {
    framing_ = stale_ = true;
    if (navigator_.travel == Travel::walk) navigator_.travel = Travel::orbit;
}

Navigator& Viewer::steer() {
    framing_ = false;
    stale_ = true;
    return navigator_;
}

std::uint32_t Viewer::morph_target_count() const {
    std::uint32_t count = 0;
    for (const Part& part : loader_->parts()) count = std::max(count, part.morph_target_count);
    return count;
}

/// True if anything has moved.
Result<bool> Viewer::walk(float seconds) {
    if (navigator_.travel != Travel::walk) return std::exchange(playground_, nullptr) != nullptr;
    if (!loader_->progress().ended()) return false;
    if (loader_->progress().error) return *loader_->progress().error;
    const bool starts = !playground_;
    if (starts) {
        walk_error_.reset();
        feed_->set_throttle(0);
        feed_->rewind();
        DRFT_TRY_ASSIGN(Array<std::byte> file, cli::read_whole(*feed_));
        DRFT_TRY_ASSIGN(playground_, Playground::open(std::move(file), renderer_, navigator_.camera()));
    }
    const Camera camera = navigator_.camera();
    DVec3 ahead = camera.target - camera.position;
    if (starts) ahead = normalize(ahead * DVec3{1, 0, 1}, {0, 0, -1}) * length(ahead);
    DRFT_TRY_ASSIGN(const bool moved, playground_->advance(seconds, ahead));
    navigator_.look({playground_->eye(), playground_->eye() + ahead});
    return starts || moved;
}

/// True if the picture is out of date.
bool Viewer::advance(float seconds) {
    Loader& loader = *loader_;
    feed_->set_throttle(settings.throttle * 1000);
    const LoadPhase phase = loader.progress().phase;
    bool changed = loader.update(seconds) || (phase != loader.progress().phase && loader.progress().ended());
    for (; paged_regions_ < loader.regions().size(); ++paged_regions_)
        loader.page_region(loader.regions()[paged_regions_].id, 0, true);

    const bool has_clip = settings.clip >= 0 && static_cast<std::size_t>(settings.clip) < loader.clips().size();
    if (has_clip && settings.playing) {
        const float duration = loader.clips()[static_cast<std::size_t>(settings.clip)].duration;
        settings.clip_seconds = duration > 0 ? std::fmod(settings.clip_seconds + seconds, duration) : 0;
    }
    const Result<bool> walked = walk(seconds);
    if (!walked) {
        walk_error_ = walked.error();
        navigator_.travel = Travel::fly;
    }
    changed |= !walked || *walked;
    changed |= std::exchange(shown_settings_, settings) != settings;
    changed |= std::exchange(stale_, false);
    const auto is_paging = [&](const Region& region) { return !loader.region_level(region.id, 0)->resident; };
    busy_ = changed || !loader.progress().ended() ||
            (!loader.progress().error && std::ranges::any_of(loader.regions(), is_paging));
    return changed;
}

void Viewer::queue_parts() {
    Loader& loader = *loader_;
    if (playground_) playground_->draw();
    if (settings.colliders) renderer_.draw_lines(collider_lines_.ends(loader), {0.1F, 0.9F, 0.25F});
    if (settings.outline) loader.replay(1);
    const std::optional<Part> outline =
        settings.outline && loader.has_outline() ? std::optional(loader.parts()[0]) : std::nullopt;
    loader.replay(loader.reveal_steps() - 1 - static_cast<std::uint32_t>(settings.steps_back));
    if (!outline) {
        loader.draw();
        return;
    }
    renderer_.draw(*outline);
    for (Part part : loader.parts()) {
        part.material = &ghost;
        if (part.kind == PartKind::mesh) renderer_.draw(part);
    }
}

Status Viewer::show(float seconds, std::uint32_t width, std::uint32_t height) {
    Loader& loader = *loader_;
    const bool changed = advance(seconds);
    if (width == 0 || height == 0) return {};
    if (changed || width != shown_frame_.width || height != shown_frame_.height) {
        const bool posed = settings.clip >= 0 && !loader.clips().empty();
        loader.pose(posed ? std::optional(static_cast<std::uint32_t>(settings.clip)) : std::nullopt,
                    settings.clip_seconds);
        DRFT_TRY(loader.set_morph_weights(settings.morph_weights));
        queue_parts();

        // A skinned model's stated bounds are those of its bind pose, which may lie anywhere.
        const Aabb drawn = loader.drawn_bounds();
        const Aabb bounds = posed && !is_empty(drawn) ? drawn : merge(loader.model_bounds(), drawn);
        if (framing_) navigator_.look(frame_bounds(bounds, static_cast<float>(width) / static_cast<float>(height)));
        framing_ = framing_ && !loader.progress().ended();

        shown_frame_ = {.width = width,
                        .height = height,
                        .camera = navigator_.camera(),
                        .environment = {.exposure = settings.exposure},
                        .quality = {.samples = settings.smooth_edges ? 4U : 1U,
                                    .shadow_side = settings.shadows ? 2048U : 0U,
                                    .ambient_occlusion = settings.ambient_occlusion},
                        .lights = settings.lights ? loader.lights() : std::span<const Light>(),
                        .light_gain = tame_lights(loader.lights(), loader.model_bounds()),
                        .wireframe = settings.wireframe};
        DRFT_TRY_ASSIGN(statistics_, renderer_.render(shown_frame_));
    }
    renderer_.present(width, height);
    return {};
}

Result<std::string> Viewer::save_picture() {
    std::string name;
    for (int number = 1; name.empty() || access(name.c_str(), F_OK) == 0; ++number)
        name = "drft-view-" + std::to_string(number) + ".png";
    DRFT_TRY_ASSIGN(const Image image, renderer_.read_image());
    DRFT_TRY_ASSIGN(const Array<std::byte> png, codecs::encode_png({image.width, image.height, image.rgba}));
    DRFT_TRY_ASSIGN(OutputFile file, OutputFile::create(name.c_str()));
    DRFT_TRY(file.write(png));
    DRFT_TRY(file.commit());
    return name;
}

} // namespace drft::viewer
