#pragma once

#include <drft/base/array.hpp>
#include <drft/base/file.hpp>
#include <drft/base/limits.hpp>
#include <drft/base/math.hpp>

namespace drft::image {

/// Linear light. Rows run from the top.
struct RadianceImage {
    std::uint32_t width = 0, height = 0;
    Array<Vec3> texels = {};
};

/// Reads a Radiance .hdr file, and averages whole blocks of its texels until no side is over `longest_side`.
Result<RadianceImage> decode_radiance(Bytes file, std::uint32_t longest_side, const Limits& limits = {});

} // namespace drft::image
