#include "load/pager/paging_policy.hpp"

#include "base/internal/platform.hpp"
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

/// A whole compressed region may be shorter than the gap that is worth fetching in a plain file.
constexpr std::uint64_t widest_compressed_gap = 2 << 10;

/// Ground, then the view. Each is decoded as soon as it has come. Adding ground takes microseconds, and something may
/// be waiting for it, so the frame's budget does not hold it back.
constexpr LaneOptions paging_lanes[] = {{.in_order = false, .decode_window = SIZE_MAX, .timed = false},
                                        {.in_order = false, .decode_window = SIZE_MAX}};

} // namespace

PagingPolicy::PagingPolicy(RangeSource& source, const PagerOptions& chosen)
    : options(chosen), foci(options.allocator), regions(options.allocator), changed_regions(options.allocator),
      failures(options.allocator), fetcher(source, options.allocator), index(fetcher, options), catalog(index, options),
      set(options.backend, options.allocator),
      context_{.allocator = options.allocator,
               .limits = options.limits,
               .decoder = options.decoder,
               .abilities = options.backend != nullptr ? options.backend->abilities() : BackendAbilities{},
               .anisotropy = options.anisotropy,
               .keeper = options.keeper,
               .index = &index},
      version_check_(index, fetcher), plan_(catalog, options), planned_foci_(options.allocator),
      items_(options.allocator), active_(options.allocator),
      has_workers_(tasks_or_serial(options.tasks).thread_count() > 1),
      manager_(*this, context_, set, tasks_or_serial(options.tasks), {.lanes = paging_lanes, .fetcher = &fetcher}) {}

void PagingPolicy::wait_for_work() {
    if (!manager_.wait_for_job()) fetcher.source().wait(0.02);
}

Error PagingPolicy::named(const Error& error) const {
    const char* name = fetcher.source().name();
    return name[0] == '\0' || std::strstr(error.message(), name) != nullptr ? error : error.within("%s", name);
}

Status PagingPolicy::open() {
    DRFT_TRY_ASSIGN(const bool has_index, index.advance());
    if (!has_index) return {};
    DRFT_TRY(catalog.build());
    if (index.table().is_compressed()) fetcher.widest_gap = widest_compressed_gap;
    context_.take_table(index.table());
    if (catalog.draws()) DRFT_TRY(set.reserve(context_.manifest, /*all_meshes=*/false));
    const std::size_t count = catalog.items.size();
    if (!plan_.reserve() || !items_.resize(count) || !active_.reserve(count) ||
        !regions.reserve(catalog.region_count()) || !changed_regions.reserve(catalog.region_count()))
        return out_of_memory("a world's directory");
    for (std::uint32_t region = 0; region < catalog.region_count(); ++region)
        regions.push_back_reserved(catalog.initial_state(region));
    if (options.keeper != nullptr) DRFT_TRY(options.keeper->open(regions));
    plan_.draws_splats = context_.abilities.splats;
    progress.open = true;
    progress.total_bytes = context_.manifest.total_bytes;
    progress.held_bytes = catalog.fixed_bytes;
    return {};
}

/// Ends an item's use of the file's bytes and of the budget: all of it, or what it needed only on its way.
void PagingPolicy::on_released(const Resource& resource) {
    const std::uint32_t number = resource.request.key;
    const Item& item = catalog.items[number];
    ItemState& state = items_[number];
    const bool stays = resource.stage() == Stage::resident;
    const bool is_used_in_place = !resource.retained.empty() || resource.published.scene;
    if (!(stays && is_used_in_place) && std::exchange(state.uses_mapping, false))
        catalog.for_each_chunk(
            item, [&](const ChunkEntry& entry, std::uint32_t size) { fetcher.release(entry.offset, size); });
    const std::uint64_t charge = stays ? item.resident_bytes : 0;
    progress.held_bytes -= std::exchange(state.charged_bytes, charge) - charge;
    if (stays) {
        state.failures = 0;
        if (number == Catalog::scene) plan_.scene = &set.scene;
        plan_is_stale_ |= number == Catalog::scene;
        return;
    }
    state.resource = nullptr;
    catalog.for_each_prototype(item, [&](std::uint32_t prototype) { --items_[prototype].borrowers; });
    if (!resource.status) record_failure(number, resource.status.error());
}

void PagingPolicy::record_failure(std::uint32_t item, const Error& error) {
    ItemState& state = items_[item];
    // The bytes had their hash, so another attempt would meet the same ones.
    const bool is_final = error.code() == ErrorCode::unsupported || error.code() == ErrorCode::limit_exceeded;
    ++state.failures;
    state.retry_at = is_final ? INFINITY : steady_seconds() + retry_delay(options, state.failures);
    version_check_.suspect(state.failures <= options.retries + 1);
    if (error.code() == ErrorCode::io && !fetcher.mapped()) {
        if (!failing_since_) failing_since_ = steady_seconds();
        if (state.failures > options.retries && steady_seconds() - *failing_since_ >= options.give_up_seconds)
            outcome = named(error.within("giving up after %g s of failed requests", options.give_up_seconds));
    }
    if (catalog.items[item].kind != ItemKind::prototype)
        return report_failure(catalog.items[item], state.failures, error);
    for (const std::uint32_t wanted : plan_.requests)
        catalog.for_each_prototype(catalog.items[wanted], [&](std::uint32_t prototype) {
            if (prototype == item) report_failure(catalog.items[wanted], state.failures, error);
        });
}

