#include "bake/materials/source_image.hpp"

// The DDS, BMP and TGA readers.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace drft::bake_detail;
    const drft::Bytes file = std::as_bytes(std::span(data, size));
    for (const drft::Result<SourceImage>& image : {open_image(file), open_dds(file), open_bmp(file)})
        if (image) (void)decode_image(*image, {.max_decoded_bytes = 1 << 20});
    return 0;
}
