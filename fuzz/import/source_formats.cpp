// Every reader of our own but glTF's. A part that lives inside an archive is packed into one, so that the checksums
// hold.

#include "import/internal/reader.hpp"
#include "measure.hpp"
#include "packing.hpp"

namespace {

void read(const char* name, const std::string& contents) {
    // No other program is started.
    const drft::ImportOptions options = {
        .allow_blender = false, .assimp_helper = "/", .limits = {.max_decoded_bytes = 16 << 20}};
    const auto scene = drft::import_scene(
        name, drft::import_detail::share(std::vector<char>(contents.begin(), contents.end())), options);
    if (scene) drft::test::measure(*scene);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace drft::test;
    const std::string input(reinterpret_cast<const char*>(data), size);
    if (input.starts_with("<?xml")) read("a.3mf", package_of(input));
    if (input.starts_with("newmtl"))
        read("a.zip", zip_of({{"a.obj", "mtllib a.mtl\nusemtl red brick\nv 0 0 0\nf 1 1 1\nusemtl glass\nf 1 1 1"},
                              {"a.mtl", input}}));
    if (input.starts_with("<materialx"))
        read("a.usdz", zip_of({{"a.usda", "#usda 1.0\ndef Cube \"c\" (references = @a.mtlx@</MaterialX/Materials>) { "
                                          "rel material:binding = </c/M> }"},
                               {"a.mtlx", input}}));
    if (input.starts_with("NGSP")) read("a.spz", gzip_of(input));
    if (input.starts_with('{')) read("a.sog", zip_of({{"meta.json", input}}));
    if (size % 32 == 0) read("a.splat", input);
    read(size % 2 == 0 ? "a.obj" : "a.stl", input);
    return 0;
}
