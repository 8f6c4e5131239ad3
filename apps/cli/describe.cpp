#include "describe.hpp"

#include "command.hpp"

#include <fmt/core.h>

namespace drft::cli {
namespace {

bool is_option(const Parameter& parameter) {
    return parameter.names.starts_with('-');
}

std::vector<std::string> names_of(const Parameter& option) {
    std::vector<std::string> names(1);
    for (const char letter : option.names) {
        if (letter == ',')
            names.emplace_back();
        else
            names.back() += letter;
    }
    return names;
}

/// With a backslash before each of the `special` characters.
std::string escaped(std::string_view text, std::string_view special) {
    std::string result;
    for (const char letter : text)
        result += special.find(letter) != special.npos ? std::string{'\\', letter} : std::string{letter};
    return result;
}

std::string as_roff(std::string_view text) {
    return "\\&" + escaped(text, "\\-");
}

/// For zsh, within single quotes, where brackets and colons have meanings.
std::string as_zsh(std::string_view text) {
    std::string result;
    for (const char letter : escaped(text, "[]:")) result += letter == '\'' ? "'\\''" : std::string{letter};
    return result;
}

std::string manual(std::string_view version) {
    std::string page =
        fmt::format(".TH DRFT 1 \"\" \"drft {}\"\n.SH NAME\ndrft \\- bake, stream and collide with 3D models\n"
                    ".SH SYNOPSIS\n.B drft\n.I COMMAND\n[options]\n.SH DESCRIPTION\n{}\n.SH COMMANDS\n",
                    version, as_roff(program_summary));
    for (const CommandEntry& entry : command_table()) {
        std::string usage = entry.name, list;
        const std::unique_ptr<Command> command = entry.make();
        for (const Parameter& parameter : command->parameters()) {
            const std::string shown =
                parameter.names + (parameter.value_name.empty() ? "" : " " + parameter.value_name);
            if (parameter.required) usage += ' ' + shown;
            list += fmt::format(".TP\n.B {}\n{}\n", as_roff(shown), as_roff(parameter.help));
        }
        page += fmt::format(".SS drft {}\n{}.\n{}", as_roff(usage), as_roff(entry.summary), list);
    }
    return page + ".SH OPTIONS\n.TP\n.B \\-\\-help\nList the commands, or after one, its options.\n"
                  ".TP\n.B \\-\\-version\nPrint the release.\n"
                  ".TP\n.B \\-\\-describe man|bash|zsh|fish\nPrint this page, or a shell's completions.\n"
                  ".SH EXIT STATUS\n0 for success, 1 for a refusal or a fault, and 2 for wrong usage.\n"
                  ".SH ENVIRONMENT\n.TP\n.B BLENDER\nThe program that converts a .blend file.\n"
                  ".TP\n.B TMPDIR\nWhere a bake with regions keeps its temporary file.\n"
                  ".TP\n.B DRFT_LANES\nForces a kind of SIMD: scalar, sse2, avx2 or neon. No result depends on it.\n"
                  ".SH SEE ALSO\nThe manual, in\n.IR share/doc/drft .\n";
}

std::string bash_completions() {
    std::string commands, cases;
    for (const CommandEntry& entry : command_table()) {
        commands += std::string(entry.name) + ' ';
        cases += fmt::format("    {}) words='", entry.name);
        const std::unique_ptr<Command> command = entry.make();
        for (const Parameter& parameter : command->parameters())
            if (is_option(parameter))
                for (const std::string& name : names_of(parameter)) cases += name + ' ';
        cases += "--help' ;;\n";
    }
    return fmt::format(
        "_drft() {{\n    local word=${{COMP_WORDS[COMP_CWORD]}} words=''\n    case ${{COMP_WORDS[1]}} in\n{}    esac\n"
        "    if ((COMP_CWORD == 1)); then\n        words='{}--describe --help --version'\n"
        "    elif [[ $word != -* ]]; then\n        return\n    fi\n"
        "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}}\ncomplete -o default -F _drft drft\n",
        cases, commands);
}

std::string zsh_completions() {
    std::string commands, cases;
    for (const CommandEntry& entry : command_table()) {
        commands += fmt::format("        '{}:{}'\n", entry.name, as_zsh(entry.summary));
        cases += fmt::format("{}) _arguments", entry.name);
        const std::unique_ptr<Command> command = entry.make();
        for (const Parameter& parameter : command->parameters()) {
            if (!is_option(parameter)) continue;
            const std::string value =
                parameter.value_name.empty() ? "" : ':' + as_zsh(parameter.value_name) + ":_files";
            for (const std::string& name : names_of(parameter))
                cases += fmt::format(" \\\n    '{}[{}]{}'", name, as_zsh(parameter.help), value);
        }
        cases += " \\\n    '*:file:_files' ;;\n";
    }
    return fmt::format(
        "#compdef drft\nif ((CURRENT == 2)); then\n    local -a known=(\n{}    )\n    _describe command known\n"
        "    return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in\n{}esac\n",
        commands, cases);
}

std::string fish_completions() {
    std::string lines;
    for (const CommandEntry& entry : command_table()) {
        lines += fmt::format("complete -c drft -f -n __fish_use_subcommand -a {} -d '{}'\n", entry.name,
                             escaped(entry.summary, "\\'"));
        const std::unique_ptr<Command> command = entry.make();
        for (const Parameter& parameter : command->parameters()) {
            if (!is_option(parameter)) continue;
            lines += fmt::format("complete -c drft -n '__fish_seen_subcommand_from {}'", entry.name);
            for (const std::string& name : names_of(parameter))
                lines += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
            lines +=
                fmt::format("{} -d '{}'\n", parameter.value_name.empty() ? "" : " -r", escaped(parameter.help, "\\'"));
        }
    }
    return lines;
}

} // namespace

std::string describe(std::string_view form, std::string_view version) {
    if (form == "man") return manual(version);
    return form == "bash" ? bash_completions() : form == "zsh" ? zsh_completions() : fish_completions();
}

} // namespace drft::cli
