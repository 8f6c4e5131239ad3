#include "model_source.hpp"

#include "base/internal/try.hpp"

#include <drft/bake/bake.hpp>
#include <drft/import/import.hpp>

#include <algorithm>
#include <thread>

namespace drft::viewer {
namespace {

std::atomic<int> running_bakes = 0;

bool is_baked(const std::string& path) {
    if (path.ends_with(".drft")) return true;
    const Result<MappedFile> file = MappedFile::open(path.c_str());
    return file && file->bytes().size() >= 4 && std::memcmp(file->bytes().data(), "DRFT", 4) == 0;
}

} // namespace

struct ModelSource::Bake {
    Status run(const std::string& path) {
        DRFT_TRY_ASSIGN(ThreadPool pool, ThreadPool::create(processor_count() - 1));
        DRFT_TRY_ASSIGN(Scene scene, import_scene(path, {.tasks = &pool}));
        const auto on_progress = [this](const char*, double share) { fraction = share; };
        DRFT_TRY_ASSIGN(const BakeReport report,
                        bake(std::move(scene), file, {.tasks = &pool, .progress = on_progress}));
        for (const SceneNote& note : report.notes) notes.push_back(note.text);
        return {};
    }

    std::atomic<double> fraction = 0;
    std::atomic<bool> ended = false; ///< The rest belong to the baking thread until then.
    Status outcome;
    MemorySink file;
    std::vector<std::string> notes;
};

ModelSource::ModelSource(std::string location) : location_(std::move(location)) {
    if (is_http_url(location_) || is_baked(location_)) return;
    bake_ = std::make_shared<Bake>();
    ++running_bakes;
    std::thread([bake = bake_, path = location_]() mutable {
        bake->outcome = bake->run(path);
        bake->ended = true;
        bake.reset();
        --running_bakes;
    }).detach();
}

void ModelSource::rewind() {
    allowed_bytes_ = 0;
    last_read_ = std::chrono::steady_clock::now();
    if (bake_)
        source_ = nullptr;
    else if (is_http_url(location_))
        source_ = &url_.emplace(location_.c_str());
    else
        source_ = &file_.emplace(location_.c_str());
}

std::optional<double> ModelSource::baking() const {
    return bake_ && !bake_->ended ? std::optional(bake_->fraction.load()) : std::nullopt;
}

std::span<const std::string> ModelSource::notes() const {
    return bake_ && bake_->ended ? bake_->notes : std::span<const std::string>();
}

Bytes ModelSource::baked() const {
    return bake_ && bake_->ended ? bake_->file.bytes() : Bytes();
}

bool ModelSource::any_bake_runs() {
    return running_bakes != 0;
}

Result<Arrival> ModelSource::read(std::size_t most) {
    const auto now = std::chrono::steady_clock::now();
    const double seconds = std::chrono::duration<double>(now - std::exchange(last_read_, now)).count();
    if (source_ == nullptr) {
        if (!bake_->ended) return Arrival{};
        DRFT_TRY(bake_->outcome);
        source_ = &(baked_ = MemorySource(bake_->file.bytes()));
    }
    const double throttle = throttle_;
    if (throttle == 0) return source_->read(most);
    allowed_bytes_ = std::min(allowed_bytes_ + throttle * seconds, throttle);
    // Crumbs would keep the reader spinning until the clock caught up.
    if (allowed_bytes_ < throttle / 100) return Arrival{};
    DRFT_TRY_ASSIGN(const Arrival arrival, source_->read(std::min(most, static_cast<std::size_t>(allowed_bytes_))));
    allowed_bytes_ -= static_cast<double>(arrival.bytes.size());
    return arrival;
}

void ModelSource::close() {
    if (source_ != nullptr) source_->close();
}

} // namespace drft::viewer
