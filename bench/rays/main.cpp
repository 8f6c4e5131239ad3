#include "workload.hpp"

#include <drft/collide/triangle_mesh.hpp>

#include "harness/harness.hpp"
#include "scenes/scratch_folder.hpp"

#include <cmath>
#include <cstdlib>

#include <fcntl.h>
#include <unistd.h>

namespace drft::bench {
namespace {

constexpr int rounds = 5;

struct Library {
    const char* name;
    std::unique_ptr<Subject> (*build)(const scenes::Triangles&);
    bool sweeps, batches;
};

constexpr Library libraries[] = {
    {"ours", build_ours, true, true},
    {"embree", build_embree, false, true},
    {"bullet", build_bullet, true, false},
#ifdef DRFT_HAS_JOLT
    {"jolt", build_jolt, true, false},
#endif
};

using Subjects = std::vector<std::unique_ptr<Subject>>;
using Query = Tally (Subject::*)(std::span<const Cast>) const;

/// DRFT_PEERS, a list of names, narrows the peers while tuning.
bool takes_part(const Library& library) {
    const char* chosen = std::getenv("DRFT_PEERS");
    return &library == libraries || chosen == nullptr ||
           std::string_view(chosen).find(library.name) != std::string::npos;
}

/// Writes a stored form and has the system forget its pages. They are then read back as a user's file would be, and do
/// not keep the larger pages that one long write may get.
std::string store(const scenes::ScratchFolder& folder, const char* name, const std::string& bytes) {
    std::string path = folder.write(name, bytes);
    const int file = ::open(path.c_str(), O_RDONLY);
    if (file < 0 || fsync(file) != 0 || posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED) != 0)
        fail("cannot flush " + path);
    close(file);
    return path;
}

/// Ours is queried in a mapped file, as a baked mesh is. The peers' are as they build them.
Subjects build_all(const scenes::Triangles& mesh) {
    Subjects subjects;
    for (const Library& library : libraries) subjects.push_back(takes_part(library) ? library.build(mesh) : nullptr);
    const scenes::ScratchFolder folder;
    subjects[0] = subjects[0]->open(store(folder, "mesh", subjects[0]->stored_form()));
    return subjects;
}

/// Queries a second, times `unit`. Every library must find what ours does, to a tenth of a percent.
std::vector<Figure> rates(const Subjects& subjects, Query query, std::span<const Cast> casts, double unit) {
    std::vector<Contender> contenders;
    Tally ours;
    for (std::size_t i = 0; i < subjects.size(); ++i) {
        if (!subjects[i] || (query == &Subject::sweep_capsules && !libraries[i].sweeps) ||
            (query == &Subject::cast_batches && !libraries[i].batches))
            continue;
        contenders.push_back({libraries[i].name, [&, i] {
                                  Tally tally;
                                  const double seconds = cpu_seconds([&] { tally = (*subjects[i].*query)(casts); });
                                  if (i == 0) ours = tally;
                                  if (std::fabs(static_cast<double>(tally.hits) / static_cast<double>(ours.hits) - 1) >
                                          1e-3 ||
                                      !(std::fabs(tally.sum / ours.sum - 1) <= 1e-3))
                                      fail(std::string(libraries[i].name) + " and we disagree about the hits");
                                  return static_cast<double>(casts.size()) / seconds * unit;
                              }});
    }
    std::vector<Figure> figures = best_of(rounds, Better::higher, contenders);
    std::printf("  (%zu hits, mean %.4f)\n", ours.hits, ours.sum / static_cast<double>(ours.hits));
    return figures;
}

std::vector<Figure> build_times(const scenes::Triangles& mesh) {
    std::vector<Contender> contenders;
    for (const Library& library : libraries) {
        if (!takes_part(library)) continue;
        contenders.push_back({library.name, [&] {
                                  std::unique_ptr<Subject> built;
                                  return 1e3 * cpu_seconds([&] { built = library.build(mesh); });
                              }});
    }
    return best_of(rounds, Better::lower, contenders);
}

/// What classifying adds to a build.
double classify_time(const scenes::Triangles& mesh) {
    const auto building = [&](bool classify) {
        return Contender{
            "ours", [&, classify] {
                return 1e3 * cpu_seconds([&] {
                           must(TriangleMesh::build(mesh.positions, mesh.indices, {.classify_edges = classify}));
                       });
            }};
    };
    const std::vector<Figure> times = best_of(rounds, Better::lower, {building(true), building(false)});
    return times[0].value - times[1].value;
}

/// From the path of a file in the page cache to a mesh that can be queried, for the libraries that have a stored form.
std::vector<Figure> open_times(const Subjects& subjects, std::span<const Cast> rays) {
    const scenes::ScratchFolder folder;
    std::vector<Contender> contenders;
    for (std::size_t i = 0; i < subjects.size(); ++i) {
        const std::string bytes = subjects[i] ? subjects[i]->stored_form() : "";
        if (bytes.empty()) continue;
        const std::string path = store(folder, libraries[i].name, bytes);
        if (subjects[i]->open(path)->cast_rays(rays).sum != subjects[i]->cast_rays(rays).sum)
            fail(std::string(libraries[i].name) + " opens another mesh than it stored");
        contenders.push_back({libraries[i].name, [&, i, path] {
                                  std::unique_ptr<Subject> opened;
                                  return 1e3 * cpu_seconds([&] { opened = subjects[i]->open(path); });
                              }});
    }
    return best_of(4 * rounds, Better::lower, contenders);
}

bool wants_rays(const Report& report, const std::string& metric) {
    return report.wants(metric) || report.wants(metric + "_batch");
}

/// `metric` has a call for each ray, and `metric`_batch a call for many.
void report_rays(const Report& report, const std::string& metric, const Subjects& subjects,
                 std::span<const Cast> rays) {
    if (report.wants(metric)) report.add(metric, "Mrays/s", rates(subjects, &Subject::cast_rays, rays, 1e-6));
    if (report.wants(metric + "_batch"))
        report.add(metric + "_batch", "Mrays/s", rates(subjects, &Subject::cast_batches, rays, 1e-6));
}

void report_rays(const Report& report, const std::string& metric, const std::function<RayWorkload()>& make) {
    if (!wants_rays(report, metric)) return;
    const RayWorkload workload = make();
    report_rays(report, metric, build_all(workload.mesh), workload.rays);
}

void run(const Report& report) {
    const RayWorkload regular = regular_workload();
    if (wants_rays(report, "rays") || report.wants("sweeps") || report.wants("bytes_per_triangle") ||
        report.wants("open")) {
        const Subjects subjects = build_all(regular.mesh);
        report_rays(report, "rays", subjects, regular.rays);
        if (report.wants("sweeps"))
            report.add("sweeps", "per second", rates(subjects, &Subject::sweep_capsules, regular.sweeps, 1));
        std::vector<Figure> sizes;
        for (std::size_t i = 0; i < subjects.size(); ++i)
            if (subjects[i])
                sizes.push_back({libraries[i].name, 3 * static_cast<double>(subjects[i]->bytes()) /
                                                        static_cast<double>(regular.mesh.indices.size())});
        if (report.wants("bytes_per_triangle")) report.add("bytes_per_triangle", "bytes", sizes);
        if (report.wants("open")) report.add("open", "ms", open_times(subjects, std::span(regular.rays).first(1000)));
    }
    report_rays(report, "rays_irregular", [&] { return irregular_workload(regular); });
    report_rays(report, "rays_crowded", crowded_workload);
    report_rays(report, "rays_small", small_workload);
    if (report.wants("build")) report.add("build", "ms", build_times(regular.mesh));
    if (report.wants("classify_edges")) report.add("classify_edges", "ms", {{"ours", classify_time(regular.mesh)}});
}

} // namespace
} // namespace drft::bench

int main(int argument_count, char** arguments) {
    drft::bench::run({"R", argument_count, arguments});
}
