#pragma once

#include <drft/base/file.hpp>

#include "scenes/scratch_folder.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace drft::test {

using scenes::ScratchFolder;
using scenes::write_file;

/// A path in the folder of models and conformance files: DRFT_TEST_DATA, or ../shared beside the checkout.
std::string data_path(std::string_view relative);
bool has_test_data();
bool in_ci();
/// A path in the checkout.
std::string source_path(std::string_view relative);
/// One of the programs of this build.
std::string program_path(std::string_view name);

std::string read_file(const std::string& path);
bool exists(const std::string& path);
/// The names directly in a folder, sorted.
std::vector<std::string> list_folder(const std::string& path);

inline Bytes bytes_of(std::string_view text) {
    return std::as_bytes(std::span(text));
}
inline std::string_view text_of(Bytes bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

} // namespace drft::test

/// Starts a test that reads `data_path`: without the data it is skipped, or in CI fails.
#define DRFT_NEEDS_TEST_DATA()                                                                                         \
    do {                                                                                                               \
        if (::drft::test::has_test_data()) break;                                                                      \
        ASSERT_FALSE(::drft::test::in_ci()) << "no test data at " << ::drft::test::data_path("");                      \
        GTEST_SKIP() << "no test data at " << ::drft::test::data_path("") << "; set DRFT_TEST_DATA";                   \
    } while (false)
