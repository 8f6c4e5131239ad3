#pragma once

#include <drft/bake/export.hpp>
#include <drft/import/scene.hpp>

#include "bake/extensions.hpp"
#include "import/internal/reader.hpp"

#include <set>

// An export first turns the asset back into a scene that keeps glTF's rules, and then writes that. The asset may come
// from any writer, so nothing that the readers leave unchecked is trusted.

namespace drft::bake_detail {

struct Restoring {
    const Asset& asset;
    const Limits& limits;
    DecodeBudget budget;
    Scene scene = {};
    std::set<std::string> dropped = {};

    /// For each of the file's nodes, its place in the scene. A node that only carries a further mesh of its parent
    /// is not restored, and has its parent's.
    std::vector<std::uint32_t> node_places = {};
    std::vector<RigRecord> rigs = {}; ///< Those that agree with the file's skins.
    std::vector<std::int32_t> image_places = {};

    /// None, with a note, if their chunk cannot be read.
    template <class Record>
    std::vector<Record> records() {
        for (const ExtensionChunk& chunk : asset.extensions) {
            if (chunk.code != Record::code || chunk.parts.size() != 1) continue;
            Result<std::vector<Record>> read = read_records<Record>(chunk.parts[0]);
            if (read) return std::move(*read);
            dropped.insert(std::string("a chunk, since ") + read.error().message());
        }
        return {};
    }
    /// -1 if the file has no such node.
    std::int32_t place_of_node(std::int64_t node) const {
        const bool known = node >= 0 && static_cast<std::size_t>(node) < node_places.size();
        return known ? static_cast<std::int32_t>(node_places[static_cast<std::size_t>(node)]) : -1;
    }
};

// In the order that they run.

/// Nodes, with their lights, cameras and extras.
void restore_nodes(Restoring& restoring);
void restore_skins(Restoring& restoring);
Status restore_images(Restoring& restoring);
Status restore_meshes(Restoring& restoring);
void restore_clips(Restoring& restoring);

/// Also adds the mesh's material to the scene.
void restore_look(Restoring& restoring, std::size_t ordinal, ScenePrimitive& primitive);

Result<std::uint64_t> write_glb(const Scene& scene, ByteSink& sink);

/// 0 for NaN.
inline float unit_range(float value) {
    return value > 1 ? 1 : value > 0 ? value : 0;
}
inline Vec3 unit_range(Vec3 color) {
    return {unit_range(color.x), unit_range(color.y), unit_range(color.z)};
}

} // namespace drft::bake_detail
