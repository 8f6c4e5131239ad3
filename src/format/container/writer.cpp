#include "base/internal/try.hpp"
#include "format/container/frame.hpp"
#include "format/internal/checksums.hpp"
#include "format/internal/write_plan.hpp"

#include <algorithm>
#include <cinttypes>

namespace drft {

using namespace format_detail;

namespace {

constexpr std::uint64_t largest_file = 0xFFFFFFFC;

/// What every pass over an asset is given.
struct WriteContext {
    const Asset& asset;
    const WriteOptions& options;
    const WritePlan& plan;
    Bytes checksums; ///< The payload of xSUM, unless it is kept as it is.
    FunctionRef<void()> after_chunk;
};

/// Puts the payloads out in the container's order: first to fill the table, then to hash them, and then to write.
class PayloadWriter {
public:
    /// `table` is null but for the first time.
    PayloadWriter(const WriteContext& context, Output& out, Array<StoredEntry>* table)
        : context_(context), asset_(context.asset), options_(context.options), plan_(context.plan), out_(out),
          table_(table), codes_(options_.allocator) {}

    Status put_all() {
        Head head = asset_.head;
        head.bounds = plan_.bounds;
        put("HEAD", head);
        put_extensions(ChunkPlace::after_head);
        put_each("LODM", asset_.outlines);
        put_extensions(ChunkPlace::after_outlines);
        put_before_meshes();
        put_extensions(ChunkPlace::before_meshes);
        put_meshes_and_regions();
        put_after_meshes();
        put_extensions(ChunkPlace::end);
        return status_;
    }

private:
    void put_before_meshes() {
        for (const Bytes level : asset_.levels) put_chunk("LODF", false, [&] { out_.put_bytes(level); });
        put_list("MATL", asset_.materials);
        for (std::size_t first = 0; first < plan_.splat_count; first += plan_.splats_a_block)
            put("SPLT", *asset_.splats, plan_.splat_order, first,
                std::min(plan_.splats_a_block, plan_.splat_count - first));
        if (asset_.nodes) put("NODE", *asset_.nodes);
        put_list("INST", asset_.instances);
        if (!asset_.kit.empty()) put("KITS", Kit{asset_.kit});
        if (!asset_.lights.empty()) put("LITE", asset_.lights, plan_.light_names);
        put_each("SKIN", asset_.skins);
        put_each("ANIM", asset_.clips);
        put_each("DTEX", asset_.decode_programs);
        if (asset_.navigation) put("NAVM", *asset_.navigation);
        if (asset_.entities) put_chunk("ENTS", false, [&] { out_.put_string(plan_.entities); });
        if (options_.textures_first) put_each("TEXS", asset_.textures);
    }

    void put_meshes_and_regions() {
        for (std::uint32_t mesh = 0, region = 0; mesh <= asset_.meshes.size(); ++mesh) {
            for (; region < asset_.regions.size() && plan_.region_starts[region] == mesh; ++region) {
                put("REGN", asset_.regions[region]);
                put_extensions(ChunkPlace::after_region, region);
            }
            if (mesh < asset_.meshes.size()) put_mesh(mesh);
        }
    }

    void put_mesh(std::uint32_t ordinal) {
        const AssetMesh& mesh = asset_.meshes[ordinal];
        if (mesh.morph.target_count != 0) put("MORP", MeshMorph{ordinal, mesh.morph});
        if (mesh.assembly)
            put("MSHC", *mesh.assembly);
        else if (mesh.quantised)
            put_chunk("MSHQ", true, [&] { out_.put_bytes(mesh.quantised->payload()); });
        else if (options_.quantise)
            put_chunk("MSHQ", true, [&] { write_quantised(out_, mesh.arrays, plan_.meshes[ordinal].arrays); });
        else
            put("MESH", mesh.arrays);
        put_extensions(ChunkPlace::after_mesh, ordinal);
    }

    void put_after_meshes() {
        if (asset_.light_volume) put("LVOL", *asset_.light_volume);
        if (!options_.textures_first) put_each("TEXS", asset_.textures);
        put_list("SUBS", asset_.substances);
        put_list("SDFV", asset_.fields);
        put_list("NNET", asset_.networks);
        if (!asset_.graphs.empty()) put("NGRF", asset_.graphs, plan_.graph_structures);
        put_list("COLL", asset_.colliders);
    }

    void put_extensions(ChunkPlace place, std::uint32_t anchor = 0) {
        const auto key_of = [](const ExtensionChunk* chunk) { return place_key(chunk->place, chunk->anchor); };
        for (const ExtensionChunk* chunk :
             std::ranges::equal_range(plan_.extensions, place_key(place, anchor), {}, key_of)) {
            out_.pad(chunk->alignment);
            put_chunk(chunk->code, chunk->required, [&] {
                if (chunk->code == Checksums::code && !context_.checksums.empty())
                    return out_.put_bytes(context_.checksums);
                for (const Bytes part : chunk->parts) out_.put_bytes(part);
            });
        }
    }

