#include "bake/materials/texture_requests.hpp"

#include "base/internal/try.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

constexpr float Vec4::*components[] = {&Vec4::x, &Vec4::y, &Vec4::z, &Vec4::w};

} // namespace

TextureRequests::TextureRequests(BakeContext& context, std::span<const SceneImage> images)
    : context_(context), images_(images) {
    std::map<std::string_view, std::int32_t> by_content;
    for (const SceneImage& image : images) {
        const auto index = static_cast<std::int32_t>(sources_.size());
        first_alike_.push_back(by_content.emplace(import_detail::as_text(image.data.bytes), index).first->second);
        sources_.push_back(open_image(image.data.bytes));
    }
}

void TextureRequests::warn_unbound(std::string_view name, const Error& error) {
    context_.note(SceneNoteKind::warning, "the image %s is left unbound: %s", Quoted(name).c_str(), error.message());
}

TextureDesc::Channel TextureRequests::channel_of(const SceneTexture& map) {
    if (map.image < 0) return {};
    if (const Result<SourceImage>& opened = sources_[to_index(map.image)]; !opened) {
        warn_unbound(images_[to_index(map.image)].name, opened.error());
        return {};
    }
    return {first_alike_[to_index(map.image)], map.channel, {}, map.prefers_alpha, map.gain.*components[map.channel],
            map.bias.*components[map.channel]};
}

TextureDesc TextureRequests::whole(TextureUsage usage, const TextureDesc::Channel& source, const SceneTexture& map) {
    TextureDesc desc = {.usage = usage};
    for (std::uint8_t i = 0; i < 4 && source.image >= 0; ++i)
        desc.channels[i] = {source.image,
                            i,
                            source.uv_transform,
                            false,
                            map.gain.*components[i],
                            map.bias.*components[i],
                            usage == TextureUsage::color ? map.color_space : SceneColorSpace()};
    return desc;
}

std::int32_t TextureRequests::request(const TextureDesc& desc) {
    const auto [entry, is_new] = desc_indices_.emplace(desc, static_cast<std::int32_t>(descs_.size()));
    if (is_new) descs_.push_back(desc);
    readers_.resize(descs_.size());
    return entry->second;
}

std::int32_t TextureRequests::request_unless_blank(const TextureDesc& desc) {
    return desc.channels == TextureDesc().channels ? -1 : request(desc);
}

void TextureRequests::add_reader(std::int32_t number, TextureReader reader) {
    if (number >= 0) readers_[to_index(number)] = std::max(readers_[to_index(number)], reader);
}

std::string TextureRequests::name_of(const TextureDesc& desc) const {
    std::string name;
    for (const auto* channel = desc.channels.begin(); channel != desc.channels.end(); ++channel)
        if (channel->image >= 0 &&
            std::ranges::find(desc.channels, channel->image, &TextureDesc::Channel::image) == channel)
            name += (name.empty() ? "" : "+") + images_[to_index(channel->image)].name;
    return name.empty() && desc.usage == TextureUsage::data ? std::string(plain_metal_name) : name;
}

Result<std::vector<std::int32_t>> TextureRequests::cook_all(const BakeOptions& options, TextureSet& set) {
    std::vector<std::optional<CookedTexture>> cooked(descs_.size());
    DRFT_TRY(context_.for_each("textures", descs_.size(), [&](std::size_t i) -> Status {
        if (readers_[i] == TextureReader::none) return {};
        Result<CookedTexture> result = cook_texture(descs_[i], sources_, options);
        if (result)
            cooked[i] = std::move(*result);
        else if (result.error().code() == ErrorCode::out_of_memory ||
                 result.error().code() == ErrorCode::limit_exceeded)
            return result.error().within("the image %s", Quoted(name_of(descs_[i])).c_str());
        else
            warn_unbound(name_of(descs_[i]), result.error());
        return {};
    }));
    // Textures view the names, so those must not move.
    set.texture_names.reserve(descs_.size());
    std::vector<std::int32_t> ordinals(descs_.size(), -1);
    std::map<std::string_view, std::int32_t> by_content;
    for (const TextureReader reader : {TextureReader::engine, TextureReader::pbr_only})
        for (std::size_t i = 0; i < descs_.size(); ++i) {
            if (!cooked[i] || readers_[i] != reader) continue;
            const auto next = static_cast<std::int32_t>(set.textures.size());
            const std::int32_t alike =
                by_content.emplace(import_detail::as_text(cooked[i]->texture.image), next).first->second;
            ordinals[i] = reader == TextureReader::pbr_only ? alike : next;
            if (ordinals[i] != next) continue;
            if (!cooked[i]->ktx2.empty()) set.ktx2_files[static_cast<std::uint32_t>(next)] = cooked[i]->ktx2;
            set.textures.push_back(cooked[i]->texture);
            set.textures.back().name = set.texture_names.emplace_back(name_of(descs_[i]));
            set.texture_bytes.push_back(std::move(cooked[i]->memory));
        }
    return ordinals;
}

} // namespace drft::bake_detail
