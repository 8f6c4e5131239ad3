#include "bake/export/glb_writer.hpp"

#include <drft/format/four_cc.hpp>

#include "bake/export/gltf_members.hpp"
#include "bake/export/physics_json.hpp"
#include "bake/mesh/mesh_data.hpp"
#include "base/internal/try.hpp"
#include "format/internal/json.hpp"
#include "format/internal/pbr_names.hpp"
#include "image/internal/codecs.hpp"
#include "import/internal/gltf_accessor.hpp"
#include "import/internal/reader.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace drft::bake_detail {
namespace {

using format_detail::JsonStyle;
using import_detail::gltf::Component;

constexpr const char* webp_extension = "EXT_texture_webp";
constexpr const char* ktx2_extension = "KHR_texture_basisu";
constexpr const char* lights_extension = "KHR_lights_punctual";
constexpr const char* variants_extension = "KHR_materials_variants";

enum class BufferTarget : std::uint16_t { none = 0, vertices = 34962, indices = 34963 };

/// One of glTF's top-level arrays, which grows while others are being written.
struct GltfArray {
    JsonWriter json{nullptr, JsonStyle::native};
    std::int32_t count = 0;

    /// Returns the new object's index.
    std::int32_t add(JsonWriter::Contents members) {
        json.object(members);
        return count++;
    }

    /// Objects with the same text are one. `known` has those so far.
    std::int32_t add_once(std::map<std::string, std::int32_t>& known, FunctionRef<void(JsonWriter&)> put_members) {
        JsonWriter object(nullptr, JsonStyle::native);
        object.object([&] { put_members(object); });
        const auto [entry, is_new] = known.emplace(object.text(), count);
        if (is_new) {
            json.value(object);
            ++count;
        }
        return entry->second;
    }
};

void put_text_if_any(JsonWriter& json, const char* key, const std::string& text) {
    if (!text.empty()) json.member(key, text);
}

/// Returns whether there were any.
bool put_extras_if_any(JsonWriter& json, const std::string& extras) {
    if (extras.empty()) return false;
    json.key("extras");
    json.put_raw(extras);
    return true;
}

void put_camera(JsonWriter& json, const SceneCamera& camera) {
    const char* kind = camera.orthographic ? "orthographic" : "perspective";
    put_text_if_any(json, "name", camera.name);
    json.member("type", kind);
    json.object(kind, [&] {
        if (camera.orthographic) {
            json.member("xmag", camera.half_size.x);
            json.member("ymag", camera.half_size.y);
        } else {
            json.member("yfov", camera.vertical_fov);
            if (camera.aspect > 0) json.member("aspectRatio", camera.aspect);
        }
        json.member("znear", camera.near_plane);
        if (camera.far_plane > 0) json.member("zfar", camera.far_plane);
    });
}

void put_light(JsonWriter& json, const SceneLight& light) {
    const bool spot = light.kind == SceneLightKind::spot, directional = light.kind == SceneLightKind::directional;
    put_text_if_any(json, "name", light.name);
    json.member("type", spot ? "spot" : directional ? "directional" : "point");
    json.member("color", light.color);
    json.member("intensity", light.intensity);
    if (!directional && light.range > 0) json.member("range", light.range);
    if (!spot) return;
    json.object("spot", [&] {
        json.member("innerConeAngle", light.inner_cone);
        json.member("outerConeAngle", light.outer_cone);
    });
}

/// Borrows the scene's arrays until `write`. Accessors, materials, textures and skins are numbered by first use.
class GlbWriter {
public:
    explicit GlbWriter(const Scene& scene)
        : scene_(scene), physics_(scene.physics, scene.nodes.size()), image_indices_(scene.images.size(), -1),
          skin_indices_(scene.skins.size(), -1) {}

