#include "base/internal/xxh64.hpp"

#include <algorithm>
#include <bit>

namespace drft {
namespace {

constexpr std::uint64_t prime_1 = 0x9E3779B185EBCA87, prime_2 = 0xC2B2AE3D27D4EB4F, prime_3 = 0x165667B19E3779F9,
                        prime_4 = 0x85EBCA77C2B2AE63, prime_5 = 0x27D4EB2F165667C5;

template <class Word>
std::uint64_t word_at(const std::byte* bytes) {
    Word word;
    std::memcpy(&word, bytes, sizeof word);
    return word;
}

constexpr std::uint64_t absorb(std::uint64_t sum, std::uint64_t word) {
    return std::rotl(sum + word * prime_2, 31) * prime_1;
}

} // namespace

Xxh64::Xxh64() : sums_{prime_1 + prime_2, prime_2, 0, 0 - prime_1} {}

void Xxh64::add_stripes(Bytes stripes) {
    auto [a, b, c, d] = sums_;
    for (const std::byte *at = stripes.data(), *end = at + stripes.size(); at != end; at += stripe_bytes) {
        a = absorb(a, word_at<std::uint64_t>(at));
        b = absorb(b, word_at<std::uint64_t>(at + 8));
        c = absorb(c, word_at<std::uint64_t>(at + 16));
        d = absorb(d, word_at<std::uint64_t>(at + 24));
    }
    std::ranges::copy(std::initializer_list<std::uint64_t>{a, b, c, d}, sums_);
}

void Xxh64::add(Bytes bytes) {
    const std::size_t held = length_ % stripe_bytes;
    length_ += bytes.size();
    if (held != 0) {
        const std::size_t taken = std::min(bytes.size(), stripe_bytes - held);
        std::ranges::copy(bytes.first(taken), tail_ + held);
        if (held + taken < stripe_bytes) return;
        add_stripes(tail_);
        bytes = bytes.subspan(taken);
    }
    const std::size_t whole = bytes.size() / stripe_bytes * stripe_bytes;
    add_stripes(bytes.first(whole));
    std::ranges::copy(bytes.subspan(whole), tail_);
}

std::uint64_t Xxh64::value() const {
    std::uint64_t hash = prime_5;
    if (length_ >= stripe_bytes) {
        hash = std::rotl(sums_[0], 1) + std::rotl(sums_[1], 7) + std::rotl(sums_[2], 12) + std::rotl(sums_[3], 18);
        for (const std::uint64_t sum : sums_) hash = (hash ^ absorb(0, sum)) * prime_1 + prime_4;
    }
    hash += length_;
    const std::byte *at = tail_, *const end = tail_ + length_ % stripe_bytes;
    for (; end - at >= 8; at += 8)
        hash = std::rotl(hash ^ absorb(0, word_at<std::uint64_t>(at)), 27) * prime_1 + prime_4;
    for (; end - at >= 4; at += 4)
        hash = std::rotl(hash ^ word_at<std::uint32_t>(at) * prime_1, 23) * prime_2 + prime_3;
    for (; at != end; ++at) hash = std::rotl(hash ^ word_at<std::uint8_t>(at) * prime_5, 11) * prime_1;
    hash = (hash ^ hash >> 33) * prime_2;
    hash = (hash ^ hash >> 29) * prime_3;
    return hash ^ hash >> 32;
}

} // namespace drft
