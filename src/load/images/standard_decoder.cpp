#include <drft/load/images.hpp>

#include "base/internal/try.hpp"
#include "image/internal/codecs.hpp"
#include "load/internal/mips.hpp"

namespace drft {
namespace {

Result<image::Pixels> decode_packed(const Texture& texture, const Limits& limits, Allocator* allocator) {
    switch (texture.codec) {
    case TextureCodec::png:
    case TextureCodec::jpeg:
    case TextureCodec::webp: return image::decode(texture.image, limits, allocator);
    case TextureCodec::blocks: {
        DRFT_TRY_ASSIGN(const BlockImage blocks, read_block_image(texture));
        return image::decode_blocks(static_cast<std::uint32_t>(blocks.format), blocks.width, blocks.height,
                                    blocks.levels[0], limits, allocator);
    }
    default: return Error(ErrorCode::unsupported, "codec %u is unknown", static_cast<unsigned>(texture.codec));
    }
}

class StandardDecoder final : public ImageDecoder {
public:
    Result<Image> decode(const Texture& texture, const Limits& limits, Allocator* allocator) const override {
        if (texture.codec == TextureCodec::raw) return load_detail::copy_raw_image(texture, allocator);
        DRFT_TRY_ASSIGN(image::Pixels pixels, decode_packed(texture, limits, allocator));
        return Image{pixels.width, pixels.height, std::move(pixels.rgba)};
    }
};

} // namespace

const ImageDecoder& standard_image_decoder() {
    static constexpr StandardDecoder stateless;
    return stateless;
}

} // namespace drft
