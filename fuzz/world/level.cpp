// The input overwrites words of a level's bodies, shapes, clips and navigation. Whatever then opens can be played,
// searched and exported.

#include <drft/bake/export.hpp>
#include <drft/world/file_bodies.hpp>
#include <drft/world/navigation.hpp>

#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace {

using namespace drft;

void play(const LazyFile& file) {
    Result<PhysicsWorld> world = PhysicsWorld::create();
    Result<FileBodies> bodies = FileBodies::create(file, *world);
    if (!bodies) return;
    Array<Mat4> matrices;
    for (int tick = 0; tick < 3; ++tick) {
        const PlayingClip playing[] = {{.seconds = tick / 60.0, .loops = true}};
        static_cast<void>(bodies->drive(*world, 1.0 / 60, playing));
        static_cast<void>(world->step(1.0 / 60));
        static_cast<void>(bodies->pose_nodes(*world, matrices, playing));
    }
    if (const auto hit = world->cast_ray({{4, 9, 4}, {0, -10, 0}}))
        if (bodies->node_of(*hit).value() >= bodies->nodes().size()) std::abort();
}

void search(const LazyFile& file) {
    Result<Navigation> navigation = Navigation::open(file);
    if (!navigation) return;
    static_cast<void>(navigation->add_blocker({{{9, 1, 12}, axis_angle({0, 1, 0}, 1)}, {2, 1, 0.5F}}));
    Array<DVec3> corners;
    Array<PathLink> links;
    static_cast<void>(navigation->find_path({14, 0, 2}, {2, 0, 2}, corners, {.links = &links}));
    static_cast<void>(navigation->cast_ray({2, 0, 2}, {14, 0, 13}));
    navigation->visit_polygons([](std::span<const Vec3>) {});
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const Result<LazyFile> level = LazyFile::open(DRFT_LEVEL);
    constexpr FourCc codes[] = {"xBOD", "xBOD", "xBOD", "xSHP", "xWAY", "xNAV", "xANM", "NODE"};
    constexpr float numbers[] = {0, -1, 0.5F, 4, 1e-20F, 1e8F, 1e30F, INFINITY};
    std::vector<std::byte> bytes(level->bytes().begin(), level->bytes().end());
    for (; size >= 4; size -= 4, data += 4) {
        const ChunkEntry& entry = *level->table().find(codes[data[0] % std::size(codes)]);
        const std::size_t word = (data[1] + 256U * data[2]) % (entry.size / 4);
        const std::uint32_t value =
            data[3] < 128 ? std::bit_cast<std::uint32_t>(numbers[data[3] % std::size(numbers)]) : data[3] % 16U - 2;
        std::memcpy(&bytes[entry.offset + 4 * word], &value, 4);
    }
    const Result<AssetFile> file = AssetFile::open(bytes, {.checksums = false});
    if (!file) return 0;
    play(file->file());
    search(file->file());
    MemorySink sink;
    static_cast<void>(export_glb(file->asset(), sink));
    return 0;
}
