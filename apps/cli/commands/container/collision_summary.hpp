#pragma once

#include <drft/collide/triangle_mesh.hpp>

#include "base/internal/try.hpp"
#include "format/internal/extension_faults.hpp"

#include <algorithm>

namespace drft::cli {

/// A `CollisionVerifier`. Format may not use collide, so the two meet here.
inline Result<format_detail::CollisionSummary> summarise_collision(Bytes payload) {
    DRFT_TRY_ASSIGN(const TriangleMesh mesh, TriangleMesh::open(payload));
    format_detail::CollisionSummary summary = {mesh.bounds()};
    for (std::uint32_t i = 0; i < mesh.triangle_count(); ++i)
        if (const std::uint16_t material = mesh.material(i); material != summary.no_material)
            summary.material_count = std::max(summary.material_count, material + 1U);
    return summary;
}

} // namespace drft::cli
