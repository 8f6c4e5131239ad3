// A mesh of instances must answer as the plain mesh of its placed triangles does, on every lane type.

#include "base/internal/xxh64.hpp"
#include "collide/internal/surface_access.hpp"
#include "collide/mesh/instanced_mesh.hpp"
#include "samples.hpp"
#include "support/check.hpp"
#include "support/counting_allocator.hpp"

#include <drft/base/tasks.hpp>

#include <algorithm>
#include <cstring>

namespace drft::test {
namespace {

DMat4 moved_by(DVec3 offset, DVec3 scale = {1, 1, 1}, DQuat rotation = {}) {
    return compose(offset, rotation, scale);
}

/// Placed here, apart from the code under test. With `classify` its edges are judged afresh.
TriangleMesh flattened(const TriangleMesh& mesh, bool classify) {
    Triangles all;
    std::vector<std::uint8_t> front, back, two_sided;
    for (std::uint32_t i = 0; i < mesh.instance_count(); ++i) {
        const MeshInstance instance = mesh.instance(i);
        const TriangleMesh& prototype = mesh.prototypes()[instance.prototype];
        for (std::uint32_t t = 0; t < prototype.triangle_count(); ++t) {
            const Triangle own = prototype.triangle(t),
                           placed = mesh.triangle(static_cast<std::uint32_t>(front.size()));
            const Triangle wound = determinant(instance.matrix) < 0 ? back_of(own) : own;
            for (const Vec3 corner : wound.corners) {
                all.indices.push_back(static_cast<std::uint32_t>(all.positions.size()));
                all.positions.push_back(to_float(transform_point(instance.matrix, to_double(corner))));
            }
            two_sided.push_back(own.two_sided ? 1 : 0);
            front.push_back(placed.convex_edges);
            back.push_back(placed.back_convex_edges);
        }
    }
    if (classify) return mesh_of(all, {.two_sided = two_sided});
    return mesh_of(all, {.convex_edges = front, .two_sided = two_sided, .back_convex_edges = back});
}

/// Sixty rocks and crates about `middle`: turned, stretched, sheared and mirrored, from prototypes of odd sizes.
struct Scatter {
    explicit Scatter(std::uint64_t seed, DVec3 middle = {}) : random(seed) {
        Triangles crate;
        scenes::add_box(crate, {{1000, 0, 0}, {1100, 100, 100}});
        meshes.push_back(mesh_of(triangles_of(rough_field(random, {-6, 0, -4}))));
        meshes.push_back(mesh_of(crate, {.two_sided = std::vector<std::uint8_t>(12, 1)}));
        prototypes = {meshes.data(), &meshes[1]};
        for (std::uint32_t i = 0; i < 60; ++i) {
            DVec3 scale = {random.between(0.1, 3), random.between(0.5, 2), i % 3 == 0 ? -1.0 : 1.0};
            scale *= i % 2 == 0 ? 0.3 : 0.01;
            const DMat4 shear = moved_by({}, {1, 1, 1}, random.rotation());
            const DVec3 place = middle + random.in_cube(8);
            instances.push_back({i % 2,
                                 moved_by(place, scale, random.rotation()) * shear *
                                     moved_by(-to_double(centre(meshes[i % 2].bounds()))),
                                 100 + i, i / 2});
        }
    }

