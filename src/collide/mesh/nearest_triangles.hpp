#pragma once

#include "collide/internal/facet.hpp"

namespace drft::collide_detail {

/// Of the triangles within `margin` of a shape, visits those that can matter to its contacts: for each small patch
/// of the shape's surface the nearest one, to within `tolerance`, and all that are not small beside the shape.
void visit_nearest_triangles(Surface surface, const ShapeOnSurface& shape, float margin, float tolerance,
                             FunctionRef<void(const Triangle&)> visit);

} // namespace drft::collide_detail
