// Morph targets. A target lists positions in the order of its base mesh's, but assimp gives a vertex for each corner
// and forgets which position it was. So assimp also gets a probe: the same faces, with position i at (i, 0, 0).

#include "import/collada/morphs.hpp"

#include "base/internal/try.hpp"
#include "import/io/text.hpp"

#include <algorithm>

namespace drft::import_detail::collada {
namespace {

/// A float counts exactly up to this.
constexpr std::size_t most_morphed_positions = 1 << 24;

std::string probe_id(std::size_t morph) {
    return "drft-probe-" + std::to_string(morph);
}

std::vector<DVec3> positions_of(const Document& document, pugi::xml_node geometry) {
    const pugi::xml_node source = document.input(geometry.child("mesh").child("vertices"), "POSITION");
    const std::vector<double> numbers = numbers_of(source.child("float_array"));
    const std::size_t stride =
        std::max(source.child("technique_common").child("accessor").attribute("stride").as_uint(), 3U);
    std::vector<DVec3> positions;
    for (std::size_t at = 0; at + 3 <= numbers.size(); at += stride)
        positions.push_back({numbers[at], numbers[at + 1], numbers[at + 2]});
    return positions;
}

void append_xml(pugi::xml_node parent, const std::string& text) {
    if (!parent.append_buffer(text.data(), text.size())) throw std::bad_alloc();
}

void add_probe(pugi::xml_node base, std::size_t count, const std::string& id, pugi::xml_node visual_scene) {
    std::string numbers;
    for (std::size_t i = 0; i < count; ++i) numbers.append(std::to_string(i)).append(" 0 0 ");
    append_xml(base.parent(), "<geometry id='" + id + "-geometry'><mesh><source id='" + id +
                                  "-source'><float_array id='" + id + "-array' count='" + std::to_string(3 * count) +
                                  "'>" + numbers + "</float_array><technique_common><accessor source='#" + id +
                                  "-array' count='" + std::to_string(count) +
                                  "' stride='3'><param name='X' type='float'/><param name='Y' type='float'/><param "
                                  "name='Z' type='float'/></accessor></technique_common></source><vertices id='" +
                                  id + "-vertices'><input semantic='POSITION' source='#" + id +
                                  "-source'/></vertices></mesh></geometry>");
    pugi::xml_node mesh = base.parent().last_child().child("mesh");
    for (const pugi::xml_node faces : base.child("mesh"))
        if (faces.find_child_by_attribute("input", "semantic", "VERTEX"))
            mesh.append_copy(faces)
                .find_child_by_attribute("input", "semantic", "VERTEX")
                .attribute("source")
                .set_value(('#' + id + "-vertices").c_str());
    append_xml(visual_scene, "<node id='" + id + "'><instance_geometry url='#" + id + "-geometry'/></node>");
}

/// False if the mesh is not the probe's twin, as when its node shows other geometry too.
Result<bool> add_targets(ImportContext& context, const Document& document, const Morph& morph, const SceneMesh& probe,
                         SceneMesh& mesh) {
    const auto size_of = [](const ScenePrimitive& primitive) { return primitive.positions.size(); };
    if (!std::ranges::equal(mesh.primitives, probe.primitives, {}, size_of, size_of)) return false;
    if (!mesh.morph_weights.empty()) return true;
    const pugi::xml_node inputs = morph.element.child("targets"), list = document.input(inputs, "MORPH_TARGET");
    const std::vector<double> weights = numbers_of(document.input(inputs, "MORPH_WEIGHT").child("float_array"));
    const std::vector<DVec3> base = positions_of(document, morph.base);
    // A RELATIVE target holds changes, and a NORMALIZED one whole positions.
    const double base_share = std::string_view(morph.element.attribute("method").value()) == "RELATIVE" ? 0 : 1;
    for (Tokenizer ids(
             (list.child("IDREF_array") ? list.child("IDREF_array") : list.child("Name_array")).child_value());
         !ids.peek().empty();) {
        const pugi::xml_node geometry = document.find(ids.next());
        const std::vector<DVec3> positions = positions_of(document, geometry);
        DRFT_TRY(context.charge(positions.size(), sizeof(DVec3), "its morph targets"));
        if (positions.size() != base.size()) context.drop("a morph target that does not match its mesh");
        for (std::size_t i = 0; i < mesh.primitives.size(); ++i) {
            DRFT_TRY(context.charge(probe.primitives[i].positions.size() + 16, sizeof(Vec3), "its morph targets"));
            SceneMorphTarget& target = mesh.primitives[i].morph_targets.emplace_back();
            target.name = geometry.attribute("name").as_string(geometry.attribute("id").value());
            if (positions.size() != base.size()) continue;
            for (const Vec3 corner : probe.primitives[i].positions) {
                const bool is_known = corner.x >= 0 && corner.x < static_cast<float>(base.size());
                const std::size_t at = is_known ? static_cast<std::size_t>(corner.x) : 0;
                target.positions.push_back(is_known ? to_float(positions[at] - base[at] * base_share) : Vec3());
            }
        }
        const std::size_t number = mesh.morph_weights.size();
        mesh.morph_weights.push_back(number < weights.size() ? static_cast<float>(weights[number]) : 0);
    }
    return !mesh.morph_weights.empty();
}

} // namespace

Result<std::vector<Morph>> detach_morphs(ImportContext& context, const Document& document) {
    const pugi::xml_node visual_scene =
        document.find(document.root.child("scene").child("instance_visual_scene").attribute("url").value());
    std::vector<Morph> morphs;
    std::map<pugi::xml_node, std::string> base_urls; // By controller.
    std::map<pugi::xml_node, bool> is_morphed;       // By geometry.
    pugi::xml_node root = document.root, aside;
    for (const pugi::xml_node element : descendants(root, "morph")) {
        if (std::string_view(element.parent().name()) != "controller") continue;
        if (!aside) aside = root.append_child("extra");
        aside.append_move(element.parent());
        const pugi::xml_node base = document.find(element.attribute("source").value());
        base_urls[element.parent()] = element.attribute("source").value();
        const std::size_t count = std::exchange(is_morphed[base], true) ? 0 : positions_of(document, base).size();
        if (count == 0 || count > most_morphed_positions || std::string_view(visual_scene.name()) != "visual_scene") {
            context.drop("a morph that is its mesh's second, or has no mesh of at most 2^24 positions");
            continue;
        }
        DRFT_TRY(context.charge(count, 64, "its morph targets"));
        add_probe(base, count, probe_id(morphs.size()), visual_scene);
        morphs.push_back({element, base});
    }
    if (base_urls.empty()) return morphs;
    for (pugi::xml_node user : descendants(root, "")) {
        const bool is_skin = std::string_view(user.name()) == "skin";
        if (!is_skin && std::string_view(user.name()) != "instance_controller") continue;
        pugi::xml_attribute url = user.attribute(is_skin ? "source" : "url");
        const auto found = base_urls.find(document.find(url.value()));
        if (found == base_urls.end()) continue;
        url.set_value(found->second.c_str());
        if (!is_skin) user.set_name("instance_geometry");
    }
    return morphs;
}

Result<MorphedNodes> attach_morphs(ImportContext& context, const Document& document, std::span<const Morph> morphs) {
    Scene& scene = context.scene;
    MorphedNodes morphed;
    std::map<std::string, std::size_t> places;
    for (std::size_t i = 0; i < morphs.size(); ++i) places[probe_id(i)] = i;
    std::map<pugi::xml_node, std::pair<const Morph*, SceneMesh>> by_base;
    for (SceneNode& node : scene.nodes)
        if (const auto place = places.find(node.name); place != places.end() && node.mesh >= 0) {
            const Morph& morph = morphs[place->second];
            by_base[morph.base] = {&morph, std::exchange(scene.meshes[static_cast<std::size_t>(node.mesh)], {})};
        }
    // The probes' nodes come last, but for those that only aim a light, so nothing refers to a node that moves up.
    std::erase_if(scene.nodes,
                  [&](const SceneNode& node) { return places.contains(node.name) && !document.find(node.name); });

    for (std::uint32_t i = 0; !by_base.empty() && i < scene.nodes.size(); ++i) {
        if (scene.nodes[i].mesh < 0) continue;
        for (const pugi::xml_node instance : document.find(scene.nodes[i].name)) {
            pugi::xml_node shown = document.find(instance.attribute("url").value());
            if (const pugi::xml_node skin = shown.child("skin"))
                shown = document.find(skin.attribute("source").value());
            const auto found = by_base.find(shown);
            if (found == by_base.end()) continue;
            const Morph& morph = *found->second.first;
            DRFT_TRY_ASSIGN(const bool added, add_targets(context, document, morph, found->second.second,
                                                          scene.meshes[static_cast<std::size_t>(scene.nodes[i].mesh)]));
            const pugi::xml_node weights = document.input(morph.element.child("targets"), "MORPH_WEIGHT");
            if (added && weights) morphed.emplace(weights, i);
            if (!added) context.drop("a morph with no targets, or on a node that shows several meshes");
        }
    }
    return morphed;
}

} // namespace drft::import_detail::collada
