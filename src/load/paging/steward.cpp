#include "load/paging/steward.hpp"

#include "base/internal/steady_clock.hpp"
#include "base/internal/try.hpp"

#include <algorithm>
#include <cmath>

namespace drft::load_detail {
namespace {

constexpr std::size_t most_failures = 256;
/// No more is started while this much is on its way: more would only delay what is wanted next. Without workers it is
/// what one update decodes.
constexpr std::uint64_t window_bytes = 2 << 20, serial_window_bytes = 256 << 10;

bool is_ground(const Item& item) {
    return item.cargo == Cargo::ground;
}

Error replaced() {
    return {ErrorCode::io, "the file was replaced while it was in use; open it again"};
}

} // namespace

Steward::Steward(RangeSource& source, const PagerOptions& options)
    : depot{options}, foci(options.allocator), holdings(options.allocator), active(options.allocator),
      regions(options.allocator), changed_regions(options.allocator), leaving(options.allocator),
      prepared(options.allocator), failures(options.allocator), source_(source), tasks_(tasks_or_serial(options.tasks)),
      fetcher_(source, options.allocator), opening_(source, fetcher_, depot.options), planned_foci_(options.allocator) {
    depot.for_pictures = {.anisotropy = options.anisotropy,
                          .decoder = options.decoder,
                          .allocator = options.allocator,
                          .limits = options.limits};
    if (options.backend != nullptr) depot.abilities = options.backend->abilities();
}

void Steward::stop() {
    tasks_.wait(*this);
    for (const std::uint32_t item : active) holdings[item].parcel->cancel();
    for (const std::uint32_t item : active) tasks_.wait(*holdings[item].parcel);
}

void Steward::wait_for_work() {
    if (!leaving.empty() || !prepared.empty()) return;
    for (const std::uint32_t item : active)
        if (holdings[item].stage == Stage::preparing) return tasks_.wait(*holdings[item].parcel);
    source_.wait(0.02);
}

Error Steward::named(const Error& error) const {
    const char* name = source_.name();
    return name[0] == '\0' || std::strstr(error.message(), name) != nullptr ? error : error.within("%s", name);
}

Status Steward::open() {
    DRFT_TRY_ASSIGN(depot.catalogue, opening_.advance());
    if (!depot.catalogue) return {};
    const Catalogue& catalogue = *depot.catalogue;
    const std::size_t count = catalogue.items.size();
    if (!plan_.emplace(depot).make_room() || !holdings.resize(count) || !active.reserve(count) ||
        !leaving.reserve(count) || !prepared.reserve(count) || !regions.reserve(catalogue.region_count()) ||
        !changed_regions.reserve(catalogue.region_count()))
        return out_of_memory("a world's directory");
    for (std::uint32_t region = 0; region < catalogue.region_count(); ++region)
        regions.push_back_reserved(catalogue.first_state(region));
    if (depot.options.keeper != nullptr) DRFT_TRY(depot.options.keeper->open(regions));
    if (catalogue.checksums) std::ranges::copy(catalogue.checksums->identity(), probed_);
    progress.open = true;
    progress.total_bytes = catalogue.table.manifest().total_bytes;
    progress.held_bytes = catalogue.fixed_bytes;
    return {};
}

void Steward::record_failure(const Item& item, Holding& holding) {
    const Error& error = holding.parcel->delivery.status.error();
    // The bytes had their hash, so another attempt would meet the same ones.
    const bool is_final = error.code() == ErrorCode::unsupported || error.code() == ErrorCode::limit_exceeded;
    ++holding.failures;
    holding.retry_at = is_final ? INFINITY : steady_seconds() + retry_delay(depot.options, holding.failures);
    suspects_ = depot.catalogue->checksums && !opening_.mapped;
    if (suspects_ && holding.failures <= depot.options.retries + 1) probes_awaited_ = probing_ ? 2 : 1;
    if (failures.size() == most_failures) return;
    const Error placed = item.region != whole_file ? error.within("region %u", item.region) : error;
    static_cast<void>(failures.push_back({item.region, holding.failures, named(placed)}));
}

/// Ends a parcel's use of the file's bytes and of the budget: all of it, or what it needed only on its way.
void Steward::free(std::uint32_t item) {
    Holding& holding = holdings[item];
    Parcel& parcel = *holding.parcel;
    const bool stays = holding.stage == Stage::arrived;
    if (opening_.mapped && !(stays && parcel.needs_pieces()))
        for (const Parcel::Piece& piece : parcel.pieces) source_.release(piece.bytes);
    const std::uint64_t kept = stays ? parcel.item.kept_bytes : 0;
    progress.held_bytes -= std::exchange(holding.charged_bytes, kept) - kept;
    holding.stage = stays ? Stage::resident : Stage::absent;
    if (stays) {
        parcel.drop_scraps();
        holding.failures = 0;
        if (item == Catalogue::setting) depot.setting = &parcel.setting;
        plan_is_stale_ |= item == Catalogue::setting;
        return;
    }
    if (!parcel.delivery.status) record_failure(parcel.item, holding);
    holding.parcel = {};
}

void Steward::take_stock() {
    std::ranges::fill(bytes_under_way_, 0);
    for (const std::uint32_t item : active) {
        Holding& holding = holdings[item];
        Parcel& parcel = *holding.parcel;
        if (holding.stage == Stage::fetching && (!parcel.delivery.status || parcel.delivery.pending == 0)) {
            fetcher_.cancel(parcel.delivery);
            holding.stage = parcel.delivery.status ? Stage::preparing : Stage::left;
            if (parcel.delivery.status) tasks_.start(parcel);
        }
        if (holding.stage == Stage::preparing && parcel.idle())
            holding.stage = parcel.delivery.status && !parcel.cancelled() ? Stage::prepared : Stage::leaving;
        if (holding.stage == Stage::arrived || holding.stage == Stage::left)
            free(item);
        else if (holding.stage < Stage::arrived)
            bytes_under_way_[is_ground(parcel.item) ? 0 : 1] += parcel.item.file_bytes;
    }
    const auto gone = std::ranges::remove(active, Stage::absent, [&](std::uint32_t i) { return holdings[i].stage; });
    active.truncate(active.size() - gone.size());
}

void Steward::check_identity() {
    const Catalogue& catalogue = *depot.catalogue;
    // Mapped hashes change with the file, if it is written over.
    if (opening_.mapped && catalogue.checksums && !std::ranges::equal(probed_, catalogue.checksums->identity()))
        outcome = named(replaced());
    if (probing_ && probe_.pending == 0) {
        probing_ = false;
        probes_awaited_ -= probes_awaited_ != 0 ? 1 : 0;
        if (probe_.status && !std::ranges::equal(probed_, catalogue.checksums->identity())) outcome = named(replaced());
    }
    if (probing_ || !std::exchange(suspects_, false)) return;
    probing_ = true;
    probe_ = {.status = {}, .may_be_short = true};
    std::ranges::fill(probed_, std::byte{});
    fetcher_.want(probe_, catalogue.table.find(format_detail::Checksums::code)->offset, probed_);
}

/// Of the level that the plan has chosen.
Residency Steward::view_residency(std::uint32_t region) const {
    const Plan::Choice& choice = plan_->choices[region];
    if (choice.level == no_ordinal) return choice.asked_level == no_ordinal ? Residency::absent : Residency::no_room;
    bool coming = false, failed = false;
    plan_->for_each_need(region, choice.level, [&](std::uint32_t item) {
        if (!is_resident(item)) (holdings[item].failures != 0 ? failed : coming) = true;
    });
    plan_->for_each_picture(region, choice.level, [&](std::uint32_t item) {
        coming |= plan_->wants(item) && !is_resident(item) && holdings[item].failures == 0;
    });
    return failed ? Residency::failed : coming ? Residency::coming : Residency::resident;
}

/// Shows the levels that have become complete. Until then, the one before stands in.
void Steward::update_regions() {
    const bool far_view_is_coming = plan_->wants(Catalogue::far_view) && !is_resident(Catalogue::far_view);
    for (std::uint32_t region = 0; region < regions.size(); ++region) {
        const Plan::Choice& choice = plan_->choices[region];
        RegionState state = regions[region];
        const Holding& ground = holdings[Catalogue::ground(region)];
        state.ground = !choice.wants_ground              ? Residency::absent
                       : !choice.ground_fits             ? Residency::no_room
                       : ground.stage == Stage::resident ? Residency::resident
                       : ground.failures != 0            ? Residency::failed
                                                         : Residency::coming;
        state.view = view_residency(region);
        if (state.view == Residency::resident) state.level = choice.level;
        if (choice.level == no_ordinal && !(far_view_is_coming && state.view == Residency::absent)) state.level.reset();
        if (state.view == Residency::resident && choice.level != choice.asked_level) state.view = Residency::no_room;
        if (state.level && state.level != choice.level) {
            const auto need = [&](std::uint32_t item) { holdings[item].last_needed = runs_; };
            plan_->for_each_need(region, *state.level, need);
            plan_->for_each_picture(region, *state.level, need);
        }
        if (std::exchange(regions[region], state) != state) changed_regions.push_back_reserved(region);
    }
}

void Steward::let_go(std::uint32_t item) {
    Holding& holding = holdings[item];
    if (holding.stage == Stage::fetching) {
        fetcher_.cancel(holding.parcel->delivery);
        holding.stage = Stage::left;
    }
    if (holding.stage == Stage::preparing) holding.parcel->cancel();
    if (holding.stage == Stage::prepared || holding.stage == Stage::resident) holding.stage = Stage::leaving;
}

bool Steward::drop_farthest_stand_in() {
    const auto drop = [&](std::uint32_t region) {
        if (!regions[region].level || regions[region].level == plan_->choices[region].level) return false;
        regions[region].level.reset();
        if (std::ranges::count(changed_regions, region) == 0) changed_regions.push_back_reserved(region);
        return true;
    };
    bool dropped = false;
    for (std::uint32_t region = 0; region < regions.size(); ++region)
        dropped |= plan_->choices[region].asked_level == no_ordinal && drop(region);
    for (std::size_t i = plan_->in_view.size(); i-- > 0 && !dropped;) dropped = drop(plan_->in_view[i].second);
    return dropped;
}

/// Whether the link has room for it.
bool Steward::may_start(const Item& item) const {
    const bool has_workers = tasks_.thread_count() > 1 || !opening_.mapped;
    if (bytes_under_way_[is_ground(item) ? 0 : 1] >= (has_workers ? window_bytes : serial_window_bytes)) return false;
    const std::uint32_t most = depot.options.max_requests;
    if (opening_.mapped || fetcher_.request_count() < (is_ground(item) ? most : most - most / 4)) return true;
    bool joins = true;
    depot.catalogue->for_each_chunk(item, [&](const ChunkEntry& entry, std::uint32_t size) {
        joins = joins && fetcher_.joins(entry.offset, size);
    });
    return joins;
}

void Steward::start(std::uint32_t number) {
    const Item& item = depot.catalogue->items[number];
    Holding& holding = holdings[number];
    Allocator* allocator = depot.options.allocator;
    holding.parcel = Owned<Parcel>::make(allocator, depot, item);
    if (!holding.parcel) {
        outcome = out_of_memory("a region");
        return;
    }
    holding.stage = Stage::fetching;
    progress.held_bytes += holding.charged_bytes = item.kept_bytes + item.working_bytes;
    bytes_under_way_[is_ground(item) ? 0 : 1] += item.file_bytes;
    active.push_back_reserved(number);

    Parcel& parcel = *holding.parcel;
    depot.catalogue->for_each_chunk(item, [&](const ChunkEntry& entry, std::uint32_t size) {
        Parcel::Piece piece = {&entry, {}, Array<format_detail::CacheLine>(allocator)};
        const std::size_t lines = opening_.mapped ? 0 : (std::size_t{size} + 63) / 64;
        if (!parcel.pieces.reserve_more(1) || !piece.memory.resize_for_overwrite(lines)) {
            parcel.delivery.status = out_of_memory("a region");
            return;
        }
        if (!opening_.mapped) {
            const std::span<std::byte> into = std::as_writable_bytes(std::span(piece.memory)).first(size);
            fetcher_.want(parcel.delivery, entry.offset, into);
            piece.bytes = into;
        } else if (entry.offset + size <= opening_.mapped->size()) {
            piece.bytes = opening_.mapped->subspan(entry.offset, size);
            mapped_bytes_ += size;
        } else {
            parcel.delivery.status = format_detail::malformed("the file ends before byte %u", entry.offset + size);
            return;
        }
        parcel.pieces.push_back_reserved(std::move(piece));
    });
    if (parcel.delivery.pending != 0 || !parcel.delivery.status) return;
    holding.stage = Stage::preparing;
    tasks_.start(parcel);
}

void Steward::start_wishes() {
    const double now = steady_seconds();
    bool ground_waits = false;
    for (const std::uint32_t number : plan_->wishes) {
        const Item& item = depot.catalogue->items[number];
        const Holding& holding = holdings[number];
        if (!outcome || (ground_waits && !is_ground(item))) return;
        if (holding.stage == Stage::absent && holding.retry_at <= now && may_start(item)) {
            if (progress.held_bytes + item.kept_bytes + item.working_bytes > depot.options.memory_budget) {
                if (is_ground(item) || bytes_under_way_[1] == 0) drop_farthest_stand_in();
                return;
            }
            start(number);
        }
        // Nothing shares the link with ground that is underfoot, nor takes the turn of any other.
        if (is_ground(item) && item.region != whole_file && holding.failures == 0)
            ground_waits |= holding.stage == Stage::absent ||
                            (holding.stage == Stage::fetching && plan_->choices[item.region].underfoot);
    }
}

void Steward::run() {
    ++runs_;
    changed_regions.clear();
    leaving.clear();
    prepared.clear();
    failures.clear();
    fetcher_.poll();
    if (!progress.open)
        if (const Status opened = open(); !opened) outcome = named(opened.error());
    progress.fetched_bytes = fetcher_.fetched_bytes + mapped_bytes_;
    if (!progress.open) return;

    // With no hashes to go by, the source's word is taken.
    if (!depot.catalogue->checksums && source_.changed()) outcome = named(replaced());
    if (outcome) take_stock();
    if (outcome) check_identity();
    if (!outcome) {
        for (const std::uint32_t item : active) fetcher_.cancel(holdings[item].parcel->delivery);
        return;
    }
    if (std::exchange(plan_is_stale_, false) || !std::ranges::equal(foci, planned_foci_)) {
        plan_->choose(foci);
        planned_foci_.clear();
        plan_is_stale_ = !planned_foci_.append(foci);
    }
    update_regions();
    for (const std::uint32_t item : active)
        if (!plan_->wants(item) && (holdings[item].last_needed != runs_ || !is_resident(item))) let_go(item);
    start_wishes();
    fetcher_.send();

    progress.requests = fetcher_.sent_requests;
    const auto is_settled = [&](const Holding& holding) {
        return holding.stage == Stage::resident || holding.failures > depot.options.retries ||
               std::isinf(holding.retry_at);
    };
    progress.settled = probes_awaited_ == 0;
    for (const std::uint32_t item : active) {
        if (holdings[item].stage == Stage::leaving) leaving.push_back_reserved(item);
        progress.settled &= is_settled(holdings[item]);
    }
    for (const std::uint32_t item : plan_->wishes) {
        const Holding& holding = holdings[item];
        if (holding.stage == Stage::prepared) prepared.push_back_reserved(item);
        progress.settled &= is_settled(holding);
    }
}

} // namespace drft::load_detail
