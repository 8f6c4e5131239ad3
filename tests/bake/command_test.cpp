#include <drft/format/reader.hpp>

#include "support/check.hpp"
#include "support/folders.hpp"
#include "support/process.hpp"

#include <unistd.h>

namespace drft::test {
namespace {

constexpr std::string_view quad = "mtllib absent.mtl\nv 0 0 0\nv 2 0 0\nv 2 1 0\nv 0 1 0\nf 1 2 3 4\n";

Finished run_in(const ScratchFolder& folder, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"env", "-C", folder.path(), "LC_ALL=de_DE.UTF-8", program_path("drft")});
    return run_program(arguments);
}

TEST(BakeCommand, WritesTheFileAndItsReport) {
    const ScratchFolder folder;
    folder.write("art/my quad.obj", quad);
    const Finished run =
        run_in(folder, {"bake", "art", "--lod", "--up", "-Z", "--report", "report.json", "--collider", "box"});
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_TRUE(contains(run.out, "my quad.drft: 2 triangles, 1 mesh, 1 hull, "));
    EXPECT_TRUE(contains(run.err, "absent.mtl"));
    const AssetFile file = must(AssetFile::open((folder / "my quad.drft").c_str()));
    EXPECT_EQ(file.asset().head.bounds.max, (Vec3{2, 0, 1}));
    EXPECT_TRUE(file.file().find("MSHQ"));
    const std::string report = read_file(folder / "report.json");
    EXPECT_TRUE(contains(report, R"({"name":"my quad","format":"obj","bytes":)" +
                                     std::to_string(file.file().bytes().size()) + R"(,"triangles":2,)"));
    EXPECT_TRUE(contains(report, R"(\"absent.mtl\")"));

    const Finished exported = run_in(folder, {"export", "my quad.drft", "-o", "quad.glb"});
    EXPECT_EQ(exported.status, 0);
    EXPECT_TRUE(contains(exported.err, "dropped collision hulls"));
    EXPECT_TRUE(contains(run_in(folder, {"bake", "quad.glb"}).out, "quad.drft: 2 triangles"));
}

TEST(BakeCommand, TheBytesDoNotDependOnTheFolderOrThreads) {
    const ScratchFolder here, there;
    here.write("quad.obj", quad);
    ASSERT_EQ(run_in(here, {"bake", "quad.obj", "--threads", "1"}).status, 0);
    ASSERT_EQ(
        run_drft({"bake", there.write("deep/quad.obj", quad), "-o", there / "other.drft", "--threads", "5"}).status, 0);
    EXPECT_EQ(read_file(here / "quad.drft"), read_file(there / "other.drft"));
}

TEST(BakeCommand, SiblingsBecomeLevels) {
    const ScratchFolder folder;
    for (const char* name : {"car.obj", "car_lod_c.obj", "car_LOD_B.obj"}) folder.write(name, quad);
    ASSERT_EQ(run_in(folder, {"bake", "car.obj"}).status, 0);
    const AssetFile file = must(AssetFile::open((folder / "car.drft").c_str()));
    ASSERT_EQ(file.asset().levels.size(), 2U);
    EXPECT_EQ(must(AssetFile::open(file.asset().levels[0])).asset().head.name, "car_LOD_B");
    ASSERT_EQ(run_in(folder, {"bake", "car.obj", "--no-levels"}).status, 0);
    EXPECT_TRUE(must(AssetFile::open((folder / "car.drft").c_str())).asset().levels.empty());
}

TEST(BakeCommand, LinksOutOfTheFolderNeedARoot) {
    const ScratchFolder folder;
    folder.write("art/car.obj", quad);
    folder.write("farm/keep", "");
    for (const char* link : {"art/car_lod_b.obj", "farm/car.obj"})
        ASSERT_EQ(symlink(folder.write("store/0", quad).c_str(), (folder / link).c_str()), 0);
    for (const char* input : {"art", "art/car.obj"}) {
        EXPECT_TRUE(contains(run_in(folder, {"bake", input}).err, "is a link that leads out"));
        EXPECT_TRUE(must(AssetFile::open((folder / "car.drft").c_str())).asset().levels.empty());
        EXPECT_TRUE(contains(run_in(folder, {"bake", input, "--root", "store"}).out, "is nested"));
    }
    EXPECT_TRUE(contains(run_in(folder, {"bake", "farm"}).err, "links that lead out of it"));
    EXPECT_EQ(run_in(folder, {"bake", "farm", "--root", "store"}).status, 0);
}

TEST(BakeCommand, TheRuleNamesFilesAsTheModelWasNamed) {
    const ScratchFolder folder;
    folder.write("art/quad.obj", quad);
    folder.write("art/absent.mtl", "newmtl m\n");
    ASSERT_EQ(run_in(folder, {"bake", "art/quad.obj", "--depfile", "rule"}).status, 0);
    EXPECT_EQ(read_file(folder / "rule"),
              "quad.drft: \\\n  art/absent.mtl \\\n  art/quad.obj\n\nart/absent.mtl:\n\nart/quad.obj:\n");
    ASSERT_EQ(run_in(folder, {"bake", folder / "art/quad.obj", "--depfile", "rule"}).status, 0);
    EXPECT_FALSE(contains(read_file(folder / "rule"), " art/"));
    folder.write("art/a=b.obj", quad);
    EXPECT_TRUE(contains(run_in(folder, {"bake", "art/a=b.obj", "--depfile", "rule"}).err, "may misread the ="));
}

