// A headless server: 100 characters wander over a streamed world, in lockstep. It fetches no render data, and prints
// the same positions on every machine and link.
//
//     drft bake town.glb --regions 64 --navmesh && example_server town.drft 600

#include <drft/load/http.hpp>
#include <drft/world/streamed_world.hpp>

#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

namespace {

constexpr double tick_seconds = 1.0 / 60, stroll = 20;

template <class T>
T must(drft::Result<T> result) {
    if (!result) {
        std::fprintf(stderr, "%s\n", result.error().message());
        std::exit(1);
    }
    if constexpr (!std::is_void_v<T>) return std::move(*result);
}

struct Wanderer {
    drft::Character character;
    drft::Array<drft::DVec3> path = {};
    std::size_t next_corner = 0;
};

/// From -1 to 1 in x and z. The standard fixes this engine's numbers, but not what its distributions make of them.
drft::DVec3 scatter(std::mt19937& random) {
    return {static_cast<double>(random()) / 0x1p31 - 1, 0, static_cast<double>(random()) / 0x1p31 - 1};
}

drft::Vec3 steer(Wanderer& wanderer, const drft::Navigation& navigation, std::mt19937& random) {
    const drft::DVec3 here = wanderer.character.position();
    for (; wanderer.next_corner < wanderer.path.size(); ++wanderer.next_corner)
        if (const drft::DVec3 way = (wanderer.path[wanderer.next_corner] - here) * drft::DVec3{1, 0, 1};
            length(way) > 0.3)
            return to_float(normalize(way) * 3.0);
    wanderer.next_corner = 0;
    if (!navigation.find_path(here, here + scatter(random) * stroll, wanderer.path)) wanderer.path.clear();
    return {};
}

} // namespace

int main(int argument_count, char** arguments) {
    if (argument_count != 3) return std::fputs("Usage: example_server WORLD_FILE_OR_URL TICKS\n", stderr), 2;
    drft::FileSource file(arguments[1]);
    drft::HttpSource url(arguments[1]);
    drft::RangeSource& source = drft::is_http_url(arguments[1]) ? static_cast<drft::RangeSource&>(url) : file;
    drft::ThreadPool pool = must(drft::ThreadPool::create(1));
    drft::StreamedWorld world =
        must(drft::StreamedWorld::create(source, {.paging = {.tasks = &pool}, .lockstep = true}));
    must(world.wait_for_ground({}));
    const std::span<const drft::RegionState> regions = world.pager().regions();

    std::mt19937 random(1);
    std::vector<Wanderer> wanderers;
    std::vector<drft::Focus> foci;
    for (int attempt = 0; wanderers.size() < 100; ++attempt) {
        if (regions.empty() || attempt == 10'000)
            return std::fputs("Bake it with --regions and --navmesh.\n", stderr), 1;
        const drft::DAabb bounds = to_double(regions[random() % regions.size()].ground_bounds);
        if (is_empty(bounds)) continue;
        foci.push_back(
            {.position = centre(bounds) + scatter(random) * extent(bounds) * 0.5, .ground_radius = 1.5 * stroll});
        must(world.wait_for_ground(foci));
        if (const auto ground = world.navigation().nearest_point(foci.back().position, stroll))
            wanderers.push_back({must(drft::Character::create(*ground + drft::DVec3{0, 1.2, 0}))});
        else
            foci.pop_back();
    }

    for (long tick = std::strtol(arguments[2], nullptr, 10); tick > 0; --tick) {
        for (std::size_t i = 0; i < foci.size(); ++i) foci[i].position = wanderers[i].character.position();
        must(world.update(foci));
        // A server with other work would try again next frame.
        if (!world.ready()) must(world.wait_for_ground(foci));
        must(world.step(tick_seconds));
        for (Wanderer& wanderer : wanderers)
            must(world.move(wanderer.character, tick_seconds,
                            {.velocity = steer(wanderer, world.navigation(), random)}));
    }
    for (const Wanderer& wanderer : wanderers) {
        const drft::DVec3 at = wanderer.character.position();
        std::printf("%.17g %.17g %.17g\n", at.x, at.y, at.z);
    }
    const drft::PagerProgress& progress = world.pager().progress();
    std::fprintf(stderr, "fetched %.1f MB of a %.1f MB file\n", static_cast<double>(progress.fetched_bytes) / 1e6,
                 static_cast<double>(progress.total_bytes) / 1e6);
}
