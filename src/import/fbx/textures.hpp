#pragma once

#include "import/fbx/document.hpp"

#include <map>
#include <span>
#include <string>
#include <string_view>

namespace drft::import_detail::fbx {

/// Finds the images of textures, within the file or beside it, and adds each to the scene once.
class Textures {
public:
    explicit Textures(const Document& document);

    /// The path that the texture's image was saved under; empty if it is procedural.
    std::string_view path_of(const Object& texture);
    /// Its image is -1, with a note, if there is none to be had. `uv_names` are those of the mesh.
    SceneTexture bind(const Object& texture, std::span<const std::string_view> uv_names);

private:
    struct Source {
        const Object* texture = nullptr; ///< The one that names the image: itself, or one of its inputs.
        std::string_view relative = {}, absolute = {};
        const Record* content = nullptr; ///< If the image is embedded.
    };

    const Source& source_of(const Object& texture, int depth);
    std::int32_t image_of(const Source& source);

    const Document& document_;
    std::map<std::string_view, const Record*> contents_by_path_;
    std::map<std::uint32_t, Source> sources_;
    std::map<const Record*, std::int32_t> embedded_images_;
    std::map<std::uint32_t, std::int32_t> images_by_texture_;
};

} // namespace drft::import_detail::fbx