TEST(BakeCommand, ALevelSharesTheModelsOrigin) {
    const ScratchFolder folder;
    folder.write("far.obj", "v 5000000.1 0 0\nv 5000001.3 0 0\nv 5000000.1 1 0\nf 1 2 3\n");
    folder.write("far_lod_b.obj", "v 5000000.1 0 0\nv 5000041.3 0 0\nv 5000000.1 1 0\nf 1 2 3\n");
    ASSERT_EQ(run_in(folder, {"bake", "far.obj"}).status, 0);
    const AssetFile file = must(AssetFile::open((folder / "far.drft").c_str()));
    EXPECT_TRUE(file.file().find("xORG"));
    EXPECT_NEAR(must(AssetFile::open(file.asset().levels[0])).asset().head.bounds.min.x, file.asset().head.bounds.min.x,
                1e-4);
}

TEST(BakeCommand, ADropIsSaidOnce) {
    const ScratchFolder folder;
    folder.write("wire.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\ncurv 0 1 1 2\n");
    EXPECT_EQ(run_in(folder, {"bake", "wire.obj"}).err, "drft: warning: dropped free-form curves and surfaces\n");
}

TEST(BakeCommand, WrongFlagsAreRefusedBeforeTheModelIsRead) {
    const std::vector<std::string> wrong[] = {
        {"--collider", "hull:33"},     {"--collider", "ball"}, {"--up", "w"},
        {"--simplify", "0"},           {"--sdf", "nan"},       {"--max-texture", "1.5"},
        {"--texture-codec", "gif"},    {"--lod", "many"},      {"--threads", "0"},
        {"--direct", "--via-blender"}, {"--quickly"}};
    for (std::vector<std::string> flags : wrong) {
        const std::string name = flags[0];
        flags.insert(flags.begin(), {"bake", "absent.glb"});
        const Finished run = run_drft(flags);
        EXPECT_EQ(run.status, 2) << name;
        EXPECT_TRUE(contains(run.err, name));
    }
}

TEST(BakeCommand, AFailureLeavesEveryFileAsItWas) {
    const ScratchFolder folder;
    folder.write("quad.obj", quad);
    folder.write("empty.glb", "");
    folder.write("cut.glb", std::string_view("glTF\2\0\0\0\0\1\0\0", 12));
    folder.write("out.drft", "earlier");
    const std::vector<std::string> before = list_folder(folder.path());
    const std::pair<std::vector<std::string>, const char*> cases[] = {
        {{"bake", "absent.glb", "-o", "out.drft"}, "absent.glb"},
        {{"bake", "empty.glb", "-o", "out.drft"}, "empty"},
        {{"bake", "cut.glb", "-o", "out.drft"}, "cut short"},
        {{"bake", "quad.obj", "-o", "./quad.obj"}, "own files"},
        {{"bake", "quad.obj", "-o", "out.drft", "--report", "nowhere/report.json"}, "nowhere"},
        {{"bake", "quad.obj", "-o", "out.drft", "--sdf", "1e-6"}, "voxel"},
        {{"bake", "quad.obj", "--report", "./quad.drft"}, "names the output file"},
        {{"export", "quad.obj", "-o", "out.drft"}, "quad.obj"},
        {{"export", "out.drft", "-o", "out.drft"}, "somewhere else"}};
    for (const auto& [arguments, words] : cases) {
        const Finished run = run_in(folder, arguments);
        EXPECT_EQ(run.status, 1) << words;
        EXPECT_TRUE(contains(run.err, words));
    }
    EXPECT_EQ(list_folder(folder.path()), before);
    EXPECT_EQ(read_file(folder / "out.drft"), "earlier");
    EXPECT_EQ(read_file(folder / "quad.obj"), quad);
}

TEST(BakeCommand, UnitsAndNavigationsLimitsAreFlags) {
    const ScratchFolder folder;
    folder.write("floor.obj", "v 0 0 0\nv 0 0 400\nv 900 0 400\nv 900 0 0\nf 1 2 3 4\n");
    const auto bake_with = [&](const char* flag, const char* value) {
        return run_in(folder, {"bake", "floor.obj", "--units", "cm", "--navmesh", flag, value});
    };
    const Finished run = bake_with("--navmesh-bounds", "-1,-1,-1,4,1,9");
    EXPECT_TRUE(contains(run.out, "1 island, "));
    EXPECT_FALSE(contains(run.out, "outline")) << "nobody asked for one";
    EXPECT_EQ(must(AssetFile::open((folder / "floor.drft").c_str())).asset().head.bounds.max, (Vec3{9, 0, 4}));
    EXPECT_EQ(run_in(folder, {"path", "floor.drft", "--from", "1,0,2", "--to", "3,0,2"}).status, 0);
    EXPECT_EQ(run_in(folder, {"path", "floor.drft", "--from", "1,0,2", "--to", "8,0,2"}).status, 1);
    EXPECT_TRUE(contains(bake_with("--lod", "20").out, "no outline"));
    EXPECT_TRUE(contains(bake_with("--navmesh-exclude", "floor,sky").err, "\"sky\""));
    folder.write("floor.obj", "v 0 0 0\nv 0 0 400\nv 400 0 0\nv 500 0 0\nv 500 0 400\nv 900 0 0\n"
                              "o near\nf 1 2 3\no far\nf 4 5 6\n");
    EXPECT_TRUE(contains(bake_with("--lod", "20").out, "2 islands, "));
    EXPECT_TRUE(contains(bake_with("--navmesh-exclude", "far").out, "1 island, "));
    EXPECT_EQ(bake_with("--navmesh-bounds", "0,0,0,1,0,1").status, 2);
    EXPECT_EQ(bake_with("--units", "yd").status, 2);
    EXPECT_EQ(bake_with("--subdivide", "7").status, 2);
}

} // namespace
} // namespace drft::test
