#pragma once

#include "collide/internal/narrow_phase.hpp"

namespace drft::collide_detail {

/// Half a contact id: a corner, the edge between two corners, or the inside of whatever face is touched.
inline constexpr std::uint32_t face_code = 1U << 12;
constexpr std::uint32_t edge_code(std::uint32_t a, std::uint32_t b) {
    return a < b ? a << 6 | b : b << 6 | a;
}
constexpr std::uint32_t corner_code(std::uint32_t corner) {
    return edge_code(corner, corner);
}
constexpr std::uint32_t contact_id(std::uint32_t code_a, std::uint32_t code_b) {
    return code_a << contact_id_bits / 2 | code_b;
}

/// The polygon, edge or point that a core turns toward a direction.
struct ContactFeature {
    /// A cylinder's cap gets more sides where the other shape is small beside it.
    ContactFeature(const ConvexView& view, Vec3 direction, float other_size);

    std::uint32_t count = 0;
    /// A polygon's, which is well short of a right angle from the direction. Its corners run counter-clockwise.
    Vec3 normal = {};
    union {
        Vec3 corners[Polytope::max_points];
    };
    /// Each corner's number in its shape.
    std::uint8_t numbers[Polytope::max_points];
};

} // namespace drft::collide_detail
