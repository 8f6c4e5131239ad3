#include "import/collada/document.hpp"

#include "import/io/text.hpp"

#include <cmath>

namespace drft::import_detail::collada {

std::vector<double> numbers_of(pugi::xml_node element) {
    std::vector<double> numbers;
    Tokenizer words(element.child_value());
    for (std::optional<double> number; (number = words.number()) && std::fabs(*number) < 1e30;)
        numbers.push_back(*number);
    return numbers;
}

std::vector<pugi::xml_node> descendants(pugi::xml_node top, std::string_view name) {
    std::vector<pugi::xml_node> found;
    // The search does not recurse, however deep the file is.
    top.find_node([&](pugi::xml_node node) {
        if (node.type() == pugi::node_element && (name.empty() || name == node.name())) found.push_back(node);
        return false;
    });
    return found;
}

Document::Document(pugi::xml_node top) : root(top) {
    for (const pugi::xml_node element : descendants(top, ""))
        if (const pugi::xml_attribute id = element.attribute("id")) by_id_.emplace(id.value(), element);
}

pugi::xml_node Document::find(std::string_view id) const {
    const auto found = by_id_.find(id.starts_with('#') ? id.substr(1) : id);
    return found == by_id_.end() ? pugi::xml_node() : found->second;
}

pugi::xml_node Document::input(pugi::xml_node owner, const char* semantic) const {
    return find(owner.find_child_by_attribute("input", "semantic", semantic).attribute("source").value());
}

} // namespace drft::import_detail::collada
