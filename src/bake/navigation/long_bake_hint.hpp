#pragma once

#include "bake/context.hpp"
#include "bake/navigation/tile.hpp"

namespace drft::bake_detail {

/// If so many tiles will take long, says so at once, with the likeliest cause. `source_names` has the name of the node
/// of each of the ground's sources.
void hint_at_long_bake(BakeContext& context, const Ground& ground, std::span<const std::string_view> source_names,
                       const BakeAgent& agent, double metres_per_unit, std::size_t tile_count);

} // namespace drft::bake_detail
