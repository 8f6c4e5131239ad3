#include "physics/chaos.hpp"

#include "scenes/terrain.hpp"

#include <algorithm>

namespace drft::test {

namespace {

TriangleMesh half_bowl(int first_column) {
    std::vector<Vec3> positions;
    for (int z = -6; z <= 6; ++z) {
        for (int x = first_column; x <= first_column + 12; ++x) {
            const double bump = scenes::lattice(1, static_cast<std::uint64_t>(std::int64_t{x} + 20),
                                                static_cast<std::uint64_t>(std::int64_t{z} + 20));
            positions.push_back(to_float(DVec3{1.0 * x, 0.03 * (x * x + 4 * z * z) + 0.2 * bump, 2.0 * z}));
        }
    }
    return must(TriangleMesh::build(positions, scenes::grid_indices(12)));
}

} // namespace

Chaos::Chaos(std::uint32_t body_count, Tasks* tasks, bool reversed)
    : left(half_bowl(-12)), right(half_bowl(0)), set(must(ColliderSet::create())),
      stage({.friction_model = FrictionModel::elliptical, .tasks = tasks}) {
    must(stage.world.attach(&set));
    const MaterialId belt = must(stage.world.add_material(
        {.friction = 0.3F, .static_friction = 0.6F, .rolling_resistance = 0.02F, .surface_velocity = {0.5F, 0, 0}}));
    std::vector<BodyId> ids(body_count);
    for (std::uint32_t turn = 0; turn < body_count; ++turn) {
        const std::uint32_t i = reversed ? body_count - 1 - turn : turn;
        scenes::Random random(i);
        const std::uint32_t row = i / 8 % 8, layer = i / 64;
        const DVec3 place = DVec3{i % 8 - 3.5, 1.8 + layer, row - 3.5} + random.in_cube(0.1);
        BodyOptions options = {
            .pose = {place, to_float(random.rotation())}, .restitution = i % 5 == 0 ? 0.5F : 0, .key = 10 + i};
        if (i == 0)
            options = {.kind = BodyKind::kinematic, .pose = {{0, 0.6, 0}}, .angular_velocity = {0, 2, 0}, .key = 10};
        options.locked_rotation.y = i % 9 == 4;
        if (i % 4 == 3) options.material = belt;
        if (i == 1) stage.add(Surface(left), {.kind = BodyKind::kinematic, .linear_velocity = {0, 0.05F, 0}, .key = 1});
        if (i == 2) stage.add(ball_shape(2), {.kind = BodyKind::fixed, .sensor = true, .key = 2});
        if (i == 3) must(set.add(std::vector{Collider(Surface(right))}, {.key = 1}));
        if (i == 4)
            must(set.add(std::vector{Aabb{{2, 0, -1}, {3, 0.8F, 0}}, Aabb{{2, 0, 0}, {3, 0.8F, 1}}}, {.key = 2}));
        ids[i] =
            i == 0 ? stage.add(box_shape(1.5F, 0.3F, 0.2F), options) : stage.add(assorted_parts(i, random), options);
    }
    for (std::uint32_t i = 8; i + 1 < body_count; i += 3) {
        const auto kind = static_cast<JointKind>(i % 8);
        must(stage.world.add_joint({.kind = kind,
                                    .body_a = ids[i],
                                    .body_b = ids[i + 1],
                                    .limits = {-0.5F, 1.2F},
                                    .swing_limit = 0.6F,
                                    .motor = {2, kind == JointKind::revolute ? 50.0F : 0},
                                    .break_impulse = 400,
                                    .spring = i % 5 < 2 ? JointSpring::of_frequency(3, 0.5F) : JointSpring{},
                                    .limit_spring = i % 5 == 2 ? JointSpring{5000, 100} : JointSpring{},
                                    .friction = i % 5 % 2 == 1 ? 20.0F : 0}));
    }
    must(stage.world.ignore_pair(ids[5], ids[6]));
    must(stage.world.add_fluid({.bounds = {{-4, -1, -4}, {4, 0.5, 4}}, .current = {0, 0, 0.3F}}));
    must(stage.world.drive(must(stage.world.add_car({.pose = {{8, 2.6, 0}}, .key = 3})),
                           {.throttle = 0.6F, .steering = 0.4F}));
    for (const BodyId holder : {BodyId{}, ids[7]}) {
        const ClothPin pins[] = {{0, holder}};
        const ClothOptions options = {.pose = {{holder ? 3.0 : -4.0, 3, -4.2}}, .pins = pins};
        must(stage.world.set_wind(must(stage.world.add_cloth(ClothGrid{2, 2, 5, 5}, options)), {{1, 0, 4}}));
    }
}

void Chaos::advance(Stage& played) const {
    played.run(1);
    PhysicsWorld& world = played.world;
    const std::uint64_t step = world.counts().steps;
    scenes::Random random(step + world.contact_changes().size());
    const Pose above = {DVec3{0, 9, 0} + random.in_cube(3)};
    const std::optional<BodyHit> hit = step % 2 == 0 ? world.cast_ray({above.position, {0, -12, 0}})
                                                     : world.cast_shape(ball_shape(0.3), above, {0, -12, 0});
    if (!hit || played.state(hit->body).kind != BodyKind::dynamic) return;
    must(world.apply_impulse(hit->body, hit->normal * 300.0F, hit->position));
    must(world.apply_torque(hit->body, {0, 200, 0}));
    if (step % 5 != 0) return;
    must(world.remove_body(hit->body));
    played.add(ball_shape(0.1), {.pose = above, .linear_velocity = {5, -80, 0}, .key = 10000 + step});
}

void Chaos::run(int ticks) {
    for (int i = 0; i < ticks; ++i) advance(stage);
}

std::uint64_t Chaos::hash() const {
    std::vector<BodyId> bodies(stage.world.counts().bodies + 1);
    bodies.resize(stage.world.find_overlaps(ball_shape(1e4), {}, bodies));
    Fnv1a hash;
    for (const BodyId body : bodies) {
        const BodyState state = stage.state(body);
        hash.add_value(state.pose);
        hash.add_value(state.linear_velocity);
        hash.add_value(state.angular_velocity);
    }
    hash.add_value(must(stage.world.state(ClothId{1, 1})).bounds);
    return hash.value();
}

} // namespace drft::test
