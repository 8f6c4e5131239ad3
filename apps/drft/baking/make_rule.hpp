#pragma once

#include <drft/base/result.hpp>

#include <span>
#include <string>

namespace drft::cli {

/// A depfile, as Make, Ninja and CMake read it. Each source is listed once.
Result<std::string> make_rule(const std::string& target, std::span<const std::string> sources);

} // namespace drft::cli
