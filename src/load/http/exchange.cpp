#include "load/http/exchange.hpp"

#include "base/internal/hash.hpp"
#include "base/internal/try.hpp"
#include "load/http/url.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <ctime>

namespace drft::load_detail {
namespace {

/// Reading this much of a redirect's body costs less than a new connection.
constexpr std::size_t longest_ignored_body = 64 << 10;
/// A date has whole seconds and may come from another clock than the answer's, so it is strong only once this old.
constexpr double strong_date_seconds = 60;

Status assign(Array<char>& text, const char* from) {
    text.clear();
    return text.append({from, std::strlen(from) + 1}) ? Status() : out_of_memory("a URL");
}

bool is_transient(CURLcode code) {
    constexpr CURLcode passing[] = {CURLE_COULDNT_CONNECT, CURLE_PARTIAL_FILE, CURLE_OPERATION_TIMEDOUT,
                                    CURLE_GOT_NOTHING,     CURLE_SEND_ERROR,   CURLE_RECV_ERROR,
                                    CURLE_HTTP2,           CURLE_HTTP2_STREAM, CURLE_SSL_CONNECT_ERROR};
    return std::ranges::find(passing, code) != std::end(passing);
}

} // namespace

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

Status Client::open() {
    if (multi_ != nullptr) return {};
    if (!is_http_url(url.data())) return Error(ErrorCode::invalid_argument, "it is not an http or https URL");
    // The text may be secret, so a message gives only its place.
    for (std::size_t i = 0; i < options.headers.size(); ++i)
        if (options.headers[i] == nullptr || !is_allowed_header(options.headers[i]))
            return Error(ErrorCode::invalid_argument,
                         "headers[%zu] is not one line of \"Name: value\", or is Range, If-Range or Accept-Encoding",
                         i);
    if (options.cookies != nullptr && !is_field_value(options.cookies))
        return Error(ErrorCode::invalid_argument, "the cookies have a control character");
    DRFT_TRY(curl_.open());
    multi_ = curl_.multi_init();
    return multi_ != nullptr ? Status() : out_of_memory("a download");
}

Status Exchange::begin(const RequestHeaders& headers) {
    DRFT_TRY(client_.open());
    DRFT_TRY(assign(url_, client_.moved_to_.empty() ? client_.url.data() : client_.moved_to_.data()));
    request_ = headers;
    redirects_ = 0;
    all_permanent_ = true;
    concluded_ = must_resend_ = false;
    if (steady_seconds() >= client_.not_before_) DRFT_TRY(send());
    is_open_ = true;
    return {};
}

bool Exchange::add_header(const char* line) {
    curl_slist* const longer = client_.curl_.slist_append(headers_, line);
    if (longer != nullptr) headers_ = longer;
    return longer != nullptr;
}

Status Exchange::send() {
    Curl& curl = client_.curl_;
    const HttpOptions& options = client_.options;
    easy_ = curl.easy_init();
    if (easy_ == nullptr) return out_of_memory("a download");
    ++client_.open_count_;
    ignored_bytes_ = 0;
    detail_[0] = '\0';
    last_activity_ = steady_seconds();
    decodes_ = request_.may_compress && client_.decodes_;

    const curl_write_callback on_bytes = [](char* data, std::size_t, std::size_t size, void* target) {
        return static_cast<Exchange*>(target)->on_body(std::as_bytes(std::span(data, size)));
    };
    const auto set = [&](CURLoption option, auto value) { return curl.easy_setopt(easy_, option, value) == CURLE_OK; };
    bool ok = set(CURLOPT_URL, url_.data()) && set(CURLOPT_PROTOCOLS_STR, "http,https") && set(CURLOPT_NOSIGNAL, 1L) &&
              set(CURLOPT_USERAGENT, "drft") && set(CURLOPT_ERRORBUFFER, detail_) &&
              set(CURLOPT_WRITEFUNCTION, on_bytes) && set(CURLOPT_WRITEDATA, this) && set(CURLOPT_PRIVATE, this);
    if (options.authorities_file != nullptr)
        ok = ok && set(CURLOPT_CAINFO, options.authorities_file) && set(CURLOPT_CAPATH, static_cast<char*>(nullptr));
    char text[256];
    if (request_.first_byte) {
        const int length = std::snprintf(text, sizeof text, "%" PRIu64 "-", *request_.first_byte);
        if (request_.last_byte) std::snprintf(text + length, 24, "%" PRIu64, *request_.last_byte);
        ok = ok && set(CURLOPT_RANGE, text);
    }
    if (request_.if_range != nullptr) {
        std::snprintf(text, sizeof text, "If-Range: %s", request_.if_range);
        ok = ok && add_header(text);
    }
    // Without the field, a server may choose any coding (12.5.3).
    ok = ok && (decodes_ ? set(CURLOPT_ACCEPT_ENCODING, "") : add_header("Accept-Encoding: identity"));

    if (const Url home(curl, client_.url.data()), here(curl, url_.data()); here.is_trusted_by(home)) {
        for (const char* line : options.headers) ok = ok && add_header(line);
        ok = ok && set(CURLOPT_COOKIE, options.cookies);
        if (here.user() == nullptr)
            ok = ok && set(CURLOPT_USERNAME, home.user()) && set(CURLOPT_PASSWORD, home.password());
    }
    if (ok && set(CURLOPT_HTTPHEADER, headers_) && curl.multi_add_handle(client_.multi_, easy_) == CURLM_OK) return {};
    hang_up();
    return Error(ErrorCode::io, "libcurl refused the request");
}

/// Returns how many it took; any fewer end the transfer.
std::size_t Exchange::on_body(Bytes bytes) {
    last_activity_ = steady_seconds();
    client_.received_ += bytes.size();
    if (is_redirect()) return (ignored_bytes_ += bytes.size()) <= longest_ignored_body ? bytes.size() : 0;
    if (request_.may_compress && !decodes_ && is_encoded()) {
        client_.decodes_ = true;
        failure_ = Failure{Error(ErrorCode::io, "the server changed the file's Content-Encoding"), true};
    }
    if (!failure_) failure_ = receive(bytes);
    return failure_ ? 0 : bytes.size();
}

void Exchange::conclude(CURLcode code) {
    concluded_ = true;
    note_retry_after();
    if (failure_ || is_redirect()) return;
    if (code == CURLE_OK) {
        failure_ = receive({});
    } else if (code == CURLE_BAD_CONTENT_ENCODING && decodes_ && !is_encoded()) {
        client_.decodes_ = false;
        must_resend_ = true;
    } else {
        failure_ = Failure{Error(ErrorCode::io, "the download failed: %s",
                                 Quoted(detail_[0] != '\0' ? detail_ : client_.curl_.easy_strerror(code)).c_str()),
                           is_transient(code)};
    }
}

bool Exchange::is_redirect() const {
    const long code = status();
    return (code == 301 || code == 302 || code == 303 || code == 307 || code == 308) && !header("Location").empty();
}

Status Exchange::follow_redirect() {
    const Curl& curl = client_.curl_;
    if (redirects_++ == client_.options.max_redirects)
        return Error(ErrorCode::io, "it was sent through more than %u redirects", client_.options.max_redirects);
    Array<char> target(url_.allocator());
    DRFT_TRY(Url::resolve(curl, url_.data(), header("Location").data(), target));
    if (!is_http_url(target.data()) ||
        (starts_in_any_case(url_.data(), "https:") && !starts_in_any_case(target.data(), "https:")))
        return Error(ErrorCode::io, "a redirect leads from https to http, or to another protocol, and is refused");

    // A permanent one may be remembered unless its own fields say otherwise (15.4.2).
    all_permanent_ = all_permanent_ && (status() == 301 || status() == 308);
    for (std::string_view directives = header("Cache-Control"); !directives.empty();) {
        const std::string_view directive = take_item(directives);
        for (const std::string_view forbidding : {"no-store", "no-cache", "max-age=0"})
            all_permanent_ = all_permanent_ && !equal_in_any_case(directive, forbidding);
    }
    if (all_permanent_) DRFT_TRY(assign(client_.moved_to_, target.data()));
    url_ = std::move(target);
    return {};
}

/// In seconds since 1970.
std::optional<double> Exchange::date_in(const char* name) const {
    const std::time_t date = client_.curl_.getdate(header(name).data(), nullptr);
    return date != -1 ? std::optional(static_cast<double>(date)) : std::nullopt;
}

/// It is a count of seconds, or a date on the server's own clock (10.2.3).
void Exchange::note_retry_after() {
    if (status() < 300) return;
    double seconds = 0;
    if (const std::optional<std::uint64_t> count = parse_digits(header("Retry-After")))
        seconds = static_cast<double>(*count);
    else if (const std::optional<double> date = date_in("Retry-After"))
        seconds = *date - date_in("Date").value_or(static_cast<double>(std::time(nullptr)));
    client_.not_before_ = std::max(client_.not_before_, steady_seconds() + seconds);
}

bool Exchange::has_ended() {
    const HttpOptions& options = client_.options;
    const auto fail_for_good = [&](const Status& outcome) {
        if (!outcome) failure_ = Failure{outcome.error(), false};
    };
    if (concluded_ && !failure_ && (must_resend_ || is_redirect())) {
        if (!std::exchange(must_resend_, false)) fail_for_good(follow_redirect());
        hang_up();
        concluded_ = false;
    }
    if (concluded_ || failure_) return true;
    if (easy_ != nullptr) {
        if (steady_seconds() - last_activity_ > options.stall_seconds)
            failure_ = Failure{Error(ErrorCode::io, "the server sent nothing for %g s", options.stall_seconds), true};
    } else if (const double wait = client_.not_before_ - steady_seconds(); wait <= 0) {
        fail_for_good(send());
    } else if (wait > options.max_retry_after_seconds) {
        fail_for_good(Error(ErrorCode::io, "the server asks to be left for %.0f s, and max_retry_after_seconds is %g",
                            wait, options.max_retry_after_seconds));
    }
    return failure_.has_value();
}

void Exchange::hang_up() {
    if (easy_ == nullptr) return;
    --client_.open_count_;
    client_.curl_.multi_remove_handle(client_.multi_, easy_);
    client_.curl_.easy_cleanup(std::exchange(easy_, nullptr));
    client_.curl_.slist_free_all(std::exchange(headers_, nullptr));
}

std::optional<Failure> Exchange::end() {
    hang_up();
    is_open_ = false;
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

bool Exchange::is_encoded() const {
    // The list may be spread over several lines.
    curl_header* found = nullptr;
    for (std::size_t line = 0;
         client_.curl_.easy_header(easy_, "Content-Encoding", line, CURLH_HEADER, -1, &found) == CURLHE_OK; ++line)
        if (names_real_coding(found->value)) return true;
    return false;
}

std::string_view Exchange::strong_validator() const {
    if (is_encoded()) return {};
    if (const std::string_view tag = header("ETag"); !tag.empty()) return tag.starts_with('"') ? tag : "";
    const std::optional<double> modified = date_in("Last-Modified"), now = date_in("Date");
    return modified && now && *now - *modified >= strong_date_seconds ? header("Last-Modified") : "";
}

std::uint64_t Exchange::version_signs() const {
    Fnv1a hash;
    for (const char* name : {"ETag", "Last-Modified"}) {
        const std::string_view value = header(name);
        hash.add(std::as_bytes(std::span(value)));
    }
    return hash.value();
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
