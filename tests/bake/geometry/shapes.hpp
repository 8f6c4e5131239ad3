#pragma once

#include "bake/geometry/surface.hpp"

#include <string>
#include <vector>

namespace drft::test {

struct Shape {
    std::vector<Vec3> positions;
    std::vector<std::uint32_t> indices;

    operator bake_detail::Surface() const { return {positions, indices}; }
    void add_quad(Vec3 a, Vec3 b, Vec3 c, Vec3 d);
    void add(const Shape& other);
    Shape turned(Quat rotation) const;
    /// Of a closed shape.
    double volume() const;
};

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
