// REGN.

#include "base/internal/try.hpp"
#include "format/container/faults.hpp"
#include "format/internal/codecs.hpp"

#include <cmath>

namespace drft::format_detail {
namespace {

Status check_levels(std::span<const RegionLevel> levels, const Counts& counts) {
    if (levels.empty() || levels.size() > 254) return malformed("levels: there are %zu, not 1 to 254", levels.size());
    float previous_error = 0;
    for (std::size_t i = 0; i < levels.size(); ++i) {
        if (!(levels[i].error >= previous_error) || std::isinf(levels[i].error))
            return malformed("levels[%zu].error: %g is not a finite number from %g up", i, double{levels[i].error},
                             double{previous_error});
        previous_error = levels[i].error;
        for (const std::uint32_t mesh : levels[i].meshes)
            DRFT_TRY(under(check_mesh_ordinal("meshes", mesh, counts), "levels", i));
    }
    return {};
}

Status check_occluders(std::span<const Aabb> occluders) {
    DRFT_TRY(check_finite("occluders", occluders));
    for (std::size_t i = 0; i < occluders.size(); ++i)
        if (is_empty(occluders[i])) return malformed("occluders: box %zu is inside out", i);
    return {};
}

Status check_enclosed(std::span<const Vec3> positions, const Aabb& bounds) {
    DRFT_TRY(check_finite("collision.positions", positions));
    for (std::size_t i = 0; i < positions.size(); ++i)
        if (!overlaps(bounds, Aabb{positions[i], positions[i]}))
            return malformed("bounds: they do not enclose collision vertex %zu", i);
    return {};
}

Region read_head_fields(Input& in) {
    Region region;
    in.read(region.id);
    in.read(region.bounds);
    in.section("levels");
    const auto levels = in.list<RegionLevel>(in.read(), 8);
    for (RegionLevel& level : levels) {
        in.read(level.error);
        in.array(level.meshes, in.read());
    }
    region.levels = levels;
    in.section("props");
    region.props = read_groups(in);
    in.section("occluders");
    in.array(region.occluders, in.read());
    return region;
}

} // namespace

Result<Region> read_region_head(Input in, const ReadContext& context) {
    const Region region = read_head_fields(in);
    DRFT_TRY(in.status());
    DRFT_TRY(check(region, context.counts, context.arena.allocator()));
    return region;
}

std::size_t measure_region_head(Bytes payload) {
    Input in(payload);
    const auto skip_lists = [&](std::uint64_t item_bytes) {
        for (std::uint32_t count = in.read(); count != 0 && in.status(); --count) {
            in.read();
            in.bytes(in.read() * item_bytes);
        }
    };
    in.bytes(sizeof(Region::id) + sizeof(Aabb));
    skip_lists(sizeof(std::uint32_t));
    skip_lists(sizeof(Mat4));
    in.bytes(in.read() * std::uint64_t{sizeof(Aabb)});
    return in.position();
}

Result<Region> read_region(Input in, const ReadContext& context) {
    Region region = read_head_fields(in);
    in.section("collision triangles");
    const std::uint32_t vertex_count = in.read(), index_count = in.read();
    in.array(region.collision_positions, vertex_count);
    in.array(region.collision_indices, index_count);
    DRFT_TRY(in.status());
    DRFT_TRY(check(region, context.counts, context.arena.allocator()));
    return region;
}

Status check(const Region& region, const Counts& counts, Allocator* allocator) {
    if (is_empty(region.bounds)) return malformed("bounds: a minimum is not at or below its maximum");
    DRFT_TRY(check_levels(region.levels, counts));
    DRFT_TRY(check("props", region.props, counts, allocator));
    DRFT_TRY(under(check_whole_triangles(region.collision_indices.size()), "collision"));
    return check_indices("collision.indices", std::as_bytes(region.collision_indices), 4,
                         region.collision_positions.size());
}

void write(Output& out, const Region& region) {
    out.put(region.id, region.bounds);
    out.put_counts(region.levels.size());
    for (const RegionLevel& level : region.levels) {
        out.put(level.error);
        out.put_counts(level.meshes.size());
        out.put_arrays(level.meshes);
    }
    write(out, region.props);
    out.put_counts(region.occluders.size());
    out.put_arrays(region.occluders);
    out.put_counts(region.collision_positions.size(), region.collision_indices.size());
    out.put_arrays(region.collision_positions, region.collision_indices);
}

void find_faults(const Region& region, Faults& faults) {
    faults.add_tolerated(check_finite("bounds", region.bounds));
    for (std::size_t i = 0; i < region.props.size(); ++i)
        faults.add_tolerated(under(check_affine(region.props[i].matrices), "props", i));
    faults.add_tolerated(check_occluders(region.occluders));
    faults.add_tolerated(check_enclosed(region.collision_positions, region.bounds));
}

} // namespace drft::format_detail
