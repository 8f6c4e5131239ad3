#include "support/background.hpp"
#include "support/process.hpp"
#include "tests/load/rig.hpp"

#include <drft/load/http.hpp>

#include <mutex>

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>

namespace drft::test {
namespace {

// Loopback is never reached through a proxy.
[[maybe_unused]] const int without_proxy = setenv("no_proxy", "*", 1);

constexpr HttpOptions hasty = {.retries = 2, .retry_seconds = 0.001};

/// Bound to a free port of the loopback address.
struct Socket {
    Socket() : descriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
        sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
        socklen_t size = sizeof address;
        if (bind(descriptor, reinterpret_cast<sockaddr*>(&address), size) != 0) throw std::runtime_error("cannot bind");
        getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &size);
        host = "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
    }
    Socket(const Socket&) = delete;
    ~Socket() { close(descriptor); }

    int descriptor;
    std::string host;
};

struct Reply {
    std::string text;
    bool stalls = false; ///< Then stays silent until the client leaves.
};

/// Answers each request with the next of its replies, and repeats the last.
class FaultyServer {
public:
    explicit FaultyServer(std::vector<Reply> replies) : replies_(std::move(replies)) {
        listen(socket_.descriptor, 4);
        thread_ = std::jthread([this] {
            for (int client; (client = accept(socket_.descriptor, nullptr, nullptr)) >= 0; close(client), ++ended)
                answer(client);
        });
    }
    ~FaultyServer() { shutdown(socket_.descriptor, SHUT_RDWR); }

    std::string url(const std::string& user = "") const { return "http://" + user + socket_.host + "/model.drft"; }
    std::vector<std::string> requests() {
        const std::lock_guard lock(mutex_);
        return requests_;
    }

    std::atomic<int> ended = 0;

private:
    void answer(int client) {
        std::string request;
        for (char c; !request.ends_with("\r\n\r\n") && recv(client, &c, 1, 0) == 1;) request += c;
        const Reply& reply = replies_[std::min(requests().size(), replies_.size() - 1)];
        {
            const std::lock_guard lock(mutex_);
            requests_.push_back(request);
        }
        send(client, reply.text.data(), reply.text.size(), MSG_NOSIGNAL);
        if (char c; reply.stalls) recv(client, &c, 1, 0);
    }

    std::vector<Reply> replies_;
    Socket socket_;
    std::mutex mutex_;
    std::vector<std::string> requests_;
    std::jthread thread_;
};

std::string response(const std::string& status_and_headers, const std::string& body, std::size_t stated_length) {
    return "HTTP/1.1 " + status_and_headers +
           "\r\nConnection: close\r\nContent-Length: " + std::to_string(stated_length) + "\r\n\r\n" + body;
}

Reply whole(const std::string& status_and_headers, const std::string& body = "") {
    return {response(status_and_headers, body, body.size())};
}

class Http : public testing::Test {
protected:
    Status fetch(const std::string& url, const HttpOptions& options = hasty) {
        start(url, options);
        return rig.loader.finish();
    }
    void start(const std::string& url, const HttpOptions& options = hasty) {
        rig.loader.dispose();
        rig.loader.load(source.emplace(url.c_str(), options));
    }
    LoadPhase phase() const { return rig.loader.progress().phase; }
    bool is_complete() const { return phase() == LoadPhase::ready && rig.corners() == corners_of(model.meshes); }

    /// The first 50,000 bytes of what claims to be the whole file.
    Reply cut(const std::string& status_and_headers = "200 OK\r\nETag: \"one\"") const {
        return {response(status_and_headers, file.substr(0, 50000), file.size())};
    }
    Reply rest(const std::string& tag, std::size_t from = 50000) const {
        return whole("206 Partial Content\r\nETag: " + tag + "\r\nContent-Range: bytes " + std::to_string(from) + "-" +
                         std::to_string(file.size() - 1) + "/" + std::to_string(file.size()),
                     file.substr(from));
    }

    ModelFile model = crowd_of_parts();
    const std::string file = model.write();
    std::optional<HttpSource> source;
    Rig rig{""};
};

