// Levels of detail with a measured error. Each connected component is simplified by meshoptimizer's quadric edge
// collapse, and the result S is kept only if its two-sided Hausdorff distance from the source R,
//     H = max(h(R, S), h(S, R)),
// is at most twice the target. A component of radius r, at distance d from the larger ones, is culled if d + r <=
// target.

#include "bake/lod/lod_simplifier.hpp"

#include "bake/geometry/hausdorff.hpp"
#include "bake/mesh/operations.hpp"
#include "import/internal/disjoint_sets.hpp"

#include <meshoptimizer.h>

#include <algorithm>
#include <numeric>

namespace drft::bake_detail {
namespace {

constexpr std::uint32_t no_vertex = UINT32_MAX;
/// Of the vertices at one position, no more are compared.
constexpr int most_compared = 32;

bool differ_only_in_direction(const MeshData& mesh, std::uint32_t a, std::uint32_t b) {
    const auto same = [&](const auto& array) { return array.empty() || array[a] == array[b]; };
    return same(mesh.uvs) && same(mesh.second_uvs) && same(mesh.colors) && same(mesh.channel);
}

} // namespace

struct LodSimplifier::ReferenceMesh {
    explicit ReferenceMesh(std::vector<Triangle3d> corners) : triangles(std::move(corners)), bvh(triangles) {}

