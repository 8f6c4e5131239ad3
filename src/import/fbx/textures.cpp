#include "import/fbx/textures.hpp"

#include "base/internal/elementary.hpp"
#include "import/io/text.hpp"

#include <algorithm>
#include <cmath>

namespace drft::import_detail::fbx {
namespace {

constexpr int max_texture_depth = 16;

bool has_content(const Record& content) {
    for (Values values = content.values(); const Value value = values.next();)
        if (!value.text.empty()) return true;
    return false;
}

/// An image may be in several strings, and in the text form each is base64 by itself.
std::optional<SharedBytes> bytes_in(const Document& document, const Record& content) {
    Values values = content.values();
    if (Values rest = values; !document.is_text() && rest.next() && !rest.next())
        return SharedBytes{std::as_bytes(std::span(values.next().text)), document.context.file.data.owner};
    document.budget.charge(content.payload.size(), 1, "an embedded image");
    std::string bytes;
    while (const Value piece = values.next()) {
        if (!document.is_text())
            bytes += piece.text;
        else if (!append_base64(piece.text, bytes))
            return {};
    }
    return share(std::move(bytes));
}

/// The file's v runs up the image, and ours down.
void read_placement(const Object& texture, SceneTexture& map) {
    const DVec3 move = texture.vector("Translation"), scale = texture.vector("Scaling", {1, 1, 1});
    const double angle = std::fmod(texture.vector("Rotation").z, 360) * pi / 180;
    const auto [sine, cosine] = sine_cosine(angle);
    map.scale = {static_cast<float>(scale.x), static_cast<float>(scale.y)};
    map.rotation = static_cast<float>(angle);
    map.offset = {static_cast<float>(move.x - sine * scale.y), static_cast<float>(1 - move.y - cosine * scale.y)};
    if (texture.number("WrapModeU", 0) != 0) map.wrap_u = SceneWrap::clamp;
    if (texture.number("WrapModeV", 0) != 0) map.wrap_v = SceneWrap::clamp;
}

} // namespace

Textures::Textures(const Document& document) : document_(document) {
    // An image that several videos use is embedded in only one of them.
    for (const Object& video : document.objects) {
        if (video.kind != "Video" || !has_content(video["Content"])) continue;
        for (const char* key : {"Filename", "FileName", "RelativeFilename"})
            if (!video[key].text().empty()) contents_by_path_.emplace(video[key].text(), &video["Content"]);
    }
}

const Textures::Source& Textures::source_of(const Object& texture, int depth) {
    // The entry is made first, so that a loop of textures ends.
    const auto [entry, is_new] = sources_.try_emplace(texture.index);
    if (!is_new || depth > max_texture_depth) return entry->second;
    Source source = {&texture, texture["RelativeFilename"].text(), texture["FileName"].text()};
    for (const Object* video : texture.sources_of("Video")) {
        document_.budget.spend(4 * static_cast<double>(video->record->children.size()));
        if (source.relative.empty()) source.relative = (*video)["RelativeFilename"].text();
        if (source.absolute.empty()) source.absolute = (*video)["Filename"].text();
        if (has_content((*video)["Content"])) source.content = &(*video)["Content"];
    }
    // 3ds Max's shader nodes keep the path in a property of their own.
    for (const auto& [name, property] : texture.properties)
        if (source.absolute.empty() && ascii_lower(name).ends_with("|filename")) source.absolute = property.text;
    for (const std::string_view path : {source.absolute, source.relative})
        if (const auto found = contents_by_path_.find(path); found != contents_by_path_.end() && !source.content)
            source.content = found->second;
    if (source.relative.empty()) source.relative = source.absolute;
    if (!source.relative.empty() || source.content != nullptr) return entry->second = source;

    for (const Link& input : texture.sources)
        if (input.object->kind.ends_with("Texture") && source_of(*input.object, depth + 1).texture != nullptr)
            return entry->second = source_of(*input.object, depth + 1);
    return entry->second;
}

std::string_view Textures::path_of(const Object& texture) {
    return source_of(texture, 0).relative;
}

std::int32_t Textures::image_of(const Source& source) {
    ImportContext& context = document_.context;
    std::string path = document_.unescape(source.relative);
    if (source.content == nullptr) {
        const std::string absolute = document_.unescape(source.absolute);
        const bool moved = !absolute.empty() && !context.open_reference(path) && context.open_reference(absolute);
        return context.add_image_file(moved ? absolute : path);
    }
    const auto [found, is_new] = embedded_images_.emplace(source.content, -1);
    if (!is_new) return found->second;
    path.erase(0, path.find_last_of("/\\") + 1);
    if (std::optional<SharedBytes> bytes = bytes_in(document_, *source.content))
        found->second = append(context.scene.images, {std::move(path), std::move(*bytes)});
    else
        context.warn("a texture is left unbound: the embedded image %s is not valid base64", Quoted(path).c_str());
    return found->second;
}

SceneTexture Textures::bind(const Object& texture, std::span<const std::string_view> uv_names) {
    const Source& source = source_of(texture, 0);
    if (source.texture == nullptr) {
        document_.context.drop("the texture %s, which has no image", Quoted(texture.name).c_str());
        return {};
    }
    const auto [image, is_new] = images_by_texture_.emplace(texture.index, -1);
    if (is_new) {
        image->second = image_of(source);
        if (source.texture != &texture && (texture.kind != "LayeredTexture" || texture.sources.size() > 1))
            document_.context.drop("all of the layered or computed texture %s but its first image",
                                   Quoted(texture.name).c_str());
        if (source.texture->number("UVSwap", 0) != 0) document_.context.drop("a texture's swapping of U and V");
    }
    if (image->second < 0) return {};
    SceneTexture map = {.image = image->second};
    read_placement(*source.texture, map);
    if (const auto set = std::ranges::find(uv_names, source.texture->text("UVSet")); set != uv_names.end())
        map.uv_set = static_cast<std::uint32_t>(set - uv_names.begin());
    return map;
}

} // namespace drft::import_detail::fbx
