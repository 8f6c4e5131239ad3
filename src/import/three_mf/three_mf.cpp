#include "base/internal/try.hpp"
#include "import/formats.hpp"
#include "import/io/xml.hpp"

#include <pugixml.hpp>

#include <algorithm>
#include <unordered_map>

namespace drft::import_detail {
namespace {

constexpr std::size_t deepest_component = 256;

/// Prefixes are the file's own choice, and no two names that matter here differ by prefix alone.
std::string_view local_name(std::string_view name) {
    return name.substr(name.find(':') + 1);
}

bool is(pugi::xml_node node, std::string_view name) {
    return local_name(node.name()) == name;
}

pugi::xml_node child(pugi::xml_node parent, std::string_view name) {
    return parent.find_child([&](pugi::xml_node node) { return is(node, name); });
}

std::string_view attribute(pugi::xml_node node, std::string_view name) {
    return node.find_attribute([&](pugi::xml_attribute found) { return local_name(found.name()) == name; }).value();
}

Error bad_attribute(pugi::xml_node node, const char* name) {
    return {ErrorCode::malformed, "a %s has %s = %s, which is out of range or cannot be read",
            Quoted(local_name(node.name())).c_str(), name, Quoted(attribute(node, name)).c_str()};
}

Result<double> number(pugi::xml_node node, const char* name) {
    if (const std::optional<double> value = number_in(attribute(node, name))) return *value;
    return bad_attribute(node, name);
}

/// "#RRGGBB" or "#RRGGBBAA".
Result<Vec4> color(pugi::xml_node node, const char* name) {
    std::string_view digits = trim(attribute(node, name));
    if (digits.starts_with('#')) digits.remove_prefix(1);
    const std::optional<std::uint32_t> value = parse_hexadecimal(digits);
    if (!value || (digits.size() != 6 && digits.size() != 8)) return bad_attribute(node, name);
    return linear_color(digits.size() == 6 ? *value << 8 | 255 : *value);
}

/// Its rows are our columns.
Result<DMat4> transform_of(pugi::xml_node node) {
    DMat4 matrix;
    Tokenizer words(attribute(node, "transform"));
    if (words.peek().empty()) return matrix;
    for (std::size_t i = 0; i < 12; ++i) {
        const std::optional<double> value = words.number();
        if (!value) return bad_attribute(node, "transform");
        matrix.m[i / 3 * 4 + i % 3] = *value;
    }
    return matrix;
}

Result<double> metres_per_unit(pugi::xml_node model) {
    constexpr std::pair<std::string_view, double> units[] = {{"", 1e-3},      {"millimeter", 1e-3}, {"micron", 1e-6},
                                                             {"meter", 1},    {"centimeter", 1e-2}, {"inch", 0.0254},
                                                             {"foot", 0.3048}};
    for (const auto& [name, metres] : units)
        if (equals_lower(attribute(model, "unit"), name)) return metres;
    return bad_attribute(model, "unit");
}

/// What a part requires may define its objects' shapes. Beam lattices and slices are dropped where they are met.
Status check_required_extensions(pugi::xml_node model) {
    constexpr std::string_view understood[] = {"/core/",        "/material/", "/production/",
                                               "/beamlattice/", "/slice/",    "/trianglesets/"};
    for (Tokenizer prefixes(attribute(model, "requiredextensions")); !prefixes.peek().empty();) {
        const std::string prefix(prefixes.next());
        const std::string_view name = model.attribute(("xmlns:" + prefix).c_str()).as_string(prefix.c_str());
        if (std::ranges::none_of(understood, [&](std::string_view part) { return name.find(part) != name.npos; }))
            return Error(ErrorCode::unsupported, "it requires the 3MF extension %s; export it as plain meshes",
                         Quoted(name).c_str());
    }
    return {};
}

/// A group of properties that triangles pick from by number.
struct Group {
    std::vector<std::int32_t> materials; ///< One a property, or one for all.
    std::vector<Vec4> colors;            ///< Empty, or one a property.
    std::vector<Vec2> uvs;               ///< Likewise.

