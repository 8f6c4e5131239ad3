#pragma once

#include <drft/base/file.hpp>

#include <memory>
#include <span>

struct z_stream_s;

namespace drft::import_detail {

bool is_gzip(Bytes bytes);

/// Unpacks a gzip stream block by block.
class Gunzip {
public:
    explicit Gunzip(Bytes packed);
    Gunzip(const Gunzip&) = delete;
    Gunzip& operator=(const Gunzip&) = delete;
    ~Gunzip();

    /// Fills all of `block`.
    Status read(std::span<std::byte> block);
    /// Passes over what is left, and checks the checksum.
    Status finish();

private:
    /// Gives how much of `block` is left unfilled at the stream's end.
    Result<std::size_t> fill(std::span<std::byte> block);

    std::unique_ptr<z_stream_s> stream_;
    Bytes packed_;
    bool ready_;
};

} // namespace drft::import_detail
