#include "collider_lines.hpp"

#include <drft/collide/convex_shape.hpp>
#include <drft/collide/triangle_mesh.hpp>

#include <array>
#include <map>

namespace drft::viewer {

void ColliderLines::on_other_chunk(Chunk& chunk) {
    has_bodies_ |= chunk.entry().code == "xSHP";
    if (chunk.entry().code == "xPRO") return prototypes_.push_back(std::move(chunk));
    if (chunk.entry().code != "xCOL") return;
    has_stored_mesh_ = true;
    stored_meshes_.push_back(std::move(chunk));
}

void ColliderLines::add_loop(std::span<const Vec3> corners) {
    for (std::size_t i = 0; i < corners.size(); ++i)
        ends_.insert(ends_.end(), {corners[i], corners[(i + 1) % corners.size()]});
}

std::span<const Vec3> ColliderLines::ends(const Loader& loader) {
    std::map<std::uint32_t, Result<TriangleMesh>> opened;
    const auto find_prototype = [&](std::uint32_t ordinal) -> const TriangleMesh* {
        if (ordinal >= prototypes_.size()) return nullptr;
        if (!opened.contains(ordinal)) opened.emplace(ordinal, TriangleMesh::open(prototypes_[ordinal].payload()));
        return opened.at(ordinal) ? &*opened.at(ordinal) : nullptr;
    };
    for (const Chunk& chunk : std::exchange(stored_meshes_, {}))
        if (const Result<TriangleMesh> mesh = TriangleMesh::open(chunk.payload(), nullptr, find_prototype))
            for (std::uint32_t i = 0; i < mesh->triangle_count(); ++i) add_loop(mesh->triangle(i).corners);

    for (; hulls_done_ < loader.colliders().size(); ++hulls_done_) {
        const Result<ConvexShape> hull = ConvexShape::hull(loader.colliders()[hulls_done_].points);
        for (std::size_t face = 0; hull && face < hull->face_count(); ++face) {
            std::vector<Vec3> corners;
            for (const std::uint8_t point : hull->face_loop(face)) corners.push_back(hull->points()[point]);
            add_loop(corners);
        }
    }

    for (; !has_stored_mesh_ && regions_done_ < loader.regions().size(); ++regions_done_) {
        const Region& region = loader.regions()[regions_done_];
        const auto corner = [&](std::size_t i) { return region.collision_positions[region.collision_indices[i]]; };
        for (std::size_t i = 0; i < region.collision_indices.size(); i += 3)
            add_loop(std::array{corner(i), corner(i + 1), corner(i + 2)});
    }
    return ends_;
}

} // namespace drft::viewer
