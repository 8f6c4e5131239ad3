// Simplification by half-edge collapse, under a two-sided Hausdorff bound over whole triangles. Each triangle also
// keeps the removed vertices that lie nearest to it. A collapse is allowed only if each such vertex p of the triangles
// that it changes has a closest point q, with barycentric weights w, on a new one, such that
//     |p - q| <= error   and   |a(p) - sum w_i a_i| <= tolerance, for every attribute a,
// so errors cannot accumulate over many collapses. meshoptimizer's simplifier, as packaged, looks at positions alone.
//
// Collapses join points, and a point on a seam or a hard edge has several vertices. Each must have a partner at the far
// end of the edge, in a triangle that vanishes, so such a point moves only along its seam. A triangle that is shaded
// flat needs no partner for its normal, and takes that of its new plane.

#include "bake/geometry/hausdorff_envelope.hpp"
#include "bake/mesh/operations.hpp"
#include "collide/internal/closest_point.hpp"
#include "import/internal/disjoint_sets.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <tuple>

namespace drft::bake_detail {
namespace {

constexpr std::uint32_t none = UINT32_MAX;
constexpr double least_face_cosine = 0.342, least_normal_cosine = 0.906; // 70 and 25 degrees.
/// However many collapses it takes part in, a triangle stays within 60 degrees of how it first faced.
constexpr double least_original_cosine = 0.5;
/// Where a vertex was removed from a smooth surface, the normal stays within 10 degrees of the one that it had.
constexpr double least_shading_cosine = 0.985;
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

/// For each triangle, the one that has the same points in the other order, or none.
std::vector<std::uint32_t> find_back_faces(std::span<const std::uint32_t> indices,
                                           std::span<const std::uint32_t> points) {
    std::vector<std::tuple<TriangleIndices, bool, std::uint32_t>> sorted;
    for (std::size_t i = 0; i < indices.size(); i += 3) {
        TriangleIndices key = {points[indices[i]], points[indices[i + 1]], points[indices[i + 2]]};
        std::ranges::rotate(key, std::ranges::min_element(key));
        const bool reversed = key[1] > key[2];
        if (reversed) std::swap(key[1], key[2]);
        sorted.emplace_back(key, reversed, i / 3);
    }
    std::ranges::sort(sorted);
    std::vector<std::uint32_t> backs(sorted.size(), none);
    for (std::size_t i = 1; i < sorted.size(); ++i) {
        const auto& [key, reversed, triangle] = sorted[i];
        const auto& [other_key, other_reversed, other] = sorted[i - 1];
        if (key == other_key && reversed != other_reversed) backs[backs[other] = triangle] = other;
    }
    return backs;
}

/// For each vertex, the first at its point. Some exporters make a surface two-sided by giving each triangle a back, and
/// there each side has points of its own, so that both are manifold.
std::vector<std::uint32_t> find_points(const MeshData& mesh) {
    std::vector<std::uint32_t> points = position_remap(mesh.positions);
    const std::vector<std::uint32_t> backs = find_back_faces(mesh.indices, points);
    std::vector<bool> has_one_side(points.size());
    std::vector<std::array<std::uint32_t, 3>>
        edges; // The points at its start and its end, and the corner at its start.
    const auto next = [](std::uint32_t corner) { return corner % 3 == 2 ? corner - 2 : corner + 1; };
    for (std::uint32_t corner = 0; corner < mesh.indices.size(); ++corner) {
        if (backs[corner / 3] == none)
            has_one_side[points[mesh.indices[corner]]] = true;
        else
            edges.push_back({points[mesh.indices[corner]], points[mesh.indices[next(corner)]], corner});
    }
    std::ranges::sort(edges);
    import_detail::DisjointSets sides(points.size());
    for (const auto& [from, to, corner] : edges) {
        // With three of those that run the other way, an edge of many faces joins them all.
        auto other = std::ranges::lower_bound(edges, std::array{to, from, 0U});
        for (int tries = 0; tries < 3 && other != edges.end() && (*other)[0] == to && (*other)[1] == from;
             ++other, ++tries) {
            if ((*other)[2] / 3 == backs[corner / 3]) continue;
            sides.join(mesh.indices[corner], mesh.indices[next((*other)[2])]);
            sides.join(mesh.indices[next(corner)], mesh.indices[(*other)[2]]);
        }
    }
    for (std::uint32_t v = 0; v < points.size(); ++v)
        if (!has_one_side[points[v]]) points[v] = sides.find(v);
    return points;
}

class Simplifier {
public:
    Simplifier(MeshData& mesh, double error)
        : mesh_(mesh), error_(error), points_(find_points(mesh)), exhausted_(mesh.vertex_count()),
          next_removed_(mesh.vertex_count(), none) {
        const std::vector<std::uint32_t> wedges = find_wedges();
        has_one_normal_.assign(wedges.size(), !mesh.normals.empty());
        for (std::uint32_t v = 0; v < wedges.size(); ++v)
            if (wedges[v] != v) has_one_normal_[wedges[v]] = false;
        std::vector<std::uint32_t> source;
        for (std::size_t i = 0; i < mesh.indices.size(); i += 3) {
            Triangle triangle;
            for (std::size_t k = 0; k < 3; ++k) {
                const std::uint32_t v = triangle.shading[k] = mesh.indices[i + k];
                triangle.corners[k] = points_[v];
                triangle.wedges[k] = wedges[v];
            }
            const auto [a, b, c] = triangle.corners;
            if (a == b || b == c || c == a) continue;
            triangle.original_normal = to_float(normal_of(triangle));
            triangle.source = static_cast<std::uint32_t>(triangles_.size());
            source.insert(source.end(), {a, b, c});
            triangles_.push_back(triangle);
        }
        if (!source.empty()) envelope_.emplace(IndexedTriangles{mesh.positions, source}, error);
    }

