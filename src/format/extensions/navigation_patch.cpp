#include "format/internal/navigation_patch.hpp"

#include "base/internal/try.hpp"
#include "format/internal/navigation_marks.hpp"

#include <algorithm>

namespace drft::format_detail {

static_assert(sizeof(NavigationPatch::Tile) == 32 && sizeof(NavigationPatch::Polygon) == 40 &&
              sizeof(NavigationPatch::Corner) == 20);

Result<NavigationPatch> read_navigation_patch(Bytes payload) {
    Input in(payload);
    DRFT_TRY(read_extension_version(in));
    NavigationPatch patch;
    in.read(patch.agent);
    read_lists(in, patch.tiles, patch.polygons, patch.corners, patch.triangles, patch.points);
    if (in.remaining() != 0) read_lists(in, patch.areas);
    DRFT_TRY(in.status());
    if (!patch.areas.empty() &&
        (patch.areas.size() != patch.polygons.size() || std::ranges::max(patch.areas) > NavigationMarks::max_areas))
        return malformed("areas: they are not one for each polygon, from 0 to %zu", NavigationMarks::max_areas);

    for (std::uint32_t i = 0, next = 0; i < patch.tiles.size(); next += patch.tiles[i++].polygons.count)
        if (const IndexRange polygons = patch.tiles[i].polygons;
            polygons.first != next || !polygons.lies_within(patch.polygons.size()))
            return malformed("tiles[%u]: its polygons are not the next in the list", i);
    for (std::size_t i = 0; i < patch.polygons.size(); ++i) {
        const auto& [bounds, corners, triangles] = patch.polygons[i];
        if (corners.count < 3 || corners.count > NavigationPatch::max_corners ||
            !corners.lies_within(patch.corners.size()) || triangles.count > NavigationPatch::max_triangles ||
            !triangles.lies_within(patch.triangles.size()))
            return malformed("polygons[%zu]: its corners or triangles are not valid", i);
    }
    if (std::ranges::any_of(patch.triangles,
                            [&](auto corners) { return max_component(corners) >= patch.points.size(); }))
        return malformed("triangles: one names a point past the last");
    const auto finite = [](Vec3 point) { return is_finite(point); };
    if (!std::ranges::all_of(patch.points, finite) ||
        !std::ranges::all_of(patch.corners, finite, &NavigationPatch::Corner::position))
        return malformed("points: one is not finite");
    return patch;
}

void write(Output& out, const NavigationPatch& patch) {
    out.put(extension_version, patch.agent);
    write_lists(out, patch.tiles, patch.polygons, patch.corners, patch.triangles, patch.points);
    if (!patch.areas.empty()) write_lists(out, patch.areas);
}

} // namespace drft::format_detail
