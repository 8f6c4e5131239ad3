#include "bake/scene/metadata.hpp"

#include "bake/output/records.hpp"
#include "base/internal/try.hpp"
#include "format/internal/json.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

using format_detail::CameraRecord;
using format_detail::OriginRecord;
using format_detail::Projection;

std::vector<CameraRecord> list_cameras(const SceneGraph& graph, std::span<const SceneCamera> cameras) {
    std::vector<CameraRecord> records;
    const auto unit = static_cast<float>(graph.unit());
    for (std::uint32_t i = 0; i < graph.nodes.size(); ++i) {
        if (graph.nodes[i].camera < 0) continue;
        const SceneCamera& camera = cameras[to_index(graph.nodes[i].camera)];
        records.push_back({i,
                           camera.orthographic ? Projection::orthographic : Projection::perspective,
                           camera.vertical_fov,
                           camera.aspect,
                           {camera.half_size.x * unit, camera.half_size.y * unit},
                           camera.near_plane * unit,
                           camera.far_plane * unit,
                           camera.name});
    }
    return records;
}

void put_components(format_detail::JsonWriter& json, const SceneNode& node, std::size_t index) {
    json.object("node", [&] {
        json.member("index", index);
        json.member("name", node.name);
    });
    json.key("extras");
    if (node.extras.starts_with('{')) return json.put_raw(node.extras);
    // A component must be an object.
    json.object([&] {
        json.key("value");
        json.put_raw(node.extras);
    });
}

/// The nodes of each mesh that needs an entry: one that has extras, or a name other than its first node's.
std::vector<std::vector<std::uint32_t>> users_of_labels(std::span<const SceneNode> nodes,
                                                        std::span<const MeshLabel> labels) {
    std::vector<std::vector<std::uint32_t>> users(labels.size());
    for (std::uint32_t i = 0; i < nodes.size(); ++i)
        if (nodes[i].mesh >= 0) users[to_index(nodes[i].mesh)].push_back(i);
    for (std::size_t i = 0; i < labels.size(); ++i)
        if (!users[i].empty() && labels[i].extras.empty() &&
            (labels[i].name.empty() || labels[i].name == nodes[users[i][0]].name))
            users[i].clear();
    return users;
}

void put_mesh_labels(format_detail::JsonWriter& json, std::span<const MeshLabel> labels,
                     std::span<const std::vector<std::uint32_t>> users) {
    for (std::size_t i = 0; i < labels.size(); ++i) {
        const MeshLabel& label = labels[i];
        if (users[i].empty()) continue;
        json.object([&] {
            json.member("name", label.name);
            json.array("nodes", [&] {
                for (const std::uint32_t node : users[i]) json.value(node);
            });
            if (label.extras.empty()) return;
            json.key("extras");
            json.put_raw(label.extras);
        });
    }
}

void put_material_extras(format_detail::JsonWriter& json, const MaterialExtras& materials) {
    for (const auto& entry : materials)
        json.object([&] {
            json.array("ordinals", [&] {
                for (const std::uint32_t ordinal : entry.second) json.value(ordinal);
            });
            json.key("extras");
            json.put_raw(entry.first);
        });
}

Result<std::string> entities_text(std::span<const SceneNode> nodes, std::span<const MeshLabel> labels,
                                  const MaterialExtras& materials) {
    const std::vector<std::vector<std::uint32_t>> users = users_of_labels(nodes, labels);
    if (materials.empty() && std::ranges::all_of(users, [](const auto& list) { return list.empty(); }) &&
        std::ranges::all_of(nodes, [](const SceneNode& node) { return node.extras.empty(); }))
        return std::string();
    format_detail::JsonWriter json(nullptr, format_detail::JsonStyle::native);
    json.object([&] {
        json.member("version", 1);
        json.object("schemas", [] {});
        json.array("entities", [&] {
            for (std::size_t i = 0; i < nodes.size(); ++i)
                if (!nodes[i].extras.empty())
                    json.object([&] { json.object("components", [&] { put_components(json, nodes[i], i); }); });
        });
        json.array_if_any("meshes", [&] { put_mesh_labels(json, labels, users); });
        json.array_if_any("materials", [&] { put_material_extras(json, materials); });
    });
    DRFT_TRY(json.status());
    return std::string(json.text());
}

} // namespace

std::vector<MeshLabel> labels_of(std::span<const SceneMesh> meshes) {
    std::vector<MeshLabel> labels;
    labels.reserve(meshes.size());
    for (const SceneMesh& mesh : meshes) labels.push_back({mesh.name, mesh.extras});
    return labels;
}

Result<SceneMetadata> bake_metadata(const SceneGraph& graph, std::span<const MeshLabel> labels,
                                    const MaterialExtras& material_extras, std::span<const SceneCamera> cameras,
                                    DVec3 origin) {
    SceneMetadata metadata;
    const std::vector<CameraRecord> records = list_cameras(graph, cameras);
    metadata.camera_count = records.size();
    DRFT_TRY(add_records(metadata.chunks, records));
    if (origin != DVec3()) DRFT_TRY(add_records<OriginRecord>(metadata.chunks, {{origin}}));
    DRFT_TRY_ASSIGN(metadata.entities_json, entities_text(graph.nodes, labels, material_extras));
    return metadata;
}

} // namespace drft::bake_detail
