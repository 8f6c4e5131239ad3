#include "bake/part.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

// Each triangle remembers the removed vertices that lie nearest to it. A collapse is allowed only if all those of the
// triangles that it changes still lie close to the new ones, in position and in every attribute, so errors cannot
// pile up over many collapses. meshoptimizer's simplifier, as packaged, looks at positions alone.

namespace drft::bake_detail {
namespace {

constexpr std::uint32_t none = UINT32_MAX;
constexpr double least_face_cosine = 0.342, least_normal_cosine = 0.906; // 70 and 25 degrees.
/// However many collapses it takes part in, a triangle stays within 60 degrees of how it first faced.
constexpr double least_original_cosine = 0.5;
constexpr double max_uv_slide = 1.0 / 1024, max_color_change = 1.0 / 64;
/// A vertex of more triangles stays, and no collapse makes one.
constexpr std::size_t max_fan = 48;

using Corners = std::array<std::uint32_t, 3>;

struct Nearest {
    double distance_squared = INFINITY;
    DVec3 weights = {};
};

Nearest nearest_on(const std::array<DVec3, 3>& corners, DVec3 point) {
    const DVec3 normal = cross(corners[1] - corners[0], corners[2] - corners[0]);
    const double area_squared = dot(normal, normal);
    DVec3 weights;
    for (std::size_t i = 0; i < 3; ++i)
        weights[i] = dot(normal, cross(corners[(i + 1) % 3] - point, corners[(i + 2) % 3] - point)) / area_squared;
    const double height = dot(normal, point - corners[0]);
    if (weights.x >= 0 && weights.y >= 0 && weights.z >= 0) return {height * height / area_squared, weights};

    Nearest best;
    for (std::size_t i = 0; i < 3; ++i) {
        if (weights[(i + 2) % 3] >= 0) continue;
        const DVec3 edge = corners[(i + 1) % 3] - corners[i], offset = point - corners[i];
        const double along = std::clamp(dot(offset, edge) / dot(edge, edge), 0.0, 1.0);
        const DVec3 gap = offset - edge * along;
        if (!(dot(gap, gap) < best.distance_squared)) continue;
        best = {dot(gap, gap)};
        best.weights[i] = 1 - along;
        best.weights[(i + 1) % 3] = along;
    }
    return best;
}

class Simplifier {
public:
    Simplifier(PartMesh& mesh, double error)
        : mesh_(mesh), error_(error), sites_(first_at_position(mesh.positions)), pinned_(mesh.vertex_count()),
          settled_(mesh.vertex_count()), next_removed_(mesh.vertex_count(), none) {
        for (std::uint32_t v = 0; v < sites_.size(); ++v)
            if (sites_[v] != v) pinned_[v] = pinned_[sites_[v]] = true;
        for (std::size_t i = 0; i < mesh.indices.size(); i += 3) {
            const Corners corners = {mesh.indices[i], mesh.indices[i + 1], mesh.indices[i + 2]};
            const Corners at = {sites_[corners[0]], sites_[corners[1]], sites_[corners[2]]};
            if (at[0] == at[1] || at[1] == at[2] || at[2] == at[0]) continue;
            const DVec3 facing = cross(position(at[1]) - position(at[0]), position(at[2]) - position(at[0]));
            triangles_.push_back({corners, to_float(normalize(facing))});
        }
    }

    void run() {
        while (collapse_apart())
            std::erase_if(triangles_, [](const Triangle& triangle) { return triangle.corners[0] == none; });
        if (triangles_.empty()) return;
        mesh_.indices.clear();
        for (const Triangle& triangle : triangles_)
            mesh_.indices.insert(mesh_.indices.end(), triangle.corners.begin(), triangle.corners.end());
        mesh_.compact();
    }

private:
    struct Triangle {
        Corners corners;
        Vec3 first_facing; ///< Zero if it had no area.
        std::uint32_t first_removed = none;
    };
    /// A triangle round the vertex that is to go, by its other corners in order.
    struct Blade {
        std::uint32_t triangle, from, to;
    };

