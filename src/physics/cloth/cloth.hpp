#pragma once

#include <drft/physics/cloth.hpp>

#include "physics/solver/solver_types.hpp"
#include "physics/world/components.hpp"

namespace drft::physics_detail {

/// Substeps a second, at least. A fixed rate keeps a cloth's stiffness from depending on the step.
inline constexpr float cloth_rate = 480;
/// Stiff fabric and heavy bodies double that, up to this.
inline constexpr float max_cloth_rate = 8 * cloth_rate;

/// Eight constraints on different particles, each holding the length of sum(factor * position) at `rest`. An edge's
/// factors are -1 and 1. Lanes that are not used name the particle after the last, which has no weight.
template <std::size_t Corners>
struct alignas(32) ClothBatch {
    std::uint32_t particles[Corners][batch_width];
    float factors[Corners == 2 ? 1 : Corners][batch_width];
    float rest[batch_width], compliance[batch_width];
};

struct PinRecord {
    /// Where the cloth's frame was in the body's; for the world, its rotation alone.
    DVec3 position;
    Quat rotation;
    ClothPin pin;
};

/// Vertices at one place are one particle. Particles are in Morton order, so that those of a run are near each other.
struct ClothDefinition {
    struct Tether {
        /// The nearest along the cloth, and how far that is; `no_pin` where none can be reached.
        std::uint32_t pin;
        float length;
    };
    static constexpr std::uint32_t no_pin = 0xFFFFFFFF;

    explicit ClothDefinition(Allocator* allocator)
        : vertices(allocator), indices(allocator), pins(allocator), particle_of(allocator), triangles(allocator),
          weights(allocator), tethers(allocator), ropes(allocator), edges(allocator), hinges(allocator) {}
    std::size_t particle_count() const { return weights.size(); }

    /// As given.
    DVec3 origin;
    ClothFabric fabric;
    Array<Vec3> vertices;
    Array<std::uint32_t> indices;
    Array<PinRecord> pins;

    /// By vertex; and three particles for each triangle that has an area.
    Array<std::uint32_t> particle_of, triangles;
    /// Inverse masses.
    Array<float> weights;
    Array<Tether> tethers;
    /// By pin, to the nearest that something else holds. They bear what hangs from the cloth. Empty with one holder.
    Array<Tether> ropes;
    Array<ClothBatch<2>> edges;
    Array<ClothBatch<4>> hinges;
    float mass = 0;
    /// Of particle 0, which the vertices that are in no triangle share.
    Vec3 first_place;
    /// Substeps a second, by itself.
    float rate = cloth_rate;
    /// Soft bending is applied in only one of so many substeps.
    std::uint32_t bending_stride = 1;
};

struct ClothMotion {
    DVec3 origin;
    /// Of its particles, from there.
    Aabb bounds;
    Wind wind;
    /// Seconds: for which it has been still, and on the clock of its gusts.
    float rest_time = 0, time = 0;

    bool is_asleep() const { return rest_time >= 1; }
};

/// After the particles comes one for each pin, whose position is its place in its body's frame.
struct Particle {
    Vec3 position, velocity;
};

using Cloth = Component<ClothDefinition, ClothMotion, Particle>;

/// Checks what was given, and works out the rest.
Status complete(ClothDefinition& cloth);
Status check(const Wind& wind);
/// By particle, of any length.
void sum_normals(const ClothDefinition& cloth, std::span<const Particle> particles, std::span<Vec3> normals);

} // namespace drft::physics_detail
