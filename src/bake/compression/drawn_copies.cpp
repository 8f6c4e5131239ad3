#include "bake/compression/drawn_copies.hpp"

#include <algorithm>

namespace drft::bake_detail {

Result<DecodedTriangles> DecodedTriangles::of(Bytes bits, bool is_section) {
    format_detail::Decoder decoder(bits, nullptr, UINT64_MAX);
    decoder.skip(is_section ? 2 : 0);
    DRFT_TRY_ASSIGN(const format_detail::Geometry geometry, read_geometry(decoder, UINT64_MAX));
    DecodedTriangles triangles = {{}, {geometry.corners.begin(), geometry.corners.end()}};
    triangles.points.reserve(geometry.points.size());
    for (const Vec4 point : geometry.points) triangles.points.push_back({point.x, point.y, point.z});
    return triangles;
}

Corners DecodedTriangles::corners(std::size_t triangle, const DMat4& matrix, bool mirrors) const {
    Corners placed;
    for (std::size_t k = 0; k < 3; ++k)
        placed[mirrors ? (3 - k) % 3 : k] =
            to_float(transform_point(matrix, to_double(points[indices[3 * triangle + k]])));
    return placed;
}

void visit_matches(Surface surface, const Corners& corners, float tolerance,
                   FunctionRef<void(const TriangleMatch&)> visit) {
    const Vec3 middle = (corners[0] + corners[1] + corners[2]) / 3.0F;
    surface.visit_triangles(grown(Aabb{middle, middle}, tolerance), [&](const Triangle& triangle) {
        for (std::uint32_t rotation = 0; rotation < 3; ++rotation) {
            float distance = 0;
            for (std::size_t k = 0; k < 3 && distance <= tolerance; ++k)
                distance = std::max(distance, max_component(abs(corners[k] - triangle.corners[(k + rotation) % 3])));
            if (distance <= tolerance) visit({triangle.index, rotation, distance});
        }
        return true;
    });
}

} // namespace drft::bake_detail
