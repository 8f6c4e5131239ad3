// A MaterialX document as the layer that USD makes of it: each material is /MaterialX/Materials/NAME, and holds a
// Shader for each node that its surface depends on. The surface's values are the material's own inputs, which a
// stronger layer may override.

#include "import/io/text.hpp"
#include "import/io/xml.hpp"
#include "import/usd/layer.hpp"

#include <algorithm>

namespace drft::import_detail::usd {
namespace {

/// The attribute of the element itself or of the nearest one above it.
std::string_view scoped_attribute(pugi::xml_node element, const char* name) {
    while (element && !element.attribute(name)) element = element.parent();
    return element.attribute(name).value();
}

SharedValue value_of_input(pugi::xml_node input) {
    const std::string_view type = input.attribute("type").value();
    std::string text = input.attribute("value").value();
    Value value;
    if (type == "filename") text.insert(0, scoped_attribute(input, "fileprefix"));
    if (type == "filename" || type == "string") value.texts.push_back(text);
    if (type == "boolean") value.numbers.push_back(text == "true" ? 1 : 0);
    std::ranges::replace(text, ',', ' ');
    for (Tokenizer words(text); value.texts.empty();) {
        const std::optional<double> number = words.number();
        if (!number) break;
        value.numbers.push_back(*number);
    }
    return std::make_shared<const Value>(std::move(value));
}

Spec& define_child(Spec& parent, const std::string& name, const char* type) {
    if (!parent.children.contains(name)) parent.child_order.push_back(name);
    Spec& child = parent.child(name);
    child.kind = Spec::Kind::def;
    child.type = type;
    return child;
}

void connect_to(Property& property, std::string path) {
    property.targets = {std::move(path)};
    property.has_targets = true;
}

class MaterialXReader {
public:
    MaterialXReader(ImportContext& context, pugi::xml_node root) : context_(context), root_(root) {
        root.find_node([&](pugi::xml_node element) {
            by_name_.emplace(std::pair(element.parent(), std::string_view(element.attribute("name").value())), element);
            return false;
        });
    }

    void read(Spec& top) {
        Spec& materials = define_child(define_child(top, "MaterialX", ""), "Materials", "");
        for (const pugi::xml_node element : root_.children("surfacematerial")) {
            const std::string name = element.attribute("name").value();
            material_ = &define_child(materials, name, "Material");
            path_ = "/MaterialX/Materials/" + name;
            shaders_.clear();
            read_port(child_named(element, "surfaceshader"), material_->properties["outputs:mtlx:surface"], 0);
        }
    }

private:
    pugi::xml_node child_named(pugi::xml_node parent, std::string_view name) const {
        const auto found = by_name_.find({parent, name});
        return name.empty() || found == by_name_.end() ? pugi::xml_node() : found->second;
    }

    /// Gives the property the value or the connection of an <input> or <output>.
    void read_port(pugi::xml_node port, Property& property, std::size_t depth) {
        if (depth > deepest_nesting)
            throw Error(ErrorCode::limit_exceeded, "its nodes go round in a circle, or more than %zu deep",
                        deepest_nesting);
        const std::string_view value = port.attribute("value").value(), output = port.attribute("output").value();
        or_throw(context_.charge(1, 1024 + 4 * (value.size() + output.size() + path_.size()), "its shaders"));
        const pugi::xml_node owner = port.parent();
        const pugi::xml_node scope =
            owner == root_ || std::string_view(owner.name()) == "nodegraph" ? owner : owner.parent();
        if (const pugi::xml_node node = child_named(scope, port.attribute("nodename").value())) {
            connect_to(property, (shader_for(node, depth) + ".outputs:").append(output.empty() ? "out" : output));
        } else if (const pugi::xml_node graph = child_named(root_, port.attribute("nodegraph").value())) {
            read_port(output.empty() ? graph.child("output") : child_named(graph, output), property, depth + 1);
        } else if (const pugi::xml_node input = child_named(scope, port.attribute("interfacename").value())) {
            read_port(input, property, depth + 1);
        } else if (!value.empty()) {
            property.value = value_of_input(port);
            const std::string_view type = port.attribute("type").value();
            if (type.starts_with("color") || type == "filename")
                property.color_space = scoped_attribute(port, "colorspace");
            or_throw(context_.charge(2, property.color_space.size(), "its shaders"));
        }
    }

    /// Its path.
    std::string shader_for(pugi::xml_node node, std::size_t depth) {
        const auto [found, is_new] = shaders_.try_emplace(node, "node" + std::to_string(shaders_.size()));
        std::string path = path_ + '/' + found->second;
        if (!is_new) return path;
        Spec& shader = define_child(*material_, found->second, "Shader");
        const std::string type = node.attribute("type").value(),
                          id = (std::string("ND_") + node.name() + '_').append(type);
        or_throw(context_.charge(1, id.size(), "its shaders"));
        shader.properties["info:id"].value = std::make_shared<const Value>(Value{{}, {id}});
        for (const pugi::xml_node input : node.children("input")) {
            const std::string name = std::string("inputs:") + input.attribute("name").value();
            or_throw(context_.charge(3, name.size(), "its shaders"));
            Property& property = shader.properties[name];
            read_port(input, property, depth + 1);
            if (type != "surfaceshader" || !property.value) continue;
            material_->properties[name].value = property.value;
            material_->properties[name].color_space = property.color_space;
            connect_to(property, path_ + '.' + name);
        }
        return path;
    }

    ImportContext& context_;
    pugi::xml_node root_;
    std::map<std::pair<pugi::xml_node, std::string_view>, pugi::xml_node> by_name_;
    Spec* material_ = nullptr; ///< The one being read, with its path and its shaders' names.
    std::string path_;
    std::map<pugi::xml_node, std::string> shaders_;
};

} // namespace

void parse_materialx_layer(ImportContext& context, Layer& layer) {
    pugi::xml_document document;
    or_throw(parse_xml(context, layer.file, document));
    if (!document.child("materialx")) throw Error(ErrorCode::malformed, "it is XML, but has no materialx element");
    MaterialXReader(context, document.child("materialx")).read(layer.root);
}

} // namespace drft::import_detail::usd
