#include "import/gltf/draco.hpp"
#include "import/gltf/sections.hpp"
#include "import/internal/gltf_accessor.hpp"

#include <algorithm>
#include <numeric>

namespace drft::import_detail::gltf {
namespace {

enum class PrimitiveMode : std::uint8_t { points, lines, line_loop, line_strip, triangles, strip, fan };

Topology topology_of(PrimitiveMode mode) {
    return mode == PrimitiveMode::points     ? Topology::points
           : mode < PrimitiveMode::triangles ? Topology::lines
                                             : Topology::triangles;
}

/// Separate points, segments or triangles.
std::vector<std::uint32_t> to_list(PrimitiveMode mode, std::vector<std::uint32_t> corners) {
    if (mode == PrimitiveMode::points || mode == PrimitiveMode::lines || mode == PrimitiveMode::triangles) {
        corners.resize(corners.size() - corners.size() % corners_of(topology_of(mode)));
        return corners;
    }
    if (mode == PrimitiveMode::line_loop && corners.size() > 2) corners.push_back(corners[0]);
    std::vector<std::uint32_t> list;
    for (std::size_t i = 0; i + corners_of(topology_of(mode)) <= corners.size(); ++i) {
        if (mode == PrimitiveMode::strip)
            list.insert(list.end(), {corners[i], corners[i + 1 + i % 2], corners[i + 2 - i % 2]});
        else if (mode == PrimitiveMode::fan)
            list.insert(list.end(), {corners[i + 1], corners[i + 2], corners[0]});
        else
            list.insert(list.end(), {corners[i], corners[i + 1]});
    }
    return list;
}

bool is_known_attribute(std::string_view name) {
    for (const std::string_view family : {"TEXCOORD_", "JOINTS_", "WEIGHTS_"})
        if (name.starts_with(family)) return true;
    return name == "POSITION" || name == "NORMAL" || name == "TANGENT" || name == "COLOR_0";
}

/// Reads one primitive. It touches nothing that is shared, so that many can run at once.
class PrimitiveReader {
public:
    PrimitiveReader(const Document& document, const Json& json, std::vector<SceneNote>& notes)
        : document_(document), json_(json), attributes_(json["attributes"]), notes_(notes) {}

    ScenePrimitive read(Topology& topology) {
        if (splat_extension(json_)) return {};
        const auto mode = static_cast<PrimitiveMode>(json_["mode"] ? json_["mode"].index(7) : 4);
        topology = topology_of(mode);
        if (!attributes_["POSITION"]) {
            drop("a primitive with no positions");
            return {};
        }
        ScenePrimitive out;
        out.material = optional_index(json_["material"], document_.context.scene.materials.size());
        out.variants = read_variants();
        out.indices = read_corners(mode);
        if (out.indices.empty()) return {};
        pick_used_vertices(out.indices);

        out.positions = attribute<Vec3>(attributes_, "POSITION", 3);
        out.normals = attribute<Vec3>(attributes_, "NORMAL", 3);
        if (!out.normals.empty()) out.tangents = attribute<Vec4>(attributes_, "TANGENT", 3, {0, 0, 0, 1});
        out.colors = attribute<Vec4>(attributes_, "COLOR_0", 3, {1, 1, 1, 1});
        while (out.uv_sets.size() < max_sets) {
            std::vector<Vec2> uvs = attribute<Vec2>(attributes_, "TEXCOORD_" + std::to_string(out.uv_sets.size()), 2);
            if (uvs.empty()) break;
            out.uv_sets.push_back(std::move(uvs));
        }
        read_influences(out);
        for (const Json& target : json_["targets"].items()) {
            out.morph_targets.push_back(
                {.positions = attribute<Vec3>(target, "POSITION", 3), .normals = attribute<Vec3>(target, "NORMAL", 3)});
            for (const Json& index : target.members())
                if (index.key() != "POSITION" && index.key() != "NORMAL")
                    drop(std::string("a morph target's change to ") + Quoted(index.key()).c_str());
        }
        for (const Json& index : attributes_.members())
            if (!is_known_attribute(index.key()))
                drop(std::string("the vertex attribute ") + Quoted(index.key()).c_str());
        return out;
    }

private:
    static constexpr std::size_t max_sets = 32;

    void drop(const std::string& what) { notes_.push_back({SceneNoteKind::dropped, what}); }

    Accessor open(const Json& index, bool may_be_draco) const {
        Accessor accessor = open_accessor(document_, index);
        if (const auto found = draco_.attributes.find(index.key()); may_be_draco && found != draco_.attributes.end()) {
            const bool normalised = accessor.normalised;
            accessor = found->second.accessor;
            accessor.normalised = normalised;
        }
        return accessor;
    }

