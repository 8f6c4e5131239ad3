#include "bake/export/meshes.hpp"

#include "bake/mesh/operations.hpp"
#include "bake/scene/transform.hpp"
#include "base/internal/try.hpp"
#include "format/internal/stored_scale.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace drft::bake_detail {
namespace {

using import_detail::append;

template <class Element>
std::vector<Element> copy_of(std::span<const Element> values) {
    return {values.begin(), values.end()};
}

/// glTF wants each joint once, and weights that sum to 1.
void export_influences(const Mesh& mesh, ScenePrimitive& out) {
    out.influences = mesh.joints2.empty() ? 4 : 8;
    for (std::size_t v = 0; v < mesh.positions.size(); ++v) {
        std::array<std::uint16_t, 8> joints = {};
        std::array<float, 8> weights = {};
        std::size_t count = 0;
        double sum = 0;
        for (std::size_t i = 0; i < out.influences; ++i) {
            const float weight = saturate(mesh.floats(i < 4 ? Attribute::weights : Attribute::weights2)[4 * v + i % 4]);
            if (weight == 0) continue;
            const auto joint =
                static_cast<std::uint16_t>(mesh.floats(i < 4 ? Attribute::joints : Attribute::joints2)[4 * v + i % 4]);
            const auto slot =
                static_cast<std::size_t>(std::find(joints.begin(), joints.begin() + count, joint) - joints.begin());
            count = std::max(count, slot + 1);
            joints[slot] = joint;
            weights[slot] += weight;
            sum += weight;
        }
        if (count == 0) sum = weights[0] = 1;
        for (std::size_t i = 0; i < out.influences; ++i) {
            out.joints.push_back(joints[i]);
            out.weights.push_back(static_cast<float>(weights[i] / sum));
        }
    }
}

/// From the way that the container holds points and segments to glTF's.
void unjoin(const PbrMaterial& material, ScenePrimitive& primitive) {
    std::vector<std::uint32_t>& indices = primitive.indices;
    if (material.topology == Topology::points) {
        indices.resize(primitive.positions.size());
        std::iota(indices.begin(), indices.end(), 0U);
    } else {
        for (std::size_t i = 0; i < indices.size() / 3 * 2; ++i) indices[i] = indices[i / 2 * 3 + i % 2];
        indices.resize(indices.size() / 3 * 2);
    }
    if (!material.has(PbrMaterial::unlit)) return;
    primitive.normals.clear();
    primitive.tangents.clear();
    for (SceneMorphTarget& target : primitive.morph_targets) target.normals.clear();
}

/// Where a mesh of the file goes.
struct MeshUse {
    std::int32_t node = -1, skin = -1;
    bool drawn = true, instanced = false;
    std::vector<Mat4> placements = {};
    std::span<const std::uint32_t> placement_nodes = {};
    const MorphRecord* morph = nullptr;
    const VertexRecord* extra = nullptr;
    const PbrMaterial* pbr = nullptr;
    std::string_view substance = {};

    Topology topology() const { return pbr != nullptr ? pbr->topology : Topology::triangles; }
};

class MeshExporter {
public:
    MeshExporter(ExportContext& context, const Asset& asset, const NodeMap& node_map, std::span<const RigRecord> rigs,
                 const ExportedImages& images, const ExportedLabels& labels)
        : context_(context), asset_(asset), node_map_(node_map), rigs_(rigs), images_(images), labels_(labels),
          uses_(asset.meshes.size()), morphs_(context.records<MorphRecord>(asset)) {}

    Result<ExportedMeshes> run(std::vector<SceneNode> nodes) {
        result_.nodes = std::move(nodes);
        find_stored_frames();
        find_uses();
        find_materials();
        for (std::size_t ordinal = 0; ordinal < uses_.size(); ++ordinal) {
            const Mesh& mesh = asset_.meshes[ordinal].arrays;
            const bool has_any =
                uses_[ordinal].topology() == Topology::points ? !mesh.positions.empty() : mesh.indices.size() >= 3;
            if (uses_[ordinal].drawn && has_any) DRFT_TRY(add_mesh(ordinal));
        }
        DRFT_TRY(group_primitives());
        DRFT_TRY(label_meshes());
        return std::move(result_);
    }

private:
    void find_stored_frames() {
        std::vector<Vec3> peaks(result_.nodes.size());
        format_detail::gather_peak_scales(context_.records<ClipRecord>(asset_), [&](std::uint32_t stored) {
            const auto node = static_cast<std::size_t>(node_map_.find(stored));
            return node < peaks.size() ? &peaks[node] : nullptr;
        });
        for (const SceneNode& node : result_.nodes) {
            const DVec3 scale = format_detail::stored_scale(node.scale, peaks[world_.size()]);
            world_.push_back(world_of(node.parent) * compose(node.translation, node.rotation, scale));
        }
    }

