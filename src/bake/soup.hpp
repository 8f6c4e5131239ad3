#pragma once

#include "bake/baking.hpp"
#include "bake/geometry/surface.hpp"

namespace drft::bake_detail {

/// Triangles gathered from many meshes, in world space.
struct Soup {
    std::vector<Vec3> positions;
    std::vector<std::uint32_t> indices;

    operator Surface() const { return {positions, indices}; }

    /// Keeps fronts facing out under a mirror. `purpose` names it if it outgrows a limit.
    Status add(Baking& baking, Surface piece, const DMat4& matrix, const char* purpose);
};

/// An occurrence's triangles as they are drawn at rest, before its matrix. `morphed` holds them if they are not the
/// primitive's own.
Surface surface_at_rest(Baking& baking, const Occurrence& occurrence, std::vector<Vec3>& morphed);
bool collides_as_triangles(const Baking& baking, const Occurrence& occurrence);

} // namespace drft::bake_detail
