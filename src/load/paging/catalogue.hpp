#pragma once

#include <drft/load/pager.hpp>

#include "format/internal/checksums.hpp"
#include "format/internal/directory.hpp"

namespace drft::load_detail {

using format_detail::Directory;
using format_detail::no_ordinal;

/// What is fetched, held and let go as one.
enum class Cargo : std::uint8_t {
    ground,  ///< A region's collision and navigation, or the whole file's.
    setting, ///< Materials and lights.
    far_view,
    loose,    ///< The meshes that are in no region.
    contents, ///< A region's props and occluders.
    level,
    shared, ///< A prop's mesh, or a kit piece.
    picture,
};

struct Item {
    Cargo cargo = Cargo::ground;
    std::uint32_t region = whole_file;
    std::uint32_t number = 0; ///< A level's place in the directory, or the ordinal of a shared mesh or a picture.
    std::uint64_t file_bytes = 0;
    /// Of the budget: while it is resident, and besides that while it is on its way.
    std::uint64_t kept_bytes = 0, working_bytes = 0;
};

/// What the start of a file says of it, as numbered items. It never changes once it has been read.
class Catalogue {
public:
    /// How many of the file's first bytes `read` is likely to need, as far as those in `front` can tell. It is exact
    /// once they are enough.
    static Result<std::uint64_t> needed_bytes(Bytes front, const PagerOptions& options);
    /// `front` lies at a multiple of 4, and must stay.
    static Result<Catalogue> read(Bytes front, const PagerOptions& options);

    /// The chunks of an item, each with how many of its bytes are wanted.
    void for_each_chunk(const Item& item, FunctionRef<void(const ChunkEntry& entry, std::uint32_t size)> visit) const;

    static constexpr std::uint32_t file_ground = 0, setting = 1, far_view = 2, loose = 3;
    static std::uint32_t ground(std::uint32_t region) { return 4 + 2 * region; }
    static std::uint32_t contents(std::uint32_t region) { return 5 + 2 * region; }
    std::uint32_t level(std::uint32_t region, std::uint32_t number) const {
        return ground(region_count()) + directory.regions[region].levels.first + number;
    }
    std::uint32_t picture(std::uint32_t ordinal) const { return first_picture_ + ordinal; }
    /// `no_ordinal` for a mesh that no level shares.
    std::uint32_t shared(std::uint32_t mesh) const;

    std::uint32_t region_count() const { return static_cast<std::uint32_t>(directory.regions.size()); }
    const Directory::Level& level_entry(std::uint32_t region, std::uint32_t number) const {
        return directory.levels[directory.regions[region].levels.first + number];
    }
    RegionState first_state(std::uint32_t region) const;

    ChunkTable table;
    std::optional<format_detail::Checksums> checksums;
    Directory directory; ///< Empty for a file that has none.
    Array<Item> items;
    /// Of the budget, for all this and the pager's own lists.
    std::uint64_t fixed_bytes = 0;

private:
    Catalogue(ChunkTable read_table, const PagerOptions& options)
        : table(std::move(read_table)), items(options.allocator), shared_meshes_(options.allocator),
          navigation_(options.navigation) {}
    Status list_items();
    void weigh(Item& item) const;
    Status check_budget(const PagerOptions& options) const;

    Array<std::uint32_t> shared_meshes_; ///< Ascending.
    std::uint32_t first_picture_ = 0, first_shared_ = 0;
    bool navigation_;
};

} // namespace drft::load_detail