    std::vector<VariantMaterial> read_variants() const {
        const Scene& scene = document_.context.scene;
        std::vector<VariantMaterial> choices;
        for (const Json& mapping : json_["extensions"]["KHR_materials_variants"]["mappings"].items())
            for (const Json& variant : mapping["variants"].items())
                choices.push_back({static_cast<std::uint32_t>(variant.index(scene.variants.size())),
                                   static_cast<std::uint32_t>(mapping["material"].index(scene.materials.size()))});
        // A variant may have only one, so the first counts.
        std::ranges::stable_sort(choices, {}, &VariantMaterial::variant);
        choices.resize(choices.size() - std::ranges::unique(choices, {}, &VariantMaterial::variant).size());
        return choices;
    }

    std::vector<std::uint32_t> read_corners(PrimitiveMode mode) {
        const Json compression = json_["extensions"]["KHR_draco_mesh_compression"];
        if (compression) draco_ = decode_draco(document_, compression);
        vertex_count_ = open(attributes_["POSITION"], true).count;
        if (compression) return std::move(draco_.indices);

        std::vector<std::uint32_t> corners;
        if (const Json index = json_["indices"]) {
            corners = read_indices(document_, open_accessor(document_, index));
        } else {
            document_.charge(vertex_count_, sizeof(std::uint32_t), "a primitive's indices");
            corners.resize(vertex_count_);
            std::iota(corners.begin(), corners.end(), 0U);
        }
        if (mode != PrimitiveMode::triangles && mode > PrimitiveMode::lines)
            document_.charge(corners.size(), 12, "a strip or fan");
        if (mode == PrimitiveMode::triangles && corners.size() % 3 != 0)
            drop("a triangle with fewer than three corners");
        return to_list(mode, std::move(corners));
    }

    /// Many primitives may each use a little of one large vertex array, which must not be copied for all of them.
    void pick_used_vertices(std::vector<std::uint32_t>& indices) {
        std::uint32_t lowest = UINT32_MAX, highest = 0;
        for (const std::uint32_t index : indices) {
            lowest = std::min(lowest, index);
            highest = std::max(highest, index);
        }
        if (highest >= vertex_count_)
            throw Error(ErrorCode::malformed, "it has the index %u, but only %zu vertices", highest, vertex_count_);
        const std::size_t span = std::size_t{highest} - lowest + 1;
        if (span > indices.size()) {
            picks_ = indices;
            std::ranges::sort(picks_);
            picks_.erase(std::unique(picks_.begin(), picks_.end()), picks_.end());
            for (std::uint32_t& index : indices)
                index = static_cast<std::uint32_t>(std::ranges::lower_bound(picks_, index) - picks_.begin());
        } else if (span < vertex_count_) {
            picks_.resize(span);
            std::iota(picks_.begin(), picks_.end(), lowest);
            for (std::uint32_t& index : indices) index -= lowest;
        }
    }

    template <class Element>
    std::vector<Element> attribute(const Json& holder, const std::string& name, std::size_t least_width,
                                   Element blank = {}) const {
        const Json index = holder[name];
        if (!index) return {};
        const Accessor accessor = open(index, &holder == &attributes_);
        require_width(accessor, index, least_width, 4);
        if (accessor.count != vertex_count_)
            throw Error(ErrorCode::malformed, "its %s has %zu elements for %zu vertices", name.c_str(), accessor.count,
                        vertex_count_);
        return read_elements(document_, accessor, picks_, blank);
    }

