#include <drft/bake/export.hpp>
#include <drft/import/import.hpp>

#include "bake/baked.hpp"
#include "support/folders.hpp"

#include <algorithm>
#include <sstream>

namespace drft::test {
namespace {

struct Expected {
    std::string path;
    std::uint64_t triangles = 0, splats = 0;
    DAabb bounds = {};
};

std::vector<Expected> expected_in(const std::string& folder) {
    std::vector<Expected> rows;
    std::istringstream table(read_file(data_path("models/expected.tsv")));
    for (std::string line; std::getline(table, line);) {
        if (!line.starts_with(folder + '/')) continue;
        std::istringstream fields(line);
        const auto field = [&] {
            std::string text;
            std::getline(fields, text, '\t');
            return text;
        };
        Expected& row = rows.emplace_back(Expected{field()});
        row.triangles = std::stoull(field());
        for (DVec3* corner : {&row.bounds.min, &row.bounds.max})
            for (std::size_t axis = 0; axis < 3; ++axis) (*corner)[axis] = std::stod(field());
        field();
        row.splats = std::stoull('0' + field());
    }
    return rows;
}

Scene model(const std::string& path, const ImportOptions& options = {}) {
    return must(import_scene(data_path("models/" + path), options));
}

void expect_matches(const Baked& baked, const Expected& row) {
    std::vector<DVec3> corners = baked.corners();
    EXPECT_EQ(corners.size(), 3 * row.triangles);
    EXPECT_EQ(baked.report.triangles, row.triangles);
    EXPECT_EQ(baked.report.splats, row.splats);
    for (std::size_t i = 0; i < baked.asset.meshes.size(); ++i)
        if (!has_faces(baked.mesh(i)))
            for (const Vec3 position : baked.mesh(i).positions) corners.push_back(to_double(position));
    const DAabb bounds = row.splats > 0 ? to_double(baked.asset.splats->bounds) : bounds_of(corners);
    const double tolerance = 1e-4 * max_component(extent(row.bounds));
    EXPECT_TRUE(is_near(bounds.min + baked.report.origin, row.bounds.min, tolerance));
    EXPECT_TRUE(is_near(bounds.max + baked.report.origin, row.bounds.max, tolerance));
}

class Corpus : public testing::TestWithParam<std::string> {};

TEST_P(Corpus, BakesAndExportsWithTheMeasuredTrianglesAndBounds) {
    DRFT_NEEDS_TEST_DATA();
    const std::vector<Expected> rows = expected_in(GetParam());
    EXPECT_FALSE(rows.empty());
    for (const Expected& row : rows) {
        SCOPED_TRACE(row.path);
        // Splats were measured as they are stored.
        const Baked baked(model(row.path, {.up = row.splats > 0 ? std::optional(UpAxis::y) : std::nullopt}),
                          {.outline_cells = 8});
        expect_matches(baked, row);
        if (row.splats > 0) continue;
        // Those that are larger are mostly images, which take time and are only copied.
        if (baked.report.bytes < 300'000) {
            SCOPED_TRACE("compressed");
            expect_matches(Baked(model(row.path), {.collider = BakeCollider::mesh, .compress = true}), row);
        }
        MemorySink glb;
        must(export_glb(baked.asset, glb));
        SCOPED_TRACE("after an export");
        expect_matches(
            Baked(must(import_scene("exported.glb", {glb.bytes()})), {.outline_cells = 0, .quantise = false}), row);
    }
}

INSTANTIATE_TEST_SUITE_P(Models, Corpus, testing::Values("gltf", "obj", "stl", "ply", "fbx", "3mf", "usdz", "splat"),
                         [](const testing::TestParamInfo<std::string>& folder) { return folder.param; });

TEST(CorpusDetails, UvsKeysWeightsAndArea) {
    DRFT_NEEDS_TEST_DATA();
    const std::vector<Vec2> uvs =
        model("gltf/Buffer_Interleaved/Buffer_Interleaved_03.gltf").meshes[0].primitives[0].uv_sets[0];
    EXPECT_EQ(std::vector(uvs.begin(), uvs.begin() + 3), (std::vector<Vec2>{{1, 1}, {0, 1}, {0, 0}}));

    const Baked turning(model("gltf/Animation_SamplerType/Animation_SamplerType_01.gltf"));
    const std::vector<float> keys = turning.first_node_track_values();
    EXPECT_TRUE(is_near(Vec3{keys[1], keys[2], keys[3]}, {0.709F, 0, 0.709F}, 1e-3));

    EXPECT_EQ(Baked(model("gltf/Animation_SkinType/Animation_SkinType_01.gltf")).mesh(0).weights[0],
              (Vec4{1, 0, 0, 0}));

    const std::vector<DVec3> corners = Baked(model("obj/wallhole.obj"), exact).corners();
    double area = 0;
    for (std::size_t i = 0; i < corners.size(); i += 3)
        area += length(cross(corners[i + 1] - corners[i], corners[i + 2] - corners[i])) / 2;
    EXPECT_NEAR(area, 721.42, 0.01);
}

TEST(CorpusDetails, BothMeshoptCodecsGiveTheSameFox) {
    DRFT_NEEDS_TEST_DATA();
    Scene old_codec = model("gltf/derived/Fox-meshopt-ext.glb"), new_codec = model("gltf/derived/Fox-meshopt-khr.glb");
    old_codec.name = new_codec.name;
    EXPECT_TRUE(text_of(Baked(old_codec).sink.bytes()) == text_of(Baked(new_codec).sink.bytes()));
}

TEST(CorpusDetails, DerivedTangentsAgreeWithAnExportersOwn) {
    DRFT_NEEDS_TEST_DATA();
    Scene scene = model("gltf/AlphaBlendModeTest.glb");
    const Baked authored(scene, exact);
    for (SceneMesh& mesh : scene.meshes) mesh.primitives[0].tangents.clear();
    const Baked derived(scene, exact);
    std::size_t compared = 0;
    for (std::size_t i = 0; i < derived.asset.meshes.size(); ++i) {
        const Mesh &ours = derived.mesh(i), &theirs = authored.mesh(i);
        for (std::size_t v = 0; v < ours.tangents.size() && !theirs.tangents.empty(); ++v, ++compared) {
            const auto agrees = [&](std::uint32_t other) {
                const Vec4 a = ours.tangents[v], b = theirs.tangents[other];
                return theirs.positions[other] == ours.positions[v] && a.w == b.w &&
                       a.x * b.x + a.y * b.y + a.z * b.z > 0.999F;
            };
            EXPECT_TRUE(std::ranges::any_of(theirs.indices, agrees)) << "mesh " << i << ", vertex " << v;
        }
    }
    EXPECT_GT(compared, 20U);
}

} // namespace
} // namespace drft::test