    DVec3 position(std::uint32_t v) const { return to_double(mesh_.positions[v]); }
    std::span<const std::uint32_t> triangles_at(std::uint32_t v) const {
        return std::span(around_).subspan(starts_[sites_[v]], starts_[sites_[v] + 1] - starts_[sites_[v]]);
    }

    void index_triangles() {
        starts_.assign(sites_.size() + 2, 0);
        for (const Triangle& triangle : triangles_)
            for (const std::uint32_t v : triangle.corners) ++starts_[sites_[v] + 2];
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        around_.resize(3 * triangles_.size());
        for (std::uint32_t i = 0; i < triangles_.size(); ++i)
            for (const std::uint32_t v : triangles_[i].corners) around_[starts_[sites_[v] + 1]++] = i;
    }

    /// One round of collapses that share no triangle.
    bool collapse_apart() {
        index_triangles();
        busy_.assign(sites_.size(), false);
        bool any = false;
        for (std::uint32_t v = 0; v < sites_.size(); ++v) {
            if (pinned_[v] || settled_[v] || busy_[v]) continue;
            settled_[v] = true;
            if (!find_targets(v)) continue;
            for (const auto& [span, target] : targets_) {
                if (busy_[sites_[target]]) {
                    settled_[v] = false;
                } else if (keeps_topology(target) && keeps_faces(v, target) && rehouse_removed(v, target)) {
                    collapse(v, target);
                    any = true;
                    break;
                }
            }
        }
        return any;
    }

    /// The neighbours that it may move to, nearest first: any, or on a straight border the two along it.
    bool find_targets(std::uint32_t v) {
        fan_.clear();
        targets_.clear();
        if (triangles_at(v).size() > max_fan) return false;
        for (const std::uint32_t triangle : triangles_at(v)) {
            const Corners& corners = triangles_[triangle].corners;
            const std::size_t i = corners[0] == v ? 0 : corners[1] == v ? 1 : 2;
            fan_.push_back({triangle, corners[(i + 1) % 3], corners[(i + 2) % 3]});
        }
        std::vector<std::uint32_t> ends;
        for (const Blade& blade : fan_) {
            if (std::ranges::count(fan_, blade.from, &Blade::from) > 1 ||
                std::ranges::count(fan_, blade.to, &Blade::to) > 1)
                return false;
            if (std::ranges::count(fan_, blade.from, &Blade::to) == 0) ends.push_back(blade.from);
            if (std::ranges::count(fan_, blade.to, &Blade::from) == 0) ends.push_back(blade.to);
        }
        const auto offer = [&](std::uint32_t target) {
            targets_.emplace_back(length(position(target) - position(v)), target);
        };
        if (ends.empty()) {
            for (const Blade& blade : fan_) offer(blade.from);
        } else if (ends.size() == 2) {
            // Another mesh may end on this border, so it must not move at all.
            const DVec3 back = normalize(position(ends[0]) - position(v)),
                        on = normalize(position(ends[1]) - position(v));
            if (length(back + on) <= 1e-6) std::ranges::for_each(ends, offer);
        }
        std::ranges::sort(targets_);
        return !targets_.empty();
    }

    /// The two ends of the edge may share no neighbours but the far corners of the edge's own triangles.
    bool keeps_topology(std::uint32_t target) const {
        const std::span<const std::uint32_t> beyond = triangles_at(target);
        if (beyond.size() + fan_.size() > max_fan + 4) return false;
        const auto flanks = [&](std::uint32_t v) {
            return v == target || std::ranges::any_of(fan_, [&](const Blade& blade) {
                       return (blade.from == target && blade.to == v) || (blade.to == target && blade.from == v);
                   });
        };
        std::size_t kept = 0;
        for (const Blade& blade : fan_) {
            if (blade.from == target || blade.to == target) continue;
            ++kept;
            for (const std::uint32_t v : {blade.from, blade.to}) {
                if (flanks(v)) continue;
                for (const std::uint32_t triangle : beyond)
                    for (const std::uint32_t corner : triangles_[triangle].corners)
                        if (sites_[corner] == sites_[v]) return false;
            }
        }
        return kept > 0;
    }

