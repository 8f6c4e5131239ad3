#include "import/formats.hpp"

#include "import/gltf/gltf.hpp"
#include "import/internal/bytes.hpp"
#include "import/io/bundle.hpp"
#include "import/io/gzip.hpp"
#include "import/io/text.hpp"

namespace drft::import_detail {
namespace {

using namespace std::string_view_literals;

constexpr Format formats[] = {
    {"glb", read_gltf, nullptr},
    {"gltf", read_gltf, nullptr},
    {"obj", read_obj, nullptr},
    {"stl", read_stl, nullptr},
    {"usdz", nullptr, nullptr},
    {"usda", read_usd, nullptr},
    {"usdc", read_usd, nullptr},
    {"usd", read_usd, nullptr},
    {"3mf", nullptr, nullptr},
    {"ply", read_ply, nullptr},
    {"fbx", read_fbx, nullptr},
    {"dae", read_collada, nullptr},
    {"3ds", read_through_assimp, nullptr},
    {"dxf", read_dxf, nullptr},
    {"sog", read_sog, nullptr},
    {"spz", read_spz, nullptr},
    {"splat", read_splat, nullptr},
    {"blend", read_blend, nullptr},
    {"zip", nullptr, nullptr},
    {"kn5", nullptr, "an Assetto Corsa model (.kn5), which cannot be read; convert it to FBX or glTF"},
    {"max", nullptr, "a 3ds Max scene (.max), which only 3ds Max can read; export it as glTF or FBX"},
    {"mb", nullptr, "a Maya scene (.mb), which only Maya can read; export it as FBX or USD"},
    {"ma", nullptr, "a Maya scene (.ma), which only Maya can read; export it as FBX or USD"},
    {"c4d", nullptr, "a Cinema 4D scene (.c4d), which only Cinema 4D can read; export it as glTF or FBX"},
    {"skp", nullptr, "a SketchUp model (.skp), which only SketchUp can read; export it as glTF or COLLADA"},
    {"step", nullptr, "a STEP solid, which has no triangles; export it from a CAD program as glTF, 3MF or STL"},
    {"stp", nullptr, "a STEP solid, which has no triangles; export it from a CAD program as glTF, 3MF or STL"},
};

struct Signature {
    std::string_view start;
    const char* meaning;
};

constexpr Signature binary_signatures[] = {
    {"glTF", "glb"},      {"PK\3\4", "zip"}, {"PK\5\6", "zip"},
    {"PXR-USDC", "usdc"}, {"NGSP", "spz"},   {"Kaydara FBX Binary", "fbx"},
    {"BLENDER", "blend"}, {"sc6969", "kn5"}, {"AutoCAD Binary DXF", "dxf"},
    {"FOR4", "mb"},       {"FOR8", "mb"},    {"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", "max"},
};

constexpr Signature text_signatures[] = {
    {"#usda", "usda"},
    {"; FBX", "fbx"},
    {"FBXHeaderExtension", "fbx"},
    {"//Maya ASCII", "ma"},
};

/// What people hand over by mistake.
constexpr Signature other_files[] = {
    {"DRFT", "a .drft file, which is baked already"},
    {"\x89PNG", "a PNG picture, not a model"},
    {"\xFF\xD8\xFF", "a JPEG picture, not a model"},
    {"%PDF", "a PDF document, not a model"},
    {"Rar!", "a RAR archive; unpack it first"},
    {"7z\xBC\xAF", "a 7-Zip archive; unpack it first"},
    {"version https://git-lfs", "a Git LFS pointer, not the model itself; run `git lfs pull`"},
    {"<!DOCTYPE html", "a web page, not a model; download the file itself"},
    {"<!doctype html", "a web page, not a model; download the file itself"},
    {"<html", "a web page, not a model; download the file itself"},
};

const char* look_up(std::span<const Signature> signatures, std::string_view text) {
    for (const Signature& signature : signatures)
        if (text.starts_with(signature.start)) return signature.meaning;
    return nullptr;
}

const char* sniff_binary(Bytes bytes) {
    if (is_binary_stl(bytes)) return "stl";
    if (const char* extension = look_up(binary_signatures, as_text(bytes))) return extension;
    if (as_text(bytes).starts_with("MM") && bytes.size() >= 6 && load<std::uint32_t>(bytes, 2) == bytes.size())
        return "3ds";
    if (is_gzip(bytes)) {
        std::byte start[8] = {};
        if (Gunzip(bytes).read(start)) return look_up(binary_signatures, as_text(start));
    }
    return nullptr;
}

const char* sniff_text(std::string_view text) {
    const auto holds = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
    if (const char* extension = look_up(text_signatures, text)) return extension;
    if (text.starts_with('{')) return holds("\"means\"") && holds("\"quats\"") ? "sog" : "gltf";
    if (text.starts_with('<')) return holds("<COLLADA") ? "dae" : nullptr;
    Tokenizer words(text);
    const std::string_view first = words.next();
    if (equals_lower(first, "ply")) return "ply";
    if (equals_lower(first, "solid") && (holds("facet") || holds("FACET"))) return "stl";
    if (first == "0" && words.next() == "SECTION") return "dxf";
    return nullptr;
}

/// OBJ has no signature, and other formats may have such a line too.
bool has_obj_vertex(std::string_view text) {
    for (Tokenizer lines(text); !lines.done();) {
        Tokenizer words(lines.line());
        if (words.next() == "v" && words.number() && words.number() && words.number()) return true;
    }
    return false;
}

} // namespace

std::span<const Format> known_formats() {
    return formats;
}

const Format* format_named(std::string_view extension) {
    for (const Format& format : formats)
        if (extension == format.extension) return &format;
    return nullptr;
}

Result<const Format*> detect_format(const SourceFile& file) {
    const Bytes bytes = file.data.bytes;
    if (bytes.empty()) return Error(ErrorCode::malformed, "the file is empty");
    const SourceFile opening = to_utf8({{}, {bytes.first(std::min<std::size_t>(bytes.size(), 64 << 10))}});
    const std::string_view text = trim(as_text(opening.data.bytes));
    const std::string extension = extension_of(file.path);
    const Format* named = format_named(extension);

    const char* sniffed = sniff_binary(bytes);
    if (sniffed == nullptr) {
        if (const char* other = look_up(other_files, text)) return Error(ErrorCode::unsupported, "it is %s", other);
        // These records have no header, so they can begin with any character.
        const bool bare_records = extension == "splat" && bytes.size() % 32 == 0 && text.starts_with('{');
        if (!bare_records) sniffed = sniff_text(text);
    }
    if (sniffed == nullptr && extension != "splat" && has_obj_vertex(text)) sniffed = "obj";
    const Format* format = sniffed != nullptr ? format_named(sniffed) : named;
    if (format == nullptr)
        return Error(ErrorCode::unsupported,
                     "it is in no format that can be read; export it as glTF, OBJ, STL, PLY, 3MF, USD or FBX");
    if (format->refusal != nullptr) return Error(ErrorCode::unsupported, "it is %s", format->refusal);
    return format;
}

} // namespace drft::import_detail
