#include "collide/convex/separating_axis.hpp"

#include "base/internal/lanes.hpp"
#include "collide/convex/polytope_of.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace drft::collide_detail {

namespace {

using lanes::DRFT_LANES::F32x4;

constexpr float infinity = std::numeric_limits<float>::infinity();
/// The squared sine below which two edges count as parallel; the faces beside them then give the axis.
constexpr float parallel_limit = 1e-6F;
/// With more pairs of edges than this, it pays to pick out those that face each other.
constexpr std::uint32_t most_plain_edge_pairs = 200;

float lowest_along(std::span<const Vec3> points, Vec3 direction) {
    float lowest = infinity;
    for (const Vec3 point : points) lowest = std::min(lowest, dot(direction, point));
    return lowest;
}

/// One polytope in its own frame, and the corners of another in that frame.
struct Pairing {
    Pairing(const Polytope& host_shape, const ConvexView& host_view, const Polytope& guest_shape,
            const ConvexView& guest_view)
        : host(host_shape), guest(guest_shape), to_host(relative_to(host_view.placement, guest_view.placement)) {
        for (std::size_t i = 0; i < guest.point_count; ++i) corners[i] = to_host.apply(guest.points[i]);
    }

    /// Along a direction from the host toward the guest.
    float separation(Vec3 direction) const {
        return lowest_along({corners, guest.point_count}, direction) +
               lowest_along({host.points, host.point_count}, -direction);
    }

    const Polytope &host, &guest;
    Placement to_host;
    union {
        Vec3 corners[Polytope::max_points];
    };
};

/// In the host's frame, pointing at the guest.
struct Candidate {
    Vec3 normal = {};
    float separation = -infinity;
    std::uint8_t host_index = 0, guest_index = 0;
};

Candidate best_face(const Pairing& pair, float give_up) {
    const Polytope& host = pair.host;
    Candidate best;
    for (std::uint32_t first = 0; first < host.face_count && best.separation <= give_up; first += 4) {
        const auto plane = [&](std::uint32_t i) {
            return F32x4::load(host.planes + std::min(first + i, host.face_count - 1));
        };
        F32x4 x = plane(0), y = plane(1), z = plane(2), distance = plane(3), lowest = F32x4::splat(infinity);
        transpose(x, y, z, distance);
        for (const Vec3 corner : std::span(pair.corners, pair.guest.point_count))
            lowest = min(lowest, (x * corner.x + y * corner.y) + z * corner.z);
        const F32x4 separations = lowest - distance;
        if (!any(separations > best.separation)) continue;
        for (std::uint32_t i = 0; i < 4; ++i)
            if (separations[i] > best.separation)
                best = {host.planes[first + i].normal, separations[i], static_cast<std::uint8_t>(first + i)};
    }
    return best;
}

/// Four vectors, a component to a row.
struct FourVectors {
    float x[4], y[4], z[4];

    void set(std::size_t lane, Vec3 v) {
        x[lane] = v.x;
        y[lane] = v.y;
        z[lane] = v.z;
    }
    Vec3 get(std::size_t lane) const { return {x[lane], y[lane], z[lane]}; }
    F32x4 dot(Vec3 v) const { return (F32x4::load(x) * v.x + F32x4::load(y) * v.y) + F32x4::load(z) * v.z; }
};

struct Ball {
    Vec3 centre;
    float radius;
};

/// Within a polytope, by more than its faces are off their planes.
Ball inner_ball(const Polytope& shape) {
    Vec3 sum;
    for (const Vec3 point : std::span(shape.points, shape.point_count)) sum += point;
    const Vec3 centre = sum / static_cast<float>(shape.point_count);
    float nearest = shape.face_count > 2 ? infinity : 0;
    for (const Plane& plane : std::span(shape.planes, shape.face_count))
        nearest = std::min(nearest, plane.distance - dot(plane.normal, centre));
    return {centre, 0.98F * nearest};
}

/// The edges that could give an axis of more than some separation.
struct EdgeList {
    explicit EdgeList(const Polytope& shape) : count(shape.edge_count) { std::iota(edges, edges + count, 0); }

    /// The other shape holds a ball, so along a normal n of an edge it is at most n.(centre - edge) - radius away. Over
    /// the arc between the edge's faces, n.(centre - edge) is at most their greater, over the cosine of half the arc.
    void keep_facing(const Polytope& shape, Ball ball, float separation) {
        if (shape.face_count <= 2) return;
        float heights[Polytope::max_faces];
        for (std::size_t i = 0; i < shape.face_count; ++i)
            heights[i] = dot(shape.planes[i].normal, ball.centre) - shape.planes[i].distance;
        const float needed = separation + ball.radius - 2e-3F * max_component(abs(ball.centre - shape.points[0]));
        count = 0;
        for (std::uint32_t i = 0; i < shape.edge_count; ++i) {
            const PolytopeEdge edge = shape.edges[i];
            const float height = std::max(heights[edge.left], heights[edge.right]);
            const float cosine_squared = (1 + dot(shape.planes[edge.left].normal, shape.planes[edge.right].normal)) / 2;
            edges[count] = static_cast<std::uint8_t>(i);
            count +=
                height * std::abs(height) >= needed * std::abs(needed) * (needed > 0 ? cosine_squared : 1) ? 1U : 0U;
        }
    }

