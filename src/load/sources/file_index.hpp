#pragma once

#include <drft/load/pager.hpp>

#include "format/internal/directory.hpp"
#include "load/sources/range_fetcher.hpp"

namespace drft::load_detail {

using format_detail::Directory;
using format_detail::no_ordinal;

/// Seconds from an attempt's failure to the next: exponential backoff.
double retry_delay(const PagerOptions& options, std::uint32_t failures);

/// The start of a file, from which any chunk can be found and checked: its table, its checksums and its directory of
/// regions. It never changes once it has been read.
class FileIndex {
public:
    /// Both must outlive it.
    FileIndex(RangeFetcher& fetcher, const PagerOptions& options)
        : fetcher_(fetcher), options_(options), front_(options.allocator), shared_meshes_(options.allocator) {}
    FileIndex(const FileIndex&) = delete;

    /// Call it after each poll of the fetcher, until it is true: the index has then been read. An error is final.
    Result<bool> advance();

    const ChunkTable& table() const { return *table_; }
    format_detail::FileIdentity identity() const { return format_detail::ChunkFactory::identity(*table_); }
    /// Empty for a file that has none.
    const Directory& directory() const { return directory_; }
    /// The size of the header and the table.
    std::uint32_t frame_bytes() const { return format_detail::frame_bytes(table_->entries().size()); }
    /// The meshes that levels draw instances of, ascending.
    std::span<const std::uint32_t> shared_meshes() const { return shared_meshes_; }
    /// A mesh's place among those, or `no_ordinal`.
    std::uint32_t find_shared(std::uint32_t mesh) const;

    /// The file's first bytes, as far as they were fetched. The index is of no use without them.
    Array<std::byte> take_front() { return std::move(front_); }

private:
    Result<std::uint64_t> needed_bytes(Bytes front) const;
    Status request(std::uint64_t size);
    Result<bool> take_answer();
    Status read_mapped(Bytes file);
    Status read(Bytes front);

    RangeFetcher& fetcher_;
    const PagerOptions& options_;
    Array<std::byte> front_;
    Status fetched_;
    Fetch fetch_ = {&fetched_};
    std::uint32_t failures_ = 0;
    double retry_at_ = 0;

    std::optional<ChunkTable> table_;
    std::optional<Chunk> directory_chunk_;
    Directory directory_;
    Array<std::uint32_t> shared_meshes_;
};

} // namespace drft::load_detail
