#pragma once

#include "bake/export/context.hpp"

namespace drft::bake_detail {

struct ExportedImages {
    std::vector<SceneImage> images;       ///< PNG, JPEG, WebP or KTX2 files, which may borrow the asset's bytes.
    std::vector<std::int32_t> of_texture; ///< For each of the file's textures, its image or -1.
};

Result<ExportedImages> export_images(ExportContext& context, const Asset& asset);

/// The material of one of the file's meshes, from MATL. It gives `primitive` the colours and UVs that go with it.
/// `scale` is from the file's space to the primitive's.
SceneMaterial export_material(ExportContext& context, const Asset& asset, const ExportedImages& images,
                              std::size_t ordinal, double scale, ScenePrimitive& primitive);

/// Likewise from a checked xMAT, for the mesh's own material or one of its variants.
SceneMaterial export_pbr_material(const PbrMaterial& source, const Asset& asset, const ExportedImages& images,
                                  double scale, ScenePrimitive& primitive);
/// Takes out of the primitive's colors and first UVs what the mesh's own material put into them.
void restore_vertices(const PbrMaterial& own, const Asset& asset, std::size_t ordinal, ScenePrimitive& primitive);

} // namespace drft::bake_detail
