#pragma once

#include <drft/base/file.hpp>
#include <drft/base/math.hpp>
#include <drft/format/pbr_material.hpp>
#include <drft/import/physics.hpp>

#include <array>
#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

// A model as plain data, whatever its source format. Things refer to each other by their place in the scene's lists,
// with -1 for none. In a scene from `import_scene` every such index is in range, every array has its stated length,
// positions and transforms are finite, and no node is its own ancestor. Names are as the file gave them.

namespace drft {

/// Bytes, with whatever keeps them alive: a mapped file or a buffer, which several of these may share.
struct SharedBytes {
    Bytes bytes = {};
    std::shared_ptr<const void> owner = {};
};

/// An image, still encoded. Its kind is told from its content.
struct SceneImage {
    std::string name = {};
    SharedBytes data = {};
};

enum class SceneWrap : std::uint8_t { repeat, clamp, mirror };

enum class ScenePrimaries : std::uint8_t { rec709, display_p3, adobe_rgb, aces_ap1 };

/// How an image's numbers stand for colors. The default is sRGB.
struct SceneColorSpace {
    ScenePrimaries primaries = ScenePrimaries::rec709;
    float gamma = 0; ///< The power that makes them linear, or 0 for sRGB's curve.
    friend auto operator<=>(const SceneColorSpace&, const SceneColorSpace&) = default;
};

/// One use of an image. UV (0, 0) is its top left. UVs are scaled, then turned, then offset, as in
/// KHR_texture_transform.
struct SceneTexture {
    std::int32_t image = -1;
    std::uint32_t uv_set = 0;
    Vec2 offset = {};
    float rotation = 0; ///< Radians.
    Vec2 scale = {1, 1};
    SceneWrap wrap_u = SceneWrap::repeat, wrap_v = SceneWrap::repeat;
    std::uint8_t channel = 0;   ///< For a map of one quantity: 0 to 3 for red, green, blue, alpha.
    bool prefers_alpha = false; ///< For such a map: alpha takes the place of `channel` unless the image is opaque.
    /// Each channel's value, from 0 to 1 and for a color linear, is multiplied by `gain`, raised by `bias`, and
    /// clamped.
    Vec4 gain = {1, 1, 1, 1}, bias = {};
    SceneColorSpace color_space = {}; ///< For a base color or emissive map.
    MapFilter magnify = MapFilter::linear, minify = MapFilter::linear;
    MipFilter mip = MipFilter::linear;
    friend bool operator==(const SceneTexture&, const SceneTexture&) = default;
};

/// A map of one of glTF's material extensions.
struct SceneExtensionMap {
    MapSlot slot = MapSlot::transmission;
    SceneTexture map = {};
};

enum class SceneAlpha : std::uint8_t { opaque, mask, blend };

/// glTF's metallic-roughness model, with its defaults. Colors are linear, and each map multiplies its factor.
struct SceneMaterial {
    std::string name = {};
    Vec4 base_color = {1, 1, 1, 1};
    float metallic = 1;
    bool metallic_stated = false; ///< The file gave `metallic`.
    float roughness = 1;
    std::optional<float> specular = {}; ///< Highlight strength, from formats that give it in place of metalness.
    Vec3 emissive = {};                 ///< Strength included, so it may exceed 1.
    float normal_scale = 1;
    float occlusion_strength = 1;
    SceneAlpha alpha = SceneAlpha::opaque;
    float alpha_cutoff = 0.5F;
    bool double_sided = false;
    bool unlit = false;

    float transmission = 0;
    float diffuse_transmission = 0;
    Vec3 transmission_color = {1, 1, 1}; ///< Light that passes through is tinted by this and by `base_color`.
    std::string substance = {};

    SceneTexture base_color_map = {}, emissive_map = {}, normal_map = {};
    /// One quantity each. glTF's metallic-roughness image is the first two, with channels 1 and 2.
    SceneTexture roughness_map = {}, metallic_map = {}, occlusion_map = {};
    SceneTexture opacity_map = {}; ///< One quantity; it stands in for the alpha of `base_color_map`.

