#pragma once

#include "load/pager/plan.hpp"
#include "load/pager/version_check.hpp"
#include "load/residency/manager.hpp"

namespace drft::load_detail {

/// A pager's policy: what the plan wants is requested, within the memory budget, and the rest is evicted. It is a job,
/// so that a frame pays only for uploads. Each run takes in what has come, plans, and starts what is next. The frame's
/// thread touches it only while it is idle, except to read the resident set, the catalog and the index.
class PagingPolicy final : public Job, private ResidencyPolicy {
public:
    PagingPolicy(RangeSource& source, const PagerOptions& chosen);

    /// Sleeps until there may be something to do.
    void wait_for_work();

    const PagerOptions options;
    Array<Focus> foci; ///< For the next run.

    // What the last run left for the frame's thread.
    Status outcome;
    PagerProgress progress;
    Array<RegionState> regions;
    Array<std::uint32_t> changed_regions;
    Array<RegionFailure> failures;

    RangeFetcher fetcher;
    FileIndex index;
    Catalog catalog;
    ResidentSet set;

    bool upload(FrameBudget& budget) { return manager_.upload(budget); }

private:
    enum LaneName : std::uint32_t { ground_lane, view_lane };

    struct ItemState {
        Resource* resource = nullptr;
        std::uint32_t failures = 0;  ///< In a row.
        bool uses_mapping = false;   ///< Its chunks' pages of a mapped file have yet to be released.
        std::uint32_t borrowers = 0; ///< Resources that point into its chunks. It is not evicted before them.
        double retry_at = 0;
        std::uint64_t charged_bytes = 0;
        std::uint64_t last_drawn = 0; ///< The last run in which a level that is drawn had need of it.
    };

    static LaneName lane_of(const Item& item) { return item.is_ground() ? ground_lane : view_lane; }
    bool is_at(std::uint32_t item, Stage stage) const {
        return items_[item].resource != nullptr && items_[item].resource->stage() == stage;
    }
    bool is_resident(std::uint32_t item) const { return is_at(item, Stage::resident); }

    void run() override;
    Status open();
    void on_released(const Resource& resource) override;
    void record_failure(std::uint32_t item, const Error& error);
    void report_failure(const Item& item, std::uint32_t attempts, const Error& error);
    Error named(const Error& error) const;
    Residency view_residency(std::uint32_t region) const;
    void update_regions();
    bool drop_farthest_fallback();
    bool link_has_room_for(const Item& item) const;
    bool has_prototypes_for(const Item& item) const;
    void lend_prototypes(const Item& item, Resource& resource);
    void request(std::uint32_t number);
    void start_requests();
    /// Of the item or, if one has failed more often, of a prototype that it waits for.
    const ItemState& worst_state(std::uint32_t item) const;
    bool is_settled() const;

    ResidencyContext context_;
    VersionCheck version_check_;
    Plan plan_;
    Array<Focus> planned_foci_;
    bool plan_is_stale_ = true;
    std::uint64_t runs_ = 0;
    std::optional<double> failing_since_; ///< The first failure to fetch since a byte last came.
    Array<ItemState> items_;
    Array<std::uint32_t> active_; ///< The items that have a resource.
    bool has_workers_;
    ResidencyManager manager_; ///< Last, so that its jobs end before all that they use.
};

} // namespace drft::load_detail
