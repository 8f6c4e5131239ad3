#include "format/internal/scene_records.hpp"

#include "format/internal/material_records.hpp"
#include "format/internal/navigation_marks.hpp"
#include "format/internal/physics_records.hpp"

#include <algorithm>
#include <type_traits>

namespace drft::format_detail {
namespace {

static_assert(sizeof(RigRecord::Joint) == 44 && sizeof(RigRecord::SkinnedMesh) == 8);
static_assert(sizeof(PhysicsRecord::Material) == 20 && sizeof(PhysicsRecord::Collider) == 52 &&
              sizeof(PhysicsRecord::Limit) == 20 && sizeof(PhysicsRecord::Drive) == 28 &&
              sizeof(PhysicsRecord::Attachment) == 36);
static_assert(sizeof(PbrMap) == 52 && sizeof(PbrExtensions) == 108 && sizeof(LightNodeRecord) == 8);

template <class T, class Record>
concept Is = std::is_same_v<std::remove_const_t<T>, Record>;

// The stored fields of each record in order, once for both directions. A type that is not listed is stored as it lies
// in memory.

void stored_fields(auto& io, Is<OriginRecord> auto& record) {
    io(record.origin);
}
void stored_fields(auto& io, Is<CameraRecord> auto& camera) {
    io(camera.node, camera.projection, camera.vertical_fov, camera.aspect, camera.half_size, camera.near_plane,
       camera.far_plane, camera.name);
}
void stored_fields(auto& io, Is<PlacementRecord> auto& placement) {
    io(placement.mesh, placement.nodes);
}
void stored_fields(auto& io, Is<RigRecord> auto& rig) {
    io(rig.joints, rig.meshes);
}
void stored_fields(auto& io, Is<MorphRecord::Target> auto& target) {
    io(target.applied_weight, target.name);
}
void stored_fields(auto& io, Is<MorphRecord> auto& morph) {
    io(morph.mesh, morph.node, morph.targets, morph.further_deltas);
    if (io.version >= 2) io(morph.further_mask);
}
void stored_fields(auto& io, Is<NodeTrack> auto& track) {
    io(track.node, track.property, track.interpolation, track.times, track.values);
}
void stored_fields(auto& io, Is<ClipRecord> auto& clip) {
    io(clip.name, clip.duration, clip.joint_clip, clip.tracks);
}
void stored_fields(auto& io, Is<PhysicsRecord::System> auto& system) {
    io(system.name);
}
void stored_fields(auto& io, Is<PhysicsRecord::Body> auto& body) {
    io(body.node, body.motion, body.position, body.rotation, body.stated, body.mass, body.centre, body.inertia,
       body.inertia_rotation, body.linear_velocity, body.angular_velocity, body.gravity_scale, body.colliders);
}
void stored_fields(auto& io, Is<PhysicsRecord::Joint> auto& joint) {
    io(joint.a, joint.b, joint.collides, joint.limits, joint.drives);
}
void stored_fields(auto& io, Is<PhysicsRecord> auto& physics) {
    io(physics.materials, physics.systems, physics.bodies, physics.joints);
}
void stored_fields(auto& io, Is<ShapeRecord::Hull> auto& hull) {
    io(hull.radius, hull.points);
}
void stored_fields(auto& io, Is<ShapeRecord::Substance> auto& substance) {
    io(substance.name);
}
void stored_fields(auto& io, Is<ShapeRecord> auto& shape) {
    io(shape.kind, shape.size, shape.scale, shape.two_sided, shape.hulls, shape.mesh, shape.substances);
}
void stored_fields(auto& io, Is<NavigationMarks::Area> auto& area) {
    io(area.name, area.cost);
}
void stored_fields(auto& io, Is<NavigationMarks::Link> auto& link) {
    io(link.name, link.from, link.to, link.area, link.one_way);
}
void stored_fields(auto& io, Is<NavigationMarks::Blocker> auto& blocker) {
    io(blocker.name, blocker.position, blocker.rotation, blocker.half_extents);
}
void stored_fields(auto& io, Is<NavigationMarks> auto& marks) {
    io(marks.areas, marks.links, marks.blockers);
}
void stored_fields(auto& io, Is<PbrMaterial> auto& material) {
    io(material.name, material.flags, material.topology, material.alpha, material.alpha_cutoff, material.base_color,
       material.metallic, material.roughness, material.emissive, material.normal_scale, material.occlusion_strength,
       material.transmission, material.diffuse_transmission, material.extensions, material.stored_transform,
       material.maps, material.variants);
}
void stored_fields(auto& io, Is<MaterialTable::Variant> auto& variant) {
    io(variant.name);
}
void stored_fields(auto& io, Is<MaterialTable> auto& table) {
    io(table.materials, table.of_mesh, table.variants);
}
void stored_fields(auto& io, Is<VertexRecord> auto& record) {
    io(record.mesh, record.vertex_count, record.second_uvs, record.packed_uvs, record.uv_origin, record.uv_step,
       record.target_count, record.normal_deltas, record.normal_mask);
}
void stored_fields(auto& io, Is<Ktx2Record> auto& record) {
    io(record.texture, record.file);
}

struct FieldWriter {
    Output& out;
    std::uint32_t version = extension_version;

