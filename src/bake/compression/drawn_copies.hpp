#pragma once

#include <drft/collide/triangle_mesh.hpp>

#include "bake/compression/archive_writer.hpp"
#include "format/internal/decoder.hpp"

#include <array>
#include <map>
#include <memory>
#include <optional>

namespace drft::bake_detail {

/// One place where a compressed mesh is drawn. Chunks are named by their places in the list of all.
struct DrawnCopy {
    static constexpr std::uint32_t none = UINT32_MAX;

    std::uint32_t mesh = 0;
    Vec3 probe = {};                 ///< A point of it, in the world.
    const Mat4* placement = nullptr; ///< Null where it is drawn as it stands.
    std::uint32_t placement_chunk = none, placement_word = 0;

    DMat4 matrix() const { return placement != nullptr ? to_double(*placement) : DMat4(); }
};

using Corners = std::array<Vec3, 3>;

/// Points and triangles, as a reader will have them.
struct DecodedTriangles {
    std::vector<Vec3> points;
    std::vector<std::uint32_t> indices;

    /// Of a mesh's compressed bits, or with `is_section` false of what `write_geometry` wrote.
    static Result<DecodedTriangles> of(Bytes bits, bool is_section);

    std::size_t count() const { return indices.size() / 3; }
    /// Fronts stay fronts under a mirror.
    Corners corners(std::size_t triangle, const DMat4& matrix, bool mirrors) const;
};

/// A triangle of a collision mesh that stands where a drawn one does.
struct TriangleMatch {
    std::uint32_t index = 0;
    std::uint32_t rotation = 0; ///< The drawn corner k is its corner k + rotation.
    float distance = 0;
};

/// Visits each whose corners are all within `tolerance` of these, along each axis.
void visit_matches(Surface surface, const Corners& corners, float tolerance,
                   FunctionRef<void(const TriangleMatch&)> visit);

} // namespace drft::bake_detail
