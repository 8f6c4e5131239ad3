#pragma once

#include "load/paging/catalogue.hpp"
#include "load/paging/fetcher.hpp"

namespace drft::load_detail {

/// Seconds from an attempt's failure to the next.
double retry_delay(const PagerOptions& options, std::uint32_t failures);

/// Gets the start of a file, as far as its directory, and keeps it.
class Opening {
public:
    Opening(RangeSource& source, Fetcher& fetcher, const PagerOptions& options)
        : source_(source), fetcher_(fetcher), options_(options), memory_(options.allocator) {}

    /// Nothing while it waits. An error is final.
    Result<std::optional<Catalogue>> advance();

    /// The whole file, if the source maps it.
    std::optional<Bytes> mapped;

private:
    Result<std::optional<Catalogue>> open_mapped();
    Result<std::optional<Catalogue>> take_arrival();
    Status ask_for(std::uint64_t size);

    RangeSource& source_;
    Fetcher& fetcher_;
    const PagerOptions& options_;
    Array<std::byte> memory_;
    Delivery delivery_;
    std::uint32_t failures_ = 0;
    double retry_at_ = 0;
};

} // namespace drft::load_detail
