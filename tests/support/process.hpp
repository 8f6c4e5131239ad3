#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace drft::test {

struct Finished {
    int status; ///< The exit status, or 128 plus the signal that ended it.
    std::string out, err;
};

/// Runs a program, found on PATH if need be, to its end. `env -C FOLDER NAME=VALUE ...` in front sets those.
Finished run_program(std::vector<std::string> arguments, std::string_view input = {});
/// Runs this build's command line.
Finished run_drft(std::vector<std::string> arguments, std::string_view input = {});

} // namespace drft::test
