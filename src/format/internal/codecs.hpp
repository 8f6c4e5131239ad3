#pragma once

#include <drft/format/chunk.hpp>

#include "format/internal/input.hpp"
#include "format/internal/output.hpp"

// Each chunk's payload. `read_*` decodes it and applies its own rules; `check` applies the same rules to the writer's
// input; `write` takes what has passed them. The rules that join chunks are in mesh_links.hpp and file_checks.hpp.

namespace drft::format_detail {

/// What a payload's ordinals must lie below.
struct Counts {
    static constexpr std::size_t unknown = SIZE_MAX;
    std::size_t meshes = unknown, textures = unknown;
};

struct ReadContext {
    Arena& arena;
    const Limits& limits;
    Counts counts;
};

/// Whether an `ExtensionChunk` carries chunks of this code.
inline bool is_extension_code(FourCc code) {
    return code == "MSHL" || !is_standard_code(code);
}

/// Any code's. The payload lies at a multiple of 4.
Status read_contents(FourCc code, Bytes payload, const ReadContext& context, ChunkContents& out);
/// The error, with the chunk that it lies in.
[[gnu::cold]] Error in_chunk(const Error& error, const ChunkEntry& entry);

Status check_mesh_ordinal(const char* key, std::uint32_t ordinal, const Counts& counts);

// mesh_chunks.cpp
Status check_attribute_set(AttributeBits bits);
Status check_layers(std::span<const float> layers, std::size_t first_vertex = 0);
/// `indices` holds 16-bit or 32-bit ones.
Status check_indices(const char* key, Bytes indices, std::size_t index_bytes, std::uint64_t vertex_count);
Result<Mesh> read_mesh(Input in);
Status check(const Mesh& mesh);
void write(Output& out, const Mesh& mesh);
Result<MeshMorph> read_morph(Input in, const ReadContext& context);
void write(Output& out, const MeshMorph& morph);
Result<Kit> read_kit(Input in, const ReadContext& context);
Status check(const Kit& kit, const Counts& counts);
void write(Output& out, const Kit& kit);
/// A count and that many groups, unchecked: INST, and a region's props.
std::span<const InstanceGroup> read_groups(Input& in);
Result<std::span<const InstanceGroup>> read_instances(Input in, const ReadContext& context);
Status check(const char* key, std::span<const InstanceGroup> groups, const Counts& counts, Allocator* allocator);
void write(Output& out, std::span<const InstanceGroup> groups);

// assembly.cpp
Result<Assembly> read_assembly(Input in, const ReadContext& context);
Status check(const Assembly& assembly, const Counts& counts);
void write(Output& out, const Assembly& assembly);
/// `piece_size` gives nothing for a mesh that may not be copied.
Result<MeshSize> assembled_size(const Assembly& assembly,
                                FunctionRef<std::optional<MeshSize>(std::uint32_t)> piece_size);

// region.cpp
/// How many bytes come before its collision triangles and their counts; all of them, if it is cut short.
std::size_t measure_region_head(Bytes payload);
Result<Region> read_region(Input in, const ReadContext& context);
/// The same from the bytes before the collision triangles, which it leaves out.
Result<Region> read_region_head(Input in, const ReadContext& context);
Status check(const Region& region, const Counts& counts, Allocator* allocator);
void write(Output& out, const Region& region);

// surface_chunks.cpp
Result<std::span<const Material>> read_materials(Bytes payload, const ReadContext& context);
Status check(std::span<const Material> materials, const Counts& counts);
void write(Output& out, std::span<const Material> materials);
Result<Texture> read_texture(Input in);
void write(Output& out, const Texture& texture);
Result<std::span<const Substance>> read_substances(Input in);
void write(Output& out, std::span<const Substance> substances);

// decode_program.cpp
Result<DecodeProgram> read_decode_program(Input in);
Status check(const DecodeProgram& program);
Status check_material_ordinal(std::uint32_t material, std::size_t material_count);
void write(Output& out, const DecodeProgram& program);

// scene_chunks.cpp
Result<Head> read_head(Input in);
void write(Output& out, const Head& head);
Result<std::span<const Node>> read_nodes(Input in);
void write(Output& out, std::span<const Node> nodes);
Result<std::span<const Light>> read_lights(Input in);
Status check(std::span<const Light> lights);
/// Numbers the distinct names in order of first use, and gives each light's.
Status number_names(std::span<const Light> lights, Array<std::uint32_t>& name_numbers);
void write(Output& out, std::span<const Light> lights, std::span<const std::uint32_t> name_numbers);
Result<std::span<const HullPoints>> read_hulls(Input in);
Status check(std::span<const HullPoints> hulls);
void write(Output& out, std::span<const HullPoints> hulls);

// grid_chunks.cpp
Status check(const LightVolume& volume);
void write(Output& out, const LightVolume& volume);
/// The samples of a checked LVOL payload that are stored as literals, but whose stored values would not be.
void for_each_zero_literal(Bytes payload, FunctionRef<void(std::uint32_t sample)> visit);
Result<std::span<const DistanceField>> read_fields(Input in);
Status check(std::span<const DistanceField> fields);
void write(Output& out, std::span<const DistanceField> fields);

// navigation.cpp
Result<NavigationMesh> read_navigation(Input in);
Status check(const NavigationMesh& navigation);
void write(Output& out, const NavigationMesh& navigation);

// motion_chunks.cpp
Result<Skin> read_skin(Input in);
Status check(const Skin& skin);
void write(Output& out, const Skin& skin);
Result<Clip> read_clip(Input in);
Status check(const Clip& clip);
void write(Output& out, const Clip& clip);

// splats.cpp
Result<SplatBlock> read_splat_block(Input in);
Status check(const Splats& splats);
/// Splats [first, first + count) of the file. `order` is empty if the records are in that order already.
void write(Output& out, const Splats& splats, std::span<const std::uint32_t> order, std::size_t first,
           std::size_t count);

// network.cpp
class KeyCounter;
/// The weights of a perceptron of those widths, or UINT64_MAX if they cannot be counted.
std::uint64_t weight_count(std::uint32_t inputs, std::span<const std::uint32_t> hidden, std::uint32_t outputs);
Status check_role(FourCc role, KeyCounter& earlier_roles);
Status check_precision(Precision precision);
Bytes bytes_of(const Weights& weights);
Weights read_weights(Input& in, Precision precision, std::uint64_t count);
Result<std::span<const Network>> read_networks(Input in, const ReadContext& context);
Status check(std::span<const Network> networks, Allocator* allocator);
void write(Output& out, std::span<const Network> networks);

// json_chunks.cpp. `prepare` checks, and gives the text to store, which lies in the arena.
Result<std::span<const OperatorGraph>> read_graphs(Input in, const ReadContext& context);
Result<std::span<const std::string_view>> prepare(std::span<const OperatorGraph> graphs, const Limits& limits,
                                                  Arena& arena);
void write(Output& out, std::span<const OperatorGraph> graphs, std::span<const std::string_view> structures);
Result<Entities> read_entities(Input in, const ReadContext& context);
Result<std::string_view> prepare(const Entities& entities, const Limits& limits, Arena& arena);

} // namespace drft::format_detail
