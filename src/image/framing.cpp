// What can be told from the chunks of a PNG or WebP file and the segments of a JPEG, without decoding any texels.

#include "image/files.hpp"

#include <algorithm>
#include <string_view>

namespace drft::image {
namespace {

using namespace std::string_view_literals;

/// A chunk's length, name and checksum.
constexpr std::size_t png_frame_bytes = 12;

std::string_view characters_of(Bytes file) {
    return {reinterpret_cast<const char*>(file.data()), file.size()};
}

/// 0 past the end.
std::size_t number_at(std::string_view text, std::size_t at, std::size_t width, bool big_endian) {
    std::size_t number = 0;
    for (std::size_t i = 0; i < width && at + width <= text.size(); ++i)
        number = number << 8 | static_cast<unsigned char>(text[at + (big_endian ? i : width - 1 - i)]);
    return number;
}

/// The contents of the first chunk of that name, if it and all before it are whole.
std::optional<std::string_view> find_png_chunk(std::string_view file, std::string_view name) {
    for (std::size_t at = 8, size = 0; at + png_frame_bytes <= file.size(); at += png_frame_bytes + size) {
        size = number_at(file, at, 4, true);
        if (file.substr(at + 4, 4) == name && size <= file.size() - at - png_frame_bytes)
            return file.substr(at + 8, size);
    }
    return std::nullopt;
}

/// Empty if there is none.
std::string_view find_exif(Bytes bytes) {
    constexpr std::string_view label = "Exif\0\0"sv;
    const std::string_view file = characters_of(bytes);
    const std::optional<FileKind> kind = identify(bytes);
    std::string_view exif = kind == FileKind::png ? find_png_chunk(file, "eXIf").value_or("") : "";
    for (std::size_t at = 12; kind == FileKind::webp && exif.empty() && at + 8 <= file.size();) {
        const std::size_t size = number_at(file, at + 4, 4, false);
        if (file.substr(at, 4) == "EXIF") exif = file.substr(at + 8, size);
        at += 8 + size + size % 2;
    }
    // A JPEG's segments, up to the start of its scan. Any number of 0xFF bytes may come before a marker.
    for (std::size_t at = 2; kind == FileKind::jpeg && exif.empty() && at + 4 <= file.size() && file[at] == '\xFF' &&
                             file[at + 1] != '\xDA';) {
        const std::size_t size = std::max<std::size_t>(number_at(file, at + 2, 2, true), 2);
        if (file[at + 1] == '\xE1' && file.substr(at + 4).starts_with(label)) exif = file.substr(at + 4, size - 2);
        at += file[at + 1] == '\xFF' ? 1 : 2 + size;
    }
    return exif.starts_with(label) ? exif.substr(label.size()) : exif;
}

/// The byte that holds the orientation, if that is other than upright. Exif is a TIFF directory of 12-byte entries.
const char* find_orientation(std::string_view exif) {
    constexpr std::size_t orientation_tag = 0x112;
    const bool big_endian = exif.starts_with("MM");
    const std::size_t directory = number_at(exif, 4, 4, big_endian), count = number_at(exif, directory, 2, big_endian);
    for (std::size_t i = 0, at = directory + 2; i < count && at + 12 <= exif.size(); ++i, at += 12)
        if (number_at(exif, at, 2, big_endian) == orientation_tag && number_at(exif, at + 8, 2, big_endian) > 1)
            return &exif[at + (big_endian ? 9 : 8)];
    return nullptr;
}

} // namespace

bool reaches_its_end(Bytes file) {
    const std::string_view text = characters_of(file);
    const std::optional<FileKind> kind = identify(file);
    if (kind == FileKind::png) return find_png_chunk(text, "IEND").has_value();
    if (kind == FileKind::webp) return 8 + number_at(text, 4, 4, false) <= text.size();
    // Exporters pad with zeros or blanks.
    return text.substr(0, text.find_last_not_of("\0 "sv) + 1).ends_with("\xFF\xD9");
}

bool is_turned(Bytes file) {
    return find_orientation(find_exif(file)) != nullptr;
}

Result<Array<std::byte>> without_orientation(Bytes file, Allocator* allocator) {
    Array<std::byte> copy(allocator);
    if (!copy.append(file)) return out_of_memory("an image");
    const std::string_view text = characters_of(file);
    const char* const orientation = find_orientation(find_exif(file));
    if (orientation == nullptr) return copy;
    if (identify(file) != FileKind::png) {
        copy[static_cast<std::size_t>(orientation - text.data())] = std::byte{1};
        return copy;
    }
    // A PNG's chunk has a checksum, so it goes whole.
    const std::string_view chunk = find_png_chunk(text, "eXIf").value_or("");
    const std::size_t size = chunk.size() + png_frame_bytes;
    std::shift_left(copy.begin() + (chunk.data() - text.data()) - 8, copy.end(), static_cast<std::ptrdiff_t>(size));
    copy.truncate(copy.size() - size);
    return copy;
}

} // namespace drft::image
