#include "world/ground.hpp"

#include "base/internal/try.hpp"
#include "load/internal/distance.hpp"

#include <algorithm>

namespace drft::world_detail {
namespace {

/// Metres: past any coordinate of a collision mesh.
constexpr double beyond = 1e13;

Error no_memory() {
    return out_of_memory("a world's ground");
}

} // namespace

Ground::Ground(ColliderSet colliders, Navigation walkable, bool lockstep, Allocator* allocator)
    : set(std::move(colliders)), navigation(std::move(walkable)), lockstep_(lockstep), allocator_(allocator),
      regions_(allocator), kept_(allocator) {}

Status Ground::open(std::span<const RegionState> regions) {
    Array<Collider> boxes(allocator_);
    if (!regions_.resize(regions.size()) || !boxes.resize(regions.size())) return no_memory();
    for (std::size_t i = 0; i < regions.size(); ++i) {
        regions_[i].bounds = regions[i].ground_bounds;
        if (!is_empty(regions_[i].bounds)) boxes[i] = regions_[i].bounds;
    }
    DRFT_TRY_ASSIGN(index_, ColliderSet::create(boxes, {.allocator = allocator_}));
    return {};
}

Status Ground::prepare(std::uint32_t region, std::span<const Chunk> chunks) {
    DRFT_TRY_ASSIGN(FileCollision collision, FileCollision::open(chunks, allocator_));
    auto contents = Owned<Contents>::make(allocator_, Contents{std::move(collision), Array<Patch>(allocator_)});
    if (!contents) return no_memory();
    for (const Chunk& chunk : chunks) {
        if (chunk.entry().code != NavigationPatch::code) continue;
        DRFT_TRY_ASSIGN(const Patch patch, Patch::read(chunk.entry(), chunk.payload()));
        if (!contents->patches.push_back(patch)) return no_memory();
    }
    ground_of(region).contents = std::move(contents);
    return {};
}

Status Ground::insert(std::uint32_t region) {
    RegionGround& ground = ground_of(region);
    Patches& patches = Patches::of(navigation);
    if (!patches.present.reserve_more(ground.contents->patches.size())) return no_memory();
    DRFT_TRY_ASSIGN(ground.group, set.add(ground.contents->collision.colliders(), {.key = region}));
    for (const Patch& patch : ground.contents->patches) static_cast<void>(patches.add(patch));
    return {};
}

void Ground::erase(RegionGround& ground) {
    if (!ground.group) return;
    static_cast<void>(set.remove(*ground.group));
    ground.group.reset();
    for (const Patch& patch : ground.contents->patches) Patches::of(navigation).remove(patch.ordinal);
}

Status Ground::add(std::uint32_t region) {
    if (!lockstep_ || region == whole_file) DRFT_TRY(insert(region));
    ground_of(region).arrived = true;
    is_open_ |= region == whole_file;
    return {};
}

void Ground::remove(std::uint32_t region) {
    RegionGround& ground = ground_of(region);
    erase(ground);
    ground.arrived = false;
    ground.contents = {};
}

bool Ground::covers(const DAabb& box) const {
    if (!is_open_) return false;
    bool all_in = true;
    index_->query({{box.min.x, -beyond, box.min.z}, box.max}, [&](std::uint32_t region) {
        all_in = all_in && (regions_[region].group || is_empty(regions_[region].bounds));
    });
    return all_in;
}

bool Ground::find_near(std::span<const Focus> foci, Array<std::uint32_t>& regions) const {
    regions.clear();
    bool has_memory = true;
    for (const Focus& focus : foci) {
        if (focus.ground_radius < 0) continue;
        DAabb column = grown(DAabb{focus.position, focus.position}, std::min(focus.ground_radius, beyond));
        column.min.y = -beyond;
        column.max.y = beyond;
        index_->query(column, [&](std::uint32_t region) {
            if (!is_empty(regions_[region].bounds) &&
                load_detail::horizontal_distance(regions_[region].bounds, focus.position) <= focus.ground_radius)
                has_memory = has_memory && regions.push_back(region);
        });
    }
    std::ranges::sort(regions);
    regions.truncate(regions.size() - std::ranges::unique(regions).size());
    return has_memory;
}

Status Ground::keep_only(std::span<const std::uint32_t> regions) {
    if (!kept_.reserve(regions.size())) return no_memory();
    for (const std::uint32_t region : kept_)
        if (!std::ranges::binary_search(regions, region)) erase(regions_[region]);
    kept_.clear();
    static_cast<void>(kept_.append(regions));
    for (const std::uint32_t region : regions)
        if (!regions_[region].group) DRFT_TRY(insert(region));
    return {};
}

} // namespace drft::world_detail
