#pragma once

#include "image/internal/codecs.hpp"

// The two codecs of Basis Universal, to RGBA8. Each fills pixels that have the image's size.

namespace drft::image {

/// `blocks` has 16 bytes for each 4 x 4 texels. An invalid block is magenta, as the specification asks.
Status decode_uastc(Bytes blocks, bool srgb, Pixels& pixels);

/// What all the images of a BasisLZ file share.
struct Etc1sCodebooks {
    std::uint32_t endpoint_count = 0, selector_count = 0;
    Bytes endpoints = {}, selectors = {}, tables = {};
};

/// Without an alpha slice the image is opaque.
Status decode_etc1s(const Etc1sCodebooks& codebooks, Bytes color_slice, Bytes alpha_slice, Pixels& pixels);

} // namespace drft::image