TEST_F(Http, NginxServesPlainSecureThrottledGzippedRedirectedAndResumed) {
    const ScratchFolder folder;
    for (const char* place : {"site/model.drft", "site/slow/model.drft", "site/gzip/model.drft"})
        folder.write(place, file);
    const std::string host = Socket().host, site = "http://" + host;
    std::string secure_host = host;
    while (secure_host == host) secure_host = Socket().host;
    const std::string certificate = folder / "site.pem";
    ASSERT_EQ(run_program({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                           "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout",
                           folder / "site.key", "-out", certificate})
                  .status,
              0);
    std::string temporary;
    for (const char* kind : {"client_body", "proxy", "fastcgi", "uwsgi", "scgi"})
        temporary += std::string(kind) + "_temp_path " + folder / "temporary" + ";";
    folder.write("nginx.conf", "daemon off; master_process off; pid nginx.pid; events {} http {" + temporary +
                                   "log_format brief '$status $uri $sent_http_content_encoding';"
                                   "access_log access.log brief; server { listen " +
                                   host + "; listen " + secure_host +
                                   " ssl; ssl_certificate site.pem; ssl_certificate_key site.key; root site;"
                                   "location = /insecure { return 302 " +
                                   site +
                                   "/model.drft; }"
                                   "location /slow/ { limit_rate 1500k; }"
                                   "location /gzip/ { gzip on; gzip_types *; }"
                                   "location = /moved { return 302 /model.drft; }"
                                   "location = /loop { return 302 /loop; } } }");
    BackgroundProgram nginx({"env", "PATH=/usr/sbin:/usr/bin:/usr/local/sbin", "nginx", "-e", "stderr", "-p",
                             folder.path(), "-c", "nginx.conf"},
                            folder / "errors");
    ASSERT_TRUE(eventually([&] { return exists(folder / "nginx.pid") || !nginx.running(); }));
    ASSERT_TRUE(nginx.running()) << read_file(folder / "errors");
    const auto logged = [&](const char* line) {
        return eventually([&] { return read_file(folder / "access.log").find(line) != std::string::npos; });
    };

    for (const char* path : {"/model.drft", "/slow/model.drft", "/gzip/model.drft", "/moved"}) {
        must(fetch(site + path));
        EXPECT_TRUE(is_complete()) << path;
    }
    EXPECT_TRUE(logged("200 /gzip/model.drft gzip"));
    EXPECT_TRUE(fails(fetch(site + "/loop"), ErrorCode::io, "redirects"));
    EXPECT_TRUE(fails(fetch(site + "/missing.drft"), ErrorCode::not_found, "404"));

    must(fetch("https://" + secure_host + "/moved", {.authorities_file = certificate.c_str()}));
    EXPECT_TRUE(is_complete());
    EXPECT_TRUE(fails(fetch("https://" + secure_host + "/model.drft"), ErrorCode::io, "certificate"));
    EXPECT_TRUE(fails(fetch("https://" + secure_host + "/insecure", {.authorities_file = certificate.c_str()}),
                      ErrorCode::io, "rotocol"));

    // A front server is cut off half way, and then hands the rest over to nginx.
    struct stat facts;
    stat((folder / "site/model.drft").c_str(), &facts);
    char tag[64];
    std::snprintf(tag, sizeof tag, "\"%lx-%zx\"", static_cast<unsigned long>(facts.st_mtime), file.size());
    const FaultyServer front(
        {cut(std::string("200 OK\r\nETag: ") + tag), whole("302 Found\r\nLocation: " + site + "/model.drft")});
    must(fetch(front.url()));
    EXPECT_TRUE(is_complete());
    EXPECT_TRUE(logged("206 /model.drft"));

    const Finished drawn = run_drft({"render", site + "/gzip/model.drft", "-o", folder / "out.png", "--size", "32x24"});
    EXPECT_EQ(drawn.status, 0) << drawn.err;
    EXPECT_TRUE(read_file(folder / "out.png").starts_with("\x89PNG"));
}

