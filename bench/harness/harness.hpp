#pragma once

#include <drft/base/file.hpp>
#include <drft/base/result.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace drft::bench {

/// Seconds of this thread's CPU time that `work` takes.
double cpu_seconds(const std::function<void()>& work);
double wall_seconds(const std::function<void()>& work);

struct Contender {
    std::string name;
    /// Does the work once and returns the figure, in the metric's unit.
    std::function<double()> measure;
};

struct Figure {
    std::string name;
    double value;
};

enum class Better { lower, higher };

/// Takes turns, so that a slow spell of the machine falls on all alike, and keeps each one's best.
std::vector<Figure> best_of(int rounds, Better better, const std::vector<Contender>& contenders);

/// A workload's table. Its arguments are the names of the metrics to run (default: all) and --append-json FILE.
class Report {
public:
    Report(std::string workload, int argument_count, char** arguments);

    bool wants(const std::string& metric) const;
    /// Prints a row with the ratio to each peer. The first figure is ours.
    void add(const std::string& metric, const std::string& unit, const std::vector<Figure>& figures) const;

private:
    std::string workload_, json_path_;
    std::vector<std::string> metrics_;
};

/// Ends the benchmark with status 1: a figure for wrong work means nothing.
[[noreturn]] void fail(const std::string& reason);
/// Generated data must have the 64-bit FNV-1a checksum that the workload's definition gives.
void require_checksum(const char* what, Bytes data, std::uint64_t expected);

template <class T>
T must(Result<T> result) {
    if (!result) fail(result.error().message());
    if constexpr (!std::is_void_v<T>) return std::move(*result);
}

} // namespace drft::bench
