// From the resident set to the parts that a back end draws.

#include "anim/internal/deformed_bounds.hpp"
#include "load/residency/resident_set.hpp"

#include <algorithm>

namespace drft::load_detail {
namespace {

/// The far view's colors are in its vertices. It has sheets that are seen from both sides in the source.
constexpr Material far_material = {.color = {1, 1, 1}, .double_sided = true};
constexpr PbrMaterial outline_pbr = {.metallic = 0, .roughness = 0.8F};
constexpr PbrMaterial far_pbr = {.flags = PbrMaterial::double_sided, .metallic = 0, .roughness = 0.8F};

void set_instances(Part& part, const Instances& instances) {
    part.instances = instances.buffer;
    part.instance_matrices = instances.matrices;
    part.mirrored_instances = instances.mirrored;
    part.bounds = instances.bounds;
}

} // namespace

Part ResidentSet::part_from(const Geometry& geometry, const Material& material) const {
    const auto texture = [&](std::int32_t image, ColorSpace space) {
        return image < 0 ? TextureHandle{} : images[static_cast<std::size_t>(image)].textures[space];
    };
    return {.transform = transform,
            .bounds = geometry.submesh.bounds,
            .vertices = geometry.vertices,
            .vertex_count = geometry.vertex_count,
            .attributes = geometry.attributes,
            .indices = geometry.indices,
            .first_index = geometry.submesh.first_index,
            .index_count = geometry.submesh.index_count,
            .base_vertex = geometry.base_vertex,
            .pieces = {&geometry.submesh, 1},
            .material = &material,
            .albedo = texture(material.albedo, srgb_space),
            .normal_map = texture(material.normal_map, linear_space),
            .orm_map = texture(material.orm_map, linear_space),
            .emissive_map = texture(material.emissive_map, srgb_space),
            .images = images,
            .second_uvs = geometry.second_uvs};
}

/// With those of that mesh.
Part ResidentSet::part_with_materials(const Geometry& geometry, std::uint32_t ordinal) const {
    Part part = part_from(geometry, scene.material_of(ordinal));
    part.pbr = scene.pbr_of(ordinal, variant);
    if (const Topology topology = scene.pbr.topology_of(ordinal); topology != Topology::triangles)
        part.kind = topology == Topology::lines ? PartKind::lines : PartKind::points;
    return part;
}

/// The outline or the far view, which is shaded as the meshes that it stands for are.
Part ResidentSet::stand_in(const Geometry& geometry, bool double_sided) const {
    Part part = part_from(geometry, double_sided ? far_material : default_material);
    if (scene.pbr.of(0) != nullptr) part.pbr = double_sided ? &far_pbr : &outline_pbr;
    return part;
}

/// Of a resident mesh with geometry of its own, in the animator's pose.
Part ResidentSet::part_of(std::uint32_t ordinal) const {
    const MeshEntry& entry = mesh(ordinal);
    const DeviceMesh& device = entry.device;
    const anim_detail::Animator& animator = scene.animator;
    Part part = part_with_materials(device.geometry, ordinal);
    part.reveal = entry.in_region ? 1 : entry.reveal;

    Vec3 margin;
    const std::uint32_t target_count = entry.morph.target_count;
    // A hook that changed the vertices has left the deltas behind.
    if (entry.morph.buffer && entry.morph.vertex_count == part.vertex_count) {
        const std::span<const float> weights = animator.morph_weights(ordinal);
        part.morphs = entry.morph.buffer;
        if (device.normal_target_count == target_count) part.morph_normals = device.morph_normals;
        part.morph_target_count = target_count;
        part.morph_weights = weights.first(std::min<std::size_t>(weights.size(), target_count));
        margin = anim_detail::morph_margin(entry.morph.reach, part.morph_weights);
        part.bounds = {part.bounds.min - margin, part.bounds.max + margin};
    }
    if (!device.joint_bounds.empty()) {
        part.joints = animator.palette(device.joint_bounds.size());
        if (!part.joints.empty()) part.bounds = anim_detail::skinned_bounds(device.joint_bounds, margin, part.joints);
    }
    if (device.instances.buffer) {
        Instances instances = device.instances;
        if (part.bounds != device.geometry.submesh.bounds) instances.measure(part.bounds);
        set_instances(part, instances);
    } else if (const anim_detail::MeshBinding binding = animator.binding(ordinal);
               binding.moves() && device.joint_bounds.empty()) {
        part.transform = part.transform * animator.nodes().delta(binding.moving_node);
    }
    return part;
}

std::uint32_t ResidentSet::reveal_steps() const {
    return static_cast<std::uint32_t>(loose.size()) + (outline.vertices ? 3 : 2);
}

void ResidentSet::list_parts() {
    parts.clear();
    parts_are_stale = false;
    const bool replaying = replayed_step != none && replayed_step + 1 < reveal_steps();
    if (replaying && replayed_step == 0) return;
    const auto add_splats = [&] {
        splats.transform = transform;
        if (splats.vertex_count != 0) parts.push_back_reserved(splats);
    };

    if (!merged || replaying) {
        if (outline.vertices) {
            parts.push_back_reserved(stand_in(outline, false));
            parts.back().kind = PartKind::outline;
            parts.back().reveal = outline_reveal;
        }
        const std::size_t count = replaying ? replayed_step - parts.size() : loose.size();
        for (const std::uint32_t ordinal : std::span(loose).first(count)) parts.push_back_reserved(part_of(ordinal));
        if (!replaying) add_splats();
        return;
    }
    for (const bool blended : {false, true}) {
        if (blended) add_splats();
        for (const MergeGroup& group : groups) {
            if (!group.merged) continue;
            Part part = part_with_materials(group.geometry, group.first);
            part.pieces = group.submeshes;
            if (part.blended() == blended) parts.push_back_reserved(part);
        }
        for (const std::uint32_t ordinal : loose) {
            if (merges(ordinal) && groups[mesh(ordinal).group].merged) continue;
            if (const Part part = part_of(ordinal); part.blended() == blended) parts.push_back_reserved(part);
        }
    }
}

void ResidentSet::visit_instances(std::uint32_t prototype, const Instances& instances,
                                  FunctionRef<void(const Part&)> visit) const {
    const MeshEntry* entry = find_mesh(prototype);
    if (entry == nullptr || !entry->device.geometry.vertices) return;
    Part part = part_of(prototype);
    set_instances(part, instances);
    visit(part);
}

void ResidentSet::visit_level(const RegionEntry& region, std::span<const std::uint32_t> meshes, bool with_props,
                              FunctionRef<void(const Part&)> visit) const {
    for (const std::uint32_t ordinal : meshes) {
        const MeshEntry* entry = find_mesh(ordinal);
        if (entry == nullptr || entry->state != EntryState::resident) continue;
        if (entry->device.prototype == none)
            visit(part_of(ordinal));
        else
            visit_instances(entry->device.prototype, entry->device.instances, visit);
    }
    if (!with_props) return;
    for (const PropBatch& batch : region.props)
        if (batch.state == EntryState::resident) visit_instances(batch.mesh, batch.instances, visit);
}

/// One part for each run of regions that show no level.
void ResidentSet::visit_far_view(FunctionRef<void(const Part&)> visit) const {
    if (far_view.regions.empty()) return;
    for (std::size_t first = 0, end = 0; first < regions.size(); first = ++end) {
        if (regions[first].level != none) continue;
        Part part = stand_in(far_view.geometry, true);
        part.first_index = far_view.regions[first].first_index;
        part.index_count = 0;
        part.bounds = {};
        for (; end < regions.size() && regions[end].level == none; ++end) {
            part.index_count += far_view.regions[end].index_count;
            part.bounds = merge(part.bounds, far_view.regions[end].bounds);
        }
        part.pieces = std::span(far_view.regions).subspan(first, end - first);
        if (part.index_count != 0) visit(part);
    }
}

void ResidentSet::visit_drawn(FunctionRef<void(const Part&)> visit) const {
    visit_far_view(visit);
    for (const Part& part : parts) visit(part);
    for (const RegionEntry& region : regions)
        if (region.level != none) visit_level(region, region.meshes, region.level == 0, visit);
}

std::uint32_t ResidentSet::draw() const {
    std::uint32_t count = 0;
    for (const bool blended : {false, true}) {
        visit_drawn([&](const Part& part) {
            if (part.blended() != blended) return;
            backend->draw(part);
            ++count;
        });
    }
    return count;
}

} // namespace drft::load_detail
