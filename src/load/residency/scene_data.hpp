#pragma once

#include <drft/load/loader.hpp>

#include "anim/internal/animator.hpp"
#include "load/residency/materials.hpp"

namespace drft::load_detail {

/// The chunks that stay in main memory and describe the whole file, such as materials, lights, nodes and clips. Moving
/// it moves nothing that they point to.
class SceneData {
public:
    explicit SceneData(Allocator* allocator)
        : animator(allocator), materials(allocator), decode_programs(allocator), nested_levels(allocator),
          singles_(allocator), repeats_(allocator), image_usages_(allocator) {}

    /// Whether it has a use for a chunk that is no mesh, image or block of splats.
    static bool takes(const Chunk& chunk);
    /// Keeps the chunk, and returns it until the next call. `hooks` may be null, and `on_warning` empty.
    Result<const Chunk*> add(Chunk chunk, const Manifest& manifest, LoaderHooks* hooks,
                             FunctionRef<void(const Error&)> on_warning);

    /// The contents of the one chunk that holds a T, or null.
    template <class T>
    const T* single() const {
        for (const Chunk& chunk : singles_)
            if (const T* contents = chunk.get<T>()) return contents;
        return nullptr;
    }
    template <class T>
    std::span<const T> list() const {
        const auto* items = single<std::span<const T>>();
        return items != nullptr ? *items : std::span<const T>();
    }

    const Material& material_of(std::uint32_t mesh) const {
        return mesh < materials.size() ? materials[mesh] : default_material;
    }
    /// An image that no material names counts as data.
    ImageUsage usage_of(std::uint32_t image) const;
    std::span<const Light> unbaked_lights() const;

    anim_detail::Animator animator;
    Array<Material> materials;
    Array<DecodeProgram> decode_programs;
    Array<Bytes> nested_levels;

private:
    Status add_materials(std::span<const Material> stored, std::uint32_t texture_count, LoaderHooks* hooks);

    Array<Chunk> singles_, repeats_; ///< Of the kinds that a file has at most one of, and of the rest.
    Array<ImageUsage> image_usages_;
    Bytes moving_lights_;
};

} // namespace drft::load_detail
