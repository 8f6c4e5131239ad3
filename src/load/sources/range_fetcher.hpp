#pragma once

#include <drft/load/source.hpp>

#include "format/internal/checksums.hpp"

namespace drft::load_detail {

using format_detail::StoredChunk;

/// Some ranges of a file that are awaited together.
struct Fetch {
    Status* status;            ///< Receives the first failure.
    std::uint32_t pending = 0; ///< Ranges still to come.
    /// The file may end inside the last range, and `received` then says how much came.
    bool may_be_short = false;
    std::uint64_t received = 0;
};

/// Gets ranges of a file. It coalesces them into as few requests as it can, and scatters the answers into the
/// callers' memory; chunks of a mapped file are used where they lie.
class RangeFetcher final : private RangeReceiver {
public:
    RangeFetcher(RangeSource& source, Allocator* allocator) : source_(source), requests_(allocator) {}
    RangeFetcher(const RangeFetcher&) = delete;
    ~RangeFetcher();

    RangeSource& source() const { return source_; }
    /// Maps the file, if the source can.
    Status map();
    const std::optional<Bytes>& mapped() const { return mapped_; }
    bool is_local() const { return mapped_ || source_.is_local(); }
    /// Lets the system page out a range of a mapped file.
    void release(std::uint64_t offset, std::uint64_t size);

    /// Open or about to be sent.
    std::size_t request_count() const { return requests_.size(); }
    /// Whether the range would join a request that has yet to be sent.
    bool joins(std::uint64_t offset, std::uint64_t size) const { return request_for(offset, size) < requests_.size(); }

    /// The fetch and the memory must stay where they are until nothing is pending, or it is cancelled.
    void add(Fetch& fetch, std::uint64_t offset, std::span<std::byte> into);
    /// A chunk's first `size` bytes, which are there once nothing is pending.
    Result<StoredChunk> add_chunk(Fetch& fetch, const ChunkEntry& entry, std::uint32_t size);
    /// A request stops as soon as nobody awaits the rest of it.
    void cancel(Fetch& fetch);
    void send();
    void poll() { source_.poll(*this); }

    /// Fetching a gap this long costs less than another request.
    std::uint64_t widest_gap = 32 << 10;
    std::uint64_t fetched_bytes = 0, sent_requests = 0;

private:
    struct Range {
        Fetch* fetch;
        std::uint64_t offset;
        std::span<std::byte> into;

        std::uint64_t end() const { return offset + into.size(); }
    };
    struct Request {
        std::uint32_t tag;
        std::uint64_t next, end; ///< In the file.
        Array<Range> ranges;     ///< Those that are not complete.
        bool sent = false;
    };

    std::size_t request_for(std::uint64_t offset, std::uint64_t size) const;
    void remove(Request& request);
    void on_bytes(std::uint32_t tag, Bytes bytes) override;
    void on_end(std::uint32_t tag, const Status& outcome) override;

    RangeSource& source_;
    std::optional<Bytes> mapped_;
    Array<Request> requests_;
    std::uint32_t next_tag_ = 0;
};

} // namespace drft::load_detail