    void run() {
        while (collapse_pass())
            std::erase_if(triangles_, [](const Triangle& triangle) { return triangle.corners[0] == none; });
        envelope_.reset();
        if (!triangles_.empty()) write_mesh();
    }

private:
    struct Triangle {
        /// The first vertices that have each corner's position; its UV and colors too; and its normal and tangent.
        TriangleIndices corners, wedges, shading;
        Vec3 original_normal;     ///< Zero if it had no area.
        std::uint32_t source = 0; ///< Its place in the envelope.
        std::uint32_t first_removed = none;
        bool takes_face_normal = false;
    };
    /// A triangle round the point that is to go, by its other corners in order.
    struct FanTriangle {
        std::uint32_t triangle, from, to;
        std::size_t corner;  ///< That is at the point.
        Triangle moved = {}; ///< As it would be after the collapse that is being tried.

        bool has(std::uint32_t point) const { return from == point || to == point; }
    };

    /// For each vertex, the first that differs from it in nothing but its shading.
    std::vector<std::uint32_t> find_wedges() const {
        const auto agree = [&](std::uint32_t a, std::uint32_t b) {
            const auto same = [&](const auto& array) { return array.empty() || array[a] == array[b]; };
            return same(mesh_.uvs) && same(mesh_.second_uvs) && same(mesh_.colors) && same(mesh_.channel) &&
                   (mesh_.tangents.empty() || mesh_.tangents[a].w == mesh_.tangents[b].w);
        };
        std::vector<std::uint32_t> wedges(mesh_.vertex_count()), next_at_point(wedges.size(), none);
        for (std::uint32_t v = 0; v < wedges.size(); ++v) {
            std::uint32_t other = points_[v];
            for (std::size_t tries = 0; other != none && !agree(other, v); ++tries)
                other = tries < max_fan ? next_at_point[other] : none;
            wedges[v] = other == none ? v : other;
            if (other == none) next_at_point[v] = std::exchange(next_at_point[points_[v]], v);
        }
        return wedges;
    }

    Triangle3d shape_of(const Triangle& triangle) const {
        const auto [a, b, c] = triangle.corners;
        return {position(a), position(b), position(c)};
    }

    DVec3 normal_of(const Triangle& triangle) const {
        const auto [a, b, c] = shape_of(triangle);
        return normalize(cross(b - a, c - a));
    }

    bool is_shaded_flat(const Triangle& triangle) const {
        const auto [a, b, c] = triangle.shading;
        return length(mesh_.normals[a] - mesh_.normals[b]) + length(mesh_.normals[a] - mesh_.normals[c]) < 1e-3F;
    }

    void write_mesh() {
        std::vector<std::uint32_t> wedges;
        std::vector<Vec3> normals;
        std::vector<Vec4> tangents;
        for (const Triangle& triangle : triangles_) {
            wedges.insert(wedges.end(), triangle.wedges.begin(), triangle.wedges.end());
            if (mesh_.normals.empty()) continue;
            for (const std::uint32_t v : triangle.shading) {
                Vec3 normal = mesh_.normals[v];
                if (triangle.takes_face_normal)
                    normal = to_float(normal_of(triangle)) * (dot(normal, triangle.original_normal) < 0 ? -1.0F : 1.0F);
                normals.push_back(normal);
                if (mesh_.tangents.empty()) continue;
                Vec3 along = xyz(mesh_.tangents[v]);
                if (triangle.takes_face_normal) along = normalize(along - normal * dot(normal, along), along);
                tangents.push_back({along.x, along.y, along.z, mesh_.tangents[v].w});
            }
        }
        mesh_.gather(wedges);
        mesh_.normals = std::move(normals);
        mesh_.tangents = std::move(tangents);
        mesh_.indices.resize(wedges.size());
        std::iota(mesh_.indices.begin(), mesh_.indices.end(), 0U);
        weld(mesh_);
    }

