#include "load/http/exchange.hpp"

#include "base/internal/try.hpp"

#include <algorithm>
#include <charconv>
#include <strings.h>

namespace drft::load_detail {
namespace {

bool is_transient(CURLcode code) {
    constexpr CURLcode passing[] = {CURLE_COULDNT_CONNECT, CURLE_PARTIAL_FILE, CURLE_OPERATION_TIMEDOUT,
                                    CURLE_GOT_NOTHING,     CURLE_SEND_ERROR,   CURLE_RECV_ERROR,
                                    CURLE_HTTP2,           CURLE_HTTP2_STREAM, CURLE_SSL_CONNECT_ERROR};
    return std::ranges::find(passing, code) != std::end(passing);
}

} // namespace

bool starts_in_any_case(std::string_view text, std::string_view start) {
    return text.size() >= start.size() && strncasecmp(text.data(), start.data(), start.size()) == 0;
}

Client::~Client() {
    if (multi_ != nullptr) curl_.multi_cleanup(multi_);
}

void Client::perform() {
    if (open_count_ == 0) return;
    // One call reads only so much from each socket, and the next may be a frame away.
    constexpr std::uint64_t enough = 1 << 20;
    int count = 0;
    for (const std::uint64_t start = received_; received_ - start < enough;) {
        const std::uint64_t before = received_;
        if (curl_.multi_perform(multi_, &count) != CURLM_OK || received_ == before) break;
    }
    while (const CURLMsg* ended = curl_.multi_info_read(multi_, &count)) {
        Exchange* exchange = nullptr;
        curl_.easy_getinfo(ended->easy_handle, CURLINFO_PRIVATE, &exchange);
        exchange->conclude(ended->data.result);
    }
}

bool Client::wait(double seconds) {
    if (open_count_ == 0) return false;
    curl_.multi_poll(multi_, nullptr, 0, static_cast<int>(std::clamp(seconds, 0.0, 1.0) * 1000), nullptr);
    return true;
}

Status Exchange::begin(const RequestHeaders& headers) {
    Curl& curl = client_.curl_;
    const HttpOptions& options = client_.options;
    const char* url = client_.url.data();
    if (client_.multi_ == nullptr) {
        if (!is_http_url(url)) return Error(ErrorCode::invalid_argument, "it is not an http or https URL");
        DRFT_TRY(curl.open());
        client_.multi_ = curl.multi_init();
    }
    if (client_.multi_ != nullptr) easy_ = curl.easy_init();
    if (easy_ == nullptr) return out_of_memory("a download");
    ++client_.open_count_;
    concluded_ = false;
    detail_[0] = '\0';
    last_activity_ = steady_seconds();

    const curl_write_callback on_bytes = [](char* data, std::size_t, std::size_t size, void* target) -> std::size_t {
        auto& self = *static_cast<Exchange*>(target);
        self.last_activity_ = steady_seconds();
        self.client_.received_ += size;
        if (!self.failure_) self.failure_ = self.receive(std::as_bytes(std::span(data, size)));
        return self.failure_ ? 0 : size;
    };
    const auto set = [&](CURLoption option, auto value) { return curl.easy_setopt(easy_, option, value) == CURLE_OK; };
    bool ok = set(CURLOPT_URL, url) && set(CURLOPT_PROTOCOLS_STR, "http,https") &&
              set(CURLOPT_REDIR_PROTOCOLS_STR, starts_in_any_case(url, "https") ? "https" : "http,https") &&
              set(CURLOPT_FOLLOWLOCATION, 1L) && set(CURLOPT_MAXREDIRS, static_cast<long>(options.max_redirects)) &&
              set(CURLOPT_NOSIGNAL, 1L) && set(CURLOPT_USERAGENT, "drft") && set(CURLOPT_ERRORBUFFER, detail_) &&
              set(CURLOPT_WRITEFUNCTION, on_bytes) && set(CURLOPT_WRITEDATA, this) && set(CURLOPT_PRIVATE, this) &&
              set(CURLOPT_RANGE, headers.range);
    if (options.authorities_file != nullptr)
        ok = ok && set(CURLOPT_CAINFO, options.authorities_file) && set(CURLOPT_CAPATH, static_cast<char*>(nullptr));
    if (headers.header != nullptr) {
        headers_ = curl.slist_append(nullptr, headers.header);
        ok = ok && headers_ != nullptr && set(CURLOPT_HTTPHEADER, headers_);
    }
    if (headers.may_compress) ok = ok && set(CURLOPT_ACCEPT_ENCODING, "");
    if (ok && curl.multi_add_handle(client_.multi_, easy_) == CURLM_OK) return {};
    end();
    return Error(ErrorCode::io, "libcurl refused the request");
}

void Exchange::conclude(CURLcode code) {
    concluded_ = true;
    if (failure_) return;
    if (code == CURLE_OK)
        failure_ = receive({});
    else
        failure_ = Failure{Error(ErrorCode::io, "the download failed: %s",
                                 Quoted(detail_[0] != '\0' ? detail_ : client_.curl_.easy_strerror(code)).c_str()),
                           is_transient(code)};
}

bool Exchange::has_ended() {
    const double patience = client_.options.stall_seconds;
    if (!concluded_ && !failure_ && steady_seconds() - last_activity_ > patience)
        failure_ = Failure{Error(ErrorCode::io, "the server sent nothing for %g s", patience), true};
    return concluded_ || failure_;
}

std::optional<Failure> Exchange::end() {
    if (easy_ == nullptr) return {};
    --client_.open_count_;
    client_.curl_.multi_remove_handle(client_.multi_, easy_);
    client_.curl_.easy_cleanup(std::exchange(easy_, nullptr));
    client_.curl_.slist_free_all(std::exchange(headers_, nullptr));
    return std::exchange(failure_, std::nullopt);
}

long Exchange::status() const {
    long code = 0;
    client_.curl_.easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &code);
    return code;
}

std::string_view Exchange::header(const char* name) const {
    curl_header* found = nullptr;
    return client_.curl_.easy_header(easy_, name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : "";
}

std::string_view Exchange::version() const {
    if (!header("Content-Encoding").empty()) return {};
    const std::string_view tag = header("ETag");
    return tag.starts_with('"') ? tag : header("Last-Modified");
}

std::uint64_t Exchange::range_start() const {
    const std::string_view range = header("Content-Range");
    std::uint64_t start = UINT64_MAX;
    if (starts_in_any_case(range, "bytes ")) std::from_chars(range.data() + 6, range.data() + range.size(), start);
    return start;
}

std::optional<Failure> Exchange::check_status(ErrorCode missing) const {
    const long code = status();
    if (code < 200 || code > 299)
        return Failure{Error(missing, "the server answered with status %ld", code),
                       code == 408 || code == 429 || code >= 500};
    if (starts_in_any_case(header("Content-Type"), "text/html"))
        return Failure{Error(missing, "the server sent an HTML page, not a .drft file"), false};
    return {};
}

} // namespace drft::load_detail
