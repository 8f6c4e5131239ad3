// Shares out a file's surface among its joints. A vertex goes to the joint that moves it most, and an edge between two
// joints' vertices is cut in the middle, so that their shapes meet even where triangles are large.

#include "world/ragdoll/ragdoll_data.hpp"

#include "base/internal/try.hpp"

#include <numeric>

namespace drft::world_detail {
namespace {

/// Meshes that only hang from joints are props, unless the skin has less than this share of the surface.
constexpr double least_skinned_share = 0.25;

SkinSurface::Point skinned_point(const Mesh& mesh, std::size_t vertex, const Rig& rig, std::span<const Mat4> palette) {
    SkinSurface::Point point = {{}, no_bone};
    float most = 0, sum = 0;
    for (const auto& [joints, weights] :
         {std::pair(mesh.joints, mesh.weights), std::pair(mesh.joints2, mesh.weights2)}) {
        if (joints.empty() || weights.empty()) continue;
        const Vec4 j = joints[vertex], w = weights[vertex];
        for (const auto& [number, weight] : {std::pair(j.x, w.x), {j.y, w.y}, {j.z, w.z}, {j.w, w.w}}) {
            if (!(weight > 0)) continue;
            const auto joint = static_cast<std::size_t>(number);
            point.position += transform_point(palette[joint], mesh.positions[vertex]) * weight;
            sum += weight;
            if (weight > most) most = weight, point.node = rig.joint_nodes()[joint];
        }
    }
    point.position = point.position / sum;
    return point;
}

/// `point_of` gives a vertex's. Triangles with one that is not finite are left out.
template <class PointOf>
bool add_mesh(const Mesh& mesh, SkinSurface& surface, PointOf point_of) {
    Array<SkinSurface::Point> points(surface.points.allocator());
    Array<bool> is_listed(points.allocator());
    if (!points.reserve(mesh.positions.size()) || !is_listed.resize(mesh.positions.size())) return false;
    for (std::size_t vertex = 0; vertex < mesh.positions.size(); ++vertex) points.push_back_reserved(point_of(vertex));
    for (std::size_t first = 0; first + 3 <= mesh.indices.size(); first += 3) {
        const std::span<const std::uint32_t> corners = mesh.indices.subspan(first, 3);
        const auto at = [&](std::size_t i) { return to_double(points[corners[i]].position); };
        const double area = length(cross(at(1) - at(0), at(2) - at(0))) / 2;
        if (!(area > 0 && area < 1e18)) continue;
        if (!surface.points.reserve_more(9)) return false;
        for (std::size_t i = 0; i < 3; ++i) {
            const SkinSurface::Point own = points[corners[i]], next = points[corners[(i + 1) % 3]];
            surface.areas[own.node] += area / 3;
            if (!std::exchange(is_listed[corners[i]], true)) surface.points.push_back_reserved(own);
            if (own.node == next.node) continue;
            for (const std::uint32_t node : {own.node, next.node})
                surface.points.push_back_reserved({(own.position + next.position) * 0.5F, node});
        }
    }
    return true;
}

/// For each mesh, the nearest joint's node that it hangs from, or none.
bool find_carriers(const Rig& rig, Array<std::uint32_t>& of_mesh) {
    Array<std::uint32_t> of_node(of_mesh.allocator());
    if (!of_node.resize(rig.nodes().size())) return false;
    std::ranges::fill(of_node, no_bone);
    std::ranges::fill(of_mesh, no_bone);
    for (const std::uint32_t node : rig.joint_nodes()) of_node[node] = node;
    for (std::size_t node = 0; node < of_node.size(); ++node) {
        const auto parent = static_cast<std::size_t>(rig.nodes()[node].parent);
        if (of_node[node] == no_bone && parent < node) of_node[node] = of_node[parent];
        if (const auto mesh = static_cast<std::size_t>(rig.nodes()[node].mesh); mesh < of_mesh.size())
            of_mesh[mesh] = of_node[node];
    }
    return true;
}

} // namespace

Result<SkinSurface> gather_surface(const LazyFile& file, const Rig& rig, std::span<const Mat4> rest,
                                   Allocator* allocator) {
    const auto empty = [&] { return SkinSurface{Array<SkinSurface::Point>(allocator), Array<double>(allocator)}; };
    SkinSurface skinned = empty(), rigid = empty();
    Array<Mat4> palette(allocator);
    Array<std::uint32_t> carriers(allocator);
    if (!skinned.areas.resize(rest.size()) || !rigid.areas.resize(rest.size()) ||
        !palette.resize(rig.joint_nodes().size()) || !carriers.resize(file.table().manifest().mesh_count) ||
        !find_carriers(rig, carriers))
        return no_room_for_ragdoll();
    DRFT_TRY(rig.to_palette(rest, palette));

    for (std::uint32_t ordinal = 0; ordinal < carriers.size(); ++ordinal) {
        DRFT_TRY_ASSIGN(const OwnedMesh owned, file.read_mesh(ordinal));
        const Mesh& mesh = owned.mesh;
        bool has_room = true;
        if (!mesh.joints.empty() && !mesh.weights.empty()) {
            DRFT_TRY(check_joints(mesh, rig.skin()));
            has_room = add_mesh(mesh, skinned, [&](std::size_t i) { return skinned_point(mesh, i, rig, palette); });
        } else if (carriers[ordinal] != no_bone) {
            has_room = add_mesh(mesh, rigid, [&](std::size_t i) {
                return SkinSurface::Point{mesh.positions[i], carriers[ordinal]};
            });
        }
        if (!has_room) return no_room_for_ragdoll();
    }

    const auto area_of = [](const SkinSurface& of) { return std::accumulate(of.areas.begin(), of.areas.end(), 0.0); };
    if (area_of(skinned) >= least_skinned_share * (area_of(skinned) + area_of(rigid))) return skinned;
    if (!skinned.points.append(rigid.points)) return no_room_for_ragdoll();
    for (std::size_t node = 0; node < rest.size(); ++node) skinned.areas[node] += rigid.areas[node];
    return skinned;
}

} // namespace drft::world_detail
