#pragma once

#include <functional>
#include <string>
#include <vector>

// Work in other processes, and the files that they pass to one another.

namespace drft::bench {

struct Cost {
    double milliseconds = 0, cpu_milliseconds = 0, mebibytes = 0;
};

/// A child's peak memory starts at its parent's, so all that is large is done in children.
Cost in_child(const std::string& what, const std::function<void()>& work);
/// Its standard output is dropped.
Cost run_command(std::vector<std::string> command);

double file_bytes(const std::string& path);

} // namespace drft::bench
