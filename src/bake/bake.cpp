#include <drft/bake/bake.hpp>

#include "bake/regions/regions.hpp"
#include "base/internal/elementary.hpp"
#include "base/internal/try.hpp"
#include "format/internal/write_plan.hpp"

#include <cmath>

namespace drft {
namespace bake_detail {
namespace {

Status check_options(const BakeOptions& options) {
    const auto is_length = [](double value) { return std::isfinite(value) && value >= 0; };
    if (options.outline_cells != 0 && (options.outline_cells < 4 || options.outline_cells > 192))
        return Error(ErrorCode::invalid_argument, "outline_cells is %u, not 0 or 4 to 192", options.outline_cells);
    if (options.max_hulls < 1 || options.max_hulls > max_stored_hulls)
        return Error(ErrorCode::invalid_argument, "max_hulls is %u, not 1 to 32", options.max_hulls);
    for (const double length :
         {options.simplify_error, options.field_voxel, options.region_size, options.light_spacing})
        if (!is_length(length))
            return Error(ErrorCode::invalid_argument,
                         "simplify_error, field_voxel, region_size and light_spacing must be finite and not negative");
    if (const std::optional<BakeAgent>& agent = options.navigation;
        agent && !(agent->radius >= 1e-4 && agent->radius <= 1e4 && agent->height > 0 && agent->height <= 1e4 &&
                   agent->step >= 0 && agent->step < agent->height && agent->slope >= 0 && agent->slope < pi / 2))
        return Error(ErrorCode::invalid_argument,
                     "an agent needs a radius from 0.0001 to 10000, a height up to 10000, a step from 0 to below "
                     "its height, and a slope from 0 to below a right angle");
    return {};
}

void warn_if_upside_down(Baking& baking) {
    const Aabb& box = baking.report.bounds;
    const Vec3 size = extent(box);
    // A model that is merely flat, such as a sunken floor, says nothing about its axis.
    if (baking.report.triangles != 0 && size.y > 0.1F * max_component(size) && -box.min.y >= 0.9F * size.y)
        baking.note(SceneNoteKind::warning, "nine tenths of the model lie below y = 0; if it is upside down, see --up");
}

Result<BakeReport> run_passes(Scene scene, ByteSink& sink, const BakeOptions& options) {
    Baking baking(std::move(scene), options);
    settle_nodes(baking);
    join_skins(baking);
    DRFT_TRY(lay_out_parts(baking));
    if (baking.parts.empty() && baking.scene.splats.empty())
        return Error(ErrorCode::unsupported, "it has no triangles or splats to bake");
    DRFT_TRY(begin_regions(baking));
    DRFT_TRY(bake_looks(baking));
    DRFT_TRY(bake_collision(baking));
    DRFT_TRY(bake_navigation(baking));
    DRFT_TRY(bake_light_volume(baking));
    DRFT_TRY(build_parts(baking));
    DRFT_TRY(bake_outline(baking));
    DRFT_TRY(finish_parts(baking));
    DRFT_TRY(bake_field(baking));
    DRFT_TRY(cut_regions(baking));
    DRFT_TRY(choose_quantisation(baking));
    DRFT_TRY(bake_splats(baking));
    describe_parts(baking);
    DRFT_TRY(describe_regions(baking));
    describe_hierarchy(baking);
    DRFT_TRY(describe_motion(baking));
    warn_if_upside_down(baking);

    Asset& asset = baking.asset;
    asset.head = {baking.scene.name, "drft bake", static_cast<float>(baking.scene.metres_per_unit)};
    asset.levels = options.levels;
    asset.extensions = baking.extensions;
    baking.begin("writing");
    BakeReport& report = baking.report;
    std::atomic<unsigned> chunks = 0;
    const auto after_chunk = [&] {
        if (baking.regions != nullptr && ++chunks % 64 == 0) baking.regions->spill.page_out();
    };
    DRFT_TRY_ASSIGN(report.bytes,
                    format_detail::write_asset(
                        asset, sink, {.quantise = options.quantise, .limits = options.limits, .tasks = options.tasks},
                        after_chunk));
    if (report.bytes > std::uint64_t{1} << 31 && !options.native_only)
        baking.note(SceneNoteKind::warning, "the file is over the 2 GiB that DriftEngine can open in a browser");
    report.name = baking.scene.name;
    report.format = baking.scene.format;
    report.origin = baking.scene.origin;
    report.notes = baking.notes();
    return std::move(report);
}

} // namespace
} // namespace bake_detail

Result<BakeReport> bake(Scene scene, ByteSink& sink, const BakeOptions& options) {
    DRFT_TRY(bake_detail::check_options(options));
    try {
        return bake_detail::run_passes(std::move(scene), sink, options);
    } catch (const std::bad_alloc&) {
        return out_of_memory("the bake");
    }
}

} // namespace drft
