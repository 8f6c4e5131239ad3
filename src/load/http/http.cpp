#include <drft/load/http.hpp>

#include "base/hash.hpp"
#include "base/try.hpp"
#include "load/http/curl.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <strings.h>

namespace drft {
namespace {

using load_detail::Curl;

/// An attempt that brings this much has earned a new set of retries.
constexpr std::uint64_t real_progress_bytes = 64 << 10;

double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

bool starts_in_any_case(std::string_view text, std::string_view start) {
    return text.size() >= start.size() && strncasecmp(text.data(), start.data(), start.size()) == 0;
}

Quoted without_secrets(std::string_view url) {
    url = url.substr(0, url.find_first_of("?#"));
    const std::size_t slashes = url.find("://"), host = slashes != std::string_view::npos ? slashes + 3 : 0;
    const std::size_t at = url.substr(0, url.find('/', host)).rfind('@');
    if (at == std::string_view::npos || at < host) return Quoted(url);
    char text[1024];
    std::snprintf(text, sizeof text, "%.*s%.*s", static_cast<int>(host), url.data(),
                  static_cast<int>(url.size() - at - 1), url.data() + at + 1);
    return Quoted(text);
}

bool may_pass(CURLcode code) {
    constexpr CURLcode passing[] = {CURLE_COULDNT_CONNECT, CURLE_PARTIAL_FILE, CURLE_OPERATION_TIMEDOUT,
                                    CURLE_GOT_NOTHING,     CURLE_SEND_ERROR,   CURLE_RECV_ERROR,
                                    CURLE_HTTP2,           CURLE_HTTP2_STREAM, CURLE_SSL_CONNECT_ERROR};
    return std::ranges::find(passing, code) != std::end(passing);
}

} // namespace

struct HttpSource::Download {
    /// Why an attempt ended before the file did.
    struct Setback {
        Error error;
        bool may_pass;
    };

    explicit Download(const HttpOptions& chosen) : options(chosen), url(chosen.allocator), buffer(chosen.allocator) {}
    Download(const Download&) = delete;
    ~Download() {
        end_attempt();
        if (multi != nullptr) curl.multi_cleanup(multi);
    }

    Status begin_attempt();
    void end_attempt();
    std::string_view header(const char* name) const;
    std::string_view version() const;
    std::optional<Setback> judge_response();
    std::optional<Setback> receive(Bytes bytes);
    std::optional<Setback> judge_end(CURLcode code);
    Status poll();

    HttpOptions options;
    Array<char> url;
    Curl curl;
    CURLM* multi = nullptr;

    CURL* easy = nullptr; ///< Null between attempts.
    curl_slist* headers = nullptr;
    char detail[CURL_ERROR_SIZE] = {};
    bool judged = false;
    std::optional<Setback> setback;
    std::uint64_t position = 0; ///< In the file, of this attempt's next byte.
    Fnv1a skipped_hash;
    double heard_at = 0;

    /// The ETag or date that a Range may be asked against; empty if resuming means starting again.
    char validator[200] = {};
    std::uint64_t received = 0, received_at_reset = 0;
    Fnv1a received_hash;
    std::uint32_t failures = 0;
    double retry_at = 0;

