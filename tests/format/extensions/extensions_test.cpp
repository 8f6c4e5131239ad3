// The values here are those of the frozen files in tests/fixtures, which every release must read alike.

#include "format/internal/extension_table.hpp"
#include "support/counting_allocator.hpp"
#include "tests/format/exercise.hpp"
#include "tests/format/samples.hpp"

#include <algorithm>
#include <cstring>
#include <set>

namespace drft::test {
namespace {

using namespace format_detail;

constexpr const char* scene_fixture = "xANM-xMOR-xPLC-1.drft";
constexpr const char* world_fixture = "world-1.drft";
constexpr const char* level_fixture = "xBOD-xSHP-xWAY-1.drft";
constexpr const char* material_fixture = "xKTX-xLND-xMAT-xVTX-1.drft";

template <class T>
std::vector<T> list_of(std::span<const T> values) {
    return {values.begin(), values.end()};
}

struct Fixture {
    explicit Fixture(const std::string& name)
        : bytes(read_file(source_path("tests/fixtures/" + name))), file(must(LazyFile::open(bytes_of(bytes)))) {}

    Bytes payload(FourCc code) const { return file.find(code).value(); }
    template <class Record>
    std::span<const Record> records() {
        return must(read_records<Record>(payload(Record::code), arena));
    }

