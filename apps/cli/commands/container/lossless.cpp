#include "commands/container/lossless.hpp"

#include "commands/container/collision_summary.hpp"
#include "format/internal/write_plan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

namespace drft::cli {
namespace {

template <class T>
Result<std::span<const T>> copy_into(format_detail::Arena& arena, const std::vector<T>& values) {
    std::span<T> copy;
    if (!arena.take(copy, values.size())) return out_of_memory("the file's description");
    std::ranges::copy(values, copy.begin());
    return std::span<const T>(copy);
}

/// Whether each enumeration has a value that the form can name.
bool is_nameable(const format_detail::ExtensionContents& contents) {
    const auto has_name = [](auto value) { return static_cast<std::size_t>(value) < names_of(value).size(); };
    if (const auto* cameras = std::get_if<std::span<const CameraRecord>>(&contents))
        return std::ranges::all_of(*cameras, has_name, &CameraRecord::projection);
    if (const auto* clips = std::get_if<std::span<const ClipRecord>>(&contents))
        for (const ClipRecord& clip : *clips)
            for (const format_detail::NodeTrack& track : clip.tracks)
                if (!has_name(track.property) || !has_name(track.interpolation)) return false;
    if (const auto* tables = std::get_if<std::span<const format_detail::MaterialTable>>(&contents))
        return tables->size() == 1 && format_detail::check_materials(*tables, tables->front().of_mesh.size(), SIZE_MAX);
    return true;
}

/// With its contents if they give the same payload again, and otherwise with its bytes.
Extension extension_of(const ExtensionChunk& chunk, const ChunkTable& table, format_detail::Arena& arena) {
    const Bytes payload = chunk.parts[0];
    if (const auto contents = format_detail::read_extension(chunk.code, payload, table, arena);
        contents && contents->index() != 0 && is_nameable(*contents))
        if (const auto again = format_detail::encode_extension(*contents, nullptr);
            again && std::ranges::equal(*again, payload))
            return {chunk, {}, *contents};
    return {chunk, payload};
}

std::vector<Extension> extensions_of(const AssetFile& file, format_detail::Arena& arena) {
    const ChunkTable& table = file.file().table();
    std::vector<Extension> extensions;
    std::uint64_t previous_end = format_detail::frame_bytes(table.entries().size());
    for (const ChunkEntry& entry : table.entries()) {
        if (format_detail::is_extension_code(entry.code)) {
            ExtensionChunk chunk = file.asset().extensions[extensions.size()];
            // The reader's alignment is 4 or 64, and the gap before the chunk may show that it was another.
            for (std::uint32_t alignment = chunk.alignment; alignment <= 4096; alignment *= 2) {
                if (format_detail::align_up(previous_end, alignment) != entry.offset) continue;
                chunk.alignment = alignment;
                break;
            }
            extensions.push_back(extension_of(chunk, table, arena));
        }
        previous_end = std::uint64_t{entry.offset} + entry.size;
    }
    return extensions;
}

WriteOptions options_of(const ChunkTable& table) {
    const ChunkEntry *const texture = table.find("TEXS"), *const mesh = table.find("MESH");
    return {.textures_first = texture != nullptr && mesh != nullptr && texture < mesh,
            .splat_blocks = table.count("SPLT")};
}

/// The file in memory, if the source with its `storage` gives the one that was dumped.
Result<std::optional<MemorySink>> write_unedited(Asset asset, const WriteOptions& options, const Storage& storage) {
    // The least float is lit to the writer, and rounds to the zero that was stored.
    std::vector<Vec4> light;
    if (asset.light_volume && !storage.zero_literals.empty()) {
        light.assign(asset.light_volume->light.begin(), asset.light_volume->light.end());
        for (const std::uint32_t sample : storage.zero_literals)
            if (sample < light.size() && light[sample].x == 0)
                light[sample].x = std::copysign(std::numeric_limits<float>::denorm_min(), light[sample].x);
        asset.light_volume->light = light;
    }
    std::optional<MemorySink> sink(std::in_place);
    DRFT_TRY(format_detail::write_asset(asset, *sink, options, {}, {storage.bounds, true}));
    const TileHash hash = file_hash(sink->bytes());
    if (hash.high != storage.hash.high || hash.low != storage.hash.low) sink.reset();
    return sink;
}

/// Refuses the first fault, by the path of the chunk in the source. Versions that we cannot check are let through.
Status check_extensions(Bytes written, std::span<const ExtensionChunk> chunks, const Limits& limits) {
    DRFT_TRY_ASSIGN(const AssetFile file, AssetFile::open(written, {limits}, {.meshes = false}));

    std::vector<std::size_t> in_file_order(chunks.size());
    std::iota(in_file_order.begin(), in_file_order.end(), 0);
    std::ranges::stable_sort(
        in_file_order, {}, [&](std::size_t i) { return format_detail::place_key(chunks[i].place, chunks[i].anchor); });
    Status first;
    const auto refuse = [&](const ChunkEntry& entry, const Error& fault) {
        if (!first || fault.code() == ErrorCode::unsupported) return;
        std::uint32_t ordinal = 0;
        for (const std::size_t i : in_file_order)
            if (chunks[i].code == entry.code && ordinal++ == entry.ordinal)
                first = fault.within("extensions[%zu], %.4s", i, entry.code.letters);
    };
    DRFT_TRY(format_detail::find_extension_faults(file, CollisionSummariser(), refuse, nullptr));
    return first;
}

Status write_whole_file(Bytes bytes, const char* path) {
    DRFT_TRY_ASSIGN(OutputFile file, OutputFile::create(path));
    DRFT_TRY(file.write(bytes));
    return file.commit();
}

} // namespace

Result<Source> lossless_source(const AssetFile& file, format_detail::Arena& arena) {
    const LazyFile& stored = file.file();
    Source source = {.asset = file.asset(), .options = options_of(stored.table())};

    std::vector<AssetMesh> meshes(source.asset.meshes.begin(), source.asset.meshes.end());
    for (std::uint32_t i = 0; i < meshes.size(); ++i) {
        const ChunkEntry& entry = *stored.table().find("MESH", i);
        if (entry.code != "MSHQ") continue;
        DRFT_TRY_ASSIGN(meshes[i].quantised, QuantisedMesh::open(stored.payload(entry)));
    }
    DRFT_TRY_ASSIGN(source.asset.meshes, copy_into(arena, meshes));
    DRFT_TRY_ASSIGN(source.extensions, copy_into(arena, extensions_of(file, arena)));

    std::vector<std::uint32_t> zero_literals;
    if (const std::optional<Bytes> volume = stored.find("LVOL"))
        format_detail::for_each_zero_literal(*volume, [&](std::uint32_t sample) { zero_literals.push_back(sample); });
    source.storage = {file_hash(stored.bytes()), source.asset.head.bounds};
    DRFT_TRY_ASSIGN(source.storage->zero_literals, copy_into(arena, zero_literals));
    return source;
}

Status write_source(const Source& source, const Limits& limits, const char* path) {
    std::vector<Array<std::byte>> encoded(source.extensions.size());
    std::vector<Bytes> payloads(encoded.size());
    std::vector<ExtensionChunk> chunks;
    for (std::size_t i = 0; i < encoded.size(); ++i) {
        const Extension& extension = source.extensions[i];
        DRFT_TRY_ASSIGN(encoded[i], format_detail::encode_extension(extension.contents, nullptr));
        payloads[i] = extension.bytes.value_or(encoded[i]);
        chunks.emplace_back(extension.chunk).parts = {&payloads[i], 1};
    }
    Asset asset = source.asset;
    asset.extensions = chunks;
    WriteOptions options = source.options.value_or(WriteOptions());
    options.limits = limits;

    if (source.storage) {
        DRFT_TRY_ASSIGN(const std::optional<MemorySink> same, write_unedited(asset, options, *source.storage));
        if (same) return write_whole_file(same->bytes(), path);
    }
    if (chunks.empty()) {
        DRFT_TRY(write_asset(asset, path, options));
        return {};
    }
    MemorySink sink;
    DRFT_TRY(write_asset(asset, sink, options));
    DRFT_TRY(check_extensions(sink.bytes(), chunks, limits));
    return write_whole_file(sink.bytes(), path);
}

} // namespace drft::cli
