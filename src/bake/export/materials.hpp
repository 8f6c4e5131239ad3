#pragma once

#include "bake/export/context.hpp"

namespace drft::bake_detail {

struct ExportedImages {
    std::vector<SceneImage> images;       ///< PNG, JPEG or WebP files, which may borrow the asset's bytes.
    std::vector<std::int32_t> of_texture; ///< For each of the file's textures, its image or -1.
};

Result<ExportedImages> export_images(ExportContext& context, const Asset& asset);

/// The material of one of the file's meshes. It gives `primitive` the colours and UVs that go with it.
SceneMaterial export_material(ExportContext& context, const Asset& asset, const ExportedImages& images,
                              std::size_t ordinal, ScenePrimitive& primitive);

} // namespace drft::bake_detail
