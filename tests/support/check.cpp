#include "support/check.hpp"

namespace drft::test {

testing::AssertionResult contains(std::string_view text, std::string_view part) {
    if (text.find(part) != std::string_view::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "\"" << part << "\" is not in: " << text;
}

testing::AssertionResult is_error(const Error& error, ErrorCode code, std::string_view words) {
    if (error.code() == code) return contains(error.message(), words);
    return testing::AssertionFailure() << "code " << static_cast<int>(error.code()) << ", not "
                                       << static_cast<int>(code) << ": " << error.message();
}

} // namespace drft::test
