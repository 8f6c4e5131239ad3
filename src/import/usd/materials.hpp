#pragma once

#include "import/usd/bindings.hpp"

namespace drft::import_detail::usd {

/// UsdPreviewSurface networks as the scene's materials.
class Materials {
public:
    struct Converted {
        std::int32_t index = -1;
        std::vector<std::string> uv_names; ///< The primvar of each UV set; empty for whichever the mesh has.
        std::string color_name;            ///< The primvar that gives the color, if one does.
    };

    Materials(ImportContext& context, const Stage& stage) : context_(context), stage_(stage), bindings_(stage) {}

    /// What is bound to the prim, or a plain material.
    const Converted& bound_to(const Prim& prim, bool double_sided, bool has_colors);

private:
    /// Where an input's connections end: at a shader's output, or at a value.
    struct Source {
        const Prim* shader = nullptr;
        std::string output;
        Attribute value;
    };

    Source trace(const Prim& prim, const std::string& property) const;
    SceneTexture texture_of(const Prim& shader, std::string_view output, Converted& converted);
    DVec3 read_input(const Prim& surface, const char* name, DVec3 absent, SceneTexture& map, Converted& converted);
    void read_surface(const Prim& surface, SceneMaterial& material, Converted& converted);

    ImportContext& context_;
    const Stage& stage_;
    Bindings bindings_;
    std::map<std::tuple<std::vector<const Spec*>, bool, bool>, Converted> known_;
};

} // namespace drft::import_detail::usd
