#pragma once

#include "import/fbx/textures.hpp"

#include <map>
#include <optional>
#include <string_view>
#include <vector>

namespace drft::import_detail::fbx {

/// All that a scene's material depends on. Objects are given by their index.
struct MaterialUse {
    std::optional<std::uint32_t> material = {};
    std::vector<std::pair<std::string_view, std::uint32_t>> textures = {}; ///< Those that polygons bring, by property.
    std::vector<std::string_view> uv_names = {};
    bool has_vertex_colors = false;
    friend auto operator<=>(const MaterialUse&, const MaterialUse&) = default;
};

class Materials {
public:
    explicit Materials(const Document& document) : document_(document), textures_(document) {}

    /// Its place in the scene, to which it is added if it is new.
    std::int32_t add(MaterialUse use);

private:
    const Document& document_;
    Textures textures_;
    std::map<MaterialUse, std::int32_t> places_;
};

} // namespace drft::import_detail::fbx
