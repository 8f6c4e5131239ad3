#include "base/internal/platform.hpp"
#include "base/internal/try.hpp"
#include "import/io/bundle.hpp"

#include <dirent.h>
#include <fcntl.h>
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
        DRFT_TRY_ASSIGN(SourceFile file, read_source(path));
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

/// A larger one is mapped, so that its pages can be let go behind the reader.
constexpr std::uint64_t largest_source_in_memory = 8 << 20;

/// Maps a temporary copy, which no exporter can shorten under the reader. Empty if there is no room for one.
std::optional<MappedFile> map_copy(const platform::ReadableFile& file) {
    const char* const folder = std::getenv("TMPDIR");
    std::string path = std::string(folder != nullptr && *folder != '\0' ? folder : "/tmp") + "/drft-XXXXXX";
    const int copy = mkostemp(path.data(), O_CLOEXEC);
    if (copy < 0) return {};
    // A mapping shows what is written later, so the name can go at once.
    const bool has_length = ftruncate(copy, static_cast<off_t>(file.size())) == 0;
    Result<MappedFile> mapping = MappedFile::open(path.c_str());
    unlink(path.c_str());
    std::vector<std::byte> block(256 << 10);
    std::uint64_t done = 0;
    while (has_length && mapping && done < file.size()) {
        const Result<std::size_t> count = file.read(done, block);
        if (!count || *count == 0 || write(copy, block.data(), *count) != static_cast<ssize_t>(*count)) break;
        done += *count;
    }
    close(copy);
    return done == file.size() ? std::optional(std::move(*mapping)) : std::nullopt;
}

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

Result<SourceFile> read_source(const std::string& path) {
    platform::ReadableFile file;
    DRFT_TRY(file.open(path.c_str()));
    SourceFile source = {.path = path, .on_disk = true};
    if (std::optional<MappedFile> copy = file.size() > largest_source_in_memory ? map_copy(file) : std::nullopt) {
        const auto owner = std::make_shared<const MappedFile>(std::move(*copy));
        source.data = {owner->bytes(), owner};
        source.mapped = true;
    } else {
        const auto owner = std::make_shared<Array<std::byte>>();
        if (!owner->resize_for_overwrite(file.size())) return out_of_memory("a source file");
        const Result<std::size_t> count = file.read(0, *owner);
        if (!count) return count.error().within("%s", Quoted(path).c_str());
        source.data = {Bytes(*owner).first(*count), owner};
    }
    if (file.changed()) return platform::changed_while_open().within("%s", Quoted(path).c_str());
    return source;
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
