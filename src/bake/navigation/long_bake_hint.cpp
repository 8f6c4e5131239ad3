#include "bake/navigation/long_bake_hint.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

/// A tile takes a few milliseconds.
constexpr std::size_t many_tiles = 1000;

/// Whether walls are a good part of the surface, and stand as high over the lowest point as a room's would in
/// centimetres.
bool has_towering_walls(const TriangleBins& ground, double agent_height) {
    double all = 0, walls = 0, moment = 0;
    for (const TriangleBins::Source& source : ground.sources)
        for (std::uint32_t i = 0; i < source.surface.indices.size() / 3; ++i) {
            const auto [a, b, c] = source.corners(i);
            const DVec3 normal = cross(to_double(b - a), to_double(c - a));
            const double area = length(normal);
            all += area;
            if (std::fabs(normal.y) > 0.1 * area) continue;
            walls += area;
            moment += area * ((double{a.y} + b.y + c.y) / 3 - ground.bounds.min.y);
        }
    return walls > 0.1 * all && moment > 25 * agent_height * walls;
}

/// The source without which the rest would cover under a quarter of the map, if there is one.
std::optional<std::size_t> backdrop_of(const TriangleBins& ground) {
    const auto footprint = [](const Aabb& box) { return is_empty(box) ? 0 : double{extent(box).x} * extent(box).z; };
    std::vector<Aabb> boxes(ground.sources.size());
    for (const auto& [cell, bin] : ground.bins)
        for (const TriangleBins::Run& run : bin.runs) boxes[run.source] = merge(boxes[run.source], run.bounds);
    const auto widest = std::ranges::max_element(boxes, {}, footprint);
    Aabb rest;
    for (const Aabb& box : boxes) rest = &box == &*widest ? rest : merge(rest, box);
    if (is_empty(rest) || 4 * footprint(rest) > footprint(ground.bounds)) return {};
    return static_cast<std::size_t>(widest - boxes.begin());
}

} // namespace

void hint_at_long_bake(BakeContext& context, const Ground& ground, std::span<const std::string_view> source_names,
                       const BakeAgent& agent, double metres_per_unit, std::size_t tile_count) {
    if (tile_count < many_tiles) return;
    const DAabb all = to_double(ground.triangles.bounds);
    const DVec3 size = min(all.max, ground.bounds.max) - max(all.min, ground.bounds.min);
    std::string advice = "--navmesh-bounds or --navmesh-exclude leaves out what nobody walks on";
    if (const std::optional<std::size_t> backdrop = backdrop_of(ground.triangles))
        advice = std::string("if it is a backdrop, leave its widest part out with --navmesh-exclude ") +
                 Quoted(source_names[*backdrop]).c_str();
    if (has_towering_walls(ground.triangles, agent.height))
        advice = metres_per_unit == 1 ? "the model seems to be in centimetres; if so, give --units cm"
                                      : "the agent's sizes are in the units that were kept; scale the --agent options "
                                        "to them, or leave out --keep-units";
    context.warn_at_once("navigation over " + std::to_string(std::llround(size.x)) + " by " +
                         std::to_string(std::llround(size.z)) + " will take long: " + advice);
}

} // namespace drft::bake_detail
