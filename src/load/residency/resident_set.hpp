#pragma once

#include "load/residency/scene_data.hpp"
#include "load/upload/device_objects.hpp"

namespace drft::load_detail {

using format_detail::IndexRange;

enum class EntryState : std::uint8_t {
    absent,
    resident,
    skipped, ///< It came, but was taken by a hook, has nothing to draw, or failed.
};

struct MeshEntry {
    EntryState state = EntryState::absent;
    bool in_region = false; ///< It is drawn only through a region.
    float reveal = 1;
    DeviceMesh device = {};
    DeviceMorph morph = {};
    /// Its indices were uploaded counting from `first_vertex`, its place in the group, so that merging is a copy.
    std::uint32_t group = none, next_in_group = none, first_vertex = 0;
};

/// Meshes that one draw can show.
struct MergeGroup {
    std::uint32_t first = none, last = none;
    Geometry geometry = {};
    Array<PartPiece> submeshes = {};
    bool merged = false;
};

/// The instances of one mesh among a region's props.
struct PropBatch {
    std::uint32_t mesh = 0;
    EntryState state = EntryState::absent;
    Instances instances = {};
};

struct RegionEntry {
    std::uint32_t id = 0;
    std::uint32_t index = 0; ///< In the policy's own list.
    /// The level that the policy has chosen to draw, and its meshes. With none, its part of the far view is drawn.
    std::uint32_t level = none;
    std::span<const std::uint32_t> meshes = {};
    Array<PropBatch> props = {};  ///< Drawn with level 0.
    const Region* head = nullptr; ///< While a resource holds it.
};

/// All of a file that is ready to be drawn, by ordinal, and the walk that draws it. It owns the back end's objects. It
/// does not know which policy fills it, so whatever it can hold, pose or draw, it does for a loader and a pager alike.
/// Only the frame's thread changes it.
class ResidentSet {
public:
    /// Without a back end it stays empty.
    ResidentSet(DrawBackend* drawn_by, Allocator* memory) : backend(drawn_by), allocator(memory) {}
    ResidentSet(const ResidentSet&) = delete;
    ~ResidentSet();

    // resident_set.cpp: what it holds.

    /// Sizes the tables of meshes and images, which the draw walk leaves alone until there is something in them, so a
    /// worker may call it. With `all_meshes` every entry is made now, in one block, and stays.
    Status reserve(const Manifest& manifest, bool all_meshes);
    /// Makes room in the draw list for that many more meshes outside regions.
    Status reserve_parts(std::size_t count);

    std::size_t mesh_count() const { return meshes_.size(); }
    /// Null for one that has no entry.
    MeshEntry* find_mesh(std::uint32_t ordinal) const { return ordinal < meshes_.size() ? meshes_[ordinal] : nullptr; }
    MeshEntry& mesh(std::uint32_t ordinal) const { return *meshes_[ordinal]; }
    /// Takes over the device objects, unless it fails.
    Status add_mesh(std::uint32_t ordinal, DeviceMesh& device, bool in_region);
    void remove_meshes(IndexRange ordinals);

    /// Replaces any texture that is there, which with none removes it.
    void set_texture(std::uint32_t image, ColorSpace space, TextureHandle texture);

    RegionEntry* find_region(std::uint32_t id);
    /// Gives the region a batch, still absent, for each group.
    Status add_props(RegionEntry& region, std::span<const InstanceGroup> groups) const;
    void remove_props(RegionEntry& region) const;

    /// Whether a mesh is drawn with its group. A morph, a clip or a region may have claimed it since it joined.
    bool merges(std::uint32_t ordinal) const;
    /// Brings all up to date with the animator.
    void pose();

    // draw_walk.cpp: how it is drawn.

    /// Rebuilds `parts`.
    void list_parts();
    std::uint32_t reveal_steps() const;
    /// The resident ones of those meshes and, if asked, of the region's props.
    void visit_level(const RegionEntry& region, std::span<const std::uint32_t> meshes, bool with_props,
                     FunctionRef<void(const Part&)> visit) const;
    /// The far view, `parts`, and then each region's level.
    void visit_drawn(FunctionRef<void(const Part&)> visit) const;
    /// Submits those, solid before blended, and counts them.
    std::uint32_t draw() const;

    DrawBackend* backend;
    Allocator* allocator;

    SceneData scene{allocator};
    Array<ImageTextures> images{allocator}; ///< The textures of each are by `ColorSpace`.
    Array<RegionEntry> regions{allocator};  ///< By ascending id.
    Array<std::uint32_t> loose{allocator};  ///< The resident meshes outside regions, in the order of their arrival.
    Array<MergeGroup> groups{allocator};
    Geometry outline;
    DeviceFarView far_view;
    Part splats = {.kind = PartKind::splats, .material = &default_material};
    std::uint64_t splat_capacity = 0; ///< Bytes of their buffer.

    Mat4 transform; ///< Of every part.
    float outline_reveal = 0;
    bool merged = false; ///< Groups stand for their members, and the outline is hidden.
    std::uint32_t replayed_step = none;
    std::optional<std::uint32_t> variant;

    /// The draw list of all that is outside regions. Rebuild it, before the next walk, whenever `parts_are_stale`.
    Array<Part> parts{allocator};
    bool parts_are_stale = false;

private:
    void free_mesh(std::uint32_t ordinal);
    void pose_instances(std::uint32_t ordinal);
    Part part_from(const Geometry& geometry, const Material& material) const;
    Part part_with_materials(const Geometry& geometry, std::uint32_t ordinal) const;
    Part stand_in(const Geometry& geometry, bool double_sided) const;
    Part part_of(std::uint32_t ordinal) const;
    void visit_instances(std::uint32_t prototype, const Instances& instances,
                         FunctionRef<void(const Part&)> visit) const;
    void visit_far_view(FunctionRef<void(const Part&)> visit) const;

    /// Each entry lies in `mesh_block_` or, if that is empty, in an allocation of its own.
    Array<MeshEntry*> meshes_{allocator};
    Array<MeshEntry> mesh_block_{allocator};
};

} // namespace drft::load_detail
