#pragma once

#include <drft/base/file.hpp>

#include <atomic>
#include <cstdint>

namespace drft::bake_detail {

/// The error for a world past the container's size; `bytes` is the least that it would take.
Error too_large_for_a_file(double bytes);

/// A nameless temporary file that holds finished payloads, so that they take no memory until they are written out.
class SpillFile {
public:
    SpillFile() = default;
    SpillFile(const SpillFile&) = delete;
    ~SpillFile();

    /// In $TMPDIR, or else /tmp.
    Status open();
    /// A copy at a multiple of 64, which lasts as long as this object. Any threads may call it at once.
    Result<Bytes> keep(Bytes bytes);
    /// Takes what has been read of the copies, or of one, out of memory again.
    void page_out() const { page_out(mapping_.first(size_)); }
    void page_out(Bytes copy) const;

private:
    int descriptor_ = -1;
    Bytes mapping_; ///< As long as the file can grow.
    std::atomic<std::uint64_t> size_ = 0;
};

} // namespace drft::bake_detail
