// Workload W: a world of 4 km a side is baked into regions, served over a slow link, and crossed at 50 m/s.
// Its three parts can be named as arguments: `compressed`, `slow_link` and `plain`.

#include "harness/children.hpp"
#include "harness/harness.hpp"
#include "scenes/countryside.hpp"
#include "scenes/file_server.hpp"
#include "scenes/memory_backend.hpp"
#include "scenes/scratch_folder.hpp"

#include <drft/load/http.hpp>
#include <drft/world/streamed_world.hpp>

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <thread>

namespace drft::bench {
namespace {

using scenes::Countryside;

constexpr std::uint32_t side = 4096;
constexpr double speed = 50, tick_seconds = 1.0 / 60, mebibyte = 1 << 20;
constexpr std::uint64_t budget = 256 << 20;

/// Keeps what it is given, as a driver would, and counts the time that this takes so that it can be left out.
class TimedBackend final : public scenes::MemoryBackend {
public:
    Result<BufferHandle> create_buffer(BufferUse use, std::uint64_t size) override {
        BufferHandle handle;
        seconds += cpu_seconds([&] { handle = must(MemoryBackend::create_buffer(use, size)); });
        return handle;
    }
    Status write_buffer(BufferHandle buffer, std::uint64_t offset, Bytes bytes) override {
        seconds += cpu_seconds([&] { must(MemoryBackend::write_buffer(buffer, offset, bytes)); });
        return {};
    }
    void destroy_buffer(BufferHandle buffer) override {
        seconds += cpu_seconds([&] { MemoryBackend::destroy_buffer(buffer); });
    }

