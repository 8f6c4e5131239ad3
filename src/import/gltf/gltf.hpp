#pragma once

#include "import/internal/reader.hpp"

namespace drft::import_detail {

/// glTF 2.0, as JSON or GLB.
Status read_gltf(ImportContext& context);

} // namespace drft::import_detail
