#pragma once

#include "import/internal/reader.hpp"

#include <pugixml.hpp>

#include <map>
#include <string_view>
#include <vector>

namespace drft::import_detail::collada {

/// A parsed file, whose elements can be found by their `id`.
class Document {
public:
    explicit Document(pugi::xml_node top);

    /// By an id, or a URL such as "#id". Null if there is none.
    pugi::xml_node find(std::string_view id) const;

    /// The <source> of one of an element's inputs.
    pugi::xml_node input(pugi::xml_node owner, const char* semantic) const;

    const pugi::xml_node root;

private:
    std::map<std::string_view, pugi::xml_node> by_id_;
};

/// The elements of that name under `top`, or all if it is empty, in the file's order.
std::vector<pugi::xml_node> descendants(pugi::xml_node top, std::string_view name);

/// Those that an element's text begins with, up to the first that is not a finite number.
std::vector<double> numbers_of(pugi::xml_node element);

/// The scene's nodes that show a morph, by the <source> of its weights.
using MorphedNodes = std::multimap<pugi::xml_node, std::uint32_t>;

/// Adds the file's clips to a scene that has its nodes, named by their ids, and its meshes. It may add nodes.
Status read_clips(ImportContext& context, const Document& document, const MorphedNodes& morphed);

} // namespace drft::import_detail::collada
