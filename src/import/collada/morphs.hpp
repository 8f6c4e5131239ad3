#pragma once

#include "import/collada/document.hpp"

#include <span>

namespace drft::import_detail::collada {

struct Morph {
    pugi::xml_node element, base; ///< The <morph>, and the <geometry> that it changes.
};

/// Before assimp gets the file: moves each morph controller into an <extra>, points its users at its base mesh, and
/// adds a probe of that mesh.
Result<std::vector<Morph>> detach_morphs(ImportContext& context, const Document& document);
/// Afterwards: gives the scene's meshes their targets and resting weights, and takes the probes out.
Result<MorphedNodes> attach_morphs(ImportContext& context, const Document& document, std::span<const Morph> morphs);

} // namespace drft::import_detail::collada
