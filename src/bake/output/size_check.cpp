// A lower bound on a file's size, from counts alone.

#include "bake/output/size_check.hpp"

#include "bake/regions/spill_file.hpp"

#include <cinttypes>

namespace drft::bake_detail {
namespace {

double least_collision_bytes(const CollisionPlan& plan, const BakeOptions& options) {
    // The least that a triangle takes in a tree and in REGN's copy of it, and that an instance does.
    constexpr double tree_bytes = 23, copy_bytes = 17, instance_bytes = 110;
    auto stored = static_cast<double>(plan.merged_triangles);
    for (const CollisionPlan::Prototype& prototype : plan.prototypes)
        stored += static_cast<double>(prototype.triangle_count);
    const bool is_copied = options.region_size > 0 && !options.native_only;
    return stored * tree_bytes + static_cast<double>(plan.copies.size()) * instance_bytes +
           (is_copied ? static_cast<double>(plan.merged_triangles + plan.placed_triangles) * copy_bytes : 0);
}

double least_drawn_bytes(const MeshLayout& layout, const BakeOptions& options) {
    constexpr double triangle_bytes = 10;
    double bytes = 0;
    for (const SubmeshPlan& plan : layout.submeshes) {
        bytes += static_cast<double>(plan.placements.size() * sizeof(Mat4));
        if (options.simplify_error > 0) continue;
        const auto triangles = static_cast<double>(layout.primitive(plan.node, plan.primitive).indices.size()) / 3;
        bytes += triangles * static_cast<double>(plan.baked_transforms.size()) * triangle_bytes;
    }
    return bytes;
}

} // namespace

Status check_size(const MeshLayout& layout, const CollisionPlan& collision, const BakeOptions& options) {
    const double bytes = least_collision_bytes(collision, options) + least_drawn_bytes(layout, options);
    if (bytes > UINT32_MAX) return too_large_for_a_file(bytes);
    const std::uint64_t triangles = collision.merged_triangles + collision.placed_triangles;
    if (options.region_size == 0 &&
        (collision.merged_triangles > TriangleMesh::max_triangles || triangles > TriangleMesh::max_placed_triangles))
        return Error(ErrorCode::limit_exceeded,
                     "the collision has %" PRIu64 " triangles, and one mesh holds %u, or %u with its instances: cut "
                     "it with --regions",
                     triangles, TriangleMesh::max_triangles, TriangleMesh::max_placed_triangles);
    return {};
}

} // namespace drft::bake_detail
