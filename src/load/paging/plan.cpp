#include "load/paging/plan.hpp"

#include "load/internal/distance.hpp"

#include <algorithm>
#include <cmath>

namespace drft::load_detail {
namespace {

/// Added to the distance of ground that no focus needs yet, so that it never takes the room of some that one does.
constexpr double after_all_radii = 1e13;

} // namespace

Plan::Plan(const Depot& depot)
    : wishes(depot.options.allocator), choices(depot.options.allocator), in_view(depot.options.allocator),
      depot_(depot), catalogue_(*depot.catalogue), marks_(depot.options.allocator) {}

bool Plan::make_room() {
    return wishes.reserve(catalogue_.items.size()) && marks_.resize(catalogue_.items.size()) &&
           choices.resize(catalogue_.region_count()) && in_view.reserve(catalogue_.region_count());
}

/// All of them or, if they do not fit, none.
template <class Items>
bool Plan::wish_all(Items for_each_item) {
    const std::size_t first = wishes.size();
    std::uint64_t kept = kept_bytes_, working = working_bytes_;
    for_each_item([&](std::uint32_t item) {
        if (std::exchange(marks_[item], round_) == round_) return;
        wishes.push_back_reserved(item);
        kept += catalogue_.items[item].kept_bytes;
        working = std::max(working, catalogue_.items[item].working_bytes);
    });
    if (kept + working <= depot_.options.memory_budget) {
        kept_bytes_ = kept;
        working_bytes_ = working;
        return true;
    }
    for (; wishes.size() > first; wishes.pop_back()) marks_[wishes.back()] = 0;
    return false;
}

bool Plan::wish(std::uint32_t item) {
    return wish_all([&](auto add) { add(item); });
}

void Plan::for_each_need(std::uint32_t region, std::uint32_t level, FunctionRef<void(std::uint32_t)> visit) const {
    if (level == 0) visit(Catalogue::contents(region));
    visit(catalogue_.level(region, level));
    for (const std::uint32_t mesh : catalogue_.level_entry(region, level).shared.of(catalogue_.directory.shared))
        visit(catalogue_.shared(mesh));
}

void Plan::pictures_of(std::uint32_t mesh, FunctionRef<void(std::uint32_t)> visit) const {
    const Material& material = depot_.setting->material_of(mesh);
    for (const std::int32_t map : {material.albedo, material.orm_map, material.emissive_map, material.normal_map})
        if (map >= 0) visit(catalogue_.picture(static_cast<std::uint32_t>(map)));
}

void Plan::for_each_picture(std::uint32_t region, std::uint32_t level, FunctionRef<void(std::uint32_t)> visit) const {
    const Directory::Level& entry = catalogue_.level_entry(region, level);
    for (std::uint32_t i = 0; i < entry.meshes.count; ++i) pictures_of(entry.meshes.first + i, visit);
    for (const std::uint32_t mesh : entry.shared.of(catalogue_.directory.shared)) pictures_of(mesh, visit);
}

void Plan::choose_ground(std::span<const Focus> foci) {
    Array<std::pair<double, std::uint32_t>>& near = in_view;
    near.clear();
    for (std::uint32_t region = 0; region < choices.size(); ++region) {
        Choice& choice = choices[region];
        const Aabb& bounds = catalogue_.directory.regions[region].ground;
        const double slack = choice.ground_fits ? 1.0 + depot_.options.hysteresis : 1.0;
        double nearest = INFINITY;
        for (const Focus& focus : foci) {
            const double distance = level_distance(bounds, focus.position);
            if (distance <= focus.ground_radius * depot_.options.ground_lookahead * slack)
                nearest = std::min(nearest, distance / slack + (distance <= focus.ground_radius ? 0 : after_all_radii));
        }
        choice.wants_ground = nearest < INFINITY;
        choice.ground_fits = false;
        choice.underfoot = nearest == 0;
        if (choice.wants_ground) near.push_back_reserved({nearest, region});
    }
    std::ranges::sort(near);
    for (const auto& [distance, region] : near) choices[region].ground_fits = wish(Catalogue::ground(region));
}

/// The coarsest whose error is within `tolerance` metres.
std::uint32_t Plan::level_for(std::uint32_t region, double tolerance) const {
    const Directory::Entry& entry = catalogue_.directory.regions[region];
    const auto suits = [&](std::uint32_t level, float error) {
        const double lean = level > choices[region].asked_level ? -1 : 1;
        return error <= tolerance * (1 + lean * depot_.options.hysteresis);
    };
    if (wants(Catalogue::far_view) && suits(no_ordinal, entry.far_error)) return no_ordinal;
    std::uint32_t level = entry.levels.count - 1;
    while (level > 0 && !suits(level, catalogue_.level_entry(region, level).error)) --level;
    return level;
}

void Plan::choose_levels(std::span<const Focus> foci) {
    for (std::uint32_t region = 0; region < choices.size(); ++region) {
        Choice& choice = choices[region];
        const Aabb& bounds = catalogue_.directory.regions[region].drawn;
        const double slack = choice.level != no_ordinal ? 1.0 + depot_.options.hysteresis : 1.0;
        double nearest = INFINITY, tolerance = INFINITY;
        for (const Focus& focus : foci) {
            const double distance = length(gap_to(bounds, focus.position));
            if (!(distance <= focus.view_distance * slack)) continue;
            nearest = std::min(nearest, distance / slack);
            tolerance = std::min(tolerance, distance * depot_.options.pixel_error / focus.pixels_per_radian);
        }
        choice.asked_level = nearest < INFINITY ? level_for(region, tolerance) : no_ordinal;
        choice.level = no_ordinal;
        if (choice.asked_level != no_ordinal) in_view.push_back_reserved({nearest, region});
    }
    std::ranges::sort(in_view);
    for (const auto& near : in_view) {
        const std::uint32_t region = near.second, count = catalogue_.directory.regions[region].levels.count;
        std::uint32_t level = choices[region].asked_level;
        while (level < count && !wish_all([&](auto add) { for_each_need(region, level, add); })) ++level;
        if (level == count) continue;
        choices[region].level = level;
        for_each_picture(region, level, [&](std::uint32_t item) { wish(item); });
    }
}

void Plan::choose(std::span<const Focus> foci) {
    ++round_;
    wishes.clear();
    const bool draws = depot_.options.backend != nullptr && catalogue_.region_count() != 0;
    // The setting's room is set aside first, so that no ground can crowd it out.
    const std::uint64_t setting_bytes = draws ? catalogue_.items[Catalogue::setting].kept_bytes : 0;
    kept_bytes_ = catalogue_.fixed_bytes + setting_bytes;
    working_bytes_ = 0;
    if (depot_.options.keeper != nullptr) {
        wish(Catalogue::file_ground);
        choose_ground(foci);
    }
    in_view.clear();
    if (!draws) return;
    kept_bytes_ -= setting_bytes;
    wish(Catalogue::setting);
    // A far view that would take most of the room is worth less than the levels nearby.
    const Item& far_view = catalogue_.items[Catalogue::far_view];
    if (far_view.kept_bytes + far_view.working_bytes <= depot_.options.memory_budget / 2) wish(Catalogue::far_view);
    if (depot_.setting == nullptr) return;
    if (wish(Catalogue::loose))
        for (std::uint32_t mesh = 0; mesh < catalogue_.directory.loose_meshes; ++mesh)
            pictures_of(mesh, [&](std::uint32_t item) { wish(item); });
    choose_levels(foci);
}

} // namespace drft::load_detail
