#include "support/background.hpp"
#include "support/process.hpp"
#include "tests/load/rig.hpp"

#include <drft/load/http.hpp>

#include "base/internal/steady_clock.hpp"
#include "load/http/fields.hpp"
#include "load/http/url.hpp"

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

    Reply part(std::size_t from, std::size_t to, const std::string& headers = "ETag: \"one\"") const {
        return whole("206 Partial Content\r\n" + headers + "\r\nContent-Range: bytes " + std::to_string(from) + "-" +
                         std::to_string(to - 1) + "/" + std::to_string(file.size()),
                     file.substr(from, to - from));
    }
    static Reply shortened(const Reply& reply, std::size_t missing, bool stalls = false) {
        return {reply.text.substr(0, reply.text.size() - missing), stalls};
    }

    void open(const std::string& url, const HttpOptions& options = hasty) { source.emplace(url.c_str(), options); }
    Result<std::string> range(std::uint64_t offset, std::uint64_t size) {
        struct Receiver final : RangeReceiver {
            void on_bytes(std::uint32_t, Bytes bytes) override { text += text_of(bytes); }
            void on_end(std::uint32_t, const Status& status) override { outcome = status; }
            std::string text;
            std::optional<Status> outcome;
        } receiver;
        if (const Status asked = source->request(0, offset, size); !asked) return asked.error();
        for (source->poll(receiver); !receiver.outcome; source->poll(receiver)) source->wait(0.002);
        if (!*receiver.outcome) return receiver.outcome->error();
        return receiver.text;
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
                                   "location = /up { return 302 https://" +
                                   secure_host +
                                   "/insecure; }"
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
    EXPECT_TRUE(fails(fetch(site + "/up", {.authorities_file = certificate.c_str()}), ErrorCode::io, "https to http"));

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

TEST_F(Http, OnlyAStrongValidatorIsResumedAgainst) {
    const std::string date = "Last-Modified: Tue, 01 Jan 2030 10:00:00 GMT";
    const std::string later = date + "\r\nDate: Tue, 01 Jan 2030 11:00:00 GMT";
    for (const auto& [headers, is_strong] : {std::pair(later, true),
                                             {later + "\r\nETag: W/\"one\"", false},
                                             {date + "\r\nDate: Tue, 01 Jan 2030 10:00:00 GMT", false},
                                             {date, false}}) {
        FaultyServer server(
            {cut("200 OK\r\n" + headers), is_strong ? part(50000, file.size(), headers) : whole("200 OK", file)});
        must(fetch(server.url()));
        EXPECT_TRUE(is_complete());
        EXPECT_EQ(bool(contains(server.requests().back(), "Range")), is_strong) << headers;
    }

    const FaultyServer weak({part(0, 100, date + "\r\nETag: W/\"one\""), part(100, 200, date + "\r\nETag: W/\"two\"")});
    open(weak.url());
    EXPECT_TRUE(fails(range(0, 200), ErrorCode::io, "changed on the server"));
    EXPECT_TRUE(source->changed());
}

TEST_F(Http, APartMayBeShorterOrLongerThanWasAsked) {
    FaultyServer download({cut(), part(50000, 50010), part(50010, 50020), part(50020, 50030), part(49000, 51000),
                           rest("\"one\"", 51000)});
    must(fetch(download.url()));
    EXPECT_TRUE(is_complete());
    EXPECT_EQ(download.requests().size(), 6U);

    FaultyServer ranges({part(10, 20), part(20, 21), part(21, 22), part(22, 23), part(0, 40000),
                         part(file.size() - 5, file.size()), part(11, 20)});
    open(ranges.url());
    EXPECT_EQ(must(range(10, 90)), file.substr(10, 90));
    EXPECT_TRUE(contains(ranges.requests().at(1), "Range: bytes=20-99"));
    EXPECT_EQ(must(range(file.size() - 5, 90)), file.substr(file.size() - 5));
    EXPECT_TRUE(fails(range(10, 10), ErrorCode::io, "wrong part"));
}

TEST_F(Http, ARangeThatIsCutOrStallsGoesOnFromWhereItStopped) {
    FaultyServer server({shortened(part(0, 9000), 7000), shortened(part(2000, 9000), 5000, true),
                         shortened(part(4000, 9000), 3000), shortened(part(6000, 9000), 1), part(8999, 9000),
                         shortened(part(0, 9000), 9000, true)});
    open(server.url(), {.stall_seconds = 0.3, .retries = 0});
    EXPECT_EQ(must(range(0, 9000)), file.substr(0, 9000));
    EXPECT_TRUE(contains(server.requests().at(2), "Range: bytes=4000-8999"));
    EXPECT_TRUE(fails(range(0, 9000), ErrorCode::io, "sent nothing"));

    FaultyServer dribble({shortened(part(0, 99), 98), shortened(part(1, 99), 97), shortened(part(2, 99), 96)});
    open(dribble.url());
    EXPECT_TRUE(fails(range(0, 99), ErrorCode::io, "download failed"));
    EXPECT_EQ(dribble.requests().size(), 3U);
}

TEST_F(Http, RetryAfterHoldsBackEveryRequest) {
    const FaultyServer brief({whole("503 Busy\r\nRetry-After: 1", "later"), whole("200 OK", file)});
    const double start = steady_seconds();
    must(fetch(brief.url()));
    EXPECT_GE(steady_seconds() - start, 1);

    for (const char* wait : {"3600", "Tue, 01 Jan 2008 11:00:00 GMT\r\nDate: Tue, 01 Jan 2008 10:00:00 GMT"}) {
        FaultyServer server({whole(std::string("429 Slow Down\r\nRetry-After: ") + wait)});
        EXPECT_TRUE(fails(fetch(server.url()), ErrorCode::io, "asks to be left for 3"));
        open(server.url());
        EXPECT_TRUE(fails(range(0, 9), ErrorCode::io, "429"));
        EXPECT_TRUE(fails(range(0, 9), ErrorCode::io, "asks to be left for 3"));
        EXPECT_EQ(server.requests().size(), 2U);
    }
}

TEST_F(Http, ACodingThatChangesNothingIsPlainAndAStoredGzipIsDecoded) {
    for (const std::string coding : {"identity", "aws-chunked", "Identity, AWS-Chunked"}) {
        const std::string headers = "ETag: \"one\"\r\nContent-Encoding: " + coding;
        const FaultyServer download({whole("200 OK\r\n" + headers, file)}), ranges({part(5, 50, headers)});
        must(fetch(download.url()));
        EXPECT_TRUE(is_complete()) << coding;
        open(ranges.url());
        EXPECT_EQ(must(range(5, 45)), file.substr(5, 45));
    }

    const ScratchFolder folder;
    ASSERT_EQ(run_program({"gzip", folder.write("model.drft", file)}).status, 0);
    const std::string packed = read_file(folder / "model.drft.gz");
    FaultyServer stored({whole("206 Partial Content\r\nContent-Encoding: gzip\r\nContent-Range: bytes 0-9/" +
                                   std::to_string(packed.size()),
                               packed.substr(0, 10)),
                         whole("200 OK\r\nContent-Encoding: gzip", packed)});
    open(stored.url());
    EXPECT_EQ(must(range(0, 10)), file.substr(0, 10));
    EXPECT_EQ(must(range(50000, 900)), file.substr(50000, 900));
    EXPECT_EQ(stored.requests().size(), 2U);
}

TEST_F(Http, OnlyAPermanentRedirectIsRemembered) {
    const FaultyServer target({part(0, 10)});
    for (const auto& [status, asked] : {std::pair("301 Moved", 1U),
                                        {"308 Moved", 1U},
                                        {"302 Found", 3U},
                                        {"307 Found", 3U},
                                        {"301 Moved\r\nCache-Control: private, no-store", 3U}}) {
        FaultyServer front({whole(status + ("\r\nLocation: " + target.url()), "<html>moved</html>")});
        open(front.url());
        for (int i = 0; i < 3; ++i) EXPECT_EQ(must(range(0, 10)), file.substr(0, 10));
        EXPECT_EQ(front.requests().size(), asked) << status;
    }

    const Reply temporary = whole("302 Found\r\nLocation: /a b"), permanent = whole("301 Moved\r\nLocation: c?d");
    FaultyServer chain({temporary, permanent, part(0, 10)});
    open(chain.url());
    for (int i = 0; i < 2; ++i) must(range(0, 10));
    for (std::size_t i = 0; const char* start : {"GET /model.drft ", "GET /a%20b ", "GET /c?d ", "GET /model.drft "})
        EXPECT_TRUE(chain.requests().at(i++).starts_with(start)) << start;
}

TEST_F(Http, TheCallersHeadersStayWithTheirOwnServer) {
    const char* const headers[] = {"X-Token: secret"};
    const HttpOptions options = {.headers = headers, .cookies = "session=secret"};
    FaultyServer other({whole("200 OK", file)});
    FaultyServer home({whole("302 Found\r\nLocation: /next"), whole("301 Moved\r\nLocation: " + other.url())});
    must(fetch(home.url("me:secret@"), options));
    ASSERT_EQ(home.requests().size(), 2U);
    for (const char* line : {"X-Token: secret", "Cookie: session=secret", "Authorization: Basic"})
        EXPECT_TRUE(contains(home.requests()[0], line) && contains(home.requests()[1], line)) << line;
    open(home.url("me:secret@"), options);
    for (int i = 0; i < 2; ++i) must(range(0, 10));
    for (const std::string& request : other.requests())
        EXPECT_FALSE(contains(request, "secret") || contains(request, "Authorization")) << request;

    for (const char* const line : {"X: 1\r\nY: 2", "no colon", ": 1", "range: bytes=0-1"})
        EXPECT_TRUE(fails(fetch(home.url(), {.headers = {&line, 1}}), ErrorCode::invalid_argument, "headers[0]"));
    EXPECT_TRUE(fails(fetch(home.url(), {.cookies = "a=1\n"}), ErrorCode::invalid_argument, "cookies"));
}

TEST(HttpFields, AnOriginIsASchemeHostAndPort) {
    load_detail::Curl curl;
    must(curl.open());
    const auto trusts = [&](const char* home, const char* other) {
        return load_detail::Url(curl, other).is_trusted_by(load_detail::Url(curl, home));
    };
    EXPECT_TRUE(trusts("http://a.test/x", "HTTP://A.test:80/y") && trusts("http://a.test/", "https://a.test/"));
    for (const char* other :
         {"http://a.test/", "https://b.a.test/", "https://a.test:444/", "https://a.test@b.test/", ""})
        EXPECT_FALSE(trusts("https://a.test/", other)) << other;
}

TEST(HttpFields, AContentRangeMustBeWhole) {
    using load_detail::parse_content_range;
    EXPECT_EQ(parse_content_range("Bytes 3-9/10").value().file_size, 10U);
    EXPECT_EQ(parse_content_range("bytes 3-9/*").value().last, 9U);
    for (const char* value : {"", "bytes ", "bytes */10", "bytes 3-2/10", "bytes 3-10/10", "bytes -3/10", "bytes 3-9",
                              "bytes 3/9-10", "items 3-9/10", "bytes 3-9/x", "bytes 0-99999999999999999999/*"})
        EXPECT_FALSE(parse_content_range(value)) << value;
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
