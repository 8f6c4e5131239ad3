#include "format/internal/errors.hpp"

#include <cinttypes>
#include <cstdarg>
#include <cstdio>

namespace drft::format_detail {

Error malformed(const char* format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return {ErrorCode::malformed, "%s", text};
}

Error under(const Error& error, const char* key, std::size_t index) {
    if (error.code() == ErrorCode::out_of_memory) return error;
    if (index == no_index) return {error.code(), "%s.%s", key, error.message()};
    return {error.code(), "%s[%zu].%s", key, index, error.message()};
}

Error as_argument_error(const Error& error) {
    return error.code() == ErrorCode::malformed ? Error(ErrorCode::invalid_argument, "%s", error.message()) : error;
}

Status check_length(const char* key, std::uint64_t count, std::uint64_t needed) {
    if (count == needed) return {};
    return malformed("%s: the length is %" PRIu64 " and must be %" PRIu64, key, count, needed);
}

} // namespace drft::format_detail
