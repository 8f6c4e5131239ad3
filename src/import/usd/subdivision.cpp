// Uniform subdivision by Catmull and Clark's scheme or by Loop's, with the semi-sharp creases of DeRose, Kass and
// Truong. With F the centroid of a polygon, an edge (a, b) and a point v of n neighbours e become
//
//                   edge                             point
//   Catmull-Clark   (a + b) / 4 + mean(F) / 2        (1 - 2/n) v + mean(e) / n + mean(F) / n
//   Loop            (a + b) / 8 + 3 mean(F) / 4      (1 - w) v + w mean(e),  w = 5/8 - (3/8 + cos(2 pi / n) / 4)^2
//   crease          (a + b) / 2                      3 v / 4 + mean(e along its two sharp edges) / 4
//   corner                                           v, if it is sharp itself or has more than two sharp edges
//
// Each level takes 1 from a sharpness. Where that changes the rule, the two are blended by what was left of it.

#include "import/usd/subdivision.hpp"

#include "base/internal/elementary.hpp"

#include <algorithm>

namespace drft::import_detail::usd {
namespace {

float next_sharpness(float sharpness) {
    return sharpness >= infinitely_sharp ? sharpness : std::max(sharpness - 1, 0.0F);
}

/// Calls `visit` with the half-edges of each edge.
void for_each_edge(std::span<const HalfEdge> rest, FunctionRef<void(std::span<const HalfEdge>)> visit) {
    while (!rest.empty()) {
        std::size_t count = 1;
        while (count < rest.size() && rest[count].points == rest[0].points) ++count;
        visit(rest.first(count));
        rest = rest.subspan(count);
    }
}

std::vector<bool> boundary_points(const Cage& cage) {
    std::vector<bool> found(cage.point_sharpness.size());
    for_each_edge(half_edges_of(cage), [&](std::span<const HalfEdge> sides) {
        if (sides.size() == 1) found[sides[0].points.first] = found[sides[0].points.second] = true;
    });
    return found;
}

/// One level. The new points are those of the polygons, then of the old points, then of the edges.
class Refiner {
public:
    Refiner(const Cage& parent, Scheme scheme)
        : parent_(parent), scheme_(scheme), point_count_(static_cast<std::uint32_t>(parent.point_sharpness.size())),
          half_edges_(half_edges_of(parent)), edge_points_(parent.corners.size()) {}

    Cage refine(Stencils& stencils) {
        for (std::uint32_t polygon = 0; polygon < parent_.count(); ++polygon) {
            const std::uint32_t first = parent_.starts[polygon], end = parent_.starts[polygon + 1];
            for (std::uint32_t i = first; i < end; ++i)
                stencils.terms.push_back({parent_.corners[i], 1.0 / (end - first)});
            stencils.starts.push_back(stencils.terms.size());
        }
        add_point_stencils(stencils);
        for_each_edge(half_edges_, [&](std::span<const HalfEdge> sides) { add_edge_stencil(sides, stencils); });
        return child_cage(stencils.count());
    }

private:
    /// An edge at a point, or one of the point's polygons.
    struct Neighbour {
        std::uint32_t point, other;
        bool is_polygon;
        float sharpness;
    };
    enum class Rule : std::uint8_t { smooth, crease, corner };

    static Rule rule_for(float own, std::span<const Neighbour> ring, float above) {
        const auto sharp = std::ranges::count_if(ring, [&](const Neighbour& edge) { return edge.sharpness > above; });
        return own > above || sharp > 2 || ring.empty() ? Rule::corner : sharp == 2 ? Rule::crease : Rule::smooth;
    }

    /// The rule for the edges that are sharper than `above`, times `share`.
    void add_rule(std::uint32_t point, std::span<const Neighbour> ring, float above, double share,
                  Stencils& stencils) const {
        const Rule rule = rule_for(parent_.point_sharpness[point], ring, above);
        double on_edge = 0, on_polygon = 0, own = 1;
        if (rule == Rule::crease) on_edge = 1.0 / 8;
        if (rule == Rule::smooth) {
            const auto polygons = static_cast<double>(std::ranges::count(ring, true, &Neighbour::is_polygon));
            const double edges = static_cast<double>(ring.size()) - polygons;
            if (scheme_ == Scheme::loop) {
                const double root = 3.0 / 8 + sine_cosine(2 * pi / edges).cosine / 4;
                on_edge = (5.0 / 8 - root * root) / edges;
            } else {
                on_edge = 1 / (edges * edges);
                on_polygon = 1 / (edges * polygons);
            }
        }
        for (const Neighbour& neighbour : ring) {
            const double weight = neighbour.is_polygon ? on_polygon : on_edge;
            if (weight == 0 || (rule == Rule::crease && neighbour.sharpness <= above)) continue;
            stencils.terms.push_back({neighbour.other, weight * share});
            own -= weight;
        }
        stencils.terms.push_back({point, own * share});
    }

