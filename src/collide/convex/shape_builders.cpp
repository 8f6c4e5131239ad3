#include <drft/collide/convex_shape.hpp>

#include "base/internal/try.hpp"
#include "collide/convex/hull_faces.hpp"
#include "collide/convex/polytope_of.hpp"
#include "collide/convex/shape_data.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

namespace drft {

using namespace collide_detail;

namespace {

constexpr Vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

Status check_positive(const char* what, double value) {
    if (value <= ConvexShape::max_size && static_cast<float>(value) > 0) return {};
    return Error(ErrorCode::invalid_argument, "%s is %g; it must be above 0 and at most %g", what, value,
                 ConvexShape::max_size);
}

Status check_not_negative(const char* what, double value) {
    if (value >= 0 && value <= ConvexShape::max_size) return {};
    return Error(ErrorCode::invalid_argument, "%s is %g; it must be from 0 to %g", what, value, ConvexShape::max_size);
}

/// What a shape is made of, before it is copied into one block.
struct Parts {
    Core core = Core::point;
    double radius = 0, side_radius = 0;
    /// In the shape's frame.
    Vec3 ends[2] = {};
    std::span<const Vec3> points = {}, normals = {}, directions = {};
    std::span<const std::uint8_t> loops = {};
    Polytope polytope = {};
};

Vec3 centre_of(Vec3 a, Vec3 b) {
    return (a + b) * 0.5F;
}

/// Lays arrays out one after another. With no block it only measures them.
struct Packer {
    std::byte* block;
    std::size_t size = sizeof(ShapeData);

    template <class T>
    const T* add(const T* items, std::size_t count) {
        const std::size_t start = (size + alignof(T) - 1) / alignof(T) * alignof(T);
        size = start + count * sizeof(T);
        if (block == nullptr) return nullptr;
        return std::uninitialized_copy_n(items, count, reinterpret_cast<T*>(block + start)) - count;
    }
};

void pack(const Parts& parts, Packer& packer, ShapeData& data) {
    data.points = packer.add(parts.points.data(), parts.points.size());
    data.loops = packer.add(parts.loops.data(), parts.loops.size());
    data.polytope = parts.polytope;
    if (parts.core == Core::box) {
        data.normals = data.directions = axes;
        return;
    }
    data.normals = packer.add(parts.normals.data(), parts.normals.size());
    data.directions = packer.add(parts.directions.data(), parts.directions.size());
    if (parts.core != Core::polytope) return;
    Polytope& polytope = data.polytope;
    polytope.points = packer.add(polytope.points, polytope.point_count);
    polytope.planes = packer.add(polytope.planes, polytope.face_count);
    polytope.edges = packer.add(polytope.edges, polytope.edge_count);
    polytope.loop_starts = packer.add(polytope.loop_starts, polytope.face_count + 1);
    polytope.loops = packer.add(polytope.loops, parts.loops.size());
}

Result<ConvexShape> assemble(const Parts& parts, Allocator* allocator) {
    Packer measure = {nullptr};
    ShapeData unused;
    pack(parts, measure, unused);
    void* block = allocator_or_default(allocator).allocate(measure.size, alignof(ShapeData));
    if (block == nullptr) return out_of_memory("a convex shape");

    const Vec3 centre = centre_of(parts.ends[0], parts.ends[1]);
    auto* data = new (block) ShapeData{.bytes = static_cast<std::uint32_t>(measure.size),
                                       .allocator = allocator,
                                       .radius = parts.radius,
                                       .side_radius = parts.side_radius,
                                       .centre = centre,
                                       .ends = {parts.ends[0] - centre, parts.ends[1] - centre},
                                       .core = parts.core,
                                       .point_count = static_cast<std::uint8_t>(parts.points.size()),
                                       .normal_count = static_cast<std::uint8_t>(parts.normals.size()),
                                       .direction_count = static_cast<std::uint16_t>(parts.directions.size())};
    Packer packer = {static_cast<std::byte*>(block)};
    pack(parts, packer, *data);
    return ShapeAccess::adopt(data);
}

/// A sphere, capsule or cylinder.
Result<ConvexShape> make_round(std::span<const Vec3> points, Vec3 from, Vec3 to, double radius, double side_radius,
                               Allocator* allocator) {
    const Vec3 axis = to_float(normalize(to_double(to) - to_double(from)));
    const Core core = side_radius > 0 ? Core::cylinder : from == to ? Core::point : Core::segment;
    return assemble({.core = core,
                     .radius = radius,
                     .side_radius = side_radius,
                     .ends = {from, to},
                     .points = points,
                     .normals = {&axis, core == Core::cylinder ? 1U : 0U},
                     .directions = {&axis, core == Core::point ? 0U : 1U}},
                    allocator);
}

/// `corners` gives each corner's index among the points.
Result<ConvexShape> make_box(std::span<const Vec3> points, const Aabb& box, const std::uint8_t (&corners)[8],
                             double radius, Allocator* allocator) {
    std::uint8_t loops[24];
    for (std::size_t i = 0; i < 24; ++i) loops[i] = corners[box_loops[i]];
    return assemble({.core = Core::box,
                     .radius = radius,
                     .ends = {box.min, box.max},
                     .points = points,
                     .normals = axes,
                     .directions = axes,
                     .loops = loops,
                     .polytope = {nullptr, nullptr, box_edges, box_loop_starts, box_loops, 8, 6, 12}},
                    allocator);
}

bool find_box_corners(std::span<const Vec3> points, const Aabb& box, std::uint8_t (&corners)[8]) {
    if (!(box.min.x < box.max.x && box.min.y < box.max.y && box.min.z < box.max.z)) return false;
    for (unsigned corner = 0; corner < 8; ++corner) {
        const auto found = std::find(points.begin(), points.end(), box_corner(box.min, box.max, corner));
        if (found == points.end()) return false;
        corners[corner] = static_cast<std::uint8_t>(found - points.begin());
    }
    return true;
}

/// Unit directions. One that is nearly another, or its opposite, is blended with it.
template <std::size_t Capacity>
class DirectionSet {
public:
    DirectionSet() {} // NOLINT(modernize-use-equals-default): leaves the items unwritten