TEST_F(Http, AnErrorStatusOrAPageIsAbsent) {
    for (const auto& [reply, words, attempts] :
         {std::tuple(whole("404 Not Found"), "status 404", 1U),
          {whole("503 Busy", "later"), "status 503", 3U},
          {whole("200 OK\r\nContent-Type: Text/HTML; charset=utf-8", "<html>"), "HTML page", 1U}}) {
        FaultyServer server({reply});
        const Status fetched = fetch(server.url("me:secret@") + "?key=secret");
        ASSERT_TRUE(fails(fetched, ErrorCode::not_found, words));
        EXPECT_FALSE(contains(fetched.error().message(), "secret"));
        EXPECT_TRUE(contains(fetched.error().message(), server.url()));
        EXPECT_EQ(phase(), LoadPhase::absent);
        EXPECT_EQ(server.requests().size(), attempts);
    }
}

TEST_F(Http, ACutConnectionIsResumed) {
    FaultyServer ranges({whole("503 Busy"), cut(), rest("\"one\"")});
    must(fetch(ranges.url()));
    EXPECT_TRUE(is_complete());
    EXPECT_TRUE(contains(ranges.requests().back(), "Range: bytes=50000-"));
    EXPECT_TRUE(contains(ranges.requests().back(), "If-Range: \"one\""));

    const FaultyServer ignores_range({cut(), whole("200 OK\r\nETag: \"one\"", file)});
    must(fetch(ignores_range.url()));
    EXPECT_TRUE(is_complete());

    const FaultyServer wrong_range({cut(), rest("\"one\"", 50004), whole("200 OK", file)});
    must(fetch(wrong_range.url()));
    EXPECT_TRUE(is_complete());

    FaultyServer no_validator({cut("200 OK"), whole("200 OK", file)});
    must(fetch(no_validator.url()));
    EXPECT_TRUE(is_complete());
    EXPECT_FALSE(contains(no_validator.requests().back(), "Range"));
}

TEST_F(Http, TwoVersionsOfAFileAreNeverJoined) {
    std::string other = file;
    other[49999] ^= 1;
    const Reply replaced = whole("200 OK\r\nETag: \"two\"", other);
    const FaultyServer honest({cut(), replaced}), ignores_if_range({cut(), rest("\"two\""), replaced});
    const FaultyServer shrunk({cut(), whole("200 OK", "tiny")});
    for (const FaultyServer* server : {&honest, &ignores_if_range, &shrunk}) {
        EXPECT_TRUE(fails(fetch(server->url()), ErrorCode::io, "changed on the server"));
        EXPECT_EQ(rig.loader.progress().received_bytes, 50000U);
    }
}

TEST_F(Http, RetriesAreBoundedAndWhatArrivedStays) {
    FaultyServer server({cut()});
    EXPECT_TRUE(fails(fetch(server.url()), ErrorCode::io, "download failed"));
    EXPECT_EQ(phase(), LoadPhase::failed);
    EXPECT_EQ(server.requests().size(), 3U);
    EXPECT_GT(rig.loader.draw(), 5U);

    const Socket not_listening;
    EXPECT_TRUE(fails(fetch("http://" + not_listening.host + "/"), ErrorCode::io, "download failed"));
    EXPECT_TRUE(fails(fetch("model.drft"), ErrorCode::invalid_argument, "not an http"));
}

TEST_F(Http, AWrongLengthIsACutOrHarmless) {
    const FaultyServer too_short({{response("200 OK", file, 50000)}}),
        too_long({{response("200 OK", file, file.size() + 99)}});
    EXPECT_TRUE(fails(fetch(too_short.url()), ErrorCode::malformed, "model.drft"));
    must(fetch(too_long.url()));
    EXPECT_TRUE(is_complete());
}

TEST_F(Http, AStallTimesOutAndCancellingHangsUpAtOnce) {
    const FaultyServer silent({{"", true}});
    EXPECT_TRUE(fails(fetch(silent.url(), {.stall_seconds = 0.05, .retries = 0}), ErrorCode::io, "sent nothing"));

    const FaultyServer stalled({{cut().text, true}});
    start(stalled.url(), {.stall_seconds = 1000});
    EXPECT_TRUE(eventually([&] { return rig.loader.update(0), rig.loader.progress().parts_done != 0; }));
    EXPECT_EQ(stalled.ended, 0);
    rig.loader.cancel();
    EXPECT_TRUE(eventually([&] { return stalled.ended == 1; }));
}

} // namespace
} // namespace drft::test
