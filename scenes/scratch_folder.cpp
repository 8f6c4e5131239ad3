#include "scenes/scratch_folder.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>

namespace drft::scenes {

namespace fs = std::filesystem;

void write_file(const std::string& path, std::string_view contents) {
    fs::create_directories(fs::path(path).parent_path());
    if (!(std::ofstream(path, std::ios::binary) << contents << std::flush))
        throw std::runtime_error("cannot write " + path);
}

ScratchFolder::ScratchFolder() : path_(fs::temp_directory_path() / "drft-XXXXXX") {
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

} // namespace drft::scenes
