#pragma once

#include "import/usd/stage.hpp"

namespace drft::import_detail::usd {

/// Laid out as a Mesh's attributes are.
struct ShapeFaces {
    std::vector<double> points, counts, indices;
    std::vector<double> normals; ///< One a point; none if the faces are flat.
};

/// A cube, plane, sphere, cylinder, cone or capsule.
bool is_shape(const Prim& prim);
ShapeFaces faces_of_shape(const Prim& prim);

} // namespace drft::import_detail::usd