    std::size_t size() const {
        return colors.empty() && uvs.empty() ? materials.size() : std::max(colors.size(), uvs.size());
    }
    std::int32_t material(std::size_t index) const { return materials[materials.size() == 1 ? 0 : index]; }
};

struct Object;

struct Component {
    const Object* object;
    DMat4 transform;
};

struct Object {
    pugi::xml_node element;
    enum class State : std::uint8_t { unread, context, read } state = State::unread;
    std::int32_t mesh = -1;
    DVec3 origin = {};
    std::vector<Component> components = {};
    std::uint64_t node_count = 1; ///< With everything under it.
    std::size_t height = 0;
};

/// One model file of the package.
struct ModelPart {
    pugi::xml_document document;
    pugi::xml_node model;
    std::map<std::uint64_t, Object> objects;
    std::map<std::uint64_t, Group> groups;
    std::map<std::uint64_t, pugi::xml_node> textures;
};

/// Gathers the triangles of one object by material.
class ObjectMeshBuilder {
public:
    ObjectMeshBuilder(std::span<const DVec3> points, DVec3 origin) : points_(points), origin_(origin) {}

    void add_corner(const Group& group, std::size_t first_property, std::size_t property, std::uint32_t vertex) {
        // Each group has materials of its own, so a primitive's vertices all have the same attributes.
        auto& [primitive, numbers] = by_material_[group.material(first_property)];
        const bool per_vertex = !group.colors.empty() || !group.uvs.empty();
        const auto [number, is_new] =
            numbers.try_emplace((per_vertex ? property << 32 : 0) | vertex, primitive.positions.size());
        primitive.indices.push_back(number->second);
        if (!is_new) return;
        primitive.positions.push_back(to_float(points_[vertex] - origin_));
        if (!group.colors.empty()) primitive.colors.push_back(group.colors[property]);
        primitive.uv_sets.resize(group.uvs.empty() ? 0 : 1);
        if (!group.uvs.empty()) primitive.uv_sets[0].push_back(group.uvs[property]);
    }

    SceneMesh take(std::string_view name) {
        SceneMesh mesh = {.name = std::string(name)};
        for (auto& [material, made] : by_material_)
            mesh.primitives.emplace_back(std::move(made.first)).material = material;
        return mesh;
    }

private:
    std::span<const DVec3> points_;
    DVec3 origin_;
    std::map<std::int32_t, std::pair<ScenePrimitive, std::unordered_map<std::uint64_t, std::uint32_t>>> by_material_;
};

class PackageReader {
public:
    explicit PackageReader(ImportContext& context) : context_(context), scene_(context.scene) {}

    Status read() {
        pugi::xml_document relationships;
        DRFT_TRY(parse(context_.file, relationships));
        const pugi::xml_node start = relationships.document_element().find_child(
            [](pugi::xml_node node) { return attribute(node, "Type").ends_with("/3dmodel"); });
        if (!start) return Error(ErrorCode::malformed, "its relationships name no 3D model");
        DRFT_TRY_ASSIGN(ModelPart* const root, open_part(attribute(start, "Target")));
        DRFT_TRY_ASSIGN(scene_.metres_per_unit, metres_per_unit(root->model));
        scene_.source_up = UpAxis::z;
        for (const pugi::xml_node item : child(root->model, "build")) {
            if (!is(item, "item")) continue;
            DRFT_TRY_ASSIGN(const Component placed, read_component(*root, item, 0));
            DRFT_TRY(context_.charge(placed.object->node_count, 4 * sizeof(SceneNode), "its components"));
            add_nodes(placed, -1);
        }
        return {};
    }

private:
    Status parse(const SourceFile& source, pugi::xml_document& document) {
        const Status parsed = parse_xml(context_, source, document);
        return parsed ? parsed : parsed.error().within("%s", Quoted(source.path).c_str());
    }

