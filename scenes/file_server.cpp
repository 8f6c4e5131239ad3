#include "scenes/file_server.hpp"

#include "base/internal/steady_clock.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <vector>

namespace drft::scenes {
namespace {

void sleep_for(double seconds) {
    if (seconds > 0) std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

bool send_all(int client, const void* data, std::size_t size) {
    return send(client, data, size, MSG_NOSIGNAL) == static_cast<ssize_t>(size);
}

} // namespace

struct FileServer::State {
    bool answer(int client, const std::string& request);
    void converse(int client);

    FileServerOptions options;
    int listener = -1;
    std::uint16_t port = 0;
    std::thread acceptor;
    std::vector<std::pair<int, std::thread>> clients; ///< The acceptor's, until it has ended.
    std::atomic<std::uint64_t> requests = 0, sent = 0;
    std::atomic<int> refusals = 0;

    std::mutex mutex;
    Bytes file;
    int edition = 0;
    double link_free_at = 0;
};

bool FileServer::State::answer(int client, const std::string& request) {
    ++requests;
    sleep_for(options.delay_seconds);
    std::unique_lock lock(mutex);
    Bytes body = file;
    const std::string tag = "\r\nETag: \"" + std::to_string(edition) + '"';
    lock.unlock();

    std::string head = "HTTP/1.1 200 OK";
    std::size_t first = 0, last = SIZE_MAX;
    const std::size_t range = request.find("Range: bytes=");
    if (refusals > 0) {
        --refusals;
        head = "HTTP/1.1 503 Unavailable";
        body = {};
    } else if (options.honours_ranges && range != request.npos &&
               std::sscanf(&request[range], "Range: bytes=%zu-%zu", &first, &last) > 0) {
        last = std::min(last, body.size() - 1);
        head = first > last ? "HTTP/1.1 416 Past The End"
                            : "HTTP/1.1 206 Partial Content\r\nContent-Range: bytes " + std::to_string(first) + '-' +
                                  std::to_string(last) + '/' + std::to_string(body.size());
        body = first > last ? Bytes() : body.subspan(first, last + 1 - first);
    }
    head += tag + "\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n";
    if (!send_all(client, head.data(), head.size())) return false;
    for (Bytes slice; !body.empty(); body = body.subspan(slice.size())) {
        slice = body.first(std::min<std::size_t>(body.size(), options.bytes_per_second > 0 ? 16 << 10 : 1 << 20));
        if (options.bytes_per_second > 0) {
            lock.lock();
            // A sleep that ran over is made up for, within a few milliseconds.
            const double due = link_free_at = std::max(link_free_at, steady_seconds() - 0.004) +
                                              static_cast<double>(slice.size()) / options.bytes_per_second;
            lock.unlock();
            sleep_for(due - steady_seconds());
        }
        sent += slice.size();
        if (!send_all(client, slice.data(), slice.size())) return false;
    }
    return true;
}

void FileServer::State::converse(int client) {
    const int on = 1;
    setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    std::string request;
    char block[1024];
    for (ssize_t size; (size = recv(client, block, sizeof block, 0)) > 0;)
        if (request.append(block, static_cast<std::size_t>(size)).ends_with("\r\n\r\n") &&
            !answer(client, std::exchange(request, {})))
            return;
}

FileServer::FileServer(const FileServerOptions& options) : state_(std::make_unique<State>()) {
    state_->options = options;
    state_->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t size = sizeof address;
    auto* name = reinterpret_cast<sockaddr*>(&address);
    if (bind(state_->listener, name, size) != 0 || listen(state_->listener, 64) != 0 ||
        getsockname(state_->listener, name, &size) != 0)
        throw std::runtime_error("cannot listen on the loopback address");
    state_->port = ntohs(address.sin_port);
}

FileServer::~FileServer() {
    if (state_->acceptor.joinable()) {
        shutdown(state_->listener, SHUT_RDWR);
        state_->acceptor.join();
    }
    for (auto& [client, thread] : state_->clients) {
        shutdown(client, SHUT_RDWR);
        thread.join();
        close(client);
    }
    close(state_->listener);
}

void FileServer::start() {
    state_->acceptor = std::thread([&state = *state_] {
        for (int client; (client = accept4(state.listener, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;)
            state.clients.emplace_back(client, [&state, client] { state.converse(client); });
    });
}

void FileServer::serve(Bytes file) {
    const std::lock_guard lock(state_->mutex);
    state_->file = file;
    ++state_->edition;
}

void FileServer::refuse_next(int count) {
    state_->refusals = count;
}

std::string FileServer::url() const {
    return "http://127.0.0.1:" + std::to_string(state_->port) + "/world.drft";
}

std::uint64_t FileServer::request_count() const {
    return state_->requests;
}

std::uint64_t FileServer::sent_bytes() const {
    return state_->sent;
}

} // namespace drft::scenes
