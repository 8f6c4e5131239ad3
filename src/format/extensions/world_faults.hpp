#pragma once

#include <drft/format/reader.hpp>

namespace drft::format_detail {

/// Checks every hash of xSUM, and the layout of xDIR, xFAR and each xNAV.
void find_world_faults(const AssetFile& file, FunctionRef<void(const char*)> report);

} // namespace drft::format_detail
