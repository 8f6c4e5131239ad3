#include "scene.hpp"

#include "base/internal/elementary.hpp"

#include <cmath>

namespace drft::bench {

namespace {

Vec3 around_z(double radius, double degrees, double z) {
    const auto [sine, cosine] = sine_cosine(degrees * pi / 180);
    return to_float(DVec3{radius * cosine, radius * sine, z});
}

Part drum_part(double inner, double outer, double from, double to) {
    Part part = {Part::Kind::hull};
    for (const double radius : {inner, outer})
        for (const double angle : {from, to})
            for (const double z : {-10.0, 10.0}) part.points.push_back(around_z(radius, angle, z));
    return part;
}

SharedModel ring_model() {
    constexpr std::uint32_t cells = 16;
    Model model;
    for (std::uint32_t i = 0; i < cells; ++i) {
        for (std::uint32_t j = 0; j < cells; ++j) {
            const auto [sine, cosine] = sine_cosine(2 * pi * j / cells);
            model.mesh.positions.push_back(around_z(3.75 + cosine, 360.0 * i / cells, sine));
            const auto at = [&](std::uint32_t u, std::uint32_t v) { return (i + u) % cells * cells + (j + v) % cells; };
            model.mesh.indices.insert(model.mesh.indices.end(),
                                      {at(0, 0), at(1, 0), at(1, 1), at(0, 0), at(1, 1), at(0, 1)});
        }
    }
    return std::make_shared<Model>(std::move(model));
}

} // namespace

Scene large_pyramid() {
    Assembly all = {{floor_of(400)}};
    const SharedModel cube = box_model({0.5F, 0.5F, 0.5F});
    for (int i = 0; i < 100; ++i)
        for (int j = 0; j < 100 - i; ++j)
            all.bodies.push_back({.model = cube, .position = {-49.5 + i / 2.0 + j, i + 0.5, 0}, .density = 100});
    return {.assemblies = {all}, .steps = 60, .sleep = false, .stands = true};
}

Scene joint_grid() {
    constexpr std::size_t side = 100;
    Assembly all;
    const SharedModel ball = model_of({Part::Kind::sphere, {0.4F}});
    for (std::size_t k = 0; k < side; ++k) {
        for (std::size_t i = 0; i < side; ++i) {
            const std::size_t body = all.bodies.size();
            const DVec3 at = {static_cast<double>(k), -static_cast<double>(i), 0};
            all.bodies.push_back(
                {.model = ball, .position = at, .kind = i == 0 ? BodyKind::fixed : BodyKind::dynamic, .ghost = true});
            if (i > 0) all.joints.push_back({JointSpec::Kind::ball, body - 1, body, at + DVec3{0, 0.5, 0}});
            if (i > 0 && k > 0) all.joints.push_back({JointSpec::Kind::ball, body - side, body, at - DVec3{0.5, 0, 0}});
        }
    }
    return {.assemblies = {all}, .steps = 40, .sleep = false, .is_lost = [](DVec3 at) { return !(at.y > -200); }};
}

Scene convex_pile() {
    std::uint32_t state = 42;
    const auto draw = [&] { return ((state = state * 2147001325U + 715136305U) & 0xFFFF) / 65535.0 - 0.5; };
    Part hull = {Part::Kind::hull};
    while (hull.points.size() < 32)
        if (const DVec3 point = {draw(), draw(), draw()}; length(point) <= 0.5)
            hull.points.push_back(to_float(normalize(point) * 2.0));
    const SharedModel rock = model_of(hull);
    Assembly all = {{floor_of(250)}};
    for (int y = 0; y < 80; ++y)
        for (int z = 0; z < 8; ++z)
            for (int x = 0; x < 8; ++x) all.bodies.push_back({rock, {4.0 * x - 16, 2 + 4.0 * y, 4.0 * z - 16}});
    return {.assemblies = {all}, .steps = 500, .is_lost = [](DVec3 at) {
                return !(at.y >= 0) && std::abs(at.x) < 250 && std::abs(at.z) < 250;
            }};
}

Scene rain() {
    const SharedModel square = grid_model({-7.5, -7.5}, {7.5, 7.5}, 15.0 / 8, [](double, double) { return 0.0; }),
                      ring = ring_model();
    Scene scene = {.assemblies = {{}}, .steps = 280, .is_lost = [](DVec3 at) { return !(at.y >= -0.2); }};
    for (int i = 0; i < 10; ++i)
        for (int j = 0; j < 10; ++j)
            for (const SharedModel& model : {square, ring})
                scene.assemblies[0].bodies.push_back({model, {15 * i - 67.5, 0, 15 * j - 67.5}, {}, BodyKind::fixed});
    for (int column = 0; column < 10; ++column) {
        for (int row = 0; row < 10; ++row) {
            for (int i = 0; i < 3; ++i) {
                const DVec3 feet = {15 * column - 67.5 + 0.75 * i, 20, 15 * row - 67.56 + 0.3 * (i - 1)};
                scene.assemblies.emplace_back(ragdoll({feet})).first_step = column / 2 * 64 + column % 2 * 16;
            }
        }
    }
    return scene;
}

Scene trees() {
    const auto height = [](double x, double z) {
        return 0.4 * sine_cosine(0.2 * pi * (x + 75)).sine * sine_cosine(0.1 * pi * (z + 100)).sine;
    };
    Model tree;
    double y = 1, radius = 0.75, moment = 0, volume = 0;
    for (int i = 0; i < 22; ++i) {
        const double tall = 1.5 + 2 * radius;
        Part& prism = tree.parts.emplace_back(Part{Part::Kind::hull});
        for (int corner = 0; corner < 12; ++corner) {
            const Vec3 point = around_z(radius, 60 * (corner % 6), y - radius + (corner < 6 ? 0 : tall));
            prism.points.push_back({point.x, point.z, point.y});
        }
        volume += radius * radius * tall;
        moment += radius * radius * tall * (y - radius + tall / 2);
        y += tall;
        radius *= 0.95;
    }
    const SharedModel model = std::make_shared<Model>(std::move(tree));
    Assembly all = {{{grid_model({-75, -100}, {75, 100}, 1, height), {}, {}, BodyKind::fixed}}};
    for (int i = 0; i < 50; ++i) {
        const DVec3 spin = {0, 0, (0.5 + 0.01 * i) * (i % 2 == 0 ? -0.5 : 0.5)};
        all.bodies.push_back({.model = model,
                              .position = {0, 1, 3.0 * i - 70},
                              .linear_velocity = to_float(cross(spin, DVec3{0, moment / volume, 0})),
                              .angular_velocity = to_float(spin),
                              .density = 1,
                              .friction = 0.9F});
    }
    return {.assemblies = {all}, .steps = 300};
}

Scene washer() {
    Model drum;
    for (int i = 0; i < 36; ++i) {
        drum.parts.push_back(drum_part(16, 18, 10 * i - 1, 10 * i + 11));
        if (i % 9 == 0) drum.parts.push_back(drum_part(14, 16, 10 * i, 10 * i + 10));
    }
    Assembly all = {{floor_of(60),
                     {.model = std::make_shared<Model>(std::move(drum)),
                      .position = {0, 21, 0},
                      .kind = BodyKind::kinematic,
                      .linear_velocity = {0.001F, -0.002F, 0},
                      .angular_velocity = {0, 0, static_cast<float>(25 * pi / 180)}}}};
    const SharedModel cube = box_model({0.2F, 0.2F, 0.2F});
    for (int i = 0; i < 20; ++i)
        for (int j = 0; j < 20; ++j)
            for (int k = 0; k < 20; ++k) all.bodies.push_back({cube, {0.8 * i - 8, 0.8 * j + 13, 0.8 * k - 8}});
    return {.assemblies = {all}, .steps = 180, .is_lost = [](DVec3 at) {
                const double radius = std::hypot(at.x, at.y - 21);
                return !(at.y >= 0) || (std::abs(at.z) < 10 && radius > 16 && radius < 17.9);
            }};
}

} // namespace drft::bench
