#pragma once

#include "scenes/terrain.hpp"

#include <memory>
#include <vector>

namespace drft::bench {

inline constexpr double step_seconds = 1.0 / 60;
inline constexpr float density = 1000, friction = 0.5F, gravity = -9.81F;
inline constexpr Vec3 floor_half_extents = {50, 1, 50}, floor_centre = {0, -1, 0};

struct Solid {
    enum class Kind { sphere, box, capsule, hull } kind;
    /// A sphere's radius; a box's half extents; a capsule's radius and half height.
    Vec3 size;
    std::vector<Vec3> points;
    Vec3 position;
    Quat rotation;
};

/// Without a mesh the ground is the floor box.
struct Scene {
    scenes::Triangles ground;
    std::vector<Solid> bodies;
};

Scene pyramid_scene();
Scene drop_scene();

/// One library's world, with sleep, damping and continuous collision off.
class Subject {
public:
    virtual ~Subject() = default;
    virtual void step() = 0;
    virtual DVec3 position(std::size_t body) const = 0;
    virtual std::size_t awake_bodies() const = 0;
};

/// `idle_bodies` more, half fixed and half asleep, stand in a field beside the scene.
std::unique_ptr<Subject> make_ours(const Scene& scene, unsigned threads, std::size_t idle_bodies = 0);
std::unique_ptr<Subject> make_jolt(const Scene& scene, unsigned threads);
std::unique_ptr<Subject> make_bullet(const Scene& scene);

} // namespace drft::bench
