#include <drft/bake/bake.hpp>
#include <drft/format/reader.hpp>
#include <drft/import/import.hpp>

#include <cstdlib>

// Whatever the glTF reader accepts must bake or be refused, and whatever bakes must open.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace drft;
    const Limits limits = {.max_decoded_bytes = 8 << 20};
    Result<Scene> scene = import_scene("model.gltf", {std::as_bytes(std::span(data, size))}, {.limits = limits});
    if (!scene) return 0;
    MemorySink sink;
    const BakeOptions options = {.outline_cells = 4,
                                 .simplify_error = size % 2 == 0 ? 0 : 0.01,
                                 .collider = BakeCollider::mesh,
                                 .limits = limits};
    if (bake(std::move(*scene), sink, options) && !AssetFile::open(sink.bytes())) std::abort();
    return 0;
}
