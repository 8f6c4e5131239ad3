// Numbers the regions' meshes in the order that the container asks for, and writes the directory.

#include "bake/payload.hpp"
#include "bake/regions/regions.hpp"
#include "format/internal/checksums.hpp"
#include "format/internal/directory.hpp"
#include "format/internal/navigation_patch.hpp"

#include <algorithm>

namespace drft::bake_detail {

using format_detail::Directory;
using format_detail::IndexRange;
using format_detail::no_ordinal;

namespace {

template <class T>
std::uint32_t count_of(const std::vector<T>& list) {
    return static_cast<std::uint32_t>(list.size());
}

/// With its smaller levels, once for each way that it is sampled.
std::vector<std::uint32_t> weigh_textures(const Baking& baking) {
    std::vector<std::array<bool, 2>> spaces(baking.asset.textures.size());
    for (const Look& look : baking.looks) {
        const Material& material = look.material;
        for (std::size_t i = 0;
             const std::int32_t map : {material.albedo, material.emissive_map, material.normal_map, material.orm_map})
            if (const std::size_t space = i++ / 2; map >= 0) spaces[place_of(map)][space] = true;
    }
    std::vector<std::uint32_t> bytes;
    for (const Texture& texture : baking.asset.textures) {
        const std::uint64_t chain = (std::uint64_t{texture.width} + 1) * (texture.height + 1) * 16 / 3;
        const bool twice = spaces[bytes.size()][0] && spaces[bytes.size()][1];
        bytes.push_back(static_cast<std::uint32_t>(std::min<std::uint64_t>(chain * (twice ? 2 : 1), UINT32_MAX)));
    }
    return bytes;
}

class Describer {
public:
    explicit Describer(Baking& baking)
        : baking_(baking), report_(baking.report), props_(baking.regions->props),
          meshes_(baking.asset.meshes.begin(), baking.asset.meshes.end()),
          materials_(baking.asset.materials.begin(), baking.asset.materials.end()),
          substances_(baking.asset.substances.begin(), baking.asset.substances.end()),
          first_with_look_(baking.looks.size(), no_ordinal), prop_ordinals_(props_.size(), no_ordinal) {}

    Status run() {
        for (const Part& part : baking_.parts) {
            first_with_look_[part.look] = std::min(first_with_look_[part.look], count_of(mesh_bytes_));
            const std::uint64_t bytes = meshes_[mesh_bytes_.size()].arrays.size().decoded_bytes();
            mesh_bytes_.push_back(static_cast<std::uint32_t>(std::min<std::uint64_t>(bytes, UINT32_MAX)));
        }
        add_kit();
        for (auto& [cell, draft] : baking_.regions->drafts) add_region(draft);
        DRFT_TRY(add_index());
        report_.meshes = meshes_.size();
        report_.regions = regions_.size();
        Asset& asset = baking_.asset;
        asset.meshes = baking_.keep(std::move(meshes_));
        asset.materials = baking_.keep(std::move(materials_));
        asset.substances = baking_.keep(std::move(substances_));
        asset.regions = baking_.keep(std::move(regions_));
        return {};
    }

private:
    std::uint32_t add_mesh(const StoredMesh& stored) {
        const std::uint32_t ordinal = count_of(meshes_);
        const Look& look = baking_.looks[stored.look];
        meshes_.push_back(stored.mesh);
        materials_.push_back(look.material);
        mesh_bytes_.push_back(stored.decoded_bytes);
        if (!look.substance.empty()) substances_.push_back({ordinal, look.substance});
        first_with_look_[stored.look] = std::min(first_with_look_[stored.look], ordinal);
        report_.stored_triangles += stored.triangles;
        report_.stored_vertices += stored.vertices;
        return ordinal;
    }

    void add_kit() {
        for (const auto& [cell, draft] : baking_.regions->drafts)
            for (const LevelDraft& level : draft.levels)
                for (const LevelDraft::Copies& assembly : level.assemblies)
                    piece_ordinals_[{assembly.prop, assembly.form}];
        std::vector<std::uint32_t> kit;
        kit.reserve(piece_ordinals_.size());
        for (auto& [form, ordinal] : piece_ordinals_)
            kit.push_back(ordinal = add_mesh(*props_[form.first].forms[form.second].piece));
        baking_.asset.kit = baking_.keep(std::move(kit));
    }

    /// Its one surface is what the piece has in its own vertices.
    void add_assembly(LevelDraft::Copies& copies) {
        const std::uint32_t piece = piece_ordinals_.at({copies.prop, copies.form}),
                            look_number = props_[copies.prop].part.look;
        shared_.push_back(piece);
        for (AssemblyCopy& copy : copies.copies) copy.piece = piece;
        const Look& look = baking_.looks[look_number];
        const Material& material = look.material;
        const AssemblySurface surface = {material.color, look.emissive, material.specular, material.emissive_color,
                                         material.roughness};
        const AssetMesh& stored = meshes_[piece];
        const Assembly assembly = {(stored.quantised ? stored.quantised->size() : stored.arrays.size()).attributes,
                                   {&baking_.keep(surface), 1},
                                   copies.copies};
        add_mesh({{.assembly = assembly}, look_number, count_of(copies.copies) * std::uint32_t{sizeof(Mat4)}});
    }

