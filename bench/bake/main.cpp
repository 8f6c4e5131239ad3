#include "harness/harness.hpp"
#include "scenes/load_scene.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

// Workload B: the whole `drft bake` command beside gltfpack's, on workload L's geometry as GLB and as OBJ.

namespace drft::bench {
namespace {

constexpr int rounds = 7;
constexpr std::size_t obj_bytes = 107'513'381;

struct Cost {
    double milliseconds = 0, mebibytes = 0;
};

/// A child's peak memory starts at its parent's, so all that is large is done in children.
Cost in_child(const std::string& what, const std::function<void()>& work) {
    rusage usage = {};
    int status = 1;
    std::fflush(stdout);
    const double seconds = wall_seconds([&] {
        const pid_t child = fork();
        if (child == 0) {
            work();
            _exit(0);
        }
        if (child > 0) wait4(child, &status, 0, &usage);
    });
    if (status != 0) fail(what + " did not succeed");
    return {1000 * seconds, static_cast<double>(usage.ru_maxrss) / 1024};
}

Cost run_command(std::vector<std::string> command) {
    return in_child(command[0], [&] {
        std::vector<char*> arguments(command.size() + 1);
        for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        execvp(arguments[0], arguments.data());
        _exit(1);
    });
}

class Folder {
public:
    Folder() {
        const char* temporary = std::getenv("TMPDIR");
        path_ = std::string(temporary != nullptr ? temporary : "/tmp") + "/drft-bench-XXXXXX";
        if (mkdtemp(path_.data()) == nullptr) fail("cannot make " + path_);
    }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder() {
        for (const char* name : {"tiles.glb", "tiles.obj", "out.drft", "out.glb"}) std::remove((*this / name).c_str());
        rmdir(path_.c_str());
    }

    std::string operator/(const std::string& name) const { return path_ + '/' + name; }

private:
    std::string path_;
};

void save(const std::string& path, const std::string& contents) {
    OutputFile file = must(OutputFile::create(path.c_str()));
    must(file.write(std::as_bytes(std::span(contents))));
    must(file.commit());
}

void write_inputs(const Folder& folder) {
    const std::vector<scenes::TerrainTile> tiles = scenes::load_scene();
    const std::string buffer = scenes::tile_buffer(tiles), obj = scenes::tiles_as_obj(tiles);
    require_checksum("workload L", std::as_bytes(std::span(buffer)), scenes::load_scene_checksum);
    if (obj.size() != obj_bytes) fail("the OBJ is not the size that the workload's definition gives");
    save(folder / "tiles.glb", scenes::tiles_as_glb(tiles));
    save(folder / "tiles.obj", obj);
}

double megabytes(const std::string& path) {
    struct stat status = {};
    if (stat(path.c_str(), &status) != 0) fail("there is no " + path);
    return static_cast<double>(status.st_size) / 1e6;
}

void measure(const Report& report, const Folder& folder, const std::string& format) {
    const std::string input = folder / ("tiles." + format), ours = folder / "out.drft", theirs = folder / "out.glb";
    const auto compare = [&](const char* threads, double Cost::*figure, int times) {
        // Each starts with no earlier output, whose removal the file system would otherwise charge to it.
        const auto contender = [figure](const char* name, const std::string& output,
                                        const std::vector<std::string>& command) {
            return Contender{name, [=] {
                                 std::remove(output.c_str());
                                 return run_command(command).*figure;
                             }};
        };
        return best_of(times, Better::lower,
                       {contender("ours", ours, {DRFT_PROGRAM, "bake", input, "-o", ours, "--threads", threads}),
                        contender("gltfpack", theirs, {"gltfpack", "-i", input, "-o", theirs})});
    };
    if (report.wants(format)) report.add(format, "ms", compare("2", &Cost::milliseconds, rounds));
    if (report.wants(format + "_1t")) report.add(format + "_1t", "ms", compare("1", &Cost::milliseconds, rounds));
    if (!report.wants(format + "_rss")) return;
    report.add(format + "_rss", "MiB", compare("2", &Cost::mebibytes, 1));
    report.add(format + "_size", "MB", {{"ours", megabytes(ours)}, {"gltfpack", megabytes(theirs)}});
}

} // namespace
} // namespace drft::bench

int main(int argument_count, char** arguments) {
    using namespace drft::bench;
    const Report report("B", argument_count, arguments);
    const Folder folder;
    in_child("making the inputs", [&] { write_inputs(folder); });
    measure(report, folder, "glb");
    measure(report, folder, "obj");
}
