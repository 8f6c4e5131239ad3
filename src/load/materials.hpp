#pragma once

#include <drft/base/function_ref.hpp>
#include <drft/format/surface.hpp>

namespace drft::load_detail {

inline constexpr Material plain_material = {};

/// A picture is uploaded once for each way that materials sample it.
enum Space : std::uint8_t { colour_space, data_space, space_count };

struct PictureUse {
    bool used_in[space_count] = {};
    bool alpha_matters = false;
};

/// Leaves nothing that a renderer could trip over, and nothing that would part two surfaces which look alike.
void tidy(Material& material, std::size_t texture_count);
/// Records how a tidied material samples each of its pictures.
void note_uses(const Material& material, FunctionRef<PictureUse&(std::uint32_t picture)> use_of);

} // namespace drft::load_detail
