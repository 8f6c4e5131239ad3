// format FOLDER
#include <drft/base/tasks.hpp>
#include <drft/format/mesh_builder.hpp>
#include <drft/format/reader.hpp>
#include <drft/format/stream_reader.hpp>
#include <drft/format/writer.hpp>

#include "expect.hpp"

#include <string>
#include <vector>

using namespace drft;

constexpr Vec3 corners[] = {{0, 0, 0}, {0, 0, 1}, {1, 0, 0}}, ups[] = {{0, 1, 0}, {0, 1, 0}, {0, 1, 0}};
constexpr std::uint32_t in_order[] = {0, 1, 2}, zero[] = {0}, one[] = {1};
constexpr float ones[] = {1, 1, 1, 1, 1, 1, 1, 1};
constexpr Vec4 fours[8] = {};
constexpr Mat4 identity[1] = {};
constexpr Aabb unit = {{0, 0, 0}, {1, 1, 1}};
constexpr Mesh triangle = {
    .positions = corners, .normals = ups, .colors = ups, .emissive = {ones, 3}, .specular = {}, .indices = in_order};

void building() {
    const Paint paint = {.color = {1, 0, 0}, .emissive = 0, .specular = 0.5F};
    const Vec3 x = {1, 0, 0}, y = {0, 1, 0}, z = {0, 0, 1};
    MeshBuilder builder(nullptr);
    builder.set_roughness(default_roughness).set_emissive_color(default_emissive_color).set_grain(1).set_relief(1);
    builder.set_joint(0).add_box({}, {1, 1, 1}, paint).add_oriented_box({}, {1, 1, 1}, x, paint);
    builder.add_quad({}, x, x + y, y, paint).add_ground_quad({}, x, x + z, z, paint);
    builder.add_wall_quad({}, x, x + y, y, z, paint).add_capsule({}, 1, 1, paint, 8, 4).add_sphere({}, 1, paint, 8, 4);
    builder.add_cylinder({}, 1, 1, x, paint, 8).add_tube(corners, {ones, 3}, paint, 8);
    builder.add_blob(
        {}, [](float, float v) { return 1 + v; }, paint, 8, 4,
        [](float u, float v) {
            return Vec3{u, v, 0};
        });
    builder.add_mesh(triangle, x, 2).add_oriented_mesh(triangle, {}, x, y, z, 2);
    const OwnedMesh built = must(builder.build(MeshBuildOptions{.planar_uvs = true}));
    EXPECT(!built.memory.empty() && built.mesh.uvs.size() == built.mesh.positions.size());

    const SkinJoint joints[] = {{.name = "root", .parent = -1}};
    must(check_joints(built.mesh, Skin{.joints = joints, .inverse_bind = identity}));
}

void attributes() {
    const Vec2 flat[3] = {};
    const std::span<const float> scalars = {ones, 3};
    const std::span<const Vec4> vectors = {fours, 3};
    const Mesh full = {.positions = corners,
                       .normals = ups,
                       .colors = ups,
                       .emissive = scalars,
                       .specular = scalars,
                       .uvs = flat,
                       .emissive_color = ups,
                       .roughness = scalars,
                       .grain = scalars,
                       .relief = scalars,
                       .tangents = vectors,
                       .joints = vectors,
                       .weights = vectors,
                       .layers = scalars,
                       .channel = vectors,
                       .joints2 = vectors,
                       .weights2 = vectors,
                       .indices = in_order,
                       .attributes_when_empty = 0};
    using enum Attribute;
    Mesh copy = {.indices = in_order};
    for (const Attribute attribute : {positions, normals, colors, emissive, specular, uvs, emissive_color, roughness,
                                      grain, relief, tangents, joints, weights, layers, channel, joints2, weights2}) {
        EXPECT(has_attribute(full.attributes(), attribute) && full.floats(attribute).size() == 3 * width_of(attribute));
        copy.set_floats(attribute, full.floats(attribute));
    }
    const MeshSize size = {.vertex_count = 3, .index_count = 3, .attributes = full.attributes()};
    EXPECT(copy.size().decoded_bytes() == size.decoded_bytes() && attribute_count >= 17);
    EXPECT(bit_of(specular) == AttributeBits{1} && std::string_view(name_of(emissive_color)) == "emissiveColor");
    EXPECT(default_tangent.w == 1 && default_channel.z == 1);
}

