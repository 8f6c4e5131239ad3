#include "command.hpp"
#include "describe.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <cstdio>

namespace drft::cli {
namespace {

constexpr int refused = 1, wrong_usage = 2;

void declare(CLI::App& app, const Parameter& parameter) {
    const auto take = [parameter](const std::string& text) {
        if (const Status status = parameter.read(text); !status)
            throw CLI::ValidationError(parameter.names, status.error().message());
    };
    if (parameter.names.starts_with('-') && parameter.value_name.empty()) {
        app.add_flag_callback(
            parameter.names, [take] { take({}); }, parameter.help);
        return;
    }
    const auto take_last = [take, implied = parameter.implied_value](const CLI::results_t& values) {
        take(values.empty() || values.back().empty() ? implied : values.back());
        return true;
    };
    CLI::Option* option = app.add_option(parameter.names, take_last, parameter.help);
    option->type_name(parameter.value_name)->required(parameter.required);
    if (parameter.names.starts_with('-')) option->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    if (!parameter.implied_value.empty()) option->expected(0, 1);
}

int fail(int status, const std::string& message) {
    std::fflush(stdout);
    std::fprintf(stderr, "drft: %s\n", message.c_str());
    return status;
}

int run(int argument_count, char** arguments) {
    CLI::App app(program_summary, "drft");
    std::string form;
    app.add_option("--describe", form, "Print the manual page, or a shell's completions")
        ->type_name("FORM")
        ->check(CLI::IsMember({"man", "bash", "zsh", "fish"}));
    app.set_version_flag("--version", "drft " DRFT_VERSION);
    app.require_subcommand(0, 1);

    std::vector<CommandEntry>& table = command_table();
    std::sort(table.begin(), table.end(),
              [](const CommandEntry& a, const CommandEntry& b) { return std::string_view(a.name) < b.name; });
    std::vector<std::unique_ptr<Command>> commands;
    for (const CommandEntry& entry : table) {
        CLI::App& command_app = *app.add_subcommand(entry.name, entry.summary)->group("Commands");
        for (const Parameter& parameter : commands.emplace_back(entry.make())->parameters())
            declare(command_app, parameter);
    }

    try {
        app.parse(argument_count, arguments);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        const std::string command = app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
        return fail(wrong_usage, error.what() + ("; see drft " + command + "--help"));
    }

    if (!form.empty()) {
        std::fputs(describe(form, DRFT_VERSION).c_str(), stdout);
        return std::fflush(stdout) == 0 ? 0 : fail(refused, "cannot write standard output");
    }
    for (std::size_t i = 0; i < table.size(); ++i) {
        if (!app.got_subcommand(table[i].name)) continue;
        if (const Status usage = commands[i]->check_usage(); !usage) return fail(wrong_usage, usage.error().message());
        if (const Status outcome = commands[i]->run(); !outcome) return fail(refused, outcome.error().message());
        if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) return fail(refused, "cannot write standard output");
        return 0;
    }
    std::fputs(app.help().c_str(), stderr);
    return wrong_usage;
}

} // namespace
} // namespace drft::cli

int main(int argument_count, char** arguments) {
    try {
        return drft::cli::run(argument_count, arguments);
    } catch (const std::bad_alloc&) {
        return drft::cli::fail(drft::cli::refused, "out of memory");
    } catch (const std::exception& error) {
        return drft::cli::fail(drft::cli::refused, error.what());
    }
}
