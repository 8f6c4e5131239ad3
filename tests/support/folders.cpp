#include "support/folders.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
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

void write_file(const std::string& path, std::string_view contents) {
    fs::create_directories(fs::path(path).parent_path());
    if (!(std::ofstream(path, std::ios::binary) << contents)) throw std::runtime_error("cannot write " + path);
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

ScratchFolder::ScratchFolder() : path_(fs::temp_directory_path() / "drft-test-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

std::string ScratchFolder::write(std::string_view name, std::string_view contents) const {
    write_file(*this / name, contents);
    return *this / name;
}

} // namespace drft::test
