#include "load/pager/catalog.hpp"

#include "base/internal/try.hpp"
#include "format/internal/material_records.hpp"
#include "format/internal/moving_lights.hpp"
#include "format/internal/navigation_marks.hpp"
#include "format/internal/navigation_patch.hpp"
#include "format/internal/physics_records.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace drft::load_detail {
namespace {

using format_detail::collision_prototype_code;
using format_detail::PhysicsRecord;

/// What an item, a resource and each of its chunks take in the pager's own records.
constexpr std::uint64_t bytes_per_item = 128, bytes_per_resource = 2048, bytes_per_chunk = 768;

/// What decompressing a chunk takes beside its payload. Plain bytes take the most, as numbers of 32 bits.
constexpr std::uint64_t scratch_per_payload_byte = 4;
/// The mesh that is built from compressed collision takes up to twice its payload.
constexpr std::uint64_t tree_bytes_per_bare_byte = 2;

double mebibytes(std::uint64_t bytes) {
    return static_cast<double>(bytes) / (1 << 20);
}

} // namespace

Status Catalog::build() {
    DRFT_TRY(list_items());
    if (draws() && !ordinals_.resize_for_overwrite(index_.table().manifest().mesh_count))
        return out_of_memory("a world's directory");
    std::iota(ordinals_.begin(), ordinals_.end(), 0U);
    fixed_bytes = std::uint64_t{5} * index_.frame_bytes() + bytes_per_item * items.size() +
                  2 * sizeof(RegionState) * region_count();
    return check_budget();
}

Status Catalog::list_items() {
    const std::uint32_t prototype_count = index_.table().count(collision_prototype_code);
    if (!items.reserve(ground(region_count()) + directory().levels.size() + directory().texture_bytes.size() +
                       index_.shared_meshes().size() + prototype_count))
        return out_of_memory("a world's directory");

    for (const ItemKind kind :
         {ItemKind::ground, ItemKind::scene, ItemKind::far_view, ItemKind::loose, ItemKind::splats})
        items.push_back_reserved({kind});
    for (std::uint32_t region = 0; region < region_count(); ++region)
        for (const ItemKind kind : {ItemKind::ground, ItemKind::props}) items.push_back_reserved({kind, region});
    for (std::uint32_t region = 0; region < region_count(); ++region)
        for (std::uint32_t i = 0; i < directory().regions[region].levels.count; ++i)
            items.push_back_reserved({ItemKind::level, region, directory().regions[region].levels.first + i});
    first_image_ = static_cast<std::uint32_t>(items.size());
    for (std::uint32_t i = 0; i < directory().texture_bytes.size(); ++i)
        items.push_back_reserved({ItemKind::image, whole_file, i});
    first_shared_ = static_cast<std::uint32_t>(items.size());
    for (const std::uint32_t mesh : index_.shared_meshes())
        items.push_back_reserved({ItemKind::shared, whole_file, mesh});
    first_prototype_ = static_cast<std::uint32_t>(items.size());
    for (std::uint32_t i = 0; i < prototype_count; ++i) items.push_back_reserved({ItemKind::prototype, whole_file, i});
    for (Item& item : items) estimate(item);
    return {};
}

void Catalog::estimate(Item& item) const {
    std::uint64_t decoded = 0, scratch = 0;
    item.resident_bytes = bytes_per_resource;
    for_each_chunk(item, [&](const ChunkEntry& entry, std::uint32_t stored_size) {
        item.file_bytes += stored_size;
        const bool is_compressed = index_.table().is_compressed();
        if (is_compressed) item.staging_bytes += stored_size;
        if (index_.table().find(entry.code, entry.ordinal) != &entry) return; // It is only a source.
        const std::uint64_t size = is_compressed ? entry.payload_size : stored_size;
        if (is_compressed) scratch = std::max(scratch, scratch_per_payload_byte * size);
        item.resident_bytes += bytes_per_chunk;
        if (entry.code == "TEXS") {
            decoded += directory().texture_bytes[entry.ordinal];
        } else if (entry.code == format_detail::FarView::code) {
            decoded += directory().far_bytes;
        } else if (entry.code == "SPLT" || entry.code == format_detail::VertexRecord::code) {
            // Packed UVs double in size, and a back end keeps splats twice to sort them.
            decoded += 2 * std::uint64_t{size};
        } else if (is_mesh_code(entry.code)) {
            // An assembly's matrices are kept here as well as by the back end.
            (entry.code == "MSHC" ? item.resident_bytes : decoded) +=
                std::uint64_t{directory().mesh_bytes[entry.ordinal]} * (entry.code == "MSHC" ? 2 : 1);
        } else if (is_compressed &&
                   (entry.code == "xCOL" || entry.code == collision_prototype_code || entry.code == "xSHP")) {
            item.resident_bytes += (item.kind == ItemKind::prototype ? 1 : 1 + tree_bytes_per_bare_byte) * size;
            return;
        } else if (entry.code == "NODE" || entry.code == "xANM") {
            // The animator keeps three matrices for each node, and a record for each track.
            item.resident_bytes += size * (entry.code == "NODE" ? 8 : 3);
            return;
        } else {
            // Instances are kept twice, materials are unpacked twice, and a tree is built for bare triangles.
            const bool is_used_in_place = entry.code.letters[0] == 'x' || entry.code == "LVOL";
            item.resident_bytes += size * (is_used_in_place ? 1 : item.kind == ItemKind::props ? 2 : 4);
            return;
        }
        item.staging_bytes += size;
    });
    for_each_prototype(item, [&](std::uint32_t prototype) {
        item.resident_bytes += bytes_per_chunk;
        // Each region builds the tree of a compressed one for itself.
        if (index_.table().is_compressed())
            item.resident_bytes +=
                tree_bytes_per_bare_byte *
                index_.table().find(collision_prototype_code, prototype - first_prototype_)->payload_size;
    });
    item.resident_bytes += decoded;
    item.staging_bytes += decoded + scratch;
}

