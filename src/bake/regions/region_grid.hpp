#pragma once

#include "bake/mesh/layout.hpp"
#include "bake/regions/spill_file.hpp"

#include <memory>

namespace drft::bake_detail {

/// How a scene is cut into regions, and where their finished payloads wait for the writer.
struct RegionGrid {
    double region_size = 0;
    bool native_only = false;
    SpillFile spill;
};

inline constexpr const char* larger_regions_advice = "make the regions larger";

/// Null if the options ask for no regions.
Result<std::unique_ptr<RegionGrid>> open_region_grid(const MeshLayout& layout, const BakeOptions& options);

} // namespace drft::bake_detail
