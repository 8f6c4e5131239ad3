#pragma once

#include "bake/context.hpp"
#include "bake/materials/texture.hpp"

namespace drft::bake_detail {

/// The cooked textures, and what they view.
struct TextureSet {
    std::vector<Texture> textures;
    std::vector<std::string> texture_names;
    std::vector<Array<std::byte>> texture_bytes;
    std::map<std::uint32_t, Bytes> ktx2_files; ///< By texture ordinal.
};

/// Who reads a texture. DriftEngine tells how to sample one from its use, so those of MATL are never shared between
/// uses.
enum class TextureReader : std::uint8_t { none, pbr_only, engine };

/// Gathers the textures that materials ask for, and makes each once. It borrows the images.
class TextureRequests {
public:
    TextureRequests(BakeContext& context, std::span<const SceneImage> images);

    /// The map's channel, in its own coordinates. It has no image if there is none or, with a warning, none that opens.
    TextureDesc::Channel channel_of(const SceneTexture& map);
    /// All four channels of that one's image, with the map's gain, bias and color space.
    static TextureDesc whole(TextureUsage usage, const TextureDesc::Channel& source, const SceneTexture& map = {});

    /// Each gives the request's number; the second -1 if no channel has an image.
    std::int32_t request(const TextureDesc& desc);
    std::int32_t request_unless_blank(const TextureDesc& desc);
    /// Only those that have a reader are made.
    void add_reader(std::int32_t number, TextureReader reader);

    /// Returns the ordinal of each request, or -1.
    Result<std::vector<std::int32_t>> cook_all(const BakeOptions& options, TextureSet& set);

private:
    void warn_unbound(std::string_view name, const Error& error);
    std::string name_of(const TextureDesc& desc) const;

    BakeContext& context_;
    std::span<const SceneImage> images_;
    std::vector<Result<SourceImage>> sources_;
    std::vector<std::int32_t> first_alike_; ///< For each image, the first with the same bytes.
    std::vector<TextureDesc> descs_;
    std::vector<TextureReader> readers_;
    std::map<TextureDesc, std::int32_t> desc_indices_;
};

} // namespace drft::bake_detail
