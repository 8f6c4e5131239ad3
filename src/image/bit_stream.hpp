#pragma once

#include <drft/base/file.hpp>

#include <cstdint>

namespace drft::image {

/// Reads bits from the lowest of each byte up. Past the end it gives zeros, and has `overran`.
class BitStream {
public:
    explicit BitStream(Bytes bytes) : bytes_(bytes) {}

    /// At most 24.
    std::uint32_t take(unsigned count) {
        for (; held_count_ < count; held_count_ += 8, ++next_)
            if (next_ < bytes_.size()) held_ |= static_cast<std::uint32_t>(bytes_[next_]) << held_count_;
        const std::uint32_t value = held_ & ((1U << count) - 1);
        held_ >>= count;
        held_count_ -= count;
        return value;
    }
    bool overran() const { return next_ > bytes_.size(); }

private:
    Bytes bytes_;
    std::size_t next_ = 0;
    std::uint32_t held_ = 0;
    unsigned held_count_ = 0;
};

} // namespace drft::image
