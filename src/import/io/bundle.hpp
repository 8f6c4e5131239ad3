#pragma once

#include "import/internal/reader.hpp"

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace drft::import_detail {

std::string_view file_name_of(std::string_view path);
/// Without its last slash; empty for a bare name.
std::string_view folder_of(std::string_view path);
std::string_view stem_of(std::string_view path);
/// In lower case, with no dot.
std::string extension_of(std::string_view path);
std::string join_path(std::string_view folder, std::string_view name);

/// The files that a model may refer to: a folder or an archive. A path is names joined by slashes. Not for
/// several threads at once.
class Bundle {
public:
    struct Entry {
        std::string name;
        bool is_folder;
    };

    virtual ~Bundle() = default;

    /// Opens what `reference`, written in a file in `folder`, most likely means. What this bundle lacks is sought
    /// in the one that holds it.
    Result<SourceFile> find(std::string_view reference, std::string_view folder);

    /// Sorted by name. Nothing outside the bundle is listed.
    virtual std::vector<Entry> list(const std::string& folder) = 0;
    /// Fails for anything outside the bundle.
    virtual Result<SourceFile> open(const std::string& path) = 0;
    /// The folders that paths start from, the input's own first.
    const std::vector<std::string>& roots() const { return roots_; }
    /// Whether `list` has left out a link for leading outside.
    bool hid_links() const { return hid_links_; }

protected:
    Bundle(std::vector<std::string> roots, Bundle* outer, std::string folder_in_outer);
    virtual bool holds_file(const std::string& path) = 0;

    bool hid_links_ = false;
    bool refused_link_ = false; ///< Whether `holds_file` has met such a link during the current `find`.

private:
    std::optional<std::string> resolve(std::string_view folder, std::string_view relative);
    std::optional<std::string> locate(std::string_view reference, std::string_view folder);

    std::vector<std::string> roots_;
    Bundle* outer_;
    std::string folder_in_outer_;
    /// For each folder looked into, the real names by their folded forms.
    std::map<std::string, std::multimap<std::string, std::string>> folded_names_;
};

/// The disk under `folders`. Each path that is opened goes into `opened`, which must outlive the bundle.
Result<std::unique_ptr<Bundle>> open_folders(const std::vector<std::string>& folders, std::vector<std::string>& opened);

/// A zip archive that is a file of `outer`. Entries are unpacked when opened, and charged to `budget` before that.
Result<std::unique_ptr<Bundle>> open_zip(const SourceFile& archive, Bundle& outer, DecodeBudget& budget);
/// The name of an archive's first entry, or empty.
std::string_view first_zip_entry(Bytes archive);

/// Any file on disk, as it is now. What happens to it later does not reach the result.
Result<SourceFile> read_source(const std::string& path);
bool is_folder_on_disk(const std::string& path);
/// Absolute, with links followed. Nothing if there is no such file.
std::optional<std::string> real_path(const std::string& path);

} // namespace drft::import_detail