    Array<std::byte> buffer;
    std::size_t handed_over = 0;
    std::optional<Status> outcome;
};

Status HttpSource::Download::begin_attempt() {
    if (multi == nullptr) {
        if (!is_http_url(url.data())) return Error(ErrorCode::invalid_argument, "it is not an http or https URL");
        DRFT_TRY(curl.open());
        multi = curl.multi_init();
    }
    if (multi != nullptr) easy = curl.easy_init();
    if (easy == nullptr) return out_of_memory("a download");
    judged = false;
    detail[0] = '\0';
    heard_at = now();

    const curl_write_callback on_bytes = [](char* data, std::size_t, std::size_t size, void* self) -> std::size_t {
        auto& download = *static_cast<Download*>(self);
        if (!download.setback) download.setback = download.receive(std::as_bytes(std::span(data, size)));
        return download.setback ? 0 : size;
    };
    const auto set = [&](CURLoption option, auto value) { return curl.easy_setopt(easy, option, value) == CURLE_OK; };
    bool ok = set(CURLOPT_URL, url.data()) && set(CURLOPT_PROTOCOLS_STR, "http,https") &&
              set(CURLOPT_REDIR_PROTOCOLS_STR, starts_in_any_case(url.data(), "https") ? "https" : "http,https") &&
              set(CURLOPT_FOLLOWLOCATION, 1L) && set(CURLOPT_MAXREDIRS, static_cast<long>(options.max_redirects)) &&
              set(CURLOPT_NOSIGNAL, 1L) && set(CURLOPT_USERAGENT, "drft") && set(CURLOPT_ERRORBUFFER, detail) &&
              set(CURLOPT_WRITEFUNCTION, on_bytes) && set(CURLOPT_WRITEDATA, this);
    if (options.authorities_file != nullptr)
        ok = ok && set(CURLOPT_CAINFO, options.authorities_file) && set(CURLOPT_CAPATH, static_cast<char*>(nullptr));
    if (received != 0 && validator[0] != '\0') {
        char range[24], condition[sizeof validator + 16];
        std::snprintf(range, sizeof range, "%" PRIu64 "-", received);
        std::snprintf(condition, sizeof condition, "If-Range: %s", validator);
        headers = curl.slist_append(nullptr, condition);
        ok = ok && headers != nullptr && set(CURLOPT_RANGE, range) && set(CURLOPT_HTTPHEADER, headers);
    } else {
        ok = ok && set(CURLOPT_ACCEPT_ENCODING, "");
    }
    if (!ok || curl.multi_add_handle(multi, easy) != CURLM_OK)
        return Error(ErrorCode::io, "libcurl refused the request");
    return {};
}

void HttpSource::Download::end_attempt() {
    if (easy == nullptr) return;
    curl.multi_remove_handle(multi, easy);
    curl.easy_cleanup(std::exchange(easy, nullptr));
    curl.slist_free_all(std::exchange(headers, nullptr));
}

std::string_view HttpSource::Download::header(const char* name) const {
    curl_header* found = nullptr;
    return curl.easy_header(easy, name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : "";
}

/// Empty for an encoded response, whose ranges would count other bytes than ours.
std::string_view HttpSource::Download::version() const {
    if (!header("Content-Encoding").empty()) return {};
    const std::string_view tag = header("ETag");
    return tag.starts_with('"') ? tag : header("Last-Modified");
}

std::optional<HttpSource::Download::Setback> HttpSource::Download::judge_response() {
    judged = true;
    long status = 0;
    curl.easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    const bool asked_for_range = headers != nullptr;
    if (status == 206 || (status == 416 && asked_for_range)) {
        const std::string_view range = header("Content-Range");
        position = UINT64_MAX;
        if (starts_in_any_case(range, "bytes "))
            std::from_chars(range.data() + 6, range.data() + range.size(), position);
        if (asked_for_range && status == 206 && position == received && version() == validator) return {};
        validator[0] = '\0';
        return Setback{Error(ErrorCode::io, "the server sent the wrong part of the file"), true};
    }
    const ErrorCode missing = received == 0 ? ErrorCode::not_found : ErrorCode::io;
    if (status < 200 || status > 299)
        return Setback{Error(missing, "the server answered with status %ld", status),
                       status == 408 || status == 429 || status >= 500};
    if (starts_in_any_case(header("Content-Type"), "text/html"))
        return Setback{Error(missing, "the server sent an HTML page, not a .drft file"), false};

    // The whole file, perhaps a newer one: what we have must turn out to be its start.
    position = 0;
    skipped_hash = {};
    const std::string_view tag = version();
    validator[0] = '\0';
    if (received == 0 && tag.size() < sizeof validator) validator[tag.copy(validator, tag.size())] = '\0';
    return {};
}

std::optional<HttpSource::Download::Setback> HttpSource::Download::receive(Bytes bytes) {
    heard_at = now();
    if (!judged)
        if (auto refusal = judge_response()) return refusal;
    if (position < received) {
        const Bytes old = bytes.first(std::min<std::uint64_t>(bytes.size(), received - position));
        skipped_hash.add(old);
        position += old.size();
        bytes = bytes.subspan(old.size());
        if (position == received && skipped_hash.value() != received_hash.value())
            return Setback{Error(ErrorCode::io, "the file changed on the server during the download"), false};
    }
    if (!buffer.append(bytes)) return Setback{out_of_memory("a download"), false};
    received_hash.add(bytes);
    position += bytes.size();
    received += bytes.size();
    return {};
}

std::optional<HttpSource::Download::Setback> HttpSource::Download::judge_end(CURLcode code) {
    if (code != CURLE_OK)
        return Setback{Error(ErrorCode::io, "the download failed: %s",
                             Quoted(detail[0] != '\0' ? detail : curl.easy_strerror(code)).c_str()),
                       may_pass(code)};
    if (!judged)
        if (auto refusal = judge_response()) return refusal;
    if (position < received)
        return Setback{Error(ErrorCode::io, "the file changed on the server during the download"), false};
    outcome.emplace();
    return {};
}

Status HttpSource::Download::poll() {
    if (easy == nullptr) {
        if (now() < retry_at) return {};
        DRFT_TRY(begin_attempt());
    }
    int count = 0;
    if (curl.multi_perform(multi, &count) != CURLM_OK) return Error(ErrorCode::io, "libcurl failed");
    const CURLMsg* ended = curl.multi_info_read(multi, &count);
    if (!setback && ended != nullptr) setback = judge_end(ended->data.result);
    if (!setback && !outcome && now() - heard_at > options.stall_seconds)
        setback = Setback{Error(ErrorCode::io, "the server sent nothing for %g s", options.stall_seconds), true};
    if (!setback) return {};

    const Setback last = *std::exchange(setback, std::nullopt);
    end_attempt();
    if (received - received_at_reset >= real_progress_bytes) {
        received_at_reset = received;
        failures = 0;
    }
    if (!last.may_pass || failures == options.retries) return last.error;
    retry_at = now() + std::ldexp(options.retry_seconds, static_cast<int>(std::min(failures++, 6U)));
    return {};
}

bool is_http_url(std::string_view text) {
    return starts_in_any_case(text, "http://") || starts_in_any_case(text, "https://");
}

HttpSource::HttpSource(const char* url, const HttpOptions& options)
    : name_(without_secrets(url)), download_(Owned<Download>::make(options.allocator, options)) {
    if (download_ && !download_->url.append({url, std::strlen(url) + 1})) download_ = {};
}

Result<Arrival> HttpSource::read(std::size_t most) {
    if (!download_) return Error(ErrorCode::io, "%s: the download is closed, or there was no memory for it", name());
    Download& download = *download_;
    if (download.handed_over == download.buffer.size()) {
        download.buffer.clear();
        download.handed_over = 0;
        if (!download.outcome)
            if (const Status polled = download.poll(); !polled) download.outcome = polled.error().within("%s", name());
        if (download.buffer.empty() && download.outcome) {
            DRFT_TRY(*download.outcome);
            return Arrival{.ended = true};
        }
    }
    const Bytes left = Bytes(download.buffer).subspan(download.handed_over);
    const Bytes bytes = left.first(std::min(most, left.size()));
    download.handed_over += bytes.size();
    return Arrival{bytes};
}

void HttpSource::wait(double seconds) {
    if (!download_ || download_->easy == nullptr) return ByteSource::wait(seconds);
    download_->curl.multi_poll(download_->multi, nullptr, 0, static_cast<int>(std::clamp(seconds, 0.0, 1.0) * 1000),
                               nullptr);
}

void HttpSource::close() {
    download_ = {};
}

} // namespace drft
