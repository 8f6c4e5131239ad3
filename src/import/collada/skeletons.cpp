// A skin names its joints by sids, which mean something only under the <skeleton> roots of an <instance_controller>.
// assimp searches the whole scene for them, and no library. Where that would go wrong, the instance gets a copy of its
// controller that names the joints by their ids.

#include "import/collada/skeletons.hpp"

#include "base/internal/try.hpp"
#include "import/io/text.hpp"

#include <set>

namespace drft::import_detail::collada {
namespace {

pugi::xml_node joint_names_of(pugi::xml_node controller) {
    const pugi::xml_node skin = controller.child("skin");
    std::string_view id =
        skin.child("joints").find_child_by_attribute("input", "semantic", "JOINT").attribute("source").value();
    if (id.starts_with('#')) id.remove_prefix(1);
    return skin.find_child_by_attribute("source", "id", std::string(id).c_str()).child("Name_array");
}

bool is_in_library(pugi::xml_node node) {
    while (std::string_view(node.name()) == "node") node = node.parent();
    return std::string_view(node.name()) == "library_nodes";
}

/// Gives every id within the copy a suffix, and changes the references to them to match.
void rename_ids(pugi::xml_node copy, const std::string& suffix) {
    std::vector<pugi::xml_node> elements = descendants(copy, "");
    elements.push_back(copy);
    std::set<std::string> urls;
    for (const pugi::xml_node element : elements)
        if (pugi::xml_attribute id = element.attribute("id")) {
            urls.insert(std::string("#") + id.value());
            id.set_value((id.value() + suffix).c_str());
        }
    for (const pugi::xml_node element : elements)
        if (pugi::xml_attribute source = element.attribute("source"); urls.contains(source.value()))
            source.set_value((source.value() + suffix).c_str());
}

class SkeletonBinder {
public:
    SkeletonBinder(ImportContext& context, const Document& document) : context_(context), document_(document) {
        for (const pugi::xml_node node : descendants(document.root, "node"))
            for (const char* key : {"id", "sid", "name"})
                if (const pugi::xml_attribute label = node.attribute(key)) labelled_[label.value()].insert(node);
    }

    Status bind(pugi::xml_node instance) {
        const pugi::xml_node controller = document_.find(instance.attribute("url").value());
        DRFT_TRY_ASSIGN(const auto joints, joints_under(instance));
        const std::string_view names = joint_names_of(controller).child_value();
        DRFT_TRY(context_.charge(names.size(), 2, "its skins"));
        std::string bound;
        bool needs_copy = false;
        for (Tokenizer words(names); !words.peek().empty();) {
            const std::string name(words.next());
            const auto joint = joints.find(name);
            const bool needs_id = joint != joints.end() && (labelled_[name].size() > 1 || is_in_library(joint->second));
            needs_copy |= needs_id;
            bound.append(needs_id ? unique_id_of(joint->second) : name).push_back(' ');
        }
        if (!needs_copy) return {};
        bound.pop_back();
        for (const pugi::xml_node element : descendants(controller, ""))
            DRFT_TRY(context_.charge(std::string_view(element.child_value()).size() + 256, 3, "its skins"));
        const pugi::xml_node copy = controller.parent().append_copy(controller);
        if (!joint_names_of(copy).text().set(bound.c_str())) throw std::bad_alloc();
        rename_ids(copy, "-instance-" + std::to_string(++serial_));
        instance.attribute("url").set_value((std::string("#") + copy.attribute("id").value()).c_str());
        return {};
    }

private:
    /// By sid.
    Result<std::map<std::string, pugi::xml_node>> joints_under(pugi::xml_node instance) {
        std::map<std::string, pugi::xml_node> joints;
        for (const pugi::xml_node skeleton : instance.children("skeleton")) {
            const pugi::xml_node root = document_.find(skeleton.child_value());
            std::vector<pugi::xml_node> nodes = descendants(root, "node");
            DRFT_TRY(context_.charge(nodes.size(), 16, "its skins"));
            nodes.insert(nodes.begin(), root);
            for (const pugi::xml_node node : nodes)
                if (const pugi::xml_attribute sid = node.attribute("sid")) joints.emplace(sid.value(), node);
        }
        return joints;
    }

    /// assimp matches a joint against nodes' names too, which nothing else reads, so other nodes lose that name.
    std::string unique_id_of(pugi::xml_node joint) {
        if (!joint.attribute("id"))
            joint.append_attribute("id").set_value(
                (joint.attribute("sid").value() + ('-' + std::to_string(++serial_))).c_str());
        std::string id = joint.attribute("id").value();
        for (pugi::xml_node other : labelled_[id])
            if (other != joint && id == other.attribute("name").value()) other.remove_attribute("name");
        return id;
    }

    ImportContext& context_;
    const Document& document_;
    std::map<std::string, std::set<pugi::xml_node>> labelled_; ///< By id, by sid and by name.
    std::size_t serial_ = 0;
};

} // namespace

Status bind_skeletons(ImportContext& context, const Document& document) {
    const std::vector<pugi::xml_node> instances = descendants(document.root, "instance_controller");
    if (instances.empty()) return {};
    // assimp takes an absent one for zeros.
    for (pugi::xml_node skin : descendants(document.root, "skin"))
        if (!skin.child("bind_shape_matrix"))
            skin.prepend_child("bind_shape_matrix").text().set("1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1");
    SkeletonBinder binder(context, document);
    for (const pugi::xml_node instance : instances) DRFT_TRY(binder.bind(instance));
    return {};
}

} // namespace drft::import_detail::collada
