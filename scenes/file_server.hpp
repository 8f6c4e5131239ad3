#pragma once

#include <drft/base/file.hpp>

#include <memory>
#include <string>

namespace drft::scenes {

struct FileServerOptions {
    double bytes_per_second = 0; ///< Shared by all connections; 0 is no limit.
    double delay_seconds = 0;    ///< Before each answer.
    bool honours_ranges = true;
};

/// One file over HTTP/1.1, on a free port of the loopback address, with a thread for each connection.
class FileServer {
public:
    /// It listens at once, and answers from `start` on, which may be in a forked child.
    explicit FileServer(const FileServerOptions& options = {});
    FileServer(const FileServer&) = delete;
    ~FileServer();

    void start();
    /// The bytes must outlive the server. Later answers give them, under a new ETag.
    void serve(Bytes file);
    /// Answers that many more requests with status 503.
    void refuse_next(int count);

    std::string url() const;
    std::uint64_t request_count() const;
    std::uint64_t sent_bytes() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace drft::scenes
