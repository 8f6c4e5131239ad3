#include "load/decode/kit_pieces.hpp"

#include "base/internal/try.hpp"
#include "load/decode/decode.hpp"

namespace drft::load_detail {

Status KitPieces::reserve(const ChunkTable& table) {
    return table.count("KITS") == 0 || pieces_.resize(table.manifest().mesh_count) ? Status() : out_of_memory("a kit");
}

void KitPieces::list(const Kit& kit) {
    for (const std::uint32_t ordinal : kit.pieces) pieces_[ordinal].listed = true;
}

Status KitPieces::add(Chunk chunk, DecodeBudget& budget) {
    Entry& piece = pieces_[chunk.entry().ordinal];
    piece.chunk = std::move(chunk);
    DRFT_TRY_ASSIGN(piece.arrays, decode_arrays(piece.chunk, budget, pieces_.allocator()));
    return {};
}

const Mesh* KitPieces::find(std::uint32_t ordinal) const {
    return ordinal < pieces_.size() && pieces_[ordinal].listed ? &pieces_[ordinal].arrays.mesh : nullptr;
}

} // namespace drft::load_detail
