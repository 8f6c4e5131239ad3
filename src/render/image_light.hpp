#pragma once

#include <drft/base/file.hpp>
#include <drft/base/limits.hpp>

#include "render/programs.hpp"

namespace drft::render_detail {

/// The table of how much light each lobe of glTF's model reflects, by n.v across and roughness up.
GlTexture make_lobe_albedo();

/// From a Radiance file, a cube map whose level n is filtered for a roughness of (n / 5)^1.5.
Result<GlTexture> make_surroundings(Bytes file, const Limits& limits, Programs& programs);

} // namespace drft::render_detail
