#pragma once

#include <string>
#include <string_view>

namespace drft::cli {

inline constexpr const char* program_summary =
    "Bakes 3D models to .drft files, and opens, draws and collides with them.";

/// The commands of `command_table` in a form: "man", "bash", "zsh" or "fish".
std::string describe(std::string_view form, std::string_view version);

} // namespace drft::cli
