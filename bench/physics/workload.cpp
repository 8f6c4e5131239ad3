#include "subject.hpp"

#include "harness/harness.hpp"
#include "scenes/random.hpp"

namespace drft::bench {

Scene pyramid_scene() {
    Scene scene;
    for (int layer = 0; layer < 15; ++layer) {
        const int side = 15 - layer;
        for (int i = 0; i < side; ++i)
            for (int j = 0; j < side; ++j) {
                const DVec3 centre = {2.0 * i - (side - 1), 1 + 2.5 * layer, 2.0 * j - (side - 1)};
                scene.bodies.push_back({Solid::Kind::box, {1, 1, 1}, {}, to_float(centre), {}});
            }
    }
    return scene;
}

Scene drop_scene() {
    Scene scene = {scenes::ray_scene(), {}};
    scenes::Random random(6);
    struct Record {
        Vec3 position;
        Quat rotation;
        Vec3 points[8];
    };
    std::vector<Record> records;
    for (int n = 0; n < 2000; ++n) {
        const int layer = n / 400, row = n / 20 % 20;
        const double x = 331 + 2 * (n % 20) + (random.uniform() - 0.5) / 2;
        const double z = 331 + 2 * row + (random.uniform() - 0.5) / 2;
        Record record = {
            to_float(DVec3{x, scenes::terrain_height(x, z) + 5 + 2 * layer, z}), to_float(random.rotation()), {}};
        constexpr Vec3 sizes[4] = {{0.5F}, {0.5F, 0.4F, 0.3F}, {0.3F, 0.4F}, {}};
        const int kind = (n + layer) % 4;
        Solid solid = {static_cast<Solid::Kind>(kind), sizes[kind], {}, record.position, record.rotation};
        for (std::size_t i = 0; i < 8 && solid.kind == Solid::Kind::hull; ++i) {
            record.points[i] = to_float(random.direction() * 0.6);
            solid.points.insert(solid.points.end(), {record.points[i], -record.points[i]});
        }
        records.push_back(record);
        scene.bodies.push_back(solid);
    }
    require_checksum("P2 bodies", std::as_bytes(std::span(records)), 0x0E8A10CC9E87BB37);
    return scene;
}

} // namespace drft::bench