    /// A mesh that the file does not have gets a use that nothing reads.
    MeshUse& use_of(std::int64_t ordinal) {
        return ordinal >= 0 && static_cast<std::size_t>(ordinal) < uses_.size()
                   ? uses_[static_cast<std::size_t>(ordinal)]
                   : ignored_;
    }

    void add_placements(std::span<const InstanceGroup> groups) {
        for (const InstanceGroup& group : groups) {
            MeshUse& use = use_of(group.mesh);
            use.instanced = true;
            use.placements.insert(use.placements.end(), group.matrices.begin(), group.matrices.end());
        }
    }

    void find_uses() {
        for (std::size_t i = node_map_.indices.size(); i-- > 0;)
            use_of((*asset_.nodes)[i].mesh).node = static_cast<std::int32_t>(node_map_.indices[i]);
        for (const std::uint32_t piece : asset_.kit) use_of(piece).drawn = false;
        add_placements(asset_.instances);
        for (const Region& region : asset_.regions) {
            add_placements(region.props);
            for (const RegionLevel& level : region.levels.subspan(1))
                for (const std::uint32_t mesh : level.meshes) use_of(mesh).drawn = false;
        }
        for (const PlacementRecord& record : context_.records<PlacementRecord>(asset_))
            use_of(record.mesh).placement_nodes = record.nodes;
        for (const MorphRecord& record : morphs_) use_of(record.mesh).morph = &record;
        for (const Substance& substance : asset_.substances) use_of(substance.material).substance = substance.label;
        for (std::size_t skin = 0; skin < rigs_.size(); ++skin)
            for (const RigRecord::SkinnedMesh& link : rigs_[skin].meshes) {
                use_of(link.mesh).node = node_map_.find(link.node);
                use_of(link.mesh).skin = static_cast<std::int32_t>(skin);
            }
    }

    void find_materials() {
        for (const ExtensionChunk& chunk : asset_.extensions)
            if (const auto records = context_.records<VertexRecord>(chunk);
                !records.empty() && context_.passes(chunk.code, format_detail::check_vertices(records)))
                use_of(records[0].mesh).extra = records.data();
        const std::span<const MaterialTable> tables = context_.records<MaterialTable>(asset_);
        if (tables.empty() || !context_.passes(MaterialTable::code, format_detail::check_materials(
                                                                        tables, uses_.size(), asset_.textures.size())))
            return;
        pbr_materials_ = tables[0].materials;
        for (std::size_t i = 0; i < uses_.size(); ++i) uses_[i].pbr = &pbr_materials_[tables[0].of_mesh[i]];
        for (const MaterialTable::Variant& variant : tables[0].variants) result_.variants.emplace_back(variant.name);
    }

    /// Gives the primitive its material, and those of its variants.
    Status add_materials(std::size_t ordinal, const DMat4& matrix, ScenePrimitive& out) {
        const double scale = (length(matrix.column(0)) + length(matrix.column(1)) + length(matrix.column(2))) / 3;
        const PbrMaterial* const own = uses_[ordinal].pbr;
        if (own == nullptr) {
            out.material = append(result_.materials, export_material(context_, asset_, images_, ordinal, scale, out));
            return {};
        }
        restore_vertices(*own, asset_, ordinal, out);
        const auto add = [&](const PbrMaterial& material) {
            return append(result_.materials, export_pbr_material(material, asset_, images_, scale, out));
        };
        out.material = add(*own);
        for (const auto& [variant, material] : own->variants) {
            const PbrMaterial& other = pbr_materials_[material];
            DRFT_TRY(context_.budget.charge(
                1, sizeof(SceneMaterial) + other.name.size() + other.maps.size() * sizeof(SceneExtensionMap),
                "the exported variants"));
            out.variants.push_back({variant, static_cast<std::uint32_t>(&other == own ? out.material : add(other))});
        }
        return {};
    }

    void check_skin(const Mesh& mesh, MeshUse& use) {
        const auto skin = static_cast<std::size_t>(std::max(use.skin, 0));
        const bool valid = !mesh.joints.empty() && !use.instanced && skin < asset_.skins.size() &&
                           asset_.skins[skin].joints.size() <= 0x10000 && check_joints(mesh, asset_.skins[skin]);
        if (!valid && !mesh.joints.empty()) context_.dropped.insert("joint weights that fit no skin");
        use.skin = valid ? static_cast<std::int32_t>(skin) : -1;
    }

