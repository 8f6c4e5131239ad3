#include "bake/materials/source_image.hpp"

#include "base/internal/try.hpp"
#include "format/internal/material_records.hpp"
#include "import/internal/reader.hpp"

namespace drft::bake_detail {

Result<SourceImage> open_image(Bytes file) {
    using namespace std::string_view_literals;
    if (image::identify(file)) {
        DRFT_TRY_ASSIGN(const image::ImageInfo info, image::read_info(file));
        const ImageEncoding kind = info.kind == image::FileKind::png    ? ImageEncoding::png
                                   : info.kind == image::FileKind::jpeg ? ImageEncoding::jpeg
                                                                        : ImageEncoding::webp;
        return SourceImage{kind, info.width, info.height, file};
    }
    const std::string_view start = import_detail::as_text(file);
    if (start.empty()) return Error(ErrorCode::malformed, "the file is empty");
    if (start.starts_with("version https://git-lfs"))
        return Error(ErrorCode::unsupported, "it is a Git LFS pointer, not the picture itself; run `git lfs pull`");
    if (start.starts_with(format_detail::ktx2_signature)) return open_ktx2(file);
    // The first box lists the brands that the file keeps to.
    if (start.size() > 8 && start.substr(4, 4) == "ftyp" && start.substr(8, 56).find("avif") != start.npos)
        return open_avif(file);
    if (start.starts_with("DDS ")) return open_dds(file);
    if (start.starts_with("BM")) return open_bmp(file);
    if (std::optional<SourceImage> tga = open_tga(file)) return *tga;
    constexpr std::pair<std::string_view, const char*> others[] = {{"\xABKTX", "KTX 1"},
                                                                   {"GIF8", "GIF"},
                                                                   {"II*\0"sv, "TIFF"},
                                                                   {"MM\0*"sv, "TIFF"},
                                                                   {"8BPS", "PSD"},
                                                                   {"#?", "Radiance"},
                                                                   {"\x76\x2F\x31\x01", "OpenEXR"}};
    for (const auto& [signature, name] : others)
        if (start.starts_with(signature))
            return Error(ErrorCode::unsupported, "it is %s; save it as PNG, JPEG, WebP or DDS", name);
    return Error(ErrorCode::unsupported, "it is not a PNG, JPEG, WebP, AVIF, KTX2, DDS, BMP or TGA picture");
}

Result<image::Pixels> decode_image(const SourceImage& source, const Limits& limits) {
    if (source.kind == ImageEncoding::raw) return decode_raw(source, limits);
    if (source.kind == ImageEncoding::avif) return decode_avif(source.file, limits);
    if (source.is_ktx2()) return decode_ktx2(source.file, limits);
    if (source.kind != ImageEncoding::blocks) return image::decode(source.file, limits);
    const BlockImage& blocks = source.blocks;
    DRFT_TRY_ASSIGN(image::Pixels pixels, image::decode_blocks(static_cast<std::uint32_t>(blocks.format), blocks.width,
                                                               blocks.height, blocks.levels[0], limits));
    if (blocks.format == BlockFormat::bc4)
        for (std::size_t i = 0; i < pixels.rgba.size(); i += 4)
            pixels.rgba[i + 1] = pixels.rgba[i + 2] = pixels.rgba[i];
    return pixels;
}

} // namespace drft::bake_detail
