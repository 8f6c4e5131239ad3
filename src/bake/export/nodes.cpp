#include "bake/export/nodes.hpp"

#include "base/internal/elementary.hpp"
#include "import/internal/gltf_json.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

using import_detail::append;

bool is_valid(std::span<const Node> nodes) {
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

/// A rotation that takes -Z to that unit direction.
DQuat look_rotation(DVec3 direction) {
    if (direction.z > 1 - 1e-12) return {0, 1, 0, 0};
    return normalize(DQuat{direction.y, -direction.x, 0, 1 - direction.z});
}

void add_lights(ExportContext& context, const Asset& asset, ExportedNodes& result) {
    std::map<std::uint32_t, std::int32_t> carriers;
    for (const LightNodeRecord& link : context.records<LightNodeRecord>(asset))
        carriers[link.light] = result.map.find(link.node);
    for (const Light& light : asset.lights) {
        if (!is_finite(light.position) || !is_finite(light.direction)) {
            context.dropped.insert("a light that is not finite");
            continue;
        }
        SceneLight out = {.name = std::string(light.name),
                          .color = saturate(light.color),
                          .intensity = std::fmax(light.intensity, 0.0F),
                          .range = std::fmax(light.range, 0.0F)};
        if (light.kind != LightKind::point)
            out.kind = light.kind == LightKind::spot ? SceneLightKind::spot : SceneLightKind::directional;
        out.outer_cone =
            std::fmin(std::fmax(light.outer_cone, 1e-4F), std::nextafter(static_cast<float>(pi / 2), 0.0F));
        out.inner_cone = std::fmin(std::fmax(light.inner_cone, 0.0F), std::nextafter(out.outer_cone, 0.0F));
        if (const auto carrier = carriers.find(static_cast<std::uint32_t>(&light - asset.lights.data()));
            carrier != carriers.end() && carrier->second >= 0) {
            result.nodes[static_cast<std::size_t>(carrier->second)].light = append(result.lights, out);
            continue;
        }
        result.nodes.push_back({.name = out.name,
                                .translation = to_double(light.position),
                                .rotation = look_rotation(normalize(to_double(light.direction), DVec3{0, 0, -1})),
                                .light = append(result.lights, out)});
    }
}

void add_cameras(ExportContext& context, const Asset& asset, ExportedNodes& result) {
    for (const CameraRecord& record : context.records<CameraRecord>(asset)) {
        const std::int32_t node = result.map.find(record.node);
        const bool orthographic = record.projection != format_detail::Projection::perspective;
        const bool bounded = record.far_plane > record.near_plane;
        const bool valid = orthographic
                               ? record.half_size.x != 0 && record.half_size.y != 0 && record.near_plane >= 0 && bounded
                               : record.vertical_fov > 0 && record.near_plane > 0 && (bounded || record.far_plane == 0);
        if (node < 0 || !valid) {
            context.dropped.insert("a camera that glTF would not accept");
            continue;
        }
        result.nodes[static_cast<std::size_t>(node)].camera =
            append(result.cameras, {std::string(record.name), orthographic, record.vertical_fov, record.aspect,
                                    record.half_size, record.near_plane, record.far_plane});
    }
}

void add_extras(ExportContext& context, const Asset& asset, ExportedNodes& result) {
    using namespace import_detail::gltf;
    try {
        const JsonText json(asset.entities->json, context.limits.max_json_depth);
        for (const Json& entity : json.root()["entities"].items()) {
            const Json components = entity["components"];
            const std::uint32_t node = result.map.indices[components["node"]["index"].index(result.map.indices.size())];
            result.nodes[node].extras = components["extras"].serialised();
        }
        auto& [labels, mesh_of_node, material_of_ordinal] = result.labels;
        for (const Json& mesh : json.root()["meshes"].items()) {
            labels.push_back({std::string(mesh["name"].text()), mesh["extras"].serialised()});
            for (const Json& node : mesh["nodes"].items())
                mesh_of_node[result.map.indices[node.index(result.map.indices.size())]] = labels.size() - 1;
        }
        for (const Json& material : json.root()["materials"].items()) {
            labels.push_back({{}, material["extras"].serialised()});
            for (const Json& ordinal : material["ordinals"].items())
                material_of_ordinal[static_cast<std::uint32_t>(ordinal.index(asset.meshes.size()))] = labels.size() - 1;
        }
    } catch (const Error&) {
        context.dropped.insert("entities other than nodes' extras");
    }
}

} // namespace

ExportedNodes export_nodes(ExportContext& context, const Asset& asset) {
    ExportedNodes result;
    std::span<const Node> nodes = asset.nodes.value_or(std::span<const Node>());
    if (!is_valid(nodes)) {
        context.dropped.insert("the hierarchy, which is out of order or not finite");
        nodes = {};
    }
    for (const Node& node : nodes) {
        const std::int32_t parent = result.map.find(node.parent);
        const std::int32_t index =
            carries_further_mesh(node, nodes)
                ? parent
                : append(result.nodes, {std::string(node.name), parent, to_double(node.translation),
                                        normalize(to_double(node.rotation)), to_double(node.scale)});
        result.map.indices.push_back(static_cast<std::uint32_t>(index));
    }
    add_lights(context, asset, result);
    add_cameras(context, asset, result);
    if (asset.entities) add_extras(context, asset, result);
    return result;
}

} // namespace drft::bake_detail
