#include "load/paging/opening.hpp"

#include "base/internal/steady_clock.hpp"
#include "base/internal/try.hpp"

#include <algorithm>
#include <cmath>

namespace drft::load_detail {
namespace {

/// Enough for the table and directory of a world of a hundred regions.
constexpr std::uint64_t first_request_bytes = 64 << 10;

} // namespace

double retry_delay(const PagerOptions& options, std::uint32_t failures) {
    return std::ldexp(options.retry_seconds, static_cast<int>(std::min(failures - 1, 6U)));
}

Result<std::optional<Catalogue>> Opening::open_mapped() {
    Bytes front = *mapped;
    if (!format_detail::is_word_aligned(front)) {
        DRFT_TRY_ASSIGN(const std::uint64_t needed, Catalogue::needed_bytes(front, options_));
        if (!memory_.append(front.first(std::min<std::uint64_t>(needed, front.size()))))
            return out_of_memory("a table");
        front = memory_;
    }
    DRFT_TRY_ASSIGN(Catalogue catalogue, Catalogue::read(front, options_));
    return std::optional(std::move(catalogue));
}

Status Opening::ask_for(std::uint64_t size) {
    const std::size_t held = memory_.size();
    if (size > std::max(options_.memory_budget, first_request_bytes))
        return Error(ErrorCode::limit_exceeded, "the memory budget is too small for the file's table and directory");
    if (!memory_.reserve(size) || !memory_.resize_for_overwrite(size)) return out_of_memory("a table");
    delivery_ = {.status = {}, .may_be_short = true, .received = held};
    fetcher_.want(delivery_, held, std::span(memory_).subspan(held));
    fetcher_.send();
    return {};
}

Result<std::optional<Catalogue>> Opening::take_arrival() {
    DRFT_TRY(delivery_.status);
    const bool is_whole_file = delivery_.received < memory_.size();
    memory_.truncate(delivery_.received);
    DRFT_TRY_ASSIGN(const std::uint64_t needed, Catalogue::needed_bytes(memory_, options_));
    if (needed > memory_.size() && !is_whole_file) {
        DRFT_TRY(ask_for(needed));
        return std::optional<Catalogue>();
    }
    DRFT_TRY_ASSIGN(Catalogue catalogue, Catalogue::read(memory_, options_));
    return std::optional(std::move(catalogue));
}

Result<std::optional<Catalogue>> Opening::advance() {
    if (memory_.empty() && steady_seconds() >= retry_at_) {
        DRFT_TRY_ASSIGN(mapped, source_.map());
        if (mapped) return open_mapped();
        DRFT_TRY(ask_for(first_request_bytes));
    }
    if (memory_.empty() || delivery_.pending != 0) return std::optional<Catalogue>();

    Result<std::optional<Catalogue>> taken = take_arrival();
    // A file that was replaced between two requests reads as a damaged one.
    const bool may_pass = !taken && (taken.error().code() == ErrorCode::io ||
                                     (taken.error().code() == ErrorCode::malformed && source_.changed()));
    if (!may_pass || failures_ == options_.retries) return taken;
    memory_.clear();
    retry_at_ = steady_seconds() + retry_delay(options_, ++failures_);
    return std::optional<Catalogue>();
}

} // namespace drft::load_detail