    Result<std::uint64_t> write(ByteSink& sink) {
        if (!scene_.variants.empty()) extensions_.insert(variants_extension);
        const std::vector<std::size_t> roots = add_nodes();
        for (const SceneMesh& mesh : scene_.meshes) meshes_.add([&] { put_mesh(meshes_.json, mesh); });
        for (const SceneClip& clip : scene_.clips) animations_.add([&] { put_clip(animations_.json, clip); });
        JsonWriter json(nullptr, JsonStyle::native);
        json.object([&] { put_document(json, roots); });
        json.put_raw(std::string_view("   ", (4 - json.text().size() % 4) % 4));
        DRFT_TRY(json.status());

        const std::string_view text = json.text();
        const std::uint64_t total = 28 + text.size() + binary_size_;
        if (total > UINT32_MAX) return Error(ErrorCode::limit_exceeded, "it would make a GLB of more than 4 GiB");
        const auto words = [&](auto... values) {
            const std::array packed = {static_cast<std::uint32_t>(values)...};
            return sink.write(std::as_bytes(std::span(packed)));
        };
        DRFT_TRY(words(FourCc("glTF").value(), 2, total, text.size(), FourCc("JSON").value()));
        DRFT_TRY(sink.write(std::as_bytes(std::span(text))));
        DRFT_TRY(words(binary_size_, FourCc("BIN\0").value()));
        for (const Bytes bytes : view_bytes_) {
            static constexpr std::byte zeros[3] = {};
            DRFT_TRY(sink.write(bytes));
            DRFT_TRY(sink.write({zeros, (4 - bytes.size() % 4) % 4}));
        }
        return total;
    }

private:
    std::int32_t add_view(Bytes bytes, BufferTarget target) {
        const std::uint64_t offset = binary_size_;
        view_bytes_.push_back(bytes);
        binary_size_ += (bytes.size() + 3) / 4 * 4;
        return views_.add([&, &json = views_.json] {
            json.member("buffer", 0);
            json.member("byteOffset", offset);
            json.member("byteLength", bytes.size());
            if (target != BufferTarget::none) json.member("target", static_cast<int>(target));
        });
    }

    /// -1 if there are no numbers.
    template <class Number>
    std::int32_t add_accessor(std::span<const Number> numbers, std::size_t width, BufferTarget target,
                              bool bounded = false) {
        if (numbers.empty()) return -1;
        std::vector<Number> lowest, highest;
        for (std::size_t i = 0; i < width && bounded; ++i) {
            Number low = numbers[i], high = low;
            for (std::size_t at = i; at < numbers.size(); at += width) {
                low = std::min(low, numbers[at]);
                high = std::max(high, numbers[at]);
            }
            lowest.push_back(low);
            highest.push_back(high);
        }
        const Component component = std::is_same_v<Number, float> ? Component::f32
                                    : sizeof(Number) == 2         ? Component::u16
                                                                  : Component::u32;
        return accessors_.add([&, &json = accessors_.json] {
            json.member("bufferView", add_view(std::as_bytes(numbers), target));
            json.member("componentType", static_cast<int>(component));
            json.member("count", numbers.size() / width);
            json.member("type", width == 1 ? "SCALAR" : width == 16 ? "MAT4" : "VEC" + std::to_string(width));
            put_values_if_any(json, "min", lowest);
            put_values_if_any(json, "max", highest);
        });
    }

    template <class Element>
    std::int32_t add_attribute(const std::vector<Element>& array, bool bounded = false) {
        return add_accessor(floats_of(array), sizeof(Element) / sizeof(float[1]), BufferTarget::vertices, bounded);
    }

    template <class Number>
    std::span<const Number> keep(std::vector<Number> numbers) {
        const Bytes bytes = kept_.emplace_back(import_detail::share(std::move(numbers))).bytes;
        return {reinterpret_cast<const Number*>(bytes.data()), bytes.size() / sizeof(Number)};
    }

    /// The first or second four of each vertex's influences.
    template <class Number>
    std::int32_t add_influences(const std::vector<Number>& all, std::size_t per_vertex, std::size_t set) {
        std::vector<Number> chosen;
        for (std::size_t i = 0; i < all.size(); ++i)
            if (i % per_vertex / 4 == set) chosen.push_back(all[i]);
        return add_accessor(keep(std::move(chosen)), 4, BufferTarget::vertices);
    }

    /// Within an "extensions" object.
    template <class Value>
    void put_extension(JsonWriter& json, const char* name, const char* key, const Value& value) {
        extensions_.insert(name);
        json.object(name, [&] { json.member(key, value); });
    }

