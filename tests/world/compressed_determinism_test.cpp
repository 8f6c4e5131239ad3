#include <drft/world/file_collision.hpp>

#include "base/internal/xxh64.hpp"
#include "support/check.hpp"
#include "support/folders.hpp"

namespace drft::test {
namespace {

TEST(CompressedDeterminism, PayloadsAndDerivedTreesHaveThePinnedBytes) {
    const std::string bytes = read_file(source_path("tests/fixtures/xZIP-1.drft"));
    const LazyFile file = must(LazyFile::open(bytes_of(bytes)));
    // Every release must decode these.
    Xxh64 payloads;
    for (const ChunkEntry& entry : file.table().entries()) payloads.add(must(file.read_payload(entry)));
    EXPECT_EQ(payloads.value(), 1530729222409034240U);

    // These may change with a release, but never with the machine.
    const FileCollision collision = must(FileCollision::open(file));
    Xxh64 trees;
    for (const TriangleMesh& mesh : collision.meshes()) {
        trees.add(mesh.bytes());
        for (const TriangleMesh& prototype : mesh.prototypes()) trees.add(prototype.bytes());
    }
    EXPECT_EQ(trees.value(), 3115770874292309701U);
}

} // namespace
} // namespace drft::test
