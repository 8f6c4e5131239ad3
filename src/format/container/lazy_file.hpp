#pragma once

#include <drft/format/reader.hpp>

#include "format/internal/arena.hpp"

namespace drft {

struct LazyFile::State {
    explicit State(const ReadOptions& options) : limits(options.limits), arena(options.allocator) {}

    /// The error, with the file's path if it has one.
    Error named(const Error& error) const { return path ? error.within("%s", path->c_str()) : error; }
    Result<OwnedMesh> read_assembled(const LazyFile& file, const Chunk& chunk) const;

    Limits limits;
    format_detail::Arena arena;
    MappedFile mapping;
    Bytes bytes;
    std::optional<ChunkTable> table;
    std::optional<Quoted> path;
};

} // namespace drft
