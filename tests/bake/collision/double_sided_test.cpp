#include <drft/collide/surface_queries.hpp>
#include <drft/world/file_collision.hpp>
#include <drft/world/navigation.hpp>

#include "tests/bake/regions/worlds.hpp"

namespace drft::test {
namespace {

/// A lawn of 40 m that faces down, and a crate of another material beside it.
Scene upside_down_lawn(bool double_sided) {
    ScenePrimitive ground = lawn(40);
    for (std::size_t i = 0; i < ground.indices.size(); i += 3) std::swap(ground.indices[i + 1], ground.indices[i + 2]);
    ground.material = 0;
    Scene scene = scene_of({ground, cube()});
    scene.nodes[1].translation = {-5, 0, 0};
    scene.materials.resize(1);
    scene.materials[0].double_sided = double_sided;
    return scene;
}

TEST(DoubleSidedMaterial, CollidesFromBehindWithNoSeamBetweenRegions) {
    const ConvexShape ball = must(ConvexShape::sphere(0.5));
    for (const double region_size : {0.0, 16.0}) {
        for (const bool double_sided : {false, true}) {
            SCOPED_TRACE(testing::Message() << region_size << " " << double_sided);
            const Baked baked(upside_down_lawn(double_sided),
                              {.collider = BakeCollider::mesh, .region_size = region_size});
            const FileCollision collision = must(FileCollision::open(baked.file.file()));
            EXPECT_EQ(collision.meshes().size() > 1, region_size > 0);
            std::size_t contacts = 0;
            for (const TriangleMesh& mesh : collision.meshes()) {
                Manifold found[4];
                contacts += find_contacts(ball, {{20.3, 0.5, 9.6}}, mesh, {}, 0.01F, found);
                for (std::uint32_t i = 0; i < mesh.triangle_count(); ++i) {
                    const Triangle back = back_of(mesh.triangle(i));
                    ASSERT_EQ(back.two_sided, double_sided && back.corners[0].x >= 0);
                    for (unsigned edge = 0; edge < 3 && back.two_sided; ++edge) {
                        const Vec3 middle = (back.corners[edge] + back.corners[(edge + 1) % 3]) * 0.5F;
                        ASSERT_EQ((back.convex_edges >> edge & 1) != 0,
                                  max_component(abs(middle - Vec3{20, 0, 20})) == 20);
                    }
                }
            }
            EXPECT_EQ(contacts > 0, double_sided);
        }
    }
}

TEST(DoubleSidedMaterial, IsWalkableWhicheverWayItFaces) {
    for (const double region_size : {0.0, 16.0}) {
        const BakeOptions options = {.outline_cells = 0, .region_size = region_size, .navigation = BakeAgent()};
        EXPECT_TRUE(Baked(upside_down_lawn(false), options).has_note(SceneNoteKind::warning, "nowhere to stand"));
        const Baked baked(upside_down_lawn(true), options);
        Navigation navigation = must(Navigation::open(baked.file.file()));
        Array<DVec3> path;
        ASSERT_EQ(must(navigation.find_path({2, 0, 2}, {38, 0, 37}, path)), PathEnd::reached);
        EXPECT_TRUE(is_near(path.back(), DVec3{38, 0, 37}, 0.3));
    }
}

} // namespace
} // namespace drft::test
