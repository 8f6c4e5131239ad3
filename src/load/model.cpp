#include "load/model.hpp"

#include <drft/load/clip.hpp>

#include <algorithm>
#include <cmath>

namespace drft::load_detail {
namespace {

Mat4 matrix_of(const std::optional<Placement>& placement) {
    const auto [scale, offset] = placement.value_or(Placement{});
    return {{scale, 0, 0, 0, 0, scale, 0, 0, 0, 0, scale, 0, offset.x, offset.y, offset.z, 1}};
}

Part part_from(const Model& model, const Geometry& geometry, const Material& material) {
    Part part = load_detail::part_from(
        geometry, material, [&](std::uint32_t picture, Space space) { return model.images[picture].shown[space]; });
    part.transform = matrix_of(model.placement);
    return part;
}

Aabb widened(const Aabb& box, Vec3 reach) {
    return {box.min - reach, box.max + reach};
}

} // namespace

Model::~Model() {
    for (MeshSlot& mesh : meshes) {
        destroy(mesh.geometry);
        destroy(mesh.instances);
        destroy(mesh.morph_buffer);
    }
    for (Group& group : groups) destroy(group.geometry);
    for (PropBatch& batch : batches) destroy(batch.instances);
    for (ImageSlot& image : images) {
        for (TextureHandle& texture : image.shown) destroy(texture);
        destroy(image.uploading);
    }
    destroy(outline);
    destroy(next_outline);
    destroy(splats.vertices);
}

Status Model::make_room(const ChunkTable& table) {
    if (!meshes.resize(table.manifest().mesh_count) || !images.resize(table.manifest().texture_count))
        return out_of_memory("a file's parts");
    return {};
}

Part Model::part_of(std::uint32_t mesh) const {
    const MeshSlot& slot = meshes[mesh];
    Part part = part_from(*this, slot.geometry, material_of(mesh));
    part.reveal = slot.in_region ? 1 : slot.reveal;

    Vec3 reach;
    // A transform that changed the vertices has left the deltas behind.
    if (slot.morph_buffer && slot.morph.deltas.size() == std::size_t{part.vertex_count} * slot.morph.target_count) {
        part.morphs = slot.morph_buffer;
        part.morph_target_count = slot.morph.target_count;
        const std::span<const float> weights = morph_weights.empty() ? motion.weights(slot.weight_node) : morph_weights;
        part.morph_weights = weights.first(std::min<std::size_t>(weights.size(), slot.morph.target_count));
        for (const float weight : part.morph_weights) reach = max(slot.morph_reach * std::fabs(weight), reach);
        part.bounds = widened(part.bounds, reach);
    }
    if (posed_clip && !slot.joint_bounds.empty()) {
        // The file does not say which skin a mesh has.
        const auto* pose = std::ranges::find_if(
            poses, [&](const Array<Mat4>& joints) { return joints.size() >= slot.joint_bounds.size(); });
        if (pose != poses.end()) {
            part.joints = *pose;
            part.bounds = {};
            for (std::size_t joint = 0; const Aabb& box : slot.joint_bounds)
                part.bounds = merge(part.bounds, transform_bounds(part.joints[joint++], widened(box, reach)));
        }
    }
    if (slot.instances) {
        Copies copies = slot.copies;
        if (part.bounds != slot.geometry.piece.bounds) place(copies, part.bounds);
        add_copies(part, copies, slot.instances);
    } else if (slot.moving_node != none && slot.joint_bounds.empty()) {
        part.transform = part.transform * motion.change(slot.moving_node);
    }
    return part;
}

std::uint32_t Model::reveal_steps() const {
    return static_cast<std::uint32_t>(shown.size()) + (outline.vertices ? 3 : 2);
}

void Model::list_parts() {
    parts.clear();
    const bool replaying = replayed != none && replayed + 1 < reveal_steps();
    if (replaying && replayed == 0) return;
    const auto add_splats = [&] {
        splats.transform = matrix_of(placement);
        if (splats.vertex_count != 0) parts.push_back_reserved(splats);
    };

    if (!finished || replaying) {
        if (outline.vertices) {
            parts.push_back_reserved(part_from(*this, outline, plain_material));
            parts.back().kind = PartKind::outline;
            parts.back().reveal = outline_reveal;
        }
        const std::size_t count = replaying ? replayed - parts.size() : shown.size();
        for (const std::uint32_t mesh : std::span(shown).first(count)) parts.push_back_reserved(part_of(mesh));
        if (!replaying) add_splats();
        return;
    }
    for (const bool blended : {false, true}) {
        if (blended) add_splats();
        for (const Group& group : groups) {
            if (!group.merged) continue;
            Part part = part_from(*this, group.geometry, material_of(group.first));
            part.pieces = group.pieces;
            if (part.blended() == blended) parts.push_back_reserved(part);
        }
        for (const std::uint32_t mesh : shown) {
            if (meshes[mesh].merges() && groups[meshes[mesh].group].merged) continue;
            if (const Part part = part_of(mesh); part.blended() == blended) parts.push_back_reserved(part);
        }
    }
}

void Model::sample_pose() {
    const std::uint32_t number = posed_clip.value_or(none);
    const Clip clip = number < clips.size() ? clips[number] : Clip{};
    float seconds = 0;
    if (clip.duration > 0 && std::isfinite(posed_seconds)) seconds = std::fmod(posed_seconds, clip.duration);
    if (seconds < 0) seconds += clip.duration;
    for (std::size_t skin = 0; posed_clip && skin < poses.size(); ++skin)
        sample_clip(skins[skin], clip, seconds, poses[skin]);
    motion.sample(number, joint_clips, seconds);
    for (const std::uint32_t mesh : shown) move_placements(meshes[mesh]);
}

void Model::move_placements(MeshSlot& slot) {
    const std::span<const std::uint32_t> nodes = slot.placement_nodes;
    if (!slot.instances || nodes.size() != slot.copies.matrices.size()) return;
    if (slot.moved_matrices.empty()) {
        if (std::ranges::none_of(nodes, [&](std::uint32_t node) { return motion.moves(node); })) return;
        // The stored matrices, then room for the moved ones.
        slot.moved_matrices = Array<Mat4>(allocator);
        if (!slot.moved_matrices.resize(2 * nodes.size())) return;
        std::ranges::copy(slot.copies.matrices, slot.moved_matrices.begin());
    }
    const std::span<Mat4> moved = std::span(slot.moved_matrices).last(nodes.size());
    for (std::size_t i = 0; i < nodes.size(); ++i) moved[i] = motion.change(nodes[i]) * slot.moved_matrices[i];
    slot.copies = {moved};
    place(slot.copies, slot.geometry.piece.bounds);
    constexpr std::size_t slice = 2048;
    // A refusal leaves the placements where they were.
    for (std::size_t first = 0; first < moved.size(); first += slice)
        static_cast<void>(
            backend.write_buffer(slot.instances, first * sizeof(Mat4),
                                 std::as_bytes(moved.subspan(first, std::min(slice, moved.size() - first)))));
}

const RegionSlot* Model::find_region(std::uint32_t id) const {
    const RegionSlot* found = std::ranges::lower_bound(regions_by_id, id, {}, &RegionSlot::id);
    return found != regions_by_id.end() && found->id == id ? found : nullptr;
}

RegionLevelState Model::level_state(const RegionLevel& level) const {
    RegionLevelState state = {.error = level.error * placement.value_or(Placement{}).scale, .resident = true};
    for (const std::uint32_t mesh : level.meshes) {
        state.paged |= meshes[mesh].paged;
        state.resident &= meshes[mesh].presence != Presence::awaited;
    }
    return state;
}

void Model::visit_level(const RegionSlot& region, std::size_t level, FunctionRef<void(const Part&)> visit) const {
    const Region& stored = regions[region.index];
    if (level >= stored.levels.size()) return;
    for (const std::uint32_t mesh : stored.levels[level].meshes)
        if (meshes[mesh].presence == Presence::shown) visit(part_of(mesh));
    if (level != 0) return;
    for (const PropBatch& batch : std::span(batches).subspan(region.first_batch, stored.props.size())) {
        if (batch.presence != Presence::shown) continue;
        Part part = part_of(batch.mesh);
        add_copies(part, batch.copies, batch.instances);
        visit(part);
    }
}

void Model::visit_drawn(FunctionRef<void(const Part&)> visit) const {
    for (const Part& part : parts) visit(part);
    for (const RegionSlot& region : regions_by_id) {
        const std::span<const RegionLevel> choices = regions[region.index].levels;
        std::size_t level = 0;
        while (level < choices.size() && !level_state(choices[level]).resident) ++level;
        visit_level(region, level, visit);
    }
}

} // namespace drft::load_detail
