#pragma once

#include <drft/load/source.hpp>

#include <cstdint>
#include <span>
#include <string_view>

// Link drft::load_http. It opens libcurl when it is first used, so a program that fetches nothing never pays for it.

namespace drft {

struct HttpOptions {
    double stall_seconds = 20; ///< With no answer or no new byte for this long, an attempt has failed.
    /// Attempts after the first. For `read`, the count starts again whenever 64 KiB more have arrived. A request for a
    /// range is tried again only after a reply that brought some of it, and one that brought 1 KiB does not count.
    std::uint32_t retries = 3;
    double retry_seconds = 0.25; ///< Before the first retry; it doubles for each of the next.
    std::uint32_t max_redirects = 10;
    /// A PEM file of the authorities to trust, in place of the system's. The text must outlive the source.
    const char* authorities_file = nullptr;
    Allocator* allocator = nullptr;

    /// Lines such as "Authorization: Bearer 123", and cookies as "a=1; b=2". They go only to the URL's own scheme, host
    /// and port, or from its http to its https. The list and the texts must outlive the source.
    std::span<const char* const> headers = {};
    const char* cookies = nullptr;
    /// A server's Retry-After holds back every request. While it has longer than this to run, they fail at once.
    double max_retry_after_seconds = 120;
};

/// Whether it starts with http:// or https://, in any case.
bool is_http_url(std::string_view text);

/// A file on a web server, plain or gzipped. After a cut it resumes by Range where it can and otherwise skips what it
/// has, and it never joins two versions of a file. A status outside 2xx, or an HTML page, is `not_found`.
/// Requests for ranges share connections. From a server that ignores Range, or stores the file gzipped, the file goes
/// once to a temporary one.
class HttpSource final : public RangeSource {
public:
    explicit HttpSource(const char* url, const HttpOptions& options = {});

    Result<Arrival> read(std::size_t most) override;
    void wait(double seconds) override;
    void close() override;
    /// The URL without its password or query.
    const char* name() const override { return name_.c_str(); }

    Status request(std::uint32_t tag, std::uint64_t offset, std::uint64_t size) override;
    void cancel(std::uint32_t tag) override;
    void poll(RangeReceiver& receiver) override;
    bool changed() const override;

private:
    struct State;

    Quoted name_;
    Owned<State> state_;
};

} // namespace drft
