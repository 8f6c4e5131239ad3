#pragma once

#include "bake/context.hpp"
#include "bake/navigation/tile.hpp"

namespace drft::bake_detail {

/// The parts of a navigation mesh that no path joins, the largest first.
struct Islands {
    /// Of tiles that have been stitched.
    Islands(std::span<const NavigationTile> tiles, std::uint32_t portal_count);

    std::vector<std::vector<std::uint32_t>> of_polygons; ///< For each tile.
    std::vector<double> shares;                          ///< Of the whole area, for each island.
};

/// Notes the change to the agent, if there is one, that would join the largest island to one of the next few.
Status suggest_joining(BakeContext& context, const Ground& ground, const BakeAgent& agent,
                       std::span<const NavigationTile> tiles, const Islands& islands);

} // namespace drft::bake_detail
