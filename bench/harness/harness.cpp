#include "harness/harness.hpp"

#include "base/internal/dispatch.hpp"
#include "base/internal/hash.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace drft::bench {
namespace {

double seconds_on(clockid_t clock, const std::function<void()>& work) {
    timespec start = {}, end = {};
    clock_gettime(clock, &start);
    work();
    clock_gettime(clock, &end);
    return static_cast<double>(end.tv_sec - start.tv_sec) + 1e-9 * static_cast<double>(end.tv_nsec - start.tv_nsec);
}

} // namespace

double cpu_seconds(const std::function<void()>& work) {
    return seconds_on(CLOCK_THREAD_CPUTIME_ID, work);
}

double wall_seconds(const std::function<void()>& work) {
    return seconds_on(CLOCK_MONOTONIC, work);
}

std::vector<Figure> best_of(int rounds, Better better, const std::vector<Contender>& contenders) {
    std::vector<Figure> best(contenders.size());
    for (int round = 0; round < rounds; ++round) {
        for (std::size_t i = 0; i < contenders.size(); ++i) {
            const double value = contenders[i].measure();
            if (round == 0 || (better == Better::lower ? value < best[i].value : value > best[i].value))
                best[i] = {contenders[i].name, value};
        }
    }
    return best;
}

Report::Report(std::string workload, int argument_count, char** arguments) : workload_(std::move(workload)) {
    for (int i = 1; i < argument_count; ++i) {
        if (std::string_view(arguments[i]) == "--append-json" && i + 1 < argument_count)
            json_path_ = arguments[++i];
        else
            metrics_.emplace_back(arguments[i]);
    }
    std::printf("Workload %s, %s lanes. Each ratio is ours over the peer's.\n", workload_.c_str(),
                lane_type_name(active_lane_type()));
}

bool Report::wants(const std::string& metric) const {
    return metrics_.empty() || std::find(metrics_.begin(), metrics_.end(), metric) != metrics_.end();
}

void Report::add(const std::string& metric, const std::string& unit, const std::vector<Figure>& figures) const {
    const double ours = figures.at(0).value;
    const auto peers = std::span(figures).subspan(1);
    const auto decimals = [](double value) { return value >= 1000 ? 0 : value >= 10 ? 1 : 3; };
    std::printf("  %-24s %10.*f %-8s", metric.c_str(), decimals(ours), ours, unit.c_str());
    for (const Figure& peer : peers)
        std::printf(" | %s %.*f (%.3f x)", peer.name.c_str(), decimals(peer.value), peer.value, ours / peer.value);
    std::printf("\n");
    std::fflush(stdout);

    if (json_path_.empty()) return;
    std::FILE* json = std::fopen(json_path_.c_str(), "a");
    if (json == nullptr) fail("cannot write " + json_path_);
    std::fprintf(json, R"({"workload": "%s", "metric": "%s", "unit": "%s", "ours": %.6g, "peers": {)",
                 workload_.c_str(), metric.c_str(), unit.c_str(), ours);
    for (const Figure& peer : peers)
        std::fprintf(json, R"(%s"%s": %.6g)", &peer == peers.data() ? "" : ", ", peer.name.c_str(), peer.value);
    std::fprintf(json, "}}\n");
    std::fclose(json);
}

void fail(const std::string& reason) {
    std::fprintf(stderr, "benchmark failed: %s\n", reason.c_str());
    std::exit(1);
}

void require_checksum(const char* what, Bytes data, std::uint64_t expected) {
    Fnv1a hash;
    hash.add(data);
    if (hash.value() != expected) fail(std::string("wrong checksum for ") + what);
}

} // namespace drft::bench
