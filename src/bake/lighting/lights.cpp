#include "bake/lighting/lights.hpp"

#include <algorithm>

namespace drft::bake_detail {

LightList list_lights(const SceneGraph& graph, const Mobility& mobility, std::span<const SceneLight> sources,
                      bool moving_first) {
    LightList list;
    std::vector<Light>& lights = list.lights;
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
        if (moving_first && !mobility.is_static(i))
            std::rotate(&lights[list.moving_count++], &lights.back(), &lights.back() + 1);
    }
    return list;
}

} // namespace drft::bake_detail