    std::int32_t add_sampler(const SceneTexture& map) {
        // OpenGL's numbers, as glTF has them.
        static constexpr int wraps[] = {10497, 33071, 33648}, first_minifiers[] = {9986, 9984, 9728};
        return samplers_.add_once(sampler_indices_, [&](JsonWriter& json) {
            json.member("magFilter", map.magnify == MapFilter::linear ? 9729 : 9728);
            json.member("minFilter",
                        first_minifiers[static_cast<std::size_t>(map.mip)] + (map.minify == MapFilter::linear ? 1 : 0));
            json.member("wrapS", wraps[static_cast<std::size_t>(map.wrap_u)]);
            json.member("wrapT", wraps[static_cast<std::size_t>(map.wrap_v)]);
        });
    }

    std::int32_t add_texture(const SceneTexture& map) {
        const SceneImage& image = scene_.images[static_cast<std::size_t>(map.image)];
        const std::optional<image::FileKind> kind = image::identify(image.data.bytes);
        const bool webp = kind == image::FileKind::webp, ktx2 = !kind;
        std::int32_t& source = image_indices_[static_cast<std::size_t>(map.image)];
        if (source < 0)
            source = images_.add([&, &json = images_.json] {
                put_text_if_any(json, "name", image.name);
                json.member("bufferView", add_view(image.data.bytes, BufferTarget::none));
                json.member("mimeType", ktx2                           ? "image/ktx2"
                                        : webp                         ? "image/webp"
                                        : kind == image::FileKind::png ? "image/png"
                                                                       : "image/jpeg");
            });
        return textures_.add_once(texture_indices_, [&](JsonWriter& json) {
            json.member("sampler", add_sampler(map));
            if (!webp && !ktx2) return json.member("source", source);
            json.object("extensions",
                        [&] { put_extension(json, webp ? webp_extension : ktx2_extension, "source", source); });
        });
    }

    /// `factor` is a normal map's scale, or an occlusion map's strength.
    void put_texture(JsonWriter& json, MapSlot slot, const SceneTexture& map, float factor = 1) {
        if (map.image < 0) return;
        const auto put_pair = [&](const char* key, Vec2 pair) {
            put_values_if_any(json, key, std::array{pair.x, pair.y});
        };
        json.object(format_detail::name_of(slot).key, [&] {
            json.member("index", add_texture(map));
            if (map.uv_set != 0) json.member("texCoord", map.uv_set);
            if (factor != 1) json.member(slot == MapSlot::occlusion ? "strength" : "scale", factor);
            put_extensions(json, {"KHR_texture_transform"}, [&](std::string_view) {
                if (map.offset != Vec2()) put_pair("offset", map.offset);
                if (map.rotation != 0) json.member("rotation", map.rotation);
                if (map.scale != Vec2{1, 1}) put_pair("scale", map.scale);
            });
        });
    }

    /// An "extensions" object, with each of those for which `put_members` writes anything.
    void put_extensions(JsonWriter& json, std::initializer_list<std::string_view> names,
                        FunctionRef<void(std::string_view)> put_members) {
        json.object_if_any("extensions", [&] {
            for (const std::string_view name : names) {
                const std::size_t before = json.text().size();
                json.object_if_any(name, [&] { put_members(name); });
                if (json.text().size() != before) extensions_.emplace(name);
            }
        });
    }

    /// Those members that are not at their defaults.
    void put_material_extension(JsonWriter& json, std::string_view name, const SceneMaterial& material) {
        const float strength = max_component(material.emissive);
        if (name == "KHR_materials_emissive_strength" && strength > 1) json.member("emissiveStrength", strength);
        if (name == "KHR_materials_transmission" && material.transmission > 0)
            json.member("transmissionFactor", material.transmission);
        if (name == "KHR_materials_diffuse_transmission" && material.diffuse_transmission > 0)
            json.member("diffuseTransmissionFactor", material.diffuse_transmission);
        const auto put_factors = [&](const auto& factors) {
            for (const auto& factor : factors)
                if (name == factor.extension && material.extensions.*factor.member != PbrExtensions().*factor.member)
                    json.member(factor.key, material.extensions.*factor.member);
        };
        put_factors(format_detail::pbr_numbers);
        put_factors(format_detail::pbr_colors);
        for (const auto& [slot, map] : material.extension_maps)
            if (name == format_detail::name_of(slot).extension)
                put_texture(json, slot, map,
                            slot == MapSlot::clearcoat_normal ? material.extensions.clearcoat_normal_scale : 1);
    }

