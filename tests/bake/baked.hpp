#pragma once

#include <drft/bake/bake.hpp>
#include <drft/format/reader.hpp>

#include "format/internal/scene_records.hpp"
#include "support/check.hpp"
#include "support/near.hpp"

#include <functional>

namespace drft::test {

template <class T>
std::vector<T> to_vector(std::span<const T> items) {
    return {items.begin(), items.end()};
}

/// A scene, baked and opened again.
struct Baked {
    explicit Baked(Scene scene, const BakeOptions& options = {});

    MemorySink sink;
    BakeReport report;
    AssetFile file;
    const Asset& asset;
    mutable format_detail::Arena arena{nullptr};

    const Mesh& mesh(std::size_t ordinal) const { return asset.meshes[ordinal].arrays; }
    testing::AssertionResult has_note(SceneNoteKind kind, std::string_view words) const;
    template <class Record>
    std::vector<Record> records() const {
        const std::optional<Bytes> payload = file.file().find(Record::code);
        return payload ? to_vector(must(format_detail::read_records<Record>(*payload, arena))) : std::vector<Record>();
    }
    /// Of the first track in xANM.
    std::vector<float> first_node_track_values() const;

    /// Three corners for each triangle that is drawn, in world space, with the skin at rest.
    std::vector<DVec3> corners() const;
};

/// False for points and lines.
bool has_faces(const Mesh& mesh);

inline const BakeOptions exact = {.quantise = false};

/// Cells over the unit square of x and y, facing +Z, with v running down it.
ScenePrimitive sheet(std::uint32_t cells = 1, const std::function<float(float, float)>& height = {});
/// Heights for a sheet.
float hills(float x, float y);
/// The unit cube from the origin, with no normals.
ScenePrimitive cube();
/// One node and mesh for each.
Scene scene_of(std::vector<ScenePrimitive> primitives);
DAabb bounds_of(std::span<const DVec3> points);

} // namespace drft::test
