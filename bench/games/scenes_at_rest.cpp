#include "scene.hpp"

#include "scenes/random.hpp"

namespace drft::bench {

Scene lattice_of_bodies(BodyKind kind) {
    scenes::Random random(21);
    Part hull = {Part::Kind::hull};
    for (int i = 0; i < 16; ++i) hull.points.push_back(to_float(random.direction()));
    const SharedModel models[] = {model_of({Part::Kind::sphere, {0.8F}}), box_model({0.7F, 0.5F, 0.4F}),
                                  model_of({Part::Kind::capsule, {0.4F, 0.6F}}), model_of(hull)};
    Assembly all;
    for (int i = 0; i < 10'000; ++i) {
        const int layer = i / 625, row = i / 25 % 25;
        const DVec3 place = DVec3{4.0 * (i % 25) + 2, 4.0 * layer + 2, 4.0 * row + 2} + random.in_cube(0.75);
        all.bodies.push_back({models[i % 4], place, to_float(random.rotation()), kind});
    }
    return {.assemblies = {all}, .steps = 2, .gravity = 0, .sleep = false};
}

Scene square_pyramid() {
    Assembly all = {{floor_of(50)}};
    const SharedModel cube = box_model({1, 1, 1});
    for (int layer = 0, side = 15; side > 0; ++layer, --side)
        for (int i = 0; i < side; ++i)
            for (int j = 0; j < side; ++j)
                all.bodies.push_back({cube, {2.0 * i - (side - 1), 1 + 2.5 * layer, 2.0 * j - (side - 1)}});
    for (BodySpec& body : all.bodies) body.friction = 0.5F;
    return {.assemblies = {all}, .steps = 90, .gravity = 9.81F, .sleep = false};
}

Scene sleepers_on_tiles() {
    Assembly all;
    const SharedModel tile = box_model({1, 0.5F, 1}), cube = box_model({0.5F, 0.5F, 0.5F});
    for (int i = 0; i < 100; ++i)
        for (int j = 0; j < 100; ++j) all.bodies.push_back({tile, {2.0 * i, -0.5, 2.0 * j}, {}, BodyKind::fixed});
    for (int i = 0; i < 20; ++i)
        for (int j = 0; j < 10; ++j) all.bodies.push_back({cube, {4.0 * i + 10, 0.5, 4.0 * j + 10}});
    return {.assemblies = {all}, .steps = 90};
}

} // namespace drft::bench
