#include "base/internal/try.hpp"
#include "import/io/text.hpp"
#include "import/scene/finish.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace drft::import_detail {
namespace {

template <class T>
bool names_one_of(std::int32_t index, const std::vector<T>& list) {
    return index >= -1 && index < static_cast<std::int64_t>(list.size());
}

/// For lists of things that are made of floats alone.
template <class T>
bool all_finite(std::span<const T> items) {
    const Bytes bytes = std::as_bytes(items);
    std::uint32_t carried = 0;
    for (std::size_t at = 0; at < bytes.size(); at += 4) {
        std::uint32_t bits = 0;
        std::memcpy(&bits, bytes.data() + at, 4);
        carried |= (bits & 0x7F800000) + 0x00800000;
    }
    return carried >> 31 == 0;
}

template <class T>
bool all_finite(const std::vector<T>& items) {
    return all_finite(std::span<const T>(items));
}

bool are_finite(std::initializer_list<float> values) {
    return all_finite(std::span<const float>(values));
}

bool all_finite(const DMat4& matrix) {
    return std::ranges::all_of(matrix.m, [](double value) { return __builtin_isfinite(value); });
}

bool all_finite(const std::vector<DMat4>& matrices) {
    return std::ranges::all_of(matrices, [](const DMat4& matrix) { return all_finite(matrix); });
}

/// Gives how many it replaced.
template <class T>
std::uint64_t replace_non_finite(std::vector<T>& items, T stand_in) {
    if (all_finite(items)) return 0;
    std::uint64_t count = 0;
    for (T& item : items) {
        if (all_finite(std::span<const T>(&item, 1))) continue;
        item = stand_in;
        ++count;
    }
    return count;
}

Error fault(const char* kind, std::size_t index, const std::string& name, const char* what) {
    if (name.empty()) return {ErrorCode::malformed, "%s %zu %s", kind, index, what};
    return {ErrorCode::malformed, "%s %s %s", kind, Quoted(name).c_str(), what};
}

/// What is wrong with it, or null.
const char* fault_of(const ScenePrimitive& primitive, Topology topology, const Scene& scene) {
    const std::size_t count = primitive.positions.size();
    const auto fits = [&](const auto& attribute) { return attribute.empty() || attribute.size() == count; };
    if (!fits(primitive.normals) || !fits(primitive.tangents) || !fits(primitive.colors) ||
        !std::ranges::all_of(primitive.uv_sets, fits))
        return "has attributes of different lengths";
    if ((primitive.influences != 0 && primitive.influences != 4 && primitive.influences != 8) ||
        primitive.joints.size() != count * primitive.influences || primitive.weights.size() != primitive.joints.size())
        return "has joints or weights that do not match its vertices";
    for (const SceneMorphTarget& target : primitive.morph_targets)
        if (!fits(target.positions) || !fits(target.normals))
            return "has a morph target that does not match its vertices";
    if (!names_one_of(primitive.material, scene.materials)) return "names a material that is not there";
    for (const auto& [variant, material] : primitive.variants)
        if (variant >= scene.variants.size() || material >= scene.materials.size())
            return "names a variant or its material that is not there";
    if (primitive.indices.size() % corners_of(topology) != 0) return "has a partial triangle or segment";
    const auto limit = static_cast<std::uint32_t>(std::min<std::size_t>(count, UINT32_MAX));
    std::uint32_t beyond = 0;
    for (const std::uint32_t index : primitive.indices) beyond |= index >= limit;
    if (beyond != 0) return "has an index past its last vertex";
    if (!all_finite(primitive.positions))
        for (const std::uint32_t index : primitive.indices)
            if (!is_finite(primitive.positions[index])) return "has a position that is infinite or not a number";
    return nullptr;
}

std::uint64_t repair_attributes(ScenePrimitive& primitive) {
    // Any position that is still at fault belongs to no triangle.
    replace_non_finite(primitive.positions, primitive.positions[primitive.indices[0]]);
    std::uint64_t count =
        replace_non_finite(primitive.normals, {}) + replace_non_finite(primitive.tangents, {1, 0, 0, 1}) +
        replace_non_finite(primitive.colors, {1, 1, 1, 1}) + replace_non_finite(primitive.weights, 0.0F);
    for (std::vector<Vec2>& uvs : primitive.uv_sets) count += replace_non_finite(uvs, {});
    for (SceneMorphTarget& target : primitive.morph_targets)
        count += replace_non_finite(target.positions, {}) + replace_non_finite(target.normals, {});
    return count;
}

Status check_meshes(ImportContext& context) {
    Scene& scene = context.scene;
    std::atomic<std::uint64_t> repaired = 0;
    DRFT_TRY(for_each_item(context.tasks(), scene.meshes.size(), [&](std::size_t index, unsigned) -> Status {
        SceneMesh& mesh = scene.meshes[index];
        for (std::vector<ScenePrimitive>* list : {&mesh.primitives, &mesh.lines, &mesh.points})
            std::erase_if(*list, [](const ScenePrimitive& primitive) { return primitive.indices.empty(); });
        const char* what = nullptr;
        for_each_primitive(mesh, [&](ScenePrimitive& primitive, Topology topology) {
            if (what == nullptr) what = fault_of(primitive, topology, scene);
            if (what == nullptr) repaired += repair_attributes(primitive);
        });
        if (what != nullptr) return fault("mesh", index, mesh.name, what);
        repaired += replace_non_finite(mesh.morph_weights, 0.0F);
        return {};
    }));
    context.note(SceneNoteKind::warning, "a vertex attribute that is infinite or not a number was reset", repaired);
    return {};
}

/// How many joints a skin needs to move the mesh. A joint of no weight may hold any number, and becomes joint 0.
std::size_t joints_needed(SceneMesh& mesh) {
    std::size_t needed = 0;
    for_each_primitive(mesh, [&](ScenePrimitive& primitive, Topology) {
        for (std::size_t i = 0; i < primitive.joints.size(); ++i) {
            if (primitive.weights[i] == 0) primitive.joints[i] = 0;
            needed = std::max<std::size_t>(needed, primitive.joints[i] + 1U);
        }
    });
    return needed;
}

Status check_nodes(Scene& scene) {
    std::vector<std::size_t> needed;
    needed.reserve(scene.meshes.size());
    for (SceneMesh& mesh : scene.meshes) needed.push_back(joints_needed(mesh));
    for (std::size_t index = 0; index < scene.nodes.size(); ++index) {
        const SceneNode& node = scene.nodes[index];
        const auto refuse = [&](const char* what) { return fault("node", index, node.name, what); };
        if (node.parent < -1 || node.parent >= static_cast<std::int64_t>(index))
            return refuse("comes before its parent");
        if (!names_one_of(node.mesh, scene.meshes) || !names_one_of(node.skin, scene.skins) ||
            !names_one_of(node.light, scene.lights) || !names_one_of(node.camera, scene.cameras))
            return refuse("names a mesh, skin, light or camera that is not there");
        if (!is_finite(node.translation) || !is_finite(node.rotation) || !is_finite(node.scale) ||
            (node.matrix && !all_finite(*node.matrix)) || !all_finite(node.instances) ||
            !all_finite(node.morph_weights))
            return refuse("has a transform that is infinite or not a number");
        if (node.mesh >= 0 && node.skin >= 0 &&
            needed[static_cast<std::size_t>(node.mesh)] >
                scene.skins[static_cast<std::size_t>(node.skin)].joints.size())
            return refuse("has a mesh that uses more joints than its skin has");
    }
    for (std::size_t index = 0; index < scene.skins.size(); ++index) {
        const SceneSkin& skin = scene.skins[index];
        if (std::ranges::any_of(skin.joints, [&](std::uint32_t joint) { return joint >= scene.nodes.size(); }))
            return fault("skin", index, skin.name, "names a joint that is not there");
        if (skin.inverse_binds.size() != skin.joints.size() || !all_finite(skin.inverse_binds))
            return fault("skin", index, skin.name, "lacks a finite inverse bind matrix for some joint");
    }
    return {};
}

const char* fault_of(const SceneTrack& track, const Scene& scene) {
    if (track.node >= scene.nodes.size()) return "moves a node that is not there";
    if (track.property > SceneProperty::morph_weights || track.interpolation > SceneInterpolation::cubic)
        return "has a track of an unknown kind";
    if (!all_finite(track.times) || !all_finite(track.values)) return "has a key that is infinite or not a number";
    if (!std::ranges::is_sorted(track.times)) return "has keys whose times run backwards";
    const std::size_t runs = track.times.size() * (track.interpolation == SceneInterpolation::cubic ? 3 : 1);
    const std::size_t width = track.property == SceneProperty::morph_weights ? track.values.size() / runs
                              : track.property == SceneProperty::rotation    ? 4
                                                                             : 3;
    return track.values.size() == runs * width ? nullptr : "has a track whose values do not match its times";
}

Status check_clips(Scene& scene) {
    for (std::size_t index = 0; index < scene.clips.size(); ++index) {
        SceneClip& clip = scene.clips[index];
        std::erase_if(clip.tracks, [](const SceneTrack& track) { return track.times.empty(); });
        for (const SceneTrack& track : clip.tracks)
            if (const char* what = fault_of(track, scene)) return fault("clip", index, clip.name, what);
    }
    return {};
}

Status check_materials(Scene& scene) {
    for (std::size_t index = 0; index < scene.materials.size(); ++index) {
        SceneMaterial& material = scene.materials[index];
        const Vec4 color = material.base_color;
        bool known = true;
        bool finite = is_finite(material.emissive) && is_finite(material.transmission_color) &&
                      all_finite(std::span<const PbrExtensions>(&material.extensions, 1)) &&
                      are_finite({color.x, color.y, color.z, color.w, material.metallic, material.roughness,
                                  material.specular.value_or(0), material.normal_scale, material.occlusion_strength,
                                  material.alpha_cutoff, material.transmission, material.diffuse_transmission});
        for_each_map(material, [&](const SceneTexture& map) {
            known = known && names_one_of(map.image, scene.images) && map.channel < 4;
            finite = finite && are_finite({map.offset.x, map.offset.y, map.rotation, map.scale.x, map.scale.y}) &&
                     all_finite(std::span<const Vec4>(std::array{map.gain, map.bias}));
        });
        if (!known) return fault("material", index, material.name, "names an image that is not there");
        if (!finite) return fault("material", index, material.name, "has a value that is infinite or not a number");
    }
    return {};
}

void repair_names(Scene& scene) {
    const auto repair = [](auto& list) {
        for (auto& item : list) item.name = repair_utf8(item.name);
    };
    repair(scene.nodes);
    repair(scene.meshes);
    repair(scene.materials);
    repair(scene.images);
    repair(scene.skins);
    repair(scene.clips);
    repair(scene.lights);
    repair(scene.cameras);
    for (SceneMesh& mesh : scene.meshes)
        for_each_primitive(mesh, [&](ScenePrimitive& primitive, Topology) { repair(primitive.morph_targets); });
    for (std::string& variant : scene.variants) variant = repair_utf8(variant);
    scene.name = repair_utf8(scene.name);
}

Status check_not_empty(const Scene& scene) {
    const auto draws = [&](const SceneNode& node) {
        if (node.mesh < 0) return false;
        const SceneMesh& mesh = scene.meshes[static_cast<std::size_t>(node.mesh)];
        return !mesh.primitives.empty() || !mesh.lines.empty() || !mesh.points.empty();
    };
    if (!scene.splats.empty() || !scene.physics.colliders.empty() || std::ranges::any_of(scene.nodes, draws)) return {};
    if (scene.meshes.empty() && !scene.clips.empty() &&
        std::ranges::count(scene.notes, SceneNoteKind::dropped, &SceneNote::kind) == 0)
        return Error(ErrorCode::unsupported, "it holds animation but no triangles; export it with its mesh or skin");
    for (const SceneNoteKind kind : {SceneNoteKind::dropped, SceneNoteKind::warning})
        for (const SceneNote& note : scene.notes)
            if (note.kind == kind)
                return Error(ErrorCode::unsupported, "it holds no triangles (%s)", note.text.c_str());
    return Error(ErrorCode::unsupported, "it holds no triangles");
}

} // namespace

Status check_scene(ImportContext& context) {
    Scene& scene = context.scene;
    repair_names(scene);
    DRFT_TRY(check_materials(scene));
    DRFT_TRY(check_meshes(context));
    DRFT_TRY(check_nodes(scene));
    DRFT_TRY(check_clips(scene));
    if (!(scene.metres_per_unit > 1e-30 && scene.metres_per_unit < 1e30) || scene.source_up > UpAxis::minus_x)
        return Error(ErrorCode::malformed, "the units or axes that it declares make no sense");
    return check_not_empty(scene);
}

} // namespace drft::import_detail
