#pragma once

#include <drft/base/file.hpp>
#include <drft/base/function_ref.hpp>
#include <drft/format/asset.hpp>
#include <drft/format/chunk.hpp>

#include <optional>

// Both files here open one of three things:
//
// | Given         | Its bytes                                                                | Hashes      |
// |---------------|--------------------------------------------------------------------------|-------------|
// | A path        | Are read into memory of their own. If the file changes, reading fails    | Are checked |
// | `Bytes`       | Are borrowed, and must outlive them unchanged                            | Are checked |
// | `MappedFile`  | Are used where they lie, and the file must not change while it is mapped | On request  |
//
// Bytes that do not lie at a multiple of 4 are copied. Views stay valid until the file is destroyed, also when it is
// moved, and const functions may run on any threads at once.

namespace drft {

class Tasks;

/// A file of which only the table has been read. No payload is touched until it is asked for.
class LazyFile {
public:
    static Result<LazyFile> open(const char* path, const ReadOptions& options = {});
    static Result<LazyFile> open(Bytes bytes, const ReadOptions& options = {});
    static Result<LazyFile> open(MappedFile file, const ReadOptions& options = {});

    const ChunkTable& table() const;
    /// Of one of the table's entries, with its hash checked and its layout not. What is read from a path is kept.
    Result<Bytes> read_payload(const ChunkEntry& entry) const;
    /// The same, but empty where that fails.
    Bytes payload(const ChunkEntry& entry) const;
    /// The `payload` of `table().find(code, ordinal)`.
    std::optional<Bytes> find(FourCc code, std::uint32_t ordinal = 0) const;
    /// The whole file, unchecked. From a path this reads all of it, and is empty if that fails.
    Bytes bytes() const;

    /// Checks one of the table's entries, each time that it is called.
    Result<Chunk> read(const ChunkEntry& entry) const;
    /// A mesh of any kind as arrays. Those of a plain mesh lie in the file, and its `memory` is empty.
    Result<OwnedMesh> read_mesh(std::uint32_t ordinal) const;

private:
    friend class AssetFile;
    struct State;
    LazyFile() = default;

    Owned<State> state_;
};

struct DecodeOptions {
    /// False leaves quantised meshes and assemblies as they are stored, checked but with empty `arrays`.
    bool meshes = true;
    Tasks* tasks = nullptr;
};

/// A whole file with every rule checked. Plain arrays and images are views into its bytes.
class AssetFile {
public:
    static Result<AssetFile> open(const char* path, const ReadOptions& options = {}, const DecodeOptions& decode = {});
    static Result<AssetFile> open(Bytes bytes, const ReadOptions& options = {}, const DecodeOptions& decode = {});
    static Result<AssetFile> open(MappedFile file, const ReadOptions& options = {}, const DecodeOptions& decode = {});
    static Result<AssetFile> open(LazyFile file, const DecodeOptions& decode = {});

    const Asset& asset() const;
    /// The table, and payloads by code.
    const LazyFile& file() const;
    /// What the file's quantised meshes, assemblies and light volume expand to, decoded or not.
    std::uint64_t decoded_bytes() const;

private:
    struct State;
    AssetFile() = default;

    Owned<State> state_;
};

/// Reports each fault that the readers tolerate, such as a position that is not finite or a cycle of nodes, as a
/// sentence that starts with the chunk's code. Nested levels and our extension chunks are searched too, except for
/// xCOL, which `TriangleMesh::open` verifies. Fails only for want of memory or at a limit.
Status find_faults(const AssetFile& file, FunctionRef<void(const char* fault)> report, const ReadOptions& options = {});

} // namespace drft
