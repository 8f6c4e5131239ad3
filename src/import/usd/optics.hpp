#pragma once

#include "import/usd/stage.hpp"

namespace drft::import_detail::usd {

/// A camera, or a light that a point or a direction can stand for.
bool is_light_or_camera(const Prim& prim);
/// Adds it to the scene, on a node that has this world matrix, in the file's units.
void add_light_or_camera(ImportContext& context, const Prim& prim, std::uint32_t node, const DMat4& world);

} // namespace drft::import_detail::usd
