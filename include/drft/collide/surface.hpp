#pragma once

#include <drft/base/function_ref.hpp>
#include <drft/base/math.hpp>

#include <cstdint>
#include <optional>

namespace drft {

/// One triangle of a mesh or heightfield, in that surface's own space.
struct Triangle {
    /// Counter-clockwise from the front.
    Vec3 corners[3] = {};
    std::uint32_t index = 0;
    /// Bit i is set if the edge from corner i to the next is open or falls away, and clear if the surface goes on
    /// flat or rises there.
    std::uint8_t convex_edges = 7;
    /// Its back pushes too.
    bool two_sided = false;
    /// The `convex_edges` of its `back_of`: a ridge seen from the front is a valley from behind.
    std::uint8_t back_convex_edges = 7;
};

/// The same triangle with its back as the front: corners 1 and 2 change places.
constexpr Triangle back_of(const Triangle& triangle) {
    const auto& [a, b, c] = triangle.corners;
    return {{a, c, b}, triangle.index, triangle.back_convex_edges, triangle.two_sided, triangle.convex_edges};
}

/// Facing the front. All zero for a degenerate triangle, which makes no contacts.
Plane plane_of(const Triangle& triangle);

/// One copy of a mesh, for `TriangleMesh::place`.
struct MeshInstance {
    static constexpr std::uint32_t no_id = 0xFFFFFFFF;

    /// Its place among the meshes that are copied.
    std::uint32_t prototype = 0;
    /// Affine: it may turn, stretch, shear and mirror. Fronts stay fronts under a mirror.
    DMat4 matrix = {};
    /// The caller's own. In a baked file they are the node, and which of that node's copies it is.
    std::uint32_t id = no_id, copy = 0;
};

/// The instance that a triangle belongs to.
struct InstanceTriangle : MeshInstance {
    std::uint32_t instance = 0; ///< Its place in the list that was placed.
    std::uint32_t triangle = 0; ///< The triangle's number in the prototype.
};

/// A borrowed TriangleMesh or Heightfield; both convert to it. It stays valid, through moves of its owner, until
/// that is destroyed.
class Surface {
public:
    /// In the surface's own space.
    Aabb bounds() const;

    /// Calls `visit` for each triangle whose bounds touch `box`, which is in the surface's own space, until it
    /// returns false. Returns whether it never did. The order is repeatable but carries no meaning. Among instances it
    /// may pass over a triangle that does not itself touch the box.
    bool visit_triangles(const Aabb& box, FunctionRef<bool(const Triangle&)> visit) const;

    /// For the triangle of a hit or a contact. Nothing if the surface has no instances, or no such triangle.
    std::optional<InstanceTriangle> instance_of(std::uint32_t triangle) const;

    friend bool operator==(const Surface&, const Surface&) = default;

private:
    friend class TriangleMesh;
    friend class Heightfield;
    friend struct SurfaceAccess;
    enum class Kind : std::uint8_t { mesh, heightfield, instances };

    Surface(Kind kind, const void* data) : data_(data), kind_(kind) {}

    const void* data_;
    Kind kind_;
};

} // namespace drft
