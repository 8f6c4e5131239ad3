#pragma once

#include <drft/base/math.hpp>
#include <drft/base/result.hpp>
#include <drft/format/mesh.hpp>

#include <cstdint>
#include <span>
#include <string_view>

namespace drft {

struct SkinJoint {
    std::string_view name = {};
    std::int32_t parent = -1; ///< An earlier joint, or negative for a root.
};

struct Skin {
    std::span<const SkinJoint> joints = {};
    std::span<const Mat4> inverse_bind = {}; ///< One for each joint.
};

/// Refuses a mesh whose joint numbers are not all whole and within the skin. Call it before indexing with them.
Status check_joints(const Mesh& mesh, const Skin& skin);

enum class TrackProperty : std::uint32_t { translation, rotation, scale };

/// Readers check neither the joint nor the order of the times.
struct Track {
    std::uint32_t joint = 0;
    TrackProperty property = TrackProperty::translation;
    std::span<const float> times = {};  ///< Seconds.
    std::span<const float> values = {}; ///< Three a key, or four (x, y, z, w) for a rotation.
};

struct Clip {
    std::string_view name = {};
    float duration = 0; ///< Seconds.
    std::span<const Track> tracks = {};
};

} // namespace drft
