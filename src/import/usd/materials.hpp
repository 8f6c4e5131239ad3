#pragma once

#include "import/usd/bindings.hpp"
#include "import/usd/shading.hpp"

namespace drft::import_detail::usd {

/// UsdPreviewSurface and MaterialX's standard surfaces as the scene's materials.
class Materials {
public:
    struct Converted : MaterialPrimvars {
        std::int32_t index = -1;
        bool is_plain = false; ///< It has no surface shader, and shows the mesh's display color and opacity.
    };
    /// What a mesh says of its own look.
    struct Display {
        bool double_sided, has_colors, is_translucent;
        friend auto operator<=>(const Display&, const Display&) = default;
    };

    Materials(ImportContext& context, const Stage& stage) : context_(context), stage_(stage), bindings_(stage) {}

    /// What is bound to the prim, or a plain material.
    const Converted& bound_to(const Prim& prim, Display display);

private:
    ImportContext& context_;
    const Stage& stage_;
    Bindings bindings_;
    std::map<std::pair<std::vector<const Spec*>, Display>, Converted> known_;
};

} // namespace drft::import_detail::usd
