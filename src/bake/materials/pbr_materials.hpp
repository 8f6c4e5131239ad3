#pragma once

#include "bake/materials/materials.hpp"

namespace drft::bake_detail {

/// The maps of a source material for xMAT, whose textures are the numbers of their requests. `own` is what
/// `plan_engine_maps` made of that source. `host` is the mesh's material, which gains a second UV set if one is needed.
PbrDraft plan_pbr_maps(BakeContext& context, TextureRequests& requests, const SceneMaterial& source,
                       const BakedMaterial& own, BakedMaterial& host);
/// Gives it its factors, and its maps their ordinals. `unit` is the file's length of one of the source's.
void finish_pbr_material(PbrDraft& draft, const SceneMaterial& source, const MaterialUse& use,
                         std::span<const std::int32_t> ordinals, bool blend_as_cutout, double unit);

/// The container's glass bends no light, so its tint is that of a pane this thick, in metres.
inline constexpr float pane_thickness = 0.01F;

} // namespace drft::bake_detail
