// USD's simple shapes, with their schemas' default sizes. The round ones are surfaces of revolution.

#include "import/usd/shapes.hpp"

#include "base/internal/elementary.hpp"

#include <algorithm>

namespace drft::import_detail::usd {
namespace {

/// Round the axis. The chords fall short of the radius by half a per cent.
constexpr std::size_t sectors = 32;

/// A circle about the axis, and the normal there: outward, and along the axis.
struct Ring {
    double radius, height;
    DVec2 normal;
};

/// From a vector whose z is along the prim's axis.
void append_vector(std::vector<double>& numbers, DVec3 v, std::string_view axis) {
    if (axis == "X") v = {v.z, v.x, v.y};
    if (axis == "Y") v = {v.y, v.z, v.x};
    numbers.insert(numbers.end(), {v.x, v.y, v.z});
}

/// Two rings in the same place make a hard edge.
ShapeFaces revolve(std::span<const Ring> rings, std::string_view axis) {
    ShapeFaces shape;
    for (std::size_t i = 0; i < rings.size(); ++i)
        for (std::size_t sector = 0; sector < sectors; ++sector) {
            const auto [radius, height, normal] = rings[i];
            const auto [sine, cosine] = sine_cosine(2 * pi * static_cast<double>(sector) / sectors);
            append_vector(shape.points, {radius * cosine, radius * sine, height}, axis);
            append_vector(shape.normals, normalize(DVec3{normal.x * cosine, normal.x * sine, normal.y}), axis);
            if (i == 0 || (rings[i - 1].radius == radius && rings[i - 1].height == height)) continue;
            const std::size_t first = shape.indices.size(), next = (sector + 1) % sectors;
            const auto add = [&](std::size_t ring, std::size_t at) {
                shape.indices.push_back(static_cast<double>(ring * sectors + at));
            };
            add(i - 1, sector);
            if (rings[i - 1].radius != 0) add(i - 1, next);
            if (radius != 0) add(i, next);
            add(i, sector);
            shape.counts.push_back(static_cast<double>(shape.indices.size() - first));
        }
    return shape;
}

/// Two hemispheres, whose centres are `height` apart.
std::vector<Ring> capsule_rings(double bottom, double top, double height) {
    constexpr int quarter = sectors / 4;
    std::vector<Ring> rings;
    for (const int side : {-1, 1})
        for (int step = side < 0 ? -quarter : 0; step <= (side < 0 ? 0 : quarter); ++step) {
            const auto [sine, cosine] = sine_cosine(pi / 2 * step / quarter);
            const double radius = side < 0 ? bottom : top, outward = step == side * quarter ? 0 : cosine;
            rings.push_back({radius * outward, radius * sine + side * height / 2, {outward, sine}});
        }
    return rings;
}

std::vector<Ring> frustum_rings(double bottom, double top, double height) {
    const double half = height / 2;
    const DVec2 side = {height, bottom - top};
    return {{0, -half, {0, -1}}, {bottom, -half, {0, -1}}, {bottom, -half, side},
            {top, half, side},   {top, half, {0, 1}},      {0, half, {0, 1}}};
}

ShapeFaces cube_faces(double size) {
    ShapeFaces shape = {
        {}, {4, 4, 4, 4, 4, 4}, {0, 4, 6, 2, 1, 3, 7, 5, 0, 2, 3, 1, 4, 5, 7, 6, 0, 1, 5, 4, 2, 6, 7, 3}, {}};
    for (std::size_t i = 0; i < 24; ++i) shape.points.push_back(size * ((i / 3 >> i % 3 & 1) != 0 ? 0.5 : -0.5));
    return shape;
}

/// Its width lies along x, or along z if it faces x.
ShapeFaces plane_faces(double width, double length, std::string_view axis) {
    ShapeFaces shape = {{}, {4}, {0, 1, 3, 2}, {}};
    if (axis == "X" || axis == "Y") std::swap(width, length);
    for (const double y : {-length / 2, length / 2})
        for (const double x : {-width / 2, width / 2}) append_vector(shape.points, {x, y, 0}, axis);
    return shape;
}

} // namespace

bool is_shape(const Prim& prim) {
    constexpr std::string_view shapes[] = {"Cube",     "Plane",      "Sphere",  "Cone",
                                           "Cylinder", "Cylinder_1", "Capsule", "Capsule_1"};
    return std::ranges::count(shapes, prim.type) != 0;
}

ShapeFaces faces_of_shape(const Prim& prim) {
    const std::string_view axis = prim["axis"].text();
    if (prim.type == "Cube") return cube_faces(prim["size"].number(2));
    if (prim.type == "Plane") return plane_faces(prim["width"].number(2), prim["length"].number(2), axis);
    const bool is_capsule = prim.type.starts_with("Capsule");
    const double radius = prim["radius"].number(is_capsule ? 0.5 : 1),
                 height = prim["height"].number(is_capsule ? 1 : 2);
    const double bottom = prim["radiusBottom"].number(radius),
                 top = prim.type == "Cone" ? 0 : prim["radiusTop"].number(radius);
    if (prim.type == "Sphere") return revolve(capsule_rings(radius, radius, 0), axis);
    return revolve(is_capsule ? capsule_rings(bottom, top, height) : frustum_rings(bottom, top, height), axis);
}

} // namespace drft::import_detail::usd
