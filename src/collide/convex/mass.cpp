#include <drft/collide/mass.hpp>

#include "base/internal/elementary.hpp"
#include "collide/convex/polytope_of.hpp"
#include "collide/convex/shape_data.hpp"

#include <cmath>

namespace drft {

using namespace collide_detail;

namespace {

using Symmetric = InertiaTensor;

/// Adds weight * (a b^T + b a^T) / 2.
void add_product(Symmetric& sum, double weight, DVec3 a, DVec3 b) {
    sum.xx += weight * (a.x * b.x);
    sum.yy += weight * (a.y * b.y);
    sum.zz += weight * (a.z * b.z);
    sum.xy += weight * (a.x * b.y + a.y * b.x) / 2;
    sum.xz += weight * (a.x * b.z + a.z * b.x) / 2;
    sum.yz += weight * (a.y * b.z + a.z * b.y) / 2;
}

void add_identity(Symmetric& sum, double weight) {
    sum.xx += weight;
    sum.yy += weight;
    sum.zz += weight;
}

/// The integrals of 1, p and p p^T over a solid.
struct Moments {
    double volume = 0;
    DVec3 first = {};
    Symmetric second = {};

    /// Of a piece whose first moment about `at` is `arm`. Its second moment about `at` is the caller's to add.
    void add_piece(double piece_volume, DVec3 at, DVec3 arm) {
        volume += piece_volume;
        first += at * piece_volume + arm;
        add_product(second, piece_volume, at, at);
        add_product(second, 2, at, arm);
    }