void PagingPolicy::report_failure(const Item& item, std::uint32_t attempts, const Error& error) {
    const std::uint32_t region = item.region;
    if (failures.size() == most_failures) return;
    const Error placed = region != whole_file ? error.within("region %u", region) : error;
    static_cast<void>(failures.push_back({region, attempts, named(placed), item.kind == ItemKind::image}));
}

/// Of the level that the plan has chosen.
Residency PagingPolicy::view_residency(std::uint32_t region) const {
    const Plan::Choice& choice = plan_.choices[region];
    if (choice.level == no_ordinal) return choice.asked_level == no_ordinal ? Residency::absent : Residency::no_room;
    bool coming = false, failed = false;
    plan_.for_each_dependency(region, choice.level, [&](std::uint32_t item) {
        if (!is_resident(item)) (items_[item].failures != 0 ? failed : coming) = true;
    });
    plan_.for_each_image(region, choice.level, [&](std::uint32_t item) {
        coming |= plan_.wants(item) && !is_resident(item) && items_[item].failures == 0;
    });
    return failed ? Residency::failed : coming ? Residency::coming : Residency::resident;
}

/// Shows the levels that have become complete. Until then, the one before is the fallback.
void PagingPolicy::update_regions() {
    const bool far_view_is_coming = plan_.wants(Catalog::far_view) && !is_resident(Catalog::far_view);
    for (std::uint32_t region = 0; region < regions.size(); ++region) {
        const Plan::Choice& choice = plan_.choices[region];
        RegionState state = regions[region];
        const std::uint32_t ground = Catalog::ground(region);
        state.ground = !choice.wants_ground                ? Residency::absent
                       : !choice.ground_fits               ? Residency::no_room
                       : is_resident(ground)               ? Residency::resident
                       : worst_state(ground).failures != 0 ? Residency::failed
                                                           : Residency::coming;
        state.view = view_residency(region);
        if (state.view == Residency::resident) state.level = choice.level;
        if (choice.level == no_ordinal && !(far_view_is_coming && state.view == Residency::absent)) state.level.reset();
        if (state.view == Residency::resident && choice.level != choice.asked_level) state.view = Residency::no_room;
        if (state.level && state.level != choice.level) {
            const auto keep = [&](std::uint32_t item) { items_[item].last_drawn = runs_; };
            plan_.for_each_dependency(region, *state.level, keep);
            plan_.for_each_image(region, *state.level, keep);
        }
        if (std::exchange(regions[region], state) != state) changed_regions.push_back_reserved(region);
    }
}

bool PagingPolicy::drop_farthest_fallback() {
    const auto drop = [&](std::uint32_t region) {
        if (!regions[region].level || regions[region].level == plan_.choices[region].level) return false;
        regions[region].level.reset();
        if (std::ranges::count(changed_regions, region) == 0) changed_regions.push_back_reserved(region);
        return true;
    };
    bool dropped = false;
    for (std::uint32_t region = 0; region < regions.size(); ++region)
        dropped |= plan_.choices[region].asked_level == no_ordinal && drop(region);
    for (std::size_t i = plan_.in_view.size(); i-- > 0 && !dropped;) dropped = drop(plan_.in_view[i].second);
    return dropped;
}

bool PagingPolicy::link_has_room_for(const Item& item) const {
    const bool is_serial = !has_workers_ && fetcher.is_local();
    if (manager_.queued_bytes(lane_of(item)) >= (is_serial ? serial_window_bytes : window_bytes)) return false;
    const std::uint32_t most = options.max_requests;
    if (fetcher.is_local() || fetcher.request_count() < (lane_of(item) == ground_lane ? most : most - most / 4))
        return true;
    bool joins = true;
    catalog.for_each_chunk(
        item, [&](const ChunkEntry& entry, std::uint32_t size) { joins = joins && fetcher.joins(entry.offset, size); });
    return joins;
}

bool PagingPolicy::has_prototypes_for(const Item& item) const {
    bool has_all = true;
    catalog.for_each_prototype(item, [&](std::uint32_t prototype) { has_all = has_all && is_resident(prototype); });
    return has_all;
}

void PagingPolicy::lend_prototypes(const Item& item, Resource& resource) {
    catalog.for_each_prototype(item, [&](std::uint32_t prototype) {
        ++items_[prototype].borrowers;
        const Chunk& held = items_[prototype].resource->retained[0];
        Result<Chunk> chunk = format_detail::ChunkFactory::make(
            held.entry(), held.payload(), Array<format_detail::CacheLine>(options.allocator), options.limits, {});
        if (!chunk || !resource.retained.push_back(std::move(*chunk))) resource.status = out_of_memory("a region");
    });
}