    void put_material(JsonWriter& json, const SceneMaterial& material) {
        const bool masked = material.alpha == SceneAlpha::mask;
        put_text_if_any(json, "name", material.name);
        json.object("pbrMetallicRoughness", [&] {
            json.member("baseColorFactor", material.base_color);
            put_texture(json, MapSlot::base_color, material.base_color_map);
            json.member("metallicFactor", material.metallic);
            json.member("roughnessFactor", material.roughness);
            put_texture(json, MapSlot::metallic_roughness, material.roughness_map);
        });
        put_texture(json, MapSlot::normal, material.normal_map, material.normal_scale);
        put_texture(json, MapSlot::occlusion, material.occlusion_map, material.occlusion_strength);
        put_texture(json, MapSlot::emissive, material.emissive_map);
        if (material.emissive != Vec3())
            json.member("emissiveFactor", material.emissive / std::max(max_component(material.emissive), 1.0F));
        if (material.alpha != SceneAlpha::opaque) json.member("alphaMode", masked ? "MASK" : "BLEND");
        if (masked) json.member("alphaCutoff", material.alpha_cutoff);
        if (material.double_sided) json.member("doubleSided", true);
        if (material.unlit) {
            // No other may go with it, since none would show.
            json.object("extensions", [&] { json.object(*extensions_.emplace("KHR_materials_unlit").first, [] {}); });
        } else {
            put_extensions(json,
                           {"KHR_materials_anisotropy", "KHR_materials_clearcoat", "KHR_materials_diffuse_transmission",
                            "KHR_materials_dispersion", "KHR_materials_emissive_strength", "KHR_materials_ior",
                            "KHR_materials_iridescence", "KHR_materials_sheen", "KHR_materials_specular",
                            "KHR_materials_transmission", "KHR_materials_volume"},
                           [&](std::string_view name) { put_material_extension(json, name, material); });
        }
        if (put_extras_if_any(json, material.extras)) return;
        json.object_if_any("extras", [&] { put_text_if_any(json, "substance", material.substance); });
    }

    std::int32_t add_material(std::size_t number) {
        return materials_.add_once(material_indices_,
                                   [&](JsonWriter& json) { put_material(json, scene_.materials[number]); });
    }

    void put_mappings(JsonWriter& json, const std::vector<VariantMaterial>& choices) {
        put_objects_if_any(json, "mappings", choices, [&](JsonWriter& out, const VariantMaterial& choice) {
            out.member("material", add_material(choice.material));
            put_values_if_any(out, "variants", std::array{choice.variant});
        });
    }