    void add_point_stencil(std::uint32_t point, std::span<const Neighbour> ring, Stencils& stencils) const {
        const float own = parent_.point_sharpness[point];
        double share = 1; // Of the rule that holds now, against the one that will.
        if (rule_for(own, ring, 0) != rule_for(own, ring, 1)) {
            double sum = 0, count = 0;
            const auto add_if_fading = [&](float sharpness) {
                if (sharpness > 0 && sharpness <= 1) sum += sharpness, ++count;
            };
            add_if_fading(own);
            for (const Neighbour& edge : ring) add_if_fading(edge.sharpness);
            share = sum / count;
        }
        add_rule(point, ring, 0, share, stencils);
        if (share < 1) add_rule(point, ring, 1, 1 - share, stencils);
        stencils.starts.push_back(stencils.terms.size());
    }

    void add_point_stencils(Stencils& stencils) const {
        std::vector<Neighbour> neighbours;
        for_each_edge(half_edges_, [&](std::span<const HalfEdge> sides) {
            const auto [a, b] = sides[0].points;
            const float sharpness = parent_.edge_sharpness[sides[0].from];
            neighbours.insert(neighbours.end(), {{a, b, false, sharpness}, {b, a, false, sharpness}});
            for (const HalfEdge& side : sides)
                neighbours.push_back({parent_.corners[side.from], point_count_ + side.polygon, true, 0});
        });
        std::ranges::stable_sort(neighbours, {}, &Neighbour::point);
        auto next = neighbours.begin();
        for (std::uint32_t point = 0; point < point_count_; ++point) {
            const auto first = next;
            while (next != neighbours.end() && next->point == point) ++next;
            add_point_stencil(point, {first, next}, stencils);
        }
    }

    void add_edge_stencil(std::span<const HalfEdge> sides, Stencils& stencils) {
        const double smoothness = 1 - std::min(parent_.edge_sharpness[sides[0].from], 1.0F);
        const double on_polygons = smoothness * (scheme_ == Scheme::loop ? 0.75 : 0.5);
        for (const std::uint32_t end : {sides[0].points.first, sides[0].points.second})
            stencils.terms.push_back({end, (1 - on_polygons) / 2});
        for (const HalfEdge& side : sides) {
            edge_points_[side.from] = static_cast<std::uint32_t>(stencils.count());
            if (on_polygons > 0)
                stencils.terms.push_back(
                    {point_count_ + side.polygon, on_polygons / static_cast<double>(sides.size())});
        }
        stencils.starts.push_back(stencils.terms.size());
    }

    Cage child_cage(std::size_t point_count) const {
        Cage child;
        child.is_linear = parent_.is_linear;
        const float inner = parent_.is_linear ? infinitely_sharp : 0;
        child.point_sharpness.resize(point_count);
        std::ranges::transform(parent_.point_sharpness, child.point_sharpness.begin() + parent_.count(),
                               next_sharpness);
        const auto add_corner = [&](std::uint32_t point, float sharpness) {
            child.corners.push_back(point);
            child.edge_sharpness.push_back(next_sharpness(sharpness));
        };
        const auto end_polygon = [&] { child.starts.push_back(static_cast<std::uint32_t>(child.corners.size())); };
        for (std::uint32_t polygon = 0; polygon < parent_.count(); ++polygon) {
            const std::uint32_t first = parent_.starts[polygon], end = parent_.starts[polygon + 1];
            for (std::uint32_t corner = first, before = end - 1; corner < end; before = corner++) {
                add_corner(parent_.count() + parent_.corners[corner], parent_.edge_sharpness[corner]);
                add_corner(edge_points_[corner], inner);
                if (scheme_ == Scheme::catmull_clark) add_corner(polygon, inner);
                add_corner(edge_points_[before], parent_.edge_sharpness[before]);
                end_polygon();
            }
            if (scheme_ != Scheme::loop) continue;
            for (std::uint32_t corner = first; corner < end; ++corner) add_corner(edge_points_[corner], inner);
            end_polygon();
        }
        return child;
    }