void codecs() {
    MemorySink sink;
    const float below_one[] = {0.5F};
    must(write_cluster_level({.triangle_offsets = zero,
                              .triangle_counts = one,
                              .centres = {corners, 1},
                              .radii = {ones, 1},
                              .cone_axes = {ups, 1},
                              .cone_cutoffs = below_one,
                              .own_errors = below_one,
                              .parent_errors = {ones, 1},
                              .indices = in_order},
                             sink));
    const ClusterLevel level = must(read_cluster_level(sink.bytes(), 3));
    EXPECT(level.indices[2] == 2);

    using enum BlockFormat;
    for (const BlockFormat format : {bc1, bc2, bc3, bc4, bc5, bc7}) {
        MemorySink blocks;
        const Bytes block = std::as_bytes(std::span(ones)).first(format == bc1 || format == bc4 ? 8 : 16);
        must(write_block_image(
            {.format = format, .srgb = false, .width = 4, .height = 4, .level_count = 1, .levels = {block}}, blocks));
        const BlockImage image =
            must(read_block_image({.codec = TextureCodec::blocks, .width = 4, .height = 4, .image = blocks.bytes()}));
        EXPECT(image.format == format);
    }
    for (const TextureCodec codec : {TextureCodec::png, TextureCodec::jpeg, TextureCodec::webp})
        EXPECT(!raw_texels({.codec = codec}));

    std::uint32_t order[3] = {};
    must(coarse_first_order(corners, order, nullptr));
    EXPECT(order[0] + order[1] + order[2] == 3);

    const std::uint16_t halves[] = {0x4000, 0x3C00};
    const Weights weights = {.precision = Precision::half, .singles = {}, .halves = halves};
    float output[1] = {};
    must(evaluate({.inputs = 1, .outputs = 1, .weights = weights}, {ones, 1}, output, EvaluateOptions{.fused = true}));
    EXPECT(output[0] == 3 && weights.size() == 2 && weights[0] == 2);
}

