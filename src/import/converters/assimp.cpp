#include "base/internal/try.hpp"
#include "import/converters/process.hpp"
#include "import/converters/wire.hpp"
#include "import/formats.hpp"
#include "import/io/bundle.hpp"
#include "import/io/text.hpp"

namespace drft::import_detail {
namespace {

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
    const SourceFile file = context.scene.format == "3ds" ? context.file : to_utf8(context.file);
    return convert_with_assimp(context, file.data.bytes);
}

Status convert_with_assimp(ImportContext& context, Bytes model) {
    const std::string format = context.scene.format;
    const double seconds = converter_seconds(context);
    DRFT_TRY_ASSIGN(const ProgramOutput output, run_converter("assimp",
                                                              {helper_path(context.options), format,
                                                               std::to_string(context.options.limits.max_decoded_bytes),
                                                               std::to_string(static_cast<unsigned>(seconds) + 5)},
                                                              model, seconds));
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
    return {};
}

} // namespace drft::import_detail
