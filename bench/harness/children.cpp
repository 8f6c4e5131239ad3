#include "harness/children.hpp"

#include "harness/harness.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

namespace drft::bench {

Cost in_child(const std::string& what, const std::function<void()>& work) {
    rusage usage = {};
    int status = 1;
    std::fflush(stdout);
    const double seconds = wall_seconds([&] {
        const pid_t child = fork();
        if (child == 0) {
            work();
            std::fflush(stdout);
            _exit(0);
        }
        if (child > 0) wait4(child, &status, 0, &usage);
    });
    if (status != 0) fail(what + " did not succeed");
    const auto milliseconds = [](timeval time) {
        return 1e3 * static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e3;
    };
    return {1000 * seconds, milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime),
            static_cast<double>(usage.ru_maxrss) / 1024};
}

Cost run_command(std::vector<std::string> command) {
    return in_child(command[0], [&] {
        std::vector<char*> arguments(command.size() + 1);
        for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        execvp(arguments[0], arguments.data());
        _exit(1);
    });
}

double file_bytes(const std::string& path) {
    return static_cast<double>(std::filesystem::file_size(path));
}

} // namespace drft::bench
