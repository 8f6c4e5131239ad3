#pragma once

#include <cstring>
#include <string>
#include <utility>
#include <vector>

// Writers of the containers that the importers read.

namespace drft::test {

using Entries = std::vector<std::pair<std::string, std::string>>;

/// A value's own bytes.
template <class... T>
std::string raw(const T&... values) {
    std::string bytes;
    (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
    return bytes;
}

std::string zip_of(const Entries& entries);
std::string gzip_of(const std::string& contents);
/// A 3MF package whose root part is `model`.
std::string package_of(const std::string& model, Entries others = {});

} // namespace drft::test
