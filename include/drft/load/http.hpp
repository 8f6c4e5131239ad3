#pragma once

#include <drft/load/source.hpp>

#include <cstdint>
#include <string_view>

// Link drft::load_http. It opens libcurl at the first `read`, so a program that fetches nothing never pays for it.

namespace drft {

struct HttpOptions {
    double stall_seconds = 20; ///< With no answer or no new byte for this long, an attempt has failed.
    /// Attempts after the first. The count starts again whenever 64 KiB more have arrived.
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
class HttpSource final : public ByteSource {
public:
    explicit HttpSource(const char* url, const HttpOptions& options = {});

    Result<Arrival> read(std::size_t most) override;
    void wait(double seconds) override;
    void close() override;
    /// The URL without its password or query.
    const char* name() const override { return name_.c_str(); }

private:
    struct Download;

    Quoted name_;
    Owned<Download> download_;
};

} // namespace drft
