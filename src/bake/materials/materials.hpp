#pragma once

#include <drft/format/asset.hpp>

#include "bake/materials/material_use.hpp"
#include "bake/materials/texture_requests.hpp"

namespace drft::bake_detail {

/// What a use of a source material becomes: a MATL entry, and what goes into the vertices of each mesh that has it.
struct BakedMaterial : Material {
    float emissive_strength = 0; ///< Not clamped to 1, as `emissive` is.
    std::string_view substance = {}, extras = {};
    std::uint32_t uv_set = 0;
    std::optional<std::uint32_t> second_uv_set = {}; ///< If a map of xMAT samples one.
    MapTransform map_transform = {};                 ///< What the UVs go through, and the same as a matrix.
    UvTransform uv_transform = {};
    bool textured = false, has_metallic_map = false;
    /// If it needs tangents: the stored UV set that they follow, and through what.
    std::optional<std::pair<std::uint32_t, UvMatrix>> tangent_uvs = {};
    bool needs_vertex_alpha = false;
    Topology topology = Topology::triangles;
    std::uint32_t pbr = 0; ///< In `MaterialSet::pbr`, if a mesh has it.
};

/// A material of xMAT, with the lists that it will view.
struct PbrDraft {
    PbrMaterial material = {};
    std::vector<PbrMap> maps = {};
    std::vector<VariantMaterial> variants = {};
    bool has_metallic_map = false;
};

struct MaterialSet : TextureSet {
    std::vector<BakedMaterial> materials; ///< One for each use.
    std::vector<PbrDraft> pbr;
    std::vector<SceneMaterial> sources; ///< The scene's and the default, whose text those view.

    const BakedMaterial& operator[](std::size_t index) const { return materials[index]; }
};

/// Only the uses that are drawn get textures, which may borrow the images' bytes. `unit` is the file's length of one of
/// the source's.
Result<MaterialSet> bake_materials(BakeContext& context, std::vector<SceneMaterial> materials,
                                   std::span<const SceneImage> images, std::span<const MaterialUse> uses, double unit,
                                   const BakeOptions& options);

} // namespace drft::bake_detail