    void put_primitive(JsonWriter& json, const ScenePrimitive& primitive, Topology topology) {
        json.object("attributes", [&] {
            put_index_if_any(json, "POSITION", add_attribute(primitive.positions, true));
            put_index_if_any(json, "NORMAL", add_attribute(primitive.normals));
            put_index_if_any(json, "TANGENT", add_attribute(primitive.tangents));
            if (!primitive.uv_sets.empty()) put_index_if_any(json, "TEXCOORD_0", add_attribute(primitive.uv_sets[0]));
            if (primitive.uv_sets.size() > 1) put_index_if_any(json, "TEXCOORD_1", add_attribute(primitive.uv_sets[1]));
            put_index_if_any(json, "COLOR_0", add_attribute(primitive.colors));
            put_index_if_any(json, "JOINTS_0", add_influences(primitive.joints, primitive.influences, 0));
            put_index_if_any(json, "WEIGHTS_0", add_influences(primitive.weights, primitive.influences, 0));
            put_index_if_any(json, "JOINTS_1", add_influences(primitive.joints, primitive.influences, 1));
            put_index_if_any(json, "WEIGHTS_1", add_influences(primitive.weights, primitive.influences, 1));
        });
        const std::vector<std::uint32_t>& indices = primitive.indices;
        put_index_if_any(json, "indices",
                         primitive.positions.size() <= UINT16_MAX
                             ? add_accessor(keep(std::vector<std::uint16_t>(indices.begin(), indices.end())), 1,
                                            BufferTarget::indices)
                             : add_accessor(std::span(indices), 1, BufferTarget::indices));
        json.member("material", add_material(static_cast<std::size_t>(primitive.material)));
        if (topology != Topology::triangles) json.member("mode", topology == Topology::lines ? 1 : 0);
        json.object_if_any("extensions", [&] {
            json.object_if_any(variants_extension, [&] { put_mappings(json, primitive.variants); });
        });
        put_objects_if_any(json, "targets", primitive.morph_targets,
                           [&](JsonWriter& out, const SceneMorphTarget& target) {
                               put_index_if_any(out, "POSITION", add_attribute(target.positions, true));
                               put_index_if_any(out, "NORMAL", add_attribute(target.normals));
                           });
    }

    void put_mesh(JsonWriter& json, const SceneMesh& mesh) {
        put_text_if_any(json, "name", mesh.name);
        const ScenePrimitive* last = nullptr;
        json.array("primitives", [&] {
            import_detail::for_each_primitive(mesh, [&](const ScenePrimitive& primitive, Topology topology) {
                json.object([&] { put_primitive(json, primitive, topology); });
                last = &primitive;
            });
        });
        if (put_extras_if_any(json, mesh.extras)) return;
        json.object_if_any("extras", [&] {
            json.array_if_any("targetNames", [&] {
                for (const SceneMorphTarget& target : last->morph_targets) json.value(target.name);
            });
        });
    }

    std::int32_t add_skin(std::size_t number) {
        std::int32_t& index = skin_indices_[number];
        if (index >= 0) return index;
        const SceneSkin& skin = scene_.skins[number];
        std::vector<float> binds;
        for (const DMat4& bind : skin.inverse_binds)
            for (const double element : bind.m) binds.push_back(static_cast<float>(element));
        index = skins_.add([&, &json = skins_.json] {
            put_values_if_any(json, "joints", skin.joints);
            put_index_if_any(json, "inverseBindMatrices", add_accessor(keep(std::move(binds)), 16, BufferTarget::none));
        });
        return index;
    }

    void put_clip(JsonWriter& json, const SceneClip& clip) {
        static constexpr const char* paths[] = {"translation", "rotation", "scale", "weights"};
        static constexpr const char* interpolations[] = {"STEP", "LINEAR", "CUBICSPLINE"};
        static constexpr std::size_t widths[] = {3, 4, 3, 1};
        put_text_if_any(json, "name", clip.name);
        put_objects_if_any(json, "channels", clip.tracks, [&](JsonWriter& out, const SceneTrack& track) {
            out.member("sampler", &track - clip.tracks.data());
            out.object("target", [&] {
                out.member("node", track.node);
                out.member("path", paths[static_cast<std::size_t>(track.property)]);
            });
        });
        put_objects_if_any(json, "samplers", clip.tracks, [&](JsonWriter& out, const SceneTrack& track) {
            const std::size_t width = widths[static_cast<std::size_t>(track.property)];
            put_index_if_any(out, "input", add_accessor(std::span(track.times), 1, BufferTarget::none, true));
            put_index_if_any(out, "output", add_accessor(std::span(track.values), width, BufferTarget::none));
            out.member("interpolation", interpolations[static_cast<std::size_t>(track.interpolation)]);
        });
    }

