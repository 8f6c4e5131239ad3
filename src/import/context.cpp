#include "import/internal/reader.hpp"

#include "base/internal/elementary.hpp"
#include "import/io/bundle.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <mutex>

namespace drft::import_detail {
namespace {

/// More different notes than this are only counted.
constexpr std::size_t most_notes = 1000;

[[gnu::format(printf, 1, 0)]] std::string formatted(const char* format, std::va_list arguments) {
    char text[1024];
    std::vsnprintf(text, sizeof text, format, arguments);
    return text;
}

float linear_channel(double srgb) {
    return static_cast<float>(linear_from_srgb(srgb));
}

} // namespace

ImportContext::ImportContext(Bundle& bundle, DecodeBudget& budget, const ImportOptions& chosen, SourceFile model)
    : options(chosen), file(std::move(model)), bundle_(bundle), budget_(budget) {}

Result<SourceFile> ImportContext::open_reference(std::string_view reference) {
    return open_reference(reference, file);
}

Result<SourceFile> ImportContext::open_reference(std::string_view reference, const SourceFile& named_in) {
    return bundle_.find(reference, folder_of(named_in.path));
}

std::int32_t ImportContext::add_image_file(std::string_view reference) {
    return add_image_file(reference, file);
}

std::int32_t ImportContext::add_image_file(std::string_view reference, const SourceFile& named_in) {
    const auto [asked, is_new] = images_by_reference_.emplace(named_in.path + '\n' + std::string(reference), -1);
    if (!is_new) return asked->second;
    Result<SourceFile> image = open_reference(reference, named_in);
    if (!image) {
        warn("a texture is left unbound: %s", image.error().message());
        return -1;
    }
    const auto [known, is_new_file] = images_by_path_.emplace(image->path, -1);
    if (is_new_file) {
        std::string name(reference);
        std::replace(name.begin(), name.end(), '\\', '/');
        known->second = append(scene.images, {std::move(name), image->data});
    }
    return asked->second = known->second;
}

void ImportContext::note(SceneNoteKind kind, std::string text, std::uint64_t count) {
    if (count == 0) return;
    // Readers name only what was dropped.
    if (kind == SceneNoteKind::dropped) text.insert(0, "dropped ");
    if (note_places_.size() >= most_notes && !note_places_.contains(text))
        text = "there were further notes, not listed";
    const auto [place, is_new] = note_places_.emplace(text, scene.notes.size());
    if (is_new)
        scene.notes.push_back({kind, std::move(text), count});
    else
        scene.notes[place->second].count += count;
}

void ImportContext::chose(const char* format, ...) {
    std::va_list arguments;
    va_start(arguments, format);
    note(SceneNoteKind::choice, formatted(format, arguments));
    va_end(arguments);
}

void ImportContext::warn(const char* format, ...) {
    std::va_list arguments;
    va_start(arguments, format);
    note(SceneNoteKind::warning, formatted(format, arguments));
    va_end(arguments);
}

void ImportContext::drop(const char* format, ...) {
    std::va_list arguments;
    va_start(arguments, format);
    note(SceneNoteKind::dropped, formatted(format, arguments));
    va_end(arguments);
}

Status for_each_item(Tasks& tasks, std::size_t count, FunctionRef<Status(std::size_t, unsigned)> work) {
    std::mutex mutex;
    std::atomic<std::size_t> first_failed = count;
    Status failure;
    tasks.parallel_for(count, 1, [&](std::size_t item, std::size_t, unsigned thread) {
        if (item > first_failed) return;
        Status status;
        try {
            status = work(item, thread);
        } catch (const std::bad_alloc&) {
            status = out_of_memory("the model");
        }
        if (status) return;
        const std::lock_guard lock(mutex);
        if (item > first_failed) return;
        first_failed = item;
        failure = status;
    });
    return failure;
}

DVec3 origin_for(const DAabb& box) {
    if (is_empty(box)) return {};
    const double size = max_component(extent(box)), reach = max_component(max(abs(box.min), abs(box.max)));
    if (!(size > 1e-30 && reach < 1e300 && reach * 0x1p-24 > size * 1e-4)) return {};
    double step = 1;
    while (step < size) step *= 10;
    const DVec3 middle = centre(box);
    if (size >= 0.1)
        return DVec3{std::round(middle.x / step), std::round(middle.y / step), std::round(middle.z / step)} * step +
               DVec3{};
    while (step * size < 0.1) step *= 10;
    return DVec3{std::round(middle.x * step), std::round(middle.y * step), std::round(middle.z * step)} / step +
           DVec3{};
}

SceneMaterial plain_material(bool has_vertex_colors) {
    const float grey = has_vertex_colors ? 1 : 0.8F;
    return {.base_color = {grey, grey, grey, 1}, .metallic = 0, .metallic_stated = true, .roughness = 0.5F};
}

Vec4 linear_color(Vec4 srgb) {
    return {linear_channel(srgb.x), linear_channel(srgb.y), linear_channel(srgb.z), srgb.w};
}

Vec4 linear_color(std::uint32_t rgba) {
    static const std::array<float, 256> table = [] {
        std::array<float, 256> values = {};
        for (std::size_t i = 0; i < values.size(); ++i) values[i] = linear_channel(static_cast<double>(i) / 255);
        return values;
    }();
    return {table[rgba >> 24], table[rgba >> 16 & 255], table[rgba >> 8 & 255], static_cast<float>(rgba & 255) / 255};
}

std::vector<double> material_scales(const Scene& scene) {
    std::vector<double> scales(scene.materials.size(), 1);
    const std::vector<DMat4> world = world_transforms(scene);
    for (std::size_t i = world.size(); i-- > 0;) {
        const double scale = (length(world[i].column(0)) + length(world[i].column(1)) + length(world[i].column(2))) / 3;
        if (scene.nodes[i].mesh < 0 || !(scale > 1e-30 && scale < 1e30)) continue;
        for (const ScenePrimitive& primitive : scene.meshes[static_cast<std::size_t>(scene.nodes[i].mesh)].primitives)
            if (primitive.material >= 0) scales[static_cast<std::size_t>(primitive.material)] = scale;
    }
    return scales;
}

void add_mesh_node(Scene& scene, SceneMesh mesh, DVec3 origin) {
    SceneNode node = {.name = mesh.name, .translation = origin};
    node.mesh = append(scene.meshes, std::move(mesh));
    scene.nodes.push_back(std::move(node));
}

} // namespace drft::import_detail
