#include "bake/export/restoring.hpp"
#include "bake/json_writer.hpp"
#include "bake/part.hpp"
#include "base/internal/try.hpp"
#include "image/internal/codecs.hpp"
#include "import/internal/gltf_accessor.hpp"

#include <algorithm>
#include <array>

namespace drft::bake_detail {
namespace {

using import_detail::gltf::Component;

enum class Target : std::uint16_t { none = 0, vertices = 34962, indices = 34963 };

JsonValue text_if_any(const std::string& text) {
    return only_if(!text.empty(), text);
}

JsonValue index_if_any(std::int32_t index) {
    return only_if(index >= 0, index);
}

JsonValue object_if_any(JsonValue::Members members) {
    const JsonValue object = JsonValue::object(members);
    return only_if(object.text() != "{}", object);
}

template <class Item, class Describe>
JsonValue list_of(const std::vector<Item>& items, const Describe& describe) {
    std::vector<JsonValue> described;
    described.reserve(items.size());
    for (const Item& item : items) described.push_back(describe(item));
    return JsonValue::list(described);
}

JsonValue describe_camera(const SceneCamera& camera) {
    const bool flat = camera.orthographic;
    const char* kind = flat ? "orthographic" : "perspective";
    const JsonValue lens = JsonValue::object({{"yfov", only_if(!flat, camera.vertical_fov)},
                                              {"aspectRatio", only_if(!flat && camera.aspect > 0, camera.aspect)},
                                              {"xmag", only_if(flat, camera.half_size.x)},
                                              {"ymag", only_if(flat, camera.half_size.y)},
                                              {"znear", camera.near_plane},
                                              {"zfar", only_if(camera.far_plane > 0, camera.far_plane)}});
    return JsonValue::object({{"name", text_if_any(camera.name)}, {"type", kind}, {kind, lens}});
}

JsonValue describe_light(const SceneLight& light) {
    const bool spot = light.kind == SceneLightKind::spot, sun = light.kind == SceneLightKind::directional;
    return JsonValue::object({{"name", text_if_any(light.name)},
                              {"type", spot  ? "spot"
                                       : sun ? "directional"
                                             : "point"},
                              {"color", light.color},
                              {"intensity", light.intensity},
                              {"range", only_if(!sun && light.range > 0, light.range)},
                              {"spot", only_if(spot, JsonValue::object({{"innerConeAngle", light.inner_cone},
                                                                        {"outerConeAngle", light.outer_cone}}))}});
}

/// Borrows the scene's arrays until `write`.
class GlbWriter {
public:
    explicit GlbWriter(const Scene& scene)
        : scene_(scene), texture_places_(scene.images.size(), -1), skin_places_(scene.skins.size(), -1) {}

    Result<std::uint64_t> write(ByteSink& sink) {
        std::string json = describe_file().text();
        json.resize((json.size() + 3) / 4 * 4, ' ');
        const std::uint64_t total = 28 + json.size() + binary_size_;
        if (total > UINT32_MAX) return Error(ErrorCode::limit_exceeded, "it would make a GLB of more than 4 GiB");
        const auto words = [&](auto... values) {
            const std::array packed = {static_cast<std::uint32_t>(values)...};
            return sink.write(std::as_bytes(std::span(packed)));
        };
        DRFT_TRY(words(FourCc("glTF").value(), 2, total, json.size(), FourCc("JSON").value()));
        DRFT_TRY(sink.write(std::as_bytes(std::span(json))));
        DRFT_TRY(words(binary_size_, FourCc("BIN\0").value()));
        for (const Bytes piece : pieces_) {
            static constexpr std::byte zeros[3] = {};
            DRFT_TRY(sink.write(piece));
            DRFT_TRY(sink.write({zeros, (4 - piece.size() % 4) % 4}));
        }
        return total;
    }

private:
    std::size_t add_view(Bytes bytes, Target target) {
        views_.push_back(JsonValue::object({{"buffer", 0},
                                            {"byteOffset", binary_size_},
                                            {"byteLength", bytes.size()},
                                            {"target", only_if(target != Target::none, static_cast<int>(target))}}));
        pieces_.push_back(bytes);
        binary_size_ += (bytes.size() + 3) / 4 * 4;
        return views_.size() - 1;
    }

