#pragma once

#include <string>
#include <string_view>

namespace drft::scenes {

/// Makes the folders that it needs, and throws if it cannot write.
void write_file(const std::string& path, std::string_view contents);

/// A new empty folder, removed with this object.
class ScratchFolder {
public:
    ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    const std::string& path() const { return path_; }
    std::string operator/(std::string_view name) const { return path_ + '/' + std::string(name); }
    /// Returns the file's path.
    std::string write(std::string_view name, std::string_view contents) const;

private:
    std::string path_;
};

} // namespace drft::scenes
