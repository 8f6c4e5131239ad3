#pragma once

#include <drft/base/function_ref.hpp>

#include "import/obj/block.hpp"

#include <span>

namespace drft::import_detail::obj {

/// Gives each corner that is in a smoothing group, and names no normal, the number of a new one. Those are returned,
/// and are numbered after the file's own, which `total` counts.
std::vector<Vec3> smooth_normals(std::span<Block> blocks, const Indices& total,
                                 FunctionRef<DVec3(std::uint32_t)> position_of);

} // namespace drft::import_detail::obj
