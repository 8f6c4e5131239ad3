#include "bake/materials/vertex_colors.hpp"

#include "base/internal/try.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

/// Enough to keep the swatches of a palette, or the islands of an atlas, apart.
constexpr std::uint32_t thumbnail_side = 128;
/// A mesh whose UVs span more than this repeats its texture, and from afar shows only the mean.
constexpr float tiled_span = 2;

Result<image::Pixels> small_copy(const Texture& texture, const Limits& limits) {
    image::Pixels pixels;
    if (texture.codec == TextureCodec::blocks) {
        DRFT_TRY_ASSIGN(const BlockImage blocks, read_block_image(texture));
        DRFT_TRY_ASSIGN(pixels, decode_image({.kind = ImageEncoding::blocks, .blocks = blocks}, limits));
    } else {
        DRFT_TRY_ASSIGN(pixels, image::decode(texture.image, limits));
    }
    return downsample(pixels, std::min(pixels.width, thumbnail_side), std::min(pixels.height, thumbnail_side),
                      TextureUsage::color);
}

void add_weighted(Vec4& sum, Vec4 value, float weight) {
    sum = {sum.x + value.x * weight, sum.y + value.y * weight, sum.z + value.z * weight, sum.w + value.w * weight};
}

} // namespace

Vec4 ColorThumbnails::Thumbnail::at(double u, double v) const {
    const auto cell = [](double coordinate, std::uint32_t count) {
        // An edge that lies at 1 belongs to the last texel, and not to the first of the next tile.
        const double within = coordinate == 1 ? 1 : coordinate - std::floor(coordinate);
        return std::min(static_cast<std::size_t>(within * count), std::size_t{count} - 1);
    };
    return texels[cell(v, height) * width + cell(u, width)];
}

Result<ColorThumbnails> ColorThumbnails::make(BakeContext& context, const MaterialSet& materials, const char* stage) {
    std::vector<bool> is_albedo(materials.textures.size());
    for (const BakedMaterial& material : materials.materials)
        if (material.albedo >= 0) is_albedo[to_index(material.albedo)] = true;
    ColorThumbnails result;
    result.thumbnails_.resize(is_albedo.size());
    DRFT_TRY(context.for_each(stage, is_albedo.size(), [&](std::size_t i) -> Status {
        if (!is_albedo[i]) return {};
        const Result<image::Pixels> pixels = small_copy(materials.textures[i], context.limits());
        if (!pixels) return pixels.error().code() == ErrorCode::out_of_memory ? pixels.error() : Status();
        Thumbnail& thumbnail = result.thumbnails_[i] = {pixels->width, pixels->height};
        thumbnail.texels.resize(pixels->rgba.size() / 4);
        for (std::size_t texel = 0; texel < thumbnail.texels.size(); ++texel) {
            std::uint32_t rgba = 0;
            for (std::size_t channel = 0; channel < 4; ++channel) rgba = rgba << 8 | pixels->rgba[4 * texel + channel];
            const Vec4 color = import_detail::linear_color(rgba);
            add_weighted(thumbnail.texels[texel], {color.x, color.y, color.z, 1}, color.w + 1e-3F);
            add_weighted(thumbnail.sum, thumbnail.texels[texel], 1);
        }
        return {};
    }));
    return result;
}

std::vector<Vec3> ColorThumbnails::colors_of(const MeshData& mesh, const BakedMaterial& material) const {
    if (material.albedo < 0 || thumbnails_[to_index(material.albedo)].texels.empty()) return {};
    const Thumbnail& thumbnail = thumbnails_[to_index(material.albedo)];
    Aabb span;
    for (const Vec2 uv : mesh.uvs) span = merge(span, Vec3{uv.x, uv.y, 0});
    const bool shows_mean = mesh.uvs.empty() || max_component(extent(span)) > tiled_span;

    std::vector<Vec4> sums(mesh.vertex_count());
    for (std::size_t i = 0; i < mesh.indices.size() && !shows_mean; i += 3) {
        const Vec2 a = mesh.uvs[mesh.indices[i]], b = mesh.uvs[mesh.indices[i + 1]], c = mesh.uvs[mesh.indices[i + 2]];
        const float longest =
            std::max({std::fabs(b.x - a.x), std::fabs(b.y - a.y), std::fabs(c.x - a.x), std::fabs(c.y - a.y)});
        // A grid of points within the triangle, about one to a texel along its edge.
        const int steps = std::clamp(static_cast<int>(longest * thumbnail_side), 1, 12);
        Vec4 total;
        for (int row = 0; row < steps; ++row)
            for (int column = 0; row + column < steps; ++column) {
                const double s = (row + 1.0 / 3) / steps, t = (column + 1.0 / 3) / steps;
                add_weighted(
                    total,
                    thumbnail.at(a.x + s * (b.x - a.x) + t * (c.x - a.x), a.y + s * (b.y - a.y) + t * (c.y - a.y)), 1);
            }
        for (std::size_t corner = i; corner < i + 3; ++corner) add_weighted(sums[mesh.indices[corner]], total, 1);
    }
    std::vector<Vec3> colors(sums.size());
    for (std::size_t v = 0; v < colors.size(); ++v) {
        const Vec4 sum = sums[v].w > 0 ? sums[v] : thumbnail.sum;
        colors[v] = (mesh.colors.empty() ? material.color : mesh.colors[v]) * (xyz(sum) / sum.w);
    }
    return colors;
}

} // namespace drft::bake_detail
