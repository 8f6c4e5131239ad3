#pragma once

#include <drft/base/result.hpp>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace drft::cli {

/// One argument of a command. Only main.cpp sees the parsing library, which is slow to compile.
struct Parameter {
    /// "FILE" for a positional one; "--json" or "-o,--output" for an option.
    std::string names;
    /// Shown in the help. An option without one is a flag, and `read` gets no text.
    std::string value_name = {};
    std::string help;
    /// Takes the value. Its error is reported as wrong usage, after the option's name.
    std::function<Status(std::string_view)> read;
    bool required = false;
    /// Lets the value be left out, and is then used in its place.
    std::string implied_value = {};
};

Parameter positional(std::string name, std::string& target, std::string help);
Parameter flag(std::string names, bool& target, std::string help);
Parameter text_option(std::string names, std::string value_name, std::string& target, std::string help);
/// Names a file to write. It refuses "-", which people mean as standard output.
Parameter output_option(std::string names, std::string value_name, std::string& target, std::string help);

/// Exactly as many finite numbers as `out` holds, between `separator`s; a space stands for any run of blanks.
Status read_numbers(std::string_view text, char separator, std::span<double> out);

class Command {
public:
    virtual ~Command() = default;
    /// Their `read` functions may point into this object.
    virtual std::vector<Parameter> parameters() = 0;
    /// Checks that span several arguments. An error is wrong usage: status 2.
    virtual Status check_usage() { return {}; }
    /// An error is printed and gives status 1.
    virtual Status run() = 0;
};

struct CommandEntry {
    const char* name;
    const char* summary;
    std::unique_ptr<Command> (*make)();
};

std::vector<CommandEntry>& command_table();

/// A command's file enters it with `const Registered<Bake> bake_command("bake", "...");`.
template <class Kind>
struct Registered {
    Registered(const char* name, const char* summary) {
        command_table().push_back(
            {name, summary, []() -> std::unique_ptr<Command> { return std::make_unique<Kind>(); }});
    }
};

/// One line on standard error.
void warn(std::string_view message);
/// Text from a file, whole, made safe to print.
std::string printable(std::string_view text);

} // namespace drft::cli
