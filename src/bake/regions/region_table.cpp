#include "bake/regions/region_table.hpp"

#include "format/internal/directory.hpp"
#include "format/internal/navigation_patch.hpp"

#include <algorithm>
#include <array>
#include <deque>

namespace drft::bake_detail {

using format_detail::Directory;
using format_detail::IndexRange;
using format_detail::no_ordinal;

namespace {

template <class T>
std::uint32_t count_of(const std::vector<T>& list) {
    return static_cast<std::uint32_t>(list.size());
}

/// Of each, with its mip chain, once for each way that it is sampled.
std::vector<std::uint32_t> decoded_texture_bytes(const MaterialSet& materials) {
    std::vector<std::array<bool, 2>> spaces(materials.textures.size());
    for (const BakedMaterial& material : materials.materials) {
        for (std::size_t i = 0;
             const std::int32_t map : {material.albedo, material.emissive_map, material.normal_map, material.orm_map})
            if (const std::size_t space = i++ / 2; map >= 0) spaces[to_index(map)][space] = true;
    }
    for (const PbrDraft& draft : materials.pbr)
        for (const PbrMap& map : draft.maps) spaces[map.texture][is_color(map.slot) ? 0 : 1] = true;
    std::vector<std::uint32_t> bytes;
    for (const Texture& texture : materials.textures) {
        const std::uint64_t chain = (std::uint64_t{texture.width} + 1) * (texture.height + 1) * 16 / 3;
        const bool twice = spaces[bytes.size()][0] && spaces[bytes.size()][1];
        bytes.push_back(static_cast<std::uint32_t>(std::min<std::uint64_t>(chain * (twice ? 2 : 1), UINT32_MAX)));
    }
    return bytes;
}

struct RegionStorage {
    RegionSet set;
    std::deque<AssemblySurface> surfaces;
    std::deque<std::vector<InstanceGroup>> props;
    std::deque<std::vector<RegionLevel>> levels;
    std::deque<std::vector<std::uint32_t>> level_meshes;
};

/// Adds the storage's regions to a table that has the resident meshes.
class RegionTableBuilder {
public:
    RegionTableBuilder(RegionTable& table, RegionStorage& storage, const MaterialSet& materials)
        : table_(table), meshes_(table.meshes), storage_(storage), props_(storage.set.props), materials_(materials),
          first_with_material_(materials.materials.size(), no_ordinal), prop_ordinals_(props_.size(), no_ordinal) {}

    Status run() {
        for (const Submesh& submesh : meshes_.resident) {
            first_with_material_[submesh.material] =
                std::min(first_with_material_[submesh.material], count_of(mesh_bytes_));
            const std::uint64_t bytes = meshes_.meshes[mesh_bytes_.size()].arrays.size().decoded_bytes();
            mesh_bytes_.push_back(static_cast<std::uint32_t>(std::min<std::uint64_t>(bytes, UINT32_MAX)));
        }
        add_kit();
        for (auto& [cell, region] : storage_.set.regions) add_region(region);
        return add_directory();
    }

private:
    std::uint32_t add_mesh(const StoredMesh& stored) {
        const std::uint32_t ordinal = meshes_.add(stored.mesh, materials_[stored.material], stored.extra);
        mesh_bytes_.push_back(stored.decoded_bytes);
        first_with_material_[stored.material] = std::min(first_with_material_[stored.material], ordinal);
        meshes_.stored_triangles += stored.triangles;
        meshes_.stored_vertices += stored.vertices;
        return ordinal;
    }

    void add_kit() {
        for (const auto& [cell, region] : storage_.set.regions)
            for (const BakedLevel& level : region.lods.levels)
                for (const BakedLevel::Assembly& assembly : level.assemblies)
                    piece_ordinals_[{assembly.prop, assembly.lod}];
        for (auto& [key, ordinal] : piece_ordinals_)
            table_.kit.push_back(ordinal = add_mesh(*props_[key.first].lods[key.second].kit_piece));
    }

    /// Its one surface is what the piece has in its own vertices.
    void add_assembly(BakedLevel::Assembly& source) {
        const std::uint32_t piece = piece_ordinals_.at({source.prop, source.lod}),
                            material_index = props_[source.prop].submesh.material;
        shared_.push_back(piece);
        for (AssemblyCopy& copy : source.copies) copy.piece = piece;
        const BakedMaterial& material = materials_[material_index];
        storage_.surfaces.push_back({material.color, material.emissive_strength, material.specular,
                                     material.emissive_color, material.roughness});
        const AssetMesh& stored = meshes_.meshes[piece];
        const Assembly assembly = {(stored.quantised ? stored.quantised->size() : stored.arrays.size()).attributes,
                                   {&storage_.surfaces.back(), 1},
                                   source.copies};
        add_mesh({{.assembly = assembly}, material_index, count_of(source.copies) * std::uint32_t{sizeof(Mat4)}});
    }

    std::vector<InstanceGroup> add_props(const PropPlacements& placements) {
        std::vector<InstanceGroup> groups;
        for (const auto& [index, matrices] : placements) {
            if (prop_ordinals_[index] == no_ordinal) prop_ordinals_[index] = add_mesh(props_[index].stored);
            groups.push_back({prop_ordinals_[index], matrices});
            meshes_.placements += matrices.size();
            meshes_.drawn_triangles += matrices.size() * props_[index].stored.triangles;
        }
        return groups;
    }

