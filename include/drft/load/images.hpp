#pragma once

#include <drft/base/array.hpp>
#include <drft/base/limits.hpp>
#include <drft/base/result.hpp>
#include <drft/format/surface.hpp>

#include <cstdint>

namespace drft {

/// Rows run from the top with no gaps; four bytes a texel, with straight alpha.
struct Image {
    std::uint32_t width = 0, height = 0;
    Array<std::uint8_t> rgba = {};
};

/// It is called on several threads at once.
class ImageDecoder {
public:
    /// Of blocks, the largest level.
    virtual Result<Image> decode(const Texture& texture, const Limits& limits, Allocator* allocator) const = 0;

protected:
    ~ImageDecoder() = default;
};

/// Every codec of the container. Link drft::load_images.
const ImageDecoder& standard_image_decoder();

} // namespace drft
