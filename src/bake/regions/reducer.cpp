#include "bake/regions/reducer.hpp"

#include "bake/geometry/deviation.hpp"

#include <meshoptimizer.h>

#include <algorithm>
#include <numeric>

namespace drft::bake_detail {
namespace {

constexpr std::uint32_t no_vertex = UINT32_MAX;
/// Of the vertices at one position, no more are compared.
constexpr int most_compared = 32;

bool differ_only_in_direction(const PartMesh& mesh, std::uint32_t a, std::uint32_t b) {
    const auto same = [&](const auto& array) { return array.empty() || array[a] == array[b]; };
    return same(mesh.uvs) && same(mesh.colors) && same(mesh.channel);
}

} // namespace

struct Reducer::Truth {
    explicit Truth(std::vector<Corners> corners) : triangles(std::move(corners)), tree(triangles) {}

    std::vector<Corners> triangles;
    NearestTree tree;
};

Vec3 facing_of(std::span<const Vec3> positions, std::span<const std::uint32_t> indices) {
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

Reducer::Reducer(std::span<const PartMesh* const> meshes, std::span<const std::vector<bool>> is_cut) : meshes_(meshes) {
    for (const PartMesh* mesh : meshes) {
        firsts_.push_back(static_cast<std::uint32_t>(positions.size()));
        positions.insert(positions.end(), mesh->positions.begin(), mesh->positions.end());
    }
    firsts_.push_back(static_cast<std::uint32_t>(positions.size()));
    sites_ = first_at_position(positions);
    local_numbers_.assign(positions.size(), no_vertex);
    const std::vector<std::uint32_t> merged = merge_alike();

    DisjointSets joined(positions.size());
    const auto for_each_triangle = [&](const auto& visit) {
        for (std::size_t m = 0; m < meshes.size(); ++m)
            for (std::size_t t = 0; t < meshes[m]->triangle_count(); ++t) {
                const auto corner = [&](std::size_t k) { return merged[firsts_[m] + meshes[m]->indices[3 * t + k]]; };
                visit(std::array{corner(0), corner(1), corner(2)}, !is_cut.empty() && is_cut[m][t]);
            }
    };
    for_each_triangle(
        [&](const auto& corners, bool) { joined.join(sites_[corners[0]], sites_[corners[1]], sites_[corners[2]]); });
    std::vector<std::uint32_t> piece_of(positions.size(), no_vertex);
    for_each_triangle([&](const auto& corners, bool cut) {
        std::uint32_t& number = piece_of[joined.find(sites_[corners[0]])];
        if (number == no_vertex) {
            number = static_cast<std::uint32_t>(pieces.size());
            pieces.emplace_back();
        }
        Piece& piece = pieces[number];
        piece.is_cut |= cut;
        for (const std::uint32_t corner : corners) {
            piece.source.push_back(corner);
            piece.bounds = merge(piece.bounds, positions[corner]);
        }
    });
    for (Piece& piece : pieces) {
        piece.now = piece.source;
        piece.facing = facing_of(positions, piece.source);
    }
    truths_.resize(pieces.size());
}

std::pair<std::size_t, std::uint32_t> Reducer::origin_of(std::uint32_t vertex) const {
    const auto mesh = static_cast<std::size_t>(std::ranges::upper_bound(firsts_, vertex) - firsts_.begin() - 1);
    return {mesh, vertex - firsts_[mesh]};
}

/// For each vertex, the first of its variants.
std::vector<std::uint32_t> Reducer::merge_alike() {
    std::vector<std::uint32_t> merged(positions.size()), latest(positions.size(), no_vertex), earlier = latest;
    next_variant_ = latest;
    for (std::size_t m = 0; m < meshes_.size(); ++m) {
        for (std::uint32_t v = firsts_[m]; v < firsts_[m + 1]; ++v) {
            merged[v] = v;
            std::uint32_t other = latest[sites_[v]];
            for (int i = 0; i < most_compared && other != no_vertex && other >= firsts_[m]; ++i, other = earlier[other])
                if (differ_only_in_direction(*meshes_[m], v - firsts_[m], other - firsts_[m])) merged[v] = other;
            if (merged[v] == v)
                earlier[v] = std::exchange(latest[sites_[v]], v);
            else
                next_variant_[v] = std::exchange(next_variant_[merged[v]], v);
        }
    }
    return merged;
}

std::vector<Corners> Reducer::corners_of(std::span<const std::uint32_t> indices) const {
    std::vector<Corners> corners(indices.size() / 3);
    for (std::size_t i = 0; i < indices.size(); ++i) corners[i / 3][i % 3] = to_double(positions[indices[i]]);
    return corners;
}

/// `simplify` is given the piece alone, since meshoptimizer's work goes by all the vertices that it is shown.
template <class Simplify>
std::vector<std::uint32_t> Reducer::simplified(const Piece& piece, const Simplify& simplify) {
    std::vector<std::uint32_t> indices, vertices;
    std::vector<Vec3> points;
    indices.reserve(piece.now.size());
    for (const std::uint32_t vertex : piece.now) {
        if (local_numbers_[vertex] == no_vertex) {
            local_numbers_[vertex] = static_cast<std::uint32_t>(vertices.size());
            vertices.push_back(vertex);
            points.push_back(positions[vertex]);
        }
        indices.push_back(local_numbers_[vertex]);
    }
    for (const std::uint32_t vertex : vertices) local_numbers_[vertex] = no_vertex;
    std::vector<std::uint32_t> result(indices.size());
    result.resize(simplify(result.data(), indices, points));
    for (std::uint32_t& index : result) index = vertices[index];
    return result;
}

/// A collapse along a seam can leave a triangle with corners from both sides of it.
bool Reducer::mixes_meshes(std::span<const std::uint32_t> indices) const {
    for (std::size_t i = 0; i < indices.size() && meshes_.size() > 1; ++i)
        if (origin_of(indices[i]).first != origin_of(indices[i - i % 3]).first) return true;
    return false;
}

void Reducer::reduce(std::size_t number, double error, bool frees_borders) {
    Piece& piece = pieces[number];
    if (piece.now.size() <= 6) return;
    // meshoptimizer's error is a mean, which the true one exceeds by two or three times, and now and then by far more.
    for (const double share : {0.5, 0.125}) {
        const double asked = std::min(error, piece.radius() / 2) * share;
        std::vector<std::uint32_t> coarser =
            simplified(piece, [&](std::uint32_t* out, const auto& indices, const auto& points) {
                const float scale = meshopt_simplifyScale(&points[0].x, points.size(), sizeof(Vec3));
                return meshopt_simplify(out, indices.data(), indices.size(), &points[0].x, points.size(), sizeof(Vec3),
                                        0, static_cast<float>(asked / scale),
                                        frees_borders ? 0U : unsigned{meshopt_SimplifyLockBorder}, nullptr);
            });
        if (coarser.size() == piece.now.size()) return;
        if (coarser.empty() || mixes_meshes(coarser)) continue;
        if (!truths_[number]) truths_[number] = std::make_shared<Truth>(corners_of(piece.source));
        const Truth made(corners_of(coarser)), &truth = *truths_[number];
        std::optional<double> bound = bound_deviation(truth.triangles, made.tree, error, 2 * error);
        if (bound) bound = bound_deviation(made.triangles, truth.tree, *bound, 2 * error);
        if (!bound) continue;
        piece.now = std::move(coarser);
        piece.error = *bound;
        return;
    }
}

double Reducer::reduce(double error, bool frees_borders) {
    support_tree_.reset();
    support_.clear();
    if (pieces.empty()) return error;
    const Piece* largest = &*std::ranges::max_element(pieces, {}, &Piece::radius);
    const auto is_small = [&](const Piece& piece) {
        return !piece.is_cut && piece.radius() <= error && &piece != largest;
    };
    for (std::size_t i = 0; i < pieces.size(); ++i) {
        if (is_small(pieces[i])) continue;
        reduce(i, error, frees_borders);
        const std::vector<Corners> corners = corners_of(pieces[i].now);
        support_.insert(support_.end(), corners.begin(), corners.end());
    }
    double bound = error;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
        Piece& piece = pieces[i];
        piece.is_absorbed =
            is_small(piece) && absorbs(centre(to_double(piece.bounds)), piece.radius(), to_double(piece.facing), error);
        if (is_small(piece) && !piece.is_absorbed) reduce(i, error, frees_borders);
        if (!piece.is_absorbed) bound = std::max(bound, piece.error);
    }
    return bound;
}

bool Reducer::absorbs(DVec3 centre, double radius, DVec3 facing, double error) {
    if (support_.empty() || radius > error) return false;
    if (!support_tree_) support_tree_.emplace(support_);
    std::uint32_t nearest = 0;
    const double distance = support_tree_->distance(centre, nearest);
    if (distance + radius > error) return false;
    // A sheet needs something behind it, and not merely beside it.
    return facing == DVec3{} ||
           support_tree_->distance(centre - facing * distance, nearest) <= distance / 4 + radius / 64;
}

void Reducer::crush(Piece& piece, std::size_t triangles) {
    piece.now = simplified(piece, [&](std::uint32_t* out, const auto& indices, const auto& points) {
        return meshopt_simplifySloppy(out, indices.data(), indices.size(), &points[0].x, points.size(), sizeof(Vec3),
                                      3 * triangles, 1, nullptr);
    });
}

std::size_t Reducer::triangle_count() const {
    std::size_t count = 0;
    for (const Piece& piece : pieces) count += piece.is_absorbed ? 0 : piece.now.size() / 3;
    return count;
}

std::uint32_t Reducer::variant_facing(std::uint32_t vertex, Vec3 normal) const {
    const auto [mesh, number] = origin_of(vertex);
    const auto likeness = [&, &normals = meshes_[mesh]->normals, first = vertex - number](std::uint32_t variant) {
        return normals.empty() ? 0 : dot(normals[variant - first], normal);
    };
    std::uint32_t best = vertex;
    for (int i = 0; i < most_compared && (vertex = next_variant_[vertex]) != no_vertex; ++i)
        if (likeness(vertex) > likeness(best)) best = vertex;
    return best;
}

std::vector<PartMesh> Reducer::extract() const {
    std::vector<std::vector<std::uint32_t>> indices(meshes_.size());
    for (const Piece& piece : pieces) {
        for (std::size_t i = 0; i < piece.now.size() && !piece.is_absorbed; i += 3) {
            const std::span<const std::uint32_t> corners = std::span(piece.now).subspan(i, 3);
            const Vec3 normal =
                cross(positions[corners[1]] - positions[corners[0]], positions[corners[2]] - positions[corners[0]]);
            const std::size_t mesh = origin_of(corners[0]).first;
            for (const std::uint32_t corner : corners)
                indices[mesh].push_back(variant_facing(corner, normal) - firsts_[mesh]);
        }
    }
    std::vector<PartMesh> meshes;
    meshes.reserve(meshes_.size());
    for (std::size_t m = 0; m < meshes_.size(); ++m) meshes.push_back(meshes_[m]->subset(std::move(indices[m])));
    return meshes;
}

std::vector<std::uint32_t> Reducer::open_edges(const Piece& piece) const {
    const auto corner = [&](std::size_t i, std::size_t later) { return piece.now[i - i % 3 + (i + later) % 3]; };
    std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
    edges.reserve(piece.now.size());
    for (std::size_t i = 0; i < piece.now.size(); ++i) edges.emplace_back(sites_[corner(i, 0)], sites_[corner(i, 1)]);
    std::ranges::sort(edges);
    std::vector<std::uint32_t> open;
    for (std::size_t i = 0; i < piece.now.size(); ++i)
        if (!std::ranges::binary_search(edges, std::pair(sites_[corner(i, 1)], sites_[corner(i, 0)])))
            open.insert(open.end(), {corner(i, 0), corner(i, 1), corner(i, 2)});
    return open;
}

} // namespace drft::bake_detail
