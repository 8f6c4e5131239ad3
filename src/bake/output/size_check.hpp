#pragma once

#include "bake/collision/collision_plan.hpp"

namespace drft::bake_detail {

/// Refuses a world that cannot fit a file, or its collision one mesh, before any work is spent on it.
Status check_size(const MeshLayout& layout, const CollisionPlan& collision, const BakeOptions& options);

} // namespace drft::bake_detail
