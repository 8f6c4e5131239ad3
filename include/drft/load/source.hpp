#pragma once

#include <drft/base/allocator.hpp>
#include <drft/base/array.hpp>
#include <drft/base/file.hpp>
#include <drft/base/result.hpp>

#include <cstddef>
#include <mutex>
#include <optional>

namespace drft {

struct Arrival {
    Bytes bytes = {};   ///< Valid until the source is next called. Empty if none have come yet.
    bool ended = false; ///< None will follow these.
};

/// A file's bytes, in order, once. A loader calls it from any thread, one call at a time.
class ByteSource {
public:
    /// Up to `most` bytes, without waiting for more. An error is final; `not_found` means that there is no such file.
    virtual Result<Arrival> read(std::size_t most) = 0;
    /// Sleeps for at most that long, and less if `read` may have something new.
    virtual void wait(double seconds) { nap(seconds); }
    /// No more will be read: let go of the connection or file.
    virtual void close() {}
    /// For messages about its contents, safe to print. It may be empty.
    virtual const char* name() const { return ""; }

protected:
    ~ByteSource() = default;

private:
    // No virtual function is defined in the library, which has no RTTI, so that a program with it can derive from this.
    static void nap(double seconds);
};

/// Borrows the bytes.
class MemorySource final : public ByteSource {
public:
    explicit MemorySource(Bytes bytes = {}) : left_(bytes) {}
    Result<Arrival> read(std::size_t most) override;

private:
    Bytes left_;
};

/// Maps a file at the first `read`, and unmaps it at `close`.
class FileSource final : public ByteSource {
public:
    explicit FileSource(const char* path, Allocator* allocator = nullptr);
    Result<Arrival> read(std::size_t most) override;
    void close() override;
    const char* name() const override { return name_.c_str(); }

private:
    Array<char> path_;
    Quoted name_;
    std::optional<MappedFile> file_;
    MemorySource bytes_;
};

/// Any stream that the caller receives. Its own four functions may be called from any thread.
class PushSource final : public ByteSource {
public:
    explicit PushSource(Allocator* allocator = nullptr) : pushed_(allocator), taken_(allocator) {}

    /// Copies the bytes. Once the reader has closed the source it gives `cancelled`: stop sending.
    Status push(Bytes bytes);
    void end();
    /// Ends it with an error, which the reader meets after the bytes that were pushed.
    void fail(const Error& error);
    /// Pushed and not yet read. Hold back while it is large, to bound memory.
    std::size_t waiting_bytes() const;

    Result<Arrival> read(std::size_t most) override;
    void close() override;

private:
    mutable std::mutex mutex_;
    Array<std::byte> pushed_, taken_;
    std::size_t read_ = 0;
    std::optional<Status> outcome_;
    bool closed_ = false;
};

} // namespace drft