    void add(DVec3 direction) {
        const DVec3 unit = normalize(direction);
        for (Vec3& item : std::span(items_, count_)) {
            const DVec3 known = to_double(item), sine = cross(unit, known);
            if (dot(sine, sine) >= 2e-7) continue;
            item = to_float(normalize(dot(known, unit) > 0 ? known + unit : known - unit));
            return;
        }
        items_[count_++] = to_float(unit);
    }
    std::span<const Vec3> items() const { return {items_, count_}; }

private:
    union {
        Vec3 items_[Capacity];
    };
    std::size_t count_ = 0;
};

Result<ConvexShape> make_polytope(std::span<const Vec3> points, const CloudFrame& frame, double radius,
                                  Allocator* allocator) {
    HullFaces faces;
    find_faces(points, frame, faces);
    const std::span<const std::uint8_t> loops = {faces.loops, faces.loop_starts[faces.count]};
    const Vec3 centre = centre_of(frame.bounds.min, frame.bounds.max);

    Vec3 corners[Polytope::max_points];
    std::uint8_t corner_at[Polytope::max_points] = {}, corner_count = 0;
    for (std::size_t point = 0; point < points.size(); ++point) {
        if (std::find(loops.begin(), loops.end(), point) == loops.end()) continue;
        corner_at[point] = corner_count;
        corners[corner_count++] = points[point] - centre;
    }
    std::uint8_t corner_loops[2 * Polytope::max_edges];
    for (std::size_t i = 0; i < loops.size(); ++i) corner_loops[i] = corner_at[loops[i]];

    Plane planes[Polytope::max_faces];
    DirectionSet<Polytope::max_faces> normals;
    for (std::size_t face = 0; face < faces.count; ++face) {
        const Vec3 normal = to_float(faces.normals[face]);
        double sum = 0;
        for (const std::uint8_t point : faces.loop(face))
            sum += dot(to_double(normal), to_double(corners[corner_at[point]]));
        planes[face] = {normal, static_cast<float>(sum / static_cast<double>(faces.loop(face).size()))};
        normals.add(faces.normals[face]);
    }

    PolytopeEdge edges[Polytope::max_edges];
    const std::uint32_t edge_count = find_edges(faces, edges);
    DirectionSet<Polytope::max_points*(Polytope::max_points - 1) / 2> directions;
    for (PolytopeEdge& edge : std::span(edges, edge_count)) {
        directions.add(to_double(points[edge.to]) - to_double(points[edge.from]));
        edge = {corner_at[edge.from], corner_at[edge.to], edge.left, edge.right};
    }
    // A flat shape lists its diagonals too, as DriftEngine's does.
    for (std::size_t a = 0; a < corner_count && frame.dimension == 2; ++a)
        for (std::size_t b = 0; b < a; ++b) directions.add(to_double(corners[a]) - to_double(corners[b]));

    return assemble(
        {.core = Core::polytope,
         .radius = radius,
         .ends = {frame.bounds.min, frame.bounds.max},
         .points = points,
         .normals = normals.items(),
         .directions = directions.items(),
         .loops = loops,
         .polytope = {corners, planes, edges, faces.loop_starts, corner_loops, corner_count, faces.count, edge_count}},
        allocator);
}

} // namespace

Status collide_detail::check_points(std::span<const Vec3> points) {
    if (points.empty()) return Error(ErrorCode::invalid_argument, "a hull needs at least one point");
    for (std::size_t i = 0; i < points.size(); ++i) {
        const DVec3 point = to_double(points[i]);
        if (!is_finite(point) || max_component(abs(point)) > ConvexShape::max_size)
            return Error(ErrorCode::invalid_argument, "point %zu is (%g, %g, %g); it must be finite and within %g of 0",
                         i, point.x, point.y, point.z, ConvexShape::max_size);
    }
    return {};
}

Result<ConvexShape> ConvexShape::box(Vec3 half_extents, Allocator* allocator) {
    DRFT_TRY(check_positive("a box's half extent in x", half_extents.x));
    DRFT_TRY(check_positive("a box's half extent in y", half_extents.y));
    DRFT_TRY(check_positive("a box's half extent in z", half_extents.z));
    Vec3 points[8];
    for (unsigned i = 0; i < 8; ++i) points[i] = box_corner(-half_extents, half_extents, i);
    return make_box(points, {-half_extents, half_extents}, {0, 1, 2, 3, 4, 5, 6, 7}, 0, allocator);
}

Result<ConvexShape> ConvexShape::sphere(double radius, Allocator* allocator) {
    DRFT_TRY(check_positive("a sphere's radius", radius));
    const Vec3 centre[1] = {};
    return make_round(centre, {}, {}, radius, 0, allocator);
}

Result<ConvexShape> ConvexShape::capsule(double radius, double half_height, Allocator* allocator) {
    DRFT_TRY(check_positive("a capsule's radius", radius));
    DRFT_TRY(check_not_negative("a capsule's half height", half_height));
    const auto top = static_cast<float>(half_height);
    if (top == 0) return sphere(radius, allocator);
    const Vec3 ends[2] = {{0, -top, 0}, {0, top, 0}};
    return make_round(ends, ends[0], ends[1], radius, 0, allocator);
}

Result<ConvexShape> ConvexShape::cylinder(double radius, double half_height, double rim_radius, Allocator* allocator) {
    DRFT_TRY(check_positive("a cylinder's radius", radius));
    DRFT_TRY(check_positive("a cylinder's half height", half_height));
    DRFT_TRY(check_not_negative("a cylinder's rim radius", rim_radius));
    if (rim_radius >= std::min(radius, half_height))
        return Error(ErrorCode::invalid_argument,
                     "a cylinder's rim radius is %g; it must be below its radius (%g) and its half height (%g)",
                     rim_radius, radius, half_height);
    const auto top = static_cast<float>(half_height - rim_radius);
    return cylinder_between({0, -top, 0}, {0, top, 0}, radius - rim_radius, rim_radius, allocator);
}

Result<ConvexShape> ConvexShape::cylinder_between(Vec3 from, Vec3 to, double side_radius, double radius,
                                                  Allocator* allocator) {
    const Vec3 ends[2] = {from, to};
    DRFT_TRY(check_points(ends));
    DRFT_TRY(check_positive("a cylinder's side radius", side_radius));
    DRFT_TRY(check_not_negative("a cylinder's rim radius", radius));
    if (length(to - from) == 0) return Error(ErrorCode::invalid_argument, "a cylinder's two ends are the same point");
    return make_round(ends, from, to, radius, side_radius, allocator);
}

Result<ConvexShape> ConvexShape::hull(std::span<const Vec3> points, double radius, Allocator* allocator) {
    DRFT_TRY(check_points(points));
    DRFT_TRY(check_not_negative("a hull's radius", radius));
    Vec3 distinct[max_points];
    std::size_t count = 0;
    Aabb box;
    for (const Vec3 point : points) {
        const auto repeats = [&](Vec3 kept) { return max_component(abs(kept - point)) <= 1e-6F; };
        if (std::any_of(distinct, distinct + count, repeats)) continue;
        if (count == max_points)
            return Error(ErrorCode::limit_exceeded,
                         "a hull has more than %zu distinct points; reduce_to_hull takes any number", max_points);
        distinct[count++] = point;
        box = merge(box, point);
    }
    const std::span<const Vec3> kept = {distinct, count};
    if (std::uint8_t corners[8]; find_box_corners(kept, box, corners))
        return make_box(kept, box, corners, radius, allocator);

    const CloudFrame frame = find_frame(kept);
    if (frame.dimension >= 2) return make_polytope(kept, frame, radius, allocator);
    const auto [first, last] = std::minmax(frame.corners[0], frame.corners[1]);
    return make_round(kept, kept[first], kept[last], radius, 0, allocator);
}

} // namespace drft