    std::string bytes;
    LazyFile file;
    Arena arena{nullptr};
};

TEST(Fixtures, HoldThisVersionOfEveryExtensionChunk) {
    std::set<std::string> frozen;
    for (const std::string& name : list_folder(source_path("tests/fixtures"))) {
        if (!name.ends_with(".drft")) continue;
        Fixture fixture(name);
        must(find_faults(must(AssetFile::open(fixture.file.bytes())),
                         [](const char* fault) { ADD_FAILURE() << fault; }));
        for (const ChunkEntry& entry : fixture.file.table().entries()) {
            if (entry.code.letters[0] != 'x') continue;
            const Bytes payload = fixture.file.payload(entry);
            EXPECT_TRUE(is_known_extension(entry.code)) << entry.code.text();
            frozen.emplace(std::string(entry.code.text()) + std::to_string(Input(payload).read()));
            if (empty_extension(entry.code).index() == 0) continue;
            const auto contents = must(read_extension(entry.code, payload, fixture.file.table(), fixture.arena));
            EXPECT_TRUE(std::ranges::equal(must(encode_extension(contents, nullptr)), payload)) << entry.code.text();
        }
    }
    for (const FourCc code : extension_codes)
        EXPECT_TRUE(frozen.contains(std::string(code.text()) + "1")) << code.text() << " has no fixture";
    EXPECT_TRUE(frozen.contains("xCOL3") && frozen.contains("xCOL4") && frozen.contains("xMOR2"));
}

TEST(Fixtures, TheOriginCameraAndPlacementsReadAsTheyWereWritten) {
    Fixture fixture(scene_fixture);
    ASSERT_EQ(fixture.records<OriginRecord>().size(), 1U);
    EXPECT_EQ(fixture.records<OriginRecord>()[0].origin, (DVec3{1e6, 0, 0}));

    const CameraRecord camera = list_of(fixture.records<CameraRecord>()).at(0);
    EXPECT_EQ(std::tuple(camera.name, camera.node, camera.projection, camera.vertical_fov, camera.aspect),
              std::tuple("eye", 8U, Projection::perspective, 1.0F, 0.0F));
    EXPECT_EQ(std::tuple(camera.half_size, camera.near_plane, camera.far_plane), std::tuple(Vec2{}, 0.5F, 0.0F));

    const PlacementRecord placement = list_of(fixture.records<PlacementRecord>()).at(0);
    EXPECT_EQ(placement.mesh, 4U);
    EXPECT_EQ(list_of(placement.nodes), (std::vector<std::uint32_t>{6, 7}));
    EXPECT_EQ(std::as_bytes(placement.nodes).data(), fixture.payload("xPLC").data() + 16) << "it was copied";
}

TEST(Fixtures, TheRigMorphsAndClipReadAsTheyWereWritten) {
    Fixture fixture(scene_fixture);
    const RigRecord rig = list_of(fixture.records<RigRecord>()).at(0);
    ASSERT_EQ(std::pair(rig.joints.size(), rig.meshes.size()), std::pair(std::size_t{3}, std::size_t{2}));
    EXPECT_EQ(std::tuple(rig.joints[0].node, rig.joints[1].node, rig.joints[2].node), std::tuple(2, 3, -1));
    EXPECT_EQ(std::pair(rig.joints[0].translation, rig.joints[0].scale), std::pair(Vec3{1, 4, 3}, Vec3{2, 2, 2}));
    EXPECT_EQ(rig.joints[0].rotation, (Quat{0, 0.6F, 0, 0.8F}));
    EXPECT_EQ(std::pair(rig.meshes[1].mesh, rig.meshes[1].node), std::pair(1U, 4U));

    const MorphRecord morph = list_of(fixture.records<MorphRecord>()).at(1);
    ASSERT_EQ(morph.targets.size(), 9U);
    EXPECT_EQ(std::tuple(morph.mesh, morph.node, morph.targets[0].applied_weight, morph.targets[0].name,
                         morph.targets[8].name),
              std::tuple(3U, 5U, 0.5F, "a", "i"));
    EXPECT_EQ(list_of(fixture.records<MorphRecord>()[0].further_deltas), std::vector(4, Vec3{0, 0, 18}));

    const ClipRecord clip = list_of(fixture.records<ClipRecord>()).at(0);
    EXPECT_EQ(std::tuple(clip.name, clip.duration, clip.joint_clip), std::tuple("act", 1.0F, 0));
    const NodeTrack track = list_of(clip.tracks).at(0);
    EXPECT_EQ(std::tuple(track.node, track.property, track.interpolation, track.width()),
              std::tuple(5U, NodeProperty::morph_weights, Interpolation::step, std::size_t{9}));
    EXPECT_EQ(list_of(track.times), std::vector{1.0F});
    EXPECT_EQ(list_of(track.values), (std::vector<float>{0.5F, 0, 0, 0, 0, 0, 0, 0, 1}));
}

TEST(Fixtures, TheSecondListOfHashesCoversARegionsTriangles) {
    Fixture fixture("xSUM-1-regions.drft");
    const ChunkEntry region = *fixture.file.table().find("REGN");
    EXPECT_EQ(fixture.payload("xSUM").size(),
              Checksums::payload_bytes(fixture.file.table().entries().size(), fixture.file.table().count("REGN")));
    ASSERT_FALSE(must(fixture.file.read(region)).get<Region>()->collision_indices.empty());
    fixture.bytes[region.offset + region.size - 4] ^= 1;
    EXPECT_TRUE(fails(fixture.file.read(region), ErrorCode::malformed, "it is damaged"));
}

TEST(Fixtures, TheWorldsChunksReadAsTheyWereWritten) {
    const Fixture fixture(world_fixture);
    const ChunkTable& table = fixture.file.table();
    const Checksums checksums =
        must(Checksums::read(fixture.payload("xSUM"), fixture.file.bytes().first(32 + 16 * 102)));
    EXPECT_EQ(Input(checksums.identity().subspan(8)).read<std::uint64_t>(), 0x8304128CA7BCC795U);
    EXPECT_TRUE(checksums.verify(0, fixture.payload("HEAD")));
    EXPECT_FALSE(checksums.verify(2, fixture.payload("HEAD")));

    const Directory directory = must(read_directory(fixture.payload("xDIR"), table));
    const Directory::Entry region = list_of(directory.regions).at(1);
    EXPECT_EQ(std::tuple(directory.loose_meshes, directory.far_bytes, directory.levels[1].meshes.first,
                         directory.mesh_bytes[1], directory.texture_bytes[0], directory.materials[0]),
              std::tuple(1U, 40956U, 3U, 2696U, 48U, 2U));
    EXPECT_EQ(region.drawn, (Aabb{{16, -0.24134439F, 0}, {32, 0.5871934F, 16}}));
    EXPECT_EQ(std::tuple(region.collision, region.navigation, region.head_bytes, region.far_error, region.levels.first),
              std::tuple(1U, 1U, 64U, 1.0F, 2U));

    const FarView far_view = must(read_far_view(fixture.payload("xFAR"), 16));
    EXPECT_EQ(std::pair(far_view.regions[3].first, far_view.regions[3].count), std::pair(159U, 1508U));
    const MeshSize far_mesh = must(QuantisedMesh::open(far_view.payload_of(0))).size();
    EXPECT_EQ(std::pair(far_mesh.vertex_count, far_mesh.index_count), std::pair(8U, 30U));

    const NavigationPatch patch = must(read_navigation_patch(fixture.payload("xNAV")));
    EXPECT_EQ(std::tuple(patch.agent.radius, patch.agent.height, patch.polygons[0].corners.count, patch.triangles[1].x),
              std::tuple(0.35F, 1.9F, 4U, 3U));
    EXPECT_EQ(patch.corners[1].position, (Vec3{14.933333F, 0.6F, 0.46666667F}));
    EXPECT_EQ(patch.corners[2].across, (NavigationPatch::Link{4, 0}));

    EXPECT_EQ(must(read_moving_lights(fixture.payload("xLIT"))).count, 1U);
}

TEST(Extensions, TheFrozenBodiesAndMarksReadAlike) {
    Fixture fixture(level_fixture);
    const PhysicsRecord physics = list_of(fixture.records<PhysicsRecord>()).at(0);
    ASSERT_EQ(physics.bodies.size(), 3U);
    EXPECT_EQ(physics.bodies[0].motion, BodyMotion::animated);
    EXPECT_EQ(physics.bodies[1].mass, 10);
    EXPECT_EQ(physics.bodies[1].colliders[0].layer, 2U);
    EXPECT_EQ(physics.bodies[2].colliders[1].trigger, 7U);
    EXPECT_EQ(physics.systems[0].name, "props");
    EXPECT_EQ(physics.materials[0].friction_rule, Combine::average);
    EXPECT_EQ(physics.joints[0].b.position, (Vec3{-1, 0, 0}));
    EXPECT_EQ(physics.joints[0].limits[1].axes, 24U);
    EXPECT_EQ(physics.joints[0].drives[0].damping, 3);
    const std::vector<ShapeRecord> shapes = list_of(fixture.records<ShapeRecord>());
    EXPECT_EQ(shapes.at(1).hulls[0].points.size(), 8U);
    EXPECT_EQ(shapes.at(3).substances[0].name, "steel");

    const NavigationMarks marks = list_of(fixture.records<NavigationMarks>()).at(0);
    EXPECT_EQ(marks.areas[0].cost, 8);
    EXPECT_EQ(marks.links[0].to, (Vec3{10.5F, 0, 14}));
    EXPECT_EQ(marks.blockers[0].half_extents, (Vec3{0.1F, 1, 8}));
    EXPECT_EQ(std::ranges::max(must(read_navigation_patch(fixture.payload("xNAV"))).areas), 1U);

    const std::span<const PhysicsRecord> records = {&physics, 1};
    EXPECT_TRUE(fails(check_physics(records, 7, 4), ErrorCode::malformed, "bodies[2].colliders[1].node"));
    EXPECT_TRUE(fails(check_physics(records, 12, 3), ErrorCode::malformed, "there is no shape 3"));
}

TEST(Fixtures, SparseMorphsLeaveOutTheirZeros) {
    Fixture fixture("xCOL-3-xMOR-2-xPRO-1.drft");
    const MorphRecord morph = list_of(fixture.records<MorphRecord>()).at(0);
    EXPECT_EQ(list_of(morph.further_deltas), (std::vector{Vec3{0, 9, 0}, Vec3{0, 10, 0}}));
    EXPECT_TRUE(morph.has_further_deltas(8));
    for (const std::uint64_t count : {0U, 2U, 33U}) EXPECT_FALSE(morph.has_further_deltas(count)) << count;
    const Bytes payload = fixture.payload(MorphRecord::code);
    for (std::size_t size = 0; size < payload.size(); size += 4)
        EXPECT_FALSE(read_records<MorphRecord>(list_of(payload.first(size)), fixture.arena)) << size;
}

TEST(Extensions, EveryShorterPayloadIsMalformedAndALaterVersionIsUnsupported) {
    for (const char* name : {scene_fixture, world_fixture, level_fixture, material_fixture}) {
        Fixture fixture(name);
        for (const FourCc code : extension_codes) {
            // The level's xNAV is whole without its list of areas.
            if (name == level_fixture && code == NavigationPatch::code) continue;
            if (!fixture.file.find(code) || empty_extension(code).index() == 0) continue;
            const auto read = [&](Bytes payload) {
                return read_extension(code, payload, fixture.file.table(), fixture.arena);
            };
            std::vector<std::byte> payload = list_of(fixture.payload(code));
            for (std::size_t size = 0; size < payload.size(); size += 4)
                ASSERT_TRUE(fails(read(list_of(Bytes(payload).first(size))), ErrorCode::malformed, "end inside"))
                    << code.text() << ' ' << size;
            payload[0] = std::byte{9};
            EXPECT_TRUE(fails(read(payload), ErrorCode::unsupported, "version 9")) << code.text();
        }
    }
}

TEST(Extensions, AnyWordMayBeWrongWithoutHarm) {
    for (const char* name : {scene_fixture, world_fixture}) {
        const Fixture fixture(name);
        std::size_t tried = 0, noticed = 0;
        for (const FourCc code : extension_codes) {
            const ChunkEntry* entry = fixture.file.table().find(code);
            if (entry == nullptr || code == collision_mesh_code) continue;
            for (std::size_t at = 4; at < std::min(entry->size, 320U); at += 4, ++tried) {
                std::string bytes = fixture.bytes;
                const std::uint32_t word = at % 8 == 0 ? 0xFFFFFFFE : 0x7FC00000;
                std::memcpy(&bytes[entry->offset + at], &word, 4);
                bool faulty = false;
                must(find_faults(must(AssetFile::open(bytes_of(bytes), {.checksums = false}, {.meshes = false})),
                                 [&](const char*) { faulty = true; }));
                noticed += faulty ? 1 : 0;
            }
        }
        // All but the letters of names and the halves of doubles; and with xSUM, all.
        EXPECT_GE(noticed, name == world_fixture ? tried : tried * 4 / 5);
        EXPECT_TRUE(exercise_file(bytes_of(fixture.bytes)));
    }
}

TEST(Extensions, ASearchThatRunsOutOfMemorySaysSo) {
    for (const char* name : {scene_fixture, world_fixture}) {
        const Fixture fixture(name);
        const AssetFile file = must(AssetFile::open(fixture.file.bytes()));
        const auto search = [&](Allocator& allocator) {
            return find_faults(file, [](const char* fault) { ADD_FAILURE() << fault; }, {.allocator = &allocator});
        };
        CountingAllocator counted;
        must(search(counted));
        ASSERT_GT(counted.allocations, 0U);
        for (std::size_t failing = 0; failing < counted.allocations; ++failing) {
            CountingAllocator allocator;
            allocator.fail_from = failing;
            EXPECT_TRUE(fails(search(allocator), ErrorCode::out_of_memory, "out of memory")) << failing;
            EXPECT_EQ(allocator.live_bytes, 0U);
        }
    }
}

} // namespace
} // namespace drft::test
