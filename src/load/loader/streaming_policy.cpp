#include "load/loader/streaming_policy.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace drft::load_detail {
namespace {

constexpr std::size_t most_warnings = 256;
/// What a queued resource counts for in the read-ahead, beside its bytes.
constexpr std::uint64_t bytes_per_resource = 1024;

/// Geometry, paged levels, props and images. The windows keep the workers busy for a few frames; an image's is small
/// because a decoded one is large.
std::array<LaneOptions, 4> streaming_lanes(const LoaderOptions& options, unsigned thread_count) {
    const auto window = [&](std::size_t count) { return thread_count > 1 ? count : 0; };
    return {{{.decode_window = window(4 * std::clamp<std::size_t>(options.uploads_per_frame, 4, 64)),
              .uploads_per_frame = options.uploads_per_frame},
             {.decode_window = window(8)},
             {.decode_window = window(64)},
             {.decode_window = window(thread_count), .uploads_per_frame = 1}}};
}

} // namespace

StreamingPolicy::StreamingPolicy(DrawBackend& backend, const LoaderOptions& options, ByteSource* source,
                                 const std::optional<Fit>& fit)
    : set(&backend, options.allocator), regions(options.allocator), warnings(options.allocator), options_(options),
      tasks_(tasks_or_serial(options.tasks)), fit_(fit), decode_budget_(options.limits.max_decoded_bytes),
      kit_(options.allocator), context_{.allocator = options.allocator,
                                        .limits = options.limits,
                                        .decoder = options.decoder,
                                        .abilities = source != nullptr ? backend.abilities() : BackendAbilities{},
                                        .texture_wrap = options.texture_wrap,
                                        .anisotropy = options.anisotropy,
                                        .texture_preview = options.texture_preview,
                                        .hooks = options.hooks,
                                        .budget = &decode_budget_,
                                        .kit = &kit_},
      arrivals_(options.allocator), paging_(options.allocator), image_names_(options.allocator), merger_(set),
      manager_(*this, context_, set, tasks_,
               {.lanes = streaming_lanes(options, tasks_.thread_count()), .frees_on_workers = true}) {
    if (source == nullptr) return;
    stream_.emplace(*source, static_cast<StreamHandler&>(*this), ReadOptions{options.limits, options.allocator},
                    has_workers() ? 8 << 20 : 256 << 10);
    progress.phase = LoadPhase::connecting;
    if (fit && !(fit->footprint > 0 && fit->height > 0 && std::isfinite(fit->base_y)))
        stop(Error(ErrorCode::invalid_argument, "a fit needs a positive footprint and height, and a finite base"));
    else if (has_workers())
        tasks_.start(*stream_);
}

StreamingPolicy::~StreamingPolicy() {
    cancel();
}

bool StreamingPolicy::update(float seconds) {
    if (!stream_) return false;
    FrameBudget budget(options_.upload_ms_per_frame, options_.clock);
    work_within(budget);
    fade(seconds > 0 ? seconds : 0);
    changed_ |= set.parts_are_stale;
    if (changed_) refresh();
    return std::exchange(changed_, false);
}

void StreamingPolicy::finish() {
    if (!stream_) return;
    // Until the load has ended, the other lanes are not drained either.
    for (FrameBudget budget; !progress.ended() || !is_drained(paged_lane);)
        if (!work_within(budget) && !manager_.wait_for_job()) tasks_.wait(*stream_);
    manager_.flush();
    fade(INFINITY);
    changed_ |= set.parts_are_stale;
    refresh();
}

void StreamingPolicy::cancel() {
    if (stream_ && !progress.ended()) stop(Error(ErrorCode::cancelled, "the load was cancelled"));
}

void StreamingPolicy::stop(const Error& error) {
    stream_->cancel();
    tasks_.wait(*stream_);
    stream_->stop(error);
    arrivals_.clear();
    outcome_ = error;
    progress.phase = LoadPhase::failed;
    progress.error = error;
    for (const LaneName lane : {geometry_lane, props_lane, image_lane}) manager_.evict_lane(lane);
}

