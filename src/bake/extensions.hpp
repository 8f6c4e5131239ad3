#pragma once

#include <drft/base/file.hpp>
#include <drft/format/four_cc.hpp>
#include <drft/import/scene.hpp>

#include <string>
#include <vector>

// The baker's extension chunks, which docs/format/baker-chunks.md specifies. Each is a version, a count and that many
// records, whose fields `fields` lists once for both writing and reading.

namespace drft::bake_detail {

struct OriginRecord {
    static constexpr FourCc code = "xORG";
    DVec3 origin = {};
};

struct CameraRecord {
    static constexpr FourCc code = "xCAM";
    std::uint32_t node = 0, orthographic = 0;
    float vertical_fov = 0, aspect = 0;
    Vec2 half_size = {};
    float near_plane = 0, far_plane = 0;
    std::string name = {};

    static void fields(auto& self, auto& io) {
        io(self.node, self.orthographic, self.vertical_fov, self.aspect, self.half_size, self.near_plane,
           self.far_plane, self.name);
    }
};

/// The node that each placement of an instanced mesh stands for.
struct PlacementRecord {
    static constexpr FourCc code = "xPLC";
    std::uint32_t mesh = 0;
    std::vector<std::uint32_t> nodes = {};

    static void fields(auto& self, auto& io) { io(self.mesh, self.nodes); }
};

struct MorphRecord {
    static constexpr FourCc code = "xMOR";
    struct Target {
        float applied_weight = 0; ///< Already in the stored positions.
        std::string name = {};

        static void fields(auto& self, auto& io) { io(self.applied_weight, self.name); }
    };
    std::uint32_t mesh = 0, node = 0;
    std::vector<Target> targets = {};
    std::vector<Vec3> further_deltas = {}; ///< Of the targets that MORP does not hold.

    static void fields(auto& self, auto& io) { io(self.mesh, self.node, self.targets, self.further_deltas); }
};

/// One for each SKIN.
struct RigRecord {
    static constexpr FourCc code = "xRIG";
    struct Joint {
        std::int32_t node = -1;
        Vec3 translation = {};
        Quat rotation = {};
        Vec3 scale = {1, 1, 1};
    };
    struct SkinnedMesh {
        std::uint32_t mesh = 0, node = 0;
    };
    std::vector<Joint> joints = {}; ///< At rest.
    std::vector<SkinnedMesh> meshes = {};

    static void fields(auto& self, auto& io) { io(self.joints, self.meshes); }
};

/// The tracks of one clip that ANIM cannot hold as they are.
struct ClipRecord {
    static constexpr FourCc code = "xANM";
    struct NodeTrack {
        std::uint32_t node = 0;
        std::uint32_t property = 0;      ///< As `SceneProperty`.
        std::uint32_t interpolation = 0; ///< As `SceneInterpolation`.
        std::vector<float> times = {}, values = {};

        static void fields(auto& self, auto& io) {
            io(self.node, self.property, self.interpolation, self.times, self.values);
        }
    };
    std::string name = {};
    float duration = 0;
    std::int32_t joint_clip = -1; ///< The ANIM that plays with it.
    std::vector<NodeTrack> tracks = {};

    static void fields(auto& self, auto& io) { io(self.name, self.duration, self.joint_clip, self.tracks); }
};

class Baking;

// These are defined for the records above.

/// Adds their chunk, unless there are none.
template <class Record>
void add_records(Baking& baking, const std::vector<Record>& records);
/// Checks the layout, but not what the ordinals point at.
template <class Record>
Result<std::vector<Record>> read_records(Bytes payload);

} // namespace drft::bake_detail
