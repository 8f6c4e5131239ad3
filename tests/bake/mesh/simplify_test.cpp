#include "bake/baked.hpp"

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
