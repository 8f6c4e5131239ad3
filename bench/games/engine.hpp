#pragma once

#include "scene.hpp"

#include <drft/collide/hits.hpp>

#include <span>

namespace drft::bench {

/// A capsule of 0.3 by 0.675 m and 70 kg, which takes steps of 0.4 m and slopes of 50 degrees.
inline constexpr float walker_radius = 0.3F, walker_half_height = 0.675F, walker_mass = 70, walker_step = 0.4F,
                       walker_slope = 0.8727F;

/// A square of cloth: its points on a side, and the metres between them.
inline constexpr std::uint32_t sheet_side = 32;
inline constexpr float sheet_spacing = 0.1F;

/// One library's world, with its own defaults. Bodies are numbered in the order of adding.
class Engine {
public:
    virtual ~Engine() = default;

    virtual void add(const Assembly& assembly) = 0;
    /// Once, after what the scene starts with has been added.
    virtual void finish_setup() {}
    virtual void step() = 0;
    virtual BodyNow body(std::size_t number) const = 0;

    /// These find the closest hit of each path with its normal, and return how many hit.
    virtual std::size_t cast_rays(std::span<const Ray> paths) const = 0;
    /// Of a sphere or an upright box.
    virtual std::size_t cast_shapes(const Part& shape, std::span<const Ray> paths) const = 0;
};

/// Box3D has no rollback, character, car or cloth.
class GameEngine : public Engine {
public:
    virtual void save() = 0;
    virtual void restore() = 0;

    virtual void add_walker(DVec3 centre) = 0;
    /// For one step. Returns where it then is.
    virtual DVec3 walk(std::size_t walker, Vec3 velocity) = 0;

    /// As drft's default car: 1,200 kg, driven at the rear, on wheels that are cast as cylinders. It is the next body.
    virtual void add_car(const Pose& pose) = 0;
    virtual void drive(std::size_t car, float throttle, float steering) = 0;

    /// Level, toward +X and +Z from a corner.
    virtual void add_sheet(DVec3 corner) = 0;
    /// Row by row.
    virtual std::vector<DVec3> sheet(std::size_t number) const = 0;
};

std::unique_ptr<GameEngine> make_ours(const Scene& scene, unsigned threads);
std::unique_ptr<GameEngine> make_jolt(const Scene& scene, unsigned threads);
std::unique_ptr<Engine> make_box3d(const Scene& scene, unsigned threads);

} // namespace drft::bench