    std::string extras = {}; ///< JSON, or empty.

    /// `thickness` is in the space of the mesh. Where it is set, `transmission_color` only sums up the volume.
    PbrExtensions extensions = {};
    std::vector<SceneExtensionMap> extension_maps = {}; ///< At most one for each slot after the core's five.
};

/// Changes to a primitive's vertices; each array is empty or has one entry a vertex.
struct SceneMorphTarget {
    std::string name = {};
    std::vector<Vec3> positions = {}, normals = {};
};

/// Triangles of one material, counter-clockwise from the front. Each attribute is empty or has one entry a vertex.
struct ScenePrimitive {
    std::vector<std::uint32_t> indices = {}; ///< Three a triangle, and at least one triangle.
    std::vector<Vec3> positions = {};
    std::vector<Vec3> normals = {}; ///< Empty asks for flat shading. Not always of unit length.
    std::vector<Vec4> tangents = {};
    std::vector<std::vector<Vec2>> uv_sets = {};
    std::vector<Vec4> colors = {}; ///< Linear, with alpha.

    std::uint32_t influences = 0;           ///< Joints a vertex: 0, 4 or 8.
    std::vector<std::uint16_t> joints = {}; ///< `influences` a vertex: places in the node's `SceneSkin::joints`.
    std::vector<float> weights = {};        ///< Likewise.
    std::vector<SceneMorphTarget> morph_targets = {};

    std::int32_t material = -1;                 ///< None means a default `SceneMaterial`.
    std::vector<VariantMaterial> variants = {}; ///< Places in the scene's `variants` and `materials`.
};

struct SceneMesh {
    std::string name = {};
    std::vector<ScenePrimitive> primitives = {};
    std::vector<float> morph_weights = {}; ///< At rest; missing ones are 0.
    std::string extras = {};               ///< JSON, or empty.
    /// These have two indices a segment, and one a point. Without normals they are unlit. They never collide.
    std::vector<ScenePrimitive> lines = {}, points = {};
};

struct SceneNode {
    std::string name = {};
    std::int32_t parent = -1; ///< Always an earlier node.
    /// Relative to the parent: scale, then turn, then move.
    DVec3 translation = {};
    DQuat rotation = {};
    DVec3 scale = {1, 1, 1};
    /// Where the file gave a matrix, which may shear. The three above are then its nearest decomposition.
    std::optional<DMat4> matrix = {};

