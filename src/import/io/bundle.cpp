#include "import/io/bundle.hpp"

#include "import/io/text.hpp"

#include <algorithm>

namespace drft::import_detail {
namespace {

constexpr std::size_t longest_reference = 4096;

bool is_url(std::string_view reference) {
    return reference.find("://") != std::string_view::npos && !reference.starts_with("file:");
}

bool is_absolute(std::string_view path) {
    return path.starts_with('/') || (path.size() > 1 && path[1] == ':');
}

} // namespace

std::string_view file_name_of(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

std::string_view folder_of(std::string_view path) {
    const std::size_t slash = path.rfind('/');
    return path.substr(0, slash == std::string_view::npos ? 0 : std::max<std::size_t>(slash, 1));
}

std::string_view stem_of(std::string_view path) {
    const std::string_view name = file_name_of(path);
    const std::size_t dot = name.rfind('.');
    return dot == 0 ? name : name.substr(0, dot);
}

std::string extension_of(std::string_view path) {
    const std::string_view name = file_name_of(path);
    return ascii_lower(name.substr(std::min(name.size(), stem_of(name).size() + 1)));
}

std::string join_path(std::string_view folder, std::string_view name) {
    std::string path(folder);
    if (!path.empty() && !path.ends_with('/')) path += '/';
    return path.append(name);
}

Bundle::Bundle(std::vector<std::string> roots, Bundle* outer, std::string folder_in_outer)
    : roots_(std::move(roots)), outer_(outer), folder_in_outer_(std::move(folder_in_outer)) {}

/// The file at `relative` from `folder`, each name taken as written if it is there, and else in any case.
std::optional<std::string> Bundle::resolve(std::string_view folder, std::string_view relative) {
    std::string written(folder), respelled(folder);
    bool respellable = true;
    while (!relative.empty()) {
        const std::string_view name = relative.substr(0, relative.find('/'));
        relative.remove_prefix(std::min(relative.size(), name.size() + 1));
        if (name.empty() || name == ".") continue;
        if (name == "..") {
            if (written.empty()) return {};
            written.resize(folder_of(written).size());
            respelled.resize(folder_of(respelled).size());
            continue;
        }
        written = join_path(written, name);
        if (!respellable) continue;
        const auto [names, is_new] = folded_names_.try_emplace(respelled);
        if (is_new)
            for (Entry& entry : list(respelled)) {
                std::string key = fold_case_and_accents(entry.name);
                names->second.emplace(std::move(key), std::move(entry.name));
            }
        const auto [first, last] = names->second.equal_range(fold_case_and_accents(name));
        const bool exact = std::any_of(first, last, [&](const auto& entry) { return entry.second == name; });
        respellable = first != last;
        if (respellable) respelled = join_path(respelled, exact ? name : first->second);
    }
    if (holds_file(written)) return written;
    if (respellable && respelled != written && holds_file(respelled)) return respelled;
    return {};
}

std::optional<std::string> Bundle::locate(std::string_view reference, std::string_view folder) {
    std::vector<std::string_view> starts = {folder};
    for (const std::string& root : roots_)
        if (root != folder) starts.emplace_back(root);
    if (reference.size() > 1 && reference[1] == ':') reference.remove_prefix(2);
    for (const std::string_view start : starts) {
        // As written, and then without more and more of the folders that it had on its author's machine.
        std::string_view tail = reference;
        for (std::size_t slash = 0; slash != std::string_view::npos; tail.remove_prefix(slash + 1)) {
            if (auto path = resolve(start, tail)) return path;
            slash = tail.find('/');
        }
        for (const char* usual : {"textures", "Textures", "tex", "maps", "images"})
            if (auto path = resolve(start, join_path(usual, tail))) return path;
    }
    return {};
}

Result<SourceFile> Bundle::find(std::string_view reference, std::string_view folder) {
    std::string plain(reference);
    std::replace(plain.begin(), plain.end(), '\\', '/');
    bool linked_outside = false;
    if (plain.size() <= longest_reference && plain.find('\0') == std::string::npos) {
        for (Bundle* bundle = this; bundle != nullptr; bundle = bundle->outer_) {
            bundle->refused_link_ = false;
            std::optional<std::string> path = bundle->locate(plain, folder);
            if (!path && plain.find('%') != std::string::npos) path = bundle->locate(percent_decode(plain), folder);
            if (path) return bundle->open(*path);
            linked_outside |= bundle->refused_link_;
            folder = bundle->folder_in_outer_;
        }
    }
    const Quoted name(reference);
    if (is_url(plain)) return Error(ErrorCode::not_found, "%s is a URL, which is never fetched", name.c_str());
    if (linked_outside)
        return Error(ErrorCode::not_found, "%s is a link that leads out of the model's folder (--root DIR allows it)",
                     name.c_str());
    if (is_absolute(plain) || plain.find("../") != std::string::npos)
        return Error(ErrorCode::not_found,
                     "%s is missing, or outside the model's folder (--root DIR widens the search)", name.c_str());
    return Error(ErrorCode::not_found, "%s is not in the model's folder or archive (--root DIR widens the search)",
                 name.c_str());
}

} // namespace drft::import_detail
