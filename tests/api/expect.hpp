#pragma once

#include <drft/base/result.hpp>

#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>
#include <utility>

#define EXPECT(...) expect(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __LINE__)

inline void expect(bool holds, const char* what, int line) {
    if (holds) return;
    std::fprintf(stderr, "line %d: %s\n", line, what);
    std::_Exit(1);
}

template <class T>
T must(drft::Result<T> result, int line = __builtin_LINE()) {
    if (!result.ok()) expect(false, result.error().message(), line);
    if constexpr (!std::is_void_v<T>) return *std::move(result);
}

template <class T>
bool fails(const drft::Result<T>& result, drft::ErrorCode code) {
    return !result && result.error().code() == code;
}

inline bool near(double a, double b, double tolerance = 1e-4) {
    return a - b <= tolerance && b - a <= tolerance;
}

inline std::span<const std::byte> bytes_of(std::string_view text) {
    return std::as_bytes(std::span(text));
}

inline std::string_view text_of(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}
