#include "base/internal/try.hpp"
#include "import/converters/process.hpp"
#include "import/converters/wire.hpp"
#include "import/formats.hpp"
#include "import/io/bundle.hpp"
#include "import/io/text.hpp"

#include <algorithm>

namespace drft::import_detail {
namespace {

constexpr std::string_view binary_fbx = "Kaydara FBX Binary", binary_dxf = "AutoCAD Binary DXF";

Status refuse_old_fbx(Bytes bytes) {
    constexpr std::size_t version_at = 23;
    const std::string_view text = as_text(bytes).substr(0, 4096);
    std::uint64_t version = UINT64_MAX;
    if (text.starts_with(binary_fbx)) {
        if (bytes.size() >= version_at + 4) version = load<std::uint32_t>(bytes, version_at);
    } else if (const std::size_t at = text.find("FBXVersion:"); at != std::string_view::npos) {
        version = count_in(Tokenizer(text.substr(at + 11)).next()).value_or(version);
    }
    if (version >= 7000) return {};
    return Error(ErrorCode::unsupported,
                 "it is FBX %u.%u, which is too old to read; export it as FBX 2011 (7.1) or later, or as glTF",
                 static_cast<unsigned>(version / 1000), static_cast<unsigned>(version / 100 % 10));
}

/// What the header's $INSUNITS declares, which assimp passes over.
double dxf_metres_per_unit(std::string_view text) {
    const std::size_t at = text.find("$INSUNITS");
    if (at == std::string_view::npos) return 1;
    Tokenizer words(text.substr(at));
    words.next();
    words.next();
    constexpr double metres[] = {1,       0.0254, 0.3048, 1609.344, 1e-3, 1e-2, 1,  1e3, 2.54e-8,
                                 2.54e-5, 0.9144, 1e-10,  1e-9,     1e-6, 0.1,  10, 100};
    const std::uint64_t code = count_in(words.next()).value_or(0);
    return code < std::size(metres) ? metres[code] : 1;
}

/// assimp passes over these without a word.
void note_unread_entities(ImportContext& context, std::string_view dxf) {
    constexpr std::string_view unread[] = {"MESH", "3DSOLID", "BODY",    "REGION", "SOLID",      "TRACE", "HATCH",
                                           "ARC",  "CIRCLE",  "ELLIPSE", "SPLINE", "LWPOLYLINE", "TEXT",  "MTEXT"};
    for (Tokenizer lines(dxf); !lines.done();) {
        const std::string_view code = lines.line(), value = lines.line();
        if (code == "0" && (std::ranges::find(unread, value) != std::end(unread) || value.ends_with("SURFACE")))
            context.drop("a %s entity; export it as faces or a polyface mesh", Quoted(value).c_str());
    }
}

/// assimp takes the blanks that end a line for part of its value.
std::string trim_lines(std::string_view dxf) {
    std::string trimmed;
    trimmed.reserve(dxf.size() + 1);
    for (Tokenizer lines(dxf); !lines.done();) trimmed.append(lines.line()) += '\n';
    return trimmed;
}

std::string helper_path(const ImportOptions& options) {
    if (!options.assimp_helper.empty()) return options.assimp_helper;
    const std::optional<std::string> self = real_path("/proc/self/exe");
    const std::optional<std::string> beside =
        self ? real_path(join_path(folder_of(*self), "drft-assimp")) : std::nullopt;
    return beside.value_or("drft-assimp");
}

/// The helper opens no files, so the images that it only names are sought here, within the bundle.
void adopt(ImportContext& context, Scene converted) {
    Scene& scene = context.scene;
    std::vector<SceneImage> images = std::exchange(converted.images, {});
    for (SceneNote& note : converted.notes) context.note(note.kind, std::move(note.text), note.count);
    converted.notes = std::move(scene.notes);
    converted.name = scene.name;
    converted.format = scene.format;
    scene = std::move(converted);
    std::vector<std::int32_t> places;
    places.reserve(images.size());
    for (SceneImage& image : images)
        places.push_back(image.data.bytes.empty() ? context.add_image_file(image.name)
                                                  : append(scene.images, std::move(image)));
    for (SceneMaterial& material : scene.materials)
        for_each_map(material, [&](SceneTexture& map) {
            const auto index = static_cast<std::size_t>(map.image);
            map.image = index < places.size() ? places[index] : -1;
        });
}

} // namespace

Status read_through_assimp(ImportContext& context) {
    const std::string format = context.scene.format;
    const std::string_view start = as_text(context.bytes());
    const bool binary = format == "3ds" || start.starts_with(binary_fbx) || start.starts_with(binary_dxf);
    SourceFile file = binary ? context.file : to_utf8(context.file);
    if (format == "dxf" && !binary) file.data = share(trim_lines(as_text(file.data.bytes)));
    if (format == "fbx") DRFT_TRY(refuse_old_fbx(file.data.bytes));
    if (format == "dxf") note_unread_entities(context, as_text(file.data.bytes));
    const double seconds = converter_seconds(context);
    DRFT_TRY_ASSIGN(const ProgramOutput output, run_converter("assimp",
                                                              {helper_path(context.options), format,
                                                               std::to_string(context.options.limits.max_decoded_bytes),
                                                               std::to_string(static_cast<unsigned>(seconds) + 5)},
                                                              file.data.bytes, seconds));
    if (output.status != 0)
        return Error(ErrorCode::malformed, "assimp cannot read it as .%s: %s", format.c_str(),
                     Quoted(trim(output.err)).c_str());
    DRFT_TRY(context.charge(output.out.size(), 1, "the converted model"));

    wire::Reader reader = {Cursor(std::as_bytes(std::span(output.out)))};
    Scene converted;
    const bool matches = reader.cursor.read<std::uint64_t>() == wire::mark;
    if (matches) reader(converted);
    if (!matches || reader.cursor.overran() || !reader.cursor.rest().empty())
        return Error(ErrorCode::io, "drft-assimp gave no scene; it must be of the same release as this program");
    adopt(context, std::move(converted));
    if (format == "dxf") context.scene.metres_per_unit = dxf_metres_per_unit(as_text(file.data.bytes));
    return {};
}

} // namespace drft::import_detail
