// Opens a file that was baked with --collider mesh, and finds the ground under a point.

#include <drft/collide/surface_queries.hpp>
#include <drft/world/file_collision.hpp>

#include <cstdio>

namespace {

int report(const drft::Error& error) {
    std::fprintf(stderr, "%s\n", error.message());
    return 1;
}

} // namespace

int main(int argument_count, char** arguments) {
    const auto file = drft::LazyFile::open(argument_count > 1 ? arguments[1] : "level.drft");
    if (!file) return report(file.error());
    const auto collision = drft::FileCollision::open(*file);
    if (!collision) return report(collision.error());

    for (const drft::TriangleMesh& mesh : collision->meshes())
        if (const auto hit = drft::cast_ray(mesh, {}, {.origin = {0, 10, 0}, .delta = {0, -20, 0}}))
            std::printf("ground at %g, on triangle %u\n", hit->position.y, hit->triangle);
    if (collision->meshes().empty()) std::puts("it has no triangles to collide with: bake it with --collider mesh");
}