    /// Adds to `primitives_`, and gives its index there.
    Result<std::size_t> make_primitive(std::size_t ordinal, const DMat4& matrix) {
        const AssetMesh& stored = asset_.meshes[ordinal];
        const Mesh& source = stored.arrays;
        const MeshUse& use = uses_[ordinal];
        const std::size_t count = source.positions.size(), own_targets = stored.morph.target_count;
        const MorphRecord* record = use.morph;
        if (record != nullptr && (record->targets.size() < own_targets ||
                                  !record->has_further_deltas((record->targets.size() - own_targets) * count)))
            record = nullptr;
        const std::size_t targets = record != nullptr ? record->targets.size() : own_targets;
        DRFT_TRY(context_.budget.charge(1, source.size().decoded_bytes() + targets * count * sizeof(Vec3),
                                        "the exported meshes"));

        MeshData mesh;
        if (use.topology() != Topology::points)
            mesh.indices = copy_of(source.indices.first(source.indices.size() / 3 * 3));
        mesh.positions = copy_of(source.positions);
        mesh.normals = copy_of(source.normals);
        mesh.uvs = copy_of(source.uvs);
        mesh.tangents = copy_of(source.tangents);
        for (std::size_t v = 0, place = 0, next = 0; v < count; ++v) {
            for (std::size_t i = 0; i < own_targets; ++i)
                mesh.morph_deltas.push_back(stored.morph.deltas[v * own_targets + i]);
            for (std::size_t i = own_targets; i < targets; ++i)
                mesh.morph_deltas.push_back(record->stores_delta(place++) ? record->further_deltas[next++] : Vec3());
        }
        if (use.extra != nullptr && use.extra->vertex_count == count) {
            mesh.second_uvs.resize(use.extra->has_second_uvs() && !mesh.uvs.empty() ? count : 0);
            if (!mesh.second_uvs.empty()) use.extra->decode_second_uvs(mesh.second_uvs);
            mesh.morph_normals.resize(use.extra->target_count == targets ? targets * count : 0);
            use.extra->decode_normal_deltas(mesh.morph_normals);
        }
        transform(mesh, matrix);
        if (!mesh.is_finite()) return Error(ErrorCode::malformed, "mesh %zu has a number that is not finite", ordinal);
        normalize_directions(mesh);

        ScenePrimitive out = {std::move(mesh.indices), std::move(mesh.positions), std::move(mesh.normals),
                              std::move(mesh.tangents)};
        if (!mesh.uvs.empty()) out.uv_sets.push_back(std::move(mesh.uvs));
        if (!mesh.second_uvs.empty()) out.uv_sets.push_back(std::move(mesh.second_uvs));
        out.morph_targets.resize(targets);
        for (std::size_t i = 0; i < mesh.morph_normals.size(); ++i)
            out.morph_targets[i % targets].normals.push_back(mesh.morph_normals[i]);
        if (use.topology() != Topology::triangles) unjoin(*use.pbr, out);
        for (std::size_t i = 0; i < mesh.morph_deltas.size(); ++i)
            out.morph_targets[i % targets].positions.push_back(mesh.morph_deltas[i]);
        for (std::size_t i = 0; i < targets && record != nullptr; ++i)
            out.morph_targets[i].name = record->targets[i].name;
        if (use.skin >= 0) export_influences(source, out);
        DRFT_TRY(add_materials(ordinal, matrix, out));
        SceneMaterial& material = result_.materials[static_cast<std::size_t>(out.material)];
        material.substance = use.substance;
        if (const auto label = labels_.material_of_ordinal.find(static_cast<std::uint32_t>(ordinal));
            label != labels_.material_of_ordinal.end()) {
            DRFT_TRY_ASSIGN(material.extras, extras_of(label->second));
        }
        primitives_.push_back(std::move(out));
        topologies_.push_back(use.topology());
        return primitives_.size() - 1;
    }

    Result<std::string> extras_of(std::size_t label) {
        DRFT_TRY(context_.budget.charge(1, labels_.labels[label].extras.size(), "the exported extras"));
        return labels_.labels[label].extras;
    }

    /// Each mesh goes by the first node that draws it.
    Status label_meshes() {
        for (std::uint32_t i = 0; i < result_.nodes.size(); ++i) {
            const SceneNode& node = result_.nodes[i];
            if (node.mesh < 0) continue;
            SceneMesh& mesh = result_.meshes[static_cast<std::size_t>(node.mesh)];
            if (!mesh.name.empty()) continue;
            // A node with no name is one that was added to hold an instance for its parent.
            const auto label =
                labels_.mesh_of_node.find(node.name.empty() ? static_cast<std::uint32_t>(node.parent) : i);
            if (label == labels_.mesh_of_node.end()) {
                mesh.name = node.name;
                continue;
            }
            mesh.name = labels_.labels[label->second].name;
            DRFT_TRY_ASSIGN(mesh.extras, extras_of(label->second));
        }
        return {};
    }

    /// The node, if its transform can be undone.
    std::int32_t usable(std::int32_t node) const {
        return node >= 0 && is_invertible(world_[static_cast<std::size_t>(node)]) ? node : -1;
    }
    DMat4 world_of(std::int32_t node) const { return node < 0 ? DMat4() : world_[static_cast<std::size_t>(node)]; }

