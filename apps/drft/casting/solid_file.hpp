#pragma once

#include <drft/world/file_collision.hpp>

#include <string>

namespace drft::cli {

/// A file with its collision ready to query.
struct SolidFile {
    /// Refuses a file that has no collision, and says how to bake some.
    static Result<SolidFile> open(const std::string& path);
    /// `name` is for messages.
    static Result<SolidFile> open(LazyFile file, const std::string& name);

    LazyFile file;
    FileCollision collision;
    ColliderSet set;
};

} // namespace drft::cli
