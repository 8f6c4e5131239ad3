#pragma once

#include <drft/import/scene.hpp>

#include <span>

namespace drft::import_detail {

/// Gathers animation that is given as local matrices, which may shear, and turns it into a scene's tracks.
class MatrixAnimation {
public:
    /// One transform for each time. `clip` is the place that the clip will have in the scene.
    void add(std::size_t clip, std::uint32_t node, std::vector<double> seconds, std::vector<DMat4> transforms);
    bool is_empty() const { return motions_.empty(); }

    /// Adds the tracks. A node that shears gets a new parent, "NAME (stretched)", so the nodes' places may change.
    void finish(Scene& scene);

private:
    struct Motion {
        std::size_t clip;
        std::uint32_t node;
        std::vector<double> seconds;
        std::vector<DMat4> transforms;
    };
    std::vector<Motion> motions_;
};

} // namespace drft::import_detail
