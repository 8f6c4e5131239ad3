#include "import/importing.hpp"

#include <unistd.h>

namespace drft::test {
namespace {

/// Gives the bytes of the texture that a model in `folder`/model finds for a reference.
std::string found_texture(const ScratchFolder& folder, const std::string& reference,
                          const ImportOptions& options = {}) {
    folder.write("model/a.mtl", "newmtl m\nmap_Kd " + reference + '\n');
    const Scene scene = must(
        import_scene(folder.write("model/a.obj", std::string("mtllib A.MTL\nusemtl m\n") + one_triangle), options));
    EXPECT_EQ(scene.files.size(), 2 + scene.images.size());
    return scene.images.empty() ? notes_of(scene) : std::string(text_of(scene.images[0].data.bytes));
}

TEST(Bundles, FindTexturesWherePeoplePutThem) {
    const ScratchFolder folder;
    folder.write("model/Textures/Old Wood.PNG", "wood");
    folder.write("model/deep/er/e\xCC\x81.png", "accent");
    for (const char* reference : {"Textures/Old Wood.PNG", "textures\\old wood.png", "C:\\Users\\me\\old wood.png",
                                  "\"Old Wood.png\"", "/home/me/textures/Old%20Wood.png", "../elsewhere/Old Wood.png"})
        EXPECT_EQ(found_texture(folder, reference), "wood") << reference;
    for (const char* reference : {"deep/er/\xC3\x89.png", "D:/work/deep/er/\xE9.png"})
        EXPECT_EQ(found_texture(folder, reference), "accent");
    EXPECT_TRUE(contains(found_texture(folder, "absent.png"), "left unbound"));
}

TEST(Bundles, ReferencesStayInsideUnlessTheRootIsWidened) {
    const ScratchFolder folder;
    const std::string outside = folder.write("model-other/private.png", "private");
    folder.write("model/keep", "");
    ASSERT_EQ(symlink(outside.c_str(), (folder / "model/link.png").c_str()), 0);
    ASSERT_EQ(symlink("../model-other", (folder / "model/linked").c_str()), 0);
    for (const std::string& reference :
         {std::string("../model-other/private.png"), outside, "file://" + outside, std::string("link.png"),
          std::string("linked/private.png"), std::string("%2e%2e/model-other/private.png")}) {
        EXPECT_TRUE(contains(found_texture(folder, reference), "left unbound")) << reference;
        EXPECT_EQ(found_texture(folder, reference, {.root = folder.path()}), "private") << reference;
    }
    for (const char* reference : {"link.png", "linked/private.png"})
        EXPECT_TRUE(contains(found_texture(folder, reference), "is a link that leads out"));
    EXPECT_FALSE(contains(found_texture(folder, "absent.png"), "is a link"));
    const std::string archive = zip_of({{"a.obj", std::string("mtllib a.mtl\nusemtl m\n") + one_triangle},
                                        {"a.mtl", "newmtl m\nmap_Kd ../../model-other/private.png"}});
    EXPECT_TRUE(must(import_scene(folder.write("model/a.zip", archive))).images.empty());
}

TEST(Bundles, ChooseTheBestFormatAndSayWhich) {
    const Entries entries = {{"__MACOSX/a.glb", "junk"},     {"._a.obj", "junk"},
                             {"a/b/c/d/e/deep.glb", "junk"}, {"print/wedge.STL", sample("wedge.stl")},
                             {"source/b.obj", one_triangle}, {"source/c.obj", "junk"},
                             {"scene.max", "junk"}};
    const ScratchFolder folder, other;
    for (const auto& [name, contents] : entries) folder.write(name, contents);
    for (const std::string& path : {folder.path(), other.write("a.ZIP", zip_of(entries))}) {
        const Scene scene = must(import_scene(path));
        EXPECT_EQ(scene.name, "b");
        EXPECT_TRUE(contains(notes_of(scene), "chose \"source/b.obj\", passing over 1 more .obj, 1 .stl, 1 .max"));
        EXPECT_EQ(must(import_scene(path, {.from = "stl"})).format, "stl");
        EXPECT_TRUE(fails(import_scene(path, {.from = "fbx"}), ErrorCode::not_found, "no .fbx"));
        EXPECT_TRUE(fails(import_scene(path, {.from = "max"}), ErrorCode::unsupported, "3ds Max"));
    }
}

TEST(Bundles, ArchivesAreChargedAndChecked) {
    const std::string inner = zip_of(
        {{"a.obj", std::string("mtllib a.mtl\nusemtl m\n") + one_triangle}, {"a.mtl", "newmtl m\nmap_Kd t.png"}});
    const std::string outer = zip_of({{"source/model.zip", inner}, {"textures/t.png", "picture"}});
    EXPECT_EQ(must(import_bytes("a.zip", outer)).images.size(), 1U);
    EXPECT_TRUE(
        fails(import_bytes("a.zip", outer, {.limits = {.max_nesting = 1}}), ErrorCode::limit_exceeded, "max_nesting"));
    const std::string large = zip_of({{"a.obj", one_triangle + std::string(100'000, '\n')}});
    EXPECT_TRUE(fails(import_bytes("a.zip", large, {.limits = {.max_decoded_bytes = 50'000}}),
                      ErrorCode::limit_exceeded, "max_decoded_bytes"));
    std::string damaged = large;
    damaged[45] ^= 1;
    EXPECT_TRUE(fails(import_bytes("a.zip", damaged), ErrorCode::malformed, "damaged"));
}

} // namespace
} // namespace drft::test
