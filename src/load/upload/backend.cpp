#include <drft/load/backend.hpp>

#include "format/internal/attributes.hpp"

#include <cmath>

namespace drft {

std::uint64_t attribute_offset(std::uint32_t vertex_count, AttributeBits attributes, Attribute attribute) {
    std::uint64_t floats = 0;
    for (const Attribute earlier : format_detail::Attributes(attributes))
        if (earlier < attribute) floats += width_of(earlier);
    return floats * vertex_count * sizeof(float);
}

Mat4 shadow_fit(const Aabb& bounds, Vec3 toward_light) {
    if (is_empty(bounds)) return {};
    const Vec3 forward = -normalize(toward_light, {0, 1, 0});
    const Vec3 right = normalize(cross(forward, std::fabs(forward.y) < 0.99F ? Vec3{0, 1, 0} : Vec3{0, 0, 1}));
    const Vec3 axes[3] = {right, cross(right, forward), forward};
    const Vec3 half = extent(bounds) * 0.5F;
    Mat4 fit;
    for (std::size_t row = 0; row < 3; ++row) {
        // The margin keeps a flat or empty box from having no depth.
        const Vec3 axis = axes[row] / (dot(abs(axes[row]), half) + length(half) * 0.01F + 1e-20F);
        for (std::size_t column = 0; column < 3; ++column) fit.m[4 * column + row] = axis[column];
        fit.m[12 + row] = -dot(axis, centre(bounds));
    }
    return fit;
}

} // namespace drft