    double seconds = 0;
};

double peak_mebibytes() {
    rusage usage = {};
    getrusage(RUSAGE_SELF, &usage);
    return static_cast<double>(usage.ru_maxrss) / 1024;
}

/// Returns the path of the model.
std::string make_world(const scenes::ScratchFolder& folder, std::uint32_t metres) {
    const std::string name = std::to_string(metres) + ".glb";
    in_child("making the world", [&] {
        const Countryside world(metres);
        if (metres == side && world.distinct_triangles < 10'000'000) fail("the world has under 10M distinct triangles");
        folder.write(name, scenes::tiles_as_glb(world.meshes));
    });
    return folder / name;
}

Cost bake(const std::string& model, const std::string& baked, bool compress) {
    std::vector<std::string> command = {DRFT_PROGRAM, "bake", model, "-o", baked, "--regions", "128", "--threads", "2"};
    if (compress) command.emplace_back("--compress");
    return run_command(command);
}

/// In a process of its own, so that its memory is not counted. It ends with this one.
pid_t start_serving(scenes::FileServer& server, const std::string& path) {
    const pid_t child = fork();
    if (child != 0) return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const MappedFile file = must(MappedFile::open(path.c_str()));
    server.serve(file.bytes());
    server.start();
    for (;;) pause();
}

struct Crossing {
    std::vector<double> tick_ms;
    double first_walkable = 0, first_seconds = 0, fetched = 0;
    int waiting_ticks = 0, falls = 0, hops = 0;
};

Crossing cross_in_real_time(StreamedWorld& world, TimedBackend& backend) {
    const DVec3 start = Countryside::lane(side, 0), end = Countryside::lane(side, 1);
    Character runner = must(Character::create(start + DVec3{0, 1.05, 0}, {.max_speed = speed, .acceleration = 500}));
    const Vec3 velocity = to_float(normalize((end - start) * DVec3{1, 0, 1}) * speed);
    Crossing crossing;
    auto due = std::chrono::steady_clock::now();
    for (int steps = 0; runner.position().x < end.x;) {
        std::this_thread::sleep_until(due += std::chrono::nanoseconds(1'000'000'000 / 60));
        const Focus focus = {runner.position()};
        backend.seconds = 0;
        const double seconds = cpu_seconds([&] { must(world.update({&focus, 1})); });
        crossing.tick_ms.push_back(1e3 * (seconds - backend.seconds));
        if (!world.pager().failures().empty()) fail(world.pager().failures()[0].error.message());

        must(world.step(tick_seconds));
        if (!must(world.move(runner, tick_seconds, {.velocity = velocity}))) {
            crossing.waiting_ticks += steps > 0 ? 1 : 0;
            crossing.first_seconds += steps > 0 ? 0 : tick_seconds;
            continue;
        }
        if (steps++ == 0) crossing.first_walkable = static_cast<double>(world.pager().progress().fetched_bytes);
        const DVec3 at = runner.position();
        if (at.y < Countryside::height(at.x, at.z)) return ++crossing.falls, crossing;
        // Once it has landed and is up to speed, it must neither leave the ground nor be held back.
        if (steps > 30 &&
            (runner.state() != CharacterState::grounded || length(at - focus.position) < 0.9 * speed * tick_seconds))
            ++crossing.hops;
    }
    crossing.fetched = static_cast<double>(world.pager().progress().fetched_bytes);
    return crossing;
}

/// Without a `fast_url`, it is crossed only once.
void measure_paging(const Report& report, const std::string& prefix, const std::string& slow_url,
                    const std::string& fast_url) {
    const auto add = [&](const std::string& metric, const char* unit, double value) {
        report.add(prefix + metric, unit, {{"ours", value}});
    };
    ThreadPool pool = must(ThreadPool::create(1));
    TimedBackend backend;
    const StreamedWorldOptions options = {.paging = {.memory_budget = budget, .backend = &backend, .tasks = &pool}};
    {
        HttpSource source(slow_url.c_str());
        StreamedWorld world = must(StreamedWorld::create(source, options));
        Crossing crossing = cross_in_real_time(world, backend);
        std::ranges::sort(crossing.tick_ms);
        add("worst_tick", "ms", crossing.tick_ms.back());
        add("median_tick", "ms", crossing.tick_ms[crossing.tick_ms.size() / 2]);
        add("first_walkable", "MiB", crossing.first_walkable / mebibyte);
        add("first_step", "s", crossing.first_seconds);
        add("fetched", "MiB", crossing.fetched / mebibyte);
        add("waiting_ticks", "ticks", crossing.waiting_ticks);
        add("falls", "ticks", crossing.falls);
        add("seam_hops", "ticks", crossing.hops);
        add("peak_rss", "MiB", peak_mebibytes());
    }
    if (fast_url.empty()) return;
    // With no limit on the link, and each stop waiting for all that it wants.
    HttpSource source(fast_url.c_str());
    StreamedWorld world = must(StreamedWorld::create(source, options));
    for (int crossing = 1; crossing <= 10; ++crossing) {
        for (int stop = 0; stop <= 64; ++stop) {
            const Focus focus = {Countryside::lane(side, (crossing % 2 == 1 ? stop : 64 - stop) / 64.0)};
            must(world.finish({&focus, 1}));
        }
        if (crossing == 2 || crossing == 10) add("peak_rss_after_" + std::to_string(crossing), "MiB", peak_mebibytes());
    }
}

void serve_and_cross(const Report& report, const std::string& prefix, const std::string& baked, double megabits,
                     bool repeats) {
    scenes::FileServer slow({.bytes_per_second = megabits * 1e6 / 8, .delay_seconds = 0.05}), fast;
    const pid_t servers[] = {start_serving(slow, baked), start_serving(fast, baked)};
    in_child("the crossings", [&] { measure_paging(report, prefix, slow.url(), repeats ? fast.url() : ""); });
    for (const pid_t server : servers) {
        if (server <= 0) continue;
        kill(server, SIGKILL);
        waitpid(server, nullptr, 0);
    }
}

Cost measure_bake(const Report& report, const std::string& prefix, const std::string& model, const std::string& baked,
                  bool compress) {
    const Cost cost = bake(model, baked, compress);
    report.add(prefix + "bake", "s", {{"ours", cost.milliseconds / 1000}});
    report.add(prefix + "bake_cores", "cores", {{"ours", cost.cpu_milliseconds / cost.milliseconds}});
    report.add(prefix + "bake_memory", "x input", {{"ours", cost.mebibytes * mebibyte / file_bytes(model)}});
    return cost;
}

} // namespace
} // namespace drft::bench

int main(int argument_count, char** arguments) {
    using namespace drft::bench;
    const Report report("W", argument_count, arguments);
    setenv("no_proxy", "*", 1);
    const drft::scenes::ScratchFolder folder;
    const std::string model = make_world(folder, side), baked = folder / "world.drft";
    if (report.wants("compressed") || report.wants("slow_link")) {
        measure_bake(report, "compressed_", model, baked, true);
        report.add("file", "MiB", {{"ours", file_bytes(baked) / mebibyte}});
        if (report.wants("compressed")) serve_and_cross(report, "", baked, 100, true);
        if (report.wants("slow_link")) serve_and_cross(report, "slow_link_", baked, 10, false);
    }
    if (!report.wants("plain")) return 0;
    const Cost quarter = bake(make_world(folder, side / 2), baked, false),
               whole = measure_bake(report, "", model, baked, false);
    report.add("bake_growth", "x for 4x", {{"ours", whole.cpu_milliseconds / quarter.cpu_milliseconds}});
    report.add("plain_file", "MiB", {{"ours", file_bytes(baked) / mebibyte}});
    serve_and_cross(report, "plain_", baked, 100, true);
}
