#include "casting/solid_file.hpp"

#include "base/try.hpp"

namespace drft::cli {

Result<SolidFile> SolidFile::open(const std::string& path) {
    DRFT_TRY_ASSIGN(LazyFile file, LazyFile::open(path.c_str()));
    return open(std::move(file), path);
}

Result<SolidFile> SolidFile::open(LazyFile file, const std::string& name) {
    Result<FileCollision> collision = FileCollision::open(file);
    if (!collision) return collision.error().within("%s", Quoted(name).c_str());
    if (collision->colliders().empty())
        return Error(ErrorCode::not_found, "%s has no collision; bake it with --collider mesh, hull or box",
                     Quoted(name).c_str());
    DRFT_TRY_ASSIGN(ColliderSet set, ColliderSet::create(collision->colliders()));
    return SolidFile{std::move(file), std::move(*collision), std::move(set)};
}

} // namespace drft::cli
