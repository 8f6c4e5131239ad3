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

} // namespace
} // namespace drft::test