void write_everything(const char* path) {
    const AssemblySurface surfaces[] = {{.color = {1, 1, 1},
                                         .emissive = 0,
                                         .specular = 0,
                                         .emissive_color = {},
                                         .roughness = 1,
                                         .grain = 0,
                                         .relief = 0,
                                         .layer = 0}};
    const AssemblyCopy copies[] = {{.piece = 0,
                                    .surface = 0,
                                    .x = {1, 0, 0},
                                    .y = {0, 1, 0},
                                    .z = {0, 0, 1},
                                    .translation = {5, 0, 0},
                                    .u_scale = {1, 1, 1},
                                    .v_scale = {1, 1, 1},
                                    .uv_offset = {}}};
    const AssetMesh meshes[] = {
        {.arrays = triangle,
         .morph = {},
         .assembly = {},
         .quantised = {},
         .quantisation = Quantisation{.lattice_step = 0.25F, .raw_positions = false, .raw_attributes = 0}},
        {.assembly = Assembly{.attributes = 0, .surfaces = surfaces, .copies = copies}},
        {.arrays = triangle, .morph = MorphTargets{.target_count = 1, .deltas = ups}},
        {.arrays = triangle}};
    const InstanceGroup instances[] = {{.mesh = 2, .matrices = identity}};
    const Material materials[4] = {{.name = "paint",
                                    .color = {1, 0, 0},
                                    .specular = 0,
                                    .roughness = 1,
                                    .emissive = 0,
                                    .emissive_color = {},
                                    .opacity = 1,
                                    .albedo = 0,
                                    .reflectivity = 0,
                                    .normal_map = -1,
                                    .orm_map = -1,
                                    .emissive_map = -1,
                                    .roughness_scale = 1,
                                    .metallic_scale = 1,
                                    .occlusion_strength = 0,
                                    .cutout = 0,
                                    .blend = false,
                                    .double_sided = true,
                                    .transmission = 0,
                                    .frost = 0,
                                    .tint = {1, 1, 1}},
                                   {},
                                   {},
                                   {}};
    const Texture textures[] = {
        {.name = "dot", .codec = TextureCodec::raw, .width = 1, .height = 1, .image = bytes_of("rgba")}};
    const std::uint32_t splat[8] = {}, last[] = {3};
    const Node nodes[] = {
        {.name = "root", .parent = -1, .translation = {}, .rotation = {}, .scale = {1, 1, 1}, .mesh = 1}};
    const SkinJoint joints[] = {{"root"}};
    const Skin skins[] = {{joints, identity}};
    const Track tracks[] = {
        {.joint = 0, .property = TrackProperty::translation, .times = {ones, 1}, .values = {ones, 3}},
        {0, TrackProperty::rotation, {ones, 1}, {ones, 4}},
        {0, TrackProperty::scale, {ones, 1}, {ones, 3}}};
    const Clip clips[] = {{.name = "wave", .duration = 1, .tracks = tracks}};
    const Light lights[] = {{.name = "lamp",
                             .kind = LightKind::spot,
                             .position = {},
                             .direction = {0, -1, 0},
                             .color = {1, 1, 1},
                             .intensity = 1,
                             .range = 5,
                             .inner_cone = 0,
                             .outer_cone = 1},
                            {.kind = LightKind::point},
                            {.kind = LightKind::directional}};
    const HullPoints hulls[] = {{.points = corners}};
    const Substance substances[] = {{.material = 0, .label = "wood"}};
    const RegionLevel levels[] = {{.error = 0, .meshes = last}};
    const Region regions[] = {{.id = 7,
                               .bounds = unit,
                               .levels = levels,
                               .props = {},
                               .occluders = {&unit, 1},
                               .collision_positions = corners,
                               .collision_indices = in_order}};
    const DistanceField fields[] = {
        {.mesh = DistanceField::whole_file, .dims = GridSize{2, 2, 2}, .bounds = unit, .samples = ones}};
    const Vector2<std::int32_t> cells[] = {{0, 0}, {1, 0}, {0, 1}};
    const std::int32_t polygon[] = {0, 1, 2}, open[] = {-1, -1, -1};
    const Weights weights = {.precision = Precision::single, .singles = {ones, 4}};
    const Network networks[] = {{.role = "SKYL", .inputs = 1, .hidden = one, .outputs = 1, .weights = weights}};
    const std::uint32_t shape[] = {4};
    const Tensor tensors[] = {{.name = "w", .shape = shape, .data = weights}};
    const OperatorGraph graphs[] = {
        {.role = "GRPH", .inputs = "[]", .outputs = "[]", .nodes = "[]", .tensors = tensors}};
    const DecodeNode program[] = {{.op = 0, .a = 0, .b = 0, .destination = 0}};
    const TileHash tile_hashes[] = {{.high = 0x5BA1D41F, .low = 0xC7797FC7}};
    const DecodeProgram programs[] = {{.material = 0,
                                       .latent_width = 1,
                                       .latent_height = 1,
                                       .components = 4,
                                       .channels = zero,
                                       .nodes = program,
                                       .result_register = 0,
                                       .address_mode = 0,
                                       .network_inputs = 0,
                                       .network_outputs = 0,
                                       .hidden = {},
                                       .weights = {},
                                       .tile_edge = 1,
                                       .tile_offsets = zero,
                                       .tile_lengths = shape,
                                       .tile_hashes = tile_hashes,
                                       .latent = bytes_of("rgba")}};
    const Bytes own[] = {bytes_of("mine")};
    std::vector<ExtensionChunk> extensions;
    using enum ChunkPlace;
    for (const ChunkPlace place : {after_head, after_outlines, before_meshes, after_region, after_mesh, end})
        extensions.push_back(
            {.code = FourCc("mine"), .parts = own, .place = place, .anchor = 0, .alignment = 64, .required = true});

    MemorySink coarse;
    const std::uint64_t coarse_size = must(write_asset({.meshes = {meshes, 1}}, coarse));
    const Bytes nested[] = {coarse.bytes().first(coarse_size)};
    const Asset asset = {
        .head = Head{.name = "all", .generator = "a test", .unit_scale = 1, .bounds = {}},
        .meshes = meshes,
        .kit = zero,
        .instances = instances,
        .outlines = {&triangle, 1},
        .levels = nested,
        .materials = materials,
        .textures = textures,
        .splats = Splats{.words_per_splat = 8,
                         .spherical_harmonics = 0,
                         .bounds = unit,
                         .records = splat,
                         .positions = {corners, 1}},
        .nodes = nodes,
        .skins = skins,
        .clips = clips,
        .lights = lights,
        .light_volume = LightVolume{.origin = {}, .spacing = 1, .dims = {2, 2, 2}, .light = fours, .direction = fours},
        .colliders = hulls,
        .substances = substances,
        .regions = regions,
        .fields = fields,
        .navigation = NavigationMesh{.slots = 3,
                                     .origin_x = 0,
                                     .origin_z = 0,
                                     .cell_size = 1,
                                     .vertices = cells,
                                     .polygons = polygon,
                                     .neighbours = open,
                                     .regions = {polygon, 1}},
        .networks = networks,
        .graphs = graphs,
        .decode_programs = programs,
        .entities = Entities{.json = R"({"version":1,"schemas":{},"entities":[]})"},
        .extensions = extensions};
    EXPECT(fits_lattice(unit, 0.25F) && max_stored_hulls >= 32 && max_stored_hull_points >= 64);
    must(write_asset(asset, path,
                     WriteOptions{.quantise = true,
                                  .textures_first = true,
                                  .splat_blocks = 1,
                                  .limits = {},
                                  .tasks = &serial_tasks(),
                                  .allocator = nullptr}));
}

