#include "bake/lighting/lights.hpp"

#include "bake/output/records.hpp"

#include <algorithm>

namespace drft::bake_detail {

Result<LightList> list_lights(const SceneGraph& graph, const Mobility& mobility, std::span<const SceneLight> sources,
                              bool moving_first) {
    LightList list;
    std::vector<Light>& lights = list.lights;
    std::vector<format_detail::LightNodeRecord> links;
    for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
        const SceneNode& node = graph.nodes[i];
        if (node.light < 0) continue;
        const SceneLight& light = sources[to_index(node.light)];
        lights.push_back({.name = node.name,
                          .kind = light.kind == SceneLightKind::point  ? LightKind::point
                                  : light.kind == SceneLightKind::spot ? LightKind::spot
                                                                       : LightKind::directional,
                          .position = to_float(graph.world[i].column(3)),
                          .direction = to_float(normalize(DVec3() - graph.world[i].column(2), DVec3{0, 0, -1})),
                          .color = light.color,
                          .intensity = light.intensity,
                          .range = static_cast<float>(light.range * graph.unit()),
                          .inner_cone = light.inner_cone,
                          .outer_cone = light.outer_cone});
        if (mobility.is_static(i)) continue;
        links.push_back({moving_first ? list.moving_count : static_cast<std::uint32_t>(lights.size() - 1),
                         static_cast<std::uint32_t>(i)});
        if (moving_first) std::rotate(&lights[list.moving_count++], &lights.back(), &lights.back() + 1);
    }
    DRFT_TRY(add_records(list.chunks, links));
    return list;
}

} // namespace drft::bake_detail
