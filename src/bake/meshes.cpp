#include "bake/baking.hpp"
#include "bake/extensions.hpp"
#include "bake/similarity.hpp"
#include "base/internal/try.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

/// What the web engine blends. The rest go in an extension chunk.
constexpr std::size_t max_engine_morph_targets = 8;

Status build_part(Baking& baking, Part& part) {
    DRFT_TRY(place_vertices(baking, part));
    PartMesh& mesh = part.mesh;
    // Faceting trebles a mesh, so one that is to be cut waits for its normals until it has been.
    const bool waits = part.flat && baking.is_cut(part);
    if (part.flat && !waits) shade_flat(mesh);
    weld(mesh, baking.options.tasks);
    if (baking.options.instances && part.placements.empty() && !mesh.deforms()) {
        part.placements = extract_copies(mesh);
        part.placement_nodes.assign(part.placements.size(), part.node);
    }
    if (!waits || !part.placements.empty()) complete_directions(mesh, baking.looks[part.look], baking.options.tasks);
    part.bounds = mesh.bounds();
    if (!is_finite(extent(part.drawn_bounds())) || !all_finite(floats_of(part.placements)))
        return Error(ErrorCode::malformed, "an instance of node %s lies past the range of a float",
                     Quoted(baking.scene.nodes[part.node].name).c_str());
    return {};
}

void simplify_part(Part& part, double error) {
    PartMesh& mesh = part.mesh;
    double largest = 0;
    for (const Mat4& placement : part.drawn_at()) largest = std::max(largest, largest_scale(to_double(placement)));
    // Every edge of a faceted mesh is hard, and would be pinned, so its normals are made again afterwards.
    const bool had_tangents = !mesh.tangents.empty();
    const bool refaces = part.flat && !mesh.normals.empty();
    if (refaces) {
        mesh.normals.clear();
        mesh.tangents.clear();
        weld(mesh);
    }
    simplify(mesh, error / largest);
    if (refaces) {
        shade_flat(mesh);
        weld(mesh);
        if (had_tangents) derive_tangents(mesh);
    }
    part.bounds = mesh.bounds();
}

template <class Value>
std::span<const Value> constant_unless(const Value& value, const Value& absent) {
    return {&value, value == absent ? 0U : 1U};
}

/// Leaves the part with the targets that MORP takes, and describes them all.
MorphRecord split_morphs(Baking& baking, Part& part, std::uint32_t ordinal) {
    const std::vector<SceneMorphTarget>& targets = baking.primitive(part.node, part.primitive).morph_targets;
    MorphRecord record = {.mesh = ordinal, .node = part.node};
    for (std::size_t i = 0; i < targets.size(); ++i)
        record.targets.push_back({baking.rest_weight(part.node, i), targets[i].name});
    if (targets.size() <= max_engine_morph_targets) return record;

    baking.note(SceneNoteKind::warning,
                "a mesh has more than the 8 morph targets that DriftEngine blends; the rest are in the xMOR chunk");
    std::vector<Vec3> first;
    for (std::size_t i = 0; i < part.mesh.morph_deltas.size(); ++i)
        (i % targets.size() < max_engine_morph_targets ? first : record.further_deltas)
            .push_back(part.mesh.morph_deltas[i]);
    part.mesh.morph_deltas = std::move(first);
    return record;
}

} // namespace

Mesh view_of(const PartMesh& mesh, const Look& look) {
    const Material& material = look.material;
    return {.positions = mesh.positions,
            .normals = mesh.normals,
            .colors = mesh.colors.empty() ? std::span(&material.color, 1) : std::span(mesh.colors),
            .emissive = {&look.emissive, 1},
            .specular = constant_unless(material.specular, 0.0F),
            .uvs = mesh.uvs,
            .emissive_color = constant_unless(material.emissive_color, default_emissive_color),
            .roughness = constant_unless(material.roughness, default_roughness),
            .tangents = mesh.tangents,
            .joints = mesh.joints,
            .weights = mesh.weights,
            .channel = mesh.channel,
            .joints2 = mesh.joints2,
            .weights2 = mesh.weights2,
            .indices = mesh.indices};
}

void complete_directions(PartMesh& mesh, const Look& look, Tasks* tasks) {
    if (mesh.normals.empty()) {
        shade_flat(mesh);
        weld(mesh, tasks);
    }
    if (look.material.normal_map >= 0 && mesh.tangents.empty() && !mesh.uvs.empty()) derive_tangents(mesh);
}

Status build_parts(Baking& baking) {
    baking.occurrences = std::vector<Occurrence>();
    return baking.for_each("meshes", baking.parts.size(),
                           [&](std::size_t i) { return build_part(baking, baking.parts[i]); });
}

Status finish_parts(Baking& baking) {
    const double error = baking.options.simplify_error;
    return baking.for_each(error > 0 ? "simplifying" : "ordering", baking.parts.size(), [&](std::size_t i) {
        Part& part = baking.parts[i];
        if (error > 0 && !part.mesh.deforms()) simplify_part(part, error);
        if (baking.is_cut(part)) return Status();
        // Blended triangles are drawn in the order that the artist gave them.
        return baking.looks[part.look].material.blend ? Status() : order_for_drawing(part.mesh, baking.tasks());
    });
}

void describe_parts(Baking& baking) {
    std::vector<AssetMesh> meshes;
    std::vector<Material> materials;
    std::vector<Substance> substances;
    std::vector<InstanceGroup> groups;
    std::vector<PlacementRecord> placements;
    std::vector<MorphRecord> morphs;
    meshes.reserve(baking.parts.size());
    materials.reserve(baking.parts.size());
    BakeReport& report = baking.report;
    for (std::uint32_t ordinal = 0; ordinal < baking.parts.size(); ++ordinal) {
        Part& part = baking.parts[ordinal];
        const Look& look = baking.looks[part.look];
        const PartMesh& mesh = part.mesh;
        if (mesh.morph_count() > 0) morphs.push_back(split_morphs(baking, part, ordinal));
        meshes.push_back({.arrays = view_of(mesh, look),
                          .morph = {static_cast<std::uint32_t>(mesh.morph_count()), mesh.morph_deltas},
                          .quantisation = part.quantisation});
        materials.push_back(look.material);
        if (!look.substance.empty()) substances.push_back({ordinal, look.substance});
        if (!part.placements.empty()) {
            groups.push_back({ordinal, part.placements});
            placements.push_back({ordinal, part.placement_nodes});
        }
        report.triangles += mesh.triangle_count() * part.drawn_at().size();
        report.stored_triangles += mesh.triangle_count();
        report.stored_vertices += mesh.vertex_count();
        report.instances += part.placements.size();
        report.bounds = merge(report.bounds, part.drawn_bounds());
    }
    report.meshes = meshes.size();
    baking.asset.meshes = baking.keep(std::move(meshes));
    baking.asset.materials = baking.keep(std::move(materials));
    baking.asset.substances = baking.keep(std::move(substances));
    baking.asset.instances = baking.keep(std::move(groups));
    add_records(baking, placements);
    add_records(baking, morphs);
}

} // namespace drft::bake_detail
