#include "bake/baking.hpp"

#include <array>
#include <cstdarg>
#include <cstdio>

namespace drft::bake_detail {

Baking::Baking(Scene source, const BakeOptions& chosen)
    : scene(std::move(source)), options(chosen), budget(chosen.limits.max_decoded_bytes) {}

ScenePrimitive& Baking::primitive(std::uint32_t node, std::uint32_t index) {
    return scene.meshes[place_of(scene.nodes[node].mesh)].primitives[index];
}

float Baking::rest_weight(std::uint32_t node, std::size_t target) const {
    const SceneNode& holder = scene.nodes[node];
    if (holder.mesh < 0) return 0;
    const std::vector<float>& weights =
        holder.morph_weights.empty() ? scene.meshes[place_of(holder.mesh)].morph_weights : holder.morph_weights;
    return target < weights.size() ? weights[target] : 0;
}

bool Baking::is_cut(const Part& part) const {
    return regions != nullptr && movers[part.node] < 0 && !part.mesh.deforms();
}

void Baking::add_extension(FourCc code, Bytes payload, ChunkPlace place, std::uint32_t alignment) {
    extensions.push_back({.code = code, .parts = keep(std::array{payload}), .place = place, .alignment = alignment});
}

void Baking::note(SceneNoteKind kind, const char* format, ...) {
    char text[1024];
    std::va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const std::lock_guard lock(mutex_);
    ++notes_[{kind, text}];
}

std::vector<SceneNote> Baking::notes() const {
    std::vector<SceneNote> all = scene.notes;
    for (const auto& [key, count] : notes_) all.push_back({key.first, key.second, count});
    return all;
}

void Baking::advance(const char* stage, double fraction) {
    if (!options.progress) return;
    const std::lock_guard lock(mutex_);
    options.progress(stage, fraction);
}

} // namespace drft::bake_detail
