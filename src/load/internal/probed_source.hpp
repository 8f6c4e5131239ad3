#pragma once

#include <drft/load/pager.hpp>

namespace drft::load_detail {

/// Reads a file's index, to tell whether it is a world for a `Pager` or a model for a `Loader`. It then stands for the
/// source, and answers a pager's first requests from what it has fetched already.
class ProbedSource final : public RangeSource {
public:
    /// The source must outlive it. Of the options it heeds the limits, the retries, the budget and the allocator.
    ProbedSource(RangeSource& source, const PagerOptions& options);

    /// Never waits. True once the answer is known; only then may the source be used.
    bool probe();
    void finish_probing();

    /// A file that cannot be opened has none: a loader meets the same fault, and says more about it.
    bool has_regions() const { return has_regions_; }
    /// Of all that the regions draw.
    const Aabb& region_bounds() const { return region_bounds_; }

    Result<Arrival> read(std::size_t most) override { return source_.read(most); }
    void wait(double seconds) override;
    void close() override { source_.close(); }
    const char* name() const override { return source_.name(); }
    Result<std::optional<Bytes>> map() override { return source_.map(); }
    void release(Bytes part) override { source_.release(part); }
    Status request(std::uint32_t tag, std::uint64_t offset, std::uint64_t size) override;
    void cancel(std::uint32_t tag) override;
    void poll(RangeReceiver& receiver) override;
    bool changed() const override { return source_.changed(); }

private:
    struct Probe;
    struct Answer {
        std::uint32_t tag;
        Bytes bytes;
    };

    RangeSource& source_;
    Owned<Probe> probe_;
    bool has_regions_ = false;
    Aabb region_bounds_;
    /// Each of its bytes is given once, in order, so a later check of the file's identity reaches the source.
    Array<std::byte> front_;
    std::uint64_t replayed_bytes_ = 0;
    std::optional<Answer> answer_; ///< From `front_`, for the next poll.
};

} // namespace drft::load_detail
