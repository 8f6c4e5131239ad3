#pragma once

#include <drft/load/backend.hpp>

#include "render/programs.hpp"

#include <array>

namespace drft::render_detail {

/// What glTF's shader needs of one part: its `pbr` or, without one, the nearest that its `Material` gives.
class PbrSurface {
public:
    struct Map {
        MapSlot slot;
        TextureHandle texture;
        std::uint32_t uv_set;
        MapSampler sampler;
        UvMatrix matrix;
    };

    /// It borrows the part. Maps past `most_maps` are left out, as are those that have not arrived.
    PbrSurface(const Part& part, std::size_t most_maps);

    const PbrMaterial& material() const { return material_; }
    std::span<const Map> maps() const { return std::span(maps_).first(map_count_); }
    bool transmits() const { return material_.transmission > 0 && !material_.has(PbrMaterial::unlit); }
    /// It is drawn after the solid parts, and casts no shadow.
    bool is_blended() const { return material_.alpha == AlphaMode::blend || transmits(); }
    /// Whether it bends or blurs what is behind it, and so reads a copy of that.
    bool refracts() const;
    /// All but a clear pane, and what blends by its alpha, hide what is drawn later behind them.
    bool writes_depth() const;

    /// Those of its material and maps.
    Features features() const;
    /// The shader's uniform of that name.
    std::array<Vec4, 11> factors() const;

private:
    bool has_map(MapSlot slot) const;

    const Part& part_;
    PbrMaterial material_;
    std::array<Map, map_slot_count> maps_;
    std::size_t map_count_ = 0;
};

} // namespace drft::render_detail
