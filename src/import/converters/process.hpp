#pragma once

#include "import/internal/reader.hpp"

#include <string>
#include <vector>

namespace drft::import_detail {

struct ProgramOutput {
    int status = 0;
    std::string out, err;
};

/// Runs a program, sought on the PATH if its name has no slash, with `input` to read. It is an error, which calls the
/// program `title`, if it cannot be started (`not_found`), is ended by a signal, or has to be stopped after `seconds`.
Result<ProgramOutput> run_converter(const char* title, std::vector<std::string> arguments, Bytes input, double seconds);

/// How long a converter may take over the file that is being imported.
double converter_seconds(const ImportContext& context);

} // namespace drft::import_detail
