#pragma once

#include <drft/import/scene.hpp>

namespace drft::import_detail {

/// The rotation that takes `up` to +Y.
inline DMat4 up_axis_rotation(UpAxis up) {
    switch (up) {
    case UpAxis::y: break;
    case UpAxis::z: return {{1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1}};
    case UpAxis::x: return {{0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}};
    case UpAxis::minus_y: return {{1, 0, 0, 0, 0, -1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1}};
    case UpAxis::minus_z: return {{1, 0, 0, 0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1}};
    case UpAxis::minus_x: return {{0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}};
    }
    return {};
}

} // namespace drft::import_detail
