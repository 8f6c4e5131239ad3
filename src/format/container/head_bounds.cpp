#include "format/internal/write_plan.hpp"

#include <cmath>

namespace drft::format_detail {
namespace {

/// Strictly, so NaN is passed over and the first of two zeros stays.
template <class T>
void add_point(Bounds<T>& box, DVec3 point) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
        if (point[axis] < box.min[axis]) box.min[axis] = static_cast<T>(point[axis]);
        if (point[axis] > box.max[axis]) box.max[axis] = static_cast<T>(point[axis]);
    }
}

template <class T>
void add_corners(Bounds<T>& box, const Aabb& placed, Vec3 x, Vec3 y, Vec3 z, Vec3 translation) {
    if (is_empty(placed)) return;
    for (unsigned corner = 0; corner < 8; ++corner) {
        const auto along = [&](unsigned axis) -> double {
            return ((corner >> axis & 1) != 0 ? placed.max : placed.min)[axis];
        };
        add_point(box, ((to_double(x) * along(0) + to_double(y) * along(1)) + to_double(z) * along(2)) +
                           to_double(translation));
    }
}

void add_assembly(DAabb& total, const Assembly& assembly, std::span<const MeshPlan> meshes) {
    Aabb box;
    for (const AssemblyCopy& copy : assembly.copies)
        add_corners(box, meshes[copy.piece].signed_box, copy.x, copy.y, copy.z, copy.translation);
    if (!(box.min.x <= box.max.x)) return;
    const auto below = [](double a, double b) { return a < b || (a == b && std::signbit(a) && !std::signbit(b)); };
    for (std::size_t axis = 0; axis < 3; ++axis) {
        if (below(box.min[axis], total.min[axis])) total.min[axis] = box.min[axis];
        if (below(total.max[axis], box.max[axis])) total.max[axis] = box.max[axis];
    }
}

} // namespace

Result<Aabb> head_bounds(const Asset& asset, const WritePlan& plan) {
    Array<std::span<const Mat4>> placements(plan.arena.allocator());
    if (!placements.resize(asset.meshes.size())) return out_of_memory("the asset's bounds");
    for (const InstanceGroup& group : asset.instances) placements[group.mesh] = group.matrices;

    DAabb total;
    for (std::uint32_t i = 0; i < asset.meshes.size(); ++i) {
        const MeshPlan& mesh = plan.meshes[i];
        if (plan.links.is_piece(i)) continue;
        if (asset.meshes[i].assembly) {
            add_assembly(total, *asset.meshes[i].assembly, plan.meshes);
        } else if (!placements[i].empty()) {
            for (const Mat4& m : placements[i])
                add_corners(total, mesh.signed_box, m.column(0), m.column(1), m.column(2), m.column(3));
        } else if (!is_empty(mesh.box)) {
            add_point(total, to_double(mesh.box.min));
            add_point(total, to_double(mesh.box.max));
        }
    }
    return std::isfinite(total.min.x) ? Aabb{to_float(total.min), to_float(total.max)} : Aabb{Vec3{}, Vec3{}};
}

} // namespace drft::format_detail
