#include "format/internal/directory.hpp"

#include "base/internal/try.hpp"
#include "format/internal/navigation_patch.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace drft::format_detail {
namespace {

static_assert(sizeof(Directory::Entry) == 72 && sizeof(Directory::Level) == 20);

bool is_empty_or_finite(const Aabb& box) {
    return box == Aabb() || (!is_empty(box) && is_finite(extent(box)));
}

Status check_entry(const Directory::Entry& region, const ChunkEntry& stored, const ChunkTable& table) {
    if (!is_empty_or_finite(region.drawn) || !is_empty_or_finite(region.ground) || !(region.far_error >= 0))
        return malformed("drawnBounds: they, groundBounds or farError are not valid");
    if (region.head_bytes % 4 != 0 || std::uint64_t{region.head_bytes} + 8 > stored.payload_size)
        return malformed("headBytes: %u do not fit its REGN", region.head_bytes);
    for (const auto& [code, ordinal] :
         {std::pair(collision_mesh_code, region.collision), {NavigationPatch::code, region.navigation}})
        if (ordinal != no_ordinal && ordinal >= table.count(code))
            return malformed("%s: there is no %.4s %u", code == collision_mesh_code ? "collision" : "navigation",
                             code.letters, ordinal);
    return {};
}

/// Each level belongs to one region and each mesh to one level, so the work of reading grows only with the file.
Status check_levels(const Directory& directory, std::size_t mesh_count) {
    std::uint32_t next_mesh = directory.loose_meshes, next_shared = 0;
    for (std::size_t i = 0; i < directory.levels.size(); ++i) {
        const auto& [error, meshes, shared] = directory.levels[i];
        if (!(error >= 0) || meshes.first < next_mesh || !meshes.lies_within(mesh_count) ||
            shared.first != next_shared || !shared.lies_within(directory.shared.size()))
            return malformed("levels[%zu]: its error or its meshes are not valid", i);
        next_mesh = meshes.first + meshes.count;
        next_shared += shared.count;
    }
    return {};
}

Status check_prototypes(const Directory& directory, std::uint32_t stored) {
    if (directory.region_prototypes.empty() && directory.prototypes.empty()) return {};
    DRFT_TRY(check_length("regionPrototypes", directory.region_prototypes.size(), directory.regions.size()));
    for (std::uint32_t i = 0, next = 0; i < directory.regions.size(); next += directory.region_prototypes[i++].count) {
        if (const IndexRange range = directory.region_prototypes[i];
            range.first != next || !range.lies_within(directory.prototypes.size()))
            return malformed("regionPrototypes[%u]: they are not the next in the list", i);
        const std::span<const std::uint32_t> own = directory.prototypes_of(i);
        if (std::ranges::adjacent_find(own, std::greater_equal()) != own.end() ||
            (!own.empty() && own.back() >= stored))
            return malformed("prototypes: those of region %u do not ascend, or pass the file's %u xPRO", i, stored);
    }
    return {};
}

} // namespace

Result<Directory> read_directory(Bytes payload, const ChunkTable& table) {
    Input in(payload);
    DRFT_TRY(read_extension_version(in));
    Directory directory;
    in.read(directory.loose_meshes);
    in.read(directory.far_bytes);
    read_lists(in, directory.regions, directory.levels, directory.shared, directory.mesh_bytes, directory.texture_bytes,
               directory.materials);
    if (in.remaining() != 0) read_lists(in, directory.region_prototypes, directory.prototypes);
    DRFT_TRY(in.status());

    const std::uint32_t mesh_count = table.manifest().mesh_count;
    DRFT_TRY(check_length("regions", directory.regions.size(), table.count("REGN")));
    DRFT_TRY(check_length("meshBytes", directory.mesh_bytes.size(), mesh_count));
    DRFT_TRY(check_length("textureBytes", directory.texture_bytes.size(), table.manifest().texture_count));
    if (directory.loose_meshes > mesh_count ||
        std::ranges::any_of(directory.shared, [&](std::uint32_t mesh) { return mesh >= mesh_count; }) ||
        std::ranges::any_of(directory.materials, [&](std::uint32_t n) { return n >= mesh_count && n != no_ordinal; }))
        return malformed("it names a mesh past the file's %u", mesh_count);
    DRFT_TRY(check_levels(directory, mesh_count));
    DRFT_TRY(check_prototypes(directory, table.count(collision_prototype_code)));
    for (std::uint32_t i = 0, next_level = 0; i < directory.regions.size(); ++i) {
        const IndexRange levels = directory.regions[i].levels;
        if (levels.first != next_level || levels.count == 0 || !levels.lies_within(directory.levels.size()))
            return malformed("regions[%u].levels: they are not the next in the list", i);
        next_level += levels.count;
        DRFT_TRY(under(check_entry(directory.regions[i], *table.find("REGN", i), table), "regions", i));
    }
    return directory;
}

void write(Output& out, const Directory& directory) {
    out.put(extension_version, directory.loose_meshes, directory.far_bytes);
    write_lists(out, directory.regions, directory.levels, directory.shared, directory.mesh_bytes,
                directory.texture_bytes, directory.materials);
    if (!directory.region_prototypes.empty() || !directory.prototypes.empty())
        write_lists(out, directory.region_prototypes, directory.prototypes);
}

Result<FarView> read_far_view(Bytes payload, std::size_t region_count) {
    Input in(payload);
    DRFT_TRY(read_extension_version(in));
    FarView view;
    read_lists(in, view.regions, view.words);
    DRFT_TRY(in.status());
    DRFT_TRY(check_length("regions", view.regions.size(), region_count));
    for (std::uint32_t i = 0, next = 0; i < view.regions.size(); next += view.regions[i++].count)
        if (view.regions[i].first != next || !view.regions[i].lies_within(view.words.size()))
            return malformed("regions[%u]: its words are not the next in the list", i);
    return view;
}

void write(Output& out, const FarView& view) {
    out.put(extension_version);
    write_lists(out, view.regions, view.words);
}

} // namespace drft::format_detail
