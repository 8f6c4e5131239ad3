#pragma once

#include <drft/base/limits.hpp>
#include <drft/base/result.hpp>
#include <drft/base/tasks.hpp>
#include <drft/import/scene.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace drft {

struct ImportOptions {
    /// The format to take from a folder or archive, as an extension with no dot. Empty takes the best there.
    std::string from = {};
    /// A folder that the model's references may reach into, besides the model's own.
    std::string root = {};
    /// Overrides the up axis that the file declares or its format implies.
    std::optional<UpAxis> up = {};
    /// Leaves the source's units as they are, and says what they are in `Scene::metres_per_unit`.
    bool keep_units = false;
    /// The program that converts a .blend. Empty means $BLENDER, else `blender` on the PATH.
    std::string blender = {};
    /// False refuses a .blend, since only Blender can read one.
    bool allow_blender = true;
    /// The drft-assimp program, which converts COLLADA and 3DS. Empty looks beside the running program.
    std::string assimp_helper = {};
    /// How long either of those programs may run. 0 allows a minute, and a second more for each 100 KB of input.
    double converter_seconds = 0;

    Limits limits = {};
    Tasks* tasks = nullptr;
    /// How often USD's subdivision surfaces are refined, up to 6. By default it is 2, or less if together they would
    /// pass half a million triangles.
    std::optional<unsigned> subdivision_level = {};
    /// Overrides the length of the unit that the file declares or its format implies.
    std::optional<double> metres_per_unit = {};
    /// An OBJ's objects and groups of these names get nodes of their own. The rest are merged.
    std::vector<std::string> separate_objects = {};
};

/// Reads a model, or the best model in a folder or zip archive. The format is told from the content, and from the
/// name where the content leaves it open. The scene does not depend on the thread count or the locale.
Result<Scene> import_scene(const std::string& path, const ImportOptions& options = {});

/// Reads a model from bytes, which the scene may go on sharing. `name` is a file name, for messages and as a hint of
/// the format. References find files only under `options.root`.
Result<Scene> import_scene(std::string_view name, const SharedBytes& data, const ImportOptions& options = {});

/// "x", "y" or "z", with an optional sign, in any case.
std::optional<UpAxis> parse_up_axis(std::string_view text);

} // namespace drft
