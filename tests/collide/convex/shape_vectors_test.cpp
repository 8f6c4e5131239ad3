#include <drft/collide/convex_shape.hpp>

#include "support/check.hpp"
#include "support/folders.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace drft::test {
namespace {

using nlohmann::json;

std::vector<Vec3> triples(const json& numbers) {
    std::vector<Vec3> points;
    for (std::size_t i = 0; i + 2 < numbers.size(); i += 3)
        points.push_back({numbers[i], numbers[i + 1], numbers[i + 2]});
    return points;
}

Result<ConvexShape> make_shape(const json& shape) {
    if (shape["type"] == "box") return ConvexShape::box(triples(shape["half"])[0]);
    if (shape["type"] == "sphere") return ConvexShape::sphere(shape["radius"]);
    if (shape["type"] == "capsule") return ConvexShape::capsule(shape["radius"], shape["halfHeight"]);
    if (shape["type"] == "cylinder") return ConvexShape::cylinder(shape["radius"], shape["halfHeight"]);
    return ConvexShape::hull(triples(shape["points"]), shape.value("radius", 0.0));
}

void expect_close(double found, double expected) {
    EXPECT_NEAR(found, expected, 1e-5 * std::max(1.0, std::abs(expected)));
}

void expect_directions(std::span<const Vec3> found, const json& expected) {
    for (const Vec3 direction : triples(expected))
        EXPECT_TRUE(std::ranges::any_of(found,
                                        [&](Vec3 other) {
                                            return std::min(max_component(abs(other - direction)),
                                                            max_component(abs(other + direction))) <= 1e-5F;
                                        }))
            << direction.x << ' ' << direction.y << ' ' << direction.z;
}

void expect_faces(const ConvexShape& shape, const json& expected) {
    for (std::size_t face = 0; face < shape.face_count(); ++face) {
        std::vector<int> loop(shape.face_loop(face).begin(), shape.face_loop(face).end());
        std::ranges::rotate(loop, std::ranges::min_element(loop));
        const auto match =
            std::find_if(expected.begin(), expected.end(), [&](const json& other) { return other["loop"] == loop; });
        ASSERT_NE(match, expected.end()) << json(loop);
        const Plane plane = shape.face_plane(face);
        for (std::size_t axis = 0; axis < 3; ++axis) expect_close(plane.normal[axis], (*match)["plane"][axis]);
        expect_close(plane.distance, (*match)["plane"][3]);
    }
}

TEST(ShapeVectors, AllPass) {
    DRFT_NEEDS_TEST_DATA();
    const json cases = json::parse(read_file(data_path("conformance/collision/shapes.json")))["cases"];
    ASSERT_EQ(cases.size(), 42U);
    for (const json& item : cases) {
        SCOPED_TRACE(item["name"].get<std::string>());
        const Result<ConvexShape> shape = make_shape(item["shape"]);
        ASSERT_EQ(shape.ok(), !item.value("refused", false));
        if (!shape) continue;
        const json counts = {{"vertices", shape->points().size()},
                             {"faces", shape->face_count()},
                             {"faceNormals", shape->face_normals().size()},
                             {"edgeDirs", shape->edge_directions().size()}};
        EXPECT_EQ(counts, item["counts"]);
        expect_close(shape->radius(), item["radius"]);
        expect_close(shape->side_radius(), item["sideRadius"]);
        expect_close(shape->bounding_radius(), item["boundRadius"]);
        for (std::size_t axis = 0; axis < 3; ++axis) {
            expect_close(shape->bounds().min[axis], item["bounds"][axis]);
            expect_close(shape->bounds().max[axis], item["bounds"][axis + 3]);
        }
        expect_faces(*shape, item["faces"]);
        if (!item.contains("vertices")) continue;
        const std::vector<Vec3> points = triples(item["vertices"]);
        ASSERT_EQ(shape->points().size(), points.size());
        for (std::size_t i = 0; i < 3 * points.size(); ++i)
            expect_close(shape->points()[i / 3][i % 3], points[i / 3][i % 3]);
        expect_directions(shape->face_normals(), item["faceNormals"]);
        expect_directions(shape->edge_directions(), item["edgeDirs"]);
    }
}

} // namespace
} // namespace drft::test
