#pragma once

#include <drft/load/source.hpp>

#include <cstdint>
#include <string_view>

// Link drft::load_http. It opens libcurl when it is first used, so a program that fetches nothing never pays for it.

namespace drft {

struct HttpOptions {
    double stall_seconds = 20; ///< With no answer or no new byte for this long, an attempt has failed.
    /// Attempts after the first, for `read`. The count starts again whenever 64 KiB more have arrived.
    std::uint32_t retries = 3;
    double retry_seconds = 0.25; ///< Before the first retry; it doubles for each of the next.
    std::uint32_t max_redirects = 10;
    /// A PEM file of the authorities to trust, in place of the system's. The text must outlive the source.
    const char* authorities_file = nullptr;
    Allocator* allocator = nullptr;
};

/// Whether it starts with http:// or https://, in any case.
bool is_http_url(std::string_view text);

/// A file on a web server, plain or gzipped. After a cut it resumes by Range where it can and otherwise skips what it
/// has, and it never joins two versions of a file. A status outside 2xx, or an HTML page, is `not_found`.
/// Requests for ranges share connections. From a server that ignores Range, the file goes once to a temporary file.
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