    const Cage& parent_;
    Scheme scheme_;
    std::uint32_t point_count_;
    std::vector<HalfEdge> half_edges_;
    std::vector<std::uint32_t> edge_points_; ///< For each corner, the new point on the edge that starts there.
};

/// Adds up the entries of each joint, and keeps the heaviest.
void merge_influences(std::vector<Influence>& list) {
    std::ranges::sort(list, {}, [](Influence entry) { return std::pair(entry.joint, entry.weight); });
    std::vector<Influence> merged;
    for (const Influence entry : list) {
        if (merged.empty() || merged.back().joint != entry.joint) merged.push_back({entry.joint, 0});
        merged.back().weight += entry.weight;
    }
    std::erase_if(merged, [](Influence entry) { return !(entry.weight > 0); });
    std::ranges::stable_sort(merged, std::greater(), &Influence::weight);
    merged.resize(std::min<std::size_t>(merged.size(), 8));
    list = std::move(merged);
}

} // namespace

void Cage::sharpen_boundaries(bool pins_corners) {
    for_each_edge(half_edges_of(*this), [&](std::span<const HalfEdge> sides) {
        if (sides.size() != 2 || corners[sides[0].from] == corners[sides[1].from])
            for (const HalfEdge& side : sides) edge_sharpness[side.from] = infinitely_sharp;
    });
    if (!pins_corners) return;
    std::vector<std::uint32_t> uses(point_sharpness.size());
    for (const std::uint32_t point : corners) ++uses[point];
    for (const std::uint32_t point : corners)
        if (uses[point] == 1) point_sharpness[point] = infinitely_sharp;
}

bool Cage::is_polygonal() const {
    if (std::ranges::any_of(edge_sharpness, [](float sharpness) { return sharpness < infinitely_sharp; })) return false;
    std::vector<std::uint32_t> edges(point_sharpness.size());
    for_each_edge(half_edges_of(*this), [&](std::span<const HalfEdge> sides) {
        ++edges[sides[0].points.first];
        ++edges[sides[0].points.second];
    });
    return std::ranges::all_of(
        corners, [&](std::uint32_t point) { return edges[point] > 2 || point_sharpness[point] >= infinitely_sharp; });
}

Subdivision::Subdivision(Cage control, Scheme scheme, unsigned levels) : cage_(std::move(control)), levels_(levels) {
    for (Stencils& stencils : levels_) cage_ = Refiner(cage_, scheme).refine(stencils);
}

std::vector<double> Subdivision::interpolate(std::vector<double> values, std::size_t width) const {
    for (const Stencils& stencils : levels_) {
        const std::size_t first = values.size();
        values.resize(first + width * stencils.count());
        for (std::size_t i = 0; i < stencils.count(); ++i)
            for (const auto [source, weight] : stencils[i])
                for (std::size_t k = 0; k < width; ++k)
                    values[first + width * i + k] += weight * values[width * source + k];
        values.erase(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(first));
    }
    return values;
}

std::vector<std::vector<Influence>> Subdivision::interpolate(std::vector<std::vector<Influence>> influences) const {
    for (const Stencils& stencils : levels_) {
        const auto first = std::ssize(influences);
        for (std::size_t i = 0; i < stencils.count(); ++i) {
            std::vector<Influence> list;
            for (const auto [source, weight] : stencils[i])
                for (const Influence entry : influences[source])
                    list.push_back({entry.joint, entry.weight * static_cast<float>(weight)});
            merge_influences(list);
            influences.push_back(std::move(list));
        }
        influences.erase(influences.begin(), influences.begin() + first);
    }
    return influences;
}

Cage face_varying_cage(const Cage& surface, std::vector<std::uint32_t> value_of, std::size_t value_count,
                       FaceVaryingRule rule) {
    using enum FaceVaryingRule;
    Cage cage = {
        {std::move(value_of), surface.starts}, surface.edge_sharpness, std::vector<float>(value_count), rule == all};
    if (cage.is_linear) std::ranges::fill(cage.edge_sharpness, infinitely_sharp);
    cage.sharpen_boundaries(rule != none);

    struct Point {
        std::uint32_t values = 0;
        bool has_corner = false;
        float crease = 0; ///< The sharpest that leaves it along no seam.
    };
    std::vector<Point> points(surface.point_sharpness.size());
    std::vector<std::uint32_t> point_of(value_count);
    for (std::size_t i = 0; i < cage.corners.size(); ++i) point_of[cage.corners[i]] = surface.corners[i];
    for (std::size_t value = 0; value < value_count; ++value) {
        ++points[point_of[value]].values;
        points[point_of[value]].has_corner |= cage.point_sharpness[value] > 0;
    }
    for_each_edge(half_edges_of(cage), [&](std::span<const HalfEdge> sides) {
        for (const std::uint32_t value : {sides[0].points.first, sides[0].points.second})
            if (float& crease = points[point_of[value]].crease; sides.size() > 1)
                crease = std::max(crease, surface.edge_sharpness[sides[0].from]);
    });
    const std::vector<bool> on_seam = boundary_points(cage), on_rim = boundary_points(surface);
    for (std::size_t value = 0; value < value_count; ++value) {
        const Point& point = points[point_of[value]];
        float& sharpness = cage.point_sharpness[value];
        const bool is_dart = point.values == 1 && on_seam[value] && !on_rim[point_of[value]];
        if (rule == all || (rule == boundaries && on_seam[value]) || (rule >= corners_plus1 && point.values > 2) ||
            (rule == corners_plus2 && (is_dart || (point.has_corner && point.values > 1))))
            sharpness = infinitely_sharp;
        // Where a crease meets a seam it holds both sides alike.
        if (rule >= corners_plus1 && point.values == 2) sharpness = std::max(sharpness, point.crease);
        sharpness = std::max(sharpness, surface.point_sharpness[point_of[value]]);
    }
    return cage;
}

} // namespace drft::import_detail::usd
