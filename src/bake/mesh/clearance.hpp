#pragma once

#include "bake/mesh/submesh.hpp"

namespace drft::bake_detail {

/// For each submesh, the least gap between it and a surface that lies over or under it and faces the same way, as a
/// decal does its wall; that may be a part of the same submesh. It is infinite if none is found within `reach`.
std::vector<float> find_clearances(std::span<const Submesh> submeshes, double reach);

} // namespace drft::bake_detail
