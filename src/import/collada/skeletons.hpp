#pragma once

#include "import/collada/document.hpp"

namespace drft::import_detail::collada {

/// Rewrites the file so that each instance of a skin names, by their ids, the joints under its own <skeleton>. It adds
/// controllers and ids that `document` does not know, and the default bind shape.
Status bind_skeletons(ImportContext& context, const Document& document);

} // namespace drft::import_detail::collada