/// True if anything moved on.
bool StreamingPolicy::work_within(FrameBudget& budget) {
    bool moved = read(budget);
    moved |= manager_.upload(budget);
    manager_.schedule();
    if (outcome_ && outcome_->ok() && is_drained(geometry_lane)) {
        while (!merger_.done() && budget.take_step()) {
            if (const Status status = merger_.step(manager_.scratch()); !status) warn(status.error());
            moved = changed_ = true;
        }
    }
    conclude();
    return moved;
}

bool StreamingPolicy::has_read_enough() const {
    // Queued work that waits for a later chunk must not hold that chunk back.
    if (awaits_materials_ != 0 || awaits_instances_ || (is_drained(geometry_lane) && is_drained(image_lane)))
        return false;
    std::uint64_t queued_bytes = 0;
    for (const LaneName lane : {geometry_lane, paged_lane, props_lane, image_lane})
        queued_bytes += manager_.queued_bytes(lane) + bytes_per_resource * manager_.queued_count(lane);
    if (queued_bytes > options_.read_ahead_bytes) return true;
    // Without workers, reading further ahead would only take time from this frame's uploads.
    return !has_workers() &&
           (!is_drained(image_lane) || manager_.queued_count(geometry_lane) >= options_.uploads_per_frame);
}

/// True if anything came.
bool StreamingPolicy::read(FrameBudget& budget) {
    const std::uint64_t before = progress.received_bytes;
    for (bool ran = false; !outcome_ && stream_->idle(); ran = true) {
        if (const Status taken = take_arrivals(); !taken) stop(taken.error());
        if (outcome_) return true;
        if (has_read_enough() || (ran && (has_workers() || stream_->starved()))) break;
        if (stream_->starved() && budget.unlimited() && progress.received_bytes == before &&
            is_drained(geometry_lane) && is_drained(image_lane))
            stream_->wait_for_bytes();
        // Asking a dry source again is not a step, or it could be the only one of every frame.
        if (!has_workers() && !stream_->starved() && !budget.take_step()) break;
        tasks_.start(*stream_);
    }
    return progress.received_bytes != before;
}

void StreamingPolicy::conclude() {
    if (progress.ended()) return;
    if (table_ != nullptr) {
        const Manifest& manifest = table_->manifest();
        const double to_upload = 1.0 + manifest.mesh_bytes + manifest.texture_bytes + manifest.splat_bytes;
        const double received = static_cast<double>(progress.received_bytes) / manifest.total_bytes;
        progress.fraction = 0.49 * (received + static_cast<double>(done_bytes_) / to_upload);
    }
    if (!outcome_ || !is_drained(geometry_lane) || !is_drained(props_lane)) return;
    if (outcome_->ok() && merger_.done() && !set.merged) {
        set.merged = changed_ = true;
        fade(INFINITY);
        if (!options_.keep_reveal) destroy(*set.backend, set.outline);
        if (!has_paged_) kit_.clear();
    }
    if (!is_drained(image_lane)) return;
    if (!outcome_->ok()) {
        const bool absent = outcome_->error().code() == ErrorCode::not_found && progress.received_bytes == 0;
        progress.phase = absent ? LoadPhase::absent : LoadPhase::failed;
        progress.error = outcome_->error();
    } else if (set.merged) {
        progress.phase = LoadPhase::ready;
        progress.fraction = 1;
    }
}

void StreamingPolicy::fade(float seconds) {
    const float length = options_.reveal_seconds;
    const auto raise = [&](float& reveal) {
        if (reveal >= 1) return false;
        const float before = reveal;
        reveal = length > 0 && seconds < length ? std::min(reveal + seconds / length, 1.0F) : 1;
        changed_ |= reveal != before;
        return true;
    };
    if (set.outline.vertices) raise(set.outline_reveal);
    // The earlier a part appeared, the further its fade has come.
    for (std::size_t i = set.loose.size(); i > 0 && raise(set.mesh(set.loose[i - 1]).reveal);) --i;
}

/// Brings what is drawn up to date with what is resident.
void StreamingPolicy::refresh() {
    // Only `page_level` takes a level away, and it chooses anew itself.
    for (RegionEntry& region : set.regions)
        if (region.level != 0) choose_level(region);
    set.list_parts();
}

void StreamingPolicy::warn(const Error& error) {
    if (warnings.size() < most_warnings) static_cast<void>(warnings.push_back(error));
}

} // namespace drft::load_detail
