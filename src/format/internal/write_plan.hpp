#pragma once

#include <drft/format/writer.hpp>

#include "format/internal/quantised.hpp"
#include "format/mesh/mesh_links.hpp"

namespace drft::format_detail {

struct MeshPlan {
    /// Of the positions. In the first, a zero has the sign of the first zero; in the second, -0 lies below +0.
    Aabb box, signed_box;
    ArrayPlan* arrays = nullptr; ///< If it is to be quantised.
    bool sound = false;
};

/// All that is decided about an asset before its first byte is written.
struct WritePlan {
    explicit WritePlan(Allocator* allocator) : arena(allocator), links(allocator), light_names(allocator) {}

    /// Applies every rule that the writer has.
    Status make(const Asset& asset, const WriteOptions& options);

    /// If set, it is told on any thread each time that a mesh or a region has been checked.
    FunctionRef<void()> after_check;
    Arena arena;
    MeshLinks links;
    Aabb bounds;
    std::span<MeshPlan> meshes;
    std::span<std::uint32_t> region_starts; ///< The mesh that each region is written before.
    std::span<std::uint32_t> splat_order;   ///< Empty if the records keep their order.
    std::size_t splat_count = 0, splats_a_block = 1;
    Array<std::uint32_t> light_names;
    std::span<const std::string_view> graph_structures;
    std::string_view entities;
    std::span<const ExtensionChunk*> extensions; ///< Sorted by `place_key`, and stably.
};

inline std::uint64_t place_key(ChunkPlace place, std::uint32_t anchor) {
    const bool anchored = place == ChunkPlace::after_region || place == ChunkPlace::after_mesh;
    return static_cast<std::uint64_t>(place) << 32 | (anchored ? anchor : 0);
}

/// For writing a file again to the same bytes: values to store in place of those that the writer would compute.
struct WriteOverrides {
    std::optional<Aabb> bounds = {}; ///< HEAD's.
    bool keep_checksums = false;     ///< xSUM is written as it is given.
};

/// As the public one. `after_chunk` is told, on any thread, each time that a chunk's bytes have been read, so that they
/// can be paged out.
Result<std::uint64_t> write_asset(const Asset& asset, ByteSink& sink, const WriteOptions& options,
                                  FunctionRef<void()> after_chunk, const WriteOverrides& overrides = {});

/// HEAD's bounds, for an asset whose links have been checked.
Result<Aabb> head_bounds(const Asset& asset, const WritePlan& plan);

} // namespace drft::format_detail
