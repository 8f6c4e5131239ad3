#pragma once

#include "load/residency/resident_set.hpp"
#include "load/residency/resource.hpp"
#include "load/upload/frame_budget.hpp"
#include "load/upload/transfers.hpp"

// The residency core, which `Loader` and `Pager` share. A policy decides what is wanted and in which order; the core
// does the rest, the same way for both:
//
//   ByteSource  ─ ChunkStream  ─┐
//                               ├─ ChunkFactory ─ decode ─ upload ─ ResidentSet ─ DrawBackend
//   RangeSource ─ RangeFetcher ─┘
//
// | To add                                  | Change only                                                        |
// |-----------------------------------------|--------------------------------------------------------------------|
// | A transport, such as a browser's fetch  | A new `RangeSource` (<drft/load/source.hpp>), which serves both    |
// | A kind of chunk to a paged world        | `Catalog::for_each_chunk`, if `stage` (decode/decode.hpp) knows it |

namespace drft::load_detail {

/// The decisions that the manager leaves to a loader or a pager. Each is called on the thread that called the manager.
class ResidencyPolicy {
public:
    /// Before decoding: gives the resource its last inputs, or is false while some have yet to arrive.
    virtual bool resolve(Resource& /*resource*/) { return true; }
    /// After decoding has succeeded. False ends the resource without an upload.
    virtual bool admit(Resource& /*resource*/) { return true; }
    /// It has been published or turned away, or has failed as its status says. An evicted one is not reported.
    virtual void on_uploaded(Resource& /*resource*/) {}
    /// It is about to lose its staging memory and, unless its stage is now `resident`, to be destroyed.
    virtual void on_released(const Resource& /*resource*/) {}

protected:
    ~ResidencyPolicy() = default;
};

/// A lane is a queue of resources. Earlier lanes are served first, and each uploads one resource at a time.
struct LaneOptions {
    /// Resources are uploaded strictly in turn. Otherwise one that is decoded passes those that are not.
    bool in_order = true;
    /// How many may be decoded ahead of their upload. With 0 each is decoded at its turn, out of the frame's budget.
    std::size_t decode_window = 0;
    std::uint32_t uploads_per_frame = UINT32_MAX; ///< Of those that are `paced`.
    bool timed = true;                            ///< Its uploads wait for the frame's budget.
};

/// Owns the resources, takes each through its stages, and schedules their jobs and uploads. One thread at a time may
/// call it; the functions that reach the back end or the keeper say so, and are for the frame's thread.
class ResidencyManager {
public:
    static constexpr std::size_t max_lanes = 4;

    struct Options {
        std::span<const LaneOptions> lanes;
        RangeFetcher* fetcher = nullptr; ///< If any resource is fetched.
        /// Set it if `schedule` is called on the frame's thread: large staging memory is then freed by a job.
        bool frees_on_workers = false;
    };

    /// All must outlive it.
    ResidencyManager(ResidencyPolicy& policy, const ResidencyContext& context, ResidentSet& set, Tasks& tasks,
                     const Options& options);
    ResidencyManager(const ResidencyManager&) = delete;
    /// On the frame's thread. It evicts all and waits for the jobs, and tells the policy nothing.
    ~ResidencyManager();

    /// Null if memory is short. Fill it, then submit it.
    Resource* create(const ResourceRequest& request);
    /// Adds a chunk's first `size` bytes to those that it fetches. A failure is the resource's.
    void fetch(Resource& resource, const ChunkEntry& entry, std::uint32_t size);
    void submit(Resource& resource);
    /// Calling it for a lane's resources, the most pressing first, puts them in that order.
    void move_to_back(Resource& resource);
    /// Cancels whatever is left to do for it, and has an evictable one taken out of the resident set.
    void evict(Resource& resource);
    void evict_lane(std::uint32_t lane);

    /// Starts decoding what has been fetched, and frees what has been uploaded or discarded.
    void schedule();
    /// On the frame's thread: completes evictions, then uploads. True if any resource moved on.
    bool upload(FrameBudget& budget);
    /// Waits for a job, or runs it here if no worker has taken it. False if no resource is past fetching and waiting.
    bool wait_for_job();
    /// On the frame's thread: waits until all that has been uploaded or evicted is freed.
    void flush();

    /// How many have been fetched and not yet uploaded.
    std::size_t queued_count(std::uint32_t lane) const {
        return lanes_[lane].waiting.size() + lanes_[lane].decoding.size();
    }
    /// The `expanded_bytes` of those that have been created and not yet released.
    std::uint64_t queued_bytes(std::uint32_t lane) const { return lanes_[lane].bytes; }
    /// For any other transfers on the frame's thread.
    Array<std::uint32_t>& scratch() { return scratch_; }

private:
    struct Lane {
        LaneOptions options;
        ResourceList waiting, decoding;
        Resource* uploading = nullptr; ///< One of `decoding`, which is part-way in.
        Transfers transfers;           ///< Of that one.
        std::uint64_t bytes = 0;
    };

    std::span<Lane> lanes() { return std::span(lanes_).first(lane_count_); }
    void enter(Resource& resource, Stage stage);
    bool start_decoding(Lane& lane);
    static Resource* next_decoded(const Lane& lane);
    bool serve(Lane& lane, FrameBudget& budget);
    Result<bool> upload_slice(Resource& resource, Transfers& transfers);
    void retire(Resource& resource);
    bool complete_evictions();
    void release(Resource& resource);

    ResidencyPolicy& policy_;
    const ResidencyContext& context_;
    ResidentSet& set_;
    Tasks& tasks_;
    RangeFetcher* fetcher_;
    bool frees_on_workers_;

    Lane lanes_[max_lanes];
    std::size_t lane_count_;
    ResourceList fetching_, releasing_, resident_, evicting_;
    Array<std::uint32_t> scratch_;
};

} // namespace drft::load_detail
