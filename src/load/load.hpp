#pragma once

#include "load/intake.hpp"
#include "load/internal/transfers.hpp"
#include "load/merge.hpp"
#include "load/model.hpp"
#include "load/work.hpp"

namespace drft::load_detail {

/// Work in the order of its arrival: first what is being freed, then what has been started, then what waits.
struct WorkQueue {
    WorkQueue(Array<std::uint32_t>& scratch, std::size_t most_started)
        : items(scratch.allocator()), transfers(scratch), window(most_started) {}

    bool drained() const { return front == items.size(); }

    Array<Owned<Work>> items;
    std::size_t freed = 0, front = 0, started = 0;
    Transfers transfers; ///< Of the front one.
    std::size_t window;  ///< How many may be prepared ahead of their upload.
};

/// One file's way from its source to the screen. It stays where it was made, since jobs point into it.
class Load {
public:
    /// With no source it stays idle.
    Load(DrawBackend& backend, const LoaderOptions& options, ByteSource* source, const std::optional<Fit>& fit);
    Load(const Load&) = delete;
    ~Load();

    bool update(float seconds);
    void finish();
    void cancel();
    void page(std::uint32_t mesh, bool wanted);

    Model model;
    LoadProgress progress;
    Array<Error> warnings;

private:
    struct Allowance;
    struct MakeRoom {
        Model& model;
        Status operator()(const ChunkTable& table) const { return model.make_room(table); }
    };
    /// Whether an upload has ended, or has more transfers to make first.
    enum class Upload : std::uint8_t { goes_on, ended };

    // load.cpp: the schedule.
    bool work_within(Allowance& allowance);
    bool has_enough() const;
    bool read(Allowance& allowance);
    bool serve(WorkQueue& queue, std::uint32_t most, Allowance& allowance);
    bool start_next(WorkQueue& queue);
    void retire_front(WorkQueue& queue);
    void free_spent(WorkQueue& queue, bool wait);
    bool drained() const;
    void conclude();
    void stop(const Error& error);
    void fade(float seconds);
    void warn(const Error& error);

    // arrivals.cpp: what each chunk means.
    Status take_arrivals();
    Status take(Chunk& chunk);
    Status take_mesh(Chunk& chunk);
    Status take_materials(std::span<const Material> materials);
    Status take_region(const Region& region);
    Status take_motion(const Chunk& chunk);
    void take_bounds(const Aabb& bounds);
    Status enqueue(WorkQueue& queue, Work::Task task, std::uint64_t file_bytes = 0);
    /// Fills in a task's inputs. False while they have yet to arrive.
    bool supply(Work& work);

    // uploads.cpp: each is called whenever the work's transfers have all been made, with a rising stage.
    Result<Upload> advance(MeshWork& work, std::uint32_t stage, Transfers& transfers);
    Result<Upload> advance(MorphWork& work, std::uint32_t stage, Transfers& transfers);
    Result<Upload> advance(SplatWork& work, std::uint32_t stage, Transfers& transfers);
    Result<Upload> advance(BatchWork& work, std::uint32_t stage, Transfers& transfers);
    Result<Upload> advance(ImageWork& work, std::uint32_t stage, Transfers& transfers);
    Result<Upload> advance_outline(MeshWork& work, std::uint32_t stage, Transfers& transfers);
    Result<Upload> upload_step(Work& work, Transfers& transfers);
    Upload settle(std::uint32_t mesh, Presence presence);
    void abandon(Work& work, const Error& error);

    Workshop workshop_;
    Tasks& tasks_;
    std::optional<Fit> fit_;
    MakeRoom make_room_ = {model};
    std::optional<Intake> intake_;
    const ChunkTable* table_ = nullptr;
    std::optional<Status> outcome_; ///< Of the stream, once all that it gave has been taken.

    Array<std::uint32_t> scratch_;
    WorkQueue parts_, paged_, batches_, images_;
    Merger merger_;

    bool awaits_materials_ = false, awaits_instances_ = false, has_paged_ = false, changed_ = false;
    std::uint32_t finest_outline_ = 0;
    std::uint64_t queued_bytes_ = 0, done_bytes_ = 0, splat_capacity_ = 0;
};

} // namespace drft::load_detail
