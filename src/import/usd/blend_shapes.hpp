#pragma once

#include "import/scene/motion.hpp"
#include "import/usd/stage.hpp"

namespace drft::import_detail::usd {

/// A mesh's blend shapes. Each of them, and each of their in-betweens, is a morph target.
class BlendShapes {
public:
    BlendShapes(ImportContext& context, const Stage& stage, const Prim& mesh);

    struct Target {
        std::string name;
        const Prim* shape;
        Attribute offsets;

        /// Three numbers for each of the mesh's points.
        std::vector<double> moves(std::size_t point_count) const;
    };
    std::span<const Target> targets() const { return targets_; }

    /// What a SkelAnimation makes of the targets: their weights at rest, and a track, with its times in time codes,
    /// which has no keys if they never change.
    std::vector<float> rest_weights(const Prim& animation) const;
    SceneTrack track(const Prim& animation) const;

private:
    struct Channel {
        std::string_view name;
        std::vector<BlendStop> stops;
    };

    /// For each channel, its place among the animation's weights, or one past any.
    std::vector<std::size_t> places_in(const Prim& animation) const;
    void append_weights(std::span<const std::size_t> places, std::span<const double> amounts,
                        std::vector<float>& weights) const;

    ImportContext& context_;
    std::vector<Target> targets_;
    std::vector<Channel> channels_;
};

} // namespace drft::import_detail::usd
