#include "collide/internal/quickhull.hpp"

#include <algorithm>
#include <cmath>

namespace drft::collide_detail {

namespace {

struct Farthest {
    std::uint32_t index = 0;
    double measure = 0;
};

template <class Measure>
Farthest find_farthest(std::span<const Vec3> cloud, Measure measure) {
    Farthest best;
    for (std::size_t i = 0; i < cloud.size(); ++i)
        if (const double value = measure(to_double(cloud[i])); value > best.measure)
            best = {static_cast<std::uint32_t>(i), value};
    return best;
}

template <class To, class From>
Vector3<To> converted(Vector3<From> v) {
    return {static_cast<To>(v.x), static_cast<To>(v.y), static_cast<To>(v.z)};
}

} // namespace

CloudFrame find_frame(std::span<const Vec3> cloud) {
    CloudFrame frame;
    for (const Vec3 point : cloud) frame.bounds = merge(frame.bounds, point);
    const double size = max_component(extent(to_double(frame.bounds)));
    // The second limit keeps tiny shapes solid; the third stays clear of the grid's step.
    frame.flatness = std::max(std::min(1e-4, 1e-3 * size), 2e-8 * size);
    if (size == 0) return frame;

    DVec3 from = to_double(cloud[0]);
    for (std::size_t i = 0; i < 2; ++i) {
        frame.corners[i] = find_farthest(cloud, [&](DVec3 p) { return dot(p - from, p - from); }).index;
        from = to_double(cloud[frame.corners[i]]);
    }
    frame.dimension = 1;

    const DVec3 along = normalize(from - to_double(cloud[frame.corners[0]]));
    const Farthest aside = find_farthest(cloud, [&](DVec3 p) {
        const DVec3 arm = cross(along, p - from);
        return dot(arm, arm);
    });
    if (square_root(aside.measure) <= frame.flatness) return frame;
    frame.dimension = 2;
    frame.corners[2] = aside.index;
    frame.normal = normalize(cross(along, to_double(cloud[aside.index]) - from));

    const Farthest above = find_farthest(cloud, [&](DVec3 p) { return std::abs(dot(frame.normal, p - from)); });
    if (above.measure <= frame.flatness) return frame;
    frame.dimension = 3;
    frame.corners[3] = above.index;
    return frame;
}

std::size_t flat_outline(std::span<const Vec3> cloud, const CloudFrame& frame, double tolerance,
                         std::span<std::uint32_t> corners) {
    const auto outward = [&](std::uint32_t from, std::uint32_t to) {
        return normalize(cross(to_double(cloud[to]) - to_double(cloud[from]), frame.normal));
    };
    const auto beyond = [&](std::uint32_t from, std::uint32_t to) {
        const DVec3 out = outward(from, to), start = to_double(cloud[from]);
        return find_farthest(cloud, [&](DVec3 p) { return dot(out, p - start); });
    };
    std::size_t count = 3;
    Farthest outside[Polytope::max_points];
    std::copy_n(frame.corners, count, corners.begin());
    for (std::size_t i = 0; i < count; ++i) outside[i] = beyond(corners[i], corners[(i + 1) % count]);

    while (count < corners.size()) {
        std::size_t side = 0;
        for (std::size_t i = 1; i < count; ++i)
            if (outside[i].measure > outside[side].measure) side = i;
        if (outside[side].measure <= std::max(tolerance, frame.flatness)) break;
        for (std::size_t i = count++; i > side + 1; --i) {
            corners[i] = corners[i - 1];
            outside[i] = outside[i - 1];
        }
        corners[side + 1] = outside[side].index;
        for (const std::size_t i : {side, side + 1}) outside[i] = beyond(corners[i], corners[(i + 1) % count]);
    }

    // Of points that tie for farthest, one in the middle of a side may have been taken.
    for (std::size_t i = count; i-- > 0 && count > 3;) {
        const std::uint32_t before = corners[(i + count - 1) % count], after = corners[(i + 1) % count];
        const DVec3 arm = to_double(cloud[corners[i]]) - to_double(cloud[before]);
        if (dot(outward(before, after), arm) > frame.flatness / 4) continue;
        for (std::size_t j = i + 1; j < count; ++j) corners[j - 1] = corners[j];
        --count;
    }
    return count;
}

Quickhull::Quickhull(std::span<const Vec3> cloud, const CloudFrame& frame, std::span<Point> workspace,
                     std::size_t max_corners, double tolerance)
    : points_(workspace) {
    const DAabb bounds = to_double(frame.bounds);
    int exponent = 0;
    std::frexp(max_component(extent(bounds)), &exponent);
    const double scale = std::ldexp(1.0, 30 - exponent);
    for (std::size_t i = 0; i < cloud.size(); ++i)
        points_[i].at = converted<std::int32_t>((to_double(cloud[i]) - bounds.min) * scale + DVec3{0.5, 0.5, 0.5});

    std::uint32_t a = frame.corners[0], b = frame.corners[1];
    const std::uint32_t c = frame.corners[2], d = frame.corners[3];
    if (is_above(make_triangle(a, b, c), d)) std::swap(a, b);
    for (const Triangle& side :
         {make_triangle(a, b, c), make_triangle(b, a, d), make_triangle(c, b, d), make_triangle(a, c, d)})
        triangles_[count_++] = side;
    for (std::uint32_t point = 0; point < cloud.size(); ++point) assign(point, 0);

    // A new corner can bury earlier ones, so the number of turns needs a limit of its own.
    for (std::size_t turn = 0; turn < 4 * Polytope::max_points && count_ / 2 + 2 < max_corners; ++turn) {
        const Triangle* best = triangles_;
        for (const Triangle& triangle : triangles())
            if (triangle.farthest_height > best->farthest_height) best = &triangle;
        if (best->farthest_height <= tolerance * scale) break;
        add_corner(best->farthest);
    }
}

Quickhull::Triangle Quickhull::make_triangle(std::uint32_t a, std::uint32_t b, std::uint32_t c) const {
    const Vector3<std::int64_t> normal = cross(converted<std::int64_t>(points_[b].at - points_[a].at),
                                               converted<std::int64_t>(points_[c].at - points_[a].at));
    return {{a, b, c}, end_of_list, end_of_list, normal, normalize(converted<double>(normal)), 0};
}

inline bool Quickhull::is_above(const Triangle& triangle, std::uint32_t point) const {
    __extension__ using Wide = __int128;
    const Vector3<std::int32_t> arm = points_[point].at - points_[triangle.corners[0]].at;
    return dot(converted<Wide>(triangle.normal), converted<Wide>(arm)) > 0;
}

/// Lists the point with the triangle that it is highest above, if any.
void Quickhull::assign(std::uint32_t point, std::size_t first_triangle) {
    Triangle* best = nullptr;
    double best_height = 0;
    for (Triangle* triangle = triangles_ + first_triangle; triangle != triangles_ + count_; ++triangle) {
        if (!is_above(*triangle, point)) continue;
        const DVec3 arm = converted<double>(points_[point].at - points_[triangle->corners[0]].at);
        const double height = dot(triangle->unit_normal, arm);
        if (height <= best_height) continue;
        best = triangle;
        best_height = height;
    }
    if (best == nullptr) return;
    points_[point].next = std::exchange(best->first_outside, point);
    if (best_height > best->farthest_height) {
        best->farthest_height = best_height;
        best->farthest = point;
    }
}

void Quickhull::add_corner(std::uint32_t corner) {
    struct Side {
        std::uint32_t from, to;
    };
    Side horizon[3 * Polytope::max_faces];
    std::uint32_t orphans[Polytope::max_faces];
    std::size_t sides = 0, lists = 0, kept = 0;
    for (const Triangle& triangle : triangles()) {
        if (!is_above(triangle, corner)) {
            triangles_[kept++] = triangle;
            continue;
        }
        orphans[lists++] = triangle.first_outside;
        for (std::size_t i = 0; i < 3; ++i) {
            const Side side = {triangle.corners[i], triangle.corners[(i + 1) % 3]};
            Side* twin = std::find_if(horizon, horizon + sides,
                                      [&](Side other) { return other.from == side.to && other.to == side.from; });
            if (twin != horizon + sides)
                *twin = horizon[--sides];
            else
                horizon[sides++] = side;
        }
    }
    count_ = kept;
    for (const Side side : std::span(horizon, sides)) triangles_[count_++] = make_triangle(side.from, side.to, corner);
    for (std::uint32_t point : std::span(orphans, lists))
        while (point != end_of_list) assign(std::exchange(point, points_[point].next), kept);
}

} // namespace drft::collide_detail
