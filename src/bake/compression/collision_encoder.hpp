#pragma once

#include "bake/compression/bit_writer.hpp"
#include "bake/compression/drawn_copies.hpp"
#include "format/internal/collision_rows.hpp"

namespace drft::bake_detail {

/// For each triangle of a mesh, the one that stands for it once it has been compressed, if any. The corner k of that
/// one is the corner k + `rotation` of this.
using StandIns = std::vector<std::optional<TriangleMatch>>;

/// Ends a section that has instances. `stand_ins` is by prototype. Returns the size that this adds to its payload.
std::uint64_t write_seams(BitWriter& out, const TriangleMesh& mesh, std::span<const StandIns* const> stand_ins);

/// Writes the collision sections of one chunk, in terms of the meshes that are drawn wherever those have its triangles.
class CollisionEncoder {
public:
    /// It borrows the chunks, of which it reads only the meshes. No drawn point has moved by more than `reach`.
    CollisionEncoder(std::span<const CompressedChunk> chunks, float reach) : chunks_(chunks), reach_(reach) {}

    /// For each of a mesh's instances, the copies that start with one of its triangles.
    Result<std::vector<std::vector<DrawnCopy>>> sort_by_instance(const TriangleMesh& mesh,
                                                                 std::span<const DrawnCopy> copies);

    /// Each returns the size of what its section decodes to. `frame` takes the mesh to the world.
    Result<std::uint64_t> write_plain(BitWriter& out, const TriangleMesh& mesh, const DMat4& frame,
                                      std::span<const DrawnCopy> copies);
    /// `shared_numbers` has one for each prototype. `write_seams` must follow.
    Result<std::uint64_t> write_placed(BitWriter& out, const TriangleMesh& mesh,
                                       std::span<const std::uint32_t> shared_numbers,
                                       std::span<const std::vector<DrawnCopy>> sorted);

    std::vector<std::uint32_t> sources; ///< The chunks that have been referred to.
    std::vector<StandIns> stand_ins;    ///< For each mesh written; empty for a shared prototype.

private:
    struct Section;
    struct Target;

    Result<const DecodedTriangles*> drawn(std::uint32_t chunk);
    std::uint32_t source_number(std::uint32_t chunk);
    float tolerance_in(const Aabb& world_bounds) const;
    format_detail::MatrixReference refer_to(Section& section, const DrawnCopy* copy);
    Status add_mesh(Section& section, const TriangleMesh& mesh, const DMat4& frame, std::span<const DrawnCopy> copies);
    Status add_undrawn(Section& section, Target& target);
    void add_piece(Section& section, const Target& target, std::uint32_t source, const DrawnCopy* placed,
                   std::uint32_t factor);

    std::span<const CompressedChunk> chunks_;
    float reach_;
    std::map<std::uint32_t, DecodedTriangles> drawn_;
    std::map<std::uint32_t, std::uint32_t> source_numbers_;
};

} // namespace drft::bake_detail
