#pragma once

#include <drft/base/result.hpp>

namespace drft::cli {

/// `name` is safe to print.
inline Error no_collision(const char* name) {
    return {ErrorCode::not_found, "%s has no collision; bake it with --collider mesh, hull or box", name};
}

} // namespace drft::cli
