#pragma once

#include <drft/collide/heightfield.hpp>
#include <drft/collide/surface_queries.hpp>
#include <drft/collide/triangle_mesh.hpp>

#include "scenes/random.hpp"
#include "scenes/terrain.hpp"

namespace drft::test {

using scenes::Random;
using scenes::Triangles;

TriangleMesh mesh_of(const Triangles& triangles, const TriangleMeshOptions& options = {});

/// Unconnected triangles of very different sizes in a 20 m cube about `middle`.
Triangles random_soup(Random& random, std::size_t count, DVec3 middle = {});
/// Two triangles with vertices of their own, counter-clockwise.
void add_quad(Triangles& triangles, Vec3 a, Vec3 b, Vec3 c, Vec3 d);
/// A level rectangle that faces up.
void add_floor(Triangles& triangles, float x0, float x1, float z0, float z1, float y = 0);

/// Rough ground, 12 m by 9 m.
Heightfield rough_field(Random& random, Vec3 origin = {});
Triangles triangles_of(const Heightfield& field);

/// One of each kind, about a metre across.
std::vector<ConvexShape> every_shape();

} // namespace drft::test
