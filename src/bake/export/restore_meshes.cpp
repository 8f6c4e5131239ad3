#include "bake/export/restoring.hpp"
#include "bake/part.hpp"
#include "bake/similarity.hpp"
#include "base/internal/try.hpp"

#include <algorithm>
#include <array>

namespace drft::bake_detail {
namespace {

using import_detail::append;

template <class Element>
std::vector<Element> copy_of(std::span<const Element> values) {
    return {values.begin(), values.end()};
}

/// glTF wants each joint once, and weights that sum to 1.
void restore_influences(const Mesh& mesh, ScenePrimitive& out) {
    out.influences = mesh.joints2.empty() ? 4 : 8;
    for (std::size_t v = 0; v < mesh.positions.size(); ++v) {
        std::array<std::uint16_t, 8> joints = {};
        std::array<float, 8> weights = {};
        std::size_t count = 0;
        double sum = 0;
        for (std::size_t i = 0; i < out.influences; ++i) {
            const float weight =
                unit_range(mesh.floats(i < 4 ? Attribute::weights : Attribute::weights2)[4 * v + i % 4]);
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

/// Where a mesh of the file goes.
struct Use {
    std::int32_t node = -1, skin = -1;
    bool drawn = true, instanced = false;
    std::vector<Mat4> placements = {};
    std::vector<std::uint32_t> placement_nodes = {};
    const MorphRecord* morph = nullptr;
    std::string_view substance = {};
};

class MeshRestorer {
public:
    explicit MeshRestorer(Restoring& restoring)
        : restoring_(restoring), asset_(restoring.asset), scene_(restoring.scene), uses_(asset_.meshes.size()),
          morphs_(restoring.records<MorphRecord>()) {
        const DMat4 root = std::exchange(scene_.root_transform, {});
        world_ = world_transforms(scene_);
        scene_.root_transform = root;
    }

    Status run() {
        find_uses();
        for (std::size_t ordinal = 0; ordinal < uses_.size(); ++ordinal)
            if (uses_[ordinal].drawn && asset_.meshes[ordinal].arrays.indices.size() >= 3) DRFT_TRY(restore(ordinal));
        return attach();
    }

private:
    /// A mesh that the file does not have gets a use that nothing reads.
    Use& use_of(std::int64_t ordinal) {
        return ordinal >= 0 && static_cast<std::size_t>(ordinal) < uses_.size()
                   ? uses_[static_cast<std::size_t>(ordinal)]
                   : stray_;
    }

    void place(std::span<const InstanceGroup> groups) {
        for (const InstanceGroup& group : groups) {
            Use& use = use_of(group.mesh);
            use.instanced = true;
            use.placements.insert(use.placements.end(), group.matrices.begin(), group.matrices.end());
        }
    }

    void find_uses() {
        for (std::size_t i = restoring_.node_places.size(); i-- > 0;)
            use_of((*asset_.nodes)[i].mesh).node = static_cast<std::int32_t>(restoring_.node_places[i]);
        for (const std::uint32_t piece : asset_.kit) use_of(piece).drawn = false;
        place(asset_.instances);
        for (const Region& region : asset_.regions) {
            place(region.props);
            for (const RegionLevel& level : region.levels.subspan(1))
                for (const std::uint32_t mesh : level.meshes) use_of(mesh).drawn = false;
        }
        for (PlacementRecord& record : restoring_.records<PlacementRecord>())
            use_of(record.mesh).placement_nodes = std::move(record.nodes);
        for (const MorphRecord& record : morphs_) use_of(record.mesh).morph = &record;
        for (const Substance& substance : asset_.substances) use_of(substance.material).substance = substance.label;
        for (std::size_t skin = 0; skin < restoring_.rigs.size(); ++skin)
            for (const RigRecord::SkinnedMesh& link : restoring_.rigs[skin].meshes) {
                use_of(link.mesh).node = restoring_.place_of_node(link.node);
                use_of(link.mesh).skin = static_cast<std::int32_t>(skin);
            }
    }

    void check_skin(const Mesh& mesh, Use& use) {
        const auto skin = static_cast<std::size_t>(std::max(use.skin, 0));
        const bool sound = !mesh.joints.empty() && !use.instanced && skin < asset_.skins.size() &&
                           asset_.skins[skin].joints.size() <= 0x10000 && check_joints(mesh, asset_.skins[skin]);
        if (!sound && !mesh.joints.empty()) restoring_.dropped.insert("joint weights that fit no skin");
        use.skin = sound ? static_cast<std::int32_t>(skin) : -1;
    }

    /// Adds to `primitives_`, and gives its place there.
    Result<std::size_t> make_primitive(std::size_t ordinal, const DMat4& matrix) {
        const AssetMesh& stored = asset_.meshes[ordinal];
        const Mesh& source = stored.arrays;
        const Use& use = uses_[ordinal];
        const std::size_t count = source.positions.size(), own_targets = stored.morph.target_count;
        const MorphRecord* record = use.morph;
        if (record != nullptr &&
            record->targets.size() * count != stored.morph.deltas.size() + record->further_deltas.size())
            record = nullptr;
        const std::size_t targets = record != nullptr ? record->targets.size() : own_targets;
        DRFT_TRY(restoring_.budget.charge(1, source.size().decoded_bytes() + targets * count * sizeof(Vec3),
                                          "the exported meshes"));

        PartMesh mesh;
        mesh.indices = copy_of(source.indices.first(source.indices.size() / 3 * 3));
        mesh.positions = copy_of(source.positions);
        mesh.normals = copy_of(source.normals);
        mesh.uvs = copy_of(source.uvs);
        mesh.tangents = copy_of(source.tangents);
        for (std::size_t v = 0; v < count; ++v)
            for (std::size_t i = 0; i < targets; ++i)
                mesh.morph_deltas.push_back(
                    i < own_targets ? stored.morph.deltas[v * own_targets + i]
                                    : record->further_deltas[v * (targets - own_targets) + i - own_targets]);
        transform(mesh, matrix);
        if (!mesh.is_finite()) return Error(ErrorCode::malformed, "mesh %zu has a number that is not finite", ordinal);
        mend_directions(mesh);

        ScenePrimitive out = {std::move(mesh.indices), std::move(mesh.positions), std::move(mesh.normals),
                              std::move(mesh.tangents)};
        if (!mesh.uvs.empty()) out.uv_sets.push_back(std::move(mesh.uvs));
        out.morph_targets.resize(targets);
        for (std::size_t i = 0; i < mesh.morph_deltas.size(); ++i)
            out.morph_targets[i % targets].positions.push_back(mesh.morph_deltas[i]);
        for (std::size_t i = 0; i < targets && record != nullptr; ++i)
            out.morph_targets[i].name = record->targets[i].name;
        if (use.skin >= 0) restore_influences(source, out);
        restore_look(restoring_, ordinal, out);
        scene_.materials.back().substance = use.substance;
        primitives_.push_back(std::move(out));
        return primitives_.size() - 1;
    }

    /// The node, if its transform can be undone.
    std::int32_t usable(std::int32_t node) const {
        return node >= 0 && is_invertible(world_[static_cast<std::size_t>(node)]) ? node : -1;
    }
    DMat4 world_of(std::int32_t node) const { return node < 0 ? DMat4() : world_[static_cast<std::size_t>(node)]; }

    Status restore(std::size_t ordinal) {
        Use& use = uses_[ordinal];
        check_skin(asset_.meshes[ordinal].arrays, use);
        const std::int32_t home = use.skin >= 0 ? use.node : usable(use.node);
        const DMat4 to_world = use.skin >= 0 ? DMat4() : world_of(home);
        DRFT_TRY_ASSIGN(const std::size_t primitive, make_primitive(ordinal, inverse(to_world)));
        if (!use.instanced) {
            hold(home, use.skin, primitive);
            return {};
        }
        const double reach = max_component(abs(to_double(asset_.head.bounds.max))) +
                             max_component(abs(to_double(asset_.head.bounds.min)));
        for (std::size_t i = 0; i < use.placements.size(); ++i) {
            const std::int32_t parent =
                i < use.placement_nodes.size() ? usable(restoring_.place_of_node(use.placement_nodes[i])) : -1;
            const DMat4 placed = to_double(use.placements[i]) * to_world;
            SceneNode child = {.parent = parent};
            set_local_transform(child, inverse(world_of(parent)) * placed);
            if (parent >= 0 && nearly_equal(world_of(parent), placed, 0.02 * reach / length(placed.column(0)))) {
                hold(parent, -1, primitive);
            } else if (nearly_equal(*child.matrix, compose(child.translation, child.rotation, child.scale), 1)) {
                hold(append(scene_.nodes, std::move(child)), -1, primitive);
            } else {
                // A glTF node cannot shear.
                DRFT_TRY_ASSIGN(const std::size_t sheared, make_primitive(ordinal, to_double(use.placements[i])));
                hold(-1, -1, sheared);
            }
        }
        return {};
    }

    /// The primitives of one glTF mesh have one skin and one number of morph targets.
    void hold(std::int32_t node, std::int32_t skin, std::size_t primitive) {
        const auto held = held_.find(node);
        const bool clashes = held != held_.end() && (scene_.nodes[static_cast<std::size_t>(node)].skin != skin ||
                                                     primitives_[held->second[0]].morph_targets.size() !=
                                                         primitives_[primitive].morph_targets.size());
        if (node < 0 || clashes) node = append(scene_.nodes, {.parent = node});
        scene_.nodes[static_cast<std::size_t>(node)].skin = skin;
        held_[node].push_back(primitive);
    }

    Status attach() {
        std::map<std::vector<std::size_t>, std::int32_t> meshes;
        for (const auto& [node, held] : held_)
            scene_.nodes[static_cast<std::size_t>(node)].mesh =
                meshes.emplace(held, static_cast<std::int32_t>(meshes.size())).first->second;
        std::vector<std::size_t> users(primitives_.size());
        for (const auto& [held, place] : meshes)
            for (const std::size_t primitive : held) ++users[primitive];
        scene_.meshes.resize(meshes.size());
        for (const auto& [held, place] : meshes)
            for (const std::size_t i : held) {
                ScenePrimitive& primitive = primitives_[i];
                const bool is_last = --users[i] == 0;
                if (!is_last)
                    DRFT_TRY(restoring_.budget.charge(1, 48 * primitive.positions.size() + 4 * primitive.indices.size(),
                                                      "the exported meshes"));
                scene_.meshes[static_cast<std::size_t>(place)].primitives.push_back(is_last ? std::move(primitive)
                                                                                            : primitive);
            }
        return {};
    }

    Restoring& restoring_;
    const Asset& asset_;
    Scene& scene_;
    std::vector<Use> uses_;
    Use stray_;
    const std::vector<MorphRecord> morphs_;
    std::vector<DMat4> world_;
    std::vector<ScenePrimitive> primitives_;
    std::map<std::int32_t, std::vector<std::size_t>> held_; ///< Each node's primitives.
};

} // namespace

Status restore_meshes(Restoring& restoring) {
    return MeshRestorer(restoring).run();
}

} // namespace drft::bake_detail
