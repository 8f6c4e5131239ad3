#include "collide/set/swept_body.hpp"

#include <algorithm>

namespace drft {

using namespace collide_detail;

namespace {

/// In the order that wins ties.
constexpr DVec3 ways_out[] = {{0, 1, 0}, {1, 0, 0}, {-1, 0, 0}, {0, 0, 1}, {0, 0, -1}};

class Ejection {
public:
    Ejection(const SetState& set, const SweptBody& body)
        : set_(set), centre_(body.position), half_(body.half_extents), box_{centre_ - half_, centre_ + half_} {
        set.walks.around(set, box_, [&](const Candidate& candidate) {
            if (candidate.solid() != Solid::surface) meet(candidate);
        });
    }

    std::optional<DVec3> shortest_way_out() const {
        if (!buried_) return {};
        std::size_t best = 0;
        for (std::size_t way = 1; way < std::size(ways_out); ++way)
            if (distances_[way] < (best == 0 ? distances_[0] / 2 : distances_[best])) best = way;
        return ways_out[best] * distances_[best];
    }

private:
    /// The body's section at the height of its centre, scaled.
    ConvexView section(double scale) const {
        const DVec3 half = {half_.x * scale, 1e-4, half_.z * scale};
        return box_view(DAabb{-half, half}, {});
    }

    void meet(const Candidate& candidate) {
        const DAabb solid = candidate.bounds();
        const DVec3 covered = min(solid.max, box_.max) - max(solid.min, box_.min);
        if (centre_.y <= solid.min.y || centre_.y >= solid.max.y || covered.x <= 0 || covered.z <= 0) return;
        const bool covers_a_quarter = covered.x > half_.x / 2 && covered.z > half_.z / 2;
        if (candidate.is_box()) {
            buried_ = buried_ || covers_a_quarter;
            const DVec3 forward = solid.max - box_.min, back = box_.max - solid.min;
            const double exits[] = {forward.y, forward.x, back.x, forward.z, back.z};
            for (std::size_t way = 0; way < std::size(ways_out); ++way)
                distances_[way] = std::max(distances_[way], exits[way]);
            return;
        }
        const ConvexView view = solid_view(set_, candidate, centre_);
        if (!within(section(1), view)) return;
        buried_ = buried_ || (covers_a_quarter && within(section(0.5), view));
        for (std::size_t way = 0; way < std::size(ways_out); ++way)
            distances_[way] = std::max(distances_[way], exit_distance(box_view(box_, centre_), view, ways_out[way]));
    }

    const SetState& set_;
    DVec3 centre_, half_;
    DAabb box_;
    /// What clears every holder, each way.
    double distances_[std::size(ways_out)] = {};
    bool buried_ = false;
};

} // namespace

Result<bool> eject_from_solid(SweptBody& body, const ColliderSet& set) {
    if (!is_sound(body)) return body_error(body);
    const auto way_out = Ejection(SetState::of(set), body).shortest_way_out();
    if (way_out) body.position += *way_out;
    return way_out.has_value();
}

} // namespace drft