    std::vector<Triangle3d> triangles;
    TriangleBvh bvh;
};

Vec3 mean_normal_of(std::span<const Vec3> positions, std::span<const std::uint32_t> indices) {
    DVec3 sum;
    double area = 0;
    for (std::size_t i = 0; i < indices.size(); i += 3) {
        const auto corner = [&](std::size_t k) { return to_double(positions[indices[i + k]]); };
        const DVec3 normal = cross(corner(1) - corner(0), corner(2) - corner(0));
        sum += normal;
        area += length(normal);
    }
    return length(sum) > area / 10 ? to_float(normalize(sum)) : Vec3{};
}

LodSimplifier::LodSimplifier(std::span<const MeshData* const> meshes, std::span<const std::vector<bool>> is_split)
    : meshes_(meshes) {
    for (const MeshData* mesh : meshes) {
        first_vertices_.push_back(static_cast<std::uint32_t>(positions.size()));
        positions.insert(positions.end(), mesh->positions.begin(), mesh->positions.end());
    }
    first_vertices_.push_back(static_cast<std::uint32_t>(positions.size()));
    position_remap_ = position_remap(positions);
    local_indices_.assign(positions.size(), no_vertex);
    const std::vector<std::uint32_t> merged = merge_normal_variants();

    import_detail::DisjointSets joined(positions.size());
    const auto for_each_triangle = [&](const auto& visit) {
        for (std::size_t m = 0; m < meshes.size(); ++m)
            for (std::size_t t = 0; t < meshes[m]->triangle_count(); ++t) {
                const auto corner = [&](std::size_t k) {
                    return merged[first_vertices_[m] + meshes[m]->indices[3 * t + k]];
                };
                visit(std::array{corner(0), corner(1), corner(2)}, !is_split.empty() && is_split[m][t]);
            }
    };
    for_each_triangle([&](const auto& corners, bool) {
        joined.join(position_remap_[corners[0]], position_remap_[corners[1]], position_remap_[corners[2]]);
    });
    std::vector<std::uint32_t> component_of(positions.size(), no_vertex);
    for_each_triangle([&](const auto& corners, bool cut) {
        std::uint32_t& number = component_of[joined.find(position_remap_[corners[0]])];
        if (number == no_vertex) {
            number = static_cast<std::uint32_t>(components.size());
            components.emplace_back();
        }
        Component& component = components[number];
        component.is_split |= cut;
        for (const std::uint32_t corner : corners) {
            component.source.push_back(corner);
            component.bounds = merge(component.bounds, positions[corner]);
        }
    });
    for (Component& component : components) {
        component.indices = component.source;
        component.mean_normal = mean_normal_of(positions, component.source);
    }
    references_.resize(components.size());
}

std::pair<std::size_t, std::uint32_t> LodSimplifier::source_of(std::uint32_t vertex) const {
    const auto mesh =
        static_cast<std::size_t>(std::ranges::upper_bound(first_vertices_, vertex) - first_vertices_.begin() - 1);
    return {mesh, vertex - first_vertices_[mesh]};
}

/// For each vertex, the first of its variants.
std::vector<std::uint32_t> LodSimplifier::merge_normal_variants() {
    std::vector<std::uint32_t> merged(positions.size()), latest(positions.size(), no_vertex), earlier = latest;
    next_variant_ = latest;
    for (std::size_t m = 0; m < meshes_.size(); ++m) {
        for (std::uint32_t v = first_vertices_[m]; v < first_vertices_[m + 1]; ++v) {
            merged[v] = v;
            std::uint32_t other = latest[position_remap_[v]];
            for (int i = 0; i < most_compared && other != no_vertex && other >= first_vertices_[m];
                 ++i, other = earlier[other])
                if (differ_only_in_direction(*meshes_[m], v - first_vertices_[m], other - first_vertices_[m]))
                    merged[v] = other;
            if (merged[v] == v)
                earlier[v] = std::exchange(latest[position_remap_[v]], v);
            else
                next_variant_[v] = std::exchange(next_variant_[merged[v]], v);
        }
    }
    return merged;
}

std::vector<Triangle3d> LodSimplifier::corners_of(std::span<const std::uint32_t> indices) const {
    std::vector<Triangle3d> corners(indices.size() / 3);
    for (std::size_t i = 0; i < indices.size(); ++i) corners[i / 3][i % 3] = to_double(positions[indices[i]]);
    return corners;
}

/// `run` is given the component alone, since meshoptimizer's work goes by all the vertices that it is shown.
template <class Simplify>
std::vector<std::uint32_t> LodSimplifier::simplified(const Component& component, const Simplify& run) {
    std::vector<std::uint32_t> indices, vertices;
    std::vector<Vec3> points;
    indices.reserve(component.indices.size());
    for (const std::uint32_t vertex : component.indices) {
        if (local_indices_[vertex] == no_vertex) {
            local_indices_[vertex] = static_cast<std::uint32_t>(vertices.size());
            vertices.push_back(vertex);
            points.push_back(positions[vertex]);
        }
        indices.push_back(local_indices_[vertex]);
    }
    for (const std::uint32_t vertex : vertices) local_indices_[vertex] = no_vertex;
    std::vector<std::uint32_t> result(indices.size());
    result.resize(run(result.data(), indices, points));
    for (std::uint32_t& index : result) index = vertices[index];
    return result;
}

/// A collapse along a seam can leave a triangle with corners from both sides of it.
bool LodSimplifier::mixes_meshes(std::span<const std::uint32_t> indices) const {
    for (std::size_t i = 0; i < indices.size() && meshes_.size() > 1; ++i)
        if (source_of(indices[i]).first != source_of(indices[i - i % 3]).first) return true;
    return false;
}

void LodSimplifier::simplify(std::size_t number, double error, bool unlocks_borders) {
    Component& component = components[number];
    if (component.indices.size() <= 6) return;
    // meshoptimizer's error is a mean, which the true one exceeds by two or three times, and now and then by far more.
    for (const double fraction : {0.5, 0.125}) {
        const double target_error = std::min(error, component.radius() / 2) * fraction;
        std::vector<std::uint32_t> coarser =
            simplified(component, [&](std::uint32_t* out, const auto& indices, const auto& points) {
                const float scale = meshopt_simplifyScale(&points[0].x, points.size(), sizeof(Vec3));
                return meshopt_simplify(out, indices.data(), indices.size(), &points[0].x, points.size(), sizeof(Vec3),
                                        0, static_cast<float>(target_error / scale),
                                        unlocks_borders ? 0U : unsigned{meshopt_SimplifyLockBorder}, nullptr);
            });
        if (coarser.size() == component.indices.size()) return;
        if (coarser.empty() || mixes_meshes(coarser)) continue;
        if (!references_[number]) references_[number] = std::make_shared<ReferenceMesh>(corners_of(component.source));
        const ReferenceMesh candidate(corners_of(coarser)), &reference = *references_[number];
        std::optional<double> bound = bound_hausdorff_distance(reference.triangles, candidate.bvh, error, 2 * error);
        if (bound) bound = bound_hausdorff_distance(candidate.triangles, reference.bvh, *bound, 2 * error);
        if (!bound) continue;
        component.indices = std::move(coarser);
        component.error = *bound;
        return;
    }
}

double LodSimplifier::simplify(double error, bool unlocks_borders) {
    kept_bvh_.reset();
    kept_triangles_.clear();
    if (components.empty()) return error;
    const Component* largest = &*std::ranges::max_element(components, {}, &Component::radius);
    const auto is_small = [&](const Component& component) {
        return !component.is_split && component.radius() <= error && &component != largest;
    };
    for (std::size_t i = 0; i < components.size(); ++i) {
        if (is_small(components[i])) continue;
        simplify(i, error, unlocks_borders);
        const std::vector<Triangle3d> corners = corners_of(components[i].indices);
        kept_triangles_.insert(kept_triangles_.end(), corners.begin(), corners.end());
    }
    double bound = error;
    for (std::size_t i = 0; i < components.size(); ++i) {
        Component& component = components[i];
        component.is_culled = is_small(component) && can_cull(centre(to_double(component.bounds)), component.radius(),
                                                              to_double(component.mean_normal), error);
        if (is_small(component) && !component.is_culled) simplify(i, error, unlocks_borders);
        if (!component.is_culled) bound = std::max(bound, component.error);
    }
    return bound;
}

bool LodSimplifier::can_cull(DVec3 centre, double radius, DVec3 mean_normal, double error) {
    if (kept_triangles_.empty() || radius > error) return false;
    if (!kept_bvh_) kept_bvh_.emplace(kept_triangles_);
    std::uint32_t nearest = 0;
    const double distance = kept_bvh_->distance(centre, nearest);
    if (distance + radius > error) return false;
    // A sheet needs something behind it, and not merely beside it.
    return mean_normal == DVec3{} ||
           kept_bvh_->distance(centre - mean_normal * distance, nearest) <= distance / 4 + radius / 64;
}

void LodSimplifier::simplify_sloppy(Component& component, std::size_t triangles) {
    component.indices = simplified(component, [&](std::uint32_t* out, const auto& indices, const auto& points) {
        return meshopt_simplifySloppy(out, indices.data(), indices.size(), &points[0].x, points.size(), sizeof(Vec3),
                                      3 * triangles, 1, nullptr);
    });
}

std::size_t LodSimplifier::triangle_count() const {
    std::size_t count = 0;
    for (const Component& component : components) count += component.is_culled ? 0 : component.indices.size() / 3;
    return count;
}

std::uint32_t LodSimplifier::variant_facing(std::uint32_t vertex, Vec3 normal) const {
    const auto [mesh, number] = source_of(vertex);
    const auto alignment = [&, &normals = meshes_[mesh]->normals, first = vertex - number](std::uint32_t variant) {
        return normals.empty() ? 0 : dot(normals[variant - first], normal);
    };
    std::uint32_t best = vertex;
    for (int i = 0; i < most_compared && (vertex = next_variant_[vertex]) != no_vertex; ++i)
        if (alignment(vertex) > alignment(best)) best = vertex;
    return best;
}

std::vector<MeshData> LodSimplifier::extract() const {
    std::vector<std::vector<std::uint32_t>> indices(meshes_.size());
    for (const Component& component : components) {
        for (std::size_t i = 0; i < component.indices.size() && !component.is_culled; i += 3) {
            const std::span<const std::uint32_t> corners = std::span(component.indices).subspan(i, 3);
            const Vec3 normal =
                cross(positions[corners[1]] - positions[corners[0]], positions[corners[2]] - positions[corners[0]]);
            const std::size_t mesh = source_of(corners[0]).first;
            for (const std::uint32_t corner : corners)
                indices[mesh].push_back(variant_facing(corner, normal) - first_vertices_[mesh]);
        }
    }
    std::vector<MeshData> meshes;
    meshes.reserve(meshes_.size());
    for (std::size_t m = 0; m < meshes_.size(); ++m) meshes.push_back(meshes_[m]->subset(std::move(indices[m])));
    return meshes;
}

std::vector<std::uint32_t> LodSimplifier::boundary_edges(const Component& component) const {
    const auto corner = [&](std::size_t i, std::size_t later) {
        return component.indices[i - i % 3 + (i + later) % 3];
    };
    std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
    edges.reserve(component.indices.size());
    for (std::size_t i = 0; i < component.indices.size(); ++i)
        edges.emplace_back(position_remap_[corner(i, 0)], position_remap_[corner(i, 1)]);
    std::ranges::sort(edges);
    std::vector<std::uint32_t> open;
    for (std::size_t i = 0; i < component.indices.size(); ++i)
        if (!std::ranges::binary_search(edges, std::pair(position_remap_[corner(i, 1)], position_remap_[corner(i, 0)])))
            open.insert(open.end(), {corner(i, 0), corner(i, 1), corner(i, 2)});
    return open;
}

} // namespace drft::bake_detail
