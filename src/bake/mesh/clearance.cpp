// A decal is a connected component of its own, so each component gets one probe, in the middle of its largest triangle.
// Every triangle is then tried against the probes that are near its plane. A gap that is no more than the rounding of
// the source's floats was not meant, and does not count.

#include "bake/mesh/clearance.hpp"

#include "bake/geometry/box_tree.hpp"
#include "bake/geometry/triangles.hpp"
#include "collide/internal/closest_point.hpp"
#include "import/internal/disjoint_sets.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

constexpr double least_parallel_cosine = 0.999;

struct Probe {
    Triangle3d triangle;
    DVec3 point, normal;
    std::size_t submesh;
};

bool is_on_one_side(const Triangle3d& triangle, DVec3 normal, DVec3 through) {
    const auto above = std::ranges::count_if(triangle, [&](DVec3 corner) { return dot(normal, corner - through) > 0; });
    return above == 0 || above == 3;
}

std::vector<std::uint32_t> largest_triangle_of_each_component(const MeshData& mesh) {
    import_detail::DisjointSets components = mesh.components();
    std::vector<std::pair<float, std::uint32_t>> largest(mesh.vertex_count());
    for (std::uint32_t i = 0; i < mesh.indices.size(); i += 3) {
        const auto corner = [&](std::uint32_t k) { return mesh.positions[mesh.indices[i + k]]; };
        const Vec3 area = cross(corner(1) - corner(0), corner(2) - corner(0));
        auto& best = largest[components.find(mesh.indices[i])];
        best = std::max(best, {dot(area, area), i / 3});
    }
    std::vector<std::uint32_t> triangles;
    for (const auto& [size, triangle] : largest)
        if (size > 0) triangles.push_back(triangle);
    return triangles;
}

/// If there would be more than `most`, that many are spread evenly over its components and placements.
void add_probes(const Submesh& submesh, std::size_t index, std::size_t most, std::vector<Probe>& probes) {
    const IndexedTriangles surface = {submesh.mesh.positions, submesh.mesh.indices};
    const std::vector<std::uint32_t> triangles = largest_triangle_of_each_component(submesh.mesh);
    const std::span<const Mat4> placements = submesh.instance_transforms();
    const std::size_t count = triangles.size() * placements.size();
    for (std::size_t i = 0; i < count; i += (count - 1) / most + 1) {
        const Triangle3d triangle =
            surface.placed(triangles[i % triangles.size()], to_double(placements[i / triangles.size()]));
        // Uneven weights keep it off the edges of regular meshes.
        probes.push_back({triangle, triangle[0] * 0.29 + triangle[1] * 0.337 + triangle[2] * 0.373,
                          normalize(area_vector(triangle)), index});
    }
}

class ProbeSet {
public:
    ProbeSet(std::vector<Probe> probes, double reach) : probes_(std::move(probes)), reach_(reach) {
        std::vector<DAabb> boxes;
        boxes.reserve(probes_.size());
        for (const Probe& probe : probes_) boxes.push_back(grown(DAabb{probe.point, probe.point}, reach));
        tree_ = BoxTree(boxes);
    }

    /// Lowers the clearances of the submesh and of those that its triangles lie against.
    void measure(const Submesh& submesh, std::size_t index, const DMat4& placement, std::span<float> clearances) const {
        const std::span<const std::uint32_t> indices = submesh.mesh.indices;
        const IndexedTriangles surface = {submesh.mesh.positions, indices};
        if (!has_any_in(transform_bounds(placement, to_double(submesh.bounds)))) return;
        // Triangles that follow each other are mostly neighbours, and most runs of them are near no probe.
        constexpr std::size_t run = 16;
        for (std::size_t first = 0; first < surface.count(); first += run) {
            const std::size_t end = std::min(first + run, surface.count());
            Aabb box;
            for (std::size_t i = 3 * first; i < 3 * end; ++i) box = merge(box, surface.positions[indices[i]]);
            if (!has_any_in(transform_bounds(placement, to_double(box)))) continue;
            for (std::size_t i = first; i < end; ++i) measure(surface.placed(i, placement), index, clearances);
        }
    }

private:
    bool has_any_in(const DAabb& bounds) const {
        double reach = 1;
        tree_.search([&](const DAabb& box) { return overlaps(box, bounds) ? 0.0 : 1.0; }, reach,
                     [&](std::uint32_t) { reach = 0; });
        return reach == 0;
    }

    void measure(const Triangle3d& triangle, std::size_t submesh, std::span<float> clearances) const {
        const DAabb bounds = bounds_of(triangle);
        const DVec3 normal = normalize(area_vector(triangle));
        if (normal == DVec3()) return;
        const auto height = [&](DVec3 point) { return std::fabs(dot(normal, point - triangle[0])); };
        const auto separation = [&](const DAabb& box) {
            return overlaps(box, bounds) ? height(centre(box)) - dot(abs(normal), extent(box)) / 2 : reach_;
        };
        const double rounding =
            0x1p-22 * dot(abs(normal), max(abs(bounds.min), abs(bounds.max))) + 0x1p-22 * max_component(extent(bounds));
        tree_.search(separation, reach_, [&](std::uint32_t index) {
            const Probe& probe = probes_[index];
            const double gap = height(probe.point);
            if (gap <= rounding || gap > reach_ || dot(normal, probe.normal) < least_parallel_cosine ||
                !collide_detail::PreparedTriangle(triangle).is_over(probe.point))
                return;
            // Surfaces that cut through each other have no order to keep.
            if (!is_on_one_side(probe.triangle, normal, triangle[0]) &&
                !is_on_one_side(triangle, probe.normal, probe.point))
                return;
            for (const std::size_t side : {submesh, probe.submesh})
                clearances[side] = std::min(clearances[side], static_cast<float>(gap));
        });
    }

    std::vector<Probe> probes_;
    double reach_;
    BoxTree tree_;
};

} // namespace

std::vector<float> find_clearances(std::span<const Submesh> submeshes, double reach) {
    std::vector<Probe> stored, placed;
    const std::size_t most = std::clamp<std::size_t>((1 << 18) / (submeshes.size() + 1), 16, 4096);
    for (std::size_t i = 0; i < submeshes.size(); ++i)
        add_probes(submeshes[i], i, most, submeshes[i].placements.empty() ? stored : placed);
    // Instances are never rounded, so they need not be tried against each other.
    placed.insert(placed.end(), stored.begin(), stored.end());
    const ProbeSet all(std::move(placed), reach), of_stored(std::move(stored), reach);
    std::vector<float> clearances(submeshes.size(), INFINITY);
    for (std::size_t i = 0; i < submeshes.size(); ++i)
        for (const Mat4& placement : submeshes[i].instance_transforms())
            (submeshes[i].placements.empty() ? all : of_stored)
                .measure(submeshes[i], i, to_double(placement), clearances);
    return clearances;
}

} // namespace drft::bake_detail
