// A compressed file, given the checksums of its mutated bytes, through the readers and on to its derived trees.

#include <drft/collide/surface_queries.hpp>
#include <drft/world/file_collision.hpp>

#include "tests/format/exercise.hpp"
#include "tests/format/reseal.hpp"

#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace drft;
    const Bytes given = std::as_bytes(std::span(data, size));
    std::vector<std::byte> bytes(given.begin(), given.end());
    test::reseal(bytes);
    const Result<LazyFile> file = LazyFile::open(bytes, {.limits = {.max_decoded_bytes = 1 << 20}});
    if (!file || !file->table().is_compressed()) return 0;
    test::exercise_file(bytes);
    test::exercise_stream(bytes, size);
    if (const Result<FileCollision> collision = FileCollision::open(*file))
        for (const TriangleMesh& mesh : collision->meshes())
            static_cast<void>(cast_ray(mesh, {}, {.origin = {1, 9, 2}, .delta = {30, -12, 3}}));
    return 0;
}
