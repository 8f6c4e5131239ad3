#pragma once

#include <drft/format/asset.hpp>

#include "bake/context.hpp"
#include "bake/materials/uv_transform.hpp"

namespace drft::bake_detail {

/// What a source material becomes: a MATL entry, and what goes into the vertices of each mesh that has it.
struct BakedMaterial : Material {
    float emissive_strength = 0; ///< Not clamped to 1, as `emissive` is.
    std::string_view substance = {}, extras = {};
    std::uint32_t uv_set = 0;
    UvTransform uv_transform = {};
    bool textured = false;
    bool repeats = true; ///< False if a map is clamped or mirrored, which the container cannot say.
};

struct MaterialSet {
    std::vector<BakedMaterial> materials; ///< One for each of the scene's, and then the default.
    std::vector<Texture> textures;

    // What those view.
    std::vector<SceneMaterial> sources;
    std::vector<std::string> texture_names;
    std::vector<Array<std::byte>> texture_bytes;

    const BakedMaterial& operator[](std::size_t index) const { return materials[index]; }
};

/// Only those that are `used` get textures, which may borrow the images' bytes.
Result<MaterialSet> bake_materials(BakeContext& context, std::vector<SceneMaterial> materials,
                                   std::span<const SceneImage> images, const std::vector<bool>& used,
                                   const BakeOptions& options);

} // namespace drft::bake_detail
