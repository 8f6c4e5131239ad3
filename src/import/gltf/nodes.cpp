#include "import/gltf/sections.hpp"
#include "import/internal/gltf_accessor.hpp"

#include <algorithm>

namespace drft::import_detail::gltf {
namespace {

/// The file's nodes as a forest.
struct Forest {
    std::vector<std::int32_t> parents;
    std::vector<std::vector<std::uint32_t>> children;
    std::vector<std::uint32_t> roots; ///< For each node, its furthest ancestor or itself.

    /// Depth first.
    template <class Visit>
    void walk(std::uint32_t top, const Visit& visit) const {
        for (std::vector<std::uint32_t> waiting = {top}; !waiting.empty();) {
            const std::uint32_t node = waiting.back();
            waiting.pop_back();
            if (visit(node)) waiting.insert(waiting.end(), children[node].rbegin(), children[node].rend());
        }
    }
};

Forest read_forest(const std::vector<Json>& nodes) {
    constexpr std::uint32_t unreached = UINT32_MAX;
    Forest forest = {std::vector<std::int32_t>(nodes.size(), -1), std::vector<std::vector<std::uint32_t>>(nodes.size()),
                     std::vector<std::uint32_t>(nodes.size(), unreached)};
    for (std::size_t i = 0; i < nodes.size(); ++i)
        within("node", i, [&] {
            for (const Json& entry : nodes[i]["children"].items()) {
                const std::size_t child = entry.index(nodes.size());
                std::int32_t& parent = forest.parents[child];
                if (parent == static_cast<std::int32_t>(i)) continue;
                if (parent >= 0)
                    throw Error(ErrorCode::malformed,
                                "its child %zu is also a child of node %d, so the nodes form a "
                                "cycle or share a child",
                                child, parent);
                parent = static_cast<std::int32_t>(i);
                forest.children[i].push_back(static_cast<std::uint32_t>(child));
            }
        });
    for (std::uint32_t i = 0; i < nodes.size(); ++i)
        if (forest.parents[i] < 0)
            forest.walk(i, [&](std::uint32_t node) {
                forest.roots[node] = i;
                return true;
            });
    if (const auto lost = std::ranges::find(forest.roots, unreached); lost != forest.roots.end())
        throw Error(ErrorCode::malformed, "the ancestors of node %td form a cycle", lost - forest.roots.begin());
    return forest;
}

std::vector<std::uint32_t> scene_roots(const Document& document, const Forest& forest) {
    const std::vector<Json> scenes = document.root["scenes"].items();
    std::vector<std::uint32_t> roots;
    if (scenes.empty()) {
        for (std::uint32_t i = 0; i < forest.parents.size(); ++i)
            if (forest.parents[i] < 0) roots.push_back(i);
        return roots;
    }
    if (scenes.size() > 1)
        document.context.note(SceneNoteKind::dropped, "a scene other than the default one", scenes.size() - 1);
    const Json chosen = document.root["scene"];
    for (const Json& node : scenes[chosen ? chosen.index(scenes.size()) : 0]["nodes"].items())
        roots.push_back(static_cast<std::uint32_t>(node.index(forest.parents.size())));
    // Some exporters list children too, which must then be reached through their parents.
    std::ranges::stable_partition(roots, [&](std::uint32_t node) { return forest.parents[node] < 0; });
    return roots;
}

std::vector<DMat4> read_instances(const Document& document, const Json& attributes) {
    std::optional<std::size_t> count;
    const auto read = [&]<class Element>(std::string_view name, Element blank) {
        const Json index = attributes[name];
        if (!index) return std::vector<Element>();
        const Accessor accessor = open_accessor(document, index);
        require_width(accessor, index, sizeof blank / 4, sizeof blank / 4);
        if (count.value_or(accessor.count) != accessor.count) index.refuse("has another count than its fellows");
        count = accessor.count;
        return read_elements<Element>(document, accessor);
    };
    const std::vector<Vec3> moves = read("TRANSLATION", Vec3()), scales = read("SCALE", Vec3());
    const std::vector<Quat> rotations = read("ROTATION", Quat());
    for (const Json& attribute : attributes.members())
        if (attribute.key().starts_with('_'))
            document.context.drop("the instance attribute %s", Quoted(attribute.key()).c_str());

    document.charge(count.value_or(0), sizeof(DMat4), "instances");
    std::vector<DMat4> instances(count.value_or(0));
    for (std::size_t i = 0; i < instances.size(); ++i)
        instances[i] = compose(moves.empty() ? DVec3() : to_double(moves[i]),
                               rotations.empty() ? DQuat() : normalize(to_double(rotations[i])),
                               scales.empty() ? DVec3{1, 1, 1} : to_double(scales[i]));
    return instances;
}

SceneNode read_node(const Document& document, const Json& json) {
    SceneNode node = {.name = std::string(json["name"].text()), .extras = read_extras(json)};
    read_transform(json, node);
    const Scene& scene = document.context.scene;
    const Json extensions = json["extensions"];
    node.mesh = optional_index(json["mesh"], scene.meshes.size());
    node.skin = optional_index(json["skin"], scene.skins.size());
    node.camera = optional_index(json["camera"], scene.cameras.size());
    node.light = optional_index(extensions["KHR_lights_punctual"]["light"], scene.lights.size());
    node.morph_weights = read_weights(json["weights"]);
    if (const Json instancing = extensions["EXT_mesh_gpu_instancing"])
        node.instances = read_instances(document, instancing["attributes"]);
    return node;
}

bool is_hidden(const Json& node) {
    const Json visible = node["extensions"]["KHR_node_visibility"]["visible"];
    return visible && !visible.flag();
}

SceneLight read_light(const Json& json) {
    SceneLight light = {.name = std::string(json["name"].text())};
    const std::string_view kind = json["type"].text();
    if (kind != "point" && kind != "spot" && kind != "directional") json["type"].refuse("is not a kind of light");
    if (kind != "point") light.kind = kind == "spot" ? SceneLightKind::spot : SceneLightKind::directional;
    light.color = read_vector(json["color"], light.color);
    light.intensity = json["intensity"].real(light.intensity);
    light.range = json["range"].real(light.range);
    light.inner_cone = json["spot"]["innerConeAngle"].real(light.inner_cone);
    light.outer_cone = json["spot"]["outerConeAngle"].real(light.outer_cone);
    return light;
}

SceneCamera read_camera(const Json& json) {
    const bool orthographic = json["type"].text() == "orthographic";
    const Json lens = json[orthographic ? "orthographic" : "perspective"];
    return {.name = std::string(json["name"].text()),
            .orthographic = orthographic,
            .vertical_fov = lens["yfov"].real(0),
            .aspect = lens["aspectRatio"].real(0),
            .half_size = {lens["xmag"].real(0), lens["ymag"].real(0)},
            .near_plane = lens["znear"].real(0),
            .far_plane = lens["zfar"].real(0)};
}

/// Its joints are still the file's node numbers.
SceneSkin read_skin(const Document& document, const Json& json, std::size_t node_count) {
    SceneSkin skin = {.name = std::string(json["name"].text())};
    for (const Json& joint : json["joints"].items())
        skin.joints.push_back(static_cast<std::uint32_t>(joint.index(node_count)));
    skin.inverse_binds.resize(skin.joints.size());
    if (const Json index = json["inverseBindMatrices"]) {
        const Accessor accessor = open_accessor(document, index);
        require_width(accessor, index, 16, 16);
        if (accessor.count < skin.joints.size()) index.refuse("has fewer matrices than there are joints");
        const std::vector<Mat4> binds = read_elements<Mat4>(document, accessor);
        for (std::size_t i = 0; i < skin.joints.size(); ++i) skin.inverse_binds[i] = to_double(binds[i]);
    }
    return skin;
}

} // namespace

void read_transform(const Json& json, SceneNode& node) {
    DMat4 matrix;
    json["matrix"].numbers(std::span<double>(matrix.m));
    if (matrix != DMat4()) {
        set_local_transform(node, matrix);
    } else {
        node.translation = read_vector(json["translation"], node.translation);
        node.rotation = normalize(read_vector(json["rotation"], node.rotation));
        node.scale = read_vector(json["scale"], node.scale);
    }
}

NodePlaces read_nodes(const Document& document) {
    Scene& scene = document.context.scene;
    const Json& root = document.root;
    const std::vector<Json> nodes = root["nodes"].items();
    scene.meshes.resize(root["meshes"].items().size());
    read_list("light", root["extensions"]["KHR_lights_punctual"]["lights"], scene.lights, read_light);
    read_list("camera", root["cameras"], scene.cameras, read_camera);
    read_list("skin", root["skins"], scene.skins,
              [&](const Json& json) { return read_skin(document, json, nodes.size()); });

    const Forest forest = read_forest(nodes);
    NodePlaces places(nodes.size(), -1);
    std::vector<bool> hidden(nodes.size());
    scene.nodes.reserve(nodes.size());
    const auto add_tree = [&](std::uint32_t top, bool shown) {
        forest.walk(top, [&](std::uint32_t i) {
            if (places[i] >= 0) return false;
            places[i] = static_cast<std::int32_t>(scene.nodes.size());
            SceneNode node = within("node", i, [&] { return read_node(document, nodes[i]); });
            if (i != top) node.parent = places[static_cast<std::size_t>(forest.parents[i])];
            if (!shown) node.mesh = node.skin = node.light = node.camera = -1;
            hidden[i] = (i != top && hidden[static_cast<std::size_t>(forest.parents[i])]) ||
                        within("node", i, [&] { return is_hidden(nodes[i]); });
            if (hidden[i] && (node.mesh >= 0 || node.light >= 0)) {
                document.context.drop("the mesh or light of a hidden node");
                node.mesh = node.skin = node.light = -1;
            }
            scene.nodes.push_back(std::move(node));
            return true;
        });
    };
    for (const std::uint32_t top : scene_roots(document, forest)) add_tree(top, true);

    // A skeleton that the scene leaves out still moves its mesh.
    std::vector<bool> skin_used(scene.skins.size());
    for (const SceneNode& node : scene.nodes)
        if (node.skin >= 0) skin_used[static_cast<std::size_t>(node.skin)] = true;
    for (std::size_t i = 0; i < scene.skins.size(); ++i) {
        if (!skin_used[i]) scene.skins[i] = {};
        for (std::uint32_t& joint : scene.skins[i].joints) {
            if (places[joint] < 0) add_tree(forest.roots[joint], false);
            joint = static_cast<std::uint32_t>(places[joint]);
        }
    }

    if (nodes.empty())
        for (std::size_t i = 0; i < scene.meshes.size(); ++i)
            scene.nodes.push_back({.mesh = static_cast<std::int32_t>(i)});
    return places;
}

} // namespace drft::import_detail::gltf
