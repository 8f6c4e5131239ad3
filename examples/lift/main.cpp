// Plays a level's own bodies for three seconds while its lift rises, and says what became of the crate.
//
//     drft bake yard.glb --collider mesh && example_lift yard.drft

#include <drft/world/file_bodies.hpp>
#include <drft/world/file_collision.hpp>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

[[noreturn]] void stop(const char* reason) {
    std::fprintf(stderr, "%s\n", reason);
    std::exit(1);
}

template <class T>
T check(drft::Result<T> result) {
    if (!result) stop(result.error().message());
    if constexpr (!std::is_void_v<T>) return std::move(*result);
}

std::uint32_t check(std::optional<std::uint32_t> found) {
    if (!found) stop("the level needs a node named crate, which lies on another, and a clip named rise");
    return *found;
}

} // namespace

int main(int argument_count, char** arguments) {
    const auto file = check(drft::LazyFile::open(argument_count > 1 ? arguments[1] : "yard.drft"));
    const auto collision = check(drft::FileCollision::open(file));
    const auto scenery = check(drft::ColliderSet::create(collision.colliders()));
    auto world = check(drft::PhysicsWorld::create());
    check(world.attach(&scenery));

    auto bodies = check(drft::FileBodies::create(file, world));
    drft::PlayingClip playing[] = {{.clip = check(bodies.find_clip("rise"))}};
    drft::Array<drft::Mat4> matrices;
    for (int tick = 0; tick < 180; ++tick) {
        check(bodies.drive(world, 1.0 / 60, playing));
        check(world.step(1.0 / 60));
        playing[0].seconds += 1.0 / 60;
        check(bodies.pose_nodes(world, matrices, playing)); // for Loader::pose_nodes
    }

    const std::uint32_t crate = check(bodies.find_node("crate"));
    const drft::DVec3 position = drft::to_double(matrices[crate].column(3));
    const auto hit = world.cast_ray({position, {0, -1, 0}}, {.ignore = bodies.body_of(crate)});
    const std::string under(bodies.nodes()[check(hit ? bodies.node_of(*hit) : std::nullopt)].name);
    std::printf("the crate is %.2f m up, on %s\n", position.y, drft::Quoted(under).c_str());
}
