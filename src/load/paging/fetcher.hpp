#pragma once

#include <drft/load/source.hpp>

namespace drft::load_detail {

/// Some ranges of a file that are wanted together.
struct Delivery {
    std::uint32_t pending = 0; ///< Ranges still to come.
    Status status;             ///< The first failure.
    /// The file may end inside the last range, and `received` then says how much came.
    bool may_be_short = false;
    std::uint64_t received = 0;
};

/// Turns wanted ranges into as few requests as it can, and scatters the answers into the wanters' memory.
class Fetcher final : private RangeReceiver {
public:
    Fetcher(RangeSource& source, Allocator* allocator) : source_(source), requests_(allocator) {}
    Fetcher(const Fetcher&) = delete;
    ~Fetcher();

    /// Open or about to be sent.
    std::size_t request_count() const { return requests_.size(); }
    /// Whether the range would join a request that has yet to be sent.
    bool joins(std::uint64_t offset, std::uint64_t size) const { return request_for(offset, size) < requests_.size(); }

    /// The delivery and the memory must stay where they are until nothing is pending, or it is cancelled.
    void want(Delivery& delivery, std::uint64_t offset, std::span<std::byte> into);
    /// A request stops as soon as nobody wants the rest of it.
    void cancel(Delivery& delivery);
    void send();
    void poll() { source_.poll(*this); }

    std::uint64_t fetched_bytes = 0, sent_requests = 0;

private:
    struct Want {
        Delivery* delivery;
        std::uint64_t offset;
        std::span<std::byte> into;

        std::uint64_t end() const { return offset + into.size(); }
    };
    struct Request {
        std::uint32_t tag;
        std::uint64_t next, end; ///< In the file.
        Array<Want> wants;       ///< Those that are not complete.
        bool sent = false;
    };

    std::size_t request_for(std::uint64_t offset, std::uint64_t size) const;
    void remove(Request& request);
    void on_bytes(std::uint32_t tag, Bytes bytes) override;
    void on_end(std::uint32_t tag, const Status& outcome) override;

    RangeSource& source_;
    Array<Request> requests_;
    std::uint32_t next_tag_ = 0;
};

} // namespace drft::load_detail