    std::int32_t mesh = -1, skin = -1, light = -1, camera = -1;
    /// If there are any, the mesh is drawn once at each of these, relative to the node, and not at the node itself.
    std::vector<DMat4> instances = {};
    std::vector<float> morph_weights = {}; ///< If there are any, they replace the mesh's.
    std::string extras = {};               ///< JSON, or empty.
};

/// A skinned vertex goes to the weighted sum of (joint's world matrix x inverse bind); its own node plays no part.
struct SceneSkin {
    std::string name = {};
    std::vector<std::uint32_t> joints = {}; ///< Nodes.
    std::vector<DMat4> inverse_binds = {};  ///< One a joint.
};

enum class SceneProperty : std::uint8_t { translation, rotation, scale, morph_weights };
enum class SceneInterpolation : std::uint8_t { step, linear, cubic };

struct SceneTrack {
    std::uint32_t node = 0;
    SceneProperty property = SceneProperty::translation;
    SceneInterpolation interpolation = SceneInterpolation::linear;
    std::vector<float> times = {}; ///< Seconds; at least one, and never decreasing.
    /// For each key 3 numbers, 4 (x, y, z, w), or one a morph target. A cubic key has three such runs, as in glTF:
    /// the tangent in, the value, the tangent out.
    std::vector<float> values = {};
};

struct SceneClip {
    std::string name = {};
    std::vector<SceneTrack> tracks = {};
};

enum class SceneLightKind : std::uint8_t { directional, point, spot };

/// It shines along its node's -Z, in the units of KHR_lights_punctual.
struct SceneLight {
    std::string name = {};
    SceneLightKind kind = SceneLightKind::point;
    Vec3 color = {1, 1, 1};
    float intensity = 1;
    float range = 0;                                ///< 0 is unbounded.
    float inner_cone = 0, outer_cone = 0.78539816F; ///< Radians from the axis.
};

/// It looks along its node's -Z, with +Y up.
struct SceneCamera {
    std::string name = {};
    bool orthographic = false;
    float vertical_fov = 0; ///< Radians.
    float aspect = 0;       ///< 0 leaves it to the viewport.
    Vec2 half_size = {};    ///< Of an orthographic view.
    float near_plane = 0;
    float far_plane = 0; ///< 0 is unbounded.
};

/// One Gaussian.
struct SceneSplat {
    Vec3 position = {};
    Vec3 scale = {};    ///< Standard deviations.
    Quat rotation = {}; ///< Of unit length.
    Vec4 color = {};    ///< sRGB and opacity, not clamped.
};

/// Degree-1 coefficients c0, c1, c2, each red, green, blue. For a unit direction d from the camera, in the splats'
/// own space, the color gains 0.48860251 x (-d.y c0 + d.z c1 - d.x c2).
using SceneHarmonics = std::array<Vec3, 3>;

enum class UpAxis : std::uint8_t { y, z, x, minus_y, minus_z, minus_x };

enum class SceneNoteKind : std::uint8_t {
    choice,  ///< Something decided for the user: which file, which units, which origin.
    warning, ///< A fault that was mended or passed over.
    dropped, ///< Something in the source that the scene does not hold.
};

struct SceneNote {
    SceneNoteKind kind = SceneNoteKind::warning;
    std::string text = {};   ///< One sentence, safe to print.
    std::uint64_t count = 1; ///< How often it came up.
    bool is_routine = false; ///< It leaves the user nothing to do, so a summary may leave it out.
};

struct Scene {
    std::string name = {};   ///< The stem of the model's file.
    std::string format = {}; ///< Its usual extension, such as "glb".

    std::vector<SceneNode> nodes = {};
    std::vector<SceneMesh> meshes = {};
    std::vector<SceneMaterial> materials = {};
    std::vector<SceneImage> images = {};
    std::vector<SceneSkin> skins = {};
    std::vector<SceneClip> clips = {};
    std::vector<SceneLight> lights = {};
    std::vector<SceneCamera> cameras = {};
    std::vector<SceneSplat> splats = {};
    std::vector<SceneHarmonics> splat_harmonics = {}; ///< Empty, or one a splat.

    /// The parent of every root node and of the splats. All else keeps the source's numbers; this turns `source_up`
    /// to +Y, converts units and takes away `origin`. It is a turn, a uniform scale and a move.
    DMat4 root_transform = {};
    UpAxis source_up = UpAxis::y;
    double metres_per_unit = 1; ///< Beyond `root_transform`: 1 unless the source's units were kept.
    DVec3 origin = {};          ///< Add it to a world position to get the source's own, upright and converted.

    std::vector<SceneNote> notes = {};
    std::vector<std::string> files = {}; ///< The paths on disk that were read, the model's or its archive's first.
    ScenePhysics physics = {};
    std::vector<std::string> variants = {}; ///< The names of the model's other sets of materials.
};

/// Relative to the node's parent.
DMat4 local_transform(const SceneNode& node);
/// Sets `matrix` and its decomposition; a mirror becomes a negative x scale.
void set_local_transform(SceneNode& node, const DMat4& matrix);
/// One a node, `root_transform` included.
std::vector<DMat4> world_transforms(const Scene& scene);

} // namespace drft
