#include <drft/bake/export.hpp>
#include <drft/format/reader.hpp>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace drft;
    const Limits limits = {.max_decoded_bytes = 8 << 20};
    const Result<AssetFile> file =
        AssetFile::open(std::as_bytes(std::span(data, size)), {.limits = limits, .checksums = false});
    MemorySink sink;
    if (file) (void)export_glb(file->asset(), sink, {limits});
    return 0;
}