    /// Negative if d is behind the triangle.
    void add_tetrahedron(DVec3 a, DVec3 b, DVec3 c, DVec3 d) {
        const double size = dot(cross(b - a, c - a), d - a) / 6;
        const DVec3 sum = (a + b) + (c + d);
        volume += size;
        first += sum * (size / 4);
        for (const DVec3 point : {a, b, c, d, sum}) add_product(second, size / 20, point, point);
    }
};

double angle_between(DVec3 a, DVec3 b) {
    return arc_tangent(length(cross(a, b)), dot(a, b));
}

/// A disc swept along a segment and grown by a ball: a sphere, a capsule or a cylinder.
Moments round_moments(const ShapeData& data) {
    const DVec3 from = to_double(data.ends[0]), to = to_double(data.ends[1]);
    const double h = length(to - from) / 2, s = data.side_radius, r = data.radius, outer = s + r;
    const double r2 = r * r, r3 = r2 * r, r4 = r2 * r2, r5 = r4 * r, s2 = s * s;
    // At height z in a cap the solid's radius is q = s + sqrt(r^2 - z^2). These are integrals over z.
    const double q2 = s2 * r + s * pi * r2 / 2 + 2 * r3 / 3;
    const double z_q2 = s2 * r2 / 2 + 2 * s * r3 / 3 + r4 / 4;
    const double z2_q2 = s2 * r3 / 3 + s * pi * r4 / 8 + 2 * r5 / 15;
    const double q4 = s2 * s2 * r + s2 * s * pi * r2 + 4 * s2 * r3 + 3 * pi * s * r4 / 4 + 8 * r5 / 15;
    const double along = 2 * pi * (outer * outer * h * h * h / 3 + h * h * q2 + 2 * h * z_q2 + z2_q2);
    const double across = pi / 2 * (outer * outer * outer * outer * h + q4);

    Moments moments;
    moments.add_piece(2 * pi * (outer * outer * h + q2), (from + to) / 2, {});
    const DVec3 axis = normalize(to - from);
    add_identity(moments.second, across);
    add_product(moments.second, along - across, axis, axis);
    return moments;
}

/// What a radius adds to a polytope besides its faces' slabs: a wedge on each edge, and a cone at each corner.
void add_rounding(const Polytope& shape, double r, Moments& moments) {
    const double r2 = r * r, r3 = r2 * r, r4 = r2 * r2;
    for (const PolytopeEdge edge : std::span(shape.edges, shape.edge_count)) {
        const DVec3 from = to_double(shape.points[edge.from]), to = to_double(shape.points[edge.to]);
        const DVec3 left = to_double(shape.planes[edge.left].normal),
                    right = to_double(shape.planes[edge.right].normal);
        const double size = length(to - from), angle = angle_between(left, right);
        const DVec3 along = normalize(to - from);
        const DVec3 out = normalize((left + right) + cross(along, left - right)), aside = cross(along, out);
        const double volume = size * angle * r2 / 2, sine = sine_cosine(angle).sine;
        moments.add_piece(volume, (from + to) / 2, out * (size * 2 * r3 / 3 * sine_cosine(angle / 2).sine));
        add_product(moments.second, volume * size * size / 12, along, along);
        add_product(moments.second, size * r4 / 8 * (angle + sine), out, out);
        add_product(moments.second, size * r4 / 8 * (angle - sine), aside, aside);
        // By the divergence theorem, a cone's first moment is a sum over the wedges that bound it.
        moments.add_piece(0, from, along * (-angle * r4 / 8));
        moments.add_piece(0, to, along * (angle * r4 / 8));
    }
    // A cone's solid angle is what its faces' angles lack of a full turn. Together the cones make one ball.
    for (const Vec3 point : std::span(shape.points, shape.point_count))
        moments.add_piece(2 * pi * r3 / 3, to_double(point), {});
    for (std::size_t face = 0; face < shape.face_count; ++face) {
        const std::size_t start = shape.loop_starts[face], count = shape.loop_starts[face + 1] - start;
        const auto at = [&](std::size_t i) { return to_double(shape.points[shape.loops[start + i % count]]); };
        for (std::size_t i = 1; i <= count; ++i)
            moments.add_piece(-angle_between(at(i - 1) - at(i), at(i + 1) - at(i)) * r3 / 3, at(i), {});
    }
    add_identity(moments.second, 4 * pi / 15 * r4 * r);
}

Moments polytope_moments(const Polytope& shape, double radius) {
    Moments moments;
    for (std::size_t face = 0; face < shape.face_count; ++face) {
        const auto at = [&](std::size_t i) { return to_double(shape.points[shape.loops[i]]); };
        const DVec3 lift = to_double(shape.planes[face].normal) * radius;
        for (std::size_t first = shape.loop_starts[face], i = first + 2; i < shape.loop_starts[face + 1]; ++i) {
            const DVec3 a = at(first), b = at(i - 1), c = at(i);
            if (shape.face_count > 2) moments.add_tetrahedron(a, c, b, to_double(shape.points[0]));
            if (radius == 0) continue;
            moments.add_tetrahedron(a, b, c, a + lift);
            moments.add_tetrahedron(a + lift, b, c, b + lift);
            moments.add_tetrahedron(a + lift, b + lift, c, c + lift);
        }
    }
    if (radius > 0) add_rounding(shape, radius, moments);
    return moments;
}

} // namespace

MassProperties mass_properties(const ConvexShape& shape, double density) {
    if (!shape) return {};
    const ShapeData& data = ShapeAccess::data(shape);
    const ConvexView view = view_of(shape);
    const Moments moments = has_faces(view) ? polytope_moments(PolytopeOf(view), data.radius) : round_moments(data);
    if (!(moments.volume > 0)) return {.centre = to_double(data.centre)};

    const DVec3 centre = moments.first / moments.volume;
    Symmetric c = moments.second;
    add_product(c, -moments.volume, centre, centre);
    return {.volume = moments.volume,
            .mass = moments.volume * density,
            .centre = centre + to_double(data.centre),
            .inertia = {(c.yy + c.zz) * density, (c.xx + c.zz) * density, (c.xx + c.yy) * density, -c.xy * density,
                        -c.xz * density, -c.yz * density}};
}

MassProperties transform_mass(const MassProperties& part, const Pose& pose) {
    const DMat3 turn = rotation_matrix(to_double(pose.rotation));
    const InertiaTensor& i = part.inertia;
    const DMat3 turned = turn * DMat3{{i.xx, i.xy, i.xz}, {i.xy, i.yy, i.yz}, {i.xz, i.yz, i.zz}} * transposed(turn);
    return {part.volume,
            part.mass,
            turn * part.centre + pose.position,
            {turned.x.x, turned.y.y, turned.z.z, turned.x.y, turned.x.z, turned.y.z}};
}

MassProperties combine_mass(std::span<const MassProperties> parts) {
    MassProperties whole;
    for (const MassProperties& part : parts) {
        whole.volume += part.volume;
        whole.mass += part.mass;
        whole.centre += part.centre * part.mass;
    }
    if (!(whole.mass > 0)) return {.volume = whole.volume};
    whole.centre = whole.centre / whole.mass;
    for (const MassProperties& part : parts) {
        const InertiaTensor &sum = whole.inertia, &own = part.inertia;
        whole.inertia = {sum.xx + own.xx, sum.yy + own.yy, sum.zz + own.zz,
                         sum.xy + own.xy, sum.xz + own.xz, sum.yz + own.yz};
        const DVec3 arm = part.centre - whole.centre;
        add_identity(whole.inertia, part.mass * dot(arm, arm));
        add_product(whole.inertia, -part.mass, arm, arm);
    }
    return whole;
}

InertiaTensor inverse(const InertiaTensor& inertia) {
    const DVec3 x = {inertia.xx, inertia.xy, inertia.xz}, y = {inertia.xy, inertia.yy, inertia.yz},
                z = {inertia.xz, inertia.yz, inertia.zz};
    const DVec3 row_x = cross(y, z), row_y = cross(z, x), row_z = cross(x, y);
    const double size = dot(x, row_x);
    if (!(std::abs(size) > 1e-14 * std::abs(x.x * y.y * z.z)) || !std::isfinite(size)) return {};
    return {row_x.x / size, row_y.y / size, row_z.z / size, row_x.y / size, row_x.z / size, row_y.z / size};
}

} // namespace drft
