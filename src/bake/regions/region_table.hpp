#pragma once

#include "bake/output/mesh_table.hpp"
#include "bake/regions/regions.hpp"

namespace drft::bake_detail {

struct RegionTable {
    MeshTable meshes; ///< The resident ones, the kit's pieces, and then each region's.
    std::vector<Region> regions = {};
    std::vector<std::uint32_t> kit = {};
    BakedChunks chunks = {}; ///< xSUM, xDIR, xFAR, and each region's xCOL and xNAV.
    std::uint64_t occluder_count = 0;
    std::shared_ptr<const void> storage = {}; ///< What the regions and their meshes view.
};

/// Numbers the regions' meshes in the order that the container asks for, and writes the directory. It borrows the
/// materials.
Result<RegionTable> add_regions(MeshTable resident, std::optional<RegionSet> regions, const MaterialSet& materials);

} // namespace drft::bake_detail
