// Workload G. The engines take turns every few steps, so that a slow spell of the machine falls on all alike.

#include "entrant.hpp"

#include "harness/harness.hpp"
#include "scenes/random.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <optional>

namespace drft::bench {
namespace {

constexpr int steps_in_a_turn = 12, steps_between_gaps = 4;

/// DRFT_NO_PEERS leaves ours alone, for a profile.
std::vector<Entrant> enter(const Scene& scene, unsigned threads, [[maybe_unused]] bool game_engines_only = false) {
    std::vector<Entrant> entrants;
    entrants.emplace_back("ours", scene, make_ours(scene, threads));
    if (std::getenv("DRFT_NO_PEERS") != nullptr) return entrants;
#ifdef DRFT_HAS_BOX3D
    if (!game_engines_only) entrants.emplace_back("box3d", scene, make_box3d(scene, threads));
#endif
#ifdef DRFT_HAS_JOLT
    entrants.emplace_back("jolt", scene, make_jolt(scene, threads));
#endif
    return entrants;
}

GameEngine& game_engine(const Entrant& entrant) {
    return static_cast<GameEngine&>(entrant.engine());
}

/// Milliseconds a step, after the first.
std::vector<Figure> race(std::vector<Entrant>& entrants, int steps, decltype(&cpu_seconds) clock) {
    std::vector<Figure> figures;
    figures.reserve(entrants.size());
    for (const Entrant& entrant : entrants) figures.push_back({entrant.name(), 0});
    for (int first = 1; first < steps; first += steps_in_a_turn) {
        for (std::size_t i = 0; i < entrants.size(); ++i) {
            for (int step = first; step < std::min(steps, first + steps_in_a_turn); ++step) {
                figures[i].value += 1000 * clock([&] { entrants[i].step(); }) / (steps - 1);
                if ((steps - 1 - step) % steps_between_gaps == 0) entrants[i].measure_gaps();
            }
        }
    }
    return figures;
}

void run_scene(const Report& report, const std::string& metric, Scene (*make_scene)(), unsigned threads) {
    if (!report.wants(metric)) return;
    const Scene scene = make_scene();
    std::vector<Entrant> entrants = enter(scene, threads, scene.holds_pose);
    if (threads > 1) entrants.emplace_back("one_thread", scene, make_ours(scene, 1));
    report.add(metric, "ms", race(entrants, scene.steps, threads == 1 ? cpu_seconds : wall_seconds));
    if (threads == 1)
        for (const Entrant& entrant : entrants)
            std::printf("    %s: %s\n", entrant.name().c_str(), entrant.quality().c_str());
    if (entrants[0].lost_bodies() > 0) fail("we lost a body");
}

/// A shape, or rays without one, among bodies of one kind.
void run_queries(const Report& report, const std::string& metric, BodyKind kind, const std::optional<Part>& shape) {
    if (!report.wants(metric)) return;
    const Scene scene = lattice_of_bodies(kind);
    std::vector<Entrant> entrants = enter(scene, 1);
    scenes::Random random(22);
    std::vector<Ray> paths(shape ? 10'000 : 30'000);
    const auto line = [&](double count) { return 4 * std::floor(count * random.uniform()); };
    for (Ray& path : paths) path = {{line(25), line(16), line(25)}, random.direction() * (shape ? 10.0 : 50.0)};

    std::vector<std::size_t> hits(entrants.size());
    std::vector<Contender> contenders;
    for (std::size_t i = 0; i < entrants.size(); ++i) {
        entrants[i].step();
        const auto cast = [&, i] {
            hits[i] = shape ? entrants[i].engine().cast_shapes(*shape, paths) : entrants[i].engine().cast_rays(paths);
        };
        contenders.push_back(
            {entrants[i].name(), [&, cast] { return 1e6 * cpu_seconds(cast) / static_cast<double>(paths.size()); }});
    }
    report.add(metric, "us", best_of(7, Better::lower, contenders));
    for (const std::size_t count : hits)
        if (std::abs(static_cast<double>(count) / static_cast<double>(hits[0]) - 1) > 0.02)
            fail("the engines disagree on what is hit");
}

/// As a game does it: save, take two steps, and restore.
void run_rollback(const Report& report, const std::string& metric, Scene (*make_scene)()) {
    if (!report.wants(metric)) return;
    const Scene scene = make_scene();
    std::vector<Entrant> entrants = enter(scene, 1, true);
    race(entrants, scene.steps, cpu_seconds);
    const std::size_t count = scene.assemblies[0].bodies.size();
    std::vector<Contender> contenders;
    contenders.reserve(entrants.size());
    for (const Entrant& entrant : entrants) {
        const auto measure = [&engine = game_engine(entrant), count] {
            const auto future = [&] {
                engine.step();
                engine.step();
                std::vector<DVec3> centres(count);
                for (std::size_t i = 0; i < count; ++i) centres[i] = engine.body(i).centre;
                return centres;
            };
            double seconds = cpu_seconds([&] { engine.save(); });
            const std::vector<DVec3> first = future();
            seconds += cpu_seconds([&] { engine.restore(); });
            if (future() != first) fail("a restored world had another future");
            return 1000 * seconds;
        };
        contenders.push_back({entrant.name(), measure});
    }
    report.add(metric, "ms", best_of(10, Better::lower, contenders));
}

Vec3 heading_of(std::size_t walker, int step, DVec3 place) {
    scenes::Random random(1000 + 100 * static_cast<std::size_t>(step / 120) + walker);
    const auto tenth = [&] { return std::floor(10 * random.uniform()); };
    const DVec3 way = {4 * tenth() - 20 - place.x, 0, 4 * tenth() - 20 - place.z};
    return to_float(way * ((5 + 0.5 * tenth()) / std::max(length(way), 1.0)));
}

void run_characters(const Report& report) {
    if (!report.wants("characters")) return;
    const Scene scene = character_course();
    std::vector<Entrant> entrants = enter(scene, 1, true);
    std::vector<Figure> figures;
    std::vector<std::vector<DVec3>> places(entrants.size());
    for (std::size_t i = 0; i < entrants.size(); ++i) {
        figures.push_back({entrants[i].name(), 0});
        for (int z = -20; z < 20; z += 4)
            for (int x = -20; x < 20; x += 4)
                game_engine(entrants[i]).add_walker(places[i].emplace_back(DVec3{1.0 * x, 3.2, 1.0 * z}));
    }
    for (int first = 0; first < scene.steps; first += steps_in_a_turn) {
        for (std::size_t i = 0; i < entrants.size(); ++i) {
            for (int step = first; step < first + steps_in_a_turn; ++step) {
                const double seconds = cpu_seconds([&] {
                    for (std::size_t k = 0; k < places[i].size(); ++k)
                        places[i][k] = game_engine(entrants[i]).walk(k, heading_of(k, step, places[i][k]));
                });
                figures[i].value += 1000 * seconds / scene.steps;
                entrants[i].step();
            }
        }
    }
    report.add("characters", "ms", figures);
    for (const DVec3 place : places[0])
        if (!(place.y > -2)) fail("we lost a character");
}

void run_vehicles(const Report& report) {
    if (!report.wants("vehicles")) return;
    constexpr std::size_t count = 200;
    const Scene scene = driving_ground();
    std::vector<Entrant> entrants = enter(scene, 1, true);
    for (const Entrant& entrant : entrants) {
        scenes::Random random(31);
        for (std::size_t i = 0; i < count; ++i) {
            const std::size_t row = i / 20;
            const double x = 60 + 30 * static_cast<double>(i % 20), z = 100 + 50 * static_cast<double>(row);
            game_engine(entrant).add_car(
                {{x, scenes::terrain_height(x, z) + 1.5, z}, turn({0, 1, 0}, random.between(0, 360))});
            game_engine(entrant).drive(i, 0.7F, static_cast<float>(random.between(-0.3, 0.3)));
        }
    }
    report.add("vehicles", "ms", race(entrants, scene.steps, cpu_seconds));
    for (const Entrant& entrant : entrants) {
        double speed = 0;
        int upright = 0;
        for (std::size_t i = 1; i <= count; ++i) {
            const BodyNow car = entrant.engine().body(i);
            speed += length(car.velocity) / count;
            upright += rotate(car.pose.rotation, Vec3{0, 1, 0}).y > 0.5F ? 1 : 0;
            if (&entrant == entrants.data() && !(car.centre.y > scenes::terrain_height(car.centre.x, car.centre.z)))
                fail("we lost a car");
        }
        std::printf("    %s: %d upright, mean speed %.1f m/s\n", entrant.name().c_str(), upright, speed);
    }
}

void run_cloth(const Report& report) {
    if (!report.wants("cloth")) return;
    constexpr std::size_t count = 16;
    const Scene scene = row_of_spheres();
    std::vector<Entrant> entrants = enter(scene, 1, true);
    for (const Entrant& entrant : entrants)
        for (std::size_t i = 0; i < count; ++i)
            game_engine(entrant).add_sheet({5 * static_cast<double>(i) - 1.55, 3.3, -1.55});
    report.add("cloth", "ms", race(entrants, scene.steps, cpu_seconds));
    for (const Entrant& entrant : entrants) {
        double most = 0, top = 0;
        for (std::size_t i = 0; i < count; ++i) {
            const std::vector<DVec3> points = game_engine(entrant).sheet(i);
            for (std::size_t k = 0; k < points.size(); ++k) {
                if (k % sheet_side != 0) most = std::max(most, length(points[k] - points[k - 1]));
                if (k >= sheet_side) most = std::max(most, length(points[k] - points[k - sheet_side]));
            }
            top += std::ranges::max(points, {}, &DVec3::y).y / count;
        }
        std::printf("    %s: stretched by at most %.2f%%, top at %.3f m\n", entrant.name().c_str(),
                    100 * (most / sheet_spacing - 1), top);
    }
}

} // namespace
} // namespace drft::bench