    Status add_mesh(std::size_t ordinal) {
        MeshUse& use = uses_[ordinal];
        check_skin(asset_.meshes[ordinal].arrays, use);
        const std::int32_t owner = use.skin >= 0 ? use.node : usable(use.node);
        const DMat4 to_world = use.skin >= 0 ? DMat4() : world_of(owner);
        DRFT_TRY_ASSIGN(const std::size_t primitive, make_primitive(ordinal, inverse(to_world)));
        if (!use.instanced) {
            attach(owner, use.skin, primitive);
            return {};
        }
        const double radius = max_component(abs(to_double(asset_.head.bounds.max))) +
                              max_component(abs(to_double(asset_.head.bounds.min)));
        for (std::size_t i = 0; i < use.placements.size(); ++i) {
            const std::int32_t parent =
                i < use.placement_nodes.size() ? usable(node_map_.find(use.placement_nodes[i])) : -1;
            const DMat4 placed = to_double(use.placements[i]) * to_world;
            SceneNode child = {.parent = parent};
            set_local_transform(child, inverse(world_of(parent)) * placed);
            if (parent >= 0 && nearly_equal(world_of(parent), placed, 0.02 * radius / length(placed.column(0)))) {
                attach(parent, -1, primitive);
            } else if (nearly_equal(*child.matrix, compose(child.translation, child.rotation, child.scale), 1)) {
                attach(append(result_.nodes, std::move(child)), -1, primitive);
            } else {
                // A glTF node cannot shear.
                DRFT_TRY_ASSIGN(const std::size_t sheared, make_primitive(ordinal, to_double(use.placements[i])));
                attach(-1, -1, sheared);
            }
        }
        return {};
    }

    /// The primitives of one glTF mesh have one skin and one number of morph targets.
    void attach(std::int32_t node, std::int32_t skin, std::size_t primitive) {
        const auto attached = attached_.find(node);
        const bool clashes =
            attached != attached_.end() &&
            (result_.nodes[static_cast<std::size_t>(node)].skin != skin ||
             primitives_[attached->second[0]].morph_targets.size() != primitives_[primitive].morph_targets.size());
        if (node < 0 || clashes) node = append(result_.nodes, {.parent = node});
        result_.nodes[static_cast<std::size_t>(node)].skin = skin;
        attached_[node].push_back(primitive);
    }

    Status group_primitives() {
        std::map<std::vector<std::size_t>, std::int32_t> meshes;
        for (const auto& [node, attached] : attached_)
            result_.nodes[static_cast<std::size_t>(node)].mesh =
                meshes.emplace(attached, static_cast<std::int32_t>(meshes.size())).first->second;
        std::vector<std::size_t> users(primitives_.size());
        for (const auto& [attached, index] : meshes)
            for (const std::size_t primitive : attached) ++users[primitive];
        result_.meshes.resize(meshes.size());
        for (const auto& [attached, index] : meshes)
            for (const std::size_t i : attached) {
                ScenePrimitive& primitive = primitives_[i];
                const bool is_last = --users[i] == 0;
                if (!is_last)
                    DRFT_TRY(context_.budget.charge(1, 48 * primitive.positions.size() + 4 * primitive.indices.size(),
                                                    "the exported meshes"));
                SceneMesh& mesh = result_.meshes[static_cast<std::size_t>(index)];
                std::vector<ScenePrimitive>* const lists[] = {&mesh.primitives, &mesh.lines, &mesh.points};
                lists[static_cast<std::size_t>(topologies_[i])]->push_back(is_last ? std::move(primitive) : primitive);
            }
        return {};
    }

    ExportContext& context_;
    const Asset& asset_;
    const NodeMap& node_map_;
    std::span<const RigRecord> rigs_;
    const ExportedImages& images_;
    const ExportedLabels& labels_;
    ExportedMeshes result_;
    std::vector<MeshUse> uses_;
    MeshUse ignored_;
    const std::span<const MorphRecord> morphs_;
    std::vector<DMat4> world_; ///< For each node, the frame in which its vertices are stored.
    std::span<const PbrMaterial> pbr_materials_;
    std::vector<ScenePrimitive> primitives_;
    std::vector<Topology> topologies_;                          ///< Of each of those.
    std::map<std::int32_t, std::vector<std::size_t>> attached_; ///< Each node's primitives.
};

} // namespace

Result<ExportedMeshes> export_meshes(ExportContext& context, const Asset& asset, std::vector<SceneNode> nodes,
                                     const NodeMap& node_map, std::span<const RigRecord> rigs,
                                     const ExportedImages& images, const ExportedLabels& labels) {
    return MeshExporter(context, asset, node_map, rigs, images, labels).run(std::move(nodes));
}

} // namespace drft::bake_detail
