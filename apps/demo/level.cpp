#include "level.hpp"

#include "base/internal/try.hpp"
#include "model_builder.hpp"

#include <drft/bake/export.hpp>
#include <drft/format/asset.hpp>

namespace drft::demo {
namespace {

struct LevelMaterial {
    Material material;
    float texture_metres = 0; ///< The side of the square that its textures cover.
};

constexpr Vec3 white = {1, 1, 1};

/// In the order of `MaterialId`. The vertices carry the colours.
constexpr LevelMaterial level_materials[material_count] = {
    {{.name = "paving", .color = white, .roughness = 0.8F, .albedo = 0, .normal_map = 1}, 4},
    {{.name = "masonry", .color = white, .roughness = 0.9F, .albedo = 2, .normal_map = 3}, 3.2F},
    {{.name = "plaster", .color = white, .roughness = 0.9F, .albedo = 4}, 5},
    {{.name = "ground", .color = white, .roughness = 1, .albedo = 4}, 24},
    {{.name = "paint", .color = white, .roughness = 0.8F}},
    {{.name = "foliage", .color = white, .roughness = 0.7F}},
    {{.name = "water", .color = white, .roughness = 0.04F, .opacity = 0.55F, .blend = true}},
    {{.name = "lamp", .color = white, .emissive = 1}},
};

Texture jpeg(std::string_view name, Bytes file) {
    return {.name = name, .codec = TextureCodec::jpeg, .image = file};
}

/// The meshes of some models, one for each material that a model has.
struct ModelTables {
    Status add(const PlacedModel& placed) {
        const auto& [model, placements] = placed;
        for (std::size_t i = 0; i < material_count; ++i) {
            const auto& [material, metres] = level_materials[i];
            DRFT_TRY_ASSIGN(OwnedMesh mesh,
                            model.builder(static_cast<MaterialId>(i)).build({.planar_uvs = metres > 0}));
            if (mesh.mesh.indices.empty()) continue;
            std::vector<Vec2>& scaled = uvs.emplace_back();
            for (const Vec2 uv : mesh.mesh.uvs) scaled.push_back({uv.x / metres, -uv.y / metres});
            if (!placements.empty()) instances.push_back({static_cast<std::uint32_t>(meshes.size()), placements});
            meshes.push_back({built.emplace_back(std::move(mesh)).mesh});
            meshes.back().arrays.uvs = scaled;
            materials.push_back(material);
        }
        for (std::size_t copy = 0; copy < std::max<std::size_t>(placements.size(), 1); ++copy)
            for (Light light : model.lights()) {
                if (!placements.empty()) light.position = transform_point(placements[copy], light.position);
                lights.push_back(light);
            }
        return {};
    }

    std::deque<OwnedMesh> built;
    std::deque<std::vector<Vec2>> uvs;
    std::vector<AssetMesh> meshes;
    std::vector<Material> materials;
    std::vector<InstanceGroup> instances;
    std::vector<Light> lights;
};

} // namespace

Status write_level(const char* path) {
    std::deque<PlacedModel> models(1);
    add_buildings(models[0].model);
    add_garden(models[0].model);
    add_landscape(models[0].model);
    return write_models("courtyard", models, path);
}

Status write_models(std::string_view name, const std::deque<PlacedModel>& models, const char* path) {
    ModelTables gathered;
    for (const PlacedModel& model : models) DRFT_TRY(gathered.add(model));
    DRFT_TRY_ASSIGN(const StoneTextures paving, paint_stones(7, 5, 10));
    DRFT_TRY_ASSIGN(const StoneTextures masonry, paint_stones(9, 4, 20));
    DRFT_TRY_ASSIGN(const Array<std::byte> plaster, paint_plaster());
    const Texture textures[] = {jpeg("paving", paving.albedo), jpeg("paving relief", paving.normals),
                                jpeg("masonry", masonry.albedo), jpeg("masonry relief", masonry.normals),
                                jpeg("plaster", plaster)};

    const Asset asset = {.head = {.name = name},
                         .meshes = gathered.meshes,
                         .instances = gathered.instances,
                         .materials = gathered.materials,
                         .textures = textures,
                         .lights = gathered.lights};
    DRFT_TRY_ASSIGN(OutputFile file, OutputFile::create(path));
    DRFT_TRY(export_glb(asset, file));
    return file.commit();
}

Camera level_camera() {
    return {.position = {6.8, 2.7, 14.5}, .target = {-2.8, 5.2, -10}, .field_of_view = 0.78F};
}

Environment level_environment() {
    return {.toward_sun = {0.8F, 0.43F, 0.3F},
            .sun = {1.65F, 1.28F, 0.84F},
            .sky = {0.22F, 0.3F, 0.46F},
            .ground = {0.27F, 0.2F, 0.14F},
            .zenith = {0.04F, 0.2F, 0.56F},
            .horizon = {0.62F, 0.74F, 0.8F},
            .nadir = {0.4F, 0.45F, 0.4F},
            .haze = 0.0008F};
}

} // namespace drft::demo
