#pragma once

#include <drft/physics/material.hpp>

#include <string_view>

namespace drft {

/// The material of a world that the surfaces of one of a file's substances are to have.
struct SubstanceMaterial {
    std::string_view substance = {};
    MaterialId material = MaterialId::none;
};

} // namespace drft