constexpr FourCc known[] = {"mine"};
const ReadOptions options = {.limits = {}, .allocator = nullptr, .known_codes = known};

void read_whole(const char* path) {
    EXPECT(fails(AssetFile::open(path), ErrorCode::unsupported));
    const AssetFile file = must(AssetFile::open(path, options, DecodeOptions{.meshes = true, .tasks = nullptr}));
    const Asset& asset = file.asset();
    EXPECT(asset.meshes[1].arrays.positions[0].x == 5 && asset.extensions.size() == 6 && file.decoded_bytes() > 0);
    EXPECT(text_of(must(raw_texels(asset.textures[0]))) == "rgba");
    must(find_faults(
        file, [](const char* fault) { EXPECT(fault[0] != 0); }, options));
    EXPECT(AssetFile::open(file.file().bytes(), options, {}) &&
           AssetFile::open(must(LazyFile::open(path, options)), {}));

    const auto lookup = [&](std::uint32_t ordinal) { return &asset.meshes[ordinal].arrays; };
    const PieceLookup pieces = lookup;
    const Assembly& assembly = *asset.meshes[1].assembly;
    std::vector<float> memory(must(expanded_size(assembly, pieces)).decoded_bytes() / 4);
    EXPECT(must(expand_into(assembly, pieces, memory)).positions[2] ==
           must(expand(assembly, pieces, nullptr)).mesh.positions[2]);
}