    std::uint8_t edges[Polytope::max_edges];
    std::uint32_t count;
};

/// The cross product of two edges can be the axis only if it leads out of both shapes at those edges, which is
/// when each edge's direction has opposite signs against the other's two face normals.
Candidate best_edges(const Pairing& pair, float to_beat, float give_up) {
    const Polytope &host = pair.host, &guest = pair.guest;
    struct FourEdges {
        FourVectors along, left, right;
    } blocks[(Polytope::max_edges + 3) / 4];
    EdgeList of_host(host), of_guest(guest);
    if (host.edge_count * guest.edge_count > most_plain_edge_pairs) {
        const Ball in_host = inner_ball(host), in_guest = inner_ball(guest);
        of_host.keep_facing(host, {pair.to_host.apply(in_guest.centre), in_guest.radius}, to_beat);
        of_guest.keep_facing(guest, {pair.to_host.undo(in_host.centre), in_host.radius}, to_beat);
    }
    const std::uint32_t block_count = (of_guest.count + 3) / 4;
    for (std::uint32_t i = 0; i < 4 * block_count; ++i) {
        const PolytopeEdge edge = guest.edges[of_guest.edges[std::min(i, of_guest.count - 1)]];
        blocks[i / 4].along.set(i % 4, pair.corners[edge.to] - pair.corners[edge.from]);
        blocks[i / 4].left.set(i % 4, pair.to_host.rotation * guest.planes[edge.left].normal);
        blocks[i / 4].right.set(i % 4, pair.to_host.rotation * -guest.planes[edge.right].normal);
    }

    Candidate best;
    for (std::uint32_t listed = 0; listed < of_host.count && best.separation <= give_up; ++listed) {
        const std::uint8_t i = of_host.edges[listed];
        const PolytopeEdge edge = host.edges[i];
        const Vec3 start = host.points[edge.from], along = host.points[edge.to] - start;
        const Vec3 left = host.planes[edge.left].normal, right = -host.planes[edge.right].normal;
        for (std::uint32_t block = 0; block < block_count; ++block) {
            const FourEdges& four = blocks[block];
            const F32x4 p = four.along.dot(left), q = four.along.dot(right);
            const F32x4 r = four.left.dot(along), s = four.right.dot(along);
            const unsigned forward = bits(min(min(p, q), min(r, s)) >= 0.0F);
            const unsigned backward = bits(max(max(p, q), max(r, s)) <= 0.0F);
            for (unsigned found = forward | backward; found != 0; found &= found - 1) {
                const auto lane = static_cast<unsigned>(std::countr_zero(found));
                if (4 * block + lane >= of_guest.count) break;
                const std::uint8_t j = of_guest.edges[4 * block + lane];
                const Vec3 other = four.along.get(lane), product = cross(along, other);
                const float squared = dot(product, product);
                if (!(squared > parallel_limit * dot(along, along) * dot(other, other))) continue;
                const Vec3 normal = product * (((forward >> lane & 1) != 0 ? 1.0F : -1.0F) / square_root(squared));
                if (dot(normal, pair.corners[guest.edges[j].from] - start) <= to_beat) continue;
                // Rounding can let a wrong pair through, so the figure that counts comes from all the corners.
                const float separation = pair.separation(normal);
                if (separation <= to_beat) continue;
                best = {normal, separation, i, j};
                to_beat = separation;
            }
        }
    }
    return best;
}

SeparatingAxis between_polytopes(const ConvexView& a, const ConvexView& b, float bias, float give_up) {
    const PolytopeOf shape_a(a), shape_b(b);
    SeparatingAxis best;
    const auto take = [&](const Candidate& found, bool in_a, AxisCache::Kind kind) {
        best = {in_a ? a.placement.rotation * found.normal : -(b.placement.rotation * found.normal),
                found.separation,
                {kind, in_a ? found.host_index : found.guest_index, in_a ? found.guest_index : found.host_index,
                 found.separation}};
    };
    const Pairing in_a(shape_a, a, shape_b, b);
    take(best_face(in_a, give_up), true, AxisCache::face_of_a);
    if (best.separation > give_up) return best;

    const Pairing in_b(shape_b, b, shape_a, a);
    if (const Candidate face = best_face(in_b, give_up); face.separation > std::min(best.separation + bias, give_up))
        take(face, false, AxisCache::face_of_b);
    if (best.separation > give_up) return best;

    const bool a_hosts = shape_a.edge_count >= shape_b.edge_count;
    const Candidate edges = best_edges(a_hosts ? in_a : in_b, std::min(best.separation + bias, give_up), give_up);
    if (edges.separation > best.separation) take(edges, a_hosts, AxisCache::edges);
    return best;
}

SeparatingAxis between_boxes(const ConvexView& a, const ConvexView& b, float bias, float give_up) {
    const Vec3 half_a = (a.points[1] - a.points[0]) * 0.5F, half_b = (b.points[1] - b.points[0]) * 0.5F;
    const Placement to_a = relative_to(a.placement, b.placement);
    const Mat3& turn = to_a.rotation;
    const Mat3 spread = {abs(turn.x), abs(turn.y), abs(turn.z)};
    const Vec3 offset = to_a.apply((b.points[0] + b.points[1]) * 0.5F) - (a.points[0] + a.points[1]) * 0.5F;

    Candidate best;
    const auto consider = [&](Vec3 axis, float along, float separation) {
        best = {along < 0 ? -axis : axis, separation};
    };
    const Vec3 by_a = abs(offset) - (half_a + spread * half_b);
    for (std::size_t i = 0; i < 3; ++i)
        if (by_a[i] > best.separation) consider(Mat3{}.column(i), offset[i], by_a[i]);

    const Vec3 offset_b = unrotate(turn, offset), by_b = abs(offset_b) - (half_b + unrotate(spread, half_a));
    float to_beat = std::min(best.separation + bias, give_up);
    for (std::size_t i = 0; i < 3 && best.separation <= give_up; ++i)
        if (by_b[i] > to_beat) consider(turn.column(i), offset_b[i], to_beat = by_b[i]);

    to_beat = std::min(best.separation + bias, give_up);
    for (std::size_t j = 0; j < 3 && best.separation <= give_up; ++j) {
        const Vec3 edge = turn.column(j);
        for (const Vec3 axis : {Vec3{0, -edge.z, edge.y}, Vec3{edge.z, 0, -edge.x}, Vec3{-edge.y, edge.x, 0}}) {
            const float squared = dot(axis, axis), along = dot(axis, offset);
            if (squared <= parallel_limit) continue;
            const float reach = dot(abs(axis), half_a) + dot(abs(unrotate(turn, axis)), half_b);
            const float size = square_root(squared), scaled = std::abs(along) - reach;
            if (scaled > to_beat * size) consider(axis / size, along, to_beat = scaled / size);
        }
    }
    return {a.placement.rotation * best.normal, best.separation};
}

} // namespace

