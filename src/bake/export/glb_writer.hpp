#pragma once

#include <drft/import/scene.hpp>

namespace drft::bake_detail {

/// Returns the bytes written. The scene must keep glTF's rules.
Result<std::uint64_t> write_glb(const Scene& scene, ByteSink& sink);

} // namespace drft::bake_detail
