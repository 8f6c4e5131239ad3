// The FBX reader, in whichever form the input starts with.

#include "import/internal/reader.hpp"
#include "measure.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    // No other program is started, if the input turns into another format.
    const drft::ImportOptions options = {
        .allow_blender = false, .assimp_helper = "/", .limits = {.max_decoded_bytes = 16 << 20}};
    const auto scene =
        drft::import_scene("a.fbx", drft::import_detail::share(std::vector<std::uint8_t>(data, data + size)), options);
    if (scene) drft::test::measure(*scene);
    return 0;
}
