#include "scenes/slow_rays.hpp"

namespace drft::scenes {

std::optional<double> slow_ray_fraction(const Triangles& mesh, DVec3 origin, DVec3 delta, double margin) {
    std::optional<double> nearest;
    for (std::size_t i = 0; i < mesh.indices.size(); i += 3) {
        const DVec3 a = to_double(mesh.positions[mesh.indices[i]]);
        const DVec3 ab = to_double(mesh.positions[mesh.indices[i + 1]]) - a;
        const DVec3 ac = to_double(mesh.positions[mesh.indices[i + 2]]) - a;
        const DVec3 normal = cross(ab, ac), across = cross(a - origin, delta);
        const double approach = dot(delta, normal);
        if (approach == 0) continue;
        const double u = dot(ac, across) / approach, v = -dot(ab, across) / approach;
        if (u < -margin || v < -margin || u + v > 1 + margin) continue;
        const double fraction = dot(a - origin, normal) / approach;
        if (fraction >= 0 && fraction <= nearest.value_or(1)) nearest = fraction;
    }
    return nearest;
}

} // namespace drft::scenes
