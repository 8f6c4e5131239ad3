#pragma once

#include <drft/load/loader.hpp>

#include "load/geometry.hpp"
#include "load/node_motion.hpp"

namespace drft::load_detail {

inline constexpr std::uint32_t none = UINT32_MAX;

enum class Presence : std::uint8_t { awaited, shown, left_out };

/// All that is known of one mesh ordinal.
struct MeshSlot {
    Presence presence = Presence::awaited;
    bool arrived = false, in_region = false;
    float reveal = 0;
    Geometry geometry = {};

    Copies copies = {};
    BufferHandle instances = {};
    MorphTargets morph = {};
    BufferHandle morph_buffer = {};
    Vec3 morph_reach = {};
    Array<Aabb> joint_bounds = {};

    /// The nodes that clips drive it by: one that moves it, one for its weights, or one for each placement.
    std::uint32_t moving_node = none, weight_node = none;
    std::span<const std::uint32_t> placement_nodes = {};
    Array<Mat4> moved_matrices = {};

    /// Its indices were uploaded counting from `first_vertex`, its place in the group, so that merging is a copy.
    std::uint32_t group = none, next_in_group = none, first_vertex = 0;

    bool paged = false, wanted = false, queued = false;
    Assembly assembly = {};

    /// A morph, a clip or a region may have claimed it since it joined its group.
    bool merges() const {
        return group != none && presence == Presence::shown && !in_region && !morph_buffer && moving_node == none;
    }
};

/// Meshes that one draw can show.
struct Group {
    std::uint32_t first = none, last = none;
    Geometry geometry = {};
    Array<PartPiece> pieces = {};
    bool merged = false;
};

struct ImageSlot {
    PictureUse use = {};
    bool named = false;
    Array<char> name = {};
    TextureHandle shown[space_count] = {};
    TextureHandle uploading = {};
};

struct PropBatch {
    std::uint32_t mesh = 0;
    Presence presence = Presence::awaited;
    Copies copies = {};
    BufferHandle instances = {};
};

struct RegionSlot {
    std::uint32_t id = 0, index = 0, first_batch = 0;
};

/// What has arrived of a file, and the back end's objects for it, which it owns.
struct Model {
    Model(DrawBackend& drawn_by, Allocator* memory) : backend(drawn_by), allocator(memory) {}
    Model(const Model&) = delete;
    ~Model();

    /// Sizes `meshes` and `images`, on a worker: nothing else touches them until the table has been seen.
    Status make_room(const ChunkTable& table);
    template <class Held>
    void destroy(Held& held) {
        load_detail::destroy(backend, held);
    }

    const Material& material_of(std::uint32_t mesh) const {
        return mesh < materials.size() ? materials[mesh] : plain_material;
    }
    /// The contents of the kept chunk that holds a T, or null.
    template <class T>
    const T* single() const {
        for (const Chunk& chunk : singles)
            if (const T* contents = chunk.get<T>()) return contents;
        return nullptr;
    }
    template <class T>
    std::span<const T> list() const {
        const auto* items = single<std::span<const T>>();
        return items != nullptr ? *items : std::span<const T>();
    }

    const RegionSlot* find_region(std::uint32_t id) const;
    RegionLevelState level_state(const RegionLevel& level) const;
    void visit_level(const RegionSlot& region, std::size_t level, FunctionRef<void(const Part&)> visit) const;
    /// The parts, then each region's finest resident level.
    void visit_drawn(FunctionRef<void(const Part&)> visit) const;

    Part part_of(std::uint32_t mesh) const;
    std::uint32_t reveal_steps() const;
    void list_parts();
    void sample_pose();
    /// Puts a shown mesh's placements where the sampled pose has them.
    void move_placements(MeshSlot& slot);

    DrawBackend& backend;
    Allocator* allocator;

    Array<Chunk> singles{allocator}; ///< Of the kinds that a file has one of at most.
    Array<Chunk> kept{allocator};
    Array<Material> materials{allocator};
    Array<Skin> skins{allocator};
    Array<Clip> clips{allocator};
    Array<DecodeProgram> decode_programs{allocator};
    Array<Bytes> levels{allocator};
    Bytes moving_lights; ///< The payload of xLIT.
    Array<Region> regions{allocator};
    Array<RegionSlot> regions_by_id{allocator};
    Array<PropBatch> batches{allocator};

    Aabb bounds;
    std::optional<Placement> placement;
    Array<MeshSlot> meshes{allocator};
    Array<std::uint32_t> shown{allocator}; ///< Ordinals outside regions, in the order in which they appeared.
    Array<ImageSlot> images{allocator};
    Array<Group> groups{allocator};

    Geometry outline, next_outline;
    float outline_reveal = 0;
    Part splats = {.kind = PartKind::splats, .material = &plain_material};

    std::optional<std::uint32_t> posed_clip;
    float posed_seconds = 0;
    Array<Array<Mat4>> poses{allocator}; ///< One for each skin.
    std::uint32_t joint_clips = 0;       ///< The first of `clips`; those of nodes alone follow.
    NodeMotion motion{allocator};
    Array<float> morph_weights{allocator};

    bool finished = false; ///< Groups stand for their members, and the outline is gone.
    std::uint32_t replayed = none;
    Array<Part> parts{allocator};
};

} // namespace drft::load_detail
