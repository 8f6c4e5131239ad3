#include "load/paging/catalogue.hpp"

#include "base/internal/try.hpp"
#include "format/internal/moving_lights.hpp"
#include "format/internal/navigation_patch.hpp"

#include <algorithm>

namespace drft::load_detail {

using format_detail::Checksums;
using format_detail::in_chunk;
using format_detail::IndexRange;

namespace {

/// What an item, and a chunk that is held, take in the pager's own records.
constexpr std::uint64_t bytes_per_item = 128, bytes_per_parcel = 2048, bytes_per_chunk = 768;

double mebibytes(std::uint64_t bytes) {
    return static_cast<double>(bytes) / (1 << 20);
}

std::uint64_t end_of_index(const ChunkTable& table) {
    std::uint64_t end = 0;
    for (const FourCc code : {Checksums::code, Directory::code})
        if (const ChunkEntry* entry = table.find(code)) end = std::max<std::uint64_t>(end, entry->offset + entry->size);
    return end;
}

} // namespace

Result<std::uint64_t> Catalogue::needed_bytes(Bytes front, const PagerOptions& options) {
    DRFT_TRY_ASSIGN(const std::uint64_t table_end, ChunkTable::needed_bytes(front));
    // The hashes and the directory follow the table, and come to about one and a half times its size.
    if (front.size() < table_end) return table_end * 11 / 4;
    DRFT_TRY_ASSIGN(const ChunkTable table, ChunkTable::read(front, {options.limits, options.allocator}));
    return std::max(table_end, end_of_index(table));
}

Result<Catalogue> Catalogue::read(Bytes front, const PagerOptions& options) {
    DRFT_TRY_ASSIGN(ChunkTable table, ChunkTable::read(front, {options.limits, options.allocator}));
    if (end_of_index(table) > front.size())
        return format_detail::truncation(front.size(), table.manifest().total_bytes);
    Catalogue self(std::move(table), options);
    const std::uint32_t table_end = *ChunkTable::needed_bytes(front);
    if (const ChunkEntry* entry = self.table.find(Checksums::code)) {
        const Result<Checksums> read =
            Checksums::read(front.subspan(entry->offset, entry->size), front.first(table_end));
        if (!read) return in_chunk(read.error(), *entry);
        self.checksums = *read;
    }
    if (const ChunkEntry* entry = self.table.find(Directory::code)) {
        const Bytes payload = front.subspan(entry->offset, entry->size);
        const auto place = static_cast<std::size_t>(entry - self.table.entries().data());
        if (const Status sound = self.checksums ? self.checksums->verify(place, payload) : Status(); !sound)
            return in_chunk(sound.error(), *entry);
        const Result<Directory> read = format_detail::read_directory(payload, self.table);
        if (!read) return in_chunk(read.error(), *entry);
        self.directory = *read;
    }
    DRFT_TRY(self.list_items());
    self.fixed_bytes = std::uint64_t{5} * table_end + bytes_per_item * self.items.size() +
                       2 * sizeof(RegionState) * self.region_count();
    DRFT_TRY(self.check_budget(options));
    return self;
}

Status Catalogue::list_items() {
    if (!shared_meshes_.append(directory.shared)) return out_of_memory("a world's directory");
    std::ranges::sort(shared_meshes_);
    shared_meshes_.truncate(shared_meshes_.size() - std::ranges::unique(shared_meshes_).size());
    if (!items.reserve(ground(region_count()) + directory.levels.size() + directory.texture_bytes.size() +
                       shared_meshes_.size()))
        return out_of_memory("a world's directory");

    for (const Cargo cargo : {Cargo::ground, Cargo::setting, Cargo::far_view, Cargo::loose})
        items.push_back_reserved({cargo});
    for (std::uint32_t region = 0; region < region_count(); ++region)
        for (const Cargo cargo : {Cargo::ground, Cargo::contents}) items.push_back_reserved({cargo, region});
    for (std::uint32_t region = 0; region < region_count(); ++region)
        for (std::uint32_t i = 0; i < directory.regions[region].levels.count; ++i)
            items.push_back_reserved({Cargo::level, region, directory.regions[region].levels.first + i});
    first_picture_ = static_cast<std::uint32_t>(items.size());
    for (std::uint32_t i = 0; i < directory.texture_bytes.size(); ++i)
        items.push_back_reserved({Cargo::picture, whole_file, i});
    first_shared_ = static_cast<std::uint32_t>(items.size());
    for (const std::uint32_t mesh : shared_meshes_) items.push_back_reserved({Cargo::shared, whole_file, mesh});
    for (Item& item : items) weigh(item);
    return {};
}

void Catalogue::weigh(Item& item) const {
    std::uint64_t decoded = 0;
    item.kept_bytes = bytes_per_parcel;
    for_each_chunk(item, [&](const ChunkEntry& entry, std::uint32_t size) {
        item.file_bytes += size;
        item.kept_bytes += bytes_per_chunk;
        if (entry.code == "TEXS") {
            decoded += directory.texture_bytes[entry.ordinal];
        } else if (entry.code == format_detail::FarView::code) {
            decoded += directory.far_bytes;
        } else if (is_mesh_code(entry.code)) {
            // An assembly's matrices are kept here as well as by the back end.
            (entry.code == "MSHC" ? item.kept_bytes : decoded) +=
                std::uint64_t{directory.mesh_bytes[entry.ordinal]} * (entry.code == "MSHC" ? 2 : 1);
        } else {
            // Placements are kept twice, materials are unpacked twice, and a tree is built for bare triangles.
            const bool is_used_in_place = entry.code.letters[0] == 'x' || entry.code == "LVOL";
            item.kept_bytes += std::uint64_t{size} * (is_used_in_place ? 1 : item.cargo == Cargo::contents ? 2 : 4);
            return;
        }
        item.working_bytes += size;
    });
    item.kept_bytes += decoded;
    item.working_bytes += decoded;
}

Status Catalogue::check_budget(const PagerOptions& options) const {
    const auto kept = [&](std::uint32_t item) { return items[item].kept_bytes; };
    const bool draws = options.backend != nullptr && region_count() != 0;
    const std::uint64_t always =
        fixed_bytes + (options.keeper != nullptr ? kept(file_ground) : 0) + (draws ? kept(setting) : 0);
    std::uint64_t most = 0;
    for (std::uint32_t region = 0; region < region_count(); ++region) {
        std::uint64_t bytes = options.keeper != nullptr ? kept(ground(region)) : 0;
        if (draws) bytes += kept(contents(region)) + kept(level(region, 0)) + items[level(region, 0)].working_bytes;
        most = std::max(most, bytes);
    }
    if (always + most <= options.memory_budget) return {};
    return Error(ErrorCode::limit_exceeded, "the memory budget is %.1f MiB, and %s %.1f MiB: raise it, or bake with %s",
                 mebibytes(options.memory_budget),
                 region_count() != 0 ? "the largest region with the directory needs" : "the file needs",
                 mebibytes(always + most) + 0.05, region_count() != 0 ? "smaller regions" : "--regions");
}

void Catalogue::for_each_chunk(const Item& item, FunctionRef<void(const ChunkEntry&, std::uint32_t)> visit) const {
    const auto whole = [&](FourCc code, std::uint32_t ordinal = 0) {
        if (const ChunkEntry* entry = table.find(code, ordinal)) visit(*entry, entry->size);
    };
    const auto all = [&](FourCc code, IndexRange ordinals) {
        for (std::uint32_t i = 0; i < ordinals.count; ++i) whole(code, ordinals.first + i);
    };
    constexpr FourCc patch = format_detail::NavigationPatch::code;
    switch (item.cargo) {
    case Cargo::ground:
        if (item.region != whole_file) {
            whole("xCOL", directory.regions[item.region].collision);
            if (navigation_) whole(patch, directory.regions[item.region].navigation);
            return;
        }
        if (region_count() == 0) {
            const FourCc triangles = table.count("xCOL") != 0 ? FourCc("xCOL") : FourCc("REGN");
            all(triangles, {0, table.count(triangles)});
            if (navigation_) all(patch, {0, table.count(patch)});
        }
        return whole("COLL");
    case Cargo::setting:
        for (const FourCc code : {FourCc("MATL"), FourCc("LITE"), format_detail::MovingLights::code, FourCc("LVOL")})
            whole(code);
        return;
    case Cargo::far_view: return whole(format_detail::FarView::code);
    case Cargo::loose: whole("INST"); return all("MESH", {0, directory.loose_meshes});
    case Cargo::contents: return visit(*table.find("REGN", item.region), directory.regions[item.region].head_bytes);
    case Cargo::level: return all("MESH", directory.levels[item.number].meshes);
    case Cargo::shared: return whole("MESH", item.number);
    case Cargo::picture: return whole("TEXS", item.number);
    }
}

std::uint32_t Catalogue::shared(std::uint32_t mesh) const {
    const std::uint32_t* found = std::ranges::lower_bound(shared_meshes_, mesh);
    if (found == shared_meshes_.end() || *found != mesh) return no_ordinal;
    return first_shared_ + static_cast<std::uint32_t>(found - shared_meshes_.begin());
}

RegionState Catalogue::first_state(std::uint32_t region) const {
    const Directory::Entry& entry = directory.regions[region];
    return {entry.drawn, items[ground(region)].file_bytes != 0 ? entry.ground : Aabb(), entry.levels.count};
}

} // namespace drft::load_detail
