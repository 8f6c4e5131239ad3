#pragma once

#include <drft/base/file.hpp>

#include <cstdint>

namespace drft {

/// XXH64 with a seed of 0, over bytes that may come in pieces.
class Xxh64 {
public:
    Xxh64();

    void add(Bytes bytes);
    std::uint64_t value() const;

    static std::uint64_t of(Bytes bytes) {
        Xxh64 hash;
        hash.add(bytes);
        return hash.value();
    }

private:
    static constexpr std::size_t stripe_bytes = 32;
    void add_stripes(Bytes stripes);

    std::uint64_t sums_[4];
    std::uint64_t length_ = 0;
    std::byte tail_[stripe_bytes] = {}; ///< The last `length_ % stripe_bytes` bytes.
};

} // namespace drft
