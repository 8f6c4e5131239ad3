#pragma once

#include "command.hpp"

#include <charconv>

namespace drft::cli {

inline constexpr double tick_seconds = 1.0 / 60;

/// `ticks` starts as 600.
inline Parameter ticks_option(std::uint64_t& ticks) {
    return {"--ticks", "N", "How many ticks of 1/60 s to run; by default 600",
            [&ticks](std::string_view text) -> Status {
                const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), ticks);
                if (fault == std::errc() && end == text.data() + text.size() && ticks <= 1'000'000'000) return {};
                return Error(ErrorCode::invalid_argument, "%s is not a whole number from 0 to a billion",
                             Quoted(text).c_str());
            }};
}

} // namespace drft::cli