    template <class Number>
    JsonValue add_accessor(std::span<const Number> numbers, std::size_t width, Target target, bool bounded = false) {
        if (numbers.empty()) return {};
        std::vector<JsonValue> lowest, highest;
        for (std::size_t i = 0; i < width && bounded; ++i) {
            Number low = numbers[i], high = low;
            for (std::size_t at = i; at < numbers.size(); at += width) {
                low = std::min(low, numbers[at]);
                high = std::max(high, numbers[at]);
            }
            lowest.emplace_back(low);
            highest.emplace_back(high);
        }
        const Component component = std::is_same_v<Number, float> ? Component::f32
                                    : sizeof(Number) == 2         ? Component::u16
                                                                  : Component::u32;
        accessors_.push_back(JsonValue::object({{"bufferView", add_view(std::as_bytes(numbers), target)},
                                                {"componentType", static_cast<int>(component)},
                                                {"count", numbers.size() / width},
                                                {"type", width == 1    ? "SCALAR"
                                                         : width == 16 ? "MAT4"
                                                                       : "VEC" + std::to_string(width)},
                                                {"min", JsonValue::list(lowest)},
                                                {"max", JsonValue::list(highest)}}));
        return accessors_.size() - 1;
    }

    template <class Element>
    JsonValue add_attribute(const std::vector<Element>& array, bool bounded = false) {
        return add_accessor(floats_of(array), sizeof(Element) / sizeof(float[1]), Target::vertices, bounded);
    }

    template <class Number>
    std::span<const Number> keep(std::vector<Number> numbers) {
        const Bytes bytes = kept_.emplace_back(import_detail::share(std::move(numbers))).bytes;
        return {reinterpret_cast<const Number*>(bytes.data()), bytes.size() / sizeof(Number)};
    }

    /// The first or second four of each vertex's influences.
    template <class Number>
    JsonValue add_influences(const std::vector<Number>& all, std::size_t per_vertex, std::size_t set) {
        std::vector<Number> chosen;
        for (std::size_t i = 0; i < all.size(); ++i)
            if (i % per_vertex / 4 == set) chosen.push_back(all[i]);
        return add_accessor(keep(std::move(chosen)), 4, Target::vertices);
    }

    JsonValue extension(const char* name, const JsonValue& contents) {
        if (contents) extensions_.insert(name);
        return contents;
    }

    JsonValue use_texture(const SceneTexture& map, const JsonValue& strength = {}) {
        if (map.image < 0) return {};
        std::int32_t& place = texture_places_[static_cast<std::size_t>(map.image)];
        if (place < 0) {
            place = static_cast<std::int32_t>(images_.size());
            const SceneImage& image = scene_.images[static_cast<std::size_t>(map.image)];
            const std::optional<image::FileKind> kind = image::identify(image.data.bytes);
            const bool webp = kind == image::FileKind::webp;
            images_.push_back(JsonValue::object({{"name", text_if_any(image.name)},
                                                 {"bufferView", add_view(image.data.bytes, Target::none)},
                                                 {"mimeType", webp                           ? "image/webp"
                                                              : kind == image::FileKind::png ? "image/png"
                                                                                             : "image/jpeg"}}));
            const JsonValue source = JsonValue::object({{"source", place}});
            textures_.push_back(
                webp ? JsonValue::object(
                           {{"extensions", JsonValue::object({{webp_extension, extension(webp_extension, source)}})}})
                     : source);
        }
        return JsonValue::object({{"index", place}, {"strength", strength}});
    }

    JsonValue describe_material_extensions(const SceneMaterial& material, float strength) {
        const auto member = [&](const char* name, bool present, JsonValue::Members contents) {
            return std::pair<std::string_view, JsonValue>(
                name, extension(name, only_if(present, JsonValue::object(contents))));
        };
        const bool glass = material.transmission > 0;
        return object_if_any(
            {member("KHR_materials_emissive_strength", strength > 1, {{"emissiveStrength", strength}}),
             member("KHR_materials_transmission", glass, {{"transmissionFactor", material.transmission}}),
             member("KHR_materials_volume", glass && material.transmission_color != Vec3{1, 1, 1},
                    {{"attenuationColor", material.transmission_color}})});
    }

