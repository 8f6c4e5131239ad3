#pragma once

#include "bake/materials/materials.hpp"
#include "bake/mesh/mesh_data.hpp"

namespace drft::bake_detail {

/// Small copies of the color textures, from which meshes that have no textures take their vertices' colors.
class ColorThumbnails {
public:
    /// `stage` names the work in the bake's progress. A texture that cannot be read counts as white.
    static Result<ColorThumbnails> make(BakeContext& context, const MaterialSet& materials, const char* stage);

    /// For each vertex, its color times the mean of the texture over the triangles round it. Empty if it has no
    /// texture.
    std::vector<Vec3> colors_of(const MeshData& mesh, const BakedMaterial& material) const;

private:
    struct Thumbnail {
        std::uint32_t width = 0, height = 0;
        std::vector<Vec4> texels = {}; ///< Linear, each multiplied by its weight, which is in w.
        Vec4 sum = {};

        Vec4 at(double u, double v) const;
    };

    std::vector<Thumbnail> thumbnails_; ///< By texture ordinal.
};

} // namespace drft::bake_detail
