#pragma once

#include <drft/format/four_cc.hpp>

#include "format/internal/extensions.hpp"

namespace drft::format_detail {

/// xNAV: the walkable polygons of one region, or of a whole file, with their heights. Patch n is xNAV n.
struct NavigationPatch {
    static constexpr FourCc code = "xNAV";
    /// Of one polygon. They bound the work of a query.
    static constexpr std::uint32_t max_corners = 32, max_triangles = 255;

    struct Agent {
        float radius = 0, height = 0, step = 0, slope = 0; ///< Metres, and radians.
    };
    struct Tile {
        Aabb bounds;
        IndexRange polygons;
    };
    /// Convex, and clockwise seen from above.
    struct Polygon {
        Aabb bounds;
        IndexRange corners;
        IndexRange triangles; ///< They cover it, and follow the ground's height.
    };
    /// A polygon of any patch.
    struct Link {
        std::uint32_t patch = no_ordinal, polygon = no_ordinal;
        friend auto operator<=>(const Link&, const Link&) = default;
    };
    struct Corner {
        Vec3 position;
        Link across; ///< The edge to the next corner. A reader must check it against the patch that it names.
    };
    using Triangle = Vector3<std::uint32_t>;

    Agent agent = {};
    std::span<const Tile> tiles = {};
    std::span<const Polygon> polygons = {};
    std::span<const Corner> corners = {};
    std::span<const Triangle> triangles = {};
    std::span<const Vec3> points = {};
    /// One for each polygon, or none if all are plain ground.
    std::span<const std::uint32_t> areas = {};

    std::uint32_t area_of(std::uint32_t polygon) const { return areas.empty() ? 0 : areas[polygon]; }
};

Result<NavigationPatch> read_navigation_patch(Bytes payload);
void write(Output& out, const NavigationPatch& patch);

} // namespace drft::format_detail