void PagingPolicy::request(std::uint32_t number) {
    const Item& item = catalog.items[number];
    ResourceRequest asked = {.lane = lane_of(item),
                             .key = number,
                             .file_bytes = item.file_bytes,
                             .evictable = true,
                             .is_ground = item.is_ground(),
                             .is_lent = item.kind == ItemKind::prototype,
                             .in_region = item.kind != ItemKind::loose,
                             .region = item.region};
    if (item.kind == ItemKind::loose) {
        asked.scene = &set.scene;
        asked.max_decoded_bytes = options.limits.max_decoded_bytes;
    }
    // Without workers the window bounds one update's decoding, which goes by what a compressed item expands to.
    if (!has_workers_ && fetcher.is_local() && index.table().is_compressed()) asked.expanded_bytes = item.staging_bytes;
    if (item.kind == ItemKind::image) {
        asked.image_usage = set.scene.usage_of(item.number);
        asked.max_decoded_bytes = std::min(item.resident_bytes, options.limits.max_decoded_bytes);
    }
    ItemState& state = items_[number];
    state.resource = manager_.create(asked);
    if (state.resource == nullptr) {
        outcome = out_of_memory("a region");
        return;
    }
    progress.held_bytes += state.charged_bytes = item.resident_bytes + item.staging_bytes;
    state.uses_mapping = fetcher.mapped().has_value();
    active_.push_back_reserved(number);
    lend_prototypes(item, *state.resource);
    catalog.for_each_chunk(
        item, [&](const ChunkEntry& entry, std::uint32_t size) { manager_.fetch(*state.resource, entry, size); });
    manager_.submit(*state.resource);
}

void PagingPolicy::start_requests() {
    const double now = steady_seconds();
    bool ground_waits = false;
    for (const std::uint32_t number : plan_.requests) {
        const Item& item = catalog.items[number];
        const ItemState& state = items_[number];
        const bool is_ground = item.is_ground();
        if (!outcome || (ground_waits && !is_ground)) return;
        if (state.resource == nullptr && state.retry_at <= now && has_prototypes_for(item) && link_has_room_for(item)) {
            if (progress.held_bytes + item.resident_bytes + item.staging_bytes > options.memory_budget) {
                if (is_ground || manager_.queued_bytes(view_lane) == 0) drop_farthest_fallback();
                return;
            }
            request(number);
        }
        // Nothing shares the link with ground that is underfoot, nor takes the turn of any other.
        if (is_ground && item.region != whole_file && worst_state(number).failures == 0)
            ground_waits |=
                state.resource == nullptr || (is_at(number, Stage::fetching) && plan_.choices[item.region].underfoot);
    }
}

const PagingPolicy::ItemState& PagingPolicy::worst_state(std::uint32_t item) const {
    const ItemState* worst = &items_[item];
    catalog.for_each_prototype(catalog.items[item], [&](std::uint32_t prototype) {
        if (const ItemState& state = items_[prototype];
            !std::isinf(worst->retry_at) && (state.failures > worst->failures || std::isinf(state.retry_at)))
            worst = &state;
    });
    return *worst;
}

bool PagingPolicy::is_settled() const {
    const auto has_settled = [&](std::uint32_t item) {
        if (is_resident(item)) return true;
        const ItemState& state = worst_state(item);
        return state.failures > options.retries || std::isinf(state.retry_at);
    };
    return !version_check_.is_pending() && std::ranges::all_of(active_, has_settled) &&
           std::ranges::all_of(plan_.requests, has_settled);
}

void PagingPolicy::run() {
    ++runs_;
    changed_regions.clear();
    failures.clear();
    fetcher.poll();
    if (!progress.open)
        if (const Status opened = open(); !opened) outcome = named(opened.error());
    if (std::exchange(progress.fetched_bytes, fetcher.fetched_bytes) != fetcher.fetched_bytes) failing_since_.reset();
    if (!progress.open) return;

    manager_.schedule();
    const auto is_gone = [&](std::uint32_t item) { return items_[item].resource == nullptr; };
    active_.truncate(active_.size() - std::ranges::remove_if(active_, is_gone).size());
    if (version_check_.finds_replacement()) {
        outcome = named(platform::changed_while_open());
        for (const LaneName lane : {ground_lane, view_lane}) manager_.evict_lane(lane);
        return;
    }

    if (std::exchange(plan_is_stale_, false) || !std::ranges::equal(foci, planned_foci_)) {
        plan_.choose(foci);
        planned_foci_.clear();
        plan_is_stale_ = !planned_foci_.append(foci);
    }
    update_regions();
    for (const std::uint32_t item : active_)
        if (!plan_.wants(item) && items_[item].borrowers == 0 &&
            (items_[item].last_drawn != runs_ || !is_resident(item)))
            manager_.evict(*items_[item].resource);
    start_requests();
    fetcher.send();
    for (const std::uint32_t item : plan_.requests)
        if (Resource* resource = items_[item].resource) manager_.move_to_back(*resource);

    progress.requests = fetcher.sent_requests;
    progress.settled = is_settled();
}

} // namespace drft::load_detail
