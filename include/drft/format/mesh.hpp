#pragma once

#include <drft/base/array.hpp>
#include <drft/base/file.hpp>
#include <drft/base/function_ref.hpp>
#include <drft/base/math.hpp>
#include <drft/base/result.hpp>

#include <cstdint>
#include <span>

// Here and in the module's other headers, a struct of spans owns nothing. The writer takes the same structs that the
// readers give.

namespace drft {

/// The per-vertex arrays, in stored order. The first four are always present.
enum class Attribute : std::uint8_t {
    positions,
    normals,
    colors,
    emissive,
    specular,
    uvs,
    emissive_color,
    roughness,
    grain,
    relief,
    tangents,
    joints,
    weights,
    layers,
    channel,
    joints2,
    weights2,
};
inline constexpr std::size_t attribute_count = 17;

/// A set of optional attributes, as the container stores it.
using AttributeBits = std::uint32_t;

/// 0 for the four that are always present.
constexpr AttributeBits bit_of(Attribute attribute) {
    return (1U << static_cast<unsigned>(attribute)) >> 4;
}
constexpr bool has_attribute(AttributeBits bits, Attribute attribute) {
    return (bits & bit_of(attribute)) == bit_of(attribute);
}
/// Floats a vertex.
constexpr std::uint32_t width_of(Attribute attribute) {
    constexpr std::uint8_t widths[attribute_count] = {3, 3, 3, 1, 1, 2, 3, 1, 1, 1, 4, 4, 4, 1, 4, 4, 4};
    return widths[static_cast<unsigned>(attribute)];
}
/// Its key in the JSON form, such as "emissiveColor".
const char* name_of(Attribute attribute);

struct MeshSize {
    std::uint32_t vertex_count = 0, index_count = 0;
    AttributeBits attributes = 0;

    /// Of all the arrays as 32-bit numbers, back to back.
    std::uint64_t decoded_bytes() const;
};

/// Indexed triangles whose fronts are counter-clockwise. The first four arrays hold a value for each vertex; each of
/// the others does too, or is empty. For the writer alone, an array other than `positions` may instead hold one
/// value, which all the vertices share.
struct Mesh {
    std::span<const Vec3> positions = {};
    std::span<const Vec3> normals = {};
    std::span<const Vec3> colors = {}; ///< Linear.
    std::span<const float> emissive = {};
    std::span<const float> specular = {};
    std::span<const Vec2> uvs = {};            ///< (0, 0) is the image's top left.
    std::span<const Vec3> emissive_color = {}; ///< A negative component means the albedo.
    std::span<const float> roughness = {};
    std::span<const float> grain = {};
    std::span<const float> relief = {};
    std::span<const Vec4> tangents = {}; ///< The bitangent is cross(normal, xyz) * w.
    std::span<const Vec4> joints = {};   ///< Not checked against any skin: see `check_joints`.
    std::span<const Vec4> weights = {};
    std::span<const float> layers = {}; ///< Whole numbers; needs `uvs`.
    std::span<const Vec4> channel = {}; ///< Sway, share of sunlight, alpha, glass thickness.
    std::span<const Vec4> joints2 = {};
    std::span<const Vec4> weights2 = {};
    /// A file may hold one or two past the last whole triangle. All are below the vertex count.
    std::span<const std::uint32_t> indices = {};
    /// Read only where there are no vertices, since the arrays then cannot show which are present.
    AttributeBits attributes_when_empty = 0;

    AttributeBits attributes() const;
    MeshSize size() const;
    /// Any of the arrays, flat.
    std::span<const float> floats(Attribute attribute) const;
    /// `values` holds whole vertices.
    void set_floats(Attribute attribute, std::span<const float> values);
};

/// What a renderer uses for an absent array.
inline constexpr float default_roughness = 0.4277F;
inline constexpr Vec3 default_emissive_color = {-1, -1, -1};
inline constexpr Vec4 default_tangent = {1, 0, 0, 1};
inline constexpr Vec4 default_channel = {0, 1, 1, 1};

/// A mesh and the memory that it lies in. Moving it leaves the arrays where they are.
struct OwnedMesh {
    Mesh mesh = {};
    Array<float> memory = {};
};

/// Position deltas: that of vertex v for target t is `deltas[v * target_count + t]`. A count of 0 means none.
struct MorphTargets {
    std::uint32_t target_count = 0;
    std::span<const Vec3> deltas = {};
};

/// A checked MSHQ payload, which it borrows. Decoding cannot fail, allocates nothing, and may run on any threads at
/// once. Compare `size().decoded_bytes()` with a limit first: a few bytes can stand for a huge constant mesh.
class QuantisedMesh {
public:
    /// `payload` lies at a multiple of 4.
    static Result<QuantisedMesh> open(Bytes payload);

