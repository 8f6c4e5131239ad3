#pragma once

#include <drft/format/asset.hpp>

#include "bake/context.hpp"

namespace drft::bake_detail {

struct PackedSplats {
    std::optional<Splats> view; ///< Of the arrays below; none if there are no splats.
    std::vector<std::uint32_t> records;
    std::vector<Vec3> positions;
};

/// `harmonics` is empty, or has an entry for each splat.
Result<PackedSplats> pack_splats(BakeContext& context, std::vector<SceneSplat> splats,
                                 std::vector<SceneHarmonics> harmonics, const DMat4& root_transform);

} // namespace drft::bake_detail
