#pragma once

#include <drft/format/asset.hpp>

#include "format/internal/extensions.hpp"

// xORG, xCAM, xPLC, xLND, xRIG, xMOR and xANM: what a model has and the container lacks. Each is a list of records,
// which docs/format/baker-chunks.md specifies. A record owns nothing, and the writer takes what the reader gives:
//
//     read_records<ClipRecord>(payload, arena)                     // Result<std::span<const ClipRecord>>
//     encode_payload(std::span<const ClipRecord>(clips))           // Result<Array<std::byte>>
//
// A `node` is an index into NODE, and a `mesh` a mesh ordinal. Those chunks may arrive later, so reading checks
// neither.

namespace drft::format_detail {

/// Added to a stored position, it gives the source's.
struct OriginRecord {
    static constexpr FourCc code = "xORG";
    static constexpr ChunkPlace place = ChunkPlace::before_meshes;

    DVec3 origin = {};
};

enum class Projection : std::uint32_t { perspective, orthographic };

struct CameraRecord {
    static constexpr FourCc code = "xCAM";
    static constexpr ChunkPlace place = ChunkPlace::before_meshes;

    std::uint32_t node = 0;
    Projection projection = Projection::perspective; ///< A file's may be any number.
    float vertical_fov = 0;                          ///< Radians.
    float aspect = 0;                                ///< 0 leaves it to the viewport.
    Vec2 half_size = {};                             ///< Of an orthographic view.
    float near_plane = 0, far_plane = 0;             ///< A far one of 0 is unbounded.
    std::string_view name = {};
};

/// The node that each placement of an instanced mesh stands for.
struct PlacementRecord {
    static constexpr FourCc code = "xPLC";
    static constexpr ChunkPlace place = ChunkPlace::before_meshes;

    std::uint32_t mesh = 0;
    std::span<const std::uint32_t> nodes = {};
};

/// A light of LITE that moves with a node.
struct LightNodeRecord {
    static constexpr FourCc code = "xLND";
    static constexpr ChunkPlace place = ChunkPlace::before_meshes;

    std::uint32_t light = 0, node = 0;
};

/// One for each SKIN.
struct RigRecord {
    static constexpr FourCc code = "xRIG";
    static constexpr ChunkPlace place = ChunkPlace::before_meshes;

    /// The rest pose, relative to the parent joint.
    struct Joint {
        std::int32_t node = -1;
        Vec3 translation = {};
        Quat rotation = {};
        Vec3 scale = {1, 1, 1};
    };
    struct SkinnedMesh {
        std::uint32_t mesh = 0, node = 0;
    };

    std::span<const Joint> joints = {};
    std::span<const SkinnedMesh> meshes = {};
};

/// One for each mesh that has a MORP.
struct MorphRecord {
    static constexpr FourCc code = "xMOR";
    /// Deltas can be large, and are of no use before their meshes.
    static constexpr ChunkPlace place = ChunkPlace::end;

    struct Target {
        float applied_weight = 0; ///< Already in the stored positions.
        std::string_view name = {};
    };

    std::uint32_t mesh = 0;
    std::uint32_t node = 0; ///< Its weight tracks drive the mesh.
    std::span<const Target> targets = {};
    std::span<const Vec3> further_deltas = {}; ///< Of the targets that MORP does not hold, vertex by vertex.
    /// Empty, or a bit for each of those deltas, from the lowest of the first word. Where it is clear the delta is
    /// zero, and left out. A chunk in which a record has one is of version 2.
    std::span<const std::uint32_t> further_mask = {};

    /// Whether the two lists stand for exactly so many deltas.
    bool has_further_deltas(std::uint64_t count) const;
    /// Whether the list has the delta that would be at `index` if none were left out.
    bool stores_delta(std::size_t index) const {
        return further_mask.empty() || (further_mask[index / 32] >> index % 32 & 1) != 0;
    }
};

enum class NodeProperty : std::uint32_t { translation, rotation, scale, morph_weights };
enum class Interpolation : std::uint32_t { step, linear, cubic };

/// In a file's, the enumerations may be any number and the lengths need not agree: ask `width` first.
struct NodeTrack {
    std::uint32_t node = 0;
    NodeProperty property = NodeProperty::translation;
    Interpolation interpolation = Interpolation::linear;
    std::span<const float> times = {}; ///< Seconds.
    std::span<const float> values = {};

    /// A cubic key is the tangent in, the value and the tangent out.
    std::size_t values_per_key() const { return interpolation == Interpolation::cubic ? 3 : 1; }
    /// Numbers in one value: 3, 4 for a rotation, or one for each morph target. `values` holds at least that many for
    /// every key. 0 if the track cannot be sampled.
    std::size_t width() const;
};

/// The tracks of one clip that ANIM cannot hold as they are.
struct ClipRecord {
    static constexpr FourCc code = "xANM";
    static constexpr ChunkPlace place = ChunkPlace::before_meshes;

    std::string_view name = {};
    float duration = 0;           ///< Seconds.
    std::int32_t joint_clip = -1; ///< The ANIM that plays with it.
    std::span<const NodeTrack> tracks = {};
};

/// One of those above, or of physics_records.hpp, material_records.hpp or navigation_marks.hpp.
template <class T>
concept SceneRecord = requires { T::place; };

/// Numbers and names are views into the payload, which lies at a multiple of 4. The lists of records, tracks and
/// targets lie in the arena, as does a name that had to be made valid UTF-8. Another version of the chunk is
/// `ErrorCode::unsupported`, and should be passed over.
template <SceneRecord Record>
Result<std::span<const Record>> read_records(Bytes payload, Arena& arena);
/// Likewise, and it gives none for another version.
template <SceneRecord Record>
Result<std::span<const Record>> read_known_records(Bytes payload, Arena& arena) {
    Result<std::span<const Record>> records = read_records<Record>(payload, arena);
    if (!records && records.error().code() == ErrorCode::unsupported) return std::span<const Record>();
    return records;
}
template <SceneRecord Record>
void write(Output& out, std::span<const Record> records);

} // namespace drft::format_detail
