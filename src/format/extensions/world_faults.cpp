// Searching the chunks of a streamed world for faults.

#include "format/extensions/world_faults.hpp"

#include "base/internal/try.hpp"
#include "format/internal/checksums.hpp"
#include "format/internal/directory.hpp"
#include "format/internal/navigation_patch.hpp"

namespace drft::format_detail {
namespace {

Status check_far_view(Bytes payload, const ChunkTable& table) {
    DRFT_TRY_ASSIGN(const FarView view, read_far_view(payload, table.count("REGN")));
    for (std::size_t i = 0; i < view.regions.size(); ++i)
        if (view.regions[i].count != 0) DRFT_TRY(QuantisedMesh::open(view.payload_of(i)));
    return {};
}

Status check_contents(const ChunkEntry& entry, Bytes payload, const ChunkTable& table) {
    if (entry.code == Directory::code) DRFT_TRY(read_directory(payload, table));
    if (entry.code == NavigationPatch::code) DRFT_TRY(read_navigation_patch(payload));
    return entry.code == FarView::code ? check_far_view(payload, table) : Status();
}

} // namespace

void find_world_faults(const AssetFile& asset_file, FunctionRef<void(const char*)> report) {
    const LazyFile& file = asset_file.file();
    const std::span<const ChunkEntry> entries = file.table().entries();
    const auto check = [&](const ChunkEntry& entry, const auto& result) {
        if (!result) report(in_chunk(result.error(), entry).message());
    };
    for (const ChunkEntry& entry : entries) check(entry, check_contents(entry, file.payload(entry), file.table()));

    const ChunkEntry* stored = file.table().find(Checksums::code);
    if (stored == nullptr) return;
    const Result<Checksums> checksums =
        Checksums::read(file.payload(*stored), file.bytes().first(*ChunkTable::needed_bytes(file.bytes())));
    check(*stored, checksums);
    for (std::size_t place = 0; checksums && place < entries.size(); ++place) {
        const ChunkEntry& entry = entries[place];
        Bytes hashed = file.payload(entry);
        if (entry.code == "REGN")
            hashed = hashed.first(region_head_bytes(entry.size, asset_file.asset().regions[entry.ordinal]));
        if (entry.code != Checksums::code) check(entry, checksums->verify(place, hashed));
    }
}

} // namespace drft::format_detail