    std::vector<InstanceGroup> add_props(const RegionDraft& draft) {
        std::vector<InstanceGroup> groups;
        for (const auto& [number, placements] : draft.props) {
            if (prop_ordinals_[number] == no_ordinal) prop_ordinals_[number] = add_mesh(props_[number].stored);
            groups.push_back({prop_ordinals_[number], placements});
            report_.instances += placements.size();
            report_.triangles += placements.size() * props_[number].stored.triangles;
        }
        return groups;
    }

    std::uint32_t add_ground(FourCc code, Bytes payload, std::uint32_t& count) {
        if (payload.empty()) return no_ordinal;
        baking_.add_extension(code, payload, ChunkPlace::after_region, 64);
        baking_.extensions.back().anchor = count_of(regions_);
        return count++;
    }

    void add_region(RegionDraft& draft) {
        const std::vector<InstanceGroup>& props = baking_.keep(add_props(draft));
        std::uint32_t head_bytes = 40 + count_of(draft.occluders) * std::uint32_t{sizeof(Aabb)};
        for (const InstanceGroup& group : props)
            head_bytes += 8 + static_cast<std::uint32_t>(group.matrices.size_bytes());

        const std::uint32_t first_level = count_of(levels_);
        std::vector<RegionLevel> levels;
        for (LevelDraft& level : draft.levels) {
            const std::uint32_t first_mesh = count_of(meshes_), first_shared = count_of(shared_);
            for (const StoredMesh& mesh : level.meshes) {
                add_mesh(mesh);
                if (levels.empty()) report_.triangles += mesh.triangles;
            }
            for (LevelDraft::Copies& copies : level.assemblies) add_assembly(copies);
            for (std::size_t i = 0; levels.empty() && i < props.size(); ++i) shared_.push_back(props[i].mesh);
            std::vector<std::uint32_t> ordinals;
            for (std::uint32_t ordinal = first_mesh; ordinal < meshes_.size(); ++ordinal) ordinals.push_back(ordinal);
            levels_.push_back(
                {level.error, {first_mesh, count_of(ordinals)}, {first_shared, count_of(shared_) - first_shared}});
            head_bytes += 8 + 4 * count_of(ordinals);
            levels.push_back({level.error, baking_.keep(std::move(ordinals))});
        }
        entries_.push_back({draft.drawn,
                            draft.ground,
                            add_ground("xCOL", draft.tree, tree_count_),
                            add_ground(format_detail::NavigationPatch::code, draft.navigation, patch_count_),
                            head_bytes,
                            draft.far_error,
                            {first_level, count_of(levels)}});
        regions_.push_back({count_of(regions_), merge(draft.drawn, draft.ground), baking_.keep(std::move(levels)),
                            props, draft.occluders, draft.collision_positions, draft.collision_indices});
        report_.bounds = merge(report_.bounds, draft.drawn);
        report_.occluders += draft.occluders.size();
    }

    Status add_index() {
        std::vector<IndexRange> stretches;
        std::vector<std::uint32_t> words;
        std::uint32_t far_bytes = 0;
        for (auto& [cell, draft] : baking_.regions->drafts) {
            const std::span<const std::uint32_t> own = format_detail::view_as<std::uint32_t>(Bytes(draft.far_view));
            stretches.push_back({count_of(words), static_cast<std::uint32_t>(own.size())});
            words.insert(words.end(), own.begin(), own.end());
            far_bytes += draft.far_bytes;
            draft.far_view = {};
        }
        DRFT_TRY_ASSIGN(Array<std::byte> far_view, payload_of(format_detail::FarView{stretches, words}));
        DRFT_TRY_ASSIGN(Array<std::byte> directory,
                        payload_of(Directory{count_of(baking_.parts), far_bytes, entries_, levels_, shared_,
                                             mesh_bytes_, weigh_textures(baking_), first_with_look_}));
        baking_.add_extension(format_detail::Checksums::code, {}, ChunkPlace::after_head);
        baking_.add_extension(Directory::code, baking_.keep(std::move(directory)), ChunkPlace::after_head);
        baking_.add_extension(format_detail::FarView::code, baking_.keep(std::move(far_view)),
                              ChunkPlace::after_outlines);
        return {};
    }

    Baking& baking_;
    BakeReport& report_;
    const std::vector<Prop>& props_;
    std::vector<AssetMesh> meshes_;
    std::vector<Material> materials_;
    std::vector<Substance> substances_;
    std::vector<Region> regions_;
    std::vector<std::uint32_t> first_with_look_, prop_ordinals_, mesh_bytes_, shared_;
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> piece_ordinals_; ///< By prop and form.
    std::vector<Directory::Entry> entries_;
    std::vector<Directory::Level> levels_;
    std::uint32_t tree_count_ = 0, patch_count_ = 0;
};

} // namespace

Status describe_regions(Baking& baking) {
    return baking.regions != nullptr ? Describer(baking).run() : Status();
}

} // namespace drft::bake_detail
