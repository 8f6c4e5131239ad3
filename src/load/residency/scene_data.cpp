#include "load/residency/scene_data.hpp"

#include "base/internal/try.hpp"
#include "format/internal/moving_lights.hpp"

namespace drft::load_detail {

using anim_detail::Animator;
using format_detail::MovingLights;

bool SceneData::takes(const Chunk& chunk) {
    const FourCc code = chunk.entry().code;
    if (chunk.get<std::monostate>() == nullptr) return code != "NNET" && code != "NGRF";
    return code == "LODF" || code == MovingLights::code || Animator::takes(code);
}

Result<const Chunk*> SceneData::add(Chunk chunk, const Manifest& manifest, LoaderHooks* hooks,
                                    FunctionRef<void(const Error&)> on_warning) {
    const bool repeats = chunk.get<std::monostate>() || chunk.get<Skin>() || chunk.get<Clip>() ||
                         chunk.get<MeshMorph>() || chunk.get<Region>() || chunk.get<DecodeProgram>() ||
                         chunk.get<Assembly>();
    Array<Chunk>& chunks = repeats ? repeats_ : singles_;
    if (!chunks.push_back(std::move(chunk))) return out_of_memory("a file's chunks");
    const Chunk& kept = chunks.back();
    const FourCc code = kept.entry().code;

    if (Animator::takes(code))
        if (const Status added = animator.add(kept, manifest.mesh_count); !added && on_warning)
            on_warning(added.error().within("some motion is left out"));
    if (const auto* stored = kept.get<std::span<const Material>>())
        DRFT_TRY(add_materials(*stored, manifest.texture_count, hooks));
    if (code == MovingLights::code) moving_lights_ = kept.payload();
    const auto* program = kept.get<DecodeProgram>();
    if ((program != nullptr && !decode_programs.push_back(*program)) ||
        (code == "LODF" && !nested_levels.push_back(kept.payload())))
        return out_of_memory("a file's chunks");
    return &kept;
}

Status SceneData::add_materials(std::span<const Material> stored, std::uint32_t texture_count, LoaderHooks* hooks) {
    if (!image_usages_.resize(texture_count) || !materials.append(stored)) return out_of_memory("the materials");
    for (std::uint32_t ordinal = 0; ordinal < materials.size(); ++ordinal) {
        if (hooks != nullptr) hooks->surface(materials[ordinal], ordinal);
        sanitize(materials[ordinal], texture_count);
        note_usage(materials[ordinal], image_usages_);
    }
    return {};
}

ImageUsage SceneData::usage_of(std::uint32_t image) const {
    ImageUsage usage = image < image_usages_.size() ? image_usages_[image] : ImageUsage();
    usage.sampled_in[linear_space] |= !usage.sampled_in[srgb_space];
    return usage;
}

std::span<const Light> SceneData::unbaked_lights() const {
    const std::span<const Light> lights = list<Light>();
    return single<PackedLightVolume>() != nullptr ? format_detail::moving_lights(moving_lights_, lights) : lights;
}

} // namespace drft::load_detail
