#pragma once

#include "import/internal/reader.hpp"

#include <span>
#include <string_view>

namespace drft::import_detail {

struct Format {
    const char* extension;
    Status (*read)(Reading&); ///< Null for an archive, and for a format that is refused.
    const char* refusal;      ///< What it is and what to do instead; null unless it is refused.
};

/// The best first.
std::span<const Format> known_formats();
/// Null for an extension that is not known.
const Format* format_named(std::string_view extension);
/// By content, and by extension where the content does not tell. A refused format is an error.
Result<const Format*> detect_format(const SourceFile& file);

Status read_obj(Reading& reading);
Status read_stl(Reading& reading);
/// A mesh, or splats in either layout.
Status read_ply(Reading& reading);
/// The file is the package's relationships part, and the bundle is the package.
Status read_3mf(Reading& reading);
/// A text or binary layer.
Status read_usd(Reading& reading);
Status read_splat(Reading& reading);
Status read_spz(Reading& reading);
/// The file is its meta.json.
Status read_sog(Reading& reading);
/// `scene.format` says which format it is.
Status read_through_assimp(Reading& reading);
Status read_blend(Reading& reading);

bool is_binary_stl(Bytes bytes);

} // namespace drft::import_detail
