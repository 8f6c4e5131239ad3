#include "format/internal/input.hpp"

#include "format/container/text.hpp"

#include <algorithm>

namespace drft::format_detail {

Status check_word_aligned(Bytes payload) {
    if (is_word_aligned(payload)) return {};
    return Error(ErrorCode::invalid_argument, "the payload's address is not a multiple of 4");
}

Result<Bytes> word_aligned(Bytes bytes, Arena& arena) {
    if (is_word_aligned(bytes)) return bytes;
    std::span<std::byte> copy;
    if (!arena.take_for_overwrite(copy, bytes.size())) return out_of_memory("an aligned copy of the bytes");
    if (!copy.empty()) std::memcpy(copy.data(), bytes.data(), copy.size());
    return Bytes(copy);
}

std::string_view Input::text(std::uint64_t count) {
    const auto letters = array<char>(count);
    const std::string_view stored = without_byte_order_mark({letters.data(), letters.size()});
    std::size_t runs = 0, size = 0;
    for_each_repaired_run(stored, [&](std::string_view run) {
        ++runs;
        size += run.size();
    });
    if (runs == 1) return stored;

    std::span<char> repaired;
    if (!arena_->take_for_overwrite(repaired, size)) return run_out(), std::string_view();
    char* out = repaired.data();
    for_each_repaired_run(stored, [&](std::string_view run) { out += run.copy(out, run.size()); });
    return {repaired.data(), repaired.size()};
}

std::string_view Input::string() {
    const std::uint32_t size = read();
    const std::string_view value = text(size);
    // Counted from the string, which an odd stride may have left unaligned. The last one's may be missing.
    bytes(std::min<std::uint64_t>((4 - size % 4) % 4, remaining()));
    return value;
}

Error Input::failure() const {
    if (out_of_memory_) return out_of_memory("a chunk's lists and names");
    return malformed("its %zu bytes end inside the %s", payload_.size(), section_);
}

} // namespace drft::format_detail