    Random random;
    std::vector<TriangleMesh> meshes;
    std::vector<const TriangleMesh*> prototypes;
    std::vector<MeshInstance> instances;
};

void expect_same_hit(const std::optional<Hit>& got, const std::optional<Hit>& wanted, int& hits) {
    ASSERT_EQ(got.has_value(), wanted.has_value());
    if (!got) return;
    ++hits;
    EXPECT_EQ(got->fraction, wanted->fraction);
    EXPECT_EQ(got->position, wanted->position);
    EXPECT_EQ(got->normal, wanted->normal);
    EXPECT_EQ(got->triangle, wanted->triangle);
}

std::vector<std::uint32_t> triangles_in(Surface surface, const Aabb& box) {
    std::vector<std::uint32_t> found;
    surface.visit_triangles(box, [&](const Triangle& triangle) { return found.push_back(triangle.index), true; });
    std::ranges::sort(found);
    return found;
}

TEST(InstanceDeterminism, RaysHaveTheBitsOfThePlainMeshEvenThroughCorners) {
    for (const DVec3 middle : {DVec3{}, DVec3{30'000, -500, 9'000}}) {
        Scatter scatter(1, middle);
        Random& random = scatter.random;
        const TriangleMesh mesh = must(TriangleMesh::place(scatter.prototypes, scatter.instances));
        const TriangleMesh plain = flattened(mesh, false);
        EXPECT_EQ(mesh.bounds(), plain.bounds());
        int hits = 0;
        for (int round = 0; round < 3000; ++round) {
            // A corner is where the rounding of the placed triangle and of the culling differ most.
            const DVec3 corner = to_double(plain.triangle(random.below(plain.triangle_count())).corners[round % 3]);
            const double distance = round % 5 == 0 ? 1e7 : round % 5 == 1 ? 0.01 : 20;
            const DVec3 way = (round % 7 == 0 ? DVec3{0, -1, 0} : random.direction()) * distance;
            const Ray ray = {corner - way, way * (round % 2 == 0 ? 1.0 : 2.0)};
            expect_same_hit(cast_ray(mesh, {}, ray), cast_ray(plain, {}, ray), hits);
            EXPECT_EQ(ray_hits(mesh, {}, ray), ray_hits(plain, {}, ray));
        }
        EXPECT_GT(hits, 2000);
    }
}

TEST(InstanceDeterminism, ShapesMeetWhatTheyWouldInThePlainMesh) {
    Scatter scatter(2);
    Random& random = scatter.random;
    const TriangleMesh mesh = must(TriangleMesh::place(scatter.prototypes, scatter.instances));
    const TriangleMesh plain = flattened(mesh, false);
    const std::vector<ConvexShape> shapes = every_shape();
    const Pose place = {{1e4, 0, 0}, axis_angle({0, 1, 0}, 0.3F)};
    const ConvexShape cube = must(ConvexShape::box({1.5F, 1.5F, 1.5F}));
    int hits = 0, touches = 0;
    for (std::size_t round = 0; round < 400; ++round) {
        const ConvexShape& shape = shapes[round % shapes.size()];
        const Pose pose = {place.position + random.in_cube(9), to_float(random.rotation())};
        const DVec3 delta = random.in_cube(8);
        expect_same_hit(cast_shape(shape, pose, delta, mesh, place), cast_shape(shape, pose, delta, plain, place),
                        hits);
        EXPECT_EQ(overlaps(shape, pose, mesh, place), overlaps(shape, pose, plain, place));
        const double distance = closest_points(shape, pose, plain, place).value().distance;
        EXPECT_NEAR(closest_points(shape, pose, mesh, place).value().distance, distance, 1e-5);
        const Aabb box = grown(Aabb{to_float(delta), to_float(delta)}, 1.5F);
        const std::vector<std::uint32_t> visited = triangles_in(mesh, box), by_bounds = triangles_in(plain, box);
        EXPECT_TRUE(std::ranges::includes(by_bounds, visited));
        for (const std::uint32_t index : by_bounds) {
            if (std::ranges::binary_search(visited, index)) continue;
            const Triangle passed = plain.triangle(index);
            const TriangleMesh alone = must(TriangleMesh::build(passed.corners, std::array{0U, 1U, 2U}));
            EXPECT_FALSE(overlaps(cube, {to_double(centre(box))}, alone, {}));
        }

        if (distance < 0) continue;
        Manifold got[1], wanted[1];
        const auto margin = static_cast<float>(distance + 0.01);
        const std::size_t count = find_contacts(shape, pose, plain, place, margin, wanted);
        ASSERT_EQ(find_contacts(shape, pose, mesh, place, margin, got), count) << round;
        EXPECT_TRUE(count == 0 || dot(got[0].normal, wanted[0].normal) > 0.99F) << round;
        touches += static_cast<int>(count);
    }
    EXPECT_GT(hits, 100);
    EXPECT_GT(touches, 100);
    EXPECT_EQ(triangles_in(mesh, {Aabb().max, Aabb().min}).size(), mesh.triangle_count());
}

TEST(InstanceDeterminism, ATriangleNamesItsInstanceAndKeepsItsMaterial) {
    Triangles tile;
    add_floor(tile, 0, 1, 0, 1);
    const TriangleMesh prototype = mesh_of(tile, {.materials = std::vector<std::uint16_t>{7, 8}});
    const TriangleMesh* const prototypes[] = {&prototype};
    const MeshInstance instances[] = {{0, {}, 11}, {0, moved_by({5, 2, 0}, {-2, 1, 1}), 22, 3}};
    const TriangleMesh mesh = must(TriangleMesh::place(prototypes, instances));
    const Hit hit = cast_ray(mesh, {}, {{3.5, 9, 0.5}, {0, -9, 0}}).value();
    const InstanceTriangle found = Surface(mesh).instance_of(hit.triangle).value();
    EXPECT_EQ(std::tuple(found.instance, found.id, found.copy, found.triangle + 2),
              std::tuple(1U, 22U, 3U, hit.triangle));
    EXPECT_EQ(found.matrix, instances[1].matrix);
    EXPECT_EQ(mesh.material(hit.triangle), 7 + found.triangle);
    EXPECT_EQ(plane_of(mesh.triangle(hit.triangle)).normal.y, 1) << "a mirror keeps the front up";
    EXPECT_FALSE(Surface(mesh).instance_of(4));
    EXPECT_FALSE(Surface(prototype).instance_of(0));
}

TEST(InstanceDeterminism, SeamsHaveTheFlagsOfThePlainMesh) {
    Triangles slab, block, roof;
    for (const float x : {0.0F, 1.0F}) add_floor(slab, x - 1, x, -1, 1);
    scenes::add_box(block, {{-1, -2, -1}, {1, 0, 1}});
    add_quad(roof, {-1, 0, -1}, {-1, 0, 1}, {1, 0.5F, 1}, {1, 0.5F, -1});
    const TriangleMesh meshes[] = {mesh_of(slab), mesh_of(block),
                                   mesh_of(roof, {.two_sided = std::vector<std::uint8_t>(2, 1)})};
    const TriangleMesh* const prototypes[] = {meshes, meshes + 1, meshes + 2};
    Random random(3);
    std::vector<MeshInstance> instances;
    for (int z = 0; z < 8; ++z)
        for (int x = 0; x < 8; ++x) {
            const DVec3 mirror = {random.below(2) == 0 ? 1.0 : -1.0, 1, 1};
            const DQuat turn = random.below(2) == 0 ? DQuat{} : DQuat{0, 0.7071067811865476, 0, 0.7071067811865476};
            // Every other row is set off, so that it meets its neighbours in T-junctions.
            const DVec3 place = {2000.0 + 2 * x + (z % 4 == 3 ? 0.5 : 0), 0, 2.0 * z};
            instances.push_back({random.below(3), moved_by(place, mirror, turn)});
        }
    ThreadPool pool = must(ThreadPool::create(3));
    const TriangleMesh mesh = must(TriangleMesh::place(prototypes, instances, {.tasks = &pool}));
    const TriangleMesh plain = flattened(mesh, true);
    const TriangleMesh apart = must(TriangleMesh::place(prototypes, instances, {.classify_seams = false}));
    const std::span<const MeshInstance> all(instances);
    const TriangleMesh piece = must(TriangleMesh::place(prototypes, all.first(20), {.neighbors = all.subspan(20)}));
    int mended = 0;
    for (std::uint32_t i = 0; i < mesh.triangle_count(); ++i) {
        const auto flags = [i](const TriangleMesh& of) {
            return std::pair(int{of.triangle(i).convex_edges}, int{of.triangle(i).back_convex_edges});
        };
        EXPECT_EQ(flags(mesh), flags(plain)) << i;
        EXPECT_TRUE(i >= piece.triangle_count() || flags(piece) == flags(plain)) << i;
        mended += flags(apart) != flags(mesh) ? 1 : 0;
    }
    EXPECT_GT(mended, 100);
    EXPECT_EQ(piece.instance_count(), 20U);
    EXPECT_TRUE(std::ranges::equal(mesh.bytes(), must(TriangleMesh::place(prototypes, instances)).bytes()));
}

TEST(InstanceDeterminism, TheBytesArePinnedAndOpenWithTheirSharedPrototypes) {
    const Scatter scatter(4);
    const std::uint32_t numbers[] = {9, InstanceOptions::not_shared};
    const TriangleMesh whole = must(TriangleMesh::place(scatter.prototypes, scatter.instances));
    const TriangleMesh mesh =
        must(TriangleMesh::place(scatter.prototypes, scatter.instances, {.shared_numbers = numbers}));
    EXPECT_EQ(Xxh64::of(whole.bytes()), 0x1C9D8A43F56050A5U);
    EXPECT_LT(mesh.bytes().size() + scatter.meshes[0].bytes().size(), whole.bytes().size() + 64);
    EXPECT_TRUE(fails(TriangleMesh::open(mesh.bytes()), ErrorCode::malformed, "shared prototype 9"));
    const auto open_with = [&](const TriangleMesh& shared) {
        return TriangleMesh::open(mesh.bytes(), nullptr, [&](std::uint32_t) { return &shared; });
    };
    const TriangleMesh opened = must(open_with(scatter.meshes[0]));
    EXPECT_EQ(collide_detail::identify(opened).present, collide_detail::identify(whole).present);
    EXPECT_TRUE(fails(open_with(scatter.meshes[1]), ErrorCode::malformed, "not the next"));
    EXPECT_TRUE(fails(open_with(whole), ErrorCode::malformed, "has instances"));

    std::vector<MeshInstance> nudged = scatter.instances;
    nudged[7].matrix.m[13] += 0.001;
    const TriangleMesh other = must(TriangleMesh::place(scatter.prototypes, nudged));
    EXPECT_NE(collide_detail::identify(other).present, collide_detail::identify(whole).present);
}

TEST(InstanceDeterminism, WhatCannotBePlacedIsRefusedByName) {
    const Scatter scatter(5);
    const auto place = [&](const MeshInstance& instance) {
        return TriangleMesh::place(scatter.prototypes, {&instance, 1});
    };
    EXPECT_TRUE(fails(TriangleMesh::place(scatter.prototypes, {}), ErrorCode::invalid_argument, "at least one"));
    EXPECT_TRUE(fails(place({2}), ErrorCode::invalid_argument, "the prototype 2"));
    EXPECT_TRUE(fails(place({0, moved_by({2e12, 0, 0})}), ErrorCode::invalid_argument, "1e12"));
    for (const double scale : {0.0, 1e-8, 1e40, __builtin_nan("")})
        EXPECT_TRUE(fails(place({0, moved_by({}, {1, scale, 1})}), ErrorCode::invalid_argument, "matrix")) << scale;
    const TriangleMesh placed = must(place({}));
    const TriangleMesh* const nested = &placed;
    EXPECT_TRUE(fails(TriangleMesh::place({&nested, 1}, scatter.instances), ErrorCode::invalid_argument, "of its own"));

    const std::span<const MeshInstance> few = std::span(scatter.instances).first(6);
    for (std::size_t failing = 0;; ++failing) {
        CountingAllocator allocator;
        allocator.fail_from = failing;
        const Result<TriangleMesh> mesh = TriangleMesh::place(scatter.prototypes, few, {.allocator = &allocator});
        if (mesh) break;
        EXPECT_TRUE(fails(mesh, ErrorCode::out_of_memory, "out of memory")) << failing;
        EXPECT_EQ(allocator.live_bytes, 0U);
    }
}

TEST(InstanceDeterminism, AnyCutOrChangedWordIsRefusedOrSafe) {
    using collide_detail::InstancedHeader;
    Triangles tile;
    add_floor(tile, 0, 1, 0, 1);
    const TriangleMesh prototype = mesh_of(tile);
    const TriangleMesh* const prototypes[] = {&prototype};
    const MeshInstance instances[] = {{}, {0, moved_by({1, 0, 0})}, {0, moved_by({3, 0, 0}, {-1, 1, 1})}};
    const TriangleMesh sound = must(TriangleMesh::place(prototypes, instances));
    std::vector<std::uint32_t> words(sound.bytes().size() / 4);
    std::memcpy(words.data(), sound.bytes().data(), sound.bytes().size());
    for (std::size_t size = 0; size < words.size(); ++size)
        EXPECT_FALSE(TriangleMesh::open(
            std::as_bytes(std::span<const std::uint32_t>(std::vector(words.data(), words.data() + size)))));

    const ConvexShape ball = must(ConvexShape::sphere(0.5));
    InstancedHeader header = {};
    std::memcpy(&header, words.data(), sizeof header);
    int opened = 0;
    for (std::size_t at = 2; at < lists_end(header) / 4; ++at)
        for (const std::uint32_t word : {0U, words[at] + 1, words[at] - 1, 0x7FC00000U, 0x4E000000U, 0xFFFFFFFFU}) {
            std::vector<std::uint32_t> changed = words;
            changed[at] = word;
            const Bytes bytes = std::as_bytes(std::span(changed));
            EXPECT_EQ(TriangleMesh::open(bytes).ok(), word == words[at]) << at;
            InstancedHeader stated = {};
            std::memcpy(&stated, changed.data(), sizeof stated);
            if (lists_end(stated) <= bytes.size()) changed[1] = collide_detail::InstancedMesh::checksum(bytes);
            const Result<TriangleMesh> mesh = TriangleMesh::open(bytes);
            if (!mesh) continue;
            ++opened;
            for (std::uint32_t i = 0; i < mesh->triangle_count(); ++i)
                EXPECT_TRUE(is_finite(mesh->triangle(i).corners[1]));
            for (const auto& hit : {cast_ray(*mesh, {}, {{0, 1, 0.5}, {3, -2, 0}}),
                                    cast_shape(ball, {{0, 1, 0.5}}, {3, -1, 0}, *mesh, {})})
                EXPECT_TRUE(!hit || hit->triangle < mesh->triangle_count());
        }
    EXPECT_GT(opened, 50);
}

} // namespace
} // namespace drft::test
