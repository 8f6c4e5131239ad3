// The frame's side of a pager: it does what the steward's last run left for it, and starts the next.

#include <drft/load/pager.hpp>

#include "base/internal/steady_clock.hpp"
#include "base/internal/try.hpp"
#include "load/paging/scenery.hpp"
#include "load/paging/steward.hpp"

#include <algorithm>
#include <cmath>

namespace drft {

using namespace load_detail;

namespace {

constexpr std::size_t most_reported = 256;

Status check_foci(std::span<const Focus> foci) {
    for (std::size_t i = 0; i < foci.size(); ++i)
        if (!is_finite(foci[i].position) || std::isnan(foci[i].ground_radius) || std::isnan(foci[i].view_distance) ||
            !(foci[i].pixels_per_radian > 0))
            return Error(ErrorCode::invalid_argument,
                         "focus %zu needs a finite position, distances that are numbers and positive pixels", i);
    return {};
}

} // namespace

struct Pager::State {
    State(RangeSource& source, const PagerOptions& options)
        : steward(source, options), scenery(steward.depot), tasks(tasks_or_serial(options.tasks)),
          failures(options.allocator) {}
    State(const State&) = delete;
    ~State() {
        steward.stop();
        for (const std::uint32_t item : steward.active) scenery.remove(item, *steward.holdings[item].parcel);
    }

    Status start_run(std::span<const Focus> foci);
    bool take_run(double deadline);
    bool hand_over(std::uint32_t item, double deadline);

    Steward steward;
    Scenery scenery;
    Tasks& tasks;
    bool run_is_taken = true;
    bool first_slice = true;