    Result<ModelPart*> open_part(std::string_view path) {
        DRFT_TRY_ASSIGN(const SourceFile file, context_.open_reference(path));
        const auto [found, is_new] = parts_.try_emplace(file.path);
        ModelPart& part = found->second;
        if (!is_new) return &part;
        DRFT_TRY(parse(file, part.document));
        part.model = child(part.document, "model");
        if (!part.model) return Error(ErrorCode::malformed, "%s holds no model element", Quoted(file.path).c_str());
        DRFT_TRY(check_required_extensions(part.model));
        for (const pugi::xml_node resource : child(part.model, "resources")) {
            const std::optional<std::uint64_t> id = count_in(attribute(resource, "id"));
            if (!id) continue;
            if (is(resource, "object"))
                part.objects.emplace(*id, Object{resource});
            else if (is(resource, "texture2d"))
                part.textures.emplace(*id, resource);
            else
                DRFT_TRY(read_group(part, resource, *id));
        }
        return &part;
    }

    std::int32_t add_material(std::string_view name, Vec4 base_color, const SceneTexture& map = {}) {
        SceneMaterial material = plain_material(true);
        material.name = name;
        material.base_color = base_color;
        material.base_color_map = map;
        // Some slicers write an alpha of 0 for no alpha at all.
        if (base_color.w == 0) material.base_color.w = 1;
        if (material.base_color.w < 1) material.alpha = SceneAlpha::blend;
        return append(scene_.materials, std::move(material));
    }

    SceneTexture texture_of(const ModelPart& part, pugi::xml_node group) {
        const auto found = part.textures.find(count_in(attribute(group, "texid")).value_or(0));
        if (found == part.textures.end()) {
            context_.warn("a texture is left unbound: its group names one that is not there");
            return {};
        }
        const MapFilter filter =
            attribute(found->second, "filter") == "nearest" ? MapFilter::nearest : MapFilter::linear;
        const auto wrap = [&](const char* name) {
            const std::string_view style = attribute(found->second, name);
            return style == "mirror"                     ? SceneWrap::mirror
                   : style == "clamp" || style == "none" ? SceneWrap::clamp
                                                         : SceneWrap::repeat;
        };
        return {.image = context_.add_image_file(attribute(found->second, "path")),
                .wrap_u = wrap("tilestyleu"),
                .wrap_v = wrap("tilestylev"),
                .magnify = filter,
                .minify = filter};
    }

    static const Group* group_named(const ModelPart& part, std::string_view id) {
        const auto found = part.groups.find(count_in(id).value_or(UINT64_MAX));
        return found == part.groups.end() ? nullptr : &found->second;
    }

    Vec4 color_of(const Group& group, std::size_t index) const {
        return group.colors.empty() ? scene_.materials[static_cast<std::size_t>(group.material(index))].base_color
                                    : group.colors[index];
    }

    Status read_group(ModelPart& part, pugi::xml_node element, std::uint64_t id) {
        Group group;
        SceneTexture map;
        if (is(element, "basematerials") || is(element, "colorgroup")) {
            for (const pugi::xml_node entry : element) {
                if (!is(entry, "base") && !is(entry, "color")) continue;
                DRFT_TRY_ASSIGN(const Vec4 value, color(entry, is(entry, "base") ? "displaycolor" : "color"));
                if (is(element, "basematerials"))
                    group.materials.push_back(add_material(attribute(entry, "name"), value));
                else
                    group.colors.push_back(value);
            }
        } else if (is(element, "texture2dgroup")) {
            map = texture_of(part, element);
            for (const pugi::xml_node entry : element) {
                if (!is(entry, "tex2coord")) continue;
                DRFT_TRY_ASSIGN(const double u, number(entry, "u"));
                DRFT_TRY_ASSIGN(const double v, number(entry, "v"));
                group.uvs.push_back({static_cast<float>(u), static_cast<float>(1 - v)});
            }
        } else if (is(element, "compositematerials")) {
            DRFT_TRY(read_composites(part, element, group));
        } else if (is(element, "multiproperties")) {
            DRFT_TRY(read_layers(part, element, group, map));
        } else {
            context_.drop("the resource %s", Quoted(local_name(element.name())).c_str());
        }
        if (group.size() == 0) return {};
        if (group.materials.empty()) group.materials.push_back(add_material("", {1, 1, 1, 1}, map));
        part.groups.emplace(id, std::move(group));
        return {};
    }