    JsonValue use_material(const SceneMaterial& material) {
        const Vec4 color = material.base_color;
        const float strength = std::max(max_component(material.emissive), 1.0F);
        const bool masked = material.alpha == SceneAlpha::mask;
        const JsonValue json = JsonValue::object(
            {{"name", text_if_any(material.name)},
             {"pbrMetallicRoughness",
              JsonValue::object({{"baseColorFactor", JsonValue::list({color.x, color.y, color.z, color.w})},
                                 {"baseColorTexture", use_texture(material.base_color_map)},
                                 {"metallicFactor", material.metallic},
                                 {"roughnessFactor", material.roughness},
                                 {"metallicRoughnessTexture", use_texture(material.roughness_map)}})},
             {"normalTexture", use_texture(material.normal_map)},
             {"occlusionTexture", use_texture(material.occlusion_map, material.occlusion_strength)},
             {"emissiveTexture", use_texture(material.emissive_map)},
             {"emissiveFactor", only_if(material.emissive != Vec3(), material.emissive / strength)},
             {"alphaMode", only_if(material.alpha != SceneAlpha::opaque, masked ? "MASK" : "BLEND")},
             {"alphaCutoff", only_if(masked, material.alpha_cutoff)},
             {"doubleSided", only_if(material.double_sided, true)},
             {"extensions", describe_material_extensions(material, strength)},
             {"extras", object_if_any({{"substance", text_if_any(material.substance)}})}});
        const auto [entry, is_new] = material_places_.emplace(json.text(), materials_.size());
        if (is_new) materials_.push_back(json);
        return entry->second;
    }

    JsonValue describe_primitive(const ScenePrimitive& primitive) {
        const std::size_t influences = primitive.influences;
        const JsonValue attributes = JsonValue::object(
            {{"POSITION", add_attribute(primitive.positions, true)},
             {"NORMAL", add_attribute(primitive.normals)},
             {"TANGENT", add_attribute(primitive.tangents)},
             {"TEXCOORD_0", primitive.uv_sets.empty() ? JsonValue() : add_attribute(primitive.uv_sets[0])},
             {"COLOR_0", add_attribute(primitive.colors)},
             {"JOINTS_0", add_influences(primitive.joints, influences, 0)},
             {"WEIGHTS_0", add_influences(primitive.weights, influences, 0)},
             {"JOINTS_1", add_influences(primitive.joints, influences, 1)},
             {"WEIGHTS_1", add_influences(primitive.weights, influences, 1)}});
        const std::vector<std::uint32_t>& indices = primitive.indices;
        return JsonValue::object(
            {{"attributes", attributes},
             {"indices",
              primitive.positions.size() <= UINT16_MAX
                  ? add_accessor(keep(std::vector<std::uint16_t>(indices.begin(), indices.end())), 1, Target::indices)
                  : add_accessor(std::span(indices), 1, Target::indices)},
             {"material", use_material(scene_.materials[static_cast<std::size_t>(primitive.material)])},
             {"targets", list_of(primitive.morph_targets, [&](const SceneMorphTarget& target) {
                  return JsonValue::object({{"POSITION", add_attribute(target.positions, true)}});
              })}});
    }

    JsonValue describe_mesh(const SceneMesh& mesh) {
        const JsonValue names = list_of(mesh.primitives[0].morph_targets,
                                        [](const SceneMorphTarget& target) { return JsonValue(target.name); });
        return JsonValue::object(
            {{"primitives",
              list_of(mesh.primitives, [&](const ScenePrimitive& primitive) { return describe_primitive(primitive); })},
             {"extras", object_if_any({{"targetNames", names}})}});
    }

    JsonValue use_skin(std::int32_t index) {
        if (index < 0) return {};
        std::int32_t& place = skin_places_[static_cast<std::size_t>(index)];
        if (place >= 0) return place;
        const SceneSkin& skin = scene_.skins[static_cast<std::size_t>(index)];
        std::vector<float> binds;
        for (const DMat4& bind : skin.inverse_binds)
            for (const double number : bind.m) binds.push_back(static_cast<float>(number));
        place = import_detail::append(
            skins_,
            JsonValue::object({{"joints", JsonValue::list({skin.joints.begin(), skin.joints.end()})},
                               {"inverseBindMatrices", add_accessor(keep(std::move(binds)), 16, Target::none)}}));
        return place;
    }

    JsonValue describe_clip(const SceneClip& clip) {
        constexpr const char* paths[] = {"translation", "rotation", "scale", "weights"};
        constexpr const char* curves[] = {"STEP", "LINEAR", "CUBICSPLINE"};
        constexpr std::size_t widths[] = {3, 4, 3, 1};
        std::vector<JsonValue> channels, samplers;
        for (const SceneTrack& track : clip.tracks) {
            const auto property = static_cast<std::size_t>(track.property);
            channels.push_back(
                JsonValue::object({{"sampler", samplers.size()},
                                   {"target", JsonValue::object({{"node", track.node}, {"path", paths[property]}})}}));
            samplers.push_back(
                JsonValue::object({{"input", add_accessor(std::span(track.times), 1, Target::none, true)},
                                   {"output", add_accessor(std::span(track.values), widths[property], Target::none)},
                                   {"interpolation", curves[static_cast<std::size_t>(track.interpolation)]}}));
        }
        return JsonValue::object({{"name", text_if_any(clip.name)},
                                  {"channels", JsonValue::list(channels)},
                                  {"samplers", JsonValue::list(samplers)}});
    }

