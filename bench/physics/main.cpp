// Workload P. The libraries take turns every few steps, so that a slow spell of the machine falls on all alike.

#include "subject.hpp"

#include "harness/harness.hpp"

#include <cmath>
#include <cstdio>

namespace drft::bench {
namespace {

constexpr int steps_in_a_run = 300, steps_in_a_turn = 20;

struct Entrant {
    std::string name;
    const Scene& scene;
    std::unique_ptr<Subject> subject;
};

/// Milliseconds a step.
std::vector<Figure> race(const std::vector<Entrant>& entrants, int steps, unsigned threads) {
    std::vector<Figure> figures;
    figures.reserve(entrants.size());
    for (const Entrant& entrant : entrants) figures.push_back({entrant.name, 0});
    for (int done = 0; done < steps; done += steps_in_a_turn) {
        for (std::size_t i = 0; i < entrants.size(); ++i) {
            Subject& subject = *entrants[i].subject;
            const double seconds = (threads == 1 ? cpu_seconds : wall_seconds)([&] {
                for (int step = 0; step < steps_in_a_turn; ++step) subject.step();
            });
            figures[i].value += 1000 * seconds / steps;
            if (subject.awake_bodies() != entrants[i].scene.bodies.size())
                fail(entrants[i].name + " does not have every body awake, with " + std::to_string(threads) +
                     " threads");
        }
    }
    return figures;
}

void report_quality(const Entrant& entrant) {
    const std::size_t count = entrant.scene.bodies.size();
    const bool on_floor = entrant.scene.ground.indices.empty();
    std::size_t lost = 0;
    for (std::size_t body = 0; body < count; ++body) {
        const DVec3 at = entrant.subject->position(body);
        if (!(at.y >= (on_floor ? 0 : scenes::terrain_height(at.x, at.z)) - 1)) ++lost;
    }
    const double top = entrant.subject->position(count - 1).y;
    std::printf("    %s: %zu lost", entrant.name.c_str(), lost);
    if (on_floor) std::printf(", top cube at y = %.3f", top);
    std::printf("\n");
    if (entrant.name == "ours" && (lost > 0 || (on_floor && std::abs(top - 29) > 0.25)))
        fail("the simulation went wrong");
}

void run_against_peers(const Report& report, const std::string& metric, Scene (*make_scene)(), unsigned threads) {
    if (!report.wants(metric)) return;
    const Scene scene = make_scene();
    std::vector<Entrant> entrants;
    entrants.push_back({"ours", scene, make_ours(scene, threads)});
    if (threads == 1) entrants.push_back({"bullet", scene, make_bullet(scene)});
#ifdef DRFT_HAS_JOLT
    entrants.push_back({"jolt", scene, make_jolt(scene, threads)});
#endif
    report.add(metric, "ms", race(entrants, steps_in_a_run, threads));
    for (const Entrant& entrant : entrants) report_quality(entrant);
}

/// Stacks of five cubes, side by side on the floor.
Scene stacks_scene(int count) {
    Scene scene;
    for (int n = 0; n < count; ++n) {
        const int column = n / 5 % 64, row = n / 320;
        const DVec3 centre = {1.5 * column - 48, 0.5 + 1.01 * (n % 5), 1.5 * row - 48};
        scene.bodies.push_back({Solid::Kind::box, {0.5F, 0.5F, 0.5F}, {}, to_float(centre), {}});
    }
    return scene;
}

/// Microseconds a step for each of 20,000 bodies, against that for each of 5,000 and of 1,250.
void run_scaling(const Report& report) {
    const Scene scenes[] = {stacks_scene(20'000), stacks_scene(5'000), stacks_scene(1'250)};
    std::vector<Entrant> entrants;
    for (const Scene& scene : scenes)
        entrants.push_back(
            {entrants.empty() ? "ours" : std::to_string(scene.bodies.size()) + "_bodies", scene, make_ours(scene, 1)});
    std::vector<Figure> figures = race(entrants, 60, 1);
    for (std::size_t i = 0; i < figures.size(); ++i)
        figures[i].value *= 1000 / static_cast<double>(scenes[i].bodies.size());
    report.add("per_body", "us", figures);
}

/// The pyramid, while it falls, beside 100,000 fixed and sleeping bodies and alone.
void run_idle(const Report& report) {
    const Scene scene = pyramid_scene();
    std::vector<Entrant> entrants;
    entrants.push_back({"ours", scene, make_ours(scene, 1, 100'000)});
    entrants.push_back({"alone", scene, make_ours(scene, 1, 2)});
    // The first step finds the new bodies' pairs.
    for (const Entrant& entrant : entrants) entrant.subject->step();
    report.add("beside_idle", "ms", race(entrants, 100, 1));
}

} // namespace
} // namespace drft::bench

int main(int argument_count, char** arguments) {
    using namespace drft::bench;
    const Report report("P", argument_count, arguments);
    run_against_peers(report, "pyramid", pyramid_scene, 1);
    run_against_peers(report, "drop", drop_scene, 1);
    run_against_peers(report, "pyramid_2t", pyramid_scene, 2);
    run_against_peers(report, "drop_2t", drop_scene, 2);
    if (report.wants("per_body")) run_scaling(report);
    if (report.wants("beside_idle")) run_idle(report);
}