    /// A mixture takes the mean of its materials' colors.
    Status read_composites(const ModelPart& part, pugi::xml_node element, Group& group) const {
        const Group* bases = group_named(part, attribute(element, "matid"));
        if (bases == nullptr) return bad_attribute(element, "matid");
        const std::string_view mixed = attribute(element, "matindices");
        for (const pugi::xml_node entry : element) {
            Tokenizer indices(mixed), values(attribute(entry, "values"));
            DVec3 sum;
            double total = 0;
            while (const std::optional<double> share = values.number()) {
                const std::optional<std::uint64_t> index = count_in(indices.next());
                if (!index) break;
                if (*index >= bases->size()) return bad_attribute(element, "matindices");
                const Vec4 base = color_of(*bases, *index);
                sum += DVec3{base.x, base.y, base.z} * *share;
                total += *share;
            }
            const Vec3 mean = total > 0 ? to_float(sum / total) : Vec3{1, 1, 1};
            group.colors.push_back({mean.x, mean.y, mean.z, 1});
        }
        return {};
    }

    /// Of layered properties, the topmost texture is kept, or else the topmost layer.
    Status read_layers(const ModelPart& part, pugi::xml_node element, Group& group, SceneTexture& map) {
        const Group* kept = nullptr;
        std::size_t place = 0, count = 0;
        for (Tokenizer ids(attribute(element, "pids")); !ids.peek().empty(); ++count) {
            const Group* layer = group_named(part, ids.next());
            if (layer == nullptr || (kept != nullptr && !kept->uvs.empty() && layer->uvs.empty())) continue;
            kept = layer;
            place = count;
        }
        if (kept == nullptr) return bad_attribute(element, "pids");
        if (count > 1) context_.drop("all layers but one of layered properties");
        if (!kept->uvs.empty()) map = scene_.materials[static_cast<std::size_t>(kept->material(0))].base_color_map;
        for (const pugi::xml_node entry : element) {
            Tokenizer indices(attribute(entry, "pindices"));
            for (std::size_t i = 0; i < place && !indices.done(); ++i) indices.next();
            const std::uint64_t index = count_in(indices.next()).value_or(0);
            if (index >= kept->size()) return bad_attribute(entry, "pindices");
            if (kept->uvs.empty())
                group.colors.push_back(color_of(*kept, index));
            else
                group.uvs.push_back(kept->uvs[index]);
        }
        return {};
    }

    const Group& plain_group() {
        if (plain_.materials.empty()) plain_.materials.push_back(append(scene_.materials, plain_material(false)));
        return plain_;
    }

    Status read_mesh(const ModelPart& part, pugi::xml_node mesh, Object& object) {
        std::vector<DVec3> points;
        DAabb bounds;
        for (const pugi::xml_node vertex : child(mesh, "vertices")) {
            if (!is(vertex, "vertex")) continue;
            DVec3& point = points.emplace_back();
            for (std::size_t axis = 0; axis < 3; ++axis) {
                DRFT_TRY_ASSIGN(point[axis], number(vertex, std::array{"x", "y", "z"}[axis]));
            }
        }
        for (const pugi::xml_node triangle : child(mesh, "triangles"))
            for (const char* name : {"v1", "v2", "v3"})
                if (const auto vertex = count_in(attribute(triangle, name)); vertex && *vertex < points.size())
                    bounds = merge(bounds, points[*vertex]);
        object.origin = origin_for(bounds);
        ObjectMeshBuilder builder(points, object.origin);
        const std::string_view usual_group = attribute(object.element, "pid"),
                               usual_index = attribute(object.element, "pindex");
        for (const pugi::xml_node triangle : child(mesh, "triangles")) {
            if (!is(triangle, "triangle")) continue;
            const std::optional<std::uint64_t> own = count_in(attribute(triangle, "p1"));
            const std::string_view id =
                own && !attribute(triangle, "pid").empty() ? attribute(triangle, "pid") : usual_group;
            const std::uint64_t first = own ? *own : count_in(usual_index).value_or(0);
            const std::uint64_t properties[] = {first,
                                                own ? count_in(attribute(triangle, "p2")).value_or(first) : first,
                                                own ? count_in(attribute(triangle, "p3")).value_or(first) : first};
            const Group* group = group_named(part, id);
            const bool known = group != nullptr && std::ranges::max(properties) < group->size();
            if (!known && !id.empty()) context_.warn("a triangle names a colour or material that is not there");
            for (std::size_t i = 0; i < 3; ++i) {
                const char* name = std::array{"v1", "v2", "v3"}[i];
                const std::uint64_t vertex = count_in(attribute(triangle, name)).value_or(UINT64_MAX);
                if (vertex >= points.size()) return bad_attribute(triangle, name);
                builder.add_corner(known ? *group : plain_group(), first, properties[i],
                                   static_cast<std::uint32_t>(vertex));
            }
        }
        if (child(mesh, "triangles").find_child([](pugi::xml_node triangle) {
                return triangle.attribute("paint_color") || triangle.attribute("slic3rpe:mmu_segmentation");
            }))
            context_.drop("the colors that a slicer painted on an object");
        if (child(mesh, "beamlattice")) context_.drop("beam lattices");
        object.mesh = append(scene_.meshes, builder.take(attribute(object.element, "name")));
        return {};
    }

