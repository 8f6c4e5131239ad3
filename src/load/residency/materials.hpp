#pragma once

#include <drft/format/surface.hpp>

namespace drft::load_detail {

inline constexpr Material default_material = {};

/// An image is uploaded once for each way that materials sample it.
enum ColorSpace : std::uint8_t { srgb_space, linear_space, color_space_count };

struct ImageUsage {
    bool sampled_in[color_space_count] = {};
    bool alpha_matters = false;
};

/// Leaves nothing that a renderer could trip over, and nothing that would keep two surfaces which look alike from
/// merging.
void sanitize(Material& material, std::size_t texture_count);
/// Records how a sanitized material samples its images. `usages` is by texture ordinal.
void note_usage(const Material& material, std::span<ImageUsage> usages);

} // namespace drft::load_detail
