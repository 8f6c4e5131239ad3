#pragma once

#include <drft/base/result.hpp>

#include <span>
#include <string>

namespace drft::cli {

/// A depfile, as Make, Ninja and CMake read it. Each source is listed once, and has an empty rule of its own, so that a
/// build goes on when one is renamed. `relative` names them from the working folder, so that a copy of a checkout
/// watches its own files. It warns of names that those programs misread.
Result<std::string> make_rule(const std::string& target, std::span<const std::string> sources, bool relative);

} // namespace drft::cli
