// Simplification by half-edge collapse, under a one-sided Hausdorff bound at the source's vertices. Each triangle keeps
// the removed vertices that lie nearest to it. A collapse is allowed only if each such vertex p of the triangles that
// it changes has a closest point q, with barycentric weights w, on a new one, such that
//     |p - q| <= error   and   |a(p) - sum w_i a_i| <= tolerance, for every attribute a,
// so errors cannot accumulate over many collapses. meshoptimizer's simplifier, as packaged, looks at positions alone.

#include "bake/mesh/operations.hpp"
#include "collide/internal/closest_point.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace drft::bake_detail {
namespace {

constexpr std::uint32_t none = UINT32_MAX;
constexpr double least_face_cosine = 0.342, least_normal_cosine = 0.906; // 70 and 25 degrees.
/// However many collapses it takes part in, a triangle stays within 60 degrees of how it first faced.
constexpr double least_original_cosine = 0.5;
constexpr double max_uv_error = 1.0 / 1024, max_color_error = 1.0 / 64;
/// A vertex of more triangles stays, and no collapse makes one.
constexpr std::size_t max_fan = 48;

using TriangleIndices = std::array<std::uint32_t, 3>;

struct Nearest {
    double distance_squared = INFINITY;
    DVec3 weights = {};
};

/// With its barycentric weights.
Nearest nearest_on(const std::array<DVec3, 3>& corners, DVec3 point) {
    const DVec3 normal = cross(corners[1] - corners[0], corners[2] - corners[0]);
    const double area_squared = dot(normal, normal);
    DVec3 weights;
    for (std::size_t i = 0; i < 3; ++i)
        weights[i] = dot(normal, cross(corners[(i + 1) % 3] - point, corners[(i + 2) % 3] - point)) / area_squared;
    const auto is_beyond = [&](std::size_t edge) { return !(weights[(edge + 2) % 3] >= 0); };
    const collide_detail::TrianglePoint closest =
        collide_detail::closest_on_triangle(corners, normal, point, is_beyond);
    if (closest.edge != collide_detail::TrianglePoint::on_face) {
        weights = {};
        weights[closest.edge] = 1 - closest.along;
        weights[(closest.edge + 1) % 3] = closest.along;
    }
    return {closest.squared_distance, weights};
}

class Simplifier {
public:
    Simplifier(MeshData& mesh, double error)
        : mesh_(mesh), error_(error), position_remap_(position_remap(mesh.positions)), locked_(mesh.vertex_count()),
          exhausted_(mesh.vertex_count()), next_removed_(mesh.vertex_count(), none) {
        for (std::uint32_t v = 0; v < position_remap_.size(); ++v)
            if (position_remap_[v] != v) locked_[v] = locked_[position_remap_[v]] = true;
        for (std::size_t i = 0; i < mesh.indices.size(); i += 3) {
            const TriangleIndices corners = {mesh.indices[i], mesh.indices[i + 1], mesh.indices[i + 2]};
            const TriangleIndices at = {position_remap_[corners[0]], position_remap_[corners[1]],
                                        position_remap_[corners[2]]};
            if (at[0] == at[1] || at[1] == at[2] || at[2] == at[0]) continue;
            const DVec3 normal = cross(position(at[1]) - position(at[0]), position(at[2]) - position(at[0]));
            triangles_.push_back({corners, to_float(normalize(normal))});
        }
    }

    void run() {
        while (collapse_pass())
            std::erase_if(triangles_, [](const Triangle& triangle) { return triangle.corners[0] == none; });
        if (triangles_.empty()) return;
        mesh_.indices.clear();
        for (const Triangle& triangle : triangles_)
            mesh_.indices.insert(mesh_.indices.end(), triangle.corners.begin(), triangle.corners.end());
        mesh_.compact();
    }

private:
    struct Triangle {
        TriangleIndices corners;
        Vec3 original_normal; ///< Zero if it had no area.
        std::uint32_t first_removed = none;
    };
    /// A triangle round the vertex that is to go, by its other corners in order.
    struct FanTriangle {
        std::uint32_t triangle, from, to;
    };