    DVec3 position(std::uint32_t v) const { return to_double(mesh_.positions[v]); }
    std::span<const std::uint32_t> triangles_at(std::uint32_t v) const {
        return std::span(adjacency_).subspan(adjacency_offsets_[v], adjacency_offsets_[v + 1] - adjacency_offsets_[v]);
    }

    void build_adjacency() {
        adjacency_offsets_.assign(points_.size() + 2, 0);
        for (const Triangle& triangle : triangles_)
            for (const std::uint32_t v : triangle.corners) ++adjacency_offsets_[v + 2];
        std::partial_sum(adjacency_offsets_.begin(), adjacency_offsets_.end(), adjacency_offsets_.begin());
        adjacency_.resize(3 * triangles_.size());
        for (std::uint32_t i = 0; i < triangles_.size(); ++i)
            for (const std::uint32_t v : triangles_[i].corners) adjacency_[adjacency_offsets_[v + 1]++] = i;
    }

    /// One round of collapses that share no triangle.
    bool collapse_pass() {
        build_adjacency();
        touched_.assign(points_.size(), false);
        bool any = false;
        for (std::uint32_t v = 0; v < points_.size(); ++v) {
            if (exhausted_[v] || touched_[v]) continue;
            exhausted_[v] = true;
            if (!find_targets(v)) continue;
            for (const auto& [span, target] : targets_) {
                if (touched_[target]) {
                    exhausted_[v] = false;
                } else if (meets_link_condition(target) && keeps_faces(v, target) && move_corners(target) &&
                           reassign_removed(target) && move_envelope(target)) {
                    collapse(target);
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
            fan_.push_back({triangle, corners[(i + 1) % 3], corners[(i + 2) % 3], i});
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
            if (wedge.has(target)) continue;
            ++kept;
            for (const std::uint32_t v : {wedge.from, wedge.to}) {
                if (flanks(v)) continue;
                for (const std::uint32_t triangle : beyond)
                    for (const std::uint32_t corner : triangles_[triangle].corners)
                        if (corner == v) return false;
            }
        }
        return kept > 0;
    }

    bool keeps_faces(std::uint32_t v, std::uint32_t target) const {
        return std::ranges::all_of(fan_, [&](const FanTriangle& wedge) {
            if (wedge.has(target)) return true;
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

    /// The target's entry in a vanishing triangle whose entry at the point that goes is the same as this one's.
    std::uint32_t partner_of(const FanTriangle& kept, std::uint32_t target, TriangleIndices Triangle::*entries) const {
        std::uint32_t partner = none;
        for (const FanTriangle& other : fan_) {
            const TriangleIndices& theirs = triangles_[other.triangle].*entries;
            if (!other.has(target) || theirs[other.corner] != (triangles_[kept.triangle].*entries)[kept.corner])
                continue;
            const std::uint32_t found = theirs[(other.corner + (other.from == target ? 1 : 2)) % 3];
            // A seam ends here, and its two sides offer different partners.
            if (partner != none && partner != found) return none;
            partner = found;
        }
        return partner;
    }

    /// Works out `moved` for the triangles that stay. False if a seam or a hard edge would tear.
    bool move_corners(std::uint32_t target) {
        for (FanTriangle& wedge : fan_) {
            if (wedge.has(target)) continue;
            Triangle& moved = wedge.moved = triangles_[wedge.triangle];
            moved.first_removed = none;
            moved.corners[wedge.corner] = target;
            moved.wedges[wedge.corner] = partner_of(wedge, target, &Triangle::wedges);
            if (moved.wedges[wedge.corner] == none) return false;
            if (mesh_.normals.empty()) continue;
            std::uint32_t& shading = moved.shading[wedge.corner];
            const std::uint32_t partner =
                moved.takes_face_normal ? none : partner_of(wedge, target, &Triangle::shading);
            if (partner != none) {
                if (dot(mesh_.normals[shading], mesh_.normals[partner]) < least_normal_cosine) return false;
                shading = partner;
            } else if (is_shaded_flat(moved)) {
                moved.takes_face_normal = true;
            } else {
                return false;
            }
        }
        return true;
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

    bool keeps_shading(std::uint32_t removed, const Triangle& owner, DVec3 weights) const {
        if (!has_one_normal_[removed] || owner.takes_face_normal) return true;
        DVec3 normal;
        for (std::size_t k = 0; k < 3; ++k) normal += to_double(mesh_.normals[owner.shading[k]]) * weights[k];
        return dot(normal, to_double(mesh_.normals[removed])) >= least_shading_cosine * length(normal);
    }

    std::uint32_t wedge_at_point(const FanTriangle& wedge) const {
        return triangles_[wedge.triangle].wedges[wedge.corner];
    }

    /// Finds a removed vertex its new triangle, on its own side of any seam, if one is within the tolerances.
    bool reassign(std::uint32_t removed, std::uint32_t side, std::uint32_t target) {
        Nearest best;
        const FanTriangle* owner = nullptr;
        for (const FanTriangle& wedge : fan_) {
            if (wedge.has(target) || wedge_at_point(wedge) != side) continue;
            const Nearest here = nearest_on(shape_of(wedge.moved), position(removed));
            if (!(here.distance_squared < best.distance_squared)) continue;
            best = here;
            owner = &wedge;
        }
        if (owner == nullptr || best.distance_squared > error_ * error_) return false;
        const TriangleIndices& corners = owner->moved.wedges;
        reassignments_.emplace_back(removed, owner->triangle);
        return keeps_shading(removed, owner->moved, best.weights) &&
               interpolates_to(mesh_.uvs, removed, corners, best.weights, max_uv_error) &&
               interpolates_to(mesh_.second_uvs, removed, corners, best.weights, max_uv_error) &&
               interpolates_to(mesh_.colors, removed, corners, best.weights, max_color_error) &&
               interpolates_to(mesh_.channel, removed, corners, best.weights, max_color_error);
    }

    bool reassign_removed(std::uint32_t target) {
        reassignments_.clear();
        for (auto wedge = fan_.begin(); wedge != fan_.end(); ++wedge) {
            const std::uint32_t side = wedge_at_point(*wedge);
            const bool is_first = std::none_of(
                fan_.begin(), wedge, [&](const FanTriangle& earlier) { return wedge_at_point(earlier) == side; });
            if (is_first && !reassign(side, side, target)) return false;
            for (std::uint32_t i = triangles_[wedge->triangle].first_removed; i != none; i = next_removed_[i])
                if (!reassign(i, side, target)) return false;
        }
        return true;
    }

    /// The last test, being the dearest. If it passes, the envelope has taken the collapse.
    bool move_envelope(std::uint32_t target) {
        edited_.clear();
        shapes_.clear();
        for (const bool vanishes : {false, true})
            for (const FanTriangle& wedge : fan_) {
                if (wedge.has(target) != vanishes) continue;
                edited_.push_back(triangles_[wedge.triangle].source);
                if (!vanishes) shapes_.push_back(shape_of(wedge.moved));
            }
        return envelope_ && envelope_->try_edit(edited_, shapes_);
    }

    void collapse(std::uint32_t target) {
        for (const FanTriangle& wedge : fan_) {
            if (wedge.has(target))
                triangles_[wedge.triangle].corners = {none, none, none};
            else
                triangles_[wedge.triangle] = wedge.moved;
            for (const std::uint32_t neighbour : {wedge.from, wedge.to}) {
                touched_[neighbour] = true;
                exhausted_[neighbour] = false;
            }
        }
        for (const auto& [removed, triangle] : reassignments_)
            next_removed_[removed] = std::exchange(triangles_[triangle].first_removed, removed);
    }

    MeshData& mesh_;
    const double error_;
    const std::vector<std::uint32_t> points_; ///< A point goes by the first vertex that has it.
    std::vector<bool> exhausted_;             ///< It could not move, and nothing near it has changed since.
    std::vector<bool> touched_;               ///< Its triangles have changed in this round.
    std::vector<bool> has_one_normal_;        ///< Of a wedge: it is on no hard edge.
    std::vector<std::uint32_t> next_removed_;
    std::optional<HausdorffEnvelope> envelope_;
    std::vector<Triangle> triangles_;
    std::vector<std::uint32_t> adjacency_offsets_, adjacency_;

    std::vector<FanTriangle> fan_;
    std::vector<std::pair<double, std::uint32_t>> targets_;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> reassignments_;
    std::vector<std::uint32_t> edited_;
    std::vector<Triangle3d> shapes_;
};

} // namespace

void simplify(MeshData& mesh, double error) {
    Simplifier(mesh, error).run();
}

} // namespace drft::bake_detail
