// The pager fetches and budgets by the directory alone, so the directory must tell the truth about every chunk.

#include "format/extensions/cross_checks.hpp"

#include <algorithm>
#include <cinttypes>
#include <ranges>

namespace drft::format_detail {
namespace {

/// `stated` may be too high, which costs only budget. Its 32 bits saturate.
Status check_stated_bytes(const char* key, std::size_t index, std::uint32_t stated, std::uint64_t decoded) {
    if (stated >= std::min<std::uint64_t>(decoded, UINT32_MAX)) return {};
    return malformed("%s[%zu]: it is %u and must be at least %" PRIu64, key, index, stated, decoded);
}

std::uint64_t paged_bytes(const AssetMesh& mesh) {
    if (mesh.assembly) return mesh.assembly->copies.size() * sizeof(Mat4);
    return (mesh.quantised ? mesh.quantised->size() : mesh.arrays.size()).decoded_bytes();
}

/// `shared` says for each mesh whether the directory lists it so.
Status check_region_entry(const Directory& directory, const Directory::Entry& entry, const Region& region,
                          std::uint32_t stored_bytes, const Asset& asset, std::span<const bool> shared) {
    if (const std::uint32_t head_bytes = region_head_bytes(stored_bytes, region); entry.head_bytes != head_bytes)
        return malformed("headBytes: it is %u and must be %u", entry.head_bytes, head_bytes);
    if (entry.levels.count != region.levels.size())
        return malformed("levels: it has %u, and its region has %zu", entry.levels.count, region.levels.size());
    const auto check_shared = [&](std::uint32_t mesh) {
        return shared[mesh] ? Status() : malformed("levels: none has mesh %u among its shared meshes", mesh);
    };
    for (const InstanceGroup& prop : region.props) DRFT_TRY(check_shared(prop.mesh));
    for (std::size_t i = 0; i < region.levels.size(); ++i) {
        const auto [first, count] = entry.levels.of(directory.levels)[i].meshes;
        if (!std::ranges::equal(region.levels[i].meshes, std::views::iota(first, first + count)))
            return malformed("levels: level %zu has other meshes than its region's", i);
        for (const std::uint32_t mesh : region.levels[i].meshes) {
            const std::span<const AssemblyCopy> copies = asset.meshes[mesh].assembly.value_or(Assembly()).copies;
            if (std::ranges::adjacent_find(copies, std::ranges::not_equal_to(), &AssemblyCopy::piece) != copies.end())
                return malformed("levels: mesh %u is an assembly of more than one piece, which cannot be paged", mesh);
            if (!copies.empty()) DRFT_TRY(check_shared(copies[0].piece));
        }
    }
    return {};
}

} // namespace

Status cross_check(const Directory& directory, const Asset& asset, const ChunkTable& table, Arena& arena) {
    for (std::size_t i = 0; i < asset.meshes.size(); ++i)
        DRFT_TRY(check_stated_bytes("meshBytes", i, directory.mesh_bytes[i], paged_bytes(asset.meshes[i])));
    for (std::size_t i = 0; i < asset.textures.size(); ++i)
        DRFT_TRY(check_stated_bytes("textureBytes", i, directory.texture_bytes[i],
                                    saturating_product(asset.textures[i].width, asset.textures[i].height, 4)));
    std::span<bool> shared;
    if (!arena.take(shared, asset.meshes.size())) return out_of_memory("checking a world's directory");
    for (const std::uint32_t mesh : directory.shared) shared[mesh] = true;
    for (std::uint32_t i = 0; i < asset.regions.size(); ++i)
        DRFT_TRY(under(check_region_entry(directory, directory.regions[i], asset.regions[i],
                                          table.find("REGN", i)->payload_size, asset, shared),
                       "regions", i));
    return {};
}

Status cross_check(const FarView& view, const Directory* directory) {
    std::uint64_t decoded_bytes = 0;
    for (std::size_t i = 0; i < view.regions.size(); ++i) {
        if (view.regions[i].count == 0) continue;
        const Result<QuantisedMesh> mesh = QuantisedMesh::open(view.payload_of(i));
        if (!mesh) return mesh.error().within("regions[%zu]", i);
        decoded_bytes += mesh->size().decoded_bytes();
    }
    if (directory == nullptr || decoded_bytes <= directory->far_bytes) return {};
    return malformed("words: they decode to %" PRIu64 " bytes, and the directory's farBytes is %u", decoded_bytes,
                     directory->far_bytes);
}

Status cross_check(const NavigationPatch& patch, std::span<const std::uint32_t> polygon_counts) {
    return check_each("corners", patch.corners, [&](const NavigationPatch::Corner& corner) {
        const auto [other, polygon] = corner.across;
        if (other == no_ordinal || (other < polygon_counts.size() && polygon < polygon_counts[other])) return Status();
        return Status(malformed("across: there is no polygon %u in a patch %u", polygon, other));
    });
}

} // namespace drft::format_detail