    DVec3 position(std::uint32_t v) const { return to_double(mesh_.positions[v]); }
    std::span<const std::uint32_t> triangles_at(std::uint32_t v) const {
        return std::span(adjacency_)
            .subspan(adjacency_offsets_[position_remap_[v]],
                     adjacency_offsets_[position_remap_[v] + 1] - adjacency_offsets_[position_remap_[v]]);
    }

    void build_adjacency() {
        adjacency_offsets_.assign(position_remap_.size() + 2, 0);
        for (const Triangle& triangle : triangles_)
            for (const std::uint32_t v : triangle.corners) ++adjacency_offsets_[position_remap_[v] + 2];
        std::partial_sum(adjacency_offsets_.begin(), adjacency_offsets_.end(), adjacency_offsets_.begin());
        adjacency_.resize(3 * triangles_.size());
        for (std::uint32_t i = 0; i < triangles_.size(); ++i)
            for (const std::uint32_t v : triangles_[i].corners)
                adjacency_[adjacency_offsets_[position_remap_[v] + 1]++] = i;
    }

    /// One round of collapses that share no triangle.
    bool collapse_pass() {
        build_adjacency();
        touched_.assign(position_remap_.size(), false);
        bool any = false;
        for (std::uint32_t v = 0; v < position_remap_.size(); ++v) {
            if (locked_[v] || exhausted_[v] || touched_[v]) continue;
            exhausted_[v] = true;
            if (!find_targets(v)) continue;
            for (const auto& [span, target] : targets_) {
                if (touched_[position_remap_[target]]) {
                    exhausted_[v] = false;
                } else if (meets_link_condition(target) && keeps_faces(v, target) && reassign_removed(v, target)) {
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
            const TriangleIndices& corners = triangles_[triangle].corners;
            const std::size_t i = corners[0] == v ? 0 : corners[1] == v ? 1 : 2;
            fan_.push_back({triangle, corners[(i + 1) % 3], corners[(i + 2) % 3]});
        }
        std::vector<std::uint32_t> ends;
        for (const FanTriangle& wedge : fan_) {
            if (std::ranges::count(fan_, wedge.from, &FanTriangle::from) > 1 ||
                std::ranges::count(fan_, wedge.to, &FanTriangle::to) > 1)
                return false;
            if (std::ranges::count(fan_, wedge.from, &FanTriangle::to) == 0) ends.push_back(wedge.from);
            if (std::ranges::count(fan_, wedge.to, &FanTriangle::from) == 0) ends.push_back(wedge.to);
        }
        const auto offer = [&](std::uint32_t target) {
            targets_.emplace_back(length(position(target) - position(v)), target);
        };
        if (ends.empty()) {
            for (const FanTriangle& wedge : fan_) offer(wedge.from);
        } else if (ends.size() == 2) {
            // Another mesh may end on this border, so it must not move at all.
            const DVec3 back = normalize(position(ends[0]) - position(v)),
                        on = normalize(position(ends[1]) - position(v));
            if (length(back + on) <= 1e-6) std::ranges::for_each(ends, offer);
        }
        std::ranges::sort(targets_);
        return !targets_.empty();
    }

    /// The link condition: the two ends of the edge may share no neighbours but the far corners of the edge's own
    /// triangles.
    bool meets_link_condition(std::uint32_t target) const {
        const std::span<const std::uint32_t> beyond = triangles_at(target);
        if (beyond.size() + fan_.size() > max_fan + 4) return false;
        const auto flanks = [&](std::uint32_t v) {
            return v == target || std::ranges::any_of(fan_, [&](const FanTriangle& wedge) {
                       return (wedge.from == target && wedge.to == v) || (wedge.to == target && wedge.from == v);
                   });
        };
        std::size_t kept = 0;
        for (const FanTriangle& wedge : fan_) {
            if (wedge.from == target || wedge.to == target) continue;
            ++kept;
            for (const std::uint32_t v : {wedge.from, wedge.to}) {
                if (flanks(v)) continue;
                for (const std::uint32_t triangle : beyond)
                    for (const std::uint32_t corner : triangles_[triangle].corners)
                        if (position_remap_[corner] == position_remap_[v]) return false;
            }
        }
        return kept > 0;
    }

    bool keeps_faces(std::uint32_t v, std::uint32_t target) const {
        if (!mesh_.normals.empty() && dot(mesh_.normals[v], mesh_.normals[target]) < least_normal_cosine) return false;
        return std::ranges::all_of(fan_, [&](const FanTriangle& wedge) {
            if (wedge.from == target || wedge.to == target) return true;
            const DVec3 from = position(wedge.from), edge = position(wedge.to) - from;
            const DVec3 before = cross(edge, position(v) - from), after = cross(edge, position(target) - from);
            const bool sliver = length(after) <= 1e-6 * dot(edge, edge);
            const auto within = [&](DVec3 normal, double cosine) {
                return dot(normal, after) >= cosine * length(normal) * length(after);
            };
            return !sliver && within(before, least_face_cosine) &&
                   within(to_double(triangles_[wedge.triangle].original_normal), least_original_cosine);
        });
    }

    template <class Element>
    static bool interpolates_to(const std::vector<Element>& array, std::uint32_t v, const TriangleIndices& corners,
                                DVec3 weights, double allowed) {
        constexpr std::size_t width = sizeof(Element) / sizeof(float[1]);
        const std::span<const float> values = floats_of(array);
        for (std::size_t i = 0; i < width && !array.empty(); ++i) {
            const DVec3 known = {values[corners[0] * width + i], values[corners[1] * width + i],
                                 values[corners[2] * width + i]};
            if (std::fabs(dot(known, weights) - values[v * width + i]) > allowed) return false;
        }
        return true;
    }

    /// Finds a removed vertex its new triangle, if one is within the tolerances.
    bool reassign(std::uint32_t removed, std::uint32_t target) {
        Nearest best;
        const FanTriangle* owner = nullptr;
        for (const FanTriangle& wedge : fan_) {
            if (wedge.from == target || wedge.to == target) continue;
            const Nearest here =
                nearest_on({position(target), position(wedge.from), position(wedge.to)}, position(removed));
            if (!(here.distance_squared < best.distance_squared)) continue;
            best = here;
            owner = &wedge;
        }
        if (owner == nullptr || best.distance_squared > error_ * error_) return false;
        const TriangleIndices corners = {target, owner->from, owner->to};
        reassignments_.emplace_back(removed, owner->triangle);
        return interpolates_to(mesh_.uvs, removed, corners, best.weights, max_uv_error) &&
               interpolates_to(mesh_.colors, removed, corners, best.weights, max_color_error) &&
               interpolates_to(mesh_.channel, removed, corners, best.weights, max_color_error);
    }

    bool reassign_removed(std::uint32_t v, std::uint32_t target) {
        reassignments_.clear();
        if (!reassign(v, target)) return false;
        for (const FanTriangle& wedge : fan_)
            for (std::uint32_t i = triangles_[wedge.triangle].first_removed; i != none; i = next_removed_[i])
                if (!reassign(i, target)) return false;
        return true;
    }

    void collapse(std::uint32_t v, std::uint32_t target) {
        locked_[v] = true;
        for (const FanTriangle& wedge : fan_) {
            const bool vanishes = wedge.from == target || wedge.to == target;
            triangles_[wedge.triangle].corners =
                vanishes ? TriangleIndices{none, none, none} : TriangleIndices{target, wedge.from, wedge.to};
            triangles_[wedge.triangle].first_removed = none;
            for (const std::uint32_t neighbour : {wedge.from, wedge.to}) {
                touched_[position_remap_[neighbour]] = true;
                exhausted_[neighbour] = false;
            }
        }
        for (const auto& [removed, triangle] : reassignments_)
            next_removed_[removed] = std::exchange(triangles_[triangle].first_removed, removed);
    }

    MeshData& mesh_;
    const double error_;
    const std::vector<std::uint32_t> position_remap_; ///< Vertices that share a position are locked.
    std::vector<bool> locked_;
    std::vector<bool> exhausted_; ///< It could not move, and nothing near it has changed since.
    std::vector<bool> touched_;   ///< Its triangles have changed in this round.
    std::vector<std::uint32_t> next_removed_;
    std::vector<Triangle> triangles_;
    std::vector<std::uint32_t> adjacency_offsets_, adjacency_;

    std::vector<FanTriangle> fan_;
    std::vector<std::pair<double, std::uint32_t>> targets_;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> reassignments_;
};

} // namespace

void simplify(MeshData& mesh, double error) {
    Simplifier(mesh, error).run();
}

} // namespace drft::bake_detail
