#pragma once

#include <drft/format/reader.hpp>
#include <drft/format/writer.hpp>

#include <cstdio>
#include <string_view>

// The JSON form of an asset: docs/format/json.md.

namespace drft::cli {

/// Of a file whose meshes are decoded. It is lossless if asked, or if any chunk's code starts with x.
Status dump_json(const AssetFile& file, bool lossless, const Limits& limits, std::FILE* out);

/// Writes the container that `text`, which is UTF-8, describes. A refusal starts with the key's path.
Status pack_json(std::string_view text, const Limits& limits, const char* path);

} // namespace drft::cli