    MeshSize size() const { return size_; }
    Bytes payload() const { return payload_; }

    /// `memory` holds at least `size().decoded_bytes()`, and the result points into it.
    Mesh decode_into(std::span<float> memory) const;
    Result<OwnedMesh> decode(Allocator* allocator = nullptr) const;
    /// Part of an attribute that is present: as many vertices as fill `out`, from `first_vertex` on.
    void decode_attribute(Attribute attribute, std::span<float> out, std::uint32_t first_vertex = 0) const;
    void decode_indices(std::span<std::uint32_t> out, std::uint32_t first_index = 0) const;

private:
    QuantisedMesh() = default;

    Bytes payload_;
    MeshSize size_;
};

/// Departures from the usual MSHQ encoding, in which each array is spread over its own range. Any reader reads them.
struct Quantisation {
    /// If positive, a power of two: positions go to its nearest multiples (ties upward), so meshes that share a step
    /// and a point still share that point. The mesh must pass `fits_lattice`.
    float lattice_step = 0;
    /// Keeps positions exact. It overrides the lattice.
    bool raw_positions = false;
    /// Optional attributes to keep exact.
    AttributeBits raw_attributes = 0;
};

/// Whether positions within `bounds` can be stored on that lattice: they span at most 65,535 steps, and lie near
/// enough to the origin (about 2^24 steps) for its points to be floats.
bool fits_lattice(const Aabb& bounds, float step);

struct AssemblySurface {
    Vec3 color = {1, 1, 1};
    float emissive = 0;
    float specular = 0;
    Vec3 emissive_color = default_emissive_color;
    float roughness = default_roughness;
    float grain = 0, relief = 0, layer = 0;
};

struct AssemblyCopy {
    std::uint32_t piece = 0; ///< A mesh ordinal that the kit lists, below the assembly's own.
    std::uint32_t surface = 0;
    Vec3 x = {1, 0, 0}, y = {0, 1, 0}, z = {0, 0, 1}; ///< The columns of the linear transform.
    Vec3 translation = {};
    Vec3 u_scale = {1, 1, 1}, v_scale = {1, 1, 1}; ///< Along the piece's axes.
    Vec2 uv_offset = {};
};

/// A mesh described as copies of kit pieces.
struct Assembly {
    AttributeBits attributes = 0; ///< Of the expansion; never joints or weights.
    std::span<const AssemblySurface> surfaces = {};
    std::span<const AssemblyCopy> copies = {};
};

/// The decoded piece of that mesh ordinal, or null. It is asked once or twice for each copy.
using PieceLookup = FunctionRef<const Mesh*(std::uint32_t ordinal)>;

/// Checks the assembly against its pieces.
Result<MeshSize> expanded_size(const Assembly& assembly, PieceLookup pieces);
/// `memory` holds at least the expanded size's `decoded_bytes()`, and the result points into it.
Result<Mesh> expand_into(const Assembly& assembly, PieceLookup pieces, std::span<float> memory);
Result<OwnedMesh> expand(const Assembly& assembly, PieceLookup pieces, Allocator* allocator = nullptr);

/// A mesh that is drawn at each matrix, and not where it stands.
struct InstanceGroup {
    std::uint32_t mesh = 0;
    std::span<const Mat4> matrices = {};
};

/// One level of a mesh's triangle clusters: an MSHL payload. All but `indices` hold a value for each cluster.
struct ClusterLevel {
    std::span<const std::uint32_t> triangle_offsets = {}, triangle_counts = {};
    std::span<const Vec3> centres = {};
    std::span<const float> radii = {};
    std::span<const Vec3> cone_axes = {};
    std::span<const float> cone_cutoffs = {}; ///< Cosines.
    std::span<const float> own_errors = {}, parent_errors = {};
    std::span<const std::uint32_t> indices = {};
};

/// The payload does not say which mesh it indexes, so the caller gives that mesh's vertex count.
Result<ClusterLevel> read_cluster_level(Bytes payload, std::uint32_t vertex_count);
/// Writes a payload, which an `ExtensionChunk` of code "MSHL" can carry.
Status write_cluster_level(const ClusterLevel& level, ByteSink& sink);

} // namespace drft
