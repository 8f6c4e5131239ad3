// A cloth's substeps, by extended position-based dynamics with one iteration in each.
//
// A constraint C = |sum(k x)| - rest of compliance a moves each particle by -w k u C / (sum(w k^2) + a / h^2), where u
// is the direction of the sum and w the particle's inverse mass. Velocities are then what the moves came to.
//
// Air pushes on a face with density * drag * |v| (v.n) / 2 for each square metre, integrated implicitly.

#include "physics/cloth/cloth_solver.hpp"
#include "physics/solver/wide.hpp"

namespace drft::physics_detail {
DRFT_LANES_BEGIN
namespace {

/// Kilograms a cubic metre.
constexpr float air_density = 1.2F;
/// Metres a second that are added to the air's speed, so that a slow cloth settles; and the drag along a face, over
/// that across it.
constexpr float stirring_speed = 0.5F, skin_drag = 0.1F;

DRFT_INLINE V load(const WideVec3& v) {
    return {F::load(v.x), F::load(v.y), F::load(v.z)};
}
DRFT_INLINE void store(const V& v, WideVec3& to) {
    v.x.store(to.x);
    v.y.store(to.y);
    v.z.store(to.z);
}

/// Eight particles in a row.
struct Run {
    DRFT_INLINE ParticleMove* operator[](std::size_t lane) const { return first + lane; }
    ParticleMove* first;
};
/// Eight by their numbers.
struct Picked {
    DRFT_INLINE ParticleMove* operator[](std::size_t lane) const { return all + lanes[lane]; }
    ParticleMove* all;
    const std::uint32_t* lanes;
};

template <class Address>
DRFT_INLINE void scatter(Address address, const V& move, F weight) {
    F rows[4] = {move.x, move.y, move.z, weight};
    transpose(rows[0], rows[1], rows[2], rows[3]);
    DRFT_UNROLL
    for (std::size_t i = 0; i < 4; ++i) {
        half<0>(rows[i]).store(address[i]);
        half<1>(rows[i]).store(address[i + 4]);
    }
}

/// The factors sum to 0, so the sum is taken from the first corner, which loses least.
template <std::size_t Corners>
DRFT_INLINE V sum_of(const ClothBatch<Corners>& batch, ParticleMove* moves, Rows (&corners)[Corners]) {
    DRFT_UNROLL
    for (std::size_t i = 0; i < Corners; ++i) corners[i] = gather(Picked{moves, batch.particles[i]});
    if constexpr (Corners == 2) {
        return corners[1].v - corners[0].v;
    } else {
        const auto term = [&](std::size_t i) { return (corners[i].v - corners[0].v) * F::load(batch.factors[i]); };
        return (term(1) + term(2)) + term(3);
    }
}

template <std::size_t Corners>
WideVec3* find_bases(std::span<const ClothBatch<Corners>> batches, ParticleMove* moves, WideVec3* bases) {
    Rows corners[Corners];
    for (const ClothBatch<Corners>& batch : batches) store(sum_of(batch, moves, corners), *bases++);
    return bases;
}

/// One that is applied in one of `stride` substeps pushes so many times as hard.
template <std::size_t Corners>
void solve(std::span<const ClothBatch<Corners>> batches, const WideVec3* bases, ParticleMove* moves, float h,
           float stride) {
    const F rate = F::splat(1 / (h * h * stride));
    for (const ClothBatch<Corners>& batch : batches) {
        Rows corners[Corners];
        const V sum = load(*bases++) + sum_of(batch, moves, corners);
        F shares[Corners], response = F::load(batch.compliance) * rate;
        DRFT_UNROLL
        for (std::size_t i = 0; i < Corners; ++i) {
            if constexpr (Corners == 2) {
                shares[i] = i == 0 ? -corners[i].w : corners[i].w;
                response += corners[i].w;
            } else {
                shares[i] = corners[i].w * F::load(batch.factors[i]);
                response += shares[i] * F::load(batch.factors[i]);
            }
        }
        const F size = sqrt(dot(sum, sum));
        const V push = sum * ((F::load(batch.rest) - size) / (size * response + 1e-20F));
        DRFT_UNROLL
        for (std::size_t i = 0; i < Corners; ++i)
            scatter(Picked{moves, batch.particles[i]}, corners[i].v + push * shares[i], corners[i].w);
    }
}

void integrate(const ClothFabric& fabric, const ClothSettings& settings, ClothWork& work, bool has_moved) {
    const F h = F::splat(settings.substep), rate = F::splat(1 / settings.substep);
    const V fall = V{F::splat(settings.gravity.x), F::splat(settings.gravity.y), F::splat(settings.gravity.z)} * h;
    const float drag = air_density * fabric.drag / (2 * fabric.density) * settings.substep;
    for (std::size_t i = 0; i < work.blocks.size(); ++i) {
        ParticleBlock& block = work.blocks[i];
        const Run run = {work.moves.data() + i * batch_width};
        const Rows now = gather(run);
        const V velocity = (has_moved ? (now.v - load(block.before)) * rate : load(block.velocity)) + fall;
        const V air = load(block.wind) - velocity, normal = load(block.normal);
        const F across = (sqrt(dot(air, air)) + stirring_speed) * drag, share = across / (across + 1.0F);
        const V blown = (normal * (dot(normal, air) * (1 - skin_drag)) + air * F::splat(skin_drag)) * share;
        store(now.v, block.before);
        scatter(run, now.v + (velocity + blown) * select(now.w > 0.0F, h, zero()), now.w);
    }
}

void hold_tethers(ClothWork& work, float time) {
    for (std::size_t i = 0; i < work.blocks.size(); ++i) {
        ParticleBlock& block = work.blocks[i];
        const Run run = {work.moves.data() + i * batch_width};
        const Rows now = gather(run);
        const V away = load(block.from_pin) + (now.v - load(block.pin_velocity) * F::splat(time));
        const F distance = sqrt(dot(away, away)), slack = F::load(block.tether) - distance;
        if (!any(slack < 0.0F)) continue;
        const V pull = away * (min(slack, zero()) / (distance + 1e-20F));
        store(load(block.pulled) + pull, block.pulled);
        scatter(run, now.v + pull, now.w);
    }
}

/// Of a body, at an arm and along a unit direction.
DRFT_INLINE float yield_of(const ClothCollider& body, Vec3 arm, Vec3 direction) {
    const Vec3 lever = cross(arm, direction);
    return body.dynamics.inverse_mass + dot(lever, body.dynamics.inverse_inertia_times(lever));
}

/// By kilogram metres, in a substep of `h`.
DRFT_INLINE void shove(ClothCollider& body, Vec3 arm, Vec3 push, float h) {
    const Vec3 moment = cross(arm, push), shift = push * body.dynamics.inverse_mass,
               turn = body.dynamics.inverse_inertia_times(moment);
    body.translation += shift;
    body.rotation += turn;
    body.linear_velocity += shift / h;
    body.angular_velocity += turn / h;
    body.impulse += push / h;
    body.angular_impulse += moment / h;
}

/// Ropes go first, and by turns from either end, so that no side of a bar is favored.
void hold_links(ClothWork& work, float h, float progress, bool backward) {
    const auto move_of = [&](const ClothAnchor& anchor) {
        const ClothCollider& body = work.colliders[anchor.collider];
        const Vec3 swept = cross(body.rotation, anchor.arm);
        return anchor.drift * progress + body.translation + swept + cross(body.rotation, swept) * 0.5F;
    };
    // An arm that lagged behind its body would feed a swing about the pin.
    const auto arm_of = [&](const ClothAnchor& anchor) {
        return anchor.arm + cross(work.colliders[anchor.collider].rotation, anchor.arm);
    };
    for (std::size_t i = 0; i < work.ropes.size(); ++i) {
        const ClothLink& rope = work.ropes[backward ? work.ropes.size() - 1 - i : i];
        const ClothAnchor &own = work.anchors[rope.pin], &other = work.anchors[rope.other];
        const Vec3 away = rope.away + move_of(other) - move_of(own);
        const float distance = length(away);
        if (distance <= rope.length) continue;
        ClothCollider &a = work.colliders[own.collider], &b = work.colliders[other.collider];
        const Vec3 direction = away / distance;
        const float yield = yield_of(a, arm_of(own), direction) + yield_of(b, arm_of(other), direction);
        const Vec3 pull = direction * ((distance - rope.length) / yield);
        shove(a, arm_of(own), pull, h);
        shove(b, arm_of(other), -pull, h);
    }
    for (const ClothLink& link : work.links) {
        const ClothAnchor& anchor = work.anchors[link.pin];
        ParticleMove& particle = work.moves[link.other];
        const Vec3 away = link.away + particle.move - move_of(anchor);
        const float distance = length(away);
        if (distance <= link.length) continue;
        ClothCollider& body = work.colliders[anchor.collider];
        const Vec3 direction = away / distance;
        const Vec3 pull =
            direction * ((distance - link.length) / (particle.weight + yield_of(body, arm_of(anchor), direction)));
        particle.move -= pull * particle.weight;
        shove(body, arm_of(anchor), pull, h);
    }
}

/// An overlap that a contact began with is taken out evenly over the step, of which `progress` has passed.
void solve_contacts(ClothWork& work, float h, float progress) {
    for (const ClothContact& contact : work.contacts) {
        ParticleMove& particle = work.moves[contact.particle];
        ClothCollider& body = work.colliders[contact.collider];
        const Vec3 normal = contact.normal, arm = contact.arm;
        const bool moves = contact.collider != 0;
        const Vec3 against = moves ? particle.move - (body.translation + cross(body.rotation, arm)) : particle.move;
        const float depth = -(contact.separation * (contact.separation < 0 ? progress : 1) + dot(normal, against));
        if (depth <= 0) continue;
        Vec3 slid =
            particle.move - work.blocks[contact.particle / batch_width].before.get(contact.particle % batch_width);
        if (moves) slid -= (body.linear_velocity + cross(body.angular_velocity, arm)) * h;
        slid -= normal * dot(slid, normal);
        const float grip = contact.friction * depth, squared = dot(slid, slid);
        const Vec3 correction = normal * depth - (squared > grip * grip ? slid * (grip / square_root(squared)) : slid);
        if (body.dynamics.inverse_mass == 0) {
            particle.move += correction;
            continue;
        }
        const Vec3 push = correction / (particle.weight + yield_of(body, arm, normal));
        particle.move += push * particle.weight;
        shove(body, arm, -push, h);
    }
}

} // namespace

void run_cloth(const ClothDefinition& cloth, const ClothSettings& settings, ClothWork& work) {
    ParticleMove* const moves = work.moves.data();
    WideVec3* const hinge_bases = find_bases<2>(cloth.edges, moves, work.bases.data());
    find_bases<4>(cloth.hinges, moves, hinge_bases);
    for (ParticleMove& particle : work.moves) particle.move = {};

    const float h = settings.substep;
    for (std::uint32_t substep = 0; substep < settings.substeps; ++substep) {
        integrate(cloth.fabric, settings, work, substep != 0);
        for (ClothCollider& body : work.colliders) {
            body.linear_velocity += body.dynamics.acceleration * h;
            body.translation += body.linear_velocity * h;
            body.rotation += body.angular_velocity * h;
        }
        if (substep % cloth.bending_stride == 0)
            solve<4>(cloth.hinges, hinge_bases, moves, h,
                     static_cast<float>(std::min(cloth.bending_stride, settings.substeps - substep)));
        solve<2>(cloth.edges, work.bases.data(), moves, h, 1);
        const auto done = static_cast<float>(substep + 1);
        if (!cloth.pins.empty()) hold_tethers(work, done * h);
        const float progress = done / static_cast<float>(settings.substeps);
        hold_links(work, h, progress, substep % 2 != 0);
        solve_contacts(work, h, progress);
    }
    for (std::size_t i = 0; i < work.blocks.size(); ++i) {
        ParticleBlock& block = work.blocks[i];
        store((gather(Run{moves + i * batch_width}).v - load(block.before)) * F::splat(1 / h), block.velocity);
    }
}

DRFT_LANES_END
} // namespace drft::physics_detail
