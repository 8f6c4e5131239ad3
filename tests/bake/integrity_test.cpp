// Damage to a bake, and a file that changes while it is open.

#include "bake/baked.hpp"
#include "scenes/memory_backend.hpp"
#include "support/folders.hpp"

#include <drft/format/stream_reader.hpp>
#include <drft/import/import.hpp>
#include <drft/load/loader.hpp>
#include <drft/world/file_collision.hpp>
#include <drft/world/streamed_world.hpp>

#include <filesystem>
#include <fstream>

namespace drft::test {
namespace {

std::string baked_hills(const BakeOptions& options, std::uint32_t cells = 3, float lift = 0) {
    MemorySink sink;
    must(bake(scene_of({sheet(cells, [&](float x, float y) { return hills(x, y) + lift; }), cube()}), sink, options));
    return std::string(text_of(sink.bytes()));
}

/// As `drft validate` goes about it.
bool passes_validation(const std::string& bytes) {
    const Result<AssetFile> file = AssetFile::open(bytes_of(bytes), {.checksums = false}, {.meshes = false});
    bool is_sound = file.ok();
    if (file) must(find_faults(*file, [&](const char*) { is_sound = false; }));
    return is_sound;
}

Status stream_through(Bytes bytes) {
    struct Ignorer final : StreamHandler {
        Status on_chunk(Chunk) override { return {}; }
    } handler;
    StreamReader reader = must(StreamReader::create(handler));
    for (std::size_t at = 0; at < bytes.size(); at += 97)
        static_cast<void>(reader.push(bytes.subspan(at, std::min<std::size_t>(97, bytes.size() - at))));
    return reader.end();
}

/// As a client of range requests does.
ChunkTable fetch_table(Bytes file) {
    std::size_t held = ChunkTable::header_bytes;
    for (std::size_t needed = 0; (needed = must(ChunkTable::needed_bytes(file.first(held)))) > held;) held = needed;
    return must(ChunkTable::read(file.first(held)));
}

/// In place, as `cp` does. The time moves on, however coarse the file system's clock is.
void write_over(const std::string& path, const std::string& bytes) {
    const auto before = std::filesystem::last_write_time(path);
    std::ofstream(path, std::ios::binary | std::ios::trunc) << bytes;
    std::filesystem::last_write_time(path, before + std::chrono::seconds(1));
}

const BakeOptions colliding = {.collider = BakeCollider::mesh};
const BakeOptions in_regions = {.collider = BakeCollider::mesh, .region_size = 1};

const BakeOptions for_the_wire = {.collider = BakeCollider::mesh, .region_size = 1, .compress = true};

TEST(Damage, ValidationNoticesAFlippedBitAnywhere) {
    for (const BakeOptions& options : {BakeOptions(), in_regions, for_the_wire}) {
        std::string bytes = baked_hills(options);
        ASSERT_TRUE(passes_validation(bytes));
        for (std::size_t at = 0; at < bytes.size(); ++at) {
            bytes[at] ^= static_cast<char>(1 << at % 7);
            EXPECT_FALSE(passes_validation(bytes)) << "byte " << at;
            bytes[at] ^= static_cast<char>(1 << at % 7);
        }
    }
}

TEST(Damage, EveryReaderRefusesADamagedChunk) {
    const ScratchFolder folder;
    const std::string sound = baked_hills(in_regions), path = folder / "damaged.drft";
    const ChunkTable table = fetch_table(bytes_of(sound));
    ASSERT_TRUE(table.has_checksums());
    must(stream_through(bytes_of(sound)));
    for (const ChunkEntry& entry : table.entries()) {
        if (entry.code == "xSUM") continue;
        SCOPED_TRACE(entry.code.text());
        std::string bytes = sound;
        bytes[entry.offset + entry.size - 1] ^= 1;
        write_file(path, bytes);
        const auto is_refused = [](const auto& result) { return fails(result, ErrorCode::malformed, "it is damaged"); };
        EXPECT_TRUE(is_refused(AssetFile::open(bytes_of(bytes))));
        EXPECT_TRUE(is_refused(AssetFile::open(path.c_str())));
        EXPECT_TRUE(is_refused(must(LazyFile::open(path.c_str())).read(entry)));
        EXPECT_TRUE(is_refused(must(LazyFile::open(bytes_of(bytes))).read_payload(entry)));
        EXPECT_TRUE(is_refused(table.read_chunk(entry, bytes_of(bytes).subspan(entry.offset, entry.size))));
        EXPECT_TRUE(is_refused(stream_through(bytes_of(bytes))));
        // A mapping is checked only on request.
        EXPECT_TRUE(must(LazyFile::open(must(MappedFile::open(path.c_str())))).read_payload(entry));
        EXPECT_TRUE(is_refused(AssetFile::open(must(MappedFile::open(path.c_str())), {.checksums = true})));
    }
}

TEST(ChangingFile, WhatWasReadStaysAndTheRestIsRefused) {
    const ScratchFolder folder;
    const std::string path = folder / "level.drft";
    for (const bool has_hashes : {true, false})
        for (const std::string& other : {std::string(), baked_hills(colliding, 3, 5), baked_hills(colliding, 9)}) {
            std::string first = baked_hills(colliding);
            if (!has_hashes) first.replace(first.find("xSUM"), 4, "xOLD");
            write_file(path, first);
            const AssetFile whole = must(AssetFile::open(path.c_str()));
            const LazyFile read = must(LazyFile::open(path.c_str())), unread = must(LazyFile::open(path.c_str()));
            const FileCollision collision = must(FileCollision::open(read));
            const std::string tree(text_of(collision.meshes()[0].bytes()));
            write_over(path, other);

            EXPECT_EQ(text_of(whole.file().bytes()), first);
            EXPECT_EQ(text_of(collision.meshes()[0].bytes()), tree);
            EXPECT_TRUE(FileCollision::open(read));
            EXPECT_TRUE(fails(FileCollision::open(unread), ErrorCode::io, "replaced while it was in use"));
        }
}

TEST(ChangingFile, OneThatIsRenamedOverStaysTheFileThatWasOpened) {
    const ScratchFolder folder;
    std::string first = baked_hills(colliding);
    first.replace(first.find("xSUM"), 4, "xOLD");
    write_file(folder / "level.drft", first);
    const LazyFile file = must(LazyFile::open((folder / "level.drft").c_str()));
    write_file(folder / "next.drft", baked_hills(colliding, 9));
    std::filesystem::rename(folder / "next.drft", folder / "level.drft");
    EXPECT_EQ(must(FileCollision::open(file)).meshes()[0].triangle_count(), 30U);
}

TEST(ChangingFile, AStreamOrAPagerEndsWithAnError) {
    const ScratchFolder folder;
    const std::string path = folder / "level.drft";
    for (const auto& [first, other] : {std::pair(baked_hills(in_regions), std::string()),
                                       {baked_hills(in_regions), baked_hills(in_regions, 3, 5)},
                                       {baked_hills(for_the_wire), baked_hills(for_the_wire, 3, 5)}}) {
        write_file(path, first);
        FileSource stream(path.c_str()), ranges(path.c_str());
        must(stream.read(100));
        StreamedWorld world = must(StreamedWorld::create(ranges, {.paging = {.retry_seconds = 0}}));
        const Focus far = {{1e6, 0, 0}}, near = {};
        must(world.finish({&far, 1}));
        write_over(path, other);

        EXPECT_TRUE(fails(stream.read(100), ErrorCode::io, "replaced while it was in use"));
        EXPECT_TRUE(fails(world.finish({&near, 1}), ErrorCode::io, "replaced while it was in use"));
    }
}

TEST(ChangingFile, AnImportedSceneOwnsItsImages) {
    const ScratchFolder folder;
    write_file(folder / "quad.obj", "mtllib quad.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n");
    write_file(folder / "quad.mtl", "newmtl a\nmap_Kd a.png\n");
    // A large source goes by way of a temporary copy.
    for (const std::size_t size : {std::size_t{9000}, std::size_t{9} << 20}) {
        const std::string image(size, 'x');
        write_file(folder / "a.png", image);
        const Scene scene = must(import_scene((folder / "quad.obj").c_str()));
        write_over(folder / "a.png", "");
        EXPECT_TRUE(text_of(scene.images.at(0).data.bytes) == image);
    }
}

} // namespace
} // namespace drft::test