    template <class T>
    void put_each(FourCc code, std::span<const T> values) {
        for (const T& value : values) put(code, value);
    }
    template <class T>
    void put_list(FourCc code, std::span<const T> values) {
        if (!values.empty()) put(code, values);
    }
    template <class... Values>
    void put(FourCc code, const Values&... values) {
        const bool required =
            is_mesh_code(code) || code == "HEAD" || code == "KITS" || code == "INST" || code == "REGN";
        put_chunk(code, required, [&] { write(out_, values...); });
    }

    void put_chunk(FourCc code, bool required, FunctionRef<void()> put_payload) {
        const std::uint64_t offset = out_.position();
        put_payload();
        if (table_ != nullptr && status_) {
            const auto index = codes_.add(code.value());
            if (!index || !table_->push_back({code, static_cast<std::uint32_t>(offset),
                                              static_cast<std::uint32_t>(out_.position() - offset), required,
                                              static_cast<std::uint16_t>(*index)}))
                status_ = out_of_memory("the chunk table");
        }
        out_.pad();
        if (table_ == nullptr && context_.after_chunk) context_.after_chunk();
    }

    const WriteContext& context_;
    const Asset& asset_;
    const WriteOptions& options_;
    const WritePlan& plan_;
    Output& out_;
    Array<StoredEntry>* table_;
    KeyCounter codes_;
    Status status_;
};

/// The length of the table, which the payloads' offsets and alignment depend on.
std::size_t chunk_count(const Asset& asset, const WritePlan& plan) {
    std::size_t count = 1 + asset.outlines.size() + asset.levels.size() + asset.skins.size() + asset.clips.size() +
                        asset.decode_programs.size() + asset.textures.size() + asset.regions.size() +
                        asset.extensions.size() + (plan.splat_count + plan.splats_a_block - 1) / plan.splats_a_block;
    for (const AssetMesh& mesh : asset.meshes) count += mesh.morph.target_count != 0 ? 2 : 1;
    for (const bool present :
         {!asset.materials.empty(), asset.nodes.has_value(), !asset.instances.empty(), !asset.kit.empty(),
          !asset.lights.empty(), asset.navigation.has_value(), asset.entities.has_value(),
          asset.light_volume.has_value(), !asset.substances.empty(), !asset.fields.empty(), !asset.networks.empty(),
          !asset.graphs.empty(), !asset.colliders.empty()})
        count += present ? 1 : 0;
    return count;
}

} // namespace

Result<std::uint64_t> format_detail::write_asset(const Asset& asset, ByteSink& sink, const WriteOptions& options,
                                                 FunctionRef<void()> after_chunk, const WriteOverrides& overrides) {
    WritePlan plan(options.allocator);
    plan.after_check = after_chunk;
    if (const Status planned = plan.make(asset, options); !planned) return as_argument_error(planned.error());
    plan.bounds = overrides.bounds.value_or(plan.bounds);

    Array<StoredEntry> table(options.allocator);
    Output measured;
    const std::size_t count = chunk_count(asset, plan);
    Array<std::byte> checksums(options.allocator);
    if (!overrides.keep_checksums &&
        std::ranges::count(asset.extensions, Checksums::code, &ExtensionChunk::code) != 0 &&
        !checksums.resize(Checksums::payload_bytes(count, asset.regions.size())))
        return out_of_memory("a file's hashes");
    const WriteContext context = {asset, options, plan, checksums, after_chunk};
    measured.put(FileHeader());
    for (std::size_t i = 0; i < count; ++i) measured.put(StoredEntry());
    DRFT_TRY(PayloadWriter(context, measured, &table).put_all());
    DRFT_ASSERT(table.size() == count);
    const std::uint64_t total_bytes = measured.position();
    if (total_bytes > largest_file)
        return Error(ErrorCode::limit_exceeded,
                     "the file would take %" PRIu64 " bytes, and a container is limited to 4 GiB: "
                     "quantise the asset, shrink its images or split it",
                     total_bytes);

    const auto write_to = [&](ByteSink& target) -> Status {
        Output out(target, options.tasks, options.allocator);
        DRFT_TRY(out.reserve_buffer(total_bytes));
        out.put(FileHeader{.chunk_count = static_cast<std::uint32_t>(count),
                           .total_bytes = static_cast<std::uint32_t>(total_bytes)});
        out.put_arrays(std::span(table));
        DRFT_TRY(PayloadWriter(context, out, nullptr).put_all());
        return out.finish();
    };
    if (!checksums.empty()) {
        ChecksumSink hasher(table, asset.regions, checksums);
        DRFT_TRY(write_to(hasher));
        hasher.finish();
    }
    DRFT_TRY(write_to(sink));
    return total_bytes;
}

Result<std::uint64_t> write_asset(const Asset& asset, ByteSink& sink, const WriteOptions& options) {
    return format_detail::write_asset(asset, sink, options, {});
}

Result<std::uint64_t> write_asset(const Asset& asset, const char* path, const WriteOptions& options) {
    DRFT_TRY_ASSIGN(OutputFile file, OutputFile::create(path, options.allocator));
    DRFT_TRY_ASSIGN(const std::uint64_t total_bytes, write_asset(asset, file, options));
    DRFT_TRY(file.commit());
    return total_bytes;
}

} // namespace drft
