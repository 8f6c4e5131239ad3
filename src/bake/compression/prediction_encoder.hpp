#pragma once

#include "bake/compression/bit_writer.hpp"

namespace drft::bake_detail {

using format_detail::Codes;
using format_detail::Stencil;

/// As `read_predicted` reads them. `codes` has the row of zeros in front, and so has `seeds` unless it is empty.
BitWriter encode_predicted(std::span<const Stencil> stencils, std::uint32_t width, std::span<const Codes> codes,
                           std::span<const Codes> seeds = {});

} // namespace drft::bake_detail
