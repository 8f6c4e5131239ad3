#pragma once

#include <drft/load/loader.hpp>

#include <vector>

namespace drft::viewer {

/// The edges of a file's collision, for the overlay.
class ColliderLines final : public LoaderHooks {
public:
    void clear() { *this = {}; }
    /// Pairs of points, for all that has arrived. What cannot be read is left out.
    std::span<const Vec3> ends(const Loader& loader);

    /// Whether the file has shapes for bodies, once it has all arrived.
    bool has_bodies() const { return has_bodies_; }

    void on_other_chunk(Chunk& chunk) override;

private:
    void add_loop(std::span<const Vec3> corners);

    std::vector<Chunk> stored_meshes_, prototypes_; ///< The second by ordinal; they come first in a file.
    bool has_stored_mesh_ = false, has_bodies_ = false;
    std::size_t hulls_done_ = 0, regions_done_ = 0;
    std::vector<Vec3> ends_;
};

} // namespace drft::viewer
