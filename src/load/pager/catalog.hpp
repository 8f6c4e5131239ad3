#pragma once

#include "load/sources/file_index.hpp"

namespace drft::load_detail {

enum class ItemKind : std::uint8_t {
    ground, ///< A region's collision and navigation, or the whole file's.
    scene,  ///< Materials, lights nodes, clips and morph targets.
    far_view,
    loose, ///< The meshes that are in no region.
    splats,
    props, ///< The head of a region's chunk: its props and occluders.
    level,
    shared, ///< A prop's mesh, or a kit piece.
    image,
    prototype, ///< A collision mesh that the ground of several regions places.
};

/// The chunks that make up one resource.
struct Item {
    ItemKind kind = ItemKind::ground;
    std::uint32_t region = whole_file;
    std::uint32_t number =
        0; ///< A level's place in the directory, or the ordinal of a shared mesh, image or prototype.
    std::uint64_t file_bytes = 0;
    /// Of the budget: while it is resident, and besides that while it is on its way.
    std::uint64_t resident_bytes = 0, staging_bytes = 0;

    bool is_ground() const { return kind == ItemKind::ground || kind == ItemKind::prototype; }
};

/// All that a pager could ask of a file, as numbered items with their costs. It never changes once it has been built.
class Catalog {
public:
    /// Both must outlive it.
    Catalog(const FileIndex& index, const PagerOptions& options)
        : items(options.allocator), index_(index), options_(options), ordinals_(options.allocator) {}

    /// Once the index has been read. It fails if the budget cannot hold the largest region.
    Status build();

    /// The chunks of an item, each followed by its sources, and with how many of its bytes are wanted.
    void for_each_chunk(const Item& item, FunctionRef<void(const ChunkEntry& entry, std::uint32_t size)> visit) const;

    static constexpr std::uint32_t file_ground = 0, scene = 1, far_view = 2, loose = 3, splats = 4;
    static std::uint32_t ground(std::uint32_t region) { return 5 + 2 * region; }
    static std::uint32_t props(std::uint32_t region) { return 6 + 2 * region; }
    std::uint32_t level(std::uint32_t region, std::uint32_t number) const {
        return ground(region_count()) + directory().regions[region].levels.first + number;
    }
    std::uint32_t image(std::uint32_t ordinal) const { return first_image_ + ordinal; }
    /// Of a mesh that the directory lists as shared.
    std::uint32_t shared(std::uint32_t mesh) const { return first_shared_ + index_.find_shared(mesh); }
    /// The items that another borrows from, and that must be resident for as long as it is there.
    void for_each_prototype(const Item& item, FunctionRef<void(std::uint32_t item)> visit) const;

    const Directory& directory() const { return index_.directory(); }
    std::uint32_t region_count() const { return static_cast<std::uint32_t>(directory().regions.size()); }
    const Directory::Level& level_entry(std::uint32_t region, std::uint32_t number) const {
        return directory().levels[directory().regions[region].levels.first + number];
    }
    /// Only for a pager that draws.
    std::span<const std::uint32_t> level_meshes(std::uint32_t region, std::uint32_t number) const {
        return level_entry(region, number).meshes.of(std::span(ordinals_));
    }
    bool draws() const { return options_.backend != nullptr && region_count() != 0; }
    RegionState initial_state(std::uint32_t region) const;

    Array<Item> items;
    /// Of the budget, for the index, all this and the pager's own lists.
    std::uint64_t fixed_bytes = 0;

private:
    Status list_items();
    void estimate(Item& item) const;
    Status check_budget() const;

    const FileIndex& index_;
    const PagerOptions& options_;
    Array<std::uint32_t> ordinals_; ///< 0, 1, 2 and so on, so that a range of meshes can be given as a list.
    std::uint32_t first_image_ = 0, first_shared_ = 0, first_prototype_ = 0;
};

} // namespace drft::load_detail
