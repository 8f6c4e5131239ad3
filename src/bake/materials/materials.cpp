// Works out the textures that both forms of each material need, makes each once, and then describes the materials.

#include "bake/materials/materials.hpp"

#include "bake/materials/engine_materials.hpp"
#include "bake/materials/pbr_materials.hpp"
#include "base/internal/try.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

/// Those of the first map that needs tangents, or for anisotropy with no map the first set.
std::optional<std::pair<std::uint32_t, UvMatrix>> tangent_uvs_of(const PbrDraft& draft) {
    for (const MapSlot slot : {MapSlot::normal, MapSlot::clearcoat_normal, MapSlot::anisotropy})
        if (const auto map = std::ranges::find(draft.maps, slot, &PbrMap::slot); map != draft.maps.end())
            return std::pair(map->uv_set, uv_matrix(draft.material, *map));
    return draft.material.extensions.anisotropy > 0 ? std::optional(std::pair(0U, UvMatrix())) : std::nullopt;
}

} // namespace

Result<MaterialSet> bake_materials(BakeContext& context, std::vector<SceneMaterial> materials,
                                   std::span<const SceneImage> images, std::span<const MaterialUse> uses, double unit,
                                   const BakeOptions& options) {
    MaterialSet set;
    set.sources = std::move(materials);
    set.sources.emplace_back();
    set.materials.resize(uses.size());
    TextureRequests requests(context, images);
    std::vector<std::pair<const SceneMaterial*, const MaterialUse*>> drafted;
    const auto draft = [&](const SceneMaterial& source, const MaterialUse& use, const BakedMaterial& own,
                           BakedMaterial& host) {
        drafted.emplace_back(&source, &use);
        host.needs_vertex_alpha |= source.alpha != SceneAlpha::opaque;
        return static_cast<std::uint32_t>(
            import_detail::append(set.pbr, plan_pbr_maps(context, requests, source, own, host)));
    };
    for (std::size_t i = 0; i < uses.size(); ++i) {
        const MaterialUse& use = uses[i];
        if (!use.is_drawn) continue;
        DRFT_TRY(context.charge(1 + use.variants.size(), sizeof(PbrDraft) + map_slot_count * sizeof(PbrMap),
                                "the materials"));
        const SceneMaterial& source = set.sources[use.source];
        BakedMaterial& material = set.materials[i];
        material.topology = use.topology;
        if (&source != &set.sources.back())
            plan_engine_maps(context, requests, source, StrayMaps::lost_to_engine, material);
        for (const std::int32_t map : {material.albedo, material.normal_map, material.orm_map, material.emissive_map})
            requests.add_reader(map, TextureReader::engine);
        material.pbr = draft(source, use, material, material);
        for (const auto& [variant, other] : use.variants) {
            if (other == use.source) {
                set.pbr[material.pbr].variants.push_back({variant, material.pbr});
                continue;
            }
            BakedMaterial own;
            plan_engine_maps(context, requests, set.sources[other], StrayMaps::unreported, own);
            const std::uint32_t number = draft(set.sources[other], use, own, material);
            set.pbr[number].material.flags |= PbrMaterial::overrides_vertices;
            set.pbr[material.pbr].variants.push_back({variant, number});
        }
    }

    DRFT_TRY_ASSIGN(const std::vector<std::int32_t> ordinals, requests.cook_all(options, set));
    for (std::size_t i = 0; i < set.pbr.size(); ++i)
        finish_pbr_material(set.pbr[i], *drafted[i].first, *drafted[i].second, ordinals, options.blend_as_cutout, unit);
    for (std::size_t i = 0; i < uses.size(); ++i) {
        BakedMaterial& material = set.materials[i];
        for (std::int32_t* map : {&material.albedo, &material.normal_map, &material.orm_map, &material.emissive_map})
            if (*map >= 0) *map = ordinals[to_index(*map)];
        convert_factors(set.sources[uses[i].source], options.blend_as_cutout, material);
        if (!uses[i].is_drawn) continue;
        PbrDraft& own = set.pbr[material.pbr];
        // The vertices do not glow where MATL lacks the map that confines it.
        if (material.emissive_strength == 0 && own.material.emissive != Vec3())
            own.material.flags |= PbrMaterial::overrides_vertices;
        // The vertices hold their colors times this one, which a variant must be able to divide out.
        constexpr Vec3 darkest = Vec3{1, 1, 1} / 128.0F;
        if (uses[i].variants_share_colors && max(material.color, darkest) != material.color) {
            material.color = max(material.color, darkest);
            own.material.flags |= PbrMaterial::overrides_vertices;
        }
        material.tangent_uvs = tangent_uvs_of(own);
        for (const VariantMaterial& choice : own.variants)
            if (!material.tangent_uvs) material.tangent_uvs = tangent_uvs_of(set.pbr[choice.material]);
    }
    return set;
}

} // namespace drft::bake_detail
