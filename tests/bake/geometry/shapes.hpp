#pragma once

#include "bake/geometry/triangles.hpp"

#include <string>
#include <vector>

namespace drft::test {

struct Shape {
    std::vector<Vec3> positions;
    std::vector<std::uint32_t> indices;

    operator bake_detail::IndexedTriangles() const { return {positions, indices}; }
    void add_quad(Vec3 a, Vec3 b, Vec3 c, Vec3 d);
    void add(const Shape& other);
    Shape rotated(Quat rotation) const;
    /// Of a closed shape.
    double volume() const;
};

inline const Quat askew = normalize(Quat{0.3F, 0.5F, 0.1F, 0.8F});

/// Its last two triangles are the top.
Shape box_shape(Vec3 low, Vec3 high);
/// Turns a profile of (radius, height), counter-clockwise, about Y.
Shape lathe(const std::vector<Vec2>& profile, int sides);
Shape torus_shape(float major, float minor, int sides);
/// Legs 2 long and 0.7 thick, 1 deep.
Shape l_beam();
/// A model of the test data, in world space.
Shape model_shape(const std::string& name);

} // namespace drft::test
