#include <drft/world/file_collision.hpp>

#include "base/try.hpp"

namespace drft {
namespace {

Error no_room() {
    return out_of_memory("a file's collision");
}

template <class T>
Status keep(Result<T> made, const ChunkEntry& entry, Array<T>& list) {
    if (!made) return made.error().within("%.4s chunk at byte %u", entry.code.letters, entry.offset);
    if (!list.push_back(std::move(*made))) return no_room();
    return {};
}

} // namespace

Result<FileCollision> FileCollision::open(const LazyFile& file, Allocator* allocator) {
    constexpr FourCc stored_mesh = "xCOL", region_code = "REGN", hulls_code = "COLL";
    const bool has_stored_mesh = file.table().count(stored_mesh) != 0;
    FileCollision collision(allocator);
    for (const ChunkEntry& entry : file.table().entries()) {
        if (entry.code == stored_mesh) {
            DRFT_TRY(keep(TriangleMesh::open(file.payload(entry), allocator), entry, collision.meshes_));
        } else if (entry.code == region_code && !has_stored_mesh) {
            DRFT_TRY_ASSIGN(const Chunk chunk, file.read(entry));
            const Region& region = *chunk.get<Region>();
            if (region.collision_indices.empty()) continue;
            DRFT_TRY(keep(
                TriangleMesh::build(region.collision_positions, region.collision_indices, {.allocator = allocator}),
                entry, collision.meshes_));
        } else if (entry.code == hulls_code) {
            DRFT_TRY_ASSIGN(const Chunk chunk, file.read(entry));
            for (const HullPoints& hull : *chunk.get<std::span<const HullPoints>>())
                DRFT_TRY(keep(ConvexShape::hull(hull.points, 0, allocator), entry, collision.hulls_));
        }
    }

    if (!collision.colliders_.reserve(collision.meshes_.size() + collision.hulls_.size())) return no_room();
    for (const TriangleMesh& mesh : collision.meshes_) collision.colliders_.push_back_reserved(Collider(Surface(mesh)));
    for (const ConvexShape& hull : collision.hulls_) collision.colliders_.push_back_reserved(hull);
    return collision;
}

} // namespace drft