    bool keeps_faces(std::uint32_t v, std::uint32_t target) const {
        if (!mesh_.normals.empty() && dot(mesh_.normals[v], mesh_.normals[target]) < least_normal_cosine) return false;
        return std::ranges::all_of(fan_, [&](const Blade& blade) {
            if (blade.from == target || blade.to == target) return true;
            const DVec3 from = position(blade.from), edge = position(blade.to) - from;
            const DVec3 before = cross(edge, position(v) - from), after = cross(edge, position(target) - from);
            const bool sliver = length(after) <= 1e-6 * dot(edge, edge);
            const auto within = [&](DVec3 facing, double cosine) {
                return dot(facing, after) >= cosine * length(facing) * length(after);
            };
            return !sliver && within(before, least_face_cosine) &&
                   within(to_double(triangles_[blade.triangle].first_facing), least_original_cosine);
        });
    }

    template <class Element>
    static bool blends_to(const std::vector<Element>& array, std::uint32_t v, const Corners& corners, DVec3 weights,
                          double allowed) {
        constexpr std::size_t width = sizeof(Element) / sizeof(float[1]);
        const std::span<const float> values = floats_of(array);
        for (std::size_t i = 0; i < width && !array.empty(); ++i) {
            const DVec3 known = {values[corners[0] * width + i], values[corners[1] * width + i],
                                 values[corners[2] * width + i]};
            if (std::fabs(dot(known, weights) - values[v * width + i]) > allowed) return false;
        }
        return true;
    }

    /// Finds a removed vertex its new triangle, if one is true enough to it.
    bool rehouse(std::uint32_t removed, std::uint32_t target) {
        Nearest best;
        const Blade* home = nullptr;
        for (const Blade& blade : fan_) {
            if (blade.from == target || blade.to == target) continue;
            const Nearest here =
                nearest_on({position(target), position(blade.from), position(blade.to)}, position(removed));
            if (!(here.distance_squared < best.distance_squared)) continue;
            best = here;
            home = &blade;
        }
        if (home == nullptr || best.distance_squared > error_ * error_) return false;
        const Corners corners = {target, home->from, home->to};
        moves_.emplace_back(removed, home->triangle);
        return blends_to(mesh_.uvs, removed, corners, best.weights, max_uv_slide) &&
               blends_to(mesh_.colors, removed, corners, best.weights, max_color_change) &&
               blends_to(mesh_.channel, removed, corners, best.weights, max_color_change);
    }

    bool rehouse_removed(std::uint32_t v, std::uint32_t target) {
        moves_.clear();
        if (!rehouse(v, target)) return false;
        for (const Blade& blade : fan_)
            for (std::uint32_t i = triangles_[blade.triangle].first_removed; i != none; i = next_removed_[i])
                if (!rehouse(i, target)) return false;
        return true;
    }

    void collapse(std::uint32_t v, std::uint32_t target) {
        pinned_[v] = true;
        for (const Blade& blade : fan_) {
            const bool vanishes = blade.from == target || blade.to == target;
            triangles_[blade.triangle].corners =
                vanishes ? Corners{none, none, none} : Corners{target, blade.from, blade.to};
            triangles_[blade.triangle].first_removed = none;
            for (const std::uint32_t neighbour : {blade.from, blade.to}) {
                busy_[sites_[neighbour]] = true;
                settled_[neighbour] = false;
            }
        }
        for (const auto& [removed, triangle] : moves_)
            next_removed_[removed] = std::exchange(triangles_[triangle].first_removed, removed);
    }

    PartMesh& mesh_;
    const double error_;
    const std::vector<std::uint32_t> sites_; ///< Vertices of one position are one site; a seam pins them.
    std::vector<bool> pinned_;
    std::vector<bool> settled_; ///< It could not move, and nothing near it has changed since.
    std::vector<bool> busy_;    ///< Its site's triangles have changed in this round.
    std::vector<std::uint32_t> next_removed_;
    std::vector<Triangle> triangles_;
    std::vector<std::uint32_t> starts_, around_;

    std::vector<Blade> fan_;
    std::vector<std::pair<double, std::uint32_t>> targets_;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> moves_;
};

} // namespace

void simplify(PartMesh& mesh, double error) {
    Simplifier(mesh, error).run();
}

} // namespace drft::bake_detail
