#pragma once

#include "import/internal/reader.hpp"

#include <span>
#include <string_view>

namespace drft::import_detail {

struct Format {
    const char* extension;
    Status (*read)(ImportContext&); ///< Null for an archive, and for a format that is refused.
    const char* refusal;            ///< What it is and what to do instead; null unless it is refused.
};

/// The best first.
std::span<const Format> known_formats();
/// Null for an extension that is not known.
const Format* format_named(std::string_view extension);
/// By content, and by extension where the content does not tell. A refused format is an error.
Result<const Format*> detect_format(const SourceFile& file);

Status read_obj(ImportContext& context);
Status read_stl(ImportContext& context);
/// A mesh, or splats in either layout.
Status read_ply(ImportContext& context);
/// The file is the package's relationships part, and the bundle is the package.
Status read_3mf(ImportContext& context);
/// A text or binary layer.
Status read_usd(ImportContext& context);
/// Binary or text.
Status read_fbx(ImportContext& context);
Status read_splat(ImportContext& context);
Status read_spz(ImportContext& context);
/// The file is its meta.json.
Status read_sog(ImportContext& context);
/// `scene.format` says which format it is.
Status read_through_assimp(ImportContext& context);
/// The same, of bytes that stand for the file's.
Status convert_with_assimp(ImportContext& context, Bytes model);
Status read_collada(ImportContext& context);
/// Text or binary.
Status read_dxf(ImportContext& context);
Status read_blend(ImportContext& context);

bool is_binary_stl(Bytes bytes);

} // namespace drft::import_detail
