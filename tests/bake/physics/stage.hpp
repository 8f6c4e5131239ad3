#pragma once

#include <drft/bake/export.hpp>
#include <drft/world/file_bodies.hpp>
#include <drft/world/file_collision.hpp>

#include "tests/bake/regions/worlds.hpp"

namespace drft::test {

inline constexpr double tick = 1.0 / 60;

/// A glTF of these nodes, which has the shapes 0: a unit cube, 1: a ball 1 m across, 2: an endless plane, and then
/// `shapes`. In the nodes, PHYSICS stands for the opening of both objects round the rigid body extension.
inline Scene authored(std::string nodes, const std::string& shared = "", const std::string& shapes = "") {
    for (std::size_t at = 0; (at = nodes.find("PHYSICS", at)) != std::string::npos;)
        nodes.replace(at, 7, R"("extensions": {"KHR_physics_rigid_bodies": {)");
    const auto text = std::make_shared<std::string>(
        R"({"asset": {"version": "2.0"}, "extensionsRequired": ["KHR_physics_rigid_bodies", "KHR_implicit_shapes"],
            "extensions": {"KHR_implicit_shapes": {"shapes": [{"type": "box"}, {"type": "sphere"}, {"type": "plane"})" +
        shapes + R"(]}, "KHR_physics_rigid_bodies": {)" + shared + R"(}}, "nodes": [)" + nodes + "]}");
    return must(import_scene("scene.gltf", {bytes_of(*text), text}));
}

/// A scene, baked, with its collision and its bodies in a world that has no damping.
struct Stage {
    explicit Stage(Scene scene, const BakeOptions& options = {}, const FileBodyOptions& placing = {})
        : baked(std::move(scene), options), collision(must(FileCollision::open(baked.file.file()))),
          scenery(must(ColliderSet::create(collision.colliders()))),
          world(must(PhysicsWorld::create({.angular_damping = 0}))),
          bodies(must(FileBodies::create(baked.file.file(), world, placing))) {
        must(world.attach(&scenery));
    }

    void run(int ticks) {
        for (int i = 0; i < ticks; ++i) {
            must(bodies.drive(world, tick, clips));
            must(world.step(tick));
            for (PlayingClip& playing : clips) playing.seconds += playing.speed * tick;
        }
    }
    std::uint32_t node(std::string_view name) const { return bodies.find_node(name).value(); }
    BodyState state(std::string_view name) const { return must(world.state(bodies.body_of(node(name)))); }
    DVec3 position(std::string_view name) const { return state(name).pose.position; }
    /// The name of the node that a ray from above strikes.
    std::string_view under(double x, double z) const {
        const std::optional<BodyHit> hit = world.cast_ray({{x, 50, z}, {0, -100, 0}});
        const std::optional<std::uint32_t> struck = hit ? bodies.node_of(*hit) : std::nullopt;
        return struck ? bodies.nodes()[*struck].name : hit ? "scenery" : "nothing";
    }
    Scene exported() const {
        MemorySink sink;
        must(export_glb(baked.asset, sink));
        return import_glb(std::string(text_of(sink.bytes())));
    }

    Baked baked;
    FileCollision collision;
    ColliderSet scenery;
    PhysicsWorld world;
    FileBodies bodies;
    std::vector<PlayingClip> clips;
};

} // namespace drft::test
