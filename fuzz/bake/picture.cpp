#include "bake/pictures/source.hpp"

// The DDS, BMP and TGA readers.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace drft::bake_detail;
    const drft::Bytes file = std::as_bytes(std::span(data, size));
    for (const drft::Result<SourcePicture>& picture : {open_picture(file), open_dds(file), open_bmp(file)})
        if (picture) (void)decode_picture(*picture, {.max_decoded_bytes = 1 << 20});
    return 0;
}
