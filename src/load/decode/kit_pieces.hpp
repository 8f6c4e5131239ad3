#pragma once

#include <drft/format/chunk.hpp>

#include "base/internal/decode_budget.hpp"

#include <optional>

namespace drft::load_detail {

/// The decoded meshes that a file's assemblies are expanded from. One thread adds them, while any may look up a piece
/// that an assembly names, since a stream gives the pieces first.
class KitPieces {
public:
    explicit KitPieces(Allocator* allocator) : pieces_(allocator) {}

    Status reserve(const ChunkTable& table);
    void list(const Kit& kit);
    /// Of a mesh that is listed.
    Status add(Chunk chunk, DecodeBudget& budget);
    void clear() { pieces_ = {}; }

    /// Null for a mesh that is not listed.
    const Mesh* find(std::uint32_t ordinal) const;

private:
    struct Entry {
        bool listed = false;
        std::optional<Chunk> chunk;
        OwnedMesh arrays;
    };

    Array<Entry> pieces_; ///< By mesh ordinal.
};

} // namespace drft::load_detail
