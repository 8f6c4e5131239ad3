#pragma once

#include <drft/format/reader.hpp>

#include "format/container/payload_store.hpp"

namespace drft {

struct LazyFile::State {
    explicit State(const ReadOptions& options) : limits(options.limits), arena(options.allocator), store(options) {}

    /// The error, with the file's path if it has one.
    Error named(const Error& error) const { return path ? error.within("%s", path->c_str()) : error; }
    Result<Chunk> read(const ChunkEntry& entry);
    Result<OwnedMesh> read_assembled(const Chunk& chunk);

    Limits limits;
    format_detail::Arena arena;
    MappedFile mapping;
    format_detail::PayloadStore store;
    std::optional<Quoted> path;
};

} // namespace drft