SeparatingAxis best_axis(const ConvexView& a, const ConvexView& b, float bias, float give_up) {
    const bool boxes = a.core == Core::box && b.core == Core::box;
    return boxes ? between_boxes(a, b, bias, give_up) : between_polytopes(a, b, bias, give_up);
}

SeparatingAxis cached_axis(const ConvexView& a, const ConvexView& b, AxisCache features) {
    const PolytopeOf shape_a(a), shape_b(b);
    const Mat3 &turn_a = a.placement.rotation, &turn_b = b.placement.rotation;
    Vec3 normal;
    if (features.kind == AxisCache::face_of_a && features.index_a < shape_a.face_count) {
        normal = turn_a * shape_a.planes[features.index_a].normal;
    } else if (features.kind == AxisCache::face_of_b && features.index_b < shape_b.face_count) {
        normal = -(turn_b * shape_b.planes[features.index_b].normal);
    } else if (features.kind == AxisCache::edges && features.index_a < shape_a.edge_count &&
               features.index_b < shape_b.edge_count) {
        const PolytopeEdge edge_a = shape_a.edges[features.index_a], edge_b = shape_b.edges[features.index_b];
        const Vec3 along_a = shape_a.points[edge_a.to] - shape_a.points[edge_a.from];
        const Vec3 along_b = shape_b.points[edge_b.to] - shape_b.points[edge_b.from];
        normal = normalize(cross(turn_a * along_a, turn_b * along_b));
        if (normal == Vec3{}) return {};
        const Vec3 left = shape_a.planes[edge_a.left].normal, right = shape_a.planes[edge_a.right].normal;
        if (dot(unrotate(turn_a, normal), normalize(left + right, cross(along_a, left))) < 0) normal = -normal;
    } else {
        return {};
    }
    const float separation = dot(normal, b.placement.translation - a.placement.translation) +
                             (lowest_along({shape_b.points, shape_b.point_count}, unrotate(turn_b, normal)) +
                              lowest_along({shape_a.points, shape_a.point_count}, unrotate(turn_a, -normal)));
    return {normal, separation, features};
}

} // namespace drft::collide_detail
