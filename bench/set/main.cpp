// Workload S: regions of boxes stream in and out of a ColliderSet, which is queried and swept.

#include <drft/collide/sweep.hpp>

#include "broad_phase.hpp"
#include "harness/harness.hpp"
#include "scenes/random.hpp"

#include <algorithm>

namespace drft::bench {
namespace {

constexpr std::size_t regions = 20, query_count = 1'000'000;
constexpr std::uint64_t expected_overlaps = 680'572;
constexpr int rounds = 5;

std::vector<Aabb> make_boxes(std::size_t region_count) {
    scenes::Random random(4);
    std::vector<Aabb> boxes;
    for (std::size_t i = 0; i < region_count * region_boxes; ++i) {
        const std::size_t column = i / region_boxes % 5, row = i / region_boxes / 5;
        const DVec3 middle = {200 * (static_cast<double>(column) + random.uniform()), 10 * random.uniform(),
                              250 * (static_cast<double>(row) + random.uniform())};
        const DVec3 half = {random.between(0.25, 2), random.between(0.25, 2), random.between(0.25, 2)};
        boxes.push_back({to_float(middle - half), to_float(middle + half)});
    }
    return boxes;
}

std::vector<Aabb> make_queries() {
    scenes::Random random(5);
    std::vector<Aabb> queries(query_count);
    for (Aabb& query : queries) {
        const DVec3 middle = {1000 * random.uniform(), 10 * random.uniform(), 1000 * random.uniform()};
        query = {to_float(middle - DVec3{1, 1, 1}), to_float(middle + DVec3{1, 1, 1})};
    }
    return queries;
}

class Ours final : public BroadPhase {
public:
    explicit Ours(std::span<const Aabb> boxes) : boxes_(boxes), groups_(boxes.size() / region_boxes) {}

    void add(std::size_t region) override {
        groups_[region] = must(set.add(boxes_.subspan(region * region_boxes, region_boxes), {.key = region}));
    }
    void remove(std::size_t region) override { must(set.remove(groups_[region])); }

    std::uint64_t count_overlaps(std::span<const Aabb> queries) override {
        std::uint32_t slots[64];
        std::uint64_t count = 0;
        for (const Aabb& query : queries) count += set.query(to_double(query), slots);
        if (count != expected_overlaps) fail("the queries found " + std::to_string(count) + " overlaps");
        return count;
    }

    ColliderSet set = must(ColliderSet::create());

private:
    std::span<const Aabb> boxes_;
    std::vector<ColliderGroup> groups_;
};

double query_nanoseconds(BroadPhase& library, std::span<const Aabb> queries) {
    std::uint64_t count = 0;
    const double seconds = cpu_seconds([&] { count = library.count_overlaps(queries); });
    // Jolt rebuilds its bounds from centres and half extents, which moves a few.
    if (count + 10 < expected_overlaps || count > expected_overlaps + 10) fail("a peer's overlaps are wrong");
    return seconds * 1e9 / query_count;
}

double move_nanoseconds(const ColliderSet& set, std::span<const Aabb> queries) {
    scenes::Random random(7);
    std::vector<double> deltas(queries.size());
    for (double& delta : deltas) delta = random.uniform() - 0.5;
    std::size_t shortened = 0;
    const double seconds = cpu_seconds([&] {
        SweptBody body = {.half_extents = {0.35, 0.9, 0.35}};
        for (std::size_t i = 0; i < queries.size(); ++i) {
            body.position = centre(to_double(queries[i]));
            const Result<double> moved = move_axis(body, set, static_cast<Axis>(i % 3), deltas[i]);
            if (!moved) fail(moved.error().message());
            shortened += *moved != deltas[i] ? 1U : 0U;
        }
    });
    if (shortened < queries.size() / 50) fail("the sweeps met too little");
    return seconds * 1e9 / query_count;
}

/// Mean milliseconds a region, the best of several passes.
struct Churn {
    double add = 1e30, remove = 1e30;

