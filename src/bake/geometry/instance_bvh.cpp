#include "bake/geometry/instance_bvh.hpp"

namespace drft::bake_detail {

InstanceBvh::InstanceBvh(const Grid& grid, std::span<const InstancedTriangles> meshes, double exact_within,
                         double tolerance) {
    std::vector<DAabb> boxes;
    for (const auto& [triangles, placements] : meshes) {
        const auto scale_of = [](const DMat4& placement) { return length(placement.column(0)); };
        const auto [smallest, largest] = std::ranges::minmax(placements, {}, scale_of);
        const DAabb bounds = bounds_of(triangles);
        const Grid own = {centre(bounds), grid.step / scale_of(largest), {}};
        Prototype& prototype = prototypes_.emplace_back();
        prototype.triangles = triangles_in(own, triangles);
        const TriangleBvh& bvh = prototype.bvh.emplace(
            prototype.triangles, exact_within * scale_of(largest) / scale_of(smallest), tolerance);
        for (const DMat4& placement : placements) {
            const DMat4 to_grid = grid.from_world() * placement;
            instances_.push_back({&bvh, own.from_world() * inverse(to_grid), scale_of(placement) / scale_of(largest)});
            boxes.push_back(transform_bounds(to_grid, bounds));
        }
    }
    tree_ = BoxTree(boxes);
}

double InstanceBvh::distance(DVec3 point, Guess& guess, double most) const {
    if (instances_.empty()) return most;
    double best = most;
    const auto measure = [&](Guess start) {
        const Instance& instance = instances_[start.instance];
        const double reach = best / instance.scale;
        const double found =
            instance.bvh->distance(transform_point(instance.to_prototype, point), start.triangle, reach);
        if (!(found < reach)) return;
        best = found * instance.scale;
        guess = start;
    };
    const Guess first = guess;
    measure(first);
    tree_.search([&](const DAabb& box) { return length(max(max(box.min - point, point - box.max), {})); }, best,
                 [&](std::uint32_t instance) {
                     if (instance != first.instance) measure({instance, 0});
                 });
    return best;
}

} // namespace drft::bake_detail
