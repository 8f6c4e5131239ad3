#include "support/folders.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

namespace drft::test {

namespace fs = std::filesystem;

std::string data_path(std::string_view relative) {
    const char* chosen = std::getenv("DRFT_TEST_DATA");
    return fs::path(DRFT_SOURCE_FOLDER) / (chosen != nullptr ? chosen : "../shared") / relative;
}

bool has_test_data() {
    return exists(data_path("models")) && exists(data_path("conformance"));
}

bool in_ci() {
    const char* value = std::getenv("CI");
    return value != nullptr && *value != 0;
}

std::string source_path(std::string_view relative) {
    return fs::path(DRFT_SOURCE_FOLDER) / relative;
}

std::string program_path(std::string_view name) {
    return fs::path(DRFT_PROGRAM_FOLDER) / name;
}

std::string read_file(const std::string& path) {
    const Result<MappedFile> file = MappedFile::open(path.c_str());
    if (!file) throw std::runtime_error(file.error().message());
    return std::string(text_of(file->bytes()));
}

bool exists(const std::string& path) {
    return fs::exists(path);
}

std::vector<std::string> list_folder(const std::string& path) {
    std::vector<std::string> names;
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) names.push_back(entry.path().filename());
    std::sort(names.begin(), names.end());
    return names;
}

} // namespace drft::test
