#pragma once

#include <sys/stat.h>

#include <string>

namespace drft::cli {

/// Whether both paths lead to one regular file or folder that exists.
inline bool same_file(const std::string& a, const std::string& b) {
    struct stat first = {}, second = {};
    return stat(a.c_str(), &first) == 0 && stat(b.c_str(), &second) == 0 &&
           (S_ISREG(first.st_mode) || S_ISDIR(first.st_mode)) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

} // namespace drft::cli
