// Changes a few bytes of a saved world, mends its size and checksum, and uses whatever is restored.

#include <drft/physics/character.hpp>

#include "physics/snapshot/saved_state.hpp"

#include <cstdlib>
#include <vector>

namespace {

using namespace drft;
using physics_detail::SavedHeader;

void must(bool holds) {
    if (!holds) std::abort();
}

/// Every shape and joint, a sensor, a sleeper, an exclusion, a free slot and a pending exit.
std::vector<std::byte> saved_scene() {
    PhysicsWorld world = *PhysicsWorld::create();
    const Vec3 corners[] = {{-0.4F, -0.3F, 0}, {0.4F, -0.3F, 0.3F}, {0.2F, -0.3F, -0.4F}, {0, 0.4F, 0}};
    const ConvexShape shapes[] = {*ConvexShape::box({0.4F, 0.3F, 0.4F}), *ConvexShape::sphere(0.3),
                                  *ConvexShape::capsule(0.2, 0.1), *ConvexShape::cylinder(0.4, 0.3),
                                  *ConvexShape::hull(corners)};
    must(world.add_body(*ConvexShape::box({9, 1, 9}), {.kind = BodyKind::fixed, .pose = {{0, -1, 0}}}).ok());
    BodyId bodies[8];
    for (std::uint32_t i = 0; i < 8; ++i) {
        const BodyOptions options = {
            .kind = i == 6 ? BodyKind::kinematic : BodyKind::dynamic, .pose = {{0.7 * i, 0.3, 0}}, .sensor = i == 7};
        bodies[i] = i == 5 ? *world.add_body(std::span(shapes, 2), options) : *world.add_body(shapes[i % 5], options);
        if (i > 0)
            must(world
                     .add_joint({.kind = static_cast<JointKind>(i - 1),
                                 .body_a = bodies[i - 1],
                                 .body_b = bodies[i],
                                 .length = 0.7F,
                                 .swing_limit = 1})
                     .ok());
    }
    const BodyId passing = *world.add_body(shapes[1], {.pose = {{0, 0.3, 3}}});
    must(world.add_body(shapes[0], {.pose = {{0, 0.3, -3}}, .asleep = true}) &&
         world.ignore_pair(bodies[0], bodies[1]));
    for (int step = 0; step < 3; ++step) must(world.step(1.0 / 60).ok());
    Array<std::byte> bytes;
    must(world.remove_body(passing) && world.save(bytes));
    return {bytes.begin(), bytes.end()};
}

void use(PhysicsWorld& world) {
    static const ConvexShape ball = *ConvexShape::sphere(0.5);
    Character character = *Character::create({2, 1, 0.5});
    // A world may ask for 65,536 passes a step, which are no more likely to fail than a few.
    const int steps = world.options().substeps * world.options().iterations > 64 ? 0 : 2;
    for (int step = 0; step < steps; ++step)
        must(world.step(1.0 / 60) && character.move(world, 1.0 / 60, {.velocity = {0, 0, -5}}));
    must(is_finite(character.position()));
    for (const auto& hit : {world.cast_ray({{-2, 0.3, 0}, {9, 0, 0}}), world.cast_shape(ball, {{2, 3, 0}}, {0, -4, 0})})
        must(!hit || (hit->fraction >= 0 && hit->fraction <= 1));
    BodyId touched[16];
    for (const BodyId body :
         std::span(touched, std::min(std::size(touched), world.find_overlaps(ball, {{2, 0.3, 0}}, touched))))
        must(is_finite(world.state(body)->pose.position) && world.remove_body(body));

    // Whatever a world has come to, it can be saved and restored.
    Array<ContactEvent> events;
    Array<std::byte> bytes;
    must(world.contact_events(events) && world.save(bytes) && world.restore(bytes));
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const std::vector<std::byte> original = saved_scene();
    if (size == 0) return 0;
    std::vector<std::byte> bytes(original.begin(), original.end() - (data[0] > 240 ? 16 * (data[0] - 240) : 0));
    for (std::size_t i = 1; i + 3 <= size; i += 3)
        bytes[(data[i] | std::size_t{data[i + 1]} << 8) % bytes.size()] = std::byte{data[i + 2]};

    SavedHeader header;
    std::memcpy(static_cast<void*>(&header), bytes.data(), sizeof header);
    const Bytes payload = Bytes(bytes).subspan(sizeof header);
    header.size = payload.size();
    header.checksum = physics_detail::saved_checksum(payload);
    std::memcpy(bytes.data(), &header, sizeof header);
    if (PhysicsWorld world = *PhysicsWorld::create(); world.restore(bytes)) use(world);
    return 0;
}
