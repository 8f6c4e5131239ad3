#include "load/residency/resident_set.hpp"

#include "base/internal/try.hpp"

#include <algorithm>

namespace drft::load_detail {

ResidentSet::~ResidentSet() {
    if (backend == nullptr) return;
    for (std::uint32_t ordinal = 0; ordinal < meshes_.size(); ++ordinal) free_mesh(ordinal);
    for (MergeGroup& group : groups) destroy(*backend, group.geometry);
    for (RegionEntry& region : regions) remove_props(region);
    for (ImageTextures& image : images)
        for (TextureHandle& texture : image.textures) destroy(*backend, texture);
    destroy(*backend, outline);
    destroy(*backend, far_view.geometry);
    destroy(*backend, splats.vertices);
}

Status ResidentSet::reserve(const Manifest& manifest, bool all_meshes) {
    if (!meshes_.resize(manifest.mesh_count) || !images.resize(manifest.texture_count) ||
        !mesh_block_.resize(all_meshes ? manifest.mesh_count : 0))
        return out_of_memory("a file's parts");
    for (std::size_t i = 0; i < mesh_block_.size(); ++i) meshes_[i] = &mesh_block_[i];
    return {};
}

Status ResidentSet::reserve_parts(std::size_t count) {
    // The outline and the splats are parts too.
    if (!parts.reserve_more(std::max(loose.size() + count + 2, parts.size()) - parts.size()) ||
        !loose.reserve_more(count))
        return out_of_memory("a file's parts");
    return {};
}

Status ResidentSet::add_mesh(std::uint32_t ordinal, DeviceMesh& device, bool in_region) {
    MeshEntry*& entry = meshes_[ordinal];
    if (entry != nullptr && entry->state != EntryState::absent)
        return Error(ErrorCode::malformed, "the directory has two uses for mesh %u", ordinal);
    if (!in_region) DRFT_TRY(reserve_parts(1));
    if (entry == nullptr) {
        void* memory = allocator_or_default(allocator).allocate(sizeof(MeshEntry), alignof(MeshEntry));
        if (memory == nullptr) return out_of_memory("a mesh");
        entry = new (memory) MeshEntry;
    }
    const bool draws = device.geometry.vertices || device.instances.buffer;
    entry->state = draws ? EntryState::resident : EntryState::skipped;
    entry->in_region |= in_region;
    entry->device = std::exchange(device, {});
    if (draws && !entry->in_region) {
        loose.push_back_reserved(ordinal);
        pose_instances(ordinal);
        parts_are_stale = true;
    }
    return {};
}

void ResidentSet::free_mesh(std::uint32_t ordinal) {
    MeshEntry* entry = meshes_[ordinal];
    if (entry == nullptr) return;
    destroy(*backend, entry->device);
    destroy(*backend, entry->morph.buffer);
    entry->state = EntryState::absent;
    if (!mesh_block_.empty()) return;
    entry->~MeshEntry();
    allocator_or_default(allocator).deallocate(entry, sizeof(MeshEntry), alignof(MeshEntry));
    meshes_[ordinal] = nullptr;
}

void ResidentSet::remove_meshes(IndexRange ordinals) {
    bool any_is_loose = false;
    for (std::uint32_t ordinal = ordinals.first; ordinal < ordinals.first + ordinals.count; ++ordinal) {
        any_is_loose |= !mesh(ordinal).in_region;
        free_mesh(ordinal);
    }
    if (!any_is_loose) return;
    const auto is_gone = [&](std::uint32_t ordinal) { return ordinal - ordinals.first < ordinals.count; };
    loose.truncate(loose.size() - std::ranges::remove_if(loose, is_gone).size());
    parts_are_stale = true;
}

void ResidentSet::set_texture(std::uint32_t image, ColorSpace space, TextureHandle texture) {
    destroy(*backend, images[image].textures[space]);
    images[image].textures[space] = texture;
    parts_are_stale = true;
}

RegionEntry* ResidentSet::find_region(std::uint32_t id) {
    RegionEntry* found = std::ranges::lower_bound(regions, id, {}, &RegionEntry::id);
    return found != regions.end() && found->id == id ? found : nullptr;
}

Status ResidentSet::add_props(RegionEntry& region, std::span<const InstanceGroup> instance_groups) const {
    region.props = Array<PropBatch>(allocator);
    if (!region.props.reserve(instance_groups.size())) return out_of_memory("a region");
    for (const InstanceGroup& group : instance_groups) region.props.push_back_reserved({.mesh = group.mesh});
    return {};
}

void ResidentSet::remove_props(RegionEntry& region) const {
    for (PropBatch& batch : region.props) destroy(*backend, batch.instances.buffer);
    region.props = {};
    region.head = nullptr;
}

bool ResidentSet::merges(std::uint32_t ordinal) const {
    const MeshEntry& entry = mesh(ordinal);
    return entry.group != none && entry.state == EntryState::resident && !entry.in_region && !entry.morph.buffer &&
           !scene.animator.binding(ordinal).moves();
}

void ResidentSet::pose() {
    if (!scene.animator.evaluate()) return;
    scene.pose_lights();
    for (const std::uint32_t ordinal : loose) pose_instances(ordinal);
    parts_are_stale = true;
}

/// Moves a mesh's instances with their nodes, in the back end's buffer too.
void ResidentSet::pose_instances(std::uint32_t ordinal) {
    MeshEntry& entry = mesh(ordinal);
    Instances& instances = entry.device.instances;
    const anim_detail::NodeAnimation& animation = scene.animator.nodes();
    const std::span<const std::uint32_t> nodes = scene.animator.binding(ordinal).instance_nodes;
    if (!instances.buffer || nodes.size() != instances.matrices.size()) return;
    Array<Mat4>& own = entry.device.own_matrices;
    if (own.size() != 2 * nodes.size()) {
        if (std::ranges::none_of(nodes, [&](std::uint32_t node) { return animation.moves(node); })) return;
        Array<Mat4> both(allocator);
        if (!both.resize(2 * nodes.size())) return;
        std::ranges::copy(instances.matrices, both.begin());
        own = std::move(both);
    }
    const std::span<Mat4> moved = std::span(own).last(nodes.size());
    for (std::size_t i = 0; i < nodes.size(); ++i) moved[i] = animation.delta(nodes[i]) * own[i];
    instances.matrices = moved;
    instances.measure(entry.device.geometry.submesh.bounds);
    constexpr std::size_t slice = 2048;
    // A refusal leaves the instances where they were.
    for (std::size_t first = 0; first < moved.size(); first += slice)
        static_cast<void>(
            backend->write_buffer(instances.buffer, first * sizeof(Mat4),
                                  std::as_bytes(moved.subspan(first, std::min(slice, moved.size() - first)))));
}

} // namespace drft::load_detail
