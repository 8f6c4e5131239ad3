#include "measure.hpp"

#include "base/internal/hash.hpp"

namespace drft::test {
namespace {

std::vector<DVec3> posed(const Scene& scene, const std::vector<DMat4>& world, const SceneNode& node,
                         const ScenePrimitive& primitive, const DMat4& placed) {
    const std::vector<float>& morph_weights = node.morph_weights.empty()
                                                  ? scene.meshes[static_cast<std::size_t>(node.mesh)].morph_weights
                                                  : node.morph_weights;
    std::vector<DMat4> joints;
    if (node.skin >= 0 && primitive.influences > 0) {
        const SceneSkin& skin = scene.skins[static_cast<std::size_t>(node.skin)];
        for (std::size_t i = 0; i < skin.joints.size(); ++i)
            joints.push_back(world[skin.joints[i]] * skin.inverse_binds[i]);
    }
    std::vector<DVec3> points;
    for (std::size_t vertex = 0; vertex < primitive.positions.size(); ++vertex) {
        DVec3 point = to_double(primitive.positions[vertex]), sum;
        for (std::size_t i = 0; i < morph_weights.size() && i < primitive.morph_targets.size(); ++i)
            if (!primitive.morph_targets[i].positions.empty())
                point += to_double(primitive.morph_targets[i].positions[vertex] * morph_weights[i]);
        for (std::size_t i = vertex * primitive.influences; !joints.empty() && i < (vertex + 1) * primitive.influences;
             ++i)
            sum += transform_point(joints[primitive.joints[i]], point) * double{primitive.weights[i]};
        points.push_back(joints.empty() ? transform_point(placed, point) : sum);
    }
    return points;
}

void add_material(Fnv1a& hash, const Scene& scene, const SceneMaterial& material) {
    hash.add_value(material.base_color);
    hash.add_value(material.emissive);
    hash.add_value(Vec3{material.metallic, material.roughness, material.specular.value_or(-1)});
    for (const SceneTexture& map : {material.base_color_map, material.normal_map})
        if (map.image >= 0) hash.add(scene.images[static_cast<std::size_t>(map.image)].data.bytes);
}

} // namespace

Measures measure(const Scene& scene) {
    Measures measures;
    Fnv1a hash;
    const std::vector<DMat4> world = world_transforms(scene);
    const auto add = [&](const SceneNode& node, const ScenePrimitive& primitive, const DMat4& placed) {
        const std::vector<DVec3> points = posed(scene, world, node, primitive, placed);
        for (std::size_t i = 0; i < primitive.indices.size(); i += 3) {
            const DVec3 a = points[primitive.indices[i]], b = points[primitive.indices[i + 1]],
                        c = points[primitive.indices[i + 2]];
            ++measures.triangles;
            measures.area += length(cross(b - a, c - a)) / 2;
            measures.volume += dot(a, cross(b, c)) / (determinant(placed) < 0 ? -6 : 6);
        }
        for (const std::uint32_t index : primitive.indices) {
            measures.bounds = merge(measures.bounds, points[index]);
            hash.add_value(points[index]);
            if (!primitive.normals.empty()) hash.add_value(primitive.normals[index]);
            if (!primitive.colors.empty()) hash.add_value(primitive.colors[index]);
            if (!primitive.uv_sets.empty() && !primitive.uv_sets[0].empty())
                hash.add_value(primitive.uv_sets[0][index]);
        }
        if (primitive.material >= 0)
            add_material(hash, scene, scene.materials[static_cast<std::size_t>(primitive.material)]);
    };
    for (std::size_t i = 0; i < scene.nodes.size(); ++i) {
        const SceneNode& node = scene.nodes[i];
        if (node.mesh < 0) continue;
        for (const ScenePrimitive& primitive : scene.meshes[static_cast<std::size_t>(node.mesh)].primitives) {
            if (node.instances.empty()) add(node, primitive, world[i]);
            for (const DMat4& instance : node.instances) add(node, primitive, world[i] * instance);
        }
    }
    for (const SceneSplat& splat : scene.splats) {
        measures.bounds = merge(measures.bounds, transform_point(scene.root_transform, to_double(splat.position)));
        hash.add_value(splat);
    }
    measures.digest = hash.value();
    return measures;
}

} // namespace drft::test
