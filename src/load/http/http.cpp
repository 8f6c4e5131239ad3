#include <drft/load/http.hpp>

#include "load/http/download.hpp"
#include "load/http/ranges.hpp"

#include <cstdio>

namespace drft {
namespace {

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

Error closed(const char* name) {
    return {ErrorCode::io, "%s: the download is closed, or there was no memory for it", name};
}

} // namespace

struct HttpSource::State {
    explicit State(const HttpOptions& options) : client(options) {}

    load_detail::Client client;
    load_detail::Download download{client};
    load_detail::Ranges ranges{client};
};

bool is_http_url(std::string_view text) {
    return load_detail::starts_in_any_case(text, "http://") || load_detail::starts_in_any_case(text, "https://");
}

HttpSource::HttpSource(const char* url, const HttpOptions& options)
    : name_(without_secrets(url)), state_(Owned<State>::make(options.allocator, options)) {
    if (state_ && !state_->client.url.append({url, std::strlen(url) + 1})) state_ = {};
}

Result<Arrival> HttpSource::read(std::size_t most) {
    if (!state_) return closed(name());
    state_->ranges.drop_spool();
    Result<Arrival> arrival = state_->download.read(most);
    if (!arrival) return arrival.error().within("%s", name());
    return arrival;
}

void HttpSource::wait(double seconds) {
    if (!state_ || !state_->client.wait(seconds)) ByteSource::wait(seconds);
}

void HttpSource::close() {
    state_ = {};
}

Status HttpSource::request(std::uint32_t tag, std::uint64_t offset, std::uint64_t size) {
    return state_ ? state_->ranges.request(tag, offset, size) : closed(name());
}

void HttpSource::cancel(std::uint32_t tag) {
    if (state_) state_->ranges.cancel(tag);
}

void HttpSource::poll(RangeReceiver& receiver) {
    if (state_) state_->ranges.poll(receiver);
}

bool HttpSource::changed() const {
    return state_ && state_->ranges.changed();
}

} // namespace drft
