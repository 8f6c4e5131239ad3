// Clips, judged by where they put the vertices: in the source, as the loader draws the bake, and after an export.

#include <drft/bake/export.hpp>
#include <drft/import/import.hpp>
#include <drft/load/loader.hpp>
#include <drft/load/pager.hpp>

#include "bake/rigs.hpp"
#include "scenes/memory_backend.hpp"
#include "support/folders.hpp"

#include <algorithm>
#include <cmath>

namespace drft::test {
namespace {

/// Of step or linear keys.
void apply_track(const SceneTrack& track, float seconds, SceneNode& node) {
    const std::size_t width = track.values.size() / track.times.size();
    const auto after = static_cast<std::size_t>(std::ranges::upper_bound(track.times, seconds) - track.times.begin());
    const std::size_t a = std::max<std::size_t>(after, 1) - 1, b = std::min(after, track.times.size() - 1);
    const double t = a == b || track.interpolation == SceneInterpolation::step
                         ? 0
                         : (seconds - track.times[a]) / (track.times[b] - track.times[a]);
    double from = 1 - t, to = t, cosine = 0;
    if (track.property == SceneProperty::rotation) {
        for (std::size_t i = 0; i < 4; ++i) cosine += track.values[4 * a + i] * track.values[4 * b + i];
        const double angle = std::acos(std::min(std::fabs(cosine), 1 - 1e-9));
        from = std::sin(from * angle);
        to = std::copysign(std::sin(to * angle), cosine);
    }
    const auto value = [&](std::size_t i) {
        return track.values[width * a + i] * from + track.values[width * b + i] * to;
    };
    node.matrix.reset();
    if (track.property == SceneProperty::rotation)
        node.rotation = normalize(DQuat{value(0), value(1), value(2), value(3)});
    else
        (track.property == SceneProperty::scale ? node.scale : node.translation) = {value(0), value(1), value(2)};
}

/// By glTF's rules.
std::vector<DVec3> posed_corners(const Scene& scene, std::optional<std::uint32_t> clip, float seconds) {
    Scene posed = {.nodes = scene.nodes, .root_transform = scene.root_transform};
    if (clip)
        for (const SceneTrack& track : scene.clips.at(*clip).tracks)
            apply_track(track, seconds, posed.nodes[track.node]);
    const std::vector<DMat4> world = world_transforms(posed);
    std::vector<DVec3> corners;
    for (std::size_t i = 0; i < world.size(); ++i) {
        const SceneNode& node = scene.nodes[i];
        if (node.mesh < 0) continue;
        const SceneSkin skin = node.skin < 0 ? SceneSkin() : scene.skins[static_cast<std::size_t>(node.skin)];
        std::vector<DMat4> palette;
        for (std::size_t k = 0; k < skin.joints.size(); ++k)
            palette.push_back(world[skin.joints[k]] * skin.inverse_binds[k]);
        for (const ScenePrimitive& primitive : scene.meshes[static_cast<std::size_t>(node.mesh)].primitives)
            for (const std::size_t index : primitive.indices) {
                const DVec3 point = to_double(primitive.positions[index]);
                DVec3 sum;
                double total = 0;
                for (std::size_t k = index * primitive.influences;
                     node.skin >= 0 && k < (index + 1) * primitive.influences; ++k) {
                    sum += transform_point(palette[primitive.joints[k]], point) * double{primitive.weights[k]};
                    total += primitive.weights[k];
                }
                corners.push_back(total > 0 ? sum / total : transform_point(world[i], point));
            }
    }
    return corners;
}

std::vector<DVec3> drawn_corners(std::span<const Part> parts, const scenes::MemoryBackend& backend) {
    const Mat4 identity;
    std::vector<DVec3> corners;
    for (const Part& part : parts)
        for (const Mat4& instance : part.instances ? part.instance_matrices : std::span(&identity, 1))
            for (std::size_t i = 0; i < part.index_count; ++i) {
                auto point = backend.corner<Vec3>(part, i);
                if (!part.joints.empty()) {
                    const auto joints = backend.corner<std::array<float, 4>>(part, i, Attribute::joints),
                               weights = backend.corner<std::array<float, 4>>(part, i, Attribute::weights);
                    const Vec3 stored = std::exchange(point, {});
                    for (std::size_t k = 0; k < 4; ++k)
                        point += transform_point(part.joints[static_cast<std::size_t>(joints[k])], stored) * weights[k];
                }
                corners.push_back(to_double(transform_point(part.transform, transform_point(instance, point))));
            }
    return corners;
}

/// A bake reorders triangles, so each coordinate is compared in sorted order.
double largest_difference(std::vector<DVec3> a, std::vector<DVec3> b) {
    if (a.size() != b.size() || a.empty()) return INFINITY;
    double largest = 0;
    for (double DVec3::*const axis : {&DVec3::x, &DVec3::y, &DVec3::z}) {
        std::ranges::sort(a, {}, axis);
        std::ranges::sort(b, {}, axis);
        for (std::size_t i = 0; i < a.size(); ++i)
            if (const double gap = std::fabs(a[i].*axis - b[i].*axis); !(gap <= largest)) largest = gap;
    }
    return largest;
}

void expect_moves_as_source(const Scene& scene,
                            std::initializer_list<std::pair<std::optional<std::uint32_t>, float>> poses,
                            double tolerance = 2e-3) {
    const Baked baked(scene);
    MemorySink glb;
    must(export_glb(baked.asset, glb));
    const Scene exported = must(import_scene("exported.glb", {glb.bytes()}));
    scenes::MemoryBackend backend;
    MemorySource source(baked.sink.bytes());
    Loader loader = must(Loader::create(backend, {}));
    loader.load(source);
    must(loader.finish());
    for (const auto& [clip, seconds] : poses) {
        const std::vector<DVec3> wanted = posed_corners(scene, clip, seconds);
        loader.pose(clip, seconds);
        loader.update(0);
        EXPECT_LT(largest_difference(drawn_corners(loader.parts(), backend), wanted), tolerance)
            << "drawn at " << seconds;
        EXPECT_LT(largest_difference(posed_corners(exported, clip, seconds), wanted), tolerance)
            << "exported at " << seconds;
    }
}

SceneTrack scale_track(std::uint32_t node, float from, float to) {
    return {node, SceneProperty::scale, SceneInterpolation::linear, {0, 1}, {from, from, from, to, to, to}};
}

TEST(Posing, MeshesFollowTheJointsThatTheyHangFrom) {
    Scene scene = rigged_scene();
    scene.root_transform = {{0.5, 0, 0, 0, 0, 0, -0.5, 0, 0, 0.5, 0, 0, 0, 0, 0, 1}};
    scene.meshes.insert(scene.meshes.end(), 2, {.primitives = {cube()}});
    scene.nodes[3].mesh = 1;
    scene.nodes.push_back({.name = "grip", .parent = 3, .translation = {1, 0, 0}});
    for (const double z : {2.0, 5.0}) scene.nodes.push_back({.parent = 4, .translation = {0, 0, z}, .mesh = 2});
    const std::vector<float> quarter_turn = {0, 0, 0, 1, 0.70710678F, 0, 0, 0.70710678F};
    scene.clips = {{"hand alone", {{3, SceneProperty::rotation, SceneInterpolation::linear, {0, 1}, quarter_turn}}},
                   {"all",
                    {{2, SceneProperty::rotation, SceneInterpolation::linear, {0, 1}, quarter_turn},
                     {.node = 3, .times = {0, 1}, .values = {0, 1, 0, 3, 1, 0}},
                     scale_track(4, 1, 2)}}};
    expect_moves_as_source(scene, {{0, 0.6F}, {1, 0.3F}, {0, 0.0F}});
}

TEST(Posing, TheKnightHoldsOnToHisGear) {
    DRFT_NEEDS_TEST_DATA();
    expect_moves_as_source(must(import_scene(data_path("cases/import/real/Knight.glb"))),
                           {{0, 0.4F}, {23, 0.3F}, {48, 0.2F}, {75, 0.5F}});
}

TEST(Posing, AColladaCharacterPlaysEachClip) {
    const std::string path = "/usr/share/assimp/models/Collada/library_animation_clips.dae";
    if (!exists(path) && !in_ci()) GTEST_SKIP() << "the package assimp-testmodels is not installed";
    expect_moves_as_source(must(import_scene(path)), {{0, 0.3F}, {1, 0.5F}});
}

TEST(Posing, ANodeGrowsFromAScaleOfZero) {
    for (const DVec3 rest : {DVec3(), DVec3{1e-5, 1e-5, 1e-5}, DVec3{1, 0, 1}}) {
        Scene scene = scene_of({sheet(), sheet(3, hills), cube()});
        scene.root_transform = compose(DVec3(), DQuat(), DVec3{0.5, 0.5, 0.5});
        scene.nodes[1] = {.translation = {50, 0, 0}, .rotation = {0, 0.6, 0, 0.8}, .scale = rest, .mesh = 1};
        scene.nodes[2] = {.parent = 1, .translation = {0, 2, 0}, .mesh = 2};
        scene.nodes.push_back({.parent = 1, .translation = {0, 4, 0}, .mesh = 2});
        scene.clips = {{"grow", {scale_track(1, 0, 3)}}, {"other", {scale_track(0, 1, 2)}}};
        expect_moves_as_source(scene, {{std::nullopt, 0.0F}, {0, 0.0F}, {0, 0.5F}, {0, 0.99F}, {1, 0.5F}});
    }
}

TEST(Posing, AJointGrowsFromAScaleOfZeroWithWhatItHolds) {
    Scene scene = rigged_scene();
    scene.meshes.push_back({.primitives = {cube()}});
    scene.nodes[3].scale = {};
    scene.nodes.push_back({.parent = 3, .translation = {1, 0, 0}, .mesh = 1});
    scene.clips = {{"grow", {scale_track(3, 0, 2)}}, {"other", {scale_track(2, 1, 2)}}};
    expect_moves_as_source(scene, {{0, 0.75F}, {1, 0.5F}});
}

TEST(Posing, WhatRestsAtAScaleOfZeroIsNoObstacle) {
    Scene scene = scene_of({cube(), cube()});
    scene.nodes[1].scale = {};
    scene.clips = {{"grow", {scale_track(1, 0, 9)}}};
    const Baked baked(scene, {.collider = BakeCollider::box});
    for (const Vec3 point : baked.asset.colliders[0].points) EXPECT_LT(max_component(point), 1.01F);
}

TEST(Posing, WithNoClipALoaderAndAPagerShowTheRestingPose) {
    Scene scene = rigged_scene();
    scene.nodes[3].rotation = {0, 0, 0.6, 0.8};
    scene.nodes[3].matrix.reset();
    scene.meshes.insert(scene.meshes.end(), {{.primitives = {cube()}}, {.primitives = {sheet()}}});
    const auto growing = static_cast<std::uint32_t>(scene.nodes.size());
    scene.nodes.push_back({.translation = {4, 0, 0}, .scale = {}, .mesh = 1});
    scene.nodes.push_back({.mesh = 2});
    scene.clips = {{"grow", {scale_track(growing, 0, 3), scale_track(2, 1, 2)}}};
    expect_moves_as_source(scene, {{std::nullopt, 0.0F}, {0, 0.5F}, {std::nullopt, 0.0F}});

    const Baked baked(scene, {.region_size = 16});
    scenes::MemoryBackend backend;
    MemorySource source(baked.sink.bytes());
    Pager pager = must(Pager::create(source, {.backend = &backend}));
    const Focus focus[] = {{}};
    must(pager.finish(focus));
    pager.draw();
    EXPECT_LT(largest_difference(drawn_corners(backend.drawn, backend), posed_corners(scene, {}, 0)), 2e-3);
}

TEST(Posing, OneOfManyMorphTargetsGrowsTheBoundsByItsOwnReach) {
    ScenePrimitive box = cube();
    box.morph_targets.assign(6, {.positions = std::vector<Vec3>(box.positions.size(), {2, 0, 0})});
    const Baked baked(scene_of({box}));
    scenes::MemoryBackend backend;
    MemorySource source(baked.sink.bytes());
    Loader loader = must(Loader::create(backend, {}));
    loader.load(source);
    must(loader.finish());
    must(loader.set_morph_weights(std::array{0.0F, 0.5F, 0.5F}));
    loader.update(0);
    EXPECT_NEAR(loader.parts()[0].bounds.max.x, 3, 1e-3);
}

} // namespace
} // namespace drft::test