void read_pieces(Bytes bytes) {
    const LazyFile file = must(LazyFile::open(bytes, options));
    const std::uint32_t needed = must(ChunkTable::needed_bytes(bytes.first(ChunkTable::header_bytes)));
    const ChunkTable table = must(ChunkTable::read(bytes.first(needed), options));
    const FormatVersion version = table.version();
    const Manifest& manifest = file.table().manifest();
    EXPECT(version.major == 1 && version.minor >= 23 && manifest.total_bytes == bytes.size() &&
           manifest.mesh_count == 4);
    EXPECT(manifest.outline_count == 1 && manifest.texture_count == 1 && manifest.splat_block_count == 1);
    EXPECT(manifest.mesh_bytes > 0 && manifest.texture_bytes > 0 && manifest.splat_bytes > 0 &&
           table.count("mine") == 6);
    for (const ChunkEntry& entry : table.entries()) {
        const Chunk chunk = must(table.read_chunk(entry, bytes.subspan(entry.offset, entry.size)));
        const ChunkContents& contents = chunk.contents();
        EXPECT(chunk.entry().code.value() == entry.code.value() &&
               chunk.payload().data() == file.payload(entry).data());
        EXPECT(is_standard_code(entry.code) ||
               (entry.required && entry.ordinal < 6 && std::holds_alternative<std::monostate>(contents)));
    }
    const auto read = [&](FourCc code) { return must(file.read(*table.find(code, 0))); };
    EXPECT(read("KITS").get<Kit>()->pieces[0] == 0 && read("SPLT").get<SplatBlock>()->total_count == 1);
    EXPECT(read("SPLT").get<SplatBlock>()->splats.records.size() == 8 && read("MORP").get<MeshMorph>()->mesh == 2);
    EXPECT(read("MORP").get<MeshMorph>()->targets.target_count == 1 &&
           read("LITE").get<std::span<const Light>>()->size() == 3);
    EXPECT(must(Chunk::read("HEAD", *file.find("HEAD"), options)).get<Head>()->name == "all");
    EXPECT(is_mesh_code("MSHC") && FourCc("MESH").text() == "MESH" && FourCc().letters[0] == 0);

    const QuantisedMesh packed = must(QuantisedMesh::open(*file.find("MSHQ", 0)));
    std::vector<float> memory(packed.size().decoded_bytes() / 4);
    float position[3] = {};
    std::uint32_t index[1] = {};
    packed.decode_attribute(Attribute::positions, position, 2);
    packed.decode_indices(index, 2);
    EXPECT(position[0] == 1 && index[0] == 2 && !packed.payload().empty() &&
           packed.decode_into(memory).positions[2] == corners[2]);
    EXPECT(must(packed.decode(nullptr)).mesh.positions[1] == must(file.read_mesh(0)).mesh.positions[1]);

    const PackedLightVolume volume = must(PackedLightVolume::open(*file.find("LVOL")));
    std::vector<Vec4> light(volume.sample_count()), direction(volume.sample_count());
    EXPECT(volume.decode_into(light, direction).dims.z == 2);
}

void read_stream(Bytes bytes) {
    struct Countdown final : StreamHandler {
        Status on_table(const ChunkTable& table) override {
            left = table.entries().size();
            return {};
        }
        Status on_chunk(Chunk) override {
            --left;
            return {};
        }
        std::size_t left = 1;
    } handler;
    StreamReader reader = must(StreamReader::create(handler, options));
    must(reader.push(bytes));
    must(reader.end());
    EXPECT(handler.left == 0 && reader.received_bytes() == reader.total_bytes());
}

int main(int, char** arguments) {
    building();
    attributes();
    codecs();
    const std::string path = std::string(arguments[1]) + "/everything.drft";
    write_everything(path.c_str());
    read_whole(path.c_str());
    const MappedFile file = must(MappedFile::open(path.c_str()));
    read_pieces(file.bytes());
    read_stream(file.bytes());
}
