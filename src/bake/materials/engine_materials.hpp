#pragma once

#include "bake/materials/materials.hpp"

namespace drft::bake_detail {

/// Who is told of a map whose coordinates differ from those of the others in its texture or mesh.
enum class StrayMaps : std::uint8_t { lost_to_engine, lost, unreported };

/// Sets a material's coordinates, and its four maps to the numbers of their requests.
void plan_engine_maps(BakeContext& context, TextureRequests& requests, const SceneMaterial& source, StrayMaps strays,
                      BakedMaterial& material);
/// All but the maps, which are texture ordinals by now. It borrows the source's text.
void convert_factors(const SceneMaterial& source, bool blend_as_cutout, BakedMaterial& material);

} // namespace drft::bake_detail