Status Catalog::check_budget() const {
    const auto resident = [&](std::uint32_t item) { return items[item].resident_bytes; };
    const std::uint64_t always =
        fixed_bytes + (options_.keeper != nullptr ? resident(file_ground) : 0) + (draws() ? resident(scene) : 0);
    std::uint64_t most = 0;
    for (std::uint32_t region = 0; region < region_count(); ++region) {
        std::uint64_t bytes = options_.keeper != nullptr ? resident(ground(region)) : 0;
        if (options_.keeper != nullptr)
            for_each_prototype(items[ground(region)], [&](std::uint32_t item) { bytes += resident(item); });
        if (draws())
            bytes += resident(props(region)) + resident(level(region, 0)) + items[level(region, 0)].staging_bytes;
        most = std::max(most, bytes);
    }
    if (always + most <= options_.memory_budget) return {};
    return Error(ErrorCode::limit_exceeded, "the memory budget is %.1f MiB, and %s %.1f MiB: raise it, or bake with %s",
                 mebibytes(options_.memory_budget),
                 region_count() != 0 ? "the largest region with the directory needs" : "the file needs",
                 mebibytes(always + most) + 0.05, region_count() != 0 ? "smaller regions" : "--regions");
}

void Catalog::for_each_chunk(const Item& item, FunctionRef<void(const ChunkEntry&, std::uint32_t)> visit) const {
    const auto whole = [&](FourCc code, std::uint32_t ordinal = 0) {
        const ChunkEntry* const entry = index_.table().find(code, ordinal);
        if (entry == nullptr) return;
        visit(*entry, entry->size);
        for (const ChunkEntry& source : index_.table().sources(*entry)) visit(source, source.size);
    };
    const auto all = [&](FourCc code, format_detail::IndexRange ordinals) {
        for (std::uint32_t i = 0; i < ordinals.count; ++i) whole(code, ordinals.first + i);
    };
    const auto meshes = [&](format_detail::IndexRange ordinals) {
        all("MESH", ordinals);
        const std::span<const ChunkEntry> entries = index_.table().entries();
        for (std::uint32_t i = 0; i < ordinals.count; ++i)
            if (const ChunkEntry* const next = index_.table().find("MESH", ordinals.first + i) + 1;
                next != entries.data() + entries.size() && next->code == format_detail::VertexRecord::code)
                whole(next->code, next->ordinal);
    };
    constexpr FourCc patch = format_detail::NavigationPatch::code;
    switch (item.kind) {
    case ItemKind::ground:
        if (item.region != whole_file) {
            whole("xCOL", directory().regions[item.region].collision);
            if (options_.navigation) whole(patch, directory().regions[item.region].navigation);
            return;
        }
        if (region_count() == 0) {
            const FourCc triangles = index_.table().count("xCOL") != 0 ? FourCc("xCOL") : FourCc("REGN");
            all(triangles, {0, index_.table().count(triangles)});
            all(collision_prototype_code, {0, index_.table().count(collision_prototype_code)});
            if (options_.navigation) all(patch, {0, index_.table().count(patch)});
        }
        if (options_.navigation) whole(format_detail::NavigationMarks::code);
        if (index_.table().count(PhysicsRecord::code) != 0)
            for (const FourCc code : format_detail::chunks_of_bodies) all(code, {0, index_.table().count(code)});
        whole("SUBS");
        return whole("COLL");
    case ItemKind::scene:
        for (const FourCc code : {FourCc("MATL"), format_detail::MaterialTable::code, FourCc("LITE"),
                                  format_detail::MovingLights::code, FourCc("LVOL")})
            whole(code);
        if (std::ranges::any_of(std::array<FourCc, 4>{"ANIM", "xANM", "xRIG", PhysicsRecord::code},
                                [&](FourCc code) { return index_.table().count(code) != 0; }))
            for (const FourCc code : std::array<FourCc, 10>{"NODE", "SKIN", "ANIM", "MORP", "xRIG", "xPLC", "xANM",
                                                            "xMOR", "xLND", PhysicsRecord::code})
                all(code, {0, index_.table().count(code)});
        return;
    case ItemKind::far_view: return whole(format_detail::FarView::code);
    case ItemKind::loose: whole("INST"); return meshes({0, directory().loose_meshes});
    case ItemKind::splats: return all("SPLT", {0, index_.table().count("SPLT")});
    case ItemKind::props:
        if (index_.table().is_compressed()) return whole("REGN", item.region);
        return visit(*index_.table().find("REGN", item.region), directory().regions[item.region].head_bytes);
    case ItemKind::level: return meshes(directory().levels[item.number].meshes);
    case ItemKind::shared: return meshes({item.number, 1});
    case ItemKind::image: return whole("TEXS", item.number);
    case ItemKind::prototype: return whole(collision_prototype_code, item.number);
    }
}

void Catalog::for_each_prototype(const Item& item, FunctionRef<void(std::uint32_t)> visit) const {
    if (item.kind != ItemKind::ground || item.region == whole_file) return;
    for (const std::uint32_t ordinal : directory().prototypes_of(item.region)) visit(first_prototype_ + ordinal);
}

RegionState Catalog::initial_state(std::uint32_t region) const {
    const Directory::Entry& entry = directory().regions[region];
    return {entry.drawn, items[ground(region)].file_bytes != 0 ? entry.ground : Aabb(), entry.levels.count};
}

} // namespace drft::load_detail