int main(int argument_count, char** arguments) {
    using namespace drft;
    using namespace drft::bench;
    const Report report("G", argument_count, arguments);
    const std::pair<std::string, Scene (*)()> scenes[] = {{"large_pyramid", large_pyramid},
                                                          {"convex_pile", convex_pile},
                                                          {"convex_vs_mesh", convex_vs_mesh},
                                                          {"joint_grid", joint_grid},
                                                          {"rain", rain},
                                                          {"ragdoll_piles", ragdoll_piles},
                                                          {"trees", trees},
                                                          {"washer", washer},
                                                          {"high_speed", high_speed}};
    for (const auto& [name, scene] : scenes) run_scene(report, name, scene, 1);
    run_characters(report);
    run_vehicles(report);
    run_scene(report, "driven_ragdolls", driven_ragdolls, 1);
    run_cloth(report);
    for (const BodyKind kind : {BodyKind::dynamic, BodyKind::fixed}) {
        const std::string suffix = kind == BodyKind::fixed ? "_fixed" : "";
        run_queries(report, "world_rays" + suffix, kind, {});
        run_queries(report, "world_casts" + suffix, kind, Part{Part::Kind::sphere, {0.4F}});
        run_queries(report, "world_box_casts" + suffix, kind, Part{Part::Kind::box, {0.4F, 0.4F, 0.4F}});
    }
    run_rollback(report, "rollback", square_pyramid);
    run_rollback(report, "rollback_asleep", sleepers_on_tiles);
    for (const auto& [name, scene] : scenes) run_scene(report, name + "_2t", scene, 2);
}
