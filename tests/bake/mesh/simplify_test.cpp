#include "bake/baked.hpp"
#include "collide/internal/closest_point.hpp"

#include <algorithm>
#include <cmath>

namespace drft::test {
namespace {

/// The height of a mesh over a point of the xy plane.
float height_at(const Mesh& mesh, Vec3 point) {
    for (std::size_t i = 0; i < mesh.indices.size(); i += 3) {
        const auto corner = [&](std::size_t k) { return mesh.positions[mesh.indices[i + k % 3]]; };
        Vec3 weights;
        for (std::size_t k = 0; k < 3; ++k) weights[k] = cross(corner(k + 1) - point, corner(k + 2) - point).z;
        if (max_component(-weights) <= 1e-7F)
            return dot(weights, Vec3{corner(0).z, corner(1).z, corner(2).z}) / (weights.x + weights.y + weights.z);
    }
    return INFINITY;
}

/// How far a lattice of points on the first triangles lies from the second, at most. Both are lists of corners.
double farthest_from(std::span<const DVec3> from, std::span<const DVec3> to) {
    std::vector<collide_detail::PreparedTriangle> targets;
    for (std::size_t i = 0; i < to.size(); i += 3) targets.emplace_back(std::array{to[i], to[i + 1], to[i + 2]});
    double farthest = 0;
    for (std::size_t i = 0; i < from.size(); i += 3)
        for (int u = 0; u <= 6; ++u)
            for (int v = 0; u + v <= 6; ++v) {
                const DVec3 point = (from[i] * (6.0 - u - v) + from[i + 1] * (1.0 * u) + from[i + 2] * (1.0 * v)) / 6.0;
                double nearest = INFINITY;
                for (const auto& target : targets) nearest = std::min(nearest, target.squared_distance(point));
                farthest = std::max(farthest, nearest);
            }
    return std::sqrt(farthest);
}

/// Gives the share of the triangles that is left.
double expect_within(const ScenePrimitive& source, double error) {
    const std::vector<DVec3> before = Baked(scene_of({source}), exact).corners(),
                             after = Baked(scene_of({source}), {.quantise = false, .simplify_error = error}).corners();
    EXPECT_LE(farthest_from(after, before), error);
    EXPECT_LE(farthest_from(before, after), error);
    return static_cast<double>(after.size()) / static_cast<double>(before.size());
}

TEST(BakeSimplify, StairsKeepTheirInnerCorners) {
    // The outer faces of unit cubes, in four steps.
    const auto is_filled = [](Vec3 at) { return at.y >= 0 && at.y <= at.x && at.x < 4 && at.z == 0; };
    const ScenePrimitive block = cube();
    ScenePrimitive stairs;
    for (int cell = 0; cell < 16; ++cell) {
        const Vec3 at = to_float(DVec3{cell % 4 * 1.0, std::floor(cell / 4.0), 0});
        for (std::size_t i = 0; is_filled(at) && i < block.indices.size(); ++i) {
            const auto corner = [&](std::size_t k) { return block.positions[block.indices[i - i % 3 + k]]; };
            if (is_filled(at + cross(corner(1) - corner(0), corner(2) - corner(0)))) continue;
            stairs.indices.push_back(static_cast<std::uint32_t>(stairs.positions.size()));
            stairs.positions.push_back(at + corner(i % 3));
        }
    }
    for (const double error : {0.001, 0.3}) EXPECT_LT(expect_within(stairs, error), 0.6);
}

TEST(BakeSimplify, WholeFacesStayWithinTheErrorBothWays) {
    const auto rough = [](float x, float y) { return 0.02F * std::sin(91 * x * y + 40 * x) + (x + y > 1 ? 0.1F : 0); };
    ScenePrimitive ground = sheet(14, rough);
    ground.normals.clear();
    ground.uv_sets.clear();
    for (const double error : {0.01, 0.03}) EXPECT_LT(expect_within(ground, error), 0.9);
}

TEST(BakeSimplify, NormalsDoNotDrift) {
    // Flat, but shaded as a ridge whose normals turn by 6 degrees from each vertex to the next.
    ScenePrimitive source = sheet(16);
    const auto normal_at = [](Vec3 point) {
        const float angle = 1.68F * (0.5F - std::fabs(point.x - 0.5F));
        return Vec3{std::sin(angle), 0, std::cos(angle)};
    };
    std::ranges::transform(source.positions, source.normals.begin(), normal_at);
    const Baked baked(scene_of({source}), {.quantise = false, .simplify_error = 0.01});
    EXPECT_LT(baked.report.triangles, 100U);
    // The normals' x, as the height of the same triangles.
    std::vector<Vec3> lifted = to_vector(baked.mesh(0).positions);
    for (std::size_t v = 0; v < lifted.size(); ++v) lifted[v].z = baked.mesh(0).normals[v].x;
    for (const Vec3 point : source.positions)
        ASSERT_NEAR(height_at({.positions = lifted, .indices = baked.mesh(0).indices}, point), normal_at(point).x,
                    0.18);
}

TEST(BakeSimplify, TheSurfaceStaysWithinTheError) {
    for (const bool faceted : {false, true}) {
        ScenePrimitive source = sheet(40, hills);
        if (faceted) source.normals.clear();
        source.uv_sets.clear();
        const Baked baked(scene_of({source}), {.quantise = false, .simplify_error = 0.003});
        EXPECT_LT(baked.report.triangles, 3200U / 5);
        for (const Vec3 point : source.positions) ASSERT_NEAR(height_at(baked.mesh(0), point), point.z, 0.0033);
    }
}

TEST(BakeSimplify, AFlatSheetKeepsOnlyWhatItsAttributesNeed) {
    const BakeOptions options = {.quantise = false, .simplify_error = 0.01};
    EXPECT_EQ(Baked(scene_of({sheet(16)}), options).report.triangles, 2U);
    ScenePrimitive warped = sheet(16);
    warped.uv_sets[0][100].x += 0.02F;
    const Baked baked(scene_of({warped}), options);
    EXPECT_EQ(std::ranges::count(baked.mesh(0).uvs, warped.uv_sets[0][100]), 1);
    EXPECT_LT(baked.report.triangles, 60U);
}

TEST(BakeSimplify, AuthoredFacetsAreMergedAndStayFlat) {
    const ScenePrimitive smooth = sheet(40, hills);
    ScenePrimitive faceted;
    for (std::uint32_t i = 0; i < smooth.indices.size(); ++i) {
        const auto corner = [&](std::uint32_t k) { return smooth.positions[smooth.indices[i - i % 3 + k]]; };
        faceted.indices.push_back(i);
        faceted.positions.push_back(corner(i % 3));
        faceted.normals.push_back(normalize(cross(corner(1) - corner(0), corner(2) - corner(0))));
    }
    const Baked baked(scene_of({faceted}), {.quantise = false, .simplify_error = 0.003});
    const Mesh& mesh = baked.mesh(0);
    EXPECT_LT(baked.report.triangles, 3200U / 5);
    for (const Vec3 point : smooth.positions) ASSERT_NEAR(height_at(mesh, point), point.z, 0.0033);
    for (std::size_t i = 0; i < mesh.indices.size(); ++i) {
        const auto corner = [&](std::size_t k) { return mesh.positions[mesh.indices[i - i % 3 + k]]; };
        ASSERT_TRUE(is_near(mesh.normals[mesh.indices[i]],
                            normalize(cross(corner(1) - corner(0), corner(2) - corner(0))), 1e-3));
    }
}

TEST(BakeSimplify, HardEdgesAndSeamsShortenWithoutTearing) {
    // A cube of six finely divided sheets, each with normals and UVs of its own.
    ScenePrimitive box = {.uv_sets = {{}}};
    const ScenePrimitive face = sheet(8);
    for (std::size_t side = 0; side < 6; ++side) {
        const float sign = side < 3 ? 1 : -1;
        const auto place = [&](Vec3 v) { return Vec3{v[side % 3], v[(side + 1) % 3], v[(side + 2) % 3]}; };
        for (const std::uint32_t index : face.indices)
            box.indices.push_back(index + static_cast<std::uint32_t>(box.positions.size()));
        for (const Vec3 point : face.positions) {
            box.positions.push_back(place({sign * (2 * point.x - 1), 2 * point.y - 1, sign}));
            box.normals.push_back(place({0, 0, sign}));
            box.uv_sets[0].push_back({point.x + static_cast<float>(side), point.y});
        }
    }
    const Baked baked(scene_of({box}), {.instances = false, .quantise = false, .simplify_error = 0.01});
    const Mesh& mesh = baked.mesh(0);
    EXPECT_EQ(baked.report.triangles, 12U);
    ASSERT_EQ(mesh.positions.size(), 24U);
    for (std::size_t v = 0; v < 24; ++v) EXPECT_EQ(dot(mesh.positions[v], mesh.normals[v]), 1);
}

TEST(BakeSimplify, ASurfaceWhoseTrianglesHaveBacksKeepsBothSides) {
    ScenePrimitive both = sheet(12);
    const ScenePrimitive front = both;
    both.uv_sets.clear();
    both.positions.insert(both.positions.end(), front.positions.begin(), front.positions.end());
    both.normals.resize(both.positions.size(), {0, 0, -1});
    for (auto index = front.indices.rbegin(); index != front.indices.rend(); ++index)
        both.indices.push_back(*index + static_cast<std::uint32_t>(front.positions.size()));
    const Baked baked(scene_of({both}), {.instances = false, .quantise = false, .simplify_error = 0.01});
    EXPECT_EQ(baked.report.triangles, 4U);
    for (const float side : {-1.0F, 1.0F}) EXPECT_EQ(std::ranges::count(baked.mesh(0).normals, Vec3{0, 0, side}), 4);
}

} // namespace
} // namespace drft::test
