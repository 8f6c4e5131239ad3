#pragma once

#include "base/internal/decode_budget.hpp"
#include "format/container/key_counter.hpp"
#include "format/internal/codecs.hpp"

namespace drft::format_detail {

/// The rules that join meshes to the kit, assemblies, morphs, instances and regions, for the writer and both readers.
/// Each part has passed its own checks. They may come in any order, except that the kit precedes its pieces and an
/// assembly follows those that it copies.
class MeshLinks {
public:
    explicit MeshLinks(Allocator* allocator) : meshes_(allocator), region_ids_(allocator) {}

    Status start(std::size_t mesh_count);
    /// Before anything is added.
    void mark_assembly(std::uint32_t ordinal) { meshes_[ordinal].roles |= assembled; }

    Status add_kit(const Kit& kit);
    Status add_mesh(std::uint32_t ordinal, const MeshSize& size);
    Status add_assembly(std::uint32_t ordinal, const Assembly& assembly);
    Status add_morph(const MeshMorph& morph);
    Status add_instances(std::span<const InstanceGroup> groups);
    Status add_region(const Region& region);

    bool is_piece(std::uint32_t ordinal) const { return (meshes_[ordinal].roles & piece) != 0; }
    /// Of a mesh or assembly that has been added.
    const MeshSize& size(std::uint32_t ordinal) const { return meshes_[ordinal].size; }

private:
    enum Role : unsigned { piece = 1, instanced = 2, level = 4, prop = 8, assembled = 16, morphed = 32, added = 64 };
    struct Entry {
        MeshSize size;
        unsigned roles = 0;
        std::uint64_t morph_vertices = 0;
    };
    Status claim(const char* key, std::uint32_t ordinal, Role role, unsigned conflicts);
    Status check_morph_length(std::uint32_t ordinal) const;

    Array<Entry> meshes_;
    KeyCounter region_ids_;
};

/// Every rule that joins a file's chunks, and the limit on what they expand to, for both readers.
class FileChecks {
public:
    FileChecks(const Limits& limits, Allocator* allocator) : links_(allocator), budget_(limits.max_decoded_bytes) {}

    Status start(const ChunkTable& table);
    /// In an order that `MeshLinks` allows.
    Status add(const ChunkEntry& entry, const ChunkContents& contents);
    Status finish() const;

    const MeshLinks& links() const { return links_; }
    std::uint64_t decoded_bytes() const { return budget_.used(); }

private:
    Status add_splats(const SplatBlock& block);

    MeshLinks links_;
    DecodeBudget budget_;
    bool has_content_ = false;
    std::size_t material_count_ = 0;
    std::optional<std::uint32_t> last_program_material_;
    std::optional<SplatBlock> first_splats_; ///< Its records are not kept alive.
    std::uint64_t splat_count_ = 0;
};

} // namespace drft::format_detail
