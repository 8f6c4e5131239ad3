#pragma once

#include <drft/base/result.hpp>

#define DRFT_JOIN_TOKENS(a, b) a##b
#define DRFT_JOIN(a, b) DRFT_JOIN_TOKENS(a, b)

/// Returns the error of a failed Result from the enclosing function.
#define DRFT_TRY(...)                                                                                                  \
    do {                                                                                                               \
        if (auto DRFT_JOIN(tried_, __LINE__) = (__VA_ARGS__); !DRFT_JOIN(tried_, __LINE__)) [[unlikely]]               \
            return DRFT_JOIN(tried_, __LINE__).error();                                                                \
    } while (false)

/// Likewise, and otherwise moves the value into `target`, which may be a declaration. It is several statements.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define DRFT_TRY_ASSIGN(target, ...)                                                                                   \
    auto DRFT_JOIN(tried_, __LINE__) = (__VA_ARGS__);                                                                  \
    if (!DRFT_JOIN(tried_, __LINE__)) [[unlikely]]                                                                     \
        return DRFT_JOIN(tried_, __LINE__).error();                                                                    \
    target = std::move(*DRFT_JOIN(tried_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
