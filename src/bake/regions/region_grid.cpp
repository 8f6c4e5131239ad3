#include "bake/regions/region_grid.hpp"

#include "base/internal/try.hpp"

namespace drft::bake_detail {

Result<std::unique_ptr<RegionGrid>> open_region_grid(const MeshLayout& layout, const BakeOptions& options) {
    if (options.region_size == 0) return std::unique_ptr<RegionGrid>();
    if (layout.submeshes.empty()) return Error(ErrorCode::unsupported, "it has no triangles to cut into regions");
    auto grid = std::make_unique<RegionGrid>();
    grid->region_size = options.region_size;
    grid->native_only = options.native_only;
    DRFT_TRY(grid->spill.open());
    return grid;
}

} // namespace drft::bake_detail
