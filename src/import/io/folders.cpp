#include "base/internal/try.hpp"
#include "import/io/bundle.hpp"

#include <dirent.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <set>

namespace drft::import_detail {
namespace {

/// Its paths are absolute.
class Folders final : public Bundle {
public:
    Folders(std::vector<std::string> roots, std::vector<std::string>& opened)
        : Bundle(std::move(roots), nullptr, {}), opened_(opened) {}

    std::vector<Entry> list(const std::string& folder) override {
        std::vector<Entry> entries;
        const auto close = [](DIR* directory) { closedir(directory); };
        const std::unique_ptr<DIR, decltype(close)> directory(confined(folder) ? opendir(folder.c_str()) : nullptr);
        while (const dirent* entry = directory ? readdir(directory.get()) : nullptr) {
            const std::string name = entry->d_name;
            if (name == "." || name == "..") continue;
            if (entry->d_type == DT_REG || entry->d_type == DT_DIR)
                entries.push_back({name, entry->d_type == DT_DIR});
            else if (const std::string path = join_path(folder, name); confined(path))
                entries.push_back({name, is_folder_on_disk(path)});
            else
                hid_links_ |= real_path(path).has_value();
        }
        std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.name < b.name; });
        return entries;
    }

    Result<SourceFile> open(const std::string& path) override {
        if (!confined(path))
            return Error(ErrorCode::not_found, "%s is not in the model's folder (--root DIR allows it)",
                         Quoted(file_name_of(path)).c_str());
        DRFT_TRY_ASSIGN(SourceFile file, map_source(path));
        if (seen_.insert(path).second) opened_.push_back(path);
        return file;
    }

private:
    bool holds_file(const std::string& path) override {
        struct stat status = {};
        if (confined(path)) return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
        refused_link_ |= is_under_a_root(path) && real_path(path);
        return false;
    }

    bool is_under_a_root(const std::string& path) const {
        return std::ranges::any_of(
            roots(), [&](const std::string& root) { return path == root || path.starts_with(join_path(root, "")); });
    }

    bool confined(const std::string& path) const {
        const std::optional<std::string> real = real_path(path);
        return real && is_under_a_root(*real);
    }

    std::vector<std::string>& opened_;
    std::set<std::string> seen_;
};

} // namespace

std::optional<std::string> real_path(const std::string& path) {
    char real[PATH_MAX];
    if (path.find('\0') != std::string::npos || realpath(path.c_str(), real) == nullptr) return {};
    return real;
}

bool is_folder_on_disk(const std::string& path) {
    struct stat status = {};
    return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

Result<SourceFile> map_source(const std::string& path) {
    DRFT_TRY_ASSIGN(MappedFile mapping, MappedFile::open(path.c_str()));
    const auto owner = std::make_shared<const MappedFile>(std::move(mapping));
    return SourceFile{path, {owner->bytes(), owner}, true};
}

Result<std::unique_ptr<Bundle>> open_folders(const std::vector<std::string>& folders,
                                             std::vector<std::string>& opened) {
    std::vector<std::string> roots;
    for (const std::string& folder : folders) {
        const std::optional<std::string> real = real_path(folder);
        if (!real || !is_folder_on_disk(*real))
            return Error(ErrorCode::not_found, "there is no folder %s", Quoted(folder).c_str());
        if (std::find(roots.begin(), roots.end(), *real) == roots.end()) roots.push_back(*real);
    }
    return std::unique_ptr<Bundle>(std::make_unique<Folders>(std::move(roots), opened));
}

void release_pages(const SourceFile& file, Bytes part) {
    if (!file.mapped || part.empty()) return;
    // The mapping is read-only, so taking whole pages at the ends only makes a neighbour fault them in again.
    const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
    const std::size_t before = reinterpret_cast<std::uintptr_t>(part.data()) % page;
    madvise(const_cast<std::byte*>(part.data()) - before, part.size() + before, MADV_DONTNEED);
}

void release_behind(const SourceFile& file, std::size_t from, std::size_t to) {
    // A fault can map megabytes around it, so what was released just behind a reader comes back. Hence the wide steps.
    constexpr std::size_t step = 4 << 20;
    if (from / step != to / step) release_pages(file, file.data.bytes.first(to / step * step - step / 2));
}

} // namespace drft::import_detail
