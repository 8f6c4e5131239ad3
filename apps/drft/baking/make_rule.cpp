#include "baking/make_rule.hpp"

#include "base/try.hpp"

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

Result<std::string> make_rule(const std::string& target, std::span<const std::string> sources) {
    DRFT_TRY_ASSIGN(std::string rule, escaped(target));
    rule += ':';
    for (const std::string& source : std::set(sources.begin(), sources.end())) {
        DRFT_TRY_ASSIGN(const std::string name, escaped(source));
        rule += " \\\n  " + name;
    }
    return rule + '\n';
}

} // namespace drft::cli