    /// After the region that is being added. Returns its ordinal among the `count` of its code.
    std::uint32_t add_region_chunk(FourCc code, Bytes payload, std::uint32_t& count) {
        if (payload.empty()) return no_ordinal;
        table_.chunks.push_back({code, {payload}, ChunkPlace::after_region, 64, count_of(table_.regions)});
        return count++;
    }

    void add_region(BakedRegion& region) {
        const RegionContents& contents = region.contents;
        const std::vector<InstanceGroup>& props = storage_.props.emplace_back(add_props(contents.props));
        std::uint32_t head_bytes = 40 + count_of(contents.occluders) * std::uint32_t{sizeof(Aabb)};
        for (const InstanceGroup& group : props)
            head_bytes += 8 + static_cast<std::uint32_t>(group.matrices.size_bytes());

        const std::uint32_t first_level = count_of(levels_);
        std::vector<RegionLevel>& levels = storage_.levels.emplace_back();
        for (BakedLevel& level : region.lods.levels) {
            const std::uint32_t first_mesh = count_of(meshes_.meshes), first_shared = count_of(shared_);
            for (const StoredMesh& mesh : level.meshes) {
                add_mesh(mesh);
                if (levels.empty()) meshes_.drawn_triangles += mesh.triangles;
            }
            for (BakedLevel::Assembly& assembly : level.assemblies) add_assembly(assembly);
            for (std::size_t i = 0; levels.empty() && i < props.size(); ++i) shared_.push_back(props[i].mesh);
            std::vector<std::uint32_t>& ordinals = storage_.level_meshes.emplace_back();
            for (std::uint32_t ordinal = first_mesh; ordinal < meshes_.meshes.size(); ++ordinal)
                ordinals.push_back(ordinal);
            levels_.push_back(
                {level.error, {first_mesh, count_of(ordinals)}, {first_shared, count_of(shared_) - first_shared}});
            head_bytes += 8 + 4 * count_of(ordinals);
            levels.push_back({level.error, ordinals});
        }
        const Aabb ground = merge(region.collision.bounds, region.navigation.bounds);
        entries_.push_back(
            {contents.bounds,
             ground,
             add_region_chunk(format_detail::collision_mesh_code, region.collision.tree, tree_count_),
             add_region_chunk(format_detail::NavigationPatch::code, region.navigation.patch, patch_count_),
             head_bytes,
             region.lods.far.error,
             {first_level, count_of(levels)}});
        region_prototypes_.push_back({count_of(prototypes_), count_of(region.collision.prototypes)});
        prototypes_.insert(prototypes_.end(), region.collision.prototypes.begin(), region.collision.prototypes.end());
        table_.regions.push_back({count_of(table_.regions), merge(contents.bounds, ground), levels, props,
                                  contents.occluders, region.collision.positions, region.collision.indices});
        meshes_.bounds = merge(meshes_.bounds, contents.bounds);
        table_.occluder_count += contents.occluders.size();
    }

    Status add_directory() {
        std::vector<IndexRange> ranges;
        std::vector<std::uint32_t> words;
        std::uint32_t far_bytes = 0;
        for (auto& [cell, region] : storage_.set.regions) {
            const FarMesh far = std::move(region.lods.far);
            const std::span<const std::uint32_t> own = format_detail::view_as<std::uint32_t>(Bytes(far.payload));
            ranges.push_back({count_of(words), static_cast<std::uint32_t>(own.size())});
            words.insert(words.end(), own.begin(), own.end());
            far_bytes += far.decoded_bytes;
        }
        DRFT_TRY_ASSIGN(Array<std::byte> far_view,
                        format_detail::encode_payload(format_detail::FarView{ranges, words}));
        if (prototypes_.empty()) region_prototypes_.clear();
        DRFT_TRY_ASSIGN(Array<std::byte> directory,
                        format_detail::encode_payload(Directory{
                            count_of(meshes_.resident), far_bytes, entries_, levels_, shared_, mesh_bytes_,
                            decoded_texture_bytes(materials_), first_with_material_, region_prototypes_, prototypes_}));
        table_.chunks.push_back({Directory::code, import_detail::share(std::move(directory)), ChunkPlace::after_head});
        table_.chunks.push_back(
            {format_detail::FarView::code, import_detail::share(std::move(far_view)), ChunkPlace::after_outlines});
        return {};
    }

    RegionTable& table_;
    MeshTable& meshes_;
    RegionStorage& storage_;
    const std::vector<Prop>& props_;
    const MaterialSet& materials_;
    std::vector<std::uint32_t> first_with_material_, prop_ordinals_, mesh_bytes_, shared_, prototypes_;
    std::vector<IndexRange> region_prototypes_;
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> piece_ordinals_; ///< By prop and level of detail.
    std::vector<Directory::Entry> entries_;
    std::vector<Directory::Level> levels_;
    std::uint32_t tree_count_ = 0, patch_count_ = 0;
};

} // namespace

Result<RegionTable> add_regions(MeshTable resident, std::optional<RegionSet> regions, const MaterialSet& materials) {
    RegionTable table = {std::move(resident)};
    if (!regions) return table;
    const auto storage = std::make_shared<RegionStorage>();
    storage->set = std::move(*regions);
    table.storage = storage;
    DRFT_TRY(RegionTableBuilder(table, *storage, materials).run());
    return table;
}

} // namespace drft::bake_detail
