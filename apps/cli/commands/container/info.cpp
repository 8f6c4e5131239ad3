#include <drft/collide/triangle_mesh.hpp>
#include <drft/format/reader.hpp>

#include "base/internal/try.hpp"
#include "commands/container/collision_summary.hpp"
#include "commands/container/file_command.hpp"
#include "format/internal/extension_table.hpp"
#include "format/internal/json.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>

namespace drft::cli {
namespace {

struct Count {
    const char* key;
    const char* label;
    std::uint64_t value;
};

struct Kind {
    FourCc code;
    std::uint64_t chunks = 0, bytes = 0;
};

struct ClipEntry {
    std::string name;
    float seconds;
};

MeshSize stored_size(const AssetMesh& mesh) {
    return mesh.quantised ? mesh.quantised->size() : mesh.arrays.size();
}

/// In the order in which a loader numbers them: those of joints, then those that move only nodes or morph weights.
std::vector<ClipEntry> clips_of(const AssetFile& file) {
    std::vector<ClipEntry> clips;
    for (const Clip& clip : file.asset().clips) clips.push_back({std::string(clip.name), clip.duration});
    const std::optional<Bytes> payload = file.file().find(format_detail::ClipRecord::code);
    if (!payload) return clips;
    format_detail::Arena arena(nullptr);
    // One that cannot be read is counted among the unreadable chunks.
    if (const auto records = format_detail::read_records<format_detail::ClipRecord>(*payload, arena))
        for (const format_detail::ClipRecord& record : *records)
            if (record.joint_clip < 0) clips.push_back({std::string(record.name), record.duration});
    return clips;
}

std::vector<Count> standard_counts_of(const AssetFile& file) {
    const Asset& asset = file.asset();
    std::uint64_t vertices = 0, triangles = 0, assemblies = 0, morphed = 0, placements = 0;
    std::vector<MeshSize> sizes;
    for (const AssetMesh& mesh : asset.meshes) {
        MeshSize size = stored_size(mesh);
        for (const AssemblyCopy& copy : mesh.assembly.value_or(Assembly()).copies) {
            size.vertex_count += sizes[copy.piece].vertex_count;
            size.index_count += sizes[copy.piece].index_count;
        }
        sizes.push_back(size);
        vertices += size.vertex_count;
        triangles += size.index_count / 3;
        assemblies += mesh.assembly ? 1U : 0U;
        morphed += mesh.morph.target_count != 0 ? 1U : 0U;
    }
    for (const InstanceGroup& group : asset.instances) placements += group.matrices.size();
    return {{"meshes", "meshes", asset.meshes.size()},
            {"vertices", "vertices", vertices},
            {"triangles", "triangles", triangles},
            {"kitPieces", "kit pieces", asset.kit.size()},
            {"assemblies", "assemblies", assemblies},
            {"morphedMeshes", "morphed meshes", morphed},
            {"instanceGroups", "instanced meshes", asset.instances.size()},
            {"instances", "instances", placements},
            {"outlines", "outlines", asset.outlines.size()},
            {"levels", "nested levels", asset.levels.size()},
            {"materials", "materials", asset.materials.size()},
            {"textures", "textures", asset.textures.size()},
            {"splats", "splats", asset.splats ? asset.splats->records.size() / asset.splats->words_per_splat : 0},
            {"nodes", "nodes", asset.nodes ? asset.nodes->size() : 0},
            {"skins", "skins", asset.skins.size()},
            {"clips", "clips", clips_of(file).size()},
            {"lights", "lights", asset.lights.size()},
            {"lightSamples", "light samples", asset.light_volume ? asset.light_volume->light.size() : 0},
            {"colliders", "convex hulls", asset.colliders.size()},
            {"substances", "substances", asset.substances.size()},
            {"regions", "regions", asset.regions.size()},
            {"fields", "distance fields", asset.fields.size()},
            {"navigationPolygons", "walkable polygons", asset.navigation ? asset.navigation->regions.size() : 0},
            {"networks", "networks", asset.networks.size()},
            {"graphs", "operator graphs", asset.graphs.size()},
            {"decodePrograms", "decode programs", asset.decode_programs.size()},
            {"entityScenes", "entity scenes", asset.entities ? 1U : 0U}};
}

/// Adds up what our extension chunks hold.
struct ExtensionCounter {
    std::vector<Count> counts = {};
    CollisionSummariser collision = {};

    void add(const char* key, const char* label, std::uint64_t value) {
        const auto known = std::ranges::find(counts, std::string_view(key), &Count::key);
        (known != counts.end() ? *known : counts.emplace_back(Count{key, label, 0})).value += value;
    }

