#pragma once

#include <drft/bake/bake.hpp>
#include <drft/import/import.hpp>

#include "command.hpp"

namespace drft::cli {

/// What the arguments of `drft bake` ask for.
struct BakeFlags {
    std::string input, output, report;
    ImportOptions import;
    BakeOptions bake;
    std::uint32_t threads = 0; ///< 0 is one for each processor.
    bool no_outline = false, no_levels = false, via_blender = false;

    /// They point into this object.
    std::vector<Parameter> parameters();
};

} // namespace drft::cli
