#include "scene.hpp"

#include "base/internal/elementary.hpp"
#include "scenes/random.hpp"

namespace drft::bench {

namespace {

constexpr float earth_gravity = 9.81F;

double waves(double x, double z) {
    return sine_cosine(x).sine * sine_cosine(z).cosine;
}

} // namespace

Scene convex_vs_mesh() {
    const auto height = [](double x, double z) { return 5 + 5 * waves((x + 150) / 6, (z + 150) / 6); };
    const SharedModel models[] = {
        box_model({0.5F, 0.75F, 1}), model_of({Part::Kind::sphere, {0.5F}}),
        model_of({Part::Kind::capsule, {0.5F, 0.75F}}),
        model_of({Part::Kind::hull, {}, {{0, 1, 0}, {1, 0, 0}, {-1, 0, 0}, {0, 0, 1}, {0, 0, -1}}})};
    Assembly all = {{{grid_model({-150, -150}, {150, 150}, 3, height), {}, {}, BodyKind::fixed}}};
    for (int x = -10; x <= 10; ++x)
        for (int s = 0; s < 4; ++s)
            for (int z = -10; z <= 10; ++z) all.bodies.push_back({models[s], {7.5 * x, 15 + 2.0 * s, 7.5 * z}});
    for (BodySpec& body : all.bodies) {
        body.friction = 0.5F;
        body.restitution = 0.6F;
    }
    return {
        .assemblies = {all}, .steps = 300, .gravity = earth_gravity, .few_iterations = true, .is_lost = [=](DVec3 at) {
            return !(at.y >= height(at.x, at.z) - 1);
        }};
}

Scene ragdoll_piles() {
    const auto height = [](double x, double z) { return 0.5 * waves(x / 2, z / 2); };
    Scene scene = {.assemblies = {{{{grid_model({-40, -40}, {40, 40}, 1, height), {}, {}, BodyKind::fixed}}}},
                   .steps = 180,
                   .gravity = earth_gravity,
                   .is_lost = [=](DVec3 at) { return !(at.y >= height(at.x, at.z) - 0.2); }};
    for (const double x : {-6.0, -2.0, 2.0, 6.0}) {
        for (const double z : {-6.0, -2.0, 2.0, 6.0}) {
            for (int i = 0; i < 10; ++i) {
                const Quat rotation = turn({0, 1, 0}, 36 * i) * turn({1, 0, 0}, -90);
                const DVec3 waist = {x, height(x, z) + 0.6 + 0.6 * i, z};
                scene.assemblies.push_back(ragdoll({waist - to_double(rotate(rotation, Vec3{0, 1, 0})), rotation}));
            }
        }
    }
    return scene;
}

Scene driven_ragdolls() {
    Scene scene = ragdoll_piles();
    scene.holds_pose = true;
    return scene;
}

Scene driving_ground() {
    const SharedModel ground = std::make_shared<Model>(Model{{}, static_cast<scenes::Triangles>(scenes::ray_scene())});
    return {.assemblies = {{{{ground, {}, {}, BodyKind::fixed}}}}, .steps = 300, .gravity = earth_gravity};
}

Scene row_of_spheres() {
    Assembly all = {{floor_of(100)}};
    const SharedModel sphere = model_of({Part::Kind::sphere, {1}});
    for (int i = 0; i < 16; ++i) all.bodies.push_back({sphere, {5.0 * i, 2, 0}, {}, BodyKind::fixed});
    return {.assemblies = {all}, .steps = 120, .gravity = earth_gravity, .sleep = false};
}

Scene high_speed() {
    Assembly all;
    for (std::size_t wall = 0; wall < 6; ++wall) {
        Vec3 half = {50, 50, 50};
        DVec3 place;
        half[wall / 2] = 0.2F;
        place[wall / 2] = wall % 2 == 0 ? -50 : 50;
        all.bodies.push_back(
            {.model = box_model(half), .position = place, .kind = BodyKind::fixed, .friction = 1, .restitution = 1});
    }
    const SharedModel models[] = {
        model_of({Part::Kind::sphere, {0.5F}}), box_model({0.25F, 0.5F, 0.5F}),
        std::make_shared<Model>(Model{{{Part::Kind::capsule, {0.125F, 0.5F}, {}, {0, 0.5F, 0}},
                                       {Part::Kind::box, {0.5F, 0.125F, 0.125F}, {}, {0.5F, 0, 0}}}})};
    scenes::Random random(11);
    for (int i = 0; i < 5000; ++i)
        all.bodies.push_back({.model = models[i % 3],
                              .position = random.in_cube(45),
                              .rotation = to_float(random.rotation()),
                              .linear_velocity = to_float(random.direction() * 250.0),
                              .friction = static_cast<float>(random.between(0.5, 1)),
                              .restitution = static_cast<float>(random.between(0.9, 1))});
    return {.assemblies = {all}, .steps = 30, .gravity = earth_gravity, .linear_cast = true, .is_lost = [](DVec3 at) {
                return !(max_component(abs(at)) <= 51);
            }};
}

Scene character_course() {
    const auto height = [](double x, double z) { return 2 * waves(0.4 * (x + 25), 0.4 * (z + 25)); };
    Assembly all = {{{grid_model({-25, -25}, {25, 25}, 0.5, height), {}, {}, BodyKind::fixed}}};
    for (int i = 0; i < 10; ++i) {
        const float half = 4 - 0.4F * static_cast<float>(i);
        all.bodies.push_back({box_model({half, 0.15F, half}), {-4, 0.3 * i - 1, 0}, {}, BodyKind::fixed});
        all.bodies.push_back({box_model({0.1F, 2.5F, 0.1F}), {2, 1, 2 + 0.2 * i}, {}, BodyKind::fixed});
    }
    const SharedModel cube = box_model({0.25F, 0.25F, 0.25F});
    for (int z = -20; z < 20; z += 4)
        for (int x = -20; x < 20; x += 4)
            all.bodies.push_back({.model = cube, .position = {1.0 * x, 5, 1.0 * z}, .density = 8});
    for (BodySpec& body : all.bodies) body.friction = 0.2F;
    return {.assemblies = {all}, .steps = 300, .gravity = earth_gravity};
}

} // namespace drft::bench
