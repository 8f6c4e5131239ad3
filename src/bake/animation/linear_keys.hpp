#pragma once

#include <drft/import/scene.hpp>

namespace drft::bake_detail {

/// Keys whose linear playback follows a step or cubic track of translation, rotation or scale.
SceneTrack to_linear_keys(SceneTrack track);

} // namespace drft::bake_detail
