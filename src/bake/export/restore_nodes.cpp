#include "bake/export/restoring.hpp"
#include "base/internal/elementary.hpp"
#include "import/internal/gltf_json.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

using import_detail::append;

bool is_sound(std::span<const Node> nodes) {
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        const Node& node = nodes[i];
        if (node.parent >= static_cast<std::int64_t>(i) || !is_finite(node.translation) || !is_finite(node.rotation) ||
            !is_finite(node.scale))
            return false;
    }
    return true;
}

bool carries_further_mesh(const Node& node, std::span<const Node> nodes) {
    return node.parent >= 0 && node.translation == Vec3() && node.rotation == Quat() && node.scale == Vec3{1, 1, 1} &&
           node.name ==
               std::string(nodes[static_cast<std::size_t>(node.parent)].name) + '#' + std::to_string(node.mesh);
}

/// A turn that takes -Z to that unit direction.
DQuat facing(DVec3 direction) {
    if (direction.z > 1 - 1e-12) return {0, 1, 0, 0};
    return normalize(DQuat{direction.y, -direction.x, 0, 1 - direction.z});
}

void restore_lights(Restoring& restoring) {
    Scene& scene = restoring.scene;
    for (const Light& light : restoring.asset.lights) {
        if (!is_finite(light.position) || !is_finite(light.direction)) {
            restoring.dropped.insert("a light that is not finite");
            continue;
        }
        SceneLight out = {.name = std::string(light.name),
                          .color = unit_range(light.color),
                          .intensity = std::fmax(light.intensity, 0.0F),
                          .range = std::fmax(light.range, 0.0F)};
        if (light.kind != LightKind::point)
            out.kind = light.kind == LightKind::spot ? SceneLightKind::spot : SceneLightKind::directional;
        out.outer_cone =
            std::fmin(std::fmax(light.outer_cone, 1e-4F), std::nextafter(static_cast<float>(pi / 2), 0.0F));
        out.inner_cone = std::fmin(std::fmax(light.inner_cone, 0.0F), std::nextafter(out.outer_cone, 0.0F));
        scene.nodes.push_back({.name = out.name,
                               .translation = to_double(light.position),
                               .rotation = facing(normalize(to_double(light.direction), DVec3{0, 0, -1})),
                               .light = append(scene.lights, out)});
    }
}

void restore_cameras(Restoring& restoring) {
    for (const CameraRecord& record : restoring.records<CameraRecord>()) {
        const std::int32_t node = restoring.place_of_node(record.node);
        const bool bounded = record.far_plane > record.near_plane;
        const bool sound = record.orthographic != 0
                               ? record.half_size.x != 0 && record.half_size.y != 0 && record.near_plane >= 0 && bounded
                               : record.vertical_fov > 0 && record.near_plane > 0 && (bounded || record.far_plane == 0);
        if (node < 0 || !sound) {
            restoring.dropped.insert("a camera that glTF would not accept");
            continue;
        }
        restoring.scene.nodes[static_cast<std::size_t>(node)].camera =
            append(restoring.scene.cameras, {record.name, record.orthographic != 0, record.vertical_fov, record.aspect,
                                             record.half_size, record.near_plane, record.far_plane});
    }
}

void restore_extras(Restoring& restoring, std::string_view entities) {
    using namespace import_detail::gltf;
    try {
        const JsonText json(entities, restoring.limits.max_json_depth);
        for (const Json& entity : json.root()["entities"].items()) {
            const Json components = entity["components"];
            const std::uint32_t node =
                restoring.node_places[components["node"]["index"].index(restoring.node_places.size())];
            restoring.scene.nodes[node].extras = components["extras"].serialised();
        }
    } catch (const Error&) {
        restoring.dropped.insert("entities other than nodes' extras");
    }
}

} // namespace

void restore_nodes(Restoring& restoring) {
    std::span<const Node> nodes = restoring.asset.nodes.value_or(std::span<const Node>());
    if (!is_sound(nodes)) {
        restoring.dropped.insert("the hierarchy, which is out of order or not finite");
        nodes = {};
    }
    for (const Node& node : nodes) {
        const std::int32_t parent = restoring.place_of_node(node.parent);
        const std::int32_t place =
            carries_further_mesh(node, nodes)
                ? parent
                : append(restoring.scene.nodes, {std::string(node.name), parent, to_double(node.translation),
                                                 normalize(to_double(node.rotation)), to_double(node.scale)});
        restoring.node_places.push_back(static_cast<std::uint32_t>(place));
    }
    restore_lights(restoring);
    restore_cameras(restoring);
    if (restoring.asset.entities) restore_extras(restoring, restoring.asset.entities->json);
}

} // namespace drft::bake_detail
