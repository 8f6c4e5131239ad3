#pragma once

#include <drft/base/result.hpp>

#include <atomic>
#include <cstdint>

namespace drft {

/// What one file may still expand to, out of `Limits::max_decoded_bytes`. Charge it before taking the memory. Any
/// threads may share it.
class DecodeBudget {
public:
    explicit DecodeBudget(std::uint64_t limit) : limit_(limit) {}

    /// For `count` items of `item_bytes`, however large their product. A refusal charges nothing, and its message
    /// starts with `what`, such as "an accessor".
    Status charge(std::uint64_t count, std::uint64_t item_bytes, const char* what);
    Status charge(std::uint64_t bytes) { return charge(bytes, 1, "decoding it"); }
    /// Gives back bytes that were charged.
    void refund(std::uint64_t bytes) { used_ -= bytes; }

    std::uint64_t used() const { return used_; }
    std::uint64_t left() const { return limit_ - used_; }

private:
    std::uint64_t limit_;
    std::atomic<std::uint64_t> used_ = 0;
};

} // namespace drft
