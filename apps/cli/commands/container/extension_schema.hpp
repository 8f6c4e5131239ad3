#pragma once

#include "commands/container/json_schema.hpp"
#include "format/internal/extension_table.hpp"
#include "format/internal/pbr_names.hpp"

// The keys that make the JSON form lossless: `extensions`, `options` and `storage`.

namespace drft::cli {

using format_detail::CameraRecord;
using format_detail::ClipRecord;
using format_detail::Directory;
using format_detail::MorphRecord;
using format_detail::NavigationMarks;
using format_detail::NavigationPatch;
using format_detail::PhysicsRecord;
using format_detail::RigRecord;
using format_detail::ShapeRecord;

/// An item of `extensions`. The payload is `bytes` if it has them, and otherwise `contents`.
struct Extension {
    ExtensionChunk chunk = {}; ///< Its `parts` are not used.
    std::optional<Bytes> bytes = {};
    format_detail::ExtensionContents contents = {};
};

/// What the writer would not arrive at again from the values. It holds only for the file that was dumped, so pack uses
/// it only if that very file comes out.
struct Storage {
    TileHash hash = {}; ///< XXH64 of the file.
    Aabb bounds = {};   ///< HEAD's, which were measured before quantising.
    /// The LVOL samples that lie in a run of lit ones, although their light was rounded to zero.
    std::span<const std::uint32_t> zero_literals = {};
};

inline TileHash file_hash(Bytes file) {
    const std::uint64_t hash = Xxh64::of(file);
    return {static_cast<std::uint32_t>(hash >> 32), static_cast<std::uint32_t>(hash)};
}

constexpr std::array<std::string_view, 6> names_of(ChunkPlace) {
    return {"afterHead", "afterOutlines", "beforeMeshes", "afterRegion", "afterMesh", "end"};
}
constexpr std::array<std::string_view, 2> names_of(format_detail::Projection) {
    return {"perspective", "orthographic"};
}
constexpr std::array<std::string_view, 4> names_of(format_detail::NodeProperty) {
    return {"translation", "rotation", "scale", "morphWeights"};
}
constexpr std::array<std::string_view, 3> names_of(format_detail::Interpolation) {
    return {"step", "linear", "cubic"};
}
constexpr std::array<std::string_view, 5> names_of(format_detail::Combine) {
    return {"unstated", "multiply", "maximum", "minimum", "average"};
}
constexpr std::array<std::string_view, 4> names_of(format_detail::BodyMotion) {
    return {"fixed", "animated", "kinematic", "dynamic"};
}
constexpr std::array<std::string_view, 8> names_of(format_detail::ShapeKind) {
    return {"sphere", "box", "capsule", "cylinder", "plane", "hull", "mesh", "generated"};
}
constexpr std::array<std::string_view, 3> names_of(Topology) {
    return {"triangles", "lines", "points"};
}
constexpr std::array<std::string_view, 3> names_of(AlphaMode) {
    return {"opaque", "mask", "blend"};
}
constexpr std::array<std::string_view, 3> names_of(MapWrap) {
    return {"repeat", "clamp", "mirror"};
}
constexpr std::array<std::string_view, 2> names_of(MapFilter) {
    return {"linear", "nearest"};
}
constexpr std::array<std::string_view, 3> names_of(MipFilter) {
    return {"linear", "nearest", "none"};
}
constexpr std::array<std::string_view, map_slot_count> names_of(MapSlot) {
    std::array<std::string_view, map_slot_count> names;
    for (std::size_t i = 0; i < names.size(); ++i) names[i] = format_detail::pbr_slots[i].key;
    return names;
}

void describe(auto& io, WriteOptions& options) {
    io.defaulted("quantise", options.quantise);
    io.defaulted("texturesFirst", options.textures_first);
    io.defaulted("splatBlocks", options.splat_blocks);
}

void describe(auto& io, Storage& storage) {
    io.field("hash", storage.hash);
    io.field("bounds", storage.bounds);
    io.field("zeroLiterals", storage.zero_literals);
}

void describe(auto& io, format_detail::OriginRecord& record) {
    io.field("origin", record.origin);
}

void describe(auto& io, CameraRecord& camera) {
    io.field("name", camera.name);
    io.field("node", camera.node);
    io.field("projection", camera.projection);
    io.field("verticalFov", camera.vertical_fov);
    io.field("aspect", camera.aspect);
    io.field("halfSize", camera.half_size);
    io.field("near", camera.near_plane);
    io.field("far", camera.far_plane);
}

void describe(auto& io, format_detail::PlacementRecord& placement) {
    io.field("mesh", placement.mesh);
    io.field("nodes", placement.nodes);
}

void describe(auto& io, RigRecord::Joint& joint) {
    io.field("node", joint.node);
    io.field("translation", joint.translation);
    io.field("rotation", joint.rotation);
    io.field("scale", joint.scale);
}

void describe(auto& io, RigRecord::SkinnedMesh& skinned) {
    io.field("mesh", skinned.mesh);
    io.field("node", skinned.node);
}

void describe(auto& io, RigRecord& rig) {
    io.field("joints", rig.joints);
    io.field("meshes", rig.meshes);
}

void describe(auto& io, MorphRecord::Target& target) {
    io.field("name", target.name);
    io.field("appliedWeight", target.applied_weight);
}

void describe(auto& io, MorphRecord& morph) {
    io.field("mesh", morph.mesh);
    io.field("node", morph.node);
    io.field("targets", morph.targets);
    io.field("furtherDeltas", morph.further_deltas);
    io.field("furtherMask", morph.further_mask);
}

void describe(auto& io, format_detail::NodeTrack& track) {
    io.field("node", track.node);
    io.field("property", track.property);
    io.field("interpolation", track.interpolation);
    io.field("times", track.times);
    io.field("values", track.values);
}

void describe(auto& io, ClipRecord& clip) {
    io.field("name", clip.name);
    io.field("duration", clip.duration);
    io.field("jointClip", clip.joint_clip);
    io.field("tracks", clip.tracks);
}

void describe(auto& io, Directory::Entry& region) {
    io.field("drawnBounds", region.drawn);
    io.field("groundBounds", region.ground);
    io.field("collision", region.collision);
    io.field("navigation", region.navigation);
    io.field("headBytes", region.head_bytes);
    io.field("farError", region.far_error);
    io.field("levels", region.levels);
}

void describe(auto& io, Directory::Level& level) {
    io.field("error", level.error);
    io.field("meshes", level.meshes);
    io.field("shared", level.shared);
}

void describe(auto& io, NavigationPatch::Agent& agent) {
    io.field("radius", agent.radius);
    io.field("height", agent.height);
    io.field("step", agent.step);
    io.field("slope", agent.slope);
}

void describe(auto& io, NavigationPatch::Tile& tile) {
    io.field("bounds", tile.bounds);
    io.field("polygons", tile.polygons);
}

void describe(auto& io, NavigationPatch::Polygon& polygon) {
    io.field("bounds", polygon.bounds);
    io.field("corners", polygon.corners);
    io.field("triangles", polygon.triangles);
}

void describe(auto& io, NavigationPatch::Corner& corner) {
    io.field("position", corner.position);
    io.field("across", corner.across);
}

void describe(auto& io, PhysicsRecord::Material& material) {
    io.field("staticFriction", material.static_friction);
    io.field("friction", material.friction);
    io.field("restitution", material.restitution);
    io.field("frictionRule", material.friction_rule);
    io.field("restitutionRule", material.restitution_rule);
}

void describe(auto& io, PhysicsRecord::System& system) {
    io.field("name", system.name);
}

void describe(auto& io, PhysicsRecord::Collider& collider) {
    io.field("node", collider.node);
    io.field("shape", collider.shape);
    io.field("material", collider.material);
    io.field("layer", collider.layer);
    io.field("mask", collider.mask);
    io.field("trigger", collider.trigger);
    io.field("position", collider.position);
    io.field("rotation", collider.rotation);
}

void describe(auto& io, PhysicsRecord::Body& body) {
    io.field("node", body.node);
    io.field("motion", body.motion);
    io.field("position", body.position);
    io.field("rotation", body.rotation);
    io.field("stated", body.stated);
    io.field("mass", body.mass);
    io.field("centre", body.centre);
    io.field("inertia", body.inertia);
    io.field("inertiaRotation", body.inertia_rotation);
    io.field("linearVelocity", body.linear_velocity);
    io.field("angularVelocity", body.angular_velocity);
    io.field("gravityScale", body.gravity_scale);
    io.field("colliders", body.colliders);
}

void describe(auto& io, PhysicsRecord::Limit& limit) {
    io.field("axes", limit.axes);
    io.field("lower", limit.lower);
    io.field("upper", limit.upper);
    io.field("stiffness", limit.stiffness);
    io.field("damping", limit.damping);
}

void describe(auto& io, PhysicsRecord::Drive& drive) {
    io.field("axis", drive.axis);
    io.field("perMass", drive.per_mass);
    io.field("maxForce", drive.max_force);
    io.field("position", drive.position);
    io.field("speed", drive.speed);
    io.field("stiffness", drive.stiffness);
    io.field("damping", drive.damping);
}

void describe(auto& io, PhysicsRecord::Attachment& side) {
    io.field("node", side.node);
    io.field("body", side.body);
    io.field("position", side.position);
    io.field("rotation", side.rotation);
}

void describe(auto& io, PhysicsRecord::Joint& joint) {
    io.field("a", joint.a);
    io.field("b", joint.b);
    io.field("collides", joint.collides);
    io.field("limits", joint.limits);
    io.field("drives", joint.drives);
}

void describe(auto& io, PhysicsRecord& physics) {
    io.field("materials", physics.materials);
    io.field("systems", physics.systems);
    io.field("bodies", physics.bodies);
    io.field("joints", physics.joints);
}

void describe(auto& io, ShapeRecord::Hull& hull) {
    io.field("radius", hull.radius);
    io.field("points", hull.points);
}

void describe(auto& io, ShapeRecord::Substance& substance) {
    io.field("name", substance.name);
}

void describe(auto& io, ShapeRecord& shape) {
    io.field("kind", shape.kind);
    io.field("size", shape.size);
    io.field("scale", shape.scale);
    io.field("twoSided", shape.two_sided);
    io.field("hulls", shape.hulls);
    io.field("mesh", shape.mesh);
    io.field("substances", shape.substances);
}

void describe(auto& io, NavigationMarks::Area& area) {
    io.field("name", area.name);
    io.field("cost", area.cost);
}

void describe(auto& io, NavigationMarks::Link& link) {
    io.field("name", link.name);
    io.field("from", link.from);
    io.field("to", link.to);
    io.field("area", link.area);
    io.field("oneWay", link.one_way);
}

void describe(auto& io, NavigationMarks::Blocker& blocker) {
    io.field("name", blocker.name);
    io.field("position", blocker.position);
    io.field("rotation", blocker.rotation);
    io.field("halfExtents", blocker.half_extents);
}

void describe(auto& io, NavigationMarks& marks) {
    io.field("areas", marks.areas);
    io.field("links", marks.links);
    io.field("blockers", marks.blockers);
}

void describe(auto& io, format_detail::LightNodeRecord& link) {
    io.field("light", link.light);
    io.field("node", link.node);
}

void describe(auto& io, MapTransform& transform) {
    io.defaulted("offset", transform.offset);
    io.defaulted("rotation", transform.rotation);
    io.defaulted("scale", transform.scale);
}

void describe(auto& io, PbrMap& map) {
    io.field("slot", map.slot);
    io.field("texture", map.texture);
    io.defaulted("uvSet", map.uv_set);
    io.defaulted("wrapU", map.sampler.wrap_u);
    io.defaulted("wrapV", map.sampler.wrap_v);
    io.defaulted("magnify", map.sampler.magnify);
    io.defaulted("minify", map.sampler.minify);
    io.defaulted("mip", map.sampler.mip);
    describe(io, map.transform);
}

void describe(auto& io, VariantMaterial& choice) {
    io.field("variant", choice.variant);
    io.field("material", choice.material);
}

void describe(auto& io, PbrMaterial& material) {
    io.field("name", material.name);
    io.defaulted("flags", material.flags);
    io.defaulted("topology", material.topology);
    io.defaulted("alpha", material.alpha);
    io.defaulted("alphaCutoff", material.alpha_cutoff);
    io.defaulted("baseColor", material.base_color);
    io.defaulted("metallic", material.metallic);
    io.defaulted("roughness", material.roughness);
    io.defaulted("emissive", material.emissive);
    io.defaulted("normalScale", material.normal_scale);
    io.defaulted("occlusionStrength", material.occlusion_strength);
    io.defaulted("transmission", material.transmission);
    io.defaulted("diffuseTransmission", material.diffuse_transmission);
    for (const auto& factor : format_detail::pbr_numbers) io.defaulted(factor.key, material.extensions.*factor.member);
    for (const auto& factor : format_detail::pbr_colors) io.defaulted(factor.key, material.extensions.*factor.member);
    io.defaulted("storedTransform", material.stored_transform);
    io.field("maps", material.maps);
    io.field("variants", material.variants);
}

void describe(auto& io, format_detail::MaterialTable::Variant& variant) {
    io.field("name", variant.name);
}

void describe(auto& io, format_detail::MaterialTable& table) {
    io.field("materials", table.materials);
    io.field("ofMesh", table.of_mesh);
    io.field("variants", table.variants);
}

void describe(auto& io, format_detail::VertexRecord& record) {
    io.field("mesh", record.mesh);
    io.field("vertexCount", record.vertex_count);
    io.field("secondUvs", record.second_uvs);
    io.field("packedUvs", record.packed_uvs);
    io.defaulted("uvOrigin", record.uv_origin);
    io.defaulted("uvStep", record.uv_step);
    io.defaulted("targetCount", record.target_count);
    io.field("normalDeltas", record.normal_deltas);
    io.field("normalMask", record.normal_mask);
}

void describe(auto& io, format_detail::Ktx2Record& record) {
    io.field("texture", record.texture);
    io.field("file", record.file);
}

// A chunk's contents lie beside its code and place.

void describe_contents(auto&, std::monostate) {}
void describe_contents(auto& io, std::span<const format_detail::OriginRecord>& origins) {
    io.field("origins", origins);
}
void describe_contents(auto& io, std::span<const CameraRecord>& cameras) {
    io.field("cameras", cameras);
}
void describe_contents(auto& io, std::span<const format_detail::PlacementRecord>& placements) {
    io.field("placements", placements);
}
void describe_contents(auto& io, std::span<const RigRecord>& rigs) {
    io.field("rigs", rigs);
}
void describe_contents(auto& io, std::span<const MorphRecord>& morphs) {
    io.field("morphs", morphs);
}
void describe_contents(auto& io, std::span<const ClipRecord>& clips) {
    io.field("clips", clips);
}
void describe_contents(auto& io, std::span<const PhysicsRecord>& physics) {
    io.field("physics", physics);
}
void describe_contents(auto& io, std::span<const ShapeRecord>& shapes) {
    io.field("shapes", shapes);
}
void describe_contents(auto& io, std::span<const NavigationMarks>& marks) {
    io.field("marks", marks);
}
void describe_contents(auto& io, std::span<const format_detail::MaterialTable>& tables) {
    io.field("tables", tables);
}
void describe_contents(auto& io, std::span<const format_detail::VertexRecord>& vertices) {
    io.field("vertices", vertices);
}
void describe_contents(auto& io, std::span<const format_detail::LightNodeRecord>& links) {
    io.field("lightNodes", links);
}
void describe_contents(auto& io, std::span<const format_detail::Ktx2Record>& files) {
    io.field("files", files);
}
void describe_contents(auto& io, format_detail::MovingLights& moving) {
    io.field("movingLights", moving.count);
}

void describe_contents(auto& io, Directory& directory) {
    io.field("looseMeshes", directory.loose_meshes);
    io.field("farBytes", directory.far_bytes);
    io.field("regions", directory.regions);
    io.field("levels", directory.levels);
    io.field("shared", directory.shared);
    io.field("meshBytes", directory.mesh_bytes);
    io.field("textureBytes", directory.texture_bytes);
    io.field("materials", directory.materials);
    io.field("regionPrototypes", directory.region_prototypes);
    io.field("prototypes", directory.prototypes);
}

void describe_contents(auto& io, format_detail::FarView& view) {
    io.field("regions", view.regions);
    io.field("words", view.words);
}

void describe_contents(auto& io, NavigationPatch& patch) {
    io.field("agent", patch.agent);
    io.field("tiles", patch.tiles);
    io.field("polygons", patch.polygons);
    io.field("corners", patch.corners);
    io.field("triangles", patch.triangles);
    io.field("points", patch.points);
    io.field("areas", patch.areas);
}

void describe(auto& io, Extension& extension) {
    ExtensionChunk& chunk = extension.chunk;
    io.field("code", chunk.code);
    io.defaulted("place", chunk.place);
    io.defaulted("anchor", chunk.anchor);
    io.defaulted("alignment", chunk.alignment);
    io.defaulted("required", chunk.required);
    io.field("bytes", extension.bytes);
    if (extension.bytes) return;
    if (io.packing) extension.contents = format_detail::empty_extension(chunk.code);
    std::visit([&](auto& contents) { describe_contents(io, contents); }, extension.contents);
}

} // namespace drft::cli
