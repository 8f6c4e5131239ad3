#include "support/process.hpp"

#include "support/folders.hpp"

#include <stdexcept>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace drft::test {

Finished run_program(std::vector<std::string> arguments, std::string_view input) {
    const ScratchFolder folder;
    const std::string in = folder.write("in", input), out = folder / "out", err = folder / "err";
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 0, in.c_str(), O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, 1, out.c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&actions, 2, err.c_str(), O_WRONLY | O_CREAT, 0600);

    std::vector<char*> pointers(arguments.size() + 1);
    for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
    pid_t child = 0;
    const int failure = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    if (failure != 0 || waitpid(child, &status, 0) != child) throw std::runtime_error("cannot run " + arguments[0]);

    Finished finished = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(out),
                         read_file(err)};
    // A sanitizer exits with 1, which a test of a refusal would accept.
    if (finished.err.find("Sanitizer") != std::string::npos || finished.err.find("runtime error:") != std::string::npos)
        throw std::runtime_error(finished.err);
    return finished;
}

Finished run_drft(std::vector<std::string> arguments, std::string_view input) {
    arguments.insert(arguments.begin(), program_path("drft"));
    return run_program(std::move(arguments), input);
}

} // namespace drft::test