    void operator()(std::monostate) const {}
    void operator()(std::span<const format_detail::OriginRecord> origins) {
        add("origins", "moved origins", origins.size());
    }
    void operator()(std::span<const format_detail::CameraRecord> cameras) { add("cameras", "cameras", cameras.size()); }
    void operator()(std::span<const format_detail::RigRecord> rigs) { add("rigs", "rigs", rigs.size()); }
    void operator()(std::span<const format_detail::PlacementRecord> records) {
        for (const auto& record : records) add("placedNodes", "placed nodes", record.nodes.size());
    }
    void operator()(std::span<const format_detail::MorphRecord> records) {
        for (const auto& record : records) add("morphTargets", "morph targets", record.targets.size());
    }
    void operator()(std::span<const format_detail::ClipRecord> clips) {
        add("nodeClips", "node clips", clips.size());
        for (const auto& clip : clips) add("nodeTracks", "node tracks", clip.tracks.size());
    }
    void operator()(std::span<const format_detail::MaterialTable> tables) {
        for (const auto& table : tables) add("gltfMaterials", "glTF materials", table.materials.size());
        for (const auto& table : tables)
            if (!table.variants.empty()) add("variants", "variants", table.variants.size());
    }
    void operator()(std::span<const format_detail::VertexRecord> records) {
        for (const auto& record : records) {
            if (record.has_second_uvs()) add("secondUvSets", "second UV sets", 1);
            if (record.target_count != 0) add("morphedNormals", "morphed normals", record.normal_deltas.size());
        }
    }
    void operator()(std::span<const format_detail::LightNodeRecord> links) {
        add("lightNodes", "light nodes", links.size());
    }
    void operator()(std::span<const format_detail::Ktx2Record> files) { add("ktx2Files", "KTX2 files", files.size()); }
    void operator()(format_detail::MovingLights moving) { add("movingLights", "moving lights", moving.count); }
    void operator()(const format_detail::Directory& directory) {
        add("regionLevels", "region levels", directory.levels.size());
    }
    void operator()(const format_detail::FarView& view) {
        for (const auto words : view.regions) add("farMeshes", "far meshes", words.count != 0 ? 1 : 0);
    }
    void operator()(const format_detail::NavigationPatch& patch) {
        add("navigationTiles", "navigation tiles", patch.tiles.size());
    }
    void operator()(std::span<const format_detail::PhysicsRecord> records) {
        for (const auto& record : records) add("bodies", "bodies", record.bodies.size());
        for (const auto& record : records) add("bodyJoints", "body joints", record.joints.size());
    }
    void operator()(std::span<const format_detail::ShapeRecord> shapes) { add("shapes", "body shapes", shapes.size()); }
    void operator()(std::span<const format_detail::NavigationMarks> records) {
        for (const auto& [areas, links, blockers] : records) {
            add("navigationAreas", "navigation areas", areas.size());
            add("navigationLinks", "navigation links", links.size());
            add("navigationBlockers", "navigation blockers", blockers.size());
        }
    }

