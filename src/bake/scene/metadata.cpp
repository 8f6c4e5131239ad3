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

Result<std::string> extras_as_entities(std::span<const SceneNode> nodes) {
    if (std::ranges::all_of(nodes, [](const SceneNode& node) { return node.extras.empty(); })) return std::string();
    format_detail::JsonWriter json(nullptr, format_detail::JsonStyle::native);
    json.object([&] {
        json.member("version", 1);
        json.object("schemas", [] {});
        json.array("entities", [&] {
            for (std::size_t i = 0; i < nodes.size(); ++i)
                if (!nodes[i].extras.empty())
                    json.object([&] { json.object("components", [&] { put_components(json, nodes[i], i); }); });
        });
    });
    DRFT_TRY(json.status());
    return std::string(json.text());
}

} // namespace

Result<SceneMetadata> bake_metadata(const SceneGraph& graph, std::span<const SceneCamera> cameras, DVec3 origin) {
    SceneMetadata metadata;
    const std::vector<CameraRecord> records = list_cameras(graph, cameras);
    metadata.camera_count = records.size();
    DRFT_TRY(add_records(metadata.chunks, records));
    if (origin != DVec3()) DRFT_TRY(add_records<OriginRecord>(metadata.chunks, {{origin}}));
    DRFT_TRY_ASSIGN(metadata.entities_json, extras_as_entities(graph.nodes));
    return metadata;
}

} // namespace drft::bake_detail
