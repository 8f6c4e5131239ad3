#pragma once

#include <drft/bake/bake.hpp>
#include <drft/import/import.hpp>

#include "command.hpp"

namespace drft::cli {

/// What the arguments of `drft bake` ask for.
struct BakeFlags {
    std::string input, output, report, depfile;
    ImportOptions import;
    BakeOptions bake;
    std::uint32_t threads = 0; ///< 0 is one for each processor.
    bool no_outline = false, no_levels = false, via_blender = false, navmesh = false;
    BakeAgent agent;
    bool agent_is_given = false, collider_is_given = false;

    /// They point into this object.
    std::vector<Parameter> parameters();
    /// Checks the flags against each other, and completes `bake` from them.
    Status settle();
};

} // namespace drft::cli