    JsonValue describe_node(const SceneNode& node, const std::vector<JsonValue>& children) {
        const DQuat turn = node.rotation;
        const JsonValue light = extension(lights_extension, object_if_any({{"light", index_if_any(node.light)}}));
        return JsonValue::object(
            {{"name", text_if_any(node.name)},
             {"children", JsonValue::list(children)},
             {"translation", only_if(node.translation != DVec3(), node.translation)},
             {"rotation", only_if(turn != DQuat(), JsonValue::list({turn.x, turn.y, turn.z, turn.w}))},
             {"scale", only_if(node.scale != DVec3{1, 1, 1}, node.scale)},
             {"mesh", index_if_any(node.mesh)},
             {"skin", use_skin(node.skin)},
             {"camera", index_if_any(node.camera)},
             {"extensions", object_if_any({{lights_extension, light}})},
             {"extras", JsonValue::verbatim(node.extras)}});
    }

    /// Gives the roots.
    std::vector<JsonValue> describe_nodes(std::vector<JsonValue>& nodes) {
        const std::size_t count = scene_.nodes.size();
        std::vector<std::vector<JsonValue>> children(count + 1);
        for (std::size_t i = 0; i < count; ++i)
            children[scene_.nodes[i].parent < 0 ? count : static_cast<std::size_t>(scene_.nodes[i].parent)]
                .emplace_back(i);
        for (std::size_t i = 0; i < count; ++i) nodes.push_back(describe_node(scene_.nodes[i], children[i]));
        // A skin's joints must have a common root.
        if (scene_.root_transform == DMat4() && (skins_.empty() || children[count].size() == 1)) return children[count];
        SceneNode root = {.name = scene_.name};
        set_local_transform(root, scene_.root_transform);
        nodes.push_back(describe_node(root, children[count]));
        return {count};
    }

    JsonValue describe_file() {
        std::vector<JsonValue> nodes;
        const std::vector<JsonValue> roots = describe_nodes(nodes);
        const JsonValue meshes = list_of(scene_.meshes, [&](const SceneMesh& mesh) { return describe_mesh(mesh); });
        const JsonValue clips = list_of(scene_.clips, [&](const SceneClip& clip) { return describe_clip(clip); });
        return JsonValue::object(
            {{"asset", JsonValue::object({{"version", "2.0"}, {"generator", "drft export"}})},
             {"extensionsUsed", JsonValue::list({extensions_.begin(), extensions_.end()})},
             {"extensionsRequired", only_if(extensions_.contains(webp_extension), JsonValue::list({webp_extension}))},
             {"extensions",
              object_if_any({{lights_extension, object_if_any({{"lights", list_of(scene_.lights, describe_light)}})}})},
             {"scene", 0},
             {"scenes", JsonValue::list({JsonValue::object(
                            {{"name", text_if_any(scene_.name)}, {"nodes", JsonValue::list(roots)}})})},
             {"nodes", JsonValue::list(nodes)},
             {"meshes", meshes},
             {"materials", JsonValue::list(materials_)},
             {"textures", JsonValue::list(textures_)},
             {"images", JsonValue::list(images_)},
             {"skins", JsonValue::list(skins_)},
             {"animations", clips},
             {"cameras", list_of(scene_.cameras, describe_camera)},
             {"accessors", JsonValue::list(accessors_)},
             {"bufferViews", JsonValue::list(views_)},
             {"buffers", JsonValue::list({JsonValue::object({{"byteLength", binary_size_}})})}});
    }

    static constexpr const char* webp_extension = "EXT_texture_webp";
    static constexpr const char* lights_extension = "KHR_lights_punctual";

    const Scene& scene_;
    std::vector<JsonValue> views_, accessors_, images_, textures_, materials_, skins_;
    std::vector<std::int32_t> texture_places_, skin_places_;
    std::map<std::string, std::size_t> material_places_;
    std::set<std::string> extensions_;
    std::vector<Bytes> pieces_;
    std::vector<SharedBytes> kept_;
    std::uint64_t binary_size_ = 0;
};

} // namespace

Result<std::uint64_t> write_glb(const Scene& scene, ByteSink& sink) {
    return GlbWriter(scene).write(sink);
}

} // namespace drft::bake_detail
