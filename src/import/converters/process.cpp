#include "import/converters/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <thread>

namespace drft::import_detail {
namespace {

/// A file with no name. Unlike a pipe it never fills, so neither side can wait on the other.
class Channel {
public:
    Channel() : file_(std::tmpfile()) {
        if (file_ != nullptr) fcntl(descriptor(), F_SETFD, FD_CLOEXEC);
    }
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    ~Channel() {
        if (file_ != nullptr) std::fclose(file_);
    }

    int descriptor() const { return fileno(file_); }
    bool fill(Bytes bytes) {
        return file_ != nullptr &&
               (bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file_) == bytes.size()) &&
               std::fflush(file_) == 0 && lseek(descriptor(), 0, SEEK_SET) == 0;
    }
    std::string contents() const {
        std::string text(static_cast<std::size_t>(std::max<off_t>(0, lseek(descriptor(), 0, SEEK_END))), '\0');
        std::rewind(file_);
        text.resize(std::fread(text.data(), 1, text.size(), file_));
        return text;
    }

private:
    std::FILE* file_;
};

/// False if the time ran out.
bool wait_for(pid_t child, double seconds, int& status) {
    const auto start = std::chrono::steady_clock::now();
    for (;;) {
        const pid_t ended = waitpid(child, &status, WNOHANG);
        if (ended == child || (ended < 0 && errno != EINTR)) return true;
        const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
        if (waited.count() > seconds) return false;
        std::this_thread::sleep_for(std::chrono::duration<double>(std::clamp(waited.count() / 20, 0.0005, 0.05)));
    }
}

} // namespace

double converter_seconds(const ImportContext& context) {
    const double chosen = context.options.converter_seconds;
    return chosen > 0 ? std::min(chosen, 1e8) : 60 + static_cast<double>(context.bytes().size()) / 1e5;
}

Result<ProgramOutput> run_converter(const char* title, std::vector<std::string> arguments, Bytes input,
                                    double seconds) {
    Channel channels[3];
    for (int i = 0; i < 3; ++i)
        if (!channels[i].fill(i == 0 ? input : Bytes()))
            return Error(ErrorCode::io, "cannot make a temporary file for %s: %s", title, std::strerror(errno));
    std::vector<char*> pointers(arguments.size() + 1);
    std::ranges::transform(arguments, pointers.begin(), [](std::string& argument) { return argument.data(); });

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; ++i) posix_spawn_file_actions_adddup2(&actions, channels[i].descriptor(), i);
    pid_t child = 0;
    const int failure = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0)
        return Error(ErrorCode::not_found, "cannot run %s as %s: %s", title, Quoted(arguments[0]).c_str(),
                     std::strerror(failure));

    int status = 0;
    if (!wait_for(child, seconds, status)) {
        kill(child, SIGKILL);
        while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
        }
        return Error(ErrorCode::limit_exceeded,
                     "%s was stopped after %.0f s on it (converter_seconds); export it as glTF", title, seconds);
    }
    if (WIFSIGNALED(status))
        return Error(ErrorCode::malformed,
                     "%s crashed on it (signal %d), so it may be damaged; export it again, or as glTF", title,
                     WTERMSIG(status));
    return ProgramOutput{WEXITSTATUS(status), channels[1].contents(), channels[2].contents()};
}

} // namespace drft::import_detail
