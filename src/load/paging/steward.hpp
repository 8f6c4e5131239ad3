#pragma once

#include "load/paging/opening.hpp"
#include "load/paging/plan.hpp"

namespace drft::load_detail {

/// An item goes through these in order, or leaves early. The frame's thread ends `prepared` and `leaving`.
enum class Stage : std::uint8_t { absent, fetching, preparing, prepared, arrived, resident, leaving, left };

struct Holding {
    Stage stage = Stage::absent;
    std::uint32_t failures = 0; ///< In a row.
    double retry_at = 0;
    std::uint64_t charged_bytes = 0;
    std::uint64_t last_needed = 0; ///< The last run in which a level that is drawn had need of it.
    Owned<Parcel> parcel = {};
};

/// All of a pager's work that needs neither the back end nor the keeper's own thread. Each run takes in what has come,
/// plans, and starts what is next. The frame's thread touches it only while it is idle.
class Steward final : public Job {
public:
    Steward(RangeSource& source, const PagerOptions& options);
    /// Waits for the parcels' jobs.
    void stop();

    /// Sleeps until there may be something to do.
    void wait_for_work();

    Depot depot;
    Array<Focus> foci; ///< For the next run.
    Array<Holding> holdings;
    Array<std::uint32_t> active; ///< The items that are not absent.

    // What the last run left for the frame's thread, to be done in this order.
    Status outcome;
    PagerProgress progress;
    Array<RegionState> regions;
    Array<std::uint32_t> changed_regions, leaving, prepared;
    Array<RegionFailure> failures;

private:
    void run() override;
    Status open();
    void take_stock();
    void free(std::uint32_t item);
    void record_failure(const Item& item, Holding& holding);
    void check_identity();
    bool is_resident(std::uint32_t item) const { return holdings[item].stage == Stage::resident; }
    Residency view_residency(std::uint32_t region) const;
    void update_regions();
    void let_go(std::uint32_t item);
    bool drop_farthest_stand_in();
    bool may_start(const Item& item) const;
    void start(std::uint32_t number);
    void start_wishes();
    Error named(const Error& error) const;

    RangeSource& source_;
    Tasks& tasks_;
    Fetcher fetcher_;
    Opening opening_;
    std::optional<Plan> plan_;
    Array<Focus> planned_foci_;
    bool plan_is_stale_ = true;
    std::uint64_t runs_ = 0, mapped_bytes_ = 0;
    /// Of the items between `fetching` and `arrived`, for ground and for the rest.
    std::uint64_t bytes_under_way_[2] = {};

    /// The file's identity is fetched again after a failure, to tell damage from replacement.
    Delivery probe_;
    std::byte probed_[format_detail::Checksums::identity_bytes] = {};
    bool probing_ = false, suspects_ = false;
    unsigned probes_awaited_ = 0; ///< Before it counts as settled. One that began before the failure says nothing.
};

} // namespace drft::load_detail
