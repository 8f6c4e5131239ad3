#pragma once

#include <drft/base/limits.hpp>

#include "command.hpp"

#include <string>
#include <vector>

namespace drft::cli {

/// A command that reads one file under the limits that its options set.
class FileCommand : public Command {
protected:
    /// The command's own parameters, then the limits'.
    std::vector<Parameter> with_limits(std::vector<Parameter> own);

    std::string& path() { return path_; }
    const Limits& limits() const { return limits_; }

private:
    std::string path_;
    Limits limits_;
};

} // namespace drft::cli
