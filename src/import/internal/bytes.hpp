#pragma once

#include <drft/base/file.hpp>

#include <cstdint>
#include <cstring>
#include <span>

namespace drft::import_detail {

/// A little-endian value at any alignment. The caller has checked that it is there.
template <class T>
T load(Bytes bytes, std::size_t offset) {
    DRFT_ASSERT(offset <= bytes.size() && sizeof(T) <= bytes.size() - offset);
    T value;
    std::memcpy(static_cast<void*>(&value), bytes.data() + offset, sizeof value);
    return value;
}

/// Reads in order. Past the end it gives zeros and remembers, so one check can follow many reads.
class Cursor {
public:
    explicit Cursor(Bytes bytes) : rest_(bytes) {}

    /// Empty if they are not all there.
    Bytes take(std::uint64_t count, std::size_t item_bytes = 1) {
        if (item_bytes != 0 && count > rest_.size() / item_bytes) {
            overran_ = true;
            rest_ = {};
            return {};
        }
        const Bytes taken = rest_.first(count * item_bytes);
        rest_ = rest_.subspan(taken.size());
        return taken;
    }
    template <class T>
    T read() {
        const Bytes bytes = take(sizeof(T));
        return bytes.empty() ? T{} : load<T>(bytes, 0);
    }

    Bytes rest() const { return rest_; }
    bool overran() const { return overran_; }

private:
    Bytes rest_;
    bool overran_ = false;
};

} // namespace drft::import_detail
