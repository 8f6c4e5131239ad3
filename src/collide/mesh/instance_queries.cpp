// Walks of a two-level hierarchy. The tree of instances picks them in the mesh's space; the query then goes into each
// prototype's space to cull, and the triangles that pass come back placed.

#include "collide/mesh/instanced_mesh.hpp"

#include <algorithm>

namespace drft::collide_detail {
namespace {

/// With corners 1 and 2 exchanged, edges 0 and 2 are.
std::uint8_t mirrored_edges(std::uint8_t flags) {
    return static_cast<std::uint8_t>((flags & 2) | (flags & 1) << 2 | (flags & 4) >> 2);
}

/// The part of a box, which may be infinite, that lies in an instance's bounds.
Aabb clipped_to(const Triangle& diagonal, const Aabb& box) {
    const Aabb bounds = corner_bounds(diagonal);
    return {max(box.min, bounds.min), min(box.max, bounds.max)};
}

} // namespace

Triangle PlacedInstance::place(const Triangle& own) const {
    Triangle out = own;
    for (Vec3& corner : out.corners) corner = place(corner);
    out.index += first_triangle;
    if (mirrors) {
        std::swap(out.corners[1], out.corners[2]);
        out.convex_edges = mirrored_edges(own.convex_edges);
        out.back_convex_edges = mirrored_edges(own.back_convex_edges);
    }
    if (const auto seam = std::ranges::lower_bound(seams, own.index, {}, &Seam::triangle);
        seam != seams.end() && seam->triangle() == own.index) {
        out.convex_edges = seam->convex_edges();
        if (out.two_sided) out.back_convex_edges = seam->back_convex_edges();
    }
    return out;
}

bool PlacedInstance::visit(const Aabb& box, FunctionRef<bool(const Triangle&)> visit) const {
    return DRFT_KERNEL(active_lane_type(), visit_mesh)(prototype, frame().local_box(box), [&](const Triangle& own) {
        const Triangle placed = place(own);
        return !overlaps(corner_bounds(placed), box) || visit(placed);
    });
}

bool PlacedInstance::search(const Aabb& box, FunctionRef<bool(const Aabb&)> enter,
                            FunctionRef<bool(const Triangle&)> visit) const {
    const InstanceFrame into = frame();
    bool goes_on = true;
    const auto enter_placed = [&](const Aabb& own) { return enter(into.placed_box(own)); };
    const auto visit_placed = [&](const Triangle& own) {
        const Triangle placed = place(own);
        return goes_on = !overlaps(corner_bounds(placed), box) || visit(placed);
    };
    DRFT_KERNEL(active_lane_type(), search_mesh)(prototype, into.local_box(box), enter_placed, visit_placed);
    return goes_on;
}

MeshInstance InstancedMesh::instance(std::uint32_t index) const {
    const InstanceRecord& record = instances[index];
    return {record.prototype, record.matrix(), record.id, record.copy};
}

std::uint32_t InstancedMesh::instance_of(std::uint32_t triangle) const {
    const auto after = std::ranges::upper_bound(instances, triangle, {}, &InstanceRecord::first_triangle);
    return static_cast<std::uint32_t>(after - instances.begin() - 1);
}

Triangle InstancedMesh::triangle(std::uint32_t index) const {
    const PlacedInstance instance = placed(instance_of(index));
    return instance.place(instance.prototype.triangle(index - instance.first_triangle));
}

bool InstancedMesh::visit(const Aabb& box, FunctionRef<bool(const Triangle&)> visit) const {
    return DRFT_KERNEL(active_lane_type(), visit_mesh)(mesh_view(*tree), box, [&](const Triangle& diagonal) {
        return placed(diagonal.index).visit(clipped_to(diagonal, box), visit);
    });
}

void InstancedMesh::search(const Aabb& box, FunctionRef<bool(const Aabb&)> enter,
                           FunctionRef<bool(const Triangle&)> visit) const {
    const auto search_instance = [&](const Triangle& diagonal) {
        return !enter(corner_bounds(diagonal)) ||
               placed(diagonal.index).search(clipped_to(diagonal, box), enter, visit);
    };
    DRFT_KERNEL(active_lane_type(), search_mesh)(mesh_view(*tree), box, enter, search_instance);
}

void InstancedMesh::sweep(const SweptVolume& volume, SweepVisitor visit) const {
    double limit = 1;
    const auto sweep_instance = [&](std::uint32_t index) {
        const PlacedInstance instance = placed(index);
        const InstanceFrame frame = instance.frame();
        const auto& [origin, delta] = volume.path;
        const DVec3 half_axis = frame.local_direction(to_double(volume.half_axis));
        const double radius = volume.radius * frame.local_stretch() + length(frame.local_half_extents({}, origin)) +
                              0x1p-22 * length(half_axis);
        const SweptVolume local = {{frame.local_point(origin), frame.local_direction(delta)},
                                   to_float(frame.local_half_extents(to_double(volume.half_extents), origin)),
                                   to_float(half_axis),
                                   static_cast<float>(radius)};
        const auto visit_placed = [&](const Triangle& own) { return limit = visit(instance.place(own)); };
        DRFT_KERNEL(active_lane_type(), sweep_mesh)(instance.prototype, local, visit_placed);
        return limit;
    };
    DRFT_KERNEL(active_lane_type(), sweep_bounds)(mesh_view(*tree), volume.path, volume.half_extents, sweep_instance);
}

void InstancedMesh::approach(const Aabb& box, float reach, FunctionRef<float(const Triangle&)> visit) const {
    const auto kernel = DRFT_KERNEL(active_lane_type(), approach_mesh);
    kernel(mesh_view(*tree), box, reach, [&](const Triangle& diagonal) {
        const PlacedInstance instance = placed(diagonal.index);
        const InstanceFrame frame = instance.frame();
        const auto stretch = static_cast<float>(frame.local_stretch());
        kernel(instance.prototype, frame.local_box(box), reach * stretch, [&](const Triangle& own) {
            reach = visit(instance.place(own));
            return reach * stretch;
        });
        return reach;
    });
}

} // namespace drft::collide_detail