    void pass(BroadPhase& library, std::size_t region_count) {
        double adding = 0, removing = 0;
        for (std::size_t region = 0; region < region_count; ++region) {
            removing += cpu_seconds([&] { library.remove(region); });
            adding += cpu_seconds([&] { library.add(region); });
        }
        add = std::min(add, adding * 1e3 / static_cast<double>(region_count));
        remove = std::min(remove, removing * 1e3 / static_cast<double>(region_count));
    }
};

void fill(BroadPhase& library, std::size_t region_count) {
    for (std::size_t region = 0; region < region_count; ++region) library.add(region);
    library.optimise();
}

void compare_with_peers(const Report& report, std::span<const Aabb> boxes, std::span<const Aabb> queries) {
    Ours ours(boxes);
    const auto bullet = make_bullet(boxes);
    struct Library {
        std::string name;
        BroadPhase* set;
        Churn churn = {};
    };
    std::vector<Library> libraries = {{"ours", &ours}, {"bullet", bullet.get()}};
#ifdef DRFT_HAS_JOLT
    const auto jolt = make_jolt(boxes);
    libraries.push_back({"jolt", jolt.get()});
#endif
    for (const Library& library : libraries) fill(*library.set, regions);
    for (int round = 0; round < rounds; ++round)
        for (Library& library : libraries) library.churn.pass(*library.set, regions);

    std::vector<Figure> adds, removes;
    std::vector<Contender> contenders;
    for (const Library& library : libraries) {
        adds.push_back({library.name, library.churn.add});
        removes.push_back({library.name, library.churn.remove});
        contenders.push_back({library.name, [&] { return query_nanoseconds(*library.set, queries); }});
    }
    if (report.wants("add")) report.add("add", "ms", adds);
    if (report.wants("remove")) report.add("remove", "ms", removes);
    if (!report.wants("query") && !report.wants("move_axis")) return;

    contenders.push_back({"ours", [&] { return move_nanoseconds(ours.set, queries); }});
    std::vector<Figure> figures = best_of(3, Better::lower, contenders);
    const Figure move = figures.back();
    figures.pop_back();
    if (report.wants("query")) report.add("query", "ns", figures);
    figures[0] = move;
    if (report.wants("move_axis")) report.add("move_axis", "ns", figures);
}

/// The set against itself: with ten times the boxes, and after 10,000 swaps.
void compare_with_itself(const Report& report, std::span<const Aabb> boxes, std::span<const Aabb> queries) {
    Ours fresh(boxes);
    fill(fresh, regions);
    const auto bytes_per_box = [&](const Ours& ours) {
        return static_cast<double>(ours.set.bytes().total) / static_cast<double>(boxes.size());
    };
    if (report.wants("bytes_per_box")) report.add("bytes_per_box", "B", {{"ours", bytes_per_box(fresh)}});

    if (report.wants("add_10x") || report.wants("remove_10x")) {
        const std::vector<Aabb> many = make_boxes(10 * regions);
        Ours large(many);
        fill(large, 10 * regions);
        Churn small_churn, large_churn;
        for (int round = 0; round < rounds; ++round) {
            small_churn.pass(fresh, regions);
            large_churn.pass(large, regions);
        }
        report.add("add_10x", "ms", {{"ours", large_churn.add}, {"ours_1x", small_churn.add}});
        report.add("remove_10x", "ms", {{"ours", large_churn.remove}, {"ours_1x", small_churn.remove}});
    }
    if (report.wants("query_swapped") || report.wants("bytes_swapped")) {
        Ours worn(boxes);
        fill(worn, regions);
        scenes::Random random(8);
        for (int swaps = 0; swaps < 10'000; swaps += 2) {
            const std::size_t first = random.below(regions), second = (first + 1 + random.below(regions - 1)) % regions;
            worn.remove(first), worn.remove(second);
            worn.add(first), worn.add(second);
        }
        report.add("query_swapped", "ns",
                   best_of(rounds, Better::lower,
                           {{"ours", [&] { return query_nanoseconds(worn, queries); }},
                            {"ours_fresh", [&] { return query_nanoseconds(fresh, queries); }}}));
        report.add("bytes_swapped", "B", {{"ours", bytes_per_box(worn)}, {"ours_fresh", bytes_per_box(fresh)}});
    }
}

} // namespace
} // namespace drft::bench

int main(int argument_count, char** arguments) {
    using namespace drft::bench;
    const Report report("S", argument_count, arguments);
    const auto boxes = make_boxes(regions);
    const auto queries = make_queries();
    require_checksum("the boxes", std::as_bytes(std::span(boxes)), 0xA22FC43E94635467);
    require_checksum("the queries", std::as_bytes(std::span(queries)), 0xA1B97C8D361967F8);
    if (report.wants("add") || report.wants("remove") || report.wants("query") || report.wants("move_axis"))
        compare_with_peers(report, boxes, queries);
    compare_with_itself(report, boxes, queries);
}
