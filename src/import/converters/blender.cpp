#include "base/internal/try.hpp"
#include "import/converters/process.hpp"
#include "import/formats.hpp"
#include "import/gltf/gltf.hpp"
#include "import/io/bundle.hpp"
#include "import/io/text.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

namespace drft::import_detail {
namespace {

/// Its arguments are the file to write, and then the folders that the model may use.
constexpr const char* export_script = R"(
import bpy, os, sys
output, *roots = sys.argv[sys.argv.index('--') + 1:]
def allowed(item):
    path = os.path.realpath(bpy.path.abspath(item.filepath, library=item.library))
    return os.path.isfile(path) and any(path.startswith(os.path.join(root, '')) for root in roots)
for items in (bpy.data.libraries, bpy.data.images):
    for item in list(items):
        if item.filepath and not item.packed_file and not allowed(item):
            print('drft-unused', item.filepath, flush=True)
            items.remove(item)
bpy.ops.export_scene.gltf(filepath=output, export_format='GLB', export_apply=True, export_lights=True,
                          export_cameras=True, export_extras=True, use_renderable=True)
)";

class WorkFolder {
public:
    WorkFolder() {
        const char* chosen = std::getenv("TMPDIR");
        path_ = join_path(real_path(chosen != nullptr ? chosen : "").value_or("/tmp"), "drft-XXXXXX");
        if (mkdtemp(path_.data()) == nullptr) path_.clear();
    }
    WorkFolder(const WorkFolder&) = delete;
    WorkFolder& operator=(const WorkFolder&) = delete;
    ~WorkFolder() {
        if (!exists()) return;
        for (const std::string& path : {input(), output(), path_}) std::remove(path.c_str());
    }

    bool exists() const { return !path_.empty(); }
    std::string input() const { return join_path(path_, "model.blend"); }
    std::string output() const { return join_path(path_, "model.glb"); }

private:
    std::string path_;
};

std::string blender_path(const ImportOptions& options) {
    const char* named = std::getenv("BLENDER");
    return !options.blender.empty() ? options.blender : named != nullptr && *named != 0 ? named : "blender";
}

/// Blender reports a failure in the middle of much else, on either stream.
std::string_view complaint_in(const ProgramOutput& output) {
    for (const std::string* text : {&output.out, &output.err})
        for (Tokenizer lines(*text); !lines.done();)
            if (const std::string_view line = lines.line(); line.find("Error: ") != std::string_view::npos) return line;
    return trim(output.err);
}

} // namespace

Status read_blend(ImportContext& context) {
    if (!context.options.allow_blender)
        return Error(ErrorCode::unsupported,
                     "a .blend can be read only through Blender; allow that, or export it as glTF");
    const WorkFolder folder;
    if (!folder.exists())
        return Error(ErrorCode::io, "cannot make a temporary folder for Blender: %s", std::strerror(errno));
    const bool in_place = context.file.on_disk && extension_of(context.file.path) == "blend";
    if (!in_place) {
        DRFT_TRY_ASSIGN(OutputFile copy, OutputFile::create(folder.input().c_str()));
        DRFT_TRY(copy.write(context.bytes()));
        DRFT_TRY(copy.commit());
    }
    // Scripts inside the file are never run.
    std::vector<std::string> arguments = {blender_path(context.options),
                                          "--background",
                                          "--factory-startup",
                                          "--disable-autoexec",
                                          in_place ? context.file.path : folder.input(),
                                          "--python-exit-code",
                                          "1",
                                          "--python-expr",
                                          export_script,
                                          "--",
                                          folder.output()};
    if (context.file.on_disk)
        arguments.insert(arguments.end(), context.bundle().roots().begin(), context.bundle().roots().end());
    const Result<ProgramOutput> output = run_converter("Blender", std::move(arguments), {}, converter_seconds(context));
    if (!output && output.error().code() == ErrorCode::not_found)
        return Error(ErrorCode::not_found,
                     "%s; a .blend needs Blender, so install it and set BLENDER, or export it as glTF",
                     output.error().message());
    if (!output) return output.error();
    Result<SourceFile> exported = read_source(folder.output());
    if (output->status != 0 || !exported)
        return Error(ErrorCode::malformed, "Blender could not export it: %s", Quoted(complaint_in(*output)).c_str());
    for (Tokenizer lines(output->out); !lines.done();)
        if (Tokenizer words(lines.line()); words.next() == "drft-unused")
            context.warn(
                "%s is missing or outside the model's folder, so it is not used (--root DIR widens the search)",
                Quoted(words.line()).c_str());
    context.chose("exported through Blender");
    context.file.data = exported->data;
    context.file.mapped = exported->mapped;
    return read_gltf(context);
}

} // namespace drft::import_detail
