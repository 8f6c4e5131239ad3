#include "load/load.hpp"

#include "base/internal/steady_clock.hpp"

#include <algorithm>
#include <cmath>

namespace drft::load_detail {
namespace {

constexpr std::size_t most_warnings = 256;
/// Below this, memory is freed where it is.
constexpr std::uint64_t large_bytes = 256 << 10;
/// What a queued task counts for in the read-ahead, beside its bytes.
constexpr std::uint64_t bytes_per_task = 1024;

bool is_large(const Work& work) {
    if (const auto* mesh = std::get_if<MeshWork>(&work.task))
        return mesh->stored.mesh.size().decoded_bytes() > large_bytes;
    if (const auto* image = std::get_if<ImageWork>(&work.task); image && image->image.rgba.size() > large_bytes)
        return true;
    return work.file_bytes > large_bytes;
}

} // namespace

/// How much one update may do.
struct Load::Allowance {
    static double now(Clock* clock) { return clock != nullptr ? clock->seconds() : steady_seconds(); }

    /// Asks for one more step.
    bool take() { return unlimited || std::exchange(first, false) || now(clock) < deadline; }

    bool unlimited = true;
    Clock* clock = nullptr;
    double deadline = 0;
    bool first = true;
};

Load::Load(DrawBackend& backend, const LoaderOptions& options, ByteSource* source, const std::optional<Fit>& fit)
    : model(backend, options.allocator), warnings(options.allocator),
      workshop_{options, source != nullptr ? backend.abilities() : BackendAbilities{},
                DecodeBudget(options.limits.max_decoded_bytes)},
      tasks_(tasks_or_serial(options.tasks)), fit_(fit), scratch_(options.allocator),
      parts_(scratch_, 4 * std::clamp<std::size_t>(options.uploads_per_frame, 4, 64)), paged_(scratch_, 8),
      batches_(scratch_, 64), images_(scratch_, tasks_.thread_count()), merger_(model, scratch_) {
    if (source == nullptr) return;
    const bool has_workers = tasks_.thread_count() > 1;
    intake_.emplace(*source, ReadOptions{options.limits, options.allocator}, workshop_.budget,
                    has_workers ? 8 << 20 : 256 << 10, make_room_);
    workshop_.intake = &*intake_;
    progress.phase = LoadPhase::connecting;
    if (fit && !(fit->footprint > 0 && fit->height > 0 && std::isfinite(fit->base_y)))
        stop(Error(ErrorCode::invalid_argument, "a fit needs a positive footprint and height, and a finite base"));
    else if (has_workers)
        tasks_.start(*intake_);
}

Load::~Load() {
    cancel();
    for (WorkQueue* queue : {&parts_, &paged_, &batches_, &images_}) {
        for (std::size_t i = queue->freed; i < queue->items.size(); ++i) queue->items[i]->cancel();
        for (std::size_t i = queue->freed; i < queue->items.size(); ++i) tasks_.wait(*queue->items[i]);
    }
}

bool Load::update(float seconds) {
    if (!intake_) return false;
    const LoaderOptions& options = workshop_.options;
    Allowance allowance = {false, options.clock, Allowance::now(options.clock) + options.upload_ms_per_frame / 1000};
    work_within(allowance);
    fade(seconds > 0 ? seconds : 0);
    if (changed_) model.list_parts();
    return std::exchange(changed_, false);
}

void Load::finish() {
    if (!intake_) return;
    for (Allowance allowance; !progress.ended() || !drained();) {
        if (work_within(allowance)) continue;
        // A job that no worker has taken runs here, so this thread helps with the one that would be reached last.
        Job* awaited = intake_->idle() ? nullptr : &*intake_;
        for (WorkQueue* queue : {&parts_, &paged_, &batches_, &images_})
            for (std::size_t i = queue->front; i < queue->started; ++i)
                if (!queue->items[i]->idle()) awaited = queue->items[i].get();
        if (awaited != nullptr) tasks_.wait(*awaited);
    }
    for (WorkQueue* queue : {&parts_, &paged_, &batches_, &images_}) free_spent(*queue, true);
    fade(INFINITY);
    model.list_parts();
}

void Load::cancel() {
    if (intake_ && !progress.ended()) stop(Error(ErrorCode::cancelled, "the load was cancelled"));
}

void Load::stop(const Error& error) {
    intake_->cancel();
    tasks_.wait(*intake_);
    intake_->stop(error);
    intake_->arrivals().clear();
    outcome_ = error;
    progress.phase = LoadPhase::failed;
    progress.error = error;
    for (WorkQueue* queue : {&parts_, &batches_, &images_}) {
        for (std::size_t i = queue->front; i < queue->items.size(); ++i) queue->items[i]->cancel();
        queue->front = queue->started = queue->items.size();
        queue->transfers.clear();
    }
}

bool Load::drained() const {
    return parts_.drained() && paged_.drained() && batches_.drained() && images_.drained();
}

bool Load::work_within(Allowance& allowance) {
    const auto serve_all = [&] {
        bool moved = serve(parts_, workshop_.options.uploads_per_frame, allowance);
        moved |= serve(paged_, none, allowance);
        moved |= serve(batches_, none, allowance);
        return serve(images_, 1, allowance) || moved;
    };
    bool moved = read(allowance);
    moved |= serve_all();
    if (outcome_ && outcome_->ok() && parts_.drained()) {
        while (!merger_.done() && allowance.take()) {
            if (const Status status = merger_.step(); !status) warn(status.error());
            moved = changed_ = true;
        }
    }
    conclude();
    return moved;
}

bool Load::has_enough() const {
    // Queued work that waits for a later chunk must not hold that chunk back.
    if (awaits_materials_ || awaits_instances_ || (parts_.drained() && images_.drained())) return false;
    if (queued_bytes_ > workshop_.options.read_ahead_bytes) return true;
    // Without workers, reading further ahead would only take time from this frame's uploads.
    return tasks_.thread_count() == 1 &&
           (!images_.drained() || parts_.items.size() - parts_.front >= workshop_.options.uploads_per_frame);
}

/// True if anything came.
bool Load::read(Allowance& allowance) {
    const std::uint64_t before = progress.received_bytes;
    const bool has_workers = tasks_.thread_count() > 1;
    for (bool ran = false; !outcome_ && intake_->idle(); ran = true) {
        if (const Status taken = take_arrivals(); !taken) stop(taken.error());
        if (outcome_) return true;
        if (has_enough() || (ran && (has_workers || intake_->starved()))) break;
        if (intake_->starved() && allowance.unlimited && progress.received_bytes == before && parts_.drained() &&
            images_.drained())
            intake_->wait_for_bytes();
        // Asking a dry source again is not a step, or it could be the only one of every frame.
        if (!has_workers && !intake_->starved() && !allowance.take()) break;
        tasks_.start(*intake_);
    }
    return progress.received_bytes != before;
}

bool Load::start_next(WorkQueue& queue) {
    if (queue.started == queue.items.size() || !supply(*queue.items[queue.started])) return false;
    tasks_.start(*queue.items[queue.started++]);
    return true;
}

/// Uploads up to `most` tasks. True if any moved on.
bool Load::serve(WorkQueue& queue, std::uint32_t most, Allowance& allowance) {
    const bool has_workers = tasks_.thread_count() > 1;
    bool moved = false;
    for (std::uint32_t ended = 0;;) {
        while (has_workers && queue.started - queue.front < queue.window && start_next(queue)) moved = true;
        if (queue.drained() || (ended >= most && !allowance.unlimited)) break;
        Work& work = *queue.items[queue.front];
        const bool started = queue.started > queue.front;
        if (!(started ? work.idle() : supply(work)) || !allowance.take()) break;
        if (!started) start_next(queue);
        moved = true;
        if (!work.idle()) break;

        const Result<Upload> upload = upload_step(work, queue.transfers);
        if (upload && *upload == Upload::goes_on) continue;
        if (!upload) abandon(work, upload.error());
        const auto* mesh = std::get_if<MeshWork>(&work.task);
        if ((mesh != nullptr && !mesh->is_outline) || std::holds_alternative<ImageWork>(work.task)) ++ended;
        retire_front(queue);
    }
    free_spent(queue, false);
    return moved;
}

void Load::retire_front(WorkQueue& queue) {
    Work& work = *queue.items[queue.front++];
    queue.transfers.clear();
    queued_bytes_ -= work.file_bytes + bytes_per_task;
    done_bytes_ += work.file_bytes;
    changed_ = true;
    work.spent = true;
    if (is_large(work)) tasks_.start(work);
}

void Load::free_spent(WorkQueue& queue, bool wait) {
    for (; queue.freed < queue.front; ++queue.freed) {
        Owned<Work>& work = queue.items[queue.freed];
        if (wait) tasks_.wait(*work);
        if (!work->idle()) break;
        work = {};
    }
    if (queue.freed * 2 <= queue.items.size()) return;
    std::move(queue.items.begin() + queue.freed, queue.items.end(), queue.items.begin());
    queue.items.truncate(queue.items.size() - queue.freed);
    queue.front -= queue.freed;
    queue.started -= queue.freed;
    queue.freed = 0;
}

Status Load::enqueue(WorkQueue& queue, Work::Task task, std::uint64_t file_bytes) {
    auto work = Owned<Work>::make(model.allocator, workshop_, std::move(task), file_bytes);
    if (!work || !queue.items.push_back(std::move(work))) return out_of_memory("a load's queue");
    queued_bytes_ += file_bytes + bytes_per_task;
    return {};
}

void Load::conclude() {
    if (progress.ended()) return;
    if (table_ != nullptr) {
        const Manifest& manifest = table_->manifest();
        const double to_upload = 1.0 + manifest.mesh_bytes + manifest.texture_bytes + manifest.splat_bytes;
        const double received = static_cast<double>(progress.received_bytes) / manifest.total_bytes;
        progress.fraction = 0.49 * (received + static_cast<double>(done_bytes_) / to_upload);
    }
    if (!outcome_ || !parts_.drained() || !batches_.drained()) return;
    if (outcome_->ok() && merger_.done() && !model.finished) {
        model.finished = changed_ = true;
        fade(INFINITY);
        if (!workshop_.options.keep_reveal) model.destroy(model.outline);
        if (!has_paged_) intake_->free_pieces();
    }
    if (!images_.drained()) return;
    if (!outcome_->ok()) {
        const bool absent = outcome_->error().code() == ErrorCode::not_found && progress.received_bytes == 0;
        progress.phase = absent ? LoadPhase::absent : LoadPhase::failed;
        progress.error = outcome_->error();
    } else if (model.finished) {
        progress.phase = LoadPhase::ready;
        progress.fraction = 1;
    }
}

void Load::fade(float seconds) {
    const float length = workshop_.options.reveal_seconds;
    const auto raise = [&](float& reveal) {
        if (reveal >= 1) return false;
        const float before = reveal;
        reveal = length > 0 && seconds < length ? std::min(reveal + seconds / length, 1.0F) : 1;
        changed_ |= reveal != before;
        return true;
    };
    if (model.outline.vertices) raise(model.outline_reveal);
    // The earlier a part appeared, the further its fade has come.
    for (std::size_t i = model.shown.size(); i > 0 && raise(model.meshes[model.shown[i - 1]].reveal);) --i;
}

void Load::page(std::uint32_t mesh, bool wanted) {
    MeshSlot& slot = model.meshes[mesh];
    if (!slot.paged) return;
    slot.wanted = wanted;
    if (slot.queued || !slot.arrived) return;
    if (!wanted) {
        changed_ |= slot.presence == Presence::shown;
        model.destroy(slot.geometry);
        slot.presence = Presence::awaited;
    } else if (slot.presence == Presence::awaited) {
        const Status queued = enqueue(paged_, MeshWork{.ordinal = mesh, .paged = slot.assembly});
        slot.queued = queued.ok();
        if (!queued) warn(queued.error());
    }
}

void Load::warn(const Error& error) {
    if (warnings.size() < most_warnings) static_cast<void>(warnings.push_back(error));
}

} // namespace drft::load_detail
