#pragma once

#include <drft/base/file.hpp>
#include <drft/base/math.hpp>
#include <drft/format/mesh.hpp>

#include <cstdint>
#include <span>
#include <string_view>

namespace drft {

struct Head {
    std::string_view name = {};
    std::string_view generator = "drft";
    float unit_scale = 1; ///< Metres a unit. A file's may be any float: check it before scaling by it.
    /// The writer computes it. It leaves out splats, region props' placements and those of assemblies.
    Aabb bounds = {};
};

/// Vertices are stored with their node's world matrix already applied. Readers check neither link: a file's may be
/// out of range or form a cycle.
struct Node {
    std::string_view name = {};
    std::int32_t parent = -1;
    Vec3 translation = {};
    Quat rotation = {};
    Vec3 scale = {1, 1, 1};
    std::int32_t mesh = -1;
};

enum class LightKind : std::uint32_t { point, spot, directional };

/// In world space, with the quantities of glTF's KHR_lights_punctual.
struct Light {
    std::string_view name = {};
    LightKind kind = LightKind::point;
    Vec3 position = {};
    Vec3 direction = {0, 0, -1};
    Vec3 color = {1, 1, 1};
    float intensity = 1;                  ///< Candela, or lux for a directional light.
    float range = 0;                      ///< Metres; 0 is unlimited.
    float inner_cone = 0, outer_cone = 0; ///< Radians.
};

/// Samples along x, y and z. Sample (i, j, k) is number i + x * (j + y * k).
using GridSize = Vector3<std::uint32_t>;

/// Baked light. It is stored as halves.
struct LightVolume {
    Vec3 origin = {};
    float spacing = 1;
    GridSize dims = {};
    std::span<const Vec4> light = {};     ///< RGB, then 1 in open space or 0 inside a solid.
    std::span<const Vec4> direction = {}; ///< Toward the lights, weighted by brightness.
};

/// A checked LVOL payload, which it borrows.
class PackedLightVolume {
public:
    /// `payload` lies at a multiple of 4.
    static Result<PackedLightVolume> open(Bytes payload);

    std::uint64_t sample_count() const { return sample_count_; }
    /// Each array holds `sample_count()` values, and the result points into them.
    LightVolume decode_into(std::span<Vec4> light, std::span<Vec4> direction) const;

private:
    PackedLightVolume() = default;

    Bytes payload_;
    std::uint64_t sample_count_ = 0;
};

/// The convex hull of 1 to 64 points in the asset's space. A file holds at most 32.
struct HullPoints {
    std::span<const Vec3> points = {};
};
inline constexpr std::size_t max_stored_hulls = 32, max_stored_hull_points = 64;

/// Signed distances in metres, negative inside. The first and last samples lie on the corners of the bounds.
struct DistanceField {
    static constexpr std::uint32_t whole_file = 0xFFFFFFFF;

    std::uint32_t mesh = whole_file; ///< Readers do not check it.
    GridSize dims = {};
    Aabb bounds = {};
    std::span<const float> samples = {};
};

/// A floor plan of convex polygons, clockwise seen from above.
struct NavigationMesh {
    std::uint32_t slots = 3; ///< Entries a polygon in `polygons` and `neighbours`; unused ones hold -1.
    float origin_x = 0, origin_z = 0, cell_size = 1;
    std::span<const Vector2<std::int32_t>> vertices = {}; ///< x and z, in cells.
    std::span<const std::int32_t> polygons = {};
    std::span<const std::int32_t> neighbours = {}; ///< Across the edge that starts at that slot.
    std::span<const std::int32_t> regions = {};    ///< A label for each polygon.
};

struct RegionLevel {
    float error = 0; ///< Metres from the true surface, at most.
    std::span<const std::uint32_t> meshes = {};
};

/// A part of a streamed world. The meshes that regions bring in come last in the asset, region by region.
struct Region {
    std::uint32_t id = 0;
    Aabb bounds = {};
    std::span<const RegionLevel> levels = {}; ///< 1 to 254 alternatives, finest first.
    std::span<const InstanceGroup> props = {};
    std::span<const Aabb> occluders = {};
    std::span<const Vec3> collision_positions = {};
    std::span<const std::uint32_t> collision_indices = {};
};

/// A Gaussian splat capture. docs/format/core-chunks.md gives the records' usual 8 or 12 words.
struct Splats {
    std::uint32_t words_per_splat = 8;
    std::uint32_t spherical_harmonics = 0; ///< How many higher-order coefficients the source had.
    Aabb bounds = {};
    std::span<const std::uint32_t> records = {};
    /// For the writer: one for each splat puts the records in coarse-first order, and none keeps their order.
    std::span<const Vec3> positions = {};
};

/// One SPLT chunk: `splats` has this block's records and the whole capture's other fields.
struct SplatBlock {
    Splats splats = {};
    std::uint32_t total_count = 0;
};

/// The order that the writer gives splats, in which any leading run is spread over the whole capture. `order` is as
/// long as `positions`, and receives their indices.
Status coarse_first_order(std::span<const Vec3> positions, std::span<std::uint32_t> order,
                          Allocator* allocator = nullptr);

/// A scene of entities: a JSON object with `version`, `schemas` and `entities`. The writer takes any spacing.
struct Entities {
    std::string_view json = {};
};

} // namespace drft