    Status outcome;
    PagerProgress progress;
    Array<RegionFailure> failures;
};

Status Pager::State::start_run(std::span<const Focus> foci) {
    if (!std::ranges::equal(foci, steward.foci)) {
        progress.settled = false;
        steward.foci.clear();
        if (!steward.foci.append(foci)) return out_of_memory("a pager's foci");
    }
    run_is_taken = false;
    tasks.start(steward);
    return {};
}

/// True if the item is now all in.
bool Pager::State::hand_over(std::uint32_t item, double deadline) {
    Holding& holding = steward.holdings[item];
    Parcel& parcel = *holding.parcel;
    // Ground takes microseconds, and something may be waiting for it.
    const bool is_ground = parcel.item.cargo == Cargo::ground;
    while (holding.stage == Stage::prepared &&
           (is_ground || std::exchange(first_slice, false) || steady_seconds() < deadline)) {
        const Result<bool> ended = scenery.add_slice(item, parcel);
        if (!ended) {
            parcel.delivery.status = ended.error();
            scenery.remove(item, parcel);
        }
        if (!ended || *ended) holding.stage = ended ? Stage::arrived : Stage::left;
    }
    return holding.stage == Stage::arrived;
}

/// True if what is drawn has changed.
bool Pager::State::take_run(double deadline) {
    if (std::exchange(run_is_taken, true)) return false;
    outcome = steward.outcome;
    if (outcome && steward.progress.open && !progress.open && !scenery.make_room())
        outcome = out_of_memory("a world's directory");
    if (!outcome) return false;
    progress = steward.progress;
    for (const RegionFailure& failure : steward.failures)
        if (failures.size() < most_reported) static_cast<void>(failures.push_back(failure));

    bool changed = false;
    for (const std::uint32_t region : steward.changed_regions)
        changed |=
            std::exchange(scenery.regions[region], steward.regions[region]).level != steward.regions[region].level;
    const auto shows_at_once = [&](std::uint32_t item) {
        const Item& entry = steward.depot.catalogue->items[item];
        return entry.region == whole_file && entry.cargo != Cargo::ground && entry.cargo != Cargo::shared;
    };
    for (const std::uint32_t item : steward.leaving) {
        scenery.remove(item, *steward.holdings[item].parcel);
        steward.holdings[item].stage = Stage::left;
        changed |= shows_at_once(item);
    }
    first_slice = true;
    if (const std::uint32_t begun = scenery.begun(); begun != no_ordinal)
        changed |= hand_over(begun, deadline) && shows_at_once(begun);
    for (const std::uint32_t item : steward.prepared)
        if (scenery.begun() == no_ordinal || steward.depot.catalogue->items[item].cargo == Cargo::ground)
            changed |= hand_over(item, deadline) && shows_at_once(item);
    return changed;
}

Result<Pager> Pager::create(RangeSource& source, const PagerOptions& options) {
    if (!(options.pixel_error >= 0) || !(options.hysteresis >= 0 && options.hysteresis <= 0.9F) ||
        !(options.upload_ms_per_frame >= 0) || !(options.retry_seconds >= 0) || options.max_requests == 0 ||
        !(options.ground_lookahead >= 1 && options.ground_lookahead <= 1e6))
        return Error(ErrorCode::invalid_argument,
                     "a pager needs a hysteresis from 0 to 0.9, at least 1 request, a lookahead from 1 to 1e6, "
                     "and no negative error or time");
    Pager pager;
    pager.state_ = Owned<State>::make(options.allocator, source, options);
    if (!pager.state_) return out_of_memory("a pager");
    return pager;
}

Result<bool> Pager::update(std::span<const Focus> foci) {
    State& state = *state_;
    DRFT_TRY(check_foci(foci));
    state.failures.clear();
    DRFT_TRY(state.outcome);
    if (!state.steward.idle()) {
        state.progress.settled &= std::ranges::equal(foci, state.steward.foci);
        return false;
    }
    const bool changed = state.take_run(steady_seconds() + state.steward.depot.options.upload_ms_per_frame / 1000);
    DRFT_TRY(state.outcome);
    DRFT_TRY(state.start_run(foci));
    return changed;
}

Status Pager::finish(std::span<const Focus> foci, FunctionRef<bool()> enough) {
    State& state = *state_;
    DRFT_TRY(check_foci(foci));
    state.failures.clear();
    for (bool is_current = false;; is_current = true) {
        const PagerProgress before = state.progress;
        state.tasks.wait(state.steward);
        if (state.outcome) state.take_run(INFINITY);
        DRFT_TRY(state.outcome);
        if (is_current && (state.progress.settled || (enough && enough()))) return {};
        if (is_current && before.fetched_bytes == state.progress.fetched_bytes &&
            before.held_bytes == state.progress.held_bytes)
            state.steward.wait_for_work();
        DRFT_TRY(state.start_run(foci));
    }
}

const PagerProgress& Pager::progress() const {
    return state_->progress;
}

std::span<const RegionFailure> Pager::failures() const {
    return state_->failures;
}

std::span<const RegionState> Pager::regions() const {
    return state_->scenery.regions;
}

const Region* Pager::contents(std::uint32_t region) const {
    if (region >= regions().size() || regions()[region].level != 0U) return nullptr;
    return &state_->scenery.held(Catalogue::contents(region))->region;
}

std::optional<std::uint32_t> Pager::material_ordinal(std::uint16_t number) const {
    if (!progress().open) return {};
    const Catalogue& catalogue = *state_->steward.depot.catalogue;
    const std::span<const std::uint32_t> ordinals = catalogue.directory.materials;
    const std::uint32_t ordinal = regions().empty() ? number : number < ordinals.size() ? ordinals[number] : no_ordinal;
    return ordinal < catalogue.table.manifest().mesh_count && number != UINT16_MAX ? std::optional(ordinal)
                                                                                   : std::nullopt;
}

std::uint32_t Pager::draw() const {
    std::uint32_t count = 0;
    for (const bool blended : {false, true})
        state_->scenery.visit_parts([&](const Part& part) {
            if (part.blended() != blended) return;
            state_->steward.depot.options.backend->draw(part);
            ++count;
        });
    return count;
}

std::span<const Material> Pager::materials() const {
    const Setting* setting = state_->scenery.setting();
    return setting != nullptr ? setting->materials : std::span<const Material>();
}

std::span<const Light> Pager::lights() const {
    const Setting* setting = state_->scenery.setting();
    return setting != nullptr ? setting->lights : std::span<const Light>();
}

const PackedLightVolume* Pager::light_volume() const {
    const Setting* setting = state_->scenery.setting();
    return setting != nullptr ? setting->light_volume : nullptr;
}

std::span<const Light> Pager::unbaked_lights() const {
    const Setting* setting = state_->scenery.setting();
    return setting != nullptr ? setting->unbaked_lights : std::span<const Light>();
}

} // namespace drft
