#include "base/internal/decode_budget.hpp"

#include <cinttypes>

namespace drft {

Status DecodeBudget::charge(std::uint64_t count, std::uint64_t item_bytes, const char* what) {
    std::uint64_t bytes = 0;
    if (!__builtin_mul_overflow(count, item_bytes, &bytes))
        for (std::uint64_t used = used_; bytes <= limit_ - used;)
            if (used_.compare_exchange_weak(used, used + bytes)) return {};
    return Error(ErrorCode::limit_exceeded, "%s would pass the limit of %" PRIu64 " bytes (max_decoded_bytes)", what,
                 limit_);
}

} // namespace drft