    Status add_chunk(const LazyFile& file, const ChunkEntry& entry) {
        const Bytes payload = file.payload(entry);
        if (entry.code == format_detail::collision_mesh_code) {
            const auto find_prototype = [&](std::uint32_t ordinal) {
                return file.find(format_detail::collision_prototype_code, ordinal);
            };
            DRFT_TRY_ASSIGN(const TriangleMesh mesh, collision.open(payload, find_prototype));
            add("collisionTriangles", "collider triangles", mesh.triangle_count());
            if (mesh.instance_count() != 0) add("collisionInstances", "collider instances", mesh.instance_count());
        } else if (entry.code == format_detail::Checksums::code) {
            add("hashes", "hashed chunks", file.table().entries().size());
        } else {
            format_detail::Arena arena(nullptr);
            DRFT_TRY_ASSIGN(const auto contents,
                            format_detail::read_extension(entry.code, payload, file.table(), arena));
            std::visit(*this, contents);
        }
        return {};
    }
};

/// Those of an extension chunk are listed only if the file has it.
std::vector<Count> counts_of(const AssetFile& file) {
    ExtensionCounter counter = {standard_counts_of(file)};
    for (const ChunkEntry& entry : file.file().table().entries())
        if (format_detail::is_known_extension(entry.code) && !counter.add_chunk(file.file(), entry))
            counter.add("unreadableChunks", "unreadable chunks", 1);
    return std::move(counter.counts);
}

/// Largest first.
std::vector<Kind> kinds_of(const ChunkTable& table) {
    std::map<std::string_view, Kind> by_code;
    for (const ChunkEntry& entry : table.entries()) {
        Kind& kind = by_code[entry.code.text()];
        kind = {entry.code, kind.chunks + 1, kind.bytes + entry.size};
    }
    std::vector<Kind> kinds;
    kinds.reserve(by_code.size());
    for (const auto& [code, kind] : by_code) kinds.push_back(kind);
    std::ranges::stable_sort(kinds, std::greater(), &Kind::bytes);
    return kinds;
}

/// The header, the table and padding.
std::uint64_t frame_bytes(const ChunkTable& table) {
    std::uint64_t bytes = table.manifest().total_bytes;
    for (const ChunkEntry& entry : table.entries()) bytes -= entry.size;
    return bytes;
}

void print_text(const AssetFile& file) {
    const ChunkTable& table = file.file().table();
    const Head& head = file.asset().head;
    const auto row = [](const char* label, const std::string& value) {
        std::printf("%-18s %s\n", label, value.c_str());
    };
    const auto number = [](double value) {
        char text[32];
        std::snprintf(text, sizeof text, "%g", value);
        return std::string(text);
    };
    const auto point = [&](Vec3 p) { return '(' + number(p.x) + ", " + number(p.y) + ", " + number(p.z) + ')'; };
    if (!head.name.empty()) row("name", printable(head.name));
    row("generator", printable(head.generator));
    row("version", std::to_string(table.version().major) + '.' + std::to_string(table.version().minor));
    if (table.is_compressed()) row("compressed", "yes");
    row("metres a unit", number(head.unit_scale));
    row("bounds", point(head.bounds.min) + " to " + point(head.bounds.max));
    for (const Count& count : counts_of(file))
        if (count.value != 0) row(count.label, std::to_string(count.value));
    if (file.decoded_bytes() != 0) row("bytes to decode", std::to_string(file.decoded_bytes()));

    const std::vector<ClipEntry> clips = clips_of(file);
    if (!clips.empty()) std::printf("\n%-6s %8s  %s\n", "clip", "seconds", "name");
    for (std::size_t i = 0; i < clips.size(); ++i)
        std::printf("%-6zu %8.3f  %s\n", i, static_cast<double>(clips[i].seconds), printable(clips[i].name).c_str());

    const double total = table.manifest().total_bytes;
    const auto share = [&](const std::string& kind, const std::string& chunks, std::uint64_t bytes) {
        std::printf("%-6s %8s %12s %6.1f%%\n", kind.c_str(), chunks.c_str(), std::to_string(bytes).c_str(),
                    100 * static_cast<double>(bytes) / total);
    };
    std::printf("\n%-6s %8s %12s %7s\n", "kind", "chunks", "bytes", "share");
    for (const Kind& kind : kinds_of(table))
        share(printable(kind.code.text()), std::to_string(kind.chunks), kind.bytes);
    share("frame", "", frame_bytes(table));
    share("total", std::to_string(table.entries().size()), table.manifest().total_bytes);
}

Status print_json(const AssetFile& file) {
    const ChunkTable& table = file.file().table();
    const Head& head = file.asset().head;
    format_detail::JsonWriter json(nullptr);
    const auto text = [&](const std::string& before, std::string_view value) {
        json.put_raw(before);
        json.put_string(value);
    };
    const auto number = [&](const std::string& before, auto given) {
        const auto value = static_cast<double>(given);
        if (!std::isfinite(value))
            return text(before, std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
        json.put_raw(before);
        json.put_number(value);
    };
    text("{\n  \"name\": ", head.name);
    text(",\n  \"generator\": ", head.generator);
    number(",\n  \"version\": [", table.version().major);
    number(", ", table.version().minor);
    number("],\n  \"unitScale\": ", head.unit_scale);
    for (std::size_t i = 0; i < 6; ++i)
        number(i == 0 ? ",\n  \"bounds\": [" : ", ", (i < 3 ? head.bounds.min : head.bounds.max)[i % 3]);
    number("],\n  \"totalBytes\": ", table.manifest().total_bytes);
    number(",\n  \"frameBytes\": ", frame_bytes(table));
    number(",\n  \"decodedBytes\": ", file.decoded_bytes());
    json.put_raw(table.is_compressed() ? ",\n  \"compressed\": true" : ",\n  \"compressed\": false");
    for (const Count& count : counts_of(file)) number(",\n  \"" + std::string(count.key) + "\": ", count.value);
    json.put_raw(",\n  \"clipList\": [");
    const std::vector<ClipEntry> clips = clips_of(file);
    for (const ClipEntry& clip : clips) {
        text("\n    {\"name\": ", clip.name);
        number(", \"seconds\": ", clip.seconds);
        json.put_raw(&clip == &clips.back() ? "}\n  " : "},");
    }
    json.put_raw("]");
    std::string separator = ",\n  \"chunks\": [";
    for (const Kind& kind : kinds_of(table)) {
        text(std::exchange(separator, "},") + "\n    {\"code\": ", kind.code.text());
        number(", \"count\": ", kind.chunks);
        number(", \"bytes\": ", kind.bytes);
    }
    json.put_raw("}\n  ]\n}\n");
    DRFT_TRY(json.status());
    std::fwrite(json.text().data(), 1, json.text().size(), stdout);
    return {};
}

class Info final : public FileCommand {
    std::vector<Parameter> parameters() override {
        return with_limits({positional("FILE", path(), "A container"), flag("--json", json_, "Print one JSON object")});
    }

    Status run() override {
        DRFT_TRY_ASSIGN(const AssetFile file, AssetFile::open(path().c_str(), {limits()}, {.meshes = false}));
        if (json_) return print_json(file);
        print_text(file);
        return {};
    }

    bool json_ = false;
};

const Registered<Info> info("info", "Say what a container holds and where its bytes go");

} // namespace
} // namespace drft::cli
