#pragma once

#include <drft/base/array.hpp>
#include <drft/load/backend.hpp>

#include <variant>

namespace drft::load_detail {

/// What one mesh, texture or merge still has to send to the back end, sent a slice at a time. It borrows the bytes.
class Transfers {
public:
    struct Write {
        BufferHandle buffer;
        std::uint64_t offset;
        Bytes bytes;
    };
    struct WriteIndices {
        BufferHandle buffer;
        std::span<const std::uint32_t> indices;
        std::uint32_t bias; ///< Added to each.
    };
    /// The value that an absent attribute has, for `size` bytes.
    struct FillDefault {
        BufferHandle buffer;
        std::uint64_t offset, size;
        Attribute attribute;
    };
    struct Copy {
        BufferHandle from;
        std::uint64_t from_offset;
        BufferHandle to;
        std::uint64_t to_offset, size;
    };
    struct WriteLevel {
        TextureHandle texture;
        TextureRows rows;
        std::uint32_t rows_together; ///< 4 for blocks.
    };
    using Transfer = std::variant<Write, WriteIndices, FillDefault, Copy, WriteLevel>;

    /// There is room for every attribute of a mesh with its indices and instances, or every level of a texture.
    void add(const Transfer& transfer);
    bool empty() const { return next_ == count_; }
    void clear() { next_ = count_ = sent_ = 0; }
    /// Sends the next slice. What has to be made first is made in `scratch`.
    Status step(DrawBackend& backend, Array<std::uint32_t>& scratch);

private:
    Transfer list_[32];
    std::size_t next_ = 0, count_ = 0;
    std::uint64_t sent_ = 0; ///< Bytes of the next one.
};

} // namespace drft::load_detail
