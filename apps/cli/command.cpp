#include "command.hpp"

#include "base/internal/escape.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>

namespace drft::cli {

Parameter text_option(std::string names, std::string value_name, std::string& target, std::string help) {
    const auto read = [&target](std::string_view text) {
        target = text;
        return Status();
    };
    return {.names = std::move(names), .value_name = std::move(value_name), .help = std::move(help), .read = read};
}

Parameter output_option(std::string names, std::string value_name, std::string& target, std::string help) {
    Parameter parameter = text_option(std::move(names), std::move(value_name), target, std::move(help));
    parameter.read = [store = std::move(parameter.read)](std::string_view text) -> Status {
        if (text == "-") return Error(ErrorCode::invalid_argument, "this needs a file's name, not \"-\"");
        return store(text);
    };
    return parameter;
}

Parameter positional(std::string name, std::string& target, std::string help) {
    Parameter parameter = text_option(std::move(name), "", target, std::move(help));
    parameter.required = true;
    return parameter;
}

Parameter flag(std::string names, bool& target, std::string help) {
    const auto read = [&target](std::string_view) {
        target = true;
        return Status();
    };
    return {.names = std::move(names), .help = std::move(help), .read = read};
}

Status read_numbers(std::string_view text, char separator, std::span<double> out) {
    constexpr std::string_view blanks = " \t\r";
    std::string_view rest = text;
    const auto skip_blanks = [&] { rest.remove_prefix(std::min(rest.find_first_not_of(blanks), rest.size())); };
    const auto read_all = [&] {
        for (double& number : out) {
            const std::size_t before = rest.size();
            skip_blanks();
            if (&number != out.data()) {
                if (separator == ' ' ? rest.size() == before : !rest.starts_with(separator)) return false;
                if (separator != ' ') rest.remove_prefix(1);
                skip_blanks();
            }
            if (rest.starts_with('+') && !rest.starts_with("+-")) rest.remove_prefix(1);
            const auto [end, failure] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
            if (failure != std::errc() || !std::isfinite(number)) return false;
            rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
        }
        skip_blanks();
        return rest.empty();
    };
    if (read_all()) return {};
    if (out.size() == 1) return Error(ErrorCode::invalid_argument, "%s is not a number", Quoted(text).c_str());
    return Error(ErrorCode::invalid_argument, "%s is not %zu numbers separated by '%c'", Quoted(text).c_str(),
                 out.size(), separator);
}

std::vector<CommandEntry>& command_table() {
    static std::vector<CommandEntry> table;
    return table;
}

void warn(std::string_view message) {
    std::fprintf(stderr, "drft: warning: %.*s\n", static_cast<int>(message.size()), message.data());
}

std::string printable(std::string_view text) {
    std::string out;
    while (!text.empty()) {
        const Escaped character = escape_first(text);
        out.append(character.text, character.size);
        text.remove_prefix(character.used);
    }
    return out;
}

} // namespace drft::cli