    /// For a build item too.
    Result<Component> read_component(ModelPart& part, pugi::xml_node element, std::size_t depth) {
        ModelPart* owner = &part;
        if (const std::string_view path = attribute(element, "path"); !path.empty()) {
            DRFT_TRY_ASSIGN(owner, open_part(path));
        }
        const auto found = owner->objects.find(count_in(attribute(element, "objectid")).value_or(UINT64_MAX));
        if (found == owner->objects.end()) return bad_attribute(element, "objectid");
        Object& object = found->second;
        if (object.state == Object::State::context)
            return Error(ErrorCode::malformed, "an object is a component of itself");
        if (depth + object.height > deepest_component)
            return Error(ErrorCode::limit_exceeded, "its components lie more than %zu deep", deepest_component);
        if (object.state == Object::State::unread) DRFT_TRY(read_object(*owner, object, depth));
        DRFT_TRY_ASSIGN(const DMat4 transform, transform_of(element));
        DRFT_TRY_ASSIGN(const double outer, metres_per_unit(part.model));
        DRFT_TRY_ASSIGN(const double inner, metres_per_unit(owner->model));
        return Component{&object, transform * compose<double>({}, {}, DVec3{1, 1, 1} * (inner / outer))};
    }

    Status read_object(ModelPart& part, Object& object, std::size_t depth) {
        object.state = Object::State::context;
        if (const pugi::xml_node mesh = child(object.element, "mesh")) DRFT_TRY(read_mesh(part, mesh, object));
        if (object.mesh < 0 && !child(object.element, "components"))
            context_.drop("an object that is neither a mesh nor components");
        for (const pugi::xml_node element : child(object.element, "components")) {
            if (!is(element, "component")) continue;
            DRFT_TRY_ASSIGN(const Component component, read_component(part, element, depth + 1));
            object.components.push_back(component);
            object.node_count = std::min(object.node_count + component.object->node_count, UINT64_MAX / 2);
            object.height = std::max(object.height, component.object->height + 1);
        }
        object.state = Object::State::read;
        return {};
    }

    void add_nodes(const Component& placed, std::int32_t parent) {
        const Object& object = *placed.object;
        SceneNode node = {.name = std::string(attribute(object.element, "name").substr(0, 1024)),
                          .parent = parent,
                          .mesh = object.mesh};
        set_local_transform(node, placed.transform * compose<double>(object.origin, {}, {1, 1, 1}));
        const std::int32_t index = append(scene_.nodes, std::move(node));
        for (const Component& component : object.components)
            add_nodes({component.object, compose<double>(-object.origin, {}, {1, 1, 1}) * component.transform}, index);
    }

    ImportContext& context_;
    Scene& scene_;
    std::map<std::string, ModelPart> parts_;
    Group plain_;
};

} // namespace

Status read_3mf(ImportContext& context) {
    return PackageReader(context).read();
}

} // namespace drft::import_detail