    void operator()(const auto&... fields) { (put(fields), ...); }

    void put(const auto& value) { out.put_arrays(std::span(&value, 1)); }
    /// A name is stored as its source spelt it, and the reader makes it valid UTF-8.
    void put(std::string_view text) {
        out.put_counts(text.size());
        out.put_bytes(std::as_bytes(std::span(text)));
        out.pad();
    }
    template <class T>
    void put(std::span<const T> items) {
        out.put_counts(items.size());
        if constexpr (requires { stored_fields(*this, items[0]); })
            for (const T& item : items) stored_fields(*this, item);
        else
            out.put_arrays(items);
    }
};

/// Of a record whose lists and names are empty.
template <class Record>
std::uint64_t least_stored_bytes() {
    Output measured;
    FieldWriter writer = {measured};
    const Record empty = {};
    stored_fields(writer, empty);
    return measured.position();
}

struct FieldReader {
    Input& in;
    std::uint32_t version;

    void operator()(auto&... fields) { (get(fields), ...); }

    void get(auto& value) { in.read(value); }
    void get(std::string_view& text) { text = in.string(); }
    template <class T>
    void get(std::span<const T>& items) {
        const std::uint32_t count = in.read();
        if constexpr (requires(T item) { stored_fields(*this, item); }) {
            const std::span<T> list = in.list<T>(count, least_stored_bytes<T>());
            for (T& item : list) stored_fields(*this, item);
            items = list;
        } else {
            in.array(items, count);
        }
    }
};

template <class Record>
constexpr std::uint32_t latest_version = std::is_same_v<Record, MorphRecord> ? 2 : extension_version;

/// The lowest that holds the records, which the most releases read.
std::uint32_t version_for(std::span<const MorphRecord> morphs) {
    return std::ranges::all_of(morphs, [](const MorphRecord& morph) { return morph.further_mask.empty(); }) ? 1 : 2;
}
std::uint32_t version_for(const auto&) {
    return extension_version;
}

} // namespace

bool MorphRecord::has_further_deltas(std::uint64_t count) const {
    if (further_mask.empty()) return further_deltas.size() == count;
    const auto tail = static_cast<unsigned>(count % 32);
    if (further_mask.size() != count / 32 + (tail != 0 ? 1 : 0) || (tail != 0 && further_mask.back() >> tail != 0))
        return false;
    std::size_t stored = 0;
    for (const std::uint32_t word : further_mask) stored += static_cast<std::size_t>(std::popcount(word));
    return stored == further_deltas.size();
}

std::size_t NodeTrack::width() const {
    if (times.empty() || property > NodeProperty::morph_weights || interpolation > Interpolation::cubic) return 0;
    const std::size_t numbers = values.size() / (times.size() * values_per_key());
    if (property == NodeProperty::morph_weights) return numbers;
    return numbers == (property == NodeProperty::rotation ? 4 : 3) ? numbers : 0;
}

template <SceneRecord Record>
Result<std::span<const Record>> read_records(Bytes payload, Arena& arena) {
    DRFT_TRY(check_word_aligned(payload));
    Input in(payload, &arena);
    DRFT_TRY_ASSIGN(const std::uint32_t version, read_extension_version(in, latest_version<Record>));
    in.section("records");
    std::span<const Record> records;
    FieldReader{in, version}(records);
    DRFT_TRY(in.status());
    return records;
}

template <SceneRecord Record>
void write(Output& out, std::span<const Record> records) {
    const std::uint32_t version = version_for(records);
    FieldWriter{out, version}(version, records);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DRFT_RECORD_CODEC(Record)                                                                                      \
    template Result<std::span<const Record>> read_records(Bytes, Arena&);                                              \
    template void write(Output&, std::span<const Record>)
// NOLINTEND(bugprone-macro-parentheses)

DRFT_RECORD_CODEC(OriginRecord);
DRFT_RECORD_CODEC(CameraRecord);
DRFT_RECORD_CODEC(PlacementRecord);
DRFT_RECORD_CODEC(RigRecord);
DRFT_RECORD_CODEC(MorphRecord);
DRFT_RECORD_CODEC(ClipRecord);
DRFT_RECORD_CODEC(PhysicsRecord);
DRFT_RECORD_CODEC(ShapeRecord);
DRFT_RECORD_CODEC(NavigationMarks);
DRFT_RECORD_CODEC(LightNodeRecord);
DRFT_RECORD_CODEC(MaterialTable);
DRFT_RECORD_CODEC(VertexRecord);
DRFT_RECORD_CODEC(Ktx2Record);

#undef DRFT_RECORD_CODEC

} // namespace drft::format_detail
