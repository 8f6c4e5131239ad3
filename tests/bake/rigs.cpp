#include "bake/rigs.hpp"

namespace drft::test {

DAabb skinned_bounds(const Scene& scene) {
    const std::vector<DMat4> world = world_transforms(scene);
    const ScenePrimitive& primitive = scene.meshes[0].primitives[0];
    DAabb box;
    for (const SceneSkin& skin : scene.skins)
        for (std::size_t i = 0; i < primitive.joints.size(); ++i)
            if (const std::size_t joint = primitive.joints[i]; primitive.weights[i] > 0)
                box = merge(box, transform_point(world[skin.joints[joint]] * skin.inverse_binds[joint],
                                                 to_double(primitive.positions[i / 4])));
    return box;
}

Scene rigged_scene() {
    ScenePrimitive primitive = sheet();
    primitive.influences = 4;
    primitive.joints = {0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0};
    primitive.weights = {1, 0, 0, 0, 2, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0};
    Scene scene = scene_of({primitive});
    scene.nodes[0] = {.translation = {50, 50, 50}, .mesh = 0, .skin = 0};
    scene.nodes.push_back({.name = "rig", .translation = {1, 2, 3}, .rotation = {0, 0.6, 0, 0.8}, .scale = {2, 2, 2}});
    scene.nodes.push_back({.name = "arm", .parent = 1, .translation = {0, 1, 0}});
    scene.nodes.push_back({.name = "hand", .parent = 2, .translation = {0, 1, 0}});
    scene.skins.push_back({.joints = {3, 2},
                           .inverse_binds = {compose(DVec3{0, -2, 0}, DQuat(), DVec3{1, 1, 1}),
                                             compose(DVec3{0, -1, 0}, DQuat(), DVec3{1, 1, 1})}});
    return scene;
}

Scene two_skin_scene() {
    Scene scene = rigged_scene();
    scene.skins.push_back(scene.skins[0]);
    scene.skins[1].inverse_binds[0].m[12] = 7;
    scene.nodes.push_back({.mesh = 0, .skin = 1});
    return scene;
}

Scene furnished_scene() {
    Scene scene = two_skin_scene();
    ScenePrimitive face = sheet();
    for (int i = 0; i < 9; ++i)
        face.morph_targets.push_back(
            {std::string(1, static_cast<char>('a' + i)), std::vector<Vec3>(4, {0, 0, static_cast<float>(i + 1)})});
    scene.meshes.push_back({.primitives = {face, face}, .morph_weights = {0.5F}});
    scene.meshes.push_back({.primitives = {cube()}});
    scene.nodes.push_back({.name = "face", .scale = {1, 1, 2}, .mesh = 1, .extras = R"({"mood":"calm"})"});
    scene.nodes.push_back({.name = "crate", .translation = {4, 0, 0}, .mesh = 2});
    scene.nodes.push_back({.name = "other crate", .translation = {8, 0, 0}, .mesh = 2, .extras = "7"});
    scene.nodes.push_back({.translation = {0, 5, 0}, .rotation = {-0.6, 0, 0, 0.8}, .light = 0, .camera = 0});
    scene.lights.push_back({.name = "torch", .kind = SceneLightKind::spot, .range = 6});
    scene.cameras.push_back({.name = "eye", .vertical_fov = 1, .near_plane = 0.5F});
    scene.clips.push_back(
        {"act",
         {{5, SceneProperty::morph_weights, SceneInterpolation::step, {1}, {1, 0, 0, 0, 0, 0, 0, 0, 1}},
          {3, SceneProperty::scale, SceneInterpolation::linear, {0, 1}, {1, 1, 1, 2, 2, 2}}}});
    scene.origin = {1e6, 0, 0};
    return scene;
}

void expect_posed_as_source(const Baked& baked, const Scene& scene) {
    EXPECT_TRUE(is_near(bounds_of(baked.corners()).min, skinned_bounds(scene).min));
    EXPECT_TRUE(is_near(bounds_of(baked.corners()).max, skinned_bounds(scene).max));
}

} // namespace drft::test
