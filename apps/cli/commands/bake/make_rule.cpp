#include "commands/bake/make_rule.hpp"

#include "base/internal/try.hpp"
#include "command.hpp"

#include <filesystem>
#include <set>

namespace drft::cli {
namespace {

Result<std::string> escaped(const std::string& path) {
    if (path.find_first_of("\n\r\t") != path.npos || path.ends_with('\\'))
        return Error(ErrorCode::unsupported, "a depfile cannot name %s, for its line break, tab or last backslash",
                     Quoted(path).c_str());
    std::string text;
    std::size_t backslashes = 0;
    for (const char letter : path) {
        if (letter == ' ') text.append(backslashes, '\\');
        if (letter == ' ' || letter == '#' || letter == ':') text += '\\';
        if (letter == '$') text += '$';
        backslashes = letter == '\\' ? backslashes + 1 : 0;
        text += letter;
    }
    return text;
}

} // namespace

Result<std::string> make_rule(const std::string& target, std::span<const std::string> sources, bool relative) {
    std::error_code failure;
    const std::filesystem::path here = relative ? std::filesystem::current_path(failure) : "";
    std::set<std::string> paths;
    for (const std::string& source : sources)
        paths.insert(source.starts_with('/') ? std::filesystem::path(source).lexically_proximate(here).native()
                                             : source);

    DRFT_TRY_ASSIGN(std::string rule, escaped(target));
    rule += ':';
    std::string empty_rules;
    for (const std::string& path : paths) {
        DRFT_TRY_ASSIGN(const std::string name, escaped(path));
        rule += " \\\n  " + name;
        empty_rules += '\n' + name + ":\n";
        if (const std::size_t at = path.find_first_of("\"#$%&'*;=?^|"); at != path.npos)
            warn(std::string("Make, Ninja or CMake may misread the ") + path[at] + " in " + Quoted(path).c_str() +
                 ", and then bake too often or too seldom");
    }
    return rule + '\n' + empty_rules;
}

} // namespace drft::cli
