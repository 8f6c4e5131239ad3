#include "physics/snapshot/yard.hpp"

namespace drft::test {

Yard::Yard()
    : mesh(flat_mesh(4, 20)),
      field(must(Heightfield::create(std::vector(9, 0.0F), {.width = 3, .depth = 3, .spacing = 4}))),
      set(must(ColliderSet::create())), stage({.gravity = {0, -9.5F, 0},
                                               .substeps = 6,
                                               .iterations = 2,
                                               .speculative_margin = 0.03F,
                                               .contact_hertz = 40,
                                               .contact_damping = 8,
                                               .joint_hertz = 70,
                                               .joint_damping = 3,
                                               .linear_damping = 0.01F,
                                               .angular_damping = 0.2F,
                                               .friction_model = FrictionModel::elliptical}),
      character(must(Character::create({-20, 1.2, 0}, {.radius = 0.3,
                                                       .half_height = 0.5,
                                                       .step_height = 0.25,
                                                       .max_speed = 4,
                                                       .jump_speed = 5,
                                                       .coyote_ticks = 4,
                                                       .mass = 70,
                                                       .filter = {.layer = 3, .sensors = false}}))) {
    PhysicsWorld& world = stage.world;
    const auto add = [&](const auto& shape, BodyOptions options) {
        options.key = 100 + bodies.size();
        options.user_data = 7 * options.key;
        return bodies.emplace_back(stage.add(shape, options));
    };
    must(set.add(std::vector{Aabb{{-2, -1, 18}, {2, 0, 22}}}, {.key = 1}));
    must(world.attach(&set, {.friction = 0.7F, .layer = 5}));
    add(Surface(mesh), {.kind = BodyKind::fixed, .friction = 0.6F});
    add(Surface(field), {.kind = BodyKind::fixed, .pose = {{16, 0, -4}}});
    add(box_shape(1, 1, 1), {.kind = BodyKind::fixed, .pose = {{-8, 0.5, 0}}, .sensor = true});
    platform = add(box_shape(3, 0.2F, 3),
                   {.kind = BodyKind::kinematic, .pose = {{-20, 0, 0}}, .linear_velocity = {0, 0, 0.5F}});

    scenes::Random random(3);
    for (std::uint32_t i = 0; i < 10; ++i)
        add(assorted_parts(i, random), {.pose = {{2.0 * i - 9, 0.6, 0}},
                                        .angular_velocity = {0, 1, 0},
                                        .density = 300 + 50 * static_cast<float>(i),
                                        .friction = 0.4F,
                                        .restitution = 0.1F,
                                        .gravity_scale = 0.9F,
                                        .layer = 3,
                                        .mask = 0xFF});
    const Vec3 corners[] = {{-0.3F, 0, -0.3F}, {0.3F, 0, -0.3F}, {0, 0, 0.4F}, {0, 0.4F, 0}};
    add(must(ConvexShape::hull(corners, 0.05)), {.pose = {{20, 0.2, 0}}});
    add(ball_shape(0.3), {.pose = {{0, 0.3, 20}}});
    sleeper = add(box_shape(0.5F, 0.5F, 0.5F), {.pose = {{0, 0.5, 6}}, .asleep = true});
    pushed = add(ball_shape(0.5), {.pose = {{0, 30, 0}}, .gravity_scale = 0});
    must(world.ignore_pair(pushed, platform));

    for (int i = 0; i < 8; ++i) {
        const DVec3 anchor = {3.0 * i - 10, 8, -6};
        hung.push_back(
            add(box_shape(0.2F, 0.2F, 0.2F), {.pose = {anchor - DVec3{0, 1, 0}}, .linear_velocity = {1, 0, 0.5F}}));
        JointOptions joint = {.kind = static_cast<JointKind>(i % 7), .body_b = hung.back(), .anchor_a = anchor};
        joint.axis = joint.kind == JointKind::cone_twist ? Vec3{0, -1, 0} : Vec3{0, 0, 1};
        if (joint.kind != JointKind::distance) joint.limits = {-0.25F, 0.5F};
        if (joint.kind == JointKind::prismatic) joint.motor = {1, 500};
        joint.swing_limit = 0.4F;
        joint.linear[1] = {-0.5F, 0};
        joint.angular[1] = unlimited_range;
        if (i == 7) joint.break_impulse = 0.1F;
        joints.push_back(must(world.add_joint(joint)));
    }
    removed = stage.add_cube({4, 0.5, 6});
}

void Yard::play() {
    for (int i = 0; i < 40; ++i) {
        stage.run(1);
        must(character.move(stage.world, tick, {.velocity = {1, 0, 0}}));
    }
    must(stage.world.remove_body(removed));
    must(stage.world.apply_force(pushed, {0, 0, 60 * stage.state(pushed).mass}));
}

} // namespace drft::test
