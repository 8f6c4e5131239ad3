#pragma once

#include <drft/base/file.hpp>
#include <drft/base/math.hpp>
#include <drft/format/mesh.hpp>

#include <cstdint>
#include <span>
#include <string_view>

namespace drft {

/// Material n belongs to mesh n. Colors are linear. A map is a texture's ordinal, or negative for none.
struct Material {
    std::string_view name = {};
    Vec3 color = {0.8F, 0.8F, 0.8F};
    float specular = 0;
    float roughness = default_roughness;
    float emissive = 0;
    Vec3 emissive_color = default_emissive_color;
    float opacity = 1;
    std::int32_t albedo = -1;
    float reflectivity = 0;
    std::int32_t normal_map = -1;
    std::int32_t orm_map = -1; ///< Occlusion, roughness and metalness in R, G and B.
    std::int32_t emissive_map = -1;
    float roughness_scale = 1;
    float metallic_scale = 1;
    float occlusion_strength = 0;
    float cutout = 0; ///< Fragments of lower alpha are discarded.
    bool blend = false;
    bool double_sided = false;
    float transmission = 0;
    float frost = 0;
    Vec3 tint = {1, 1, 1};
    friend bool operator==(const Material&, const Material&) = default;
};

/// A file may hold other values; draw the surface without that image.
enum class TextureCodec : std::uint32_t { png = 1, jpeg = 2, webp = 3, raw = 4, blocks = 5 };

/// The readers do not look inside `image`.
struct Texture {
    std::string_view name = {};
    TextureCodec codec = TextureCodec::png;
    std::uint32_t width = 0, height = 0; ///< Only hints where the image has a header of its own.
    Bytes image = {};
};

/// The RGBA texels of a `raw` texture, once their length is checked.
Result<Bytes> raw_texels(const Texture& texture);

enum class BlockFormat : std::uint32_t { bc1 = 1, bc2 = 2, bc3 = 3, bc4 = 4, bc5 = 5, bc7 = 7 };

/// A chain of block-compressed mip levels, largest first.
struct BlockImage {
    BlockFormat format = BlockFormat::bc1;
    bool srgb = false; ///< What the source declared. The material's slot decides how it is sampled.
    std::uint32_t width = 0, height = 0;
    std::uint32_t level_count = 0;
    Bytes levels[32] = {};
};

/// Checks and splits the image of a `blocks` texture.
Result<BlockImage> read_block_image(const Texture& texture);
/// Writes the `image` bytes of a `blocks` texture.
Status write_block_image(const BlockImage& image, ByteSink& sink);

/// What a material is made of. Readers do not check the ordinal.
struct Substance {
    std::uint32_t material = 0;
    std::string_view label = {};
};

struct DecodeNode {
    std::uint32_t op = 0, a = 0, b = 0, destination = 0;
};

/// The 64-bit FNV-1a of a tile's bytes.
struct TileHash {
    std::uint32_t high = 0, low = 0;
};

/// A material as a small latent image, a perceptron and a program: see docs/format/derived-chunks.md.
struct DecodeProgram {
    std::uint32_t material = 0;
    std::uint32_t latent_width = 0, latent_height = 0, components = 0;
    std::span<const std::uint32_t> channels = {};
    std::span<const DecodeNode> nodes = {};
    std::uint32_t result_register = 0, address_mode = 0;
    std::uint32_t network_inputs = 0, network_outputs = 0;
    std::span<const std::uint32_t> hidden = {};
    std::span<const float> weights = {};
    std::uint32_t tile_edge = 0; ///< 0 for an untiled latent.
    std::span<const std::uint32_t> tile_offsets = {}, tile_lengths = {};
    std::span<const TileHash> tile_hashes = {};
    Bytes latent = {}; ///< When read, with up to three bytes of padding.
};

} // namespace drft
