#pragma once

#include "base/internal/hash.hpp"
#include "load/http/exchange.hpp"

namespace drft::load_detail {

/// A whole file in order, over as many attempts as it takes.
class Download final : private Exchange {
public:
    explicit Download(Client& client) : Exchange(client), buffer_(client.options.allocator) {}

    Result<Arrival> read(std::size_t most);

private:
    Status begin_attempt();
    std::optional<Failure> check_response();
    std::optional<Failure> receive(Bytes bytes) override;
    Status poll();

    bool checked_ = false, resumes_ = false;
    std::uint64_t position_ = 0; ///< In the file, of this attempt's next byte.
    Fnv1a skipped_hash_;
    std::optional<ContentRange> part_;       ///< If this attempt's answer is partial.
    std::optional<std::uint64_t> file_size_; ///< As the last whole answer stated it.

    /// The strong ETag or date that a Range may be asked against; empty if resuming means starting again.
    char validator_[200] = {};
    std::uint64_t received_ = 0, received_at_reset_ = 0;
    Fnv1a received_hash_;
    std::uint32_t failures_ = 0;
    double retry_at_ = 0;

    Array<std::byte> buffer_;
    std::size_t handed_over_ = 0;
    std::optional<Status> outcome_;
};

} // namespace drft::load_detail
