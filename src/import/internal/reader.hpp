#pragma once

#include <drft/import/import.hpp>

#include "base/internal/decode_budget.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace drft::import_detail {

class Bundle;

/// A file of the bundle.
struct SourceFile {
    std::string path = {}; ///< As its bundle knows it.
    SharedBytes data = {};
    bool on_disk = false;
    bool mapped = false; ///< `data` maps a file, so its pages can be let go and read again.
};

inline std::string_view as_text(Bytes bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Takes over a std::string or std::vector.
template <class Container>
SharedBytes share(Container contents) {
    auto owner = std::make_shared<const Container>(std::move(contents));
    return {std::as_bytes(std::span(*owner)), owner};
}

/// Takes a part of a mapped file out of this process's resident memory. It stays readable. Safe on any thread.
void release_pages(const SourceFile& file, Bytes part);
/// For a file that is read in order: call it after reading from one offset to the next.
void release_behind(const SourceFile& file, std::size_t from, std::size_t to);

/// What a format's reader works with. It fills `scene` with the source's own numbers, sets `source_up` and
/// `metres_per_unit` if the file declares them, and leaves `root_transform`, `origin`, `name` and `files` alone.
/// Its caller names the file in any error, and afterwards checks all that scene.hpp promises. Only `charge` may be
/// called from several threads.
class ImportContext {
public:
    ImportContext(Bundle& bundle, DecodeBudget& budget, const ImportOptions& chosen, SourceFile model);

    Scene scene;
    const ImportOptions& options;
    SourceFile file;

    Bytes bytes() const { return file.data.bytes; }
    Tasks& tasks() const { return tasks_or_serial(options.tasks); }
    Bundle& bundle() const { return bundle_; }
    Status charge(std::uint64_t count, std::uint64_t item_bytes, const char* what) {
        return budget_.charge(count, item_bytes, what);
    }

    /// Opens a file that the model names (already percent-decoded), looking where people put such files and never
    /// outside the bundle. `not_found` has a message that quotes the reference and says why.
    Result<SourceFile> open_reference(std::string_view reference);
    /// Likewise for a name in another file of the bundle.
    Result<SourceFile> open_reference(std::string_view reference, const SourceFile& named_in);

    /// Adds the image file that the model names, once however often it is asked for. Gives -1, with a warning, if
    /// it cannot be had.
    std::int32_t add_image_file(std::string_view reference);
    std::int32_t add_image_file(std::string_view reference, const SourceFile& named_in);

    /// Notes for the user, formatted like printf; pass text from a file through `Quoted`. Equal ones are counted.
    [[gnu::format(printf, 2, 3)]] void chose(const char* format, ...);
    [[gnu::format(printf, 2, 3)]] void warn(const char* format, ...);
    [[gnu::format(printf, 2, 3)]] void drop(const char* format, ...);
    void note(SceneNoteKind kind, std::string text, std::uint64_t count = 1);

private:
    Bundle& bundle_;
    DecodeBudget& budget_;
    std::map<std::string, std::size_t> note_places_;
    std::map<std::string, std::int32_t> images_by_path_, images_by_reference_;
};

/// Runs `work(item, thread)` for each item, and gives the failure of the first that failed. Running out of memory
/// is a failure too.
Status for_each_item(Tasks& tasks, std::size_t count, FunctionRef<Status(std::size_t, unsigned)> work);

/// A point near `box` with round coordinates, if the box is so far out that f32 might move its points by more than
/// 1e-4 of its size; otherwise zero. A reader of doubles takes it from its positions and gives it to their node.
DVec3 origin_for(const DAabb& box);

/// For the formats that have no materials, or where none is named. It is white where vertices bring the color.
SceneMaterial plain_material(bool has_vertex_colors);
/// The roughness at which a GGX highlight is as wide, at half its height, as Blinn-Phong's of that exponent n. The
/// half angles squared are (sqrt 2 - 1) alpha^2 and 2 ln 2 / n, and alpha is roughness squared.
inline float roughness_of_exponent(float exponent) {
    constexpr float ratio = 3.347F;
    return square_root(square_root(ratio / (ratio + (exponent > 0 ? exponent : 0))));
}
/// The luminance that an emission of 1 stands for, where a material gives nits. It is OpenPBR's usual value.
inline constexpr double nits_of_unit_emission = 1000;
/// From sRGB and alpha, each from 0 to 1.
Vec4 linear_color(Vec4 srgb);
/// From the bytes of 0xRRGGBBAA, in sRGB.
Vec4 linear_color(std::uint32_t rgba);

/// Appends to one of the scene's lists, and gives the new item's place.
template <class T>
std::int32_t append(std::vector<T>& list, T item) {
    list.push_back(std::move(item));
    return static_cast<std::int32_t>(list.size() - 1);
}

/// Adds the mesh, and a root node of the same name that draws it at `origin`.
void add_mesh_node(Scene& scene, SceneMesh mesh, DVec3 origin);

/// For each material, the mean scale of the first node that draws it at any size, or else 1. glTF measures a glass's
/// thickness in that node's space.
std::vector<double> material_scales(const Scene& scene);

/// Calls `visit` on each of the material's maps.
template <class Visit>
void for_each_map(SceneMaterial& material, const Visit& visit) {
    for (SceneTexture* map :
         {&material.base_color_map, &material.emissive_map, &material.normal_map, &material.roughness_map,
          &material.metallic_map, &material.occlusion_map, &material.opacity_map})
        visit(*map);
    for (SceneExtensionMap& further : material.extension_maps) visit(further.map);
}

/// Calls `visit` on each of a mesh's primitives, with its topology: the triangles, the lines and then the points.
template <class MeshOfScene, class Visit>
void for_each_primitive(MeshOfScene& mesh, const Visit& visit) {
    for (auto& primitive : mesh.primitives) visit(primitive, Topology::triangles);
    for (auto& primitive : mesh.lines) visit(primitive, Topology::lines);
    for (auto& primitive : mesh.points) visit(primitive, Topology::points);
}

constexpr std::size_t corners_of(Topology topology) {
    return topology == Topology::triangles ? 3 : topology == Topology::lines ? 2 : 1;
}

} // namespace drft::import_detail
