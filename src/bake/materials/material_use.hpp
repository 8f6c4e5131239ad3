#pragma once

#include <drft/format/pbr_material.hpp>

#include <compare>
#include <utility>
#include <vector>

namespace drft::bake_detail {

/// A source material, with all else about a mesh that its baked form depends on.
struct MaterialUse {
    std::uint32_t source = 0; ///< In the scene's materials; one past them is the default.
    bool is_drawn = false;
    Topology topology = Topology::triangles;
    bool has_no_side = false; ///< Of points or lines without normals, which no light can shade.
    float scale = 1;          ///< From the mesh's space to the file's, where a thickness needs it.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> variants = {}; ///< Each variant, and its source material.
    bool variants_share_colors = false; ///< It has variants, and its vertices have colors.
    friend auto operator<=>(const MaterialUse&, const MaterialUse&) = default;
};

} // namespace drft::bake_detail
