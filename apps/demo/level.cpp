#include "level.hpp"

#include "base/try.hpp"
#include "level_site.hpp"

#include <drft/bake/export.hpp>
#include <drft/format/asset.hpp>

namespace drft::demo {
namespace {

struct Finish {
    Material material;
    float picture_metres = 0; ///< The side of the square that its pictures cover.
};

constexpr Vec3 white = {1, 1, 1};

/// In the order of `Stuff`. The vertices carry the colours.
constexpr Finish finishes[stuff_count] = {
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

} // namespace

Status write_level(const char* path) {
    Site site;
    add_buildings(site);
    add_garden(site);
    add_landscape(site);

    std::array<OwnedMesh, stuff_count> built;
    std::array<std::vector<Vec2>, stuff_count> uvs;
    std::array<AssetMesh, stuff_count> meshes;
    std::array<Material, stuff_count> materials;
    for (std::size_t i = 0; i < stuff_count; ++i) {
        const auto& [material, metres] = finishes[i];
        DRFT_TRY_ASSIGN(built[i], site.builder(static_cast<Stuff>(i)).build({.planar_uvs = metres > 0}));
        for (const Vec2 uv : built[i].mesh.uvs) uvs[i].push_back({uv.x / metres, -uv.y / metres});
        meshes[i].arrays = built[i].mesh;
        meshes[i].arrays.uvs = uvs[i];
        materials[i] = material;
    }

    DRFT_TRY_ASSIGN(const StonePictures paving, paint_stones(7, 5, 10));
    DRFT_TRY_ASSIGN(const StonePictures masonry, paint_stones(9, 4, 20));
    DRFT_TRY_ASSIGN(const Array<std::byte> plaster, paint_plaster());
    const Texture textures[] = {jpeg("paving", paving.albedo), jpeg("paving relief", paving.normals),
                                jpeg("masonry", masonry.albedo), jpeg("masonry relief", masonry.normals),
                                jpeg("plaster", plaster)};

    const Asset asset = {.head = {.name = "courtyard"},
                         .meshes = meshes,
                         .materials = materials,
                         .textures = textures,
                         .lights = site.lights()};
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
