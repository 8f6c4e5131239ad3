#include "bake/regions/region_grid.hpp"

#include "base/internal/try.hpp"

namespace drft::bake_detail {
namespace {

double least_file_bytes(const MeshLayout& layout, const BakeOptions& options) {
    // The least that a triangle takes in a tree, in REGN's copy of it, and at the finest level.
    constexpr double tree_bytes = 23, copy_bytes = 17, drawn_bytes = 10;
    const auto triangles_of = [&](std::uint32_t node, std::uint32_t primitive) {
        return static_cast<double>(layout.primitive(node, primitive).indices.size()) / 3;
    };
    double bytes = 0;
    for (const PrimitiveInstance& instance : layout.instances)
        if (instance.collides_as_triangles(options.collider))
            bytes +=
                triangles_of(instance.node, instance.primitive) * (tree_bytes + (options.native_only ? 0 : copy_bytes));
    if (options.simplify_error > 0) return bytes;
    for (const SubmeshPlan& plan : layout.submeshes)
        bytes +=
            triangles_of(plan.node, plan.primitive) * static_cast<double>(plan.baked_transforms.size()) * drawn_bytes;
    return bytes;
}

} // namespace

Result<std::unique_ptr<RegionGrid>> open_region_grid(const MeshLayout& layout, const BakeOptions& options) {
    if (options.region_size == 0) return std::unique_ptr<RegionGrid>();
    if (layout.submeshes.empty()) return Error(ErrorCode::unsupported, "it has no triangles to cut into regions");
    if (const double bytes = least_file_bytes(layout, options); bytes > UINT32_MAX) return too_large_for_a_file(bytes);
    auto grid = std::make_unique<RegionGrid>();
    grid->region_size = options.region_size;
    grid->native_only = options.native_only;
    DRFT_TRY(grid->spill.open());
    return grid;
}

} // namespace drft::bake_detail
