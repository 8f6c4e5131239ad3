#pragma once

#include <drft/format/reader.hpp>

#include "commands/container/extension_schema.hpp"

// What takes a file through its JSON form and back to the same bytes, beyond the asset's values.

namespace drft::cli {

/// All that a source says.
struct Source {
    Asset asset = {}; ///< Its `extensions` are not used.
    std::span<const Extension> extensions = {};
    std::optional<WriteOptions> options = {};
    std::optional<Storage> storage = {};
};

void describe(auto& io, Source& source) {
    io.field("options", source.options);
    describe(io, source.asset);
    io.field("extensions", source.extensions);
    io.field("storage", source.storage);
}

/// The source that gives this file again. It points into the file, whose meshes are decoded, and the arena.
Result<Source> lossless_source(const AssetFile& file, format_detail::Arena& arena);

/// Writes the dumped file again if the source still gives it. Any other is first checked as `validate` would check its
/// extension chunks.
Status write_source(const Source& source, const Limits& limits, const char* path);

} // namespace drft::cli