    void read_influences(ScenePrimitive& out) {
        using Float4 = std::array<float, 4>;
        std::vector<std::vector<Float4>> joints, weights;
        for (std::size_t set = 0; set < max_sets; ++set) {
            std::vector<Float4> set_joints = attribute<Float4>(attributes_, "JOINTS_" + std::to_string(set), 1);
            std::vector<Float4> set_weights = attribute<Float4>(attributes_, "WEIGHTS_" + std::to_string(set), 1);
            if (set_joints.empty() != set_weights.empty()) drop("a set of joints or weights that lacks the other");
            if (set_joints.empty() || set_weights.empty()) break;
            joints.push_back(std::move(set_joints));
            weights.push_back(std::move(set_weights));
        }
        if (joints.empty()) return;

        out.influences = joints.size() == 1 ? 4 : 8;
        std::vector<std::pair<float, std::uint16_t>> influences(4 * joints.size());
        bool lost = false;
        for (std::size_t vertex = 0; vertex < out.positions.size(); ++vertex) {
            for (std::size_t i = 0; i < influences.size(); ++i) {
                const float weight = weights[i / 4][vertex][i % 4], joint = joints[i / 4][vertex][i % 4];
                influences[i] = {};
                if (!(weight > 0)) continue; // Exporters leave any joint in such a slot.
                if (!(joint >= 0 && joint <= UINT16_MAX)) attributes_["JOINTS_0"].refuse("has a joint past 65535");
                influences[i] = {weight, static_cast<std::uint16_t>(joint)};
            }
            if (influences.size() > out.influences) {
                std::ranges::sort(influences, std::greater());
                lost = lost || influences[out.influences].first > 0;
            }
            for (const auto& [weight, joint] : std::span(influences).first(out.influences)) {
                out.weights.push_back(weight);
                out.joints.push_back(joint);
            }
        }
        if (lost) drop("a primitive's joint influences past the eight heaviest");
    }

    const Document& document_;
    const Json json_, attributes_;
    std::vector<SceneNote>& notes_;
    DracoMesh draco_;
    std::size_t vertex_count_ = 0;
    std::vector<std::uint32_t> picks_;
};

void name_morph_targets(const Json& extras, SceneMesh& mesh) {
    if (!extras.is_object() || !extras["targetNames"].is_array()) return;
    const std::vector<Json> names = extras["targetNames"].items();
    for_each_primitive(mesh, [&](ScenePrimitive& primitive, Topology) {
        for (std::size_t i = 0; i < std::min(names.size(), primitive.morph_targets.size()); ++i)
            if (names[i].is_text()) primitive.morph_targets[i].name = names[i].text();
    });
}

} // namespace

void read_meshes(const Document& document) {
    Scene& scene = document.context.scene;
    scene.materials.resize(document.root["materials"].items().size());
    for (const Json& variant : document.root["extensions"]["KHR_materials_variants"]["variants"].items())
        scene.variants.emplace_back(variant["name"].text());
    const std::vector<Json> meshes = document.root["meshes"].items();
    std::vector<bool> used(meshes.size());
    for (const SceneNode& node : scene.nodes)
        if (node.mesh >= 0) used[static_cast<std::size_t>(node.mesh)] = true;
    for (const SceneShape& shape : scene.physics.shapes)
        for (const SceneShape::Piece& piece : shape.pieces) used[piece.mesh] = true;

    struct Work {
        std::size_t mesh, primitive;
        Json json;
        std::vector<SceneNote> notes = {};
        Topology topology = Topology::triangles;
    };
    std::vector<Work> work;
    for (std::size_t i = 0; i < meshes.size(); ++i) {
        if (!used[i]) {
            document.context.drop("a mesh that the default scene does not show");
            continue;
        }
        within("mesh", i, [&] {
            SceneMesh& mesh = scene.meshes[i];
            mesh.name = meshes[i]["name"].text();
            // The targets' names are kept with the targets.
            if (const Json extras = meshes[i]["extras"];
                !extras.is_object() || extras.members().size() != 1 || !extras["targetNames"])
                mesh.extras = read_extras(meshes[i]);
            mesh.morph_weights = read_weights(meshes[i]["weights"]);
            for (const Json& primitive : meshes[i]["primitives"].items()) {
                work.push_back({i, mesh.primitives.size(), primitive});
                mesh.primitives.emplace_back();
            }
        });
    }
    or_throw(for_each_item(document.context.tasks(), work.size(), [&](std::size_t job, unsigned) -> Status {
        Work& item = work[job];
        try {
            scene.meshes[item.mesh].primitives[item.primitive] =
                PrimitiveReader(document, item.json, item.notes).read(item.topology);
            return {};
        } catch (const Error& error) {
            return error.within("mesh %zu, primitive %zu", item.mesh, item.primitive);
        }
    }));
    for (const Work& item : work) {
        for (const SceneNote& note : item.notes) document.context.note(note.kind, note.text);
        if (item.topology == Topology::triangles) continue;
        SceneMesh& mesh = scene.meshes[item.mesh];
        (item.topology == Topology::lines ? mesh.lines : mesh.points)
            .push_back(std::exchange(mesh.primitives[item.primitive], {}));
    }
    for (std::size_t i = 0; i < meshes.size(); ++i)
        if (used[i]) name_morph_targets(meshes[i]["extras"], scene.meshes[i]);
}

} // namespace drft::import_detail::gltf
