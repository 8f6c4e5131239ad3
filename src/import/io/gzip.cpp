#include "import/io/gzip.hpp"

#include "base/internal/try.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

namespace drft::import_detail {

bool is_gzip(Bytes bytes) {
    return bytes.size() >= 3 && bytes[0] == std::byte{0x1F} && bytes[1] == std::byte{0x8B} && bytes[2] == std::byte{8};
}

Gunzip::Gunzip(Bytes packed)
    : stream_(std::make_unique<z_stream>()), packed_(packed),
      ready_(inflateInit2(stream_.get(), 16 + MAX_WBITS) == Z_OK) {}

Gunzip::~Gunzip() {
    inflateEnd(stream_.get());
}

Result<std::size_t> Gunzip::fill(std::span<std::byte> block) {
    if (!ready_) return out_of_memory("a gzip stream");
    constexpr std::size_t step = 1 << 30;
    while (!block.empty()) {
        const std::size_t offered = std::min(packed_.size(), step), room = std::min(block.size(), step);
        stream_->next_in = reinterpret_cast<const Bytef*>(packed_.data());
        stream_->avail_in = static_cast<uInt>(offered);
        stream_->next_out = reinterpret_cast<Bytef*>(block.data());
        stream_->avail_out = static_cast<uInt>(room);
        const int outcome = inflate(stream_.get(), Z_NO_FLUSH);
        packed_ = packed_.subspan(offered - stream_->avail_in);
        block = block.subspan(room - stream_->avail_out);
        if (outcome == Z_STREAM_END) break;
        if (outcome != Z_OK)
            return Error(ErrorCode::malformed, "its gzip stream %s",
                         outcome == Z_BUF_ERROR ? "stops short" : "is damaged");
    }
    return block.size();
}

Status Gunzip::read(std::span<std::byte> block) {
    DRFT_TRY_ASSIGN(const std::size_t unfilled, fill(block));
    if (unfilled != 0) return Error(ErrorCode::malformed, "its gzip stream holds less than its header says");
    return {};
}

Status Gunzip::finish() {
    std::byte unwanted[4096];
    for (std::size_t unfilled = 0; unfilled == 0;) {
        DRFT_TRY_ASSIGN(unfilled, fill(unwanted));
    }
    return {};
}

} // namespace drft::import_detail
