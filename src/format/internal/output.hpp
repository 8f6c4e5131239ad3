#pragma once

#include <drft/base/array.hpp>
#include <drft/base/file.hpp>

#include <cstdint>
#include <string_view>
#include <type_traits>

namespace drft {
class Tasks;
} // namespace drft

namespace drft::format_detail {

/// How to turn an array into stored bytes, any run of it at a time and on any thread.
struct Conversion {
    void (*convert)(const void* items, std::size_t count, const void* settings, std::byte* out);
    std::size_t item_bytes, stored_bytes;
    const void* settings = nullptr;
};

/// Where chunks are written. Without a sink it only counts, so the code that writes a chunk also measures it. The
/// first failure is kept for `finish`.
class Output {
public:
    Output() = default;
    Output(ByteSink& sink, Tasks* tasks, Allocator* allocator)
        : sink_(&sink), tasks_(tasks), buffer_(allocator), pending_(allocator) {}

    /// Gathers small writes, and lets conversions run in parallel. Needed only for `put_converted`.
    Status reserve_buffer(std::uint64_t total_bytes);
    std::uint64_t position() const { return position_; }
    Status finish();

    void put_bytes(Bytes bytes);
    /// Values without padding, as they lie in memory.
    template <class... T>
    void put(const T&... values) {
        static_assert(((alignof(T) <= 4 && std::is_trivially_copyable_v<T>)&&...));
        (put_bytes({reinterpret_cast<const std::byte*>(&values), sizeof(T)}), ...);
    }
    template <class... T>
    void put_arrays(std::span<T>... arrays) {
        (put_bytes(std::as_bytes(arrays)), ...);
    }
    /// As 32 bits each. A count too large for that makes the file too large as well.
    template <class... T>
    void put_counts(T... counts) {
        put(static_cast<std::uint32_t>(counts)...);
    }
    /// Malformed UTF-8 becomes U+FFFD: see `repaired_size`.
    void put_text(std::string_view text);
    void put_string(std::string_view text);
    void put_repeated(Bytes value, std::size_t count);
    void pad(std::uint32_t alignment = 4);
    /// The items and settings must stay until `finish`.
    void put_converted(const void* items, std::size_t count, const Conversion& conversion);

private:
    struct Pending {
        Conversion conversion;
        const void* items;
        std::size_t count;
        std::byte* out;
    };
    bool writing() const { return sink_ != nullptr && status_.ok(); }
    void flush();

    ByteSink* sink_ = nullptr;
    Tasks* tasks_ = nullptr;
    Array<std::byte> buffer_;
    std::size_t buffered_ = 0;
    Array<Pending> pending_; ///< Parts of the buffer that are still to be filled.
    std::uint64_t position_ = 0;
    Status status_;
};

} // namespace drft::format_detail
