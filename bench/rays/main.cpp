#include "workload.hpp"

#include <drft/collide/triangle_mesh.hpp>

#include "harness/harness.hpp"
#include "scenes/scratch_folder.hpp"

#include <cmath>
#include <cstdlib>

namespace drft::bench {
namespace {

constexpr int rounds = 5;

struct Library {
    const char* name;
    std::unique_ptr<Subject> (*build)(const scenes::Triangles&);
    bool sweeps;
};

constexpr Library libraries[] = {
    {"ours", build_ours, true},
    {"embree", build_embree, false},
    {"bullet", build_bullet, true},
#ifdef DRFT_HAS_JOLT
    {"jolt", build_jolt, true},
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

Subjects build_all(const scenes::Triangles& mesh) {
    Subjects subjects;
    for (const Library& library : libraries) subjects.push_back(takes_part(library) ? library.build(mesh) : nullptr);
    return subjects;
}

/// Queries a second, times `unit`. Every library must find what ours does, to a tenth of a percent.
std::vector<Figure> rates(const Subjects& subjects, Query query, std::span<const Cast> casts, double unit) {
    std::vector<Contender> contenders;
    Tally ours;
    for (std::size_t i = 0; i < subjects.size(); ++i) {
        if (!subjects[i] || (query == &Subject::sweep_capsules && !libraries[i].sweeps)) continue;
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

/// From the path to a verified mesh, through a new mapping each time.
double open_time(const scenes::Triangles& mesh) {
    const scenes::ScratchFolder folder;
    const std::string path = folder / "mesh";
    OutputFile output = must(OutputFile::create(path.c_str()));
    must(output.write(must(TriangleMesh::build(mesh.positions, mesh.indices)).bytes()));
    must(output.commit());
    const auto open = [&] {
        MappedFile file;
        return 1e3 * cpu_seconds([&] {
                   file = must(MappedFile::open(path.c_str()));
                   must(TriangleMesh::open(file.bytes()));
               });
    };
    return best_of(4 * rounds, Better::lower, {{"ours", open}})[0].value;
}

void run(const Report& report) {
    const RayWorkload regular = regular_workload();
    if (report.wants("rays") || report.wants("sweeps") || report.wants("bytes_per_triangle")) {
        const Subjects subjects = build_all(regular.mesh);
        if (report.wants("rays"))
            report.add("rays", "Mrays/s", rates(subjects, &Subject::cast_rays, regular.rays, 1e-6));
        if (report.wants("sweeps"))
            report.add("sweeps", "per second", rates(subjects, &Subject::sweep_capsules, regular.sweeps, 1));
        std::vector<Figure> sizes;
        for (std::size_t i = 0; i < subjects.size(); ++i)
            if (subjects[i])
                sizes.push_back({libraries[i].name, 3 * static_cast<double>(subjects[i]->bytes()) /
                                                        static_cast<double>(regular.mesh.indices.size())});
        if (report.wants("bytes_per_triangle")) report.add("bytes_per_triangle", "bytes", sizes);
    }
    if (report.wants("rays_irregular")) {
        const RayWorkload irregular = irregular_workload(regular);
        report.add("rays_irregular", "Mrays/s",
                   rates(build_all(irregular.mesh), &Subject::cast_rays, irregular.rays, 1e-6));
    }
    if (report.wants("rays_crowded")) {
        const RayWorkload crowded = crowded_workload();
        report.add("rays_crowded", "Mrays/s", rates(build_all(crowded.mesh), &Subject::cast_rays, crowded.rays, 1e-6));
    }
    if (report.wants("build") || report.wants("open")) {
        // The peers store no tree that they can check and use in place, so their way to open a mesh is to build it.
        std::vector<Figure> times = build_times(regular.mesh);
        if (report.wants("build")) report.add("build", "ms", times);
        if (report.wants("open")) {
            times[0].value = open_time(regular.mesh);
            report.add("open", "ms", times);
        }
    }
    if (report.wants("classify_edges")) report.add("classify_edges", "ms", {{"ours", classify_time(regular.mesh)}});
}

} // namespace
} // namespace drft::bench

int main(int argument_count, char** arguments) {
    drft::bench::run({"R", argument_count, arguments});
}
