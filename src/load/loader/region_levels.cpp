#include "load/loader/streaming_policy.hpp"

#include <algorithm>

namespace drft::load_detail {

const RegionLevel* StreamingPolicy::find_level(std::uint32_t id, std::uint32_t level) {
    const RegionEntry* region = set.find_region(id);
    if (region == nullptr || level >= regions[region->index].levels.size()) return nullptr;
    return &regions[region->index].levels[level];
}

bool StreamingPolicy::is_resident(const RegionLevel& level) const {
    return std::ranges::none_of(level.meshes,
                                [&](std::uint32_t mesh) { return set.mesh(mesh).state == EntryState::absent; });
}

RegionLevelState StreamingPolicy::level_state(const RegionLevel& level) const {
    return {.error = level.error * placement.value_or(Placement{}).scale,
            .paged = !level.meshes.empty() && is_paged(level.meshes[0]),
            .resident = is_resident(level)};
}

std::uint32_t StreamingPolicy::pending_in(const RegionEntry& region) const {
    auto pending = static_cast<std::uint32_t>(std::ranges::count(region.props, EntryState::absent, &PropBatch::state));
    for (const RegionLevel& level : regions[region.index].levels)
        for (const std::uint32_t mesh : level.meshes)
            if (!is_paged(mesh) && set.mesh(mesh).state == EntryState::absent) ++pending;
    return pending;
}

/// The finest that is resident.
void StreamingPolicy::choose_level(RegionEntry& region) const {
    const std::span<const RegionLevel> levels = regions[region.index].levels;
    const auto finest = std::ranges::find_if(levels, [&](const RegionLevel& level) { return is_resident(level); });
    region.level = finest != levels.end() ? static_cast<std::uint32_t>(finest - levels.begin()) : none;
    region.meshes = finest != levels.end() ? finest->meshes : std::span<const std::uint32_t>();
}

void StreamingPolicy::page_level(std::uint32_t id, std::uint32_t level, bool wanted) {
    const RegionLevel* found = find_level(id, level);
    if (found == nullptr) return;
    for (const std::uint32_t mesh : found->meshes) page_mesh(mesh, wanted);
    choose_level(*set.find_region(id));
}

void StreamingPolicy::page_mesh(std::uint32_t ordinal, bool wanted) {
    if (!is_paged(ordinal)) return;
    PagingState& mesh = paging_[ordinal];
    mesh.wanted = wanted;
    const EntryState state = set.mesh(ordinal).state;
    if (!wanted) {
        if (mesh.paging_in != nullptr) manager_.evict(*std::exchange(mesh.paging_in, nullptr));
        changed_ |= state == EntryState::resident;
        set.remove_meshes({ordinal, 1});
    } else if (mesh.arrived && mesh.paging_in == nullptr && state == EntryState::absent) {
        const Result<Resource*> requested =
            request(paged_lane, {{}, StagedMesh{.ordinal = ordinal, .assembly = mesh.assembly}});
        if (requested)
            mesh.paging_in = *requested;
        else
            warn(requested.error());
    }
}

} // namespace drft::load_detail
