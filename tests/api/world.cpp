// world world-1.drft
#include <drft/world/file_collision.hpp>
#include <drft/world/streamed_world.hpp>

#include "expect.hpp"

using namespace drft;

void open_in_place(const char* path) {
    const LazyFile file = must(LazyFile::open(path));
    const FileCollision collision = must(FileCollision::open(file, nullptr));
    EXPECT(collision.meshes().size() == 16 && collision.hulls().size() == 1 && collision.colliders().size() == 17);
    const Chunk chunks[] = {must(file.read(*file.table().find("xCOL", 3)))};
    EXPECT(must(FileCollision::open(chunks, nullptr)).meshes().size() == 1);

    const Navigation navigation = must(Navigation::open(file, nullptr));
    std::size_t polygons = 0;
    navigation.visit_polygons([&](std::span<const Vec3>) { ++polygons; });
    EXPECT(!navigation.empty() && polygons == 185 && near(navigation.nearest_point({10, 1, 10}, 3)->x, 10, 0.5));
    Array<DVec3> corners;
    EXPECT(must(navigation.find_path({18, 0, 24}, {30, 0, 24}, corners)) == PathEnd::reached && corners.size() >= 4);
    EXPECT(must(navigation.find_path({5, 0, 5}, {99, 0, 5}, corners)) == PathEnd::blocked);
    EXPECT(must(navigation.find_path({5, 0, 5}, {40, 0, 60}, corners, PathOptions{.reach = 2, .max_polygons = 2})) ==
           PathEnd::cut_short);
}

void stream(const char* path) {
    FileSource source(path);
    StreamedWorld world = must(StreamedWorld::create(
        source, StreamedWorldOptions{.paging = {}, .physics = {}, .ground = {}, .lockstep = true}));
    const Focus foci[] = {{.position = {8, 2, 8}, .ground_radius = 6}};
    must(world.wait_for_ground(foci));
    must(world.finish(foci));
    EXPECT(world.ready() && world.has_ground({8, 2, 8}, 1) && !world.has_ground({60, 2, 60}) &&
           world.colliders().count() > 0);

    Character walker = must(Character::create({8, 2, 8}));
    const BodyId ball = must(world.physics().add_body(must(ConvexShape::sphere(0.5)), {.pose = {{6, 2, 6}}}));
    for (int tick = 0; tick < 60; ++tick) {
        must(world.update(foci));
        EXPECT(must(world.step(1.0 / 60)) && must(world.move(walker, 1.0 / 60, {.velocity = {1, 0, 0}})));
    }
    EXPECT(walker.state() == CharacterState::grounded &&
           near(must(std::as_const(world).physics().state(ball)).pose.position.y, 0.5, 1));
    Array<DVec3> corners;
    EXPECT(must(world.navigation().find_path({8, 0, 8}, {40, 0, 60}, corners)) == PathEnd::unloaded &&
           world.pager().progress().settled);
}

int main(int, char** arguments) {
    open_in_place(arguments[1]);
    stream(arguments[1]);
}