    void add_node(const SceneNode& node, const std::vector<std::size_t>& children) {
        nodes_.add([&, &json = nodes_.json] {
            put_text_if_any(json, "name", node.name);
            put_values_if_any(json, "children", children);
            if (node.translation != DVec3()) json.member("translation", node.translation);
            if (node.rotation != DQuat()) json.member("rotation", node.rotation);
            if (node.scale != DVec3{1, 1, 1}) json.member("scale", node.scale);
            put_index_if_any(json, "mesh", node.mesh);
            if (node.skin >= 0) json.member("skin", add_skin(static_cast<std::size_t>(node.skin)));
            put_index_if_any(json, "camera", node.camera);
            json.object_if_any("extensions", [&] {
                if (node.light >= 0) put_extension(json, lights_extension, "light", node.light);
                physics_.put_node(json, static_cast<std::size_t>(nodes_.count));
            });
            put_extras_if_any(json, node.extras);
        });
    }

    /// Returns the roots.
    std::vector<std::size_t> add_nodes() {
        const std::size_t count = scene_.nodes.size();
        std::vector<std::vector<std::size_t>> children(count + 1);
        for (std::size_t i = 0; i < count; ++i)
            children[scene_.nodes[i].parent < 0 ? count : static_cast<std::size_t>(scene_.nodes[i].parent)].push_back(
                i);
        for (std::size_t i = 0; i < count; ++i) add_node(scene_.nodes[i], children[i]);
        for (const std::uint32_t mesh : physics_.node_meshes) add_node({.mesh = static_cast<std::int32_t>(mesh)}, {});
        extensions_.insert(physics_.extensions_used.begin(), physics_.extensions_used.end());
        // A skin's joints must have a common root.
        if (scene_.root_transform == DMat4() && (skins_.count == 0 || children[count].size() == 1))
            return children[count];
        SceneNode root = {.name = scene_.name};
        set_local_transform(root, scene_.root_transform);
        add_node(root, children[count]);
        return {count + physics_.node_meshes.size()};
    }

    void put_document(JsonWriter& json, const std::vector<std::size_t>& roots) const {
        const auto put_array = [&](const char* key, const GltfArray& array) {
            json.array_if_any(key, [&] { json.value(array.json); });
        };
        json.object("asset", [&] {
            json.member("version", "2.0");
            json.member("generator", "drft export");
        });
        put_values_if_any(json, "extensionsUsed", extensions_);
        json.array_if_any("extensionsRequired", [&] {
            for (const char* name : {webp_extension, ktx2_extension})
                if (extensions_.contains(name)) json.value(name);
        });
        json.object_if_any("extensions", [&] {
            json.object_if_any(lights_extension, [&] { put_objects_if_any(json, "lights", scene_.lights, put_light); });
            json.object_if_any(variants_extension, [&] {
                put_objects_if_any(json, "variants", scene_.variants,
                                   [](JsonWriter& out, const std::string& name) { out.member("name", name); });
            });
            physics_.put_shared(json);
        });
        json.member("scene", 0);
        json.array("scenes", [&] {
            json.object([&] {
                put_text_if_any(json, "name", scene_.name);
                put_values_if_any(json, "nodes", roots);
            });
        });
        put_array("nodes", nodes_);
        put_array("meshes", meshes_);
        put_array("materials", materials_);
        put_array("textures", textures_);
        put_array("samplers", samplers_);
        put_array("images", images_);
        put_array("skins", skins_);
        put_array("animations", animations_);
        put_objects_if_any(json, "cameras", scene_.cameras, put_camera);
        put_array("accessors", accessors_);
        put_array("bufferViews", views_);
        json.array("buffers", [&] { json.object([&] { json.member("byteLength", binary_size_); }); });
    }

    const Scene& scene_;
    const PhysicsJson physics_;
    GltfArray nodes_, meshes_, materials_, textures_, samplers_, images_, skins_, animations_, accessors_, views_;
    std::vector<std::int32_t> image_indices_, skin_indices_; ///< By the scene's numbers; -1 until first used.
    std::map<std::string, std::int32_t> material_indices_, texture_indices_, sampler_indices_; ///< By their text.
    std::set<std::string> extensions_;
    std::vector<Bytes> view_bytes_;
    std::vector<SharedBytes> kept_;
    std::uint64_t binary_size_ = 0;
};

} // namespace

Result<std::uint64_t> write_glb(const Scene& scene, ByteSink& sink) {
    return GlbWriter(scene).write(sink);
}

} // namespace drft::bake_detail
