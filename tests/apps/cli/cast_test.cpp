#include <drft/collide/collider_set_queries.hpp>
#include <drft/collide/surface_queries.hpp>
#include <drft/world/file_bodies.hpp>
#include <drft/world/file_collision.hpp>

#include "scenes/random.hpp"
#include "scenes/slow_rays.hpp"
#include "support/check.hpp"
#include "support/folders.hpp"
#include "support/process.hpp"

#include <algorithm>
#include <sstream>

namespace drft::test {
namespace {

/// A 4 m floor at y = 1, with a 1 m wall along its x = 2 side.
constexpr const char* room = "v -2 1 -2\nv -2 1 2\nv 2 1 2\nv 2 1 -2\nv 2 2 2\nv 2 2 -2\nf 1 2 3 4\nf 4 3 5 6\n";

std::string baked(const ScratchFolder& folder, const std::string& model, const std::string& collider = "mesh") {
    std::string path = folder / "baked.drft";
    const Finished bake = run_drft({"bake", model, "-o", path, "--collider", collider, "--no-quantise", "--no-lod"});
    if (bake.status != 0) throw std::runtime_error(bake.err);
    return path;
}

std::vector<double> numbers_in(const std::string& text) {
    std::istringstream stream(text);
    std::vector<double> numbers;
    for (double number = 0; stream >> number;) numbers.push_back(number);
    return numbers;
}

void expect_numbers(const Finished& cast, const std::vector<double>& expected) {
    ASSERT_EQ(cast.status, 0) << cast.err;
    const std::vector<double> numbers = numbers_in(cast.out);
    ASSERT_EQ(numbers.size(), expected.size()) << cast.out;
    for (std::size_t i = 0; i < numbers.size(); ++i) EXPECT_NEAR(numbers[i], expected[i], 1e-5) << cast.out;
}

TEST(Cast, AnswersEachLineHoweverItWasTyped) {
    const ScratchFolder folder;
    const std::string path = baked(folder, folder.write("room.obj", room));
    for (const char* input : {"0 3 0.5 0 -4 0\n0 3 0 0 1 0\n0 1.5 0 8 0 0\n",
                              "\xEF\xBB\xBF 0\t3  .5 0 -4e0 +0\r\n\r\n0 3 0 0 1 0 # up\r0 1.5 0 8 0 0"})
        EXPECT_EQ(run_drft({"cast", path}, input).out, "0.5 0 1 0.5 0 1 0\nmiss\n0.25 2 1.5 0 -1 0 0\n");
    EXPECT_EQ(run_program({program_path("example_cast_ray"), path}).out, "ground at 1, on triangle 0\n");
}

TEST(Cast, ShapesStopAgainstMeshesAndHullsAndReportTheirCentre) {
    const ScratchFolder folder;
    const std::string model = folder.write("room.obj", room);
    expect_numbers(run_drft({"cast", baked(folder, model), "--sphere", "0.5"}, "0 3.5 0 0 -4 0"),
                   {0.5, 0, 1.5, 0, 0, 1, 0});
    expect_numbers(run_drft({"cast", baked(folder, model), "--capsule", "0.25,0.75"}, "0 2 0 7 0 0"),
                   {0.25, 1.75, 2, 0, -1, 0, 0});
    const std::string box = baked(folder, model, "box");
    expect_numbers(run_drft({"cast", box}, "0 4 0 0 -4 0"), {0.5, 0, 2, 0, 0, 1, 0});
    expect_numbers(run_drft({"cast", box, "--sphere", "0.5"}, "2.3 4.4 0 0 -4 0"), {0.5, 2.3, 2.4, 0, 0.6, 0.8, 0});
}

TEST(Cast, AShapeThatStartsSunkBesideADiagonalHitsTheFloorAtOnce) {
    const ScratchFolder folder;
    const std::string path = baked(folder, folder.write("room.obj", room));
    for (const double height : {1.4, 1.749})
        expect_numbers(
            run_drft({"cast", path, "--capsule", "0.25,0.5"}, "0.1 " + std::to_string(height) + " 0.09 0 -9 0"),
            {0, 0.1, height, 0.09, 0, 1, 0});
}

TEST(Cast, RefusalsNameTheirCause) {
    const ScratchFolder folder;
    const std::string model = folder.write("room.obj", room), good = read_file(baked(folder, model));
    std::string damaged = good;
    damaged[must(LazyFile::open(bytes_of(good))).table().find("xCOL")->offset + 200] ^= 1;
    const auto expect_refusal = [](const Finished& cast, int status, const char* words) {
        EXPECT_EQ(cast.status, status);
        EXPECT_TRUE(contains(cast.err, words));
        EXPECT_EQ(std::ranges::count(cast.err, '\n'), 1);
    };
    expect_refusal(run_drft({"cast", folder / "gone.drft"}), 1, "no such file");
    expect_refusal(run_drft({"cast", folder.write("empty.drft", "")}), 1, "empty");
    expect_refusal(run_drft({"cast", folder.write("cut.drft", good.substr(0, good.size() - 8))}), 1, "cut.drft");
    expect_refusal(run_drft({"cast", model}), 1, "room.obj");
    expect_refusal(run_drft({"cast", folder.write("damaged.drft", damaged)}), 1, "xCOL");
    const std::string path = folder.write("good.drft", good);
    expect_refusal(run_drft({"cast", path}, "0 3 0 0 1 0\n1 2 3\n"), 1, "line 2");
    expect_refusal(run_drft({"cast", path}, "0 3 0 0 nan 0\n"), 1, "six numbers");
    expect_refusal(run_drft({"cast", path, "--sphere", "-1"}), 2, "--sphere");
    expect_refusal(run_drft({"cast", path, "--capsule", "1"}), 2, "--capsule");
    expect_refusal(run_drft({"cast", path, "--sphere", "1", "--capsule", "1,1"}), 2, "not both");
    expect_refusal(run_drft({"cast", baked(folder, model, "none")}), 1, "--collider");
}

TEST(FileCollision, TheFirstVersionOfTheStoredMeshStillOpensInPlace) {
    const LazyFile file = must(LazyFile::open(source_path("tests/fixtures/xCOL-1.drft").c_str()));
    const FileCollision collision = must(FileCollision::open(file));
    ASSERT_EQ(collision.meshes().size(), 1U);
    const TriangleMesh& mesh = collision.meshes()[0];
    EXPECT_EQ(mesh.bytes().data(), file.find("xCOL")->data());
    // A grid of 8 x 8 cells whose height is x * z / 8, in two materials.
    ASSERT_EQ(mesh.triangle_count(), 128U);
    EXPECT_EQ(mesh.bounds(), (Aabb{{0, 0, 0}, {8, 8, 8}}));
    for (std::uint32_t index = 0; index < 128; ++index) {
        const Triangle triangle = mesh.triangle(index);
        for (const Vec3& corner : triangle.corners) EXPECT_EQ(corner.y, corner.x * corner.z / 8);
        EXPECT_EQ(mesh.material(index), index / 64);
        const DVec3 middle = to_double(triangle.corners[0] + triangle.corners[1] + triangle.corners[2]) / 3.0;
        EXPECT_EQ(cast_ray(mesh, {}, {middle + DVec3{0, 1, 0}, {0, -2, 0}}).value().triangle, index);
    }
}

TEST(FileCollision, RegionsOfAFileWithNoStoredMeshAreSolid) {
    DRFT_NEEDS_TEST_DATA();
    const AssetFile file = must(AssetFile::open(data_path("conformance/cases/regions.drft").c_str()));
    std::size_t expected = 0, found = 0;
    for (const Region& region : file.asset().regions) expected += region.collision_indices.size() / 3;
    const FileCollision collision = must(FileCollision::open(file.file()));
    for (const TriangleMesh& mesh : collision.meshes()) found += mesh.triangle_count();
    EXPECT_GT(found, 0U);
    EXPECT_EQ(found, expected);
}

/// What a file draws, which is a second route from the source to its triangles.
scenes::Triangles drawn_triangles(const Asset& asset) {
    scenes::Triangles all;
    for (std::uint32_t ordinal = 0; ordinal < asset.meshes.size(); ++ordinal) {
        const Mesh& mesh = asset.meshes[ordinal].arrays;
        const auto group = std::ranges::find(asset.instances, ordinal, &InstanceGroup::mesh);
        const Mat4 unmoved[1];
        for (const Mat4& matrix : group == asset.instances.end() ? unmoved : group->matrices) {
            for (const std::uint32_t index : mesh.indices)
                all.indices.push_back(static_cast<std::uint32_t>(all.positions.size()) + index);
            for (const Vec3& point : mesh.positions) all.positions.push_back(transform_point(matrix, point));
        }
    }
    return all;
}

TEST(CorpusRays, AgreeWithASearchOfEveryDrawnTriangle) {
    DRFT_NEEDS_TEST_DATA();
    const ScratchFolder folder;
    std::istringstream table(read_file(data_path("models/expected.tsv")));
    int models = 0;
    for (std::string row; std::getline(table, row);) {
        if (!row.starts_with("obj/") && !row.starts_with("gltf/")) continue;
        const std::string name = row.substr(0, row.find('\t'));
        SCOPED_TRACE(name);
        const AssetFile file = must(AssetFile::open(baked(folder, data_path("models/" + name)).c_str()));
        const FileCollision collision = must(FileCollision::open(file.file()));
        const FileBodies bodies = must(FileBodies::open(file.file()));
        Array<Collider> colliders;
        ASSERT_TRUE(colliders.append(collision.colliders()));
        must(bodies.append_colliders(colliders));
        const ColliderSet set = must(ColliderSet::create(colliders));
        std::vector<DVec3> targets; // One in each triangle.
        DAabb bounds;
        for (std::uint32_t slot = 0; slot < colliders.size(); ++slot) {
            const Pose& pose = colliders[slot].pose();
            const Surface surface = colliders[slot].surface().value();
            surface.visit_triangles(surface.bounds(), [&](const Triangle& aim) {
                const Vec3 point = aim.corners[0] * 0.5F + aim.corners[1] * 0.3F + aim.corners[2] * 0.2F;
                targets.push_back(pose.position + rotate(to_double(pose.rotation), to_double(point)));
                return true;
            });
            bounds = merge(bounds, set.bounds(slot));
        }
        ASSERT_EQ(targets.size(), std::stoul(row.substr(name.size())));
        const auto count = static_cast<std::uint32_t>(targets.size());
        if (!file.asset().skins.empty() ||
            std::ranges::any_of(file.asset().meshes, [](const AssetMesh& part) { return !part.morph.deltas.empty(); }))
            continue; // They collide as posed, and are stored unposed.
        ++models;

        const scenes::Triangles drawn = drawn_triangles(file.asset());
        const double size = length(extent(bounds));
        scenes::Random random(1);
        for (std::uint32_t round = 0; round < 12 + 100'000 / (500 + count); ++round) {
            const DVec3 target = targets[random.below(count)];
            const DVec3 back = random.direction() * size;
            const Ray ray = {target + back + random.in_cube(round % 4 == 0 ? size / 4 : 0), back * -2.0};
            const auto hit = cast_ray(set, ray);
            const double ours = hit ? hit->fraction : 2;
            // An instance's matrix, or a body's pose, rounds differently from vertices placed in double precision.
            const double margin = file.asset().instances.empty() ? (bodies.empty() ? 1e-7 : 1e-4) : 1e-2,
                         slack = margin / 100;
            ASSERT_GE(ours, scenes::slow_ray_fraction(drawn, ray.origin, ray.delta, margin).value_or(2) - slack);
            ASSERT_LE(ours, scenes::slow_ray_fraction(drawn, ray.origin, ray.delta, -margin).value_or(2) + slack);
        }
    }
    EXPECT_GT(models, 30);
}

TEST(RaceTrack, ItsOverlappingTilesMakeNoGhostContacts) {
    DRFT_NEEDS_TEST_DATA();
    const ScratchFolder folder;
    const LazyFile file = must(LazyFile::open(baked(folder, data_path("models/gltf/derived/race-track.glb")).c_str()));
    const FileCollision collision = must(FileCollision::open(file));
    const TriangleMesh& mesh = collision.meshes()[0];
    const auto ground_is_level = [&](DVec3 at) {
        const auto hit = cast_ray(mesh, {}, {at + DVec3{0, 10, 0}, {0, -11, 0}});
        return hit && hit->normal.y > 0.999999F && std::abs(hit->position.y - at.y) < 1e-4;
    };
    const ConvexShape shapes[] = {must(ConvexShape::sphere(0.2)), must(ConvexShape::box({0.2F, 0.2F, 0.2F}))};
    const ConvexShape clearance = must(ConvexShape::box({0.4F, 0.3F, 0.4F}));

    // Tiles are 7.5 m square on a 7.4925 m pitch; these points lie within 0.3 m of the seams.
    scenes::Random random(1);
    int tried = 0;
    for (int round = 0; round < 3000; ++round) {
        DVec3 at = {random.between(-55, 20), 0, random.between(-60, 35)};
        at[round % 2 == 0 ? 0 : 2] = 7.4925 * (random.below(9) - 6.0) + random.between(-0.3, 0.3);
        const auto ground = cast_ray(mesh, {}, {at + DVec3{0, 10, 0}, {0, -11, 0}});
        if (!ground) continue;
        at.y = ground->position.y;
        const DVec3 corners[] = {{-0.4, 0, -0.4}, {0.4, 0, -0.4}, {-0.4, 0, 0.4}, {0.4, 0, 0.4}};
        if (!std::ranges::all_of(corners, [&](DVec3 corner) { return ground_is_level(at + corner); }) ||
            overlaps(clearance, {at + DVec3{0, 0.3005, 0}}, mesh, {}))
            continue;
        ++tried;
        for (const ConvexShape& shape : shapes) {
            Manifold found[8];
            const std::size_t count = find_contacts(shape, {at + DVec3{0, 0.198, 0}}, mesh, {}, 0.04F, found);
            ASSERT_GT(count, 0U);
            for (const Manifold& manifold : std::span(found, count))
                ASSERT_LT(manifold.normal.y, -0.99999F) << at.x << " " << at.z;
            ASSERT_FALSE(cast_shape(shape, {at + DVec3{0, 0.2, 0}}, {0.19, 0, 0.19}, mesh, {})) << at.x << " " << at.z;
        }
    }
    EXPECT_GT(tried, 500);
}

} // namespace
} // namespace drft::test
