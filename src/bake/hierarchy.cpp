#include "bake/baking.hpp"
#include "bake/extensions.hpp"
#include "bake/json_writer.hpp"
#include "bake/similarity.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

void describe_nodes(Baking& baking) {
    std::vector<Node> nodes;
    nodes.reserve(baking.scene.nodes.size());
    for (const SceneNode& node : baking.scene.nodes)
        nodes.push_back(
            {node.name, node.parent, to_float(node.translation), to_float(node.rotation), to_float(node.scale)});
    for (std::size_t ordinal = 0; ordinal < baking.parts.size(); ++ordinal) {
        const Part& part = baking.parts[ordinal];
        if (part.skin >= 0) continue;
        const auto mesh = static_cast<std::int32_t>(ordinal);
        if (nodes[part.node].mesh < 0) {
            nodes[part.node].mesh = mesh;
        } else {
            const std::string& name = baking.keep(baking.scene.nodes[part.node].name + '#' + std::to_string(ordinal));
            nodes.push_back({.name = name, .parent = static_cast<std::int32_t>(part.node), .mesh = mesh});
        }
    }
    baking.report.nodes = nodes.size();
    if (!nodes.empty()) baking.asset.nodes = baking.keep(std::move(nodes));
}

void describe_lights(Baking& baking) {
    std::vector<Light> lights;
    list_lights(baking, lights);
    baking.report.lights = lights.size();
    baking.asset.lights = baking.keep(std::move(lights));
}

void describe_cameras(Baking& baking) {
    std::vector<CameraRecord> cameras;
    const auto unit = static_cast<float>(length(baking.scene.root_transform.column(0)));
    for (std::uint32_t i = 0; i < baking.scene.nodes.size(); ++i) {
        if (baking.scene.nodes[i].camera < 0) continue;
        const SceneCamera& camera = baking.scene.cameras[place_of(baking.scene.nodes[i].camera)];
        cameras.push_back({i,
                           camera.orthographic ? 1U : 0U,
                           camera.vertical_fov,
                           camera.aspect,
                           {camera.half_size.x * unit, camera.half_size.y * unit},
                           camera.near_plane * unit,
                           camera.far_plane * unit,
                           camera.name});
    }
    baking.report.cameras = cameras.size();
    add_records(baking, cameras);
}

void describe_extras(Baking& baking) {
    std::vector<JsonValue> entities;
    for (std::size_t i = 0; i < baking.scene.nodes.size(); ++i) {
        const SceneNode& node = baking.scene.nodes[i];
        if (node.extras.empty()) continue;
        JsonValue extras = JsonValue::verbatim(node.extras);
        if (!node.extras.starts_with('{')) extras = JsonValue::object({{"value", extras}});
        const JsonValue link = JsonValue::object({{"index", i}, {"name", node.name}});
        entities.push_back(
            JsonValue::object({{"components", JsonValue::object({{"node", link}, {"extras", extras}})}}));
    }
    if (entities.empty()) return;
    const JsonValue scene = JsonValue::object(
        {{"version", 1}, {"schemas", JsonValue::object({})}, {"entities", JsonValue::list(entities)}});
    baking.asset.entities = Entities{baking.keep(scene.text())};
}

} // namespace

std::size_t list_lights(const Baking& baking, std::vector<Light>& lights) {
    std::size_t moving = 0;
    const double unit = length(baking.scene.root_transform.column(0));
    for (std::size_t i = 0; i < baking.scene.nodes.size(); ++i) {
        const SceneNode& node = baking.scene.nodes[i];
        if (node.light < 0) continue;
        const SceneLight& light = baking.scene.lights[place_of(node.light)];
        lights.push_back({.name = node.name,
                          .kind = light.kind == SceneLightKind::point  ? LightKind::point
                                  : light.kind == SceneLightKind::spot ? LightKind::spot
                                                                       : LightKind::directional,
                          .position = to_float(baking.world[i].column(3)),
                          .direction = to_float(normalize(DVec3() - baking.world[i].column(2), DVec3{0, 0, -1})),
                          .color = light.color,
                          .intensity = light.intensity,
                          .range = static_cast<float>(light.range * unit),
                          .inner_cone = light.inner_cone,
                          .outer_cone = light.outer_cone});
        if (baking.movers[i] >= 0 && baking.options.light_spacing > 0)
            std::rotate(&lights[moving++], &lights.back(), &lights.back() + 1);
    }
    return moving;
}

void settle_nodes(Baking& baking) {
    Scene& scene = baking.scene;
    baking.world = world_transforms(scene);
    baking.animated.resize(scene.nodes.size());
    const bool turned = scene.root_transform != DMat4();
    const Similarity root = Similarity::of(scene.root_transform);
    for (std::size_t i = 0; i < scene.nodes.size(); ++i) {
        SceneNode& node = scene.nodes[i];
        if (node.name.empty() && node.light >= 0) node.name = scene.lights[place_of(node.light)].name;
        if (node.name.empty()) node.name = "node " + std::to_string(i);
        if (node.matrix && !nearly_equal(*node.matrix, compose(node.translation, node.rotation, node.scale), 1))
            baking.note(SceneNoteKind::dropped,
                        "dropped the shear of a node; its meshes have it, but its NODE entry does not");
        if (turned && node.parent < 0) root.fold_into(node);
    }
    for (SceneClip& clip : scene.clips)
        for (SceneTrack& track : clip.tracks) {
            if (track.property != SceneProperty::morph_weights) baking.animated[track.node] = true;
            if (turned && scene.nodes[track.node].parent < 0) root.fold_into(track);
        }
}

void describe_hierarchy(Baking& baking) {
    describe_nodes(baking);
    describe_lights(baking);
    describe_cameras(baking);
    describe_extras(baking);
    if (baking.scene.origin != DVec3()) add_records<OriginRecord>(baking, {{baking.scene.origin}});
}

} // namespace drft::bake_detail
