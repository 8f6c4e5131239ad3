#include <drft/bake/bake.hpp>

#include "bake/json_writer.hpp"

namespace drft {

std::string to_json(const BakeReport& report) {
    using bake_detail::JsonValue;
    const auto notes = [&](SceneNoteKind kind) {
        std::vector<JsonValue> items;
        for (const SceneNote& note : report.notes)
            if (note.kind == kind) items.push_back(JsonValue::object({{"text", note.text}, {"count", note.count}}));
        return JsonValue::list(items, true);
    };
    const JsonValue::Members members = {
        {"name", report.name},
        {"format", report.format},
        {"bytes", report.bytes},
        {"triangles", report.triangles},
        {"stored_triangles", report.stored_triangles},
        {"stored_vertices", report.stored_vertices},
        {"meshes", report.meshes},
        {"instances", report.instances},
        {"nodes", report.nodes},
        {"textures", report.textures},
        {"joints", report.joints},
        {"clips", report.clips},
        {"lights", report.lights},
        {"cameras", report.cameras},
        {"splats", report.splats},
        {"outline_triangles", report.outline_triangles},
        {"collision_triangles", report.collision_triangles},
        {"hulls", report.hulls},
        {"regions", report.regions},
        {"occluders", report.occluders},
        {"navigation_polygons", report.navigation_polygons},
        {"light_samples", report.light_samples},
        {"bounds", JsonValue::object({{"min", report.bounds.min}, {"max", report.bounds.max}})},
        {"origin", report.origin},
        {"choices", notes(SceneNoteKind::choice)},
        {"warnings", notes(SceneNoteKind::warning)},
        {"dropped", notes(SceneNoteKind::dropped)},
    };
    return JsonValue::object(members).text();
}

} // namespace drft
