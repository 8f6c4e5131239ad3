#pragma once

#include <drft/import/scene.hpp>

#include "import/internal/bytes.hpp"
#include "import/internal/reader.hpp"

#include <type_traits>

// How drft-assimp hands a scene to the program that started it. Both are of one build, so plain data goes as it lies.
// An image with no bytes stands for the file of that name.

namespace drft::import_detail::wire {

inline constexpr std::uint64_t mark = 0x6472667477697231 + sizeof(Scene) + sizeof(SceneNode) + sizeof(SceneMaterial);

/// Calls `each` with the members of one of the scene's types.
template <class T, class Each>
void members(T& v, Each& each) {
    if constexpr (std::is_same_v<T, Scene>)
        each(v.nodes, v.meshes, v.materials, v.images, v.skins, v.clips, v.lights, v.cameras, v.source_up,
             v.metres_per_unit, v.notes);
    else if constexpr (std::is_same_v<T, SceneNode>)
        each(v.name, v.parent, v.translation, v.rotation, v.scale, v.matrix, v.mesh, v.skin, v.light, v.camera,
             v.extras);
    else if constexpr (std::is_same_v<T, SceneMesh>)
        each(v.name, v.primitives, v.morph_weights, v.lines, v.points);
    else if constexpr (std::is_same_v<T, ScenePrimitive>)
        each(v.indices, v.positions, v.normals, v.uv_sets, v.colors, v.influences, v.joints, v.weights, v.morph_targets,
             v.material);
    else if constexpr (std::is_same_v<T, SceneMorphTarget>)
        each(v.name, v.positions, v.normals);
    else if constexpr (std::is_same_v<T, SceneMaterial>)
        each(v.name, v.base_color, v.metallic, v.metallic_stated, v.roughness, v.specular, v.emissive, v.alpha,
             v.double_sided, v.base_color_map, v.emissive_map, v.normal_map, v.roughness_map, v.metallic_map,
             v.occlusion_map, v.opacity_map);
    else if constexpr (std::is_same_v<T, SceneImage>)
        each(v.name, v.data);
    else if constexpr (std::is_same_v<T, SceneSkin>)
        each(v.name, v.joints, v.inverse_binds);
    else if constexpr (std::is_same_v<T, SceneClip>)
        each(v.name, v.tracks);
    else if constexpr (std::is_same_v<T, SceneTrack>)
        each(v.node, v.property, v.interpolation, v.times, v.values);
    else if constexpr (std::is_same_v<T, SceneLight>)
        each(v.name, v.kind, v.color, v.intensity, v.range, v.inner_cone, v.outer_cone);
    else if constexpr (std::is_same_v<T, SceneCamera>)
        each(v.name, v.orthographic, v.vertical_fov, v.aspect, v.half_size, v.near_plane, v.far_plane);
    else
        each(v.kind, v.text, v.count);
}

template <class T>
concept List = requires(T list) { list.resize(0); };

struct Writer {
    std::string bytes;

    template <class... T>
    void operator()(T&... values) {
        (put(values), ...);
    }

private:
    template <class T>
    void put(T& value) {
        if constexpr (std::is_trivially_copyable_v<T>) {
            bytes += as_text(std::as_bytes(std::span(&value, 1)));
        } else if constexpr (std::is_same_v<T, SharedBytes>) {
            std::string contents(as_text(value.bytes));
            put(contents);
        } else if constexpr (List<T>) {
            const std::uint64_t count = value.size();
            put(count);
            if constexpr (std::is_trivially_copyable_v<typename T::value_type>)
                bytes += as_text(std::as_bytes(std::span(value)));
            else
                for (auto& item : value) put(item);
        } else {
            members(value, *this);
        }
    }
};

struct Reader {
    Cursor cursor;

    template <class... T>
    void operator()(T&... values) {
        (get(values), ...);
    }

private:
    template <class T>
    void get(T& value) {
        if constexpr (std::is_trivially_copyable_v<T>) {
            value = cursor.read<T>();
        } else if constexpr (std::is_same_v<T, SharedBytes>) {
            std::string contents;
            get(contents);
            value = share(std::move(contents));
        } else if constexpr (List<T>) {
            using Item = typename T::value_type;
            const auto count = cursor.read<std::uint64_t>();
            if constexpr (std::is_trivially_copyable_v<Item>) {
                const Bytes items = cursor.take(count, sizeof(Item));
                value.resize(items.size() / sizeof(Item));
                if (!items.empty()) std::memcpy(static_cast<void*>(value.data()), items.data(), items.size());
            } else {
                while (value.size() < count && !cursor.overran()) get(value.emplace_back());
            }
        } else {
            members(value, *this);
        }
    }
};

} // namespace drft::import_detail::wire
