#pragma once

#include <drft/format/mesh.hpp>

namespace drft::load_detail {

/// What a mesh without that attribute is drawn with.
inline Vec4 default_value(Attribute attribute) {
    switch (attribute) {
    case Attribute::emissive_color:
        return {default_emissive_color.x, default_emissive_color.y, default_emissive_color.z};
    case Attribute::roughness: return {default_roughness};
    case Attribute::tangents: return default_tangent;
    case Attribute::weights: return {1};
    case Attribute::channel: return default_channel;
    default: return {};
    }
}

} // namespace drft::load_detail
