#pragma once

#include <chrono>
#include <csignal>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace drft::test {

/// A program that runs beside the test, and no longer than this object or the test's process.
class BackgroundProgram {
public:
    /// Both its outputs go to the file `log`.
    BackgroundProgram(std::vector<std::string> arguments, const std::string& log) {
        std::vector<char*> pointers(arguments.size() + 1);
        for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
        const int output = open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
        child_ = fork();
        if (child_ == 0) {
            prctl(PR_SET_PDEATHSIG, SIGTERM);
            dup2(output, 1);
            dup2(output, 2);
            execvp(pointers[0], pointers.data());
            _exit(127);
        }
        close(output);
        if (child_ < 0) throw std::runtime_error("cannot run " + arguments[0]);
    }
    BackgroundProgram(const BackgroundProgram&) = delete;
    ~BackgroundProgram() {
        if (child_ <= 0) return;
        kill(child_, SIGTERM);
        waitpid(child_, nullptr, 0);
    }

    /// False once it has ended.
    bool running() {
        if (child_ > 0 && waitpid(child_, &status_, WNOHANG) == child_) child_ = 0;
        return child_ > 0;
    }
    int status() const { return WIFEXITED(status_) ? WEXITSTATUS(status_) : 128 + WTERMSIG(status_); }

private:
    pid_t child_ = 0;
    int status_ = 0;
};

/// Polls until it holds. False after a minute.
template <class Condition>
bool eventually(Condition holds) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    while (!holds()) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return true;
}

} // namespace drft::test
