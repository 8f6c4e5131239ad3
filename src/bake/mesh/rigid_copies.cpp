// Finds instances within one mesh: n equal runs of triangles, each a rigid transform of the first. n must divide both
// the vertex and the triangle count. Three far-apart vertices give run i an orthonormal frame F_i, and the transform
//     M_i = F_i F_0^-1
// is then verified on every vertex.

#include "bake/mesh/operations.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

namespace drft::bake_detail {
namespace {

/// With fewer, a matrix is hardly smaller than the copy.
constexpr std::size_t least_vertices = 8;

/// Three vertices far apart, which fix where a run stands.
struct Anchors {
    std::size_t origin = 0, far = 0, wide = 0;

    std::optional<DMat4> frame(std::span<const Vec3> run) const {
        const DVec3 at = to_double(run[origin]), x = normalize(to_double(run[far]) - at);
        const DVec3 z = normalize(cross(x, to_double(run[wide]) - at)), y = cross(z, x);
        if (z == DVec3()) return std::nullopt;
        return DMat4{{x.x, x.y, x.z, 0, y.x, y.y, y.z, 0, z.x, z.y, z.z, 0, at.x, at.y, at.z, 1}};
    }
};

Anchors choose_anchors(std::span<const Vec3> run) {
    const auto best = [&](const auto& score) {
        return static_cast<std::size_t>(std::ranges::max_element(run, {}, score) - run.begin());
    };
    const auto squared = [](DVec3 v) { return dot(v, v); };
    const auto from = [&](std::size_t origin, Vec3 p) { return to_double(p) - to_double(run[origin]); };
    Anchors anchors;
    anchors.origin = best([&](Vec3 p) { return squared(from(0, p)); });
    anchors.far = best([&](Vec3 p) { return squared(from(anchors.origin, p)); });
    const DVec3 axis = from(anchors.origin, run[anchors.far]);
    anchors.wide = best([&](Vec3 p) { return squared(cross(axis, from(anchors.origin, p))); });
    return anchors;
}

bool repeats_topology(const MeshData& mesh, std::size_t runs, std::size_t run) {
    const std::size_t count = mesh.indices.size() / runs, first_vertex = mesh.vertex_count() / runs * run;
    for (std::size_t i = 0; i < count; ++i)
        if (mesh.indices[run * count + i] != mesh.indices[i] + first_vertex) return false;
    return true;
}

template <class Element>
bool repeats_values(const std::vector<Element>& array, std::size_t runs) {
    const std::span<const float> values = floats_of(array);
    const std::size_t run = values.size() / runs;
    for (std::size_t i = run; i < values.size(); ++i)
        if (std::fabs(values[i] - values[i % run]) > 1e-6F) return false;
    return true;
}

bool is_rigid_copy(const MeshData& mesh, std::size_t first, std::size_t count, const DMat4& rigid, double diagonal) {
    const auto rotates_to = [&](Vec3 from, Vec3 to) {
        return length(transform_direction(rigid, to_double(from)) - to_double(to)) <= 0.01;
    };
    for (std::size_t v = 0; v < count; ++v) {
        const DVec3 original = to_double(mesh.positions[v]), copy = to_double(mesh.positions[first + v]);
        const double allowed = 1e-4 * diagonal + 4e-7 * max_component(max(abs(original), abs(copy)));
        if (length(transform_point(rigid, original) - copy) > allowed) return false;
        if (!mesh.normals.empty() && !rotates_to(mesh.normals[v], mesh.normals[first + v])) return false;
        if (mesh.tangents.empty()) continue;
        const Vec4 tangent = mesh.tangents[v], copied = mesh.tangents[first + v];
        if (tangent.w != copied.w || !rotates_to(xyz(tangent), xyz(copied))) return false;
    }
    return true;
}

/// Runs that meet are one surface, which the tolerance of a match would crack.
bool runs_meet(const MeshData& mesh, std::size_t count) {
    const std::vector<std::uint32_t> firsts = position_remap(mesh.positions);
    for (std::size_t v = 0; v < firsts.size(); ++v)
        if (firsts[v] / count != v / count) return true;
    return false;
}

/// A quick look at a few vertices, with ample tolerance.
bool keeps_distances(std::span<const Vec3> run, std::span<const Vec3> other) {
    double longest = 0, worst = 0;
    for (std::size_t v = 1; v < run.size(); v += 1 + run.size() / 64) {
        const double distance = length(to_double(run[v]) - to_double(run[0]));
        longest = std::max(longest, distance);
        worst = std::max(worst, std::fabs(distance - length(to_double(other[v]) - to_double(other[0]))));
    }
    return worst <= 1e-3 * longest + 2e-6 * max_component(max(abs(run[0]), abs(other[0])));
}

std::vector<Mat4> match_runs(const MeshData& mesh, std::size_t runs) {
    if (!repeats_topology(mesh, runs, 1)) return {};
    const std::size_t count = mesh.vertex_count() / runs;
    const auto run = [&](std::size_t i) { return std::span(mesh.positions).subspan(i * count, count); };
    if (!keeps_distances(run(0), run(1))) return {};
    const Anchors anchors = choose_anchors(run(0));
    const std::optional<DMat4> first_frame = anchors.frame(run(0));
    if (!first_frame) return {};
    const DMat4 from_first_frame = inverse(*first_frame);
    const double diagonal = length(to_double(run(0)[anchors.far]) - to_double(run(0)[anchors.origin]));

    std::vector<Mat4> transforms(1);
    for (std::size_t i = 1; i < runs; ++i) {
        if (i > 1 && !repeats_topology(mesh, runs, i)) return {};
        // A pure translation is the usual case, and its matrix is exact.
        DMat4 rigid = compose(to_double(run(i)[0]) - to_double(run(0)[0]), DQuat(), DVec3{1, 1, 1});
        if (!is_rigid_copy(mesh, i * count, count, rigid, 0)) {
            const std::optional<DMat4> frame = anchors.frame(run(i));
            if (!frame) return {};
            rigid = *frame * from_first_frame;
            if (!is_rigid_copy(mesh, i * count, count, rigid, diagonal)) return {};
        }
        transforms.push_back(to_float(rigid));
    }
    const bool alike = repeats_values(mesh.uvs, runs) && repeats_values(mesh.second_uvs, runs) &&
                       repeats_values(mesh.colors, runs) && repeats_values(mesh.channel, runs);
    return alike && !runs_meet(mesh, count) ? transforms : std::vector<Mat4>();
}

} // namespace

std::vector<Mat4> extract_rigid_copies(MeshData& mesh) {
    // With vertices numbered by first use, each run has the indices of the one before, plus a constant.
    const std::size_t common = std::gcd(mesh.vertex_count(), mesh.triangle_count());
    for (std::size_t runs = std::min(common, mesh.vertex_count() / least_vertices); runs >= 2; --runs) {
        if (common % runs != 0) continue;
        std::vector<Mat4> transforms = match_runs(mesh, runs);
        if (transforms.empty()) continue;
        mesh.indices.resize(mesh.indices.size() / runs);
        mesh.compact();
        return transforms;
    }
    return {};
}

} // namespace drft::bake_detail
