#pragma once

#include <drft/base/allocator.hpp>
#include <drft/base/array.hpp>
#include <drft/base/limits.hpp>
#include <drft/format/asset.hpp>

#include <cstdint>
#include <optional>
#include <variant>

// The parts that every reader is made of. Use them directly to fetch a file piece by piece.

namespace drft {

struct ReadOptions {
    Limits limits = {};
    Allocator* allocator = nullptr;
    /// Codes of the caller's own, which do not refuse the file when they are marked as required. Read only while the
    /// call that takes these options runs.
    std::span<const FourCc> known_codes = {};
    /// Whether each chunk that is read is checked against the file's hashes, if it has any. By default it is, except in
    /// a `MappedFile`.
    std::optional<bool> checksums = {};
};

struct FormatVersion {
    std::uint16_t major = 1, minor = 24;
};

struct ChunkEntry {
    FourCc code = {};
    std::uint32_t offset = 0, size = 0; ///< Of its bytes in the file.
    /// For MESH, MSHQ and MSHC the mesh ordinal; for LODM and SPLT the level or block; for the rest, how many earlier
    /// entries have that code.
    std::uint32_t ordinal = 0;
    bool required = false;
    std::uint32_t payload_size = size; ///< Differs from `size` in a compressed file.
};

/// One of the 27 codes of format 1.24.
bool is_standard_code(FourCc code);
/// MESH, MSHQ or MSHC.
bool is_mesh_code(FourCc code);

struct Kit {
    std::span<const std::uint32_t> pieces = {};
};

struct MeshMorph {
    std::uint32_t mesh = 0;
    MorphTargets targets = {};
};

/// What each code gives. Nothing in it is dequantised or expanded.
using ChunkContents = std::variant<std::monostate,                 // LODF, MSHL and unknown codes: use the payload
                                   Head,                           // HEAD
                                   Mesh,                           // MESH, LODM
                                   QuantisedMesh,                  // MSHQ
                                   Assembly,                       // MSHC
                                   Kit,                            // KITS
                                   std::span<const InstanceGroup>, // INST
                                   Region,                         // REGN
                                   std::span<const Material>,      // MATL
                                   Texture,                        // TEXS
                                   SplatBlock,                     // SPLT
                                   std::span<const Node>,          // NODE
                                   Skin,                           // SKIN
                                   Clip,                           // ANIM
                                   MeshMorph,                      // MORP
                                   std::span<const Light>,         // LITE
                                   PackedLightVolume,              // LVOL
                                   std::span<const HullPoints>,    // COLL
                                   NavigationMesh,                 // NAVM
                                   Entities,                       // ENTS
                                   std::span<const Substance>,     // SUBS
                                   std::span<const DistanceField>, // SDFV
                                   std::span<const Network>,       // NNET
                                   std::span<const OperatorGraph>, // NGRF
                                   DecodeProgram>;                 // DTEX

namespace format_detail {
class Archive;
struct ChunkFactory;
} // namespace format_detail

/// One checked chunk. Its views stay where they are when it is moved, to any thread. One from a `StreamReader` owns
/// its payload; any other borrows it, unless it had to be copied to a multiple of 4.
class Chunk {
public:
    /// From its payload alone, so ordinals of meshes and textures go unchecked: prefer `ChunkTable::read_chunk`.
    static Result<Chunk> read(FourCc code, Bytes payload, const ReadOptions& options = {});

    const ChunkEntry& entry() const { return entry_; }
    Bytes payload() const { return payload_; }
    const ChunkContents& contents() const { return contents_; }
    /// Null unless the contents are a T.
    template <class T>
    const T* get() const {
        return std::get_if<T>(&contents_);
    }

private:
    friend struct format_detail::ChunkFactory;
    struct Storage;
    Chunk() = default;

    ChunkEntry entry_;
    Bytes payload_;
    ChunkContents contents_;
    Owned<Storage> storage_;
};

/// What is to come, for progress bars and budgets. Bytes are as the file stores them.
struct Manifest {
    std::uint32_t total_bytes = 0;
    std::uint32_t mesh_count = 0; ///< Kit pieces included.
    std::uint32_t mesh_bytes = 0; ///< Outlines included.
    std::uint32_t outline_count = 0;
    std::uint32_t texture_count = 0, texture_bytes = 0;
    std::uint32_t splat_block_count = 0, splat_bytes = 0;
};

/// A file's checked header and table: every payload lies within the file, aligned and apart from the others. It
/// borrows nothing, and its const functions may run on any threads at once.
class ChunkTable {
public:
    static constexpr std::size_t header_bytes = 32;

    /// From the file's first bytes, at least the header, how many of them `read` should be given. Fetch that many and
    /// ask again until the answer stays: the table alone can be read, but the hashes lie just behind it.
    static Result<std::uint32_t> needed_bytes(Bytes file_start);
    static Result<ChunkTable> read(Bytes file_start, const ReadOptions& options = {});

    FormatVersion version() const { return version_; }
    const Manifest& manifest() const { return manifest_; }
    /// In table order.
    std::span<const ChunkEntry> entries() const { return entries_; }
    /// The entry of that code and ordinal, or null. Any of the three mesh codes finds a mesh of whichever kind.
    const ChunkEntry* find(FourCc code, std::uint32_t ordinal = 0) const;
    /// How many ordinals `find` has for that code.
    std::uint32_t count(FourCc code) const;

    /// Whether `read_chunk` checks hashes: the file has them, `read` was given them, and they were not turned off.
    bool has_checksums() const { return !checksums_.empty() || is_compressed(); }
    /// The entries are then those of the chunks inside. Their hashes are always checked.
    bool is_compressed() const { return static_cast<bool>(archive_); }
    /// In a compressed file, collision is derived from other chunks. These are their entries, each with the `size` of
    /// the part that is needed: of a mesh, its positions and triangles.
    std::span<const ChunkEntry> sources(const ChunkEntry& entry) const;

    /// Checks one entry's payload: its hash, its layout and its ordinals. The rules that join two chunks are left out.
    /// `stored` is its bytes in the file, and `source_bytes` has those of each of its `sources`.
    Result<Chunk> read_chunk(const ChunkEntry& entry, Bytes stored, std::span<const Bytes> source_bytes = {}) const;

private:
    friend struct format_detail::ChunkFactory;
    ChunkTable() = default;

    FormatVersion version_;
    Manifest manifest_;
    Limits limits_;
    Array<ChunkEntry> entries_;
    Array<std::uint64_t> by_code_;
    Array<std::byte> checksums_;
    Owned<format_detail::Archive> archive_;
};

} // namespace drft
