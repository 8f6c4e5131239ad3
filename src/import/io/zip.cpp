#include "base/internal/try.hpp"
#include "import/internal/bytes.hpp"
#include "import/io/bundle.hpp"

#include <zip.h>

#include <algorithm>

namespace drft::import_detail {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

constexpr std::size_t deepest_entry = 64;

class Zip final : public Bundle {
public:
    Zip(Archive archive, const SourceFile& file, Bundle& outer, DecodeBudget& budget)
        : Bundle({""}, &outer, std::string(folder_of(file.path))), data_(file.data), archive_(std::move(archive)),
          budget_(budget) {
        const zip_int64_t count = zip_get_num_entries(archive_.get(), 0);
        for (zip_uint64_t index = 0; static_cast<zip_int64_t>(index) < count; ++index)
            if (const char* name = zip_get_name(archive_.get(), index, ZIP_FL_ENC_GUESS)) add(name, index);
    }

    std::vector<Entry> list(const std::string& folder) override {
        std::vector<Entry> entries;
        if (const auto found = folders_.find(folder); found != folders_.end())
            for (const auto& [name, is_folder] : found->second) entries.push_back({name, is_folder});
        return entries;
    }

    Result<SourceFile> open(const std::string& path) override {
        const auto found = files_.find(path);
        if (found == files_.end()) return Error(ErrorCode::not_found, "the archive has no %s", Quoted(path).c_str());
        if (!found->second.data.owner) {
            Result<SharedBytes> data = unpack(found->second.index);
            if (!data) return data.error().within("%s in the archive", Quoted(path).c_str());
            found->second.data = *data;
        }
        return SourceFile{path, found->second.data};
    }

private:
    struct File {
        zip_uint64_t index;
        SharedBytes data;
    };

    bool holds_file(const std::string& path) override { return files_.contains(path); }

    /// Entries never reach the disk, so a name that climbs out of the archive is merely kept inside it.
    void add(std::string written, zip_uint64_t index) {
        std::replace(written.begin(), written.end(), '\\', '/');
        if (written.ends_with('/') || static_cast<std::size_t>(std::ranges::count(written, '/')) > deepest_entry)
            return;
        std::string path;
        for (std::string_view rest = written; !rest.empty();) {
            const std::string_view name = rest.substr(0, rest.find('/'));
            rest.remove_prefix(std::min(rest.size(), name.size() + 1));
            if (name.empty() || name == "." || name == "..") continue;
            folders_[path].emplace(name, !rest.empty());
            path = join_path(path, name);
        }
        files_.emplace(path, File{index, {}});
    }

    Result<SharedBytes> unpack(zip_uint64_t index) {
        zip_stat_t entry;
        if (zip_stat_index(archive_.get(), index, 0, &entry) != 0) return failure(zip_get_error(archive_.get()));
        if (entry.encryption_method != ZIP_EM_NONE)
            return Error(ErrorCode::unsupported, "it needs a password; unpack the archive first");
        DRFT_TRY(budget_.charge(entry.size, 1, "unpacking it"));
        const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive_.get(), index, 0),
                                                                      zip_fclose);
        if (!file) return failure(zip_get_error(archive_.get()));
        // It grows with what arrives, since the stated size may be a lie. Reading past the end checks the CRC.
        std::string contents;
        for (std::size_t filled = 0;;) {
            if (filled == contents.size())
                contents.resize(std::min<std::size_t>(entry.size + 1, std::max(filled * 8, data_.bytes.size() * 16)));
            const zip_int64_t got = zip_fread(file.get(), contents.data() + filled, contents.size() - filled);
            if (got < 0) return failure(zip_file_get_error(file.get()));
            filled += static_cast<std::size_t>(got);
            if (filled > entry.size || (got == 0 && filled < entry.size))
                return Error(ErrorCode::malformed, "it is damaged: its size is not the one stated");
            if (got == 0) break;
        }
        contents.resize(entry.size);
        return share(std::move(contents));
    }

    static Error failure(zip_error_t* error) {
        if (zip_error_code_zip(error) == ZIP_ER_COMPNOTSUPP)
            return {ErrorCode::unsupported, "it is compressed in an unusual way; unpack the archive first"};
        return {ErrorCode::malformed, "it is damaged (%s)", zip_error_strerror(error)};
    }

    SharedBytes data_;
    Archive archive_;
    DecodeBudget& budget_;
    std::map<std::string, File> files_;
    std::map<std::string, std::map<std::string, bool>> folders_;
};

} // namespace

Result<std::unique_ptr<Bundle>> open_zip(const SourceFile& archive, Bundle& outer, DecodeBudget& budget) {
    zip_source_t* source = zip_source_buffer_create(archive.data.bytes.data(), archive.data.bytes.size(), 0, nullptr);
    if (source == nullptr) return out_of_memory("a zip archive");
    Archive opened(zip_open_from_source(source, ZIP_RDONLY, nullptr), zip_discard);
    if (!opened) {
        zip_source_free(source);
        return Error(ErrorCode::malformed, "the zip archive is damaged or stops short: its directory cannot be read");
    }
    return std::unique_ptr<Bundle>(std::make_unique<Zip>(std::move(opened), archive, outer, budget));
}

std::string_view first_zip_entry(Bytes archive) {
    constexpr std::size_t header_size = 30, name_size_at = 26;
    if (archive.size() < header_size) return {};
    return as_text(archive).substr(header_size, load<std::uint16_t>(archive, name_size_at));
}

} // namespace drft::import_detail
