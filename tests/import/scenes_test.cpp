#include "image/internal/codecs.hpp"
#include "importing.hpp"

#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace drft::test {
namespace {

constexpr const char* obj_triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

TEST(Corpus, MatchesTheIndependentMeasures) {
    DRFT_NEEDS_TEST_DATA();
    std::istringstream table(read_file(data_path("models/expected.tsv")));
    std::size_t matched = 0;
    for (std::string path, rest; std::getline(table, path, '\t') && std::getline(table, rest);) {
        if (path == "path" || path.starts_with("gltf/")) continue;
        SCOPED_TRACE(path);
        std::istringstream row(rest);
        std::uint64_t triangles = 0, splats = 0;
        DAabb box;
        std::string space;
        row >> triangles >> box.min.x >> box.min.y >> box.min.z >> box.max.x >> box.max.y >> box.max.z >> space >>
            splats;
        const Result<Scene> scene =
            import_scene(data_path("models/" + path), {.up = splats > 0 ? std::optional(UpAxis::y) : std::nullopt});
        if (path == "ply/points_ascii_with_lists.ply" || path == "fbx/max2009_blob_6100_binary.fbx") {
            EXPECT_TRUE(fails(scene, ErrorCode::unsupported, path[0] == 'p' ? "bare points" : "FBX 6.1"));
            continue;
        }
        ASSERT_TRUE(scene) << scene.error().message();
        EXPECT_EQ(measure(*scene).triangles, triangles);
        EXPECT_EQ(scene->splats.size(), splats);
        EXPECT_TRUE(has_bounds(*scene, box, 1e-4 * max_component(extent(box))));
        ++matched;
    }
    EXPECT_EQ(matched, 41U);
    EXPECT_NEAR(measure(must(import_scene(data_path("models/obj/wallhole.obj")))).area, 721.42, 0.005);
}

/// Gives the bytes of the texture that a model in `folder`/model finds for a reference.
std::string found_texture(const ScratchFolder& folder, const std::string& reference,
                          const ImportOptions& options = {}) {
    folder.write("model/a.mtl", "newmtl m\nmap_Kd " + reference + '\n');
    const Scene scene = must(
        import_scene(folder.write("model/a.obj", std::string("mtllib A.MTL\nusemtl m\n") + obj_triangle), options));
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
    const std::string archive = zip_of({{"a.obj", std::string("mtllib a.mtl\nusemtl m\n") + triangle},
                                        {"a.mtl", "newmtl m\nmap_Kd ../../model-other/private.png"}});
    EXPECT_TRUE(must(import_scene(folder.write("model/a.zip", archive))).images.empty());
}

TEST(Bundles, ChooseTheBestFormatAndSayWhich) {
    const Entries entries = {{"__MACOSX/a.glb", "junk"},     {"._a.obj", "junk"},
                             {"a/b/c/d/e/deep.glb", "junk"}, {"print/wedge.STL", sample("wedge.stl")},
                             {"source/b.obj", triangle},     {"source/c.obj", "junk"},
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
    const std::string inner =
        zip_of({{"a.obj", std::string("mtllib a.mtl\nusemtl m\n") + triangle}, {"a.mtl", "newmtl m\nmap_Kd t.png"}});
    const std::string outer = zip_of({{"source/model.zip", inner}, {"textures/t.png", "picture"}});
    EXPECT_EQ(must(import_bytes("a.zip", outer)).images.size(), 1U);
    EXPECT_TRUE(
        fails(import_bytes("a.zip", outer, {.limits = {.max_nesting = 1}}), ErrorCode::limit_exceeded, "max_nesting"));
    const std::string large = zip_of({{"a.obj", obj_triangle + std::string(100'000, '\n')}});
    EXPECT_TRUE(fails(import_bytes("a.zip", large, {.limits = {.max_decoded_bytes = 50'000}}),
                      ErrorCode::limit_exceeded, "max_decoded_bytes"));
    std::string damaged = large;
    damaged[45] ^= 1;
    EXPECT_TRUE(fails(import_bytes("a.zip", damaged), ErrorCode::malformed, "damaged"));
}

TEST(Refusals, NameTheKindOfFileAndTheWayOut) {
    const std::pair<std::string, const char*> files[] = {{"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", "3ds Max"},
                                                         {"FOR8", "Maya"},
                                                         {"sc6969", "kn5"},
                                                         {"version https://git-lfs.github.com/spec/v1", "git lfs pull"},
                                                         {"<!DOCTYPE html>", "web page"},
                                                         {"\x89PNG", "picture"},
                                                         {"DRFT", "baked already"}};
    for (const auto& [contents, words] : files)
        EXPECT_TRUE(fails(import_bytes("a.obj", contents), ErrorCode::unsupported, words));
    EXPECT_TRUE(fails(import_bytes("a.xyz", "words"), ErrorCode::unsupported, "export it as glTF"));
    EXPECT_TRUE(fails(import_bytes("a.obj", ""), ErrorCode::malformed, "empty"));
    const ScratchFolder folder;
    EXPECT_TRUE(fails(import_scene(folder / "a.obj"), ErrorCode::not_found, "a.obj"));
    EXPECT_TRUE(fails(import_scene(folder.path()), ErrorCode::not_found, "no model"));
}

std::string script(const ScratchFolder& folder, const std::string& body) {
    std::string path = folder.write("program", "#!/bin/sh\n" + body + '\n');
    chmod(path.c_str(), 0700);
    return path;
}

TEST(Converters, ACrashAHangOrNonsenseInTheHelperIsARefusal) {
    const ScratchFolder folder;
    const auto through = [&](const std::string& body, double seconds) {
        return import_bytes("a.fbx", "; FBX 7.4",
                            {.assimp_helper = script(folder, body), .converter_seconds = seconds});
    };
    EXPECT_TRUE(fails(through("kill -KILL $$", 0), ErrorCode::malformed, "assimp crashed"));
    EXPECT_TRUE(fails(through("exec sleep 30", 0.05), ErrorCode::limit_exceeded, "was stopped"));
    EXPECT_TRUE(fails(through("echo words", 0), ErrorCode::io, "same release"));
    EXPECT_TRUE(fails(import_bytes("a.dae", "<COLLADA><"), ErrorCode::malformed, "assimp cannot read it"));
}

TEST(Converters, DeclaredUnitsAndAxesAreConverted) {
    const std::string dxf = replaced("0 SECTION 2 HEADER 9 $INSUNITS 70 4 0 ENDSEC 0 SECTION 2 ENTITIES 0 3DFACE 8 "
                                     "layer 10 0 20 0 30 0 11 1000 21 0 31 0 "
                                     "12 0 22 0 32 2000 13 0 23 0 33 2000 0 ENDSEC 0 EOF ",
                                     " ", "\n");
    const std::string collada =
        R"(<COLLADA version="1.4.1"><asset><unit meter="0.001"/><up_axis>Z_UP</up_axis></asset><library_geometries>
        <geometry id="g"><mesh><source id="p"><float_array id="f" count="9">0 0 0 1000 0 0 0 0 2000</float_array><technique_common>
        <accessor source="#f" count="3" stride="3"><param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
        </accessor></technique_common></source><vertices id="v"><input semantic="POSITION" source="#p"/></vertices><triangles count="1">
        <input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p></triangles></mesh></geometry></library_geometries><library_visual_scenes>
        <visual_scene id="s"><node id="n"><instance_geometry url="#g"/></node></visual_scene></library_visual_scenes>
        <scene><instance_visual_scene url="#s"/></scene></COLLADA>)";
    for (const std::string& file : {dxf, collada}) {
        EXPECT_TRUE(has_bounds(must(import_bytes("a", file)), {{0, 0, 0}, {1, 2, 0}}));
        EXPECT_EQ(must(import_bytes("a", file, {.keep_units = true})).metres_per_unit, 0.001);
    }
}

TEST(Losses, AreNamed) {
    const std::string dxf = replaced("0 SECTION 2 ENTITIES 0 3DFACE 8 0 10 500000.01 20 0 30 0 11 500001.1 21 0 31 0 "
                                     "12 500000.01 22 1 32 0 13 500000.01 23 1 33 0 0 3DSOLID 8 0 0 ENDSEC 0 EOF ",
                                     " ", "\n");
    const std::string usd = R"(#usda 1.0
        def Cube "a" (delete references = </b>) {
            float[] primvars:displayOpacity = [0.2]
            token visibility.timeSamples = {0: "inherited", 10: "invisible"}
        })";
    const std::string levels = zip_of({{"a.obj", triangle}, {"a_lod_b.obj", triangle}});
    const std::pair<std::string, const char*> losses[] = {{dxf, "3DSOLID"}, {dxf, "may have moved"}, {usd, "deletes"},
                                                          {usd, "opacity"}, {usd, "visibility"},     {levels, "_lod_"}};
    for (const auto& [file, words] : losses) EXPECT_TRUE(contains(notes_of(must(import_bytes("a", file))), words));
}

TEST(Corpus, AssimpsOwnTestModelsAreReadOrRefusedWithoutACrash) {
    const std::string root = "/usr/share/assimp/models/";
    if (!exists(root)) {
        ASSERT_FALSE(in_ci());
        GTEST_SKIP() << "the package assimp-testmodels is not installed";
    }
    std::size_t read = 0;
    for (const std::string folder : {"OBJ/", "PLY/", "STL/", "3MF/", "3DS/", "Collada/", "DXF/", "FBX/"})
        for (const std::string& name : list_folder(root + folder)) {
            const Result<Scene> scene = import_scene((root + folder).append(name));
            read += scene.ok();
            const std::string message = scene ? "" : scene.error().message();
            EXPECT_TRUE(message.find("crashed") == std::string::npos &&
                        message.find("was stopped") == std::string::npos)
                << message;
        }
    EXPECT_GE(read, 70U);
}

TEST(Converters, FbxKeepsTakesMorphsAndEmbeddedPictures) {
    DRFT_NEEDS_TEST_DATA();
    const auto read = [](const std::string& name) { return must(import_scene(data_path("models/fbx/" + name))); };
    const Scene sausage = read("maya_game_sausage_7500_binary_combined.fbx");
    EXPECT_EQ(sausage.clips.size(), 3U);
    EXPECT_EQ(sausage.skins.size(), 1U);
    // Maya's default: a grey of 0.5, with a diffuse factor of 0.8.
    EXPECT_FLOAT_EQ(sausage.materials.at(0).base_color.x, 0.4F);
    EXPECT_EQ(read("maya_blend_shape_cube_7700_binary.fbx").meshes.at(0).primitives.at(0).morph_targets.size(), 2U);
    const Scene cube = read("blender_293_embedded_textures_7400_binary.fbx");
    EXPECT_EQ(image::identify(cube.images.at(0).data.bytes), image::FileKind::png);
    EXPECT_GE(cube.materials.at(0).roughness_map.image, 0);
}

TEST(Converters, ABlendGoesThroughBlenderWithItsScriptsOff) {
    const ScratchFolder folder;
    const std::string exported =
        folder.write("exported", R"({"asset":{"version":"2.0"},"scenes":[{"nodes":[0]}],"nodes":[{"mesh":0}],
        "meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}],"accessors":[{"componentType":5126,"count":3,"type":"VEC3"}]})");
    const std::string blend = folder.write("a b.blend", "BLENDER-v304");
    const std::string body =
        "test \"$3\" = --disable-autoexec && grep -q BLENDER \"$4\" && echo drft-unused /x.png && cp '" + exported +
        "' \"${10}\"";
    for (const std::string& path : {blend, folder.write("a.zip", zip_of({{"a.blend", gzip_of("BLENDER-v279")}}))}) {
        const Scene scene = must(import_scene(path, {.blender = script(folder, replaced(body, "grep", "zgrep"))}));
        EXPECT_EQ(measure(scene).triangles, 1U);
        EXPECT_TRUE(contains(notes_of(scene), "\"/x.png\" is missing or outside"));
    }
    EXPECT_TRUE(fails(import_scene(blend, {.blender = script(folder, "echo Error: too new; exit 1")}),
                      ErrorCode::malformed, "too new"));
    EXPECT_TRUE(fails(import_scene(blend, {.blender = folder / "absent"}), ErrorCode::not_found, "set BLENDER"));
    EXPECT_TRUE(fails(import_scene(blend, {.allow_blender = false}), ErrorCode::unsupported, "only through Blender"));
}

float alignment(Quat a, Quat b) {
    return std::abs(a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w);
}

TEST(Splats, TheSameCaptureAgreesInThreeFormats) {
    DRFT_NEEDS_TEST_DATA();
    const auto read = [](const std::string& ending) {
        return must(import_scene(data_path("models/splat/playbot-small" + ending)));
    };
    const Scene plain = read(".ply");
    EXPECT_EQ(plain.source_up, UpAxis::minus_y);
    for (const Scene& other : {read(".splat"), read(".compressed.ply")})
        for (std::size_t i = 0; i < other.splats.size(); i += 97) {
            // The order differs.
            const SceneSplat& splat = other.splats[i];
            const auto twin = std::ranges::min_element(
                plain.splats, {}, [&](const SceneSplat& s) { return length(s.position - splat.position); });
            ASSERT_LT(length(twin->scale - splat.scale), 0.02 * length(splat.scale));
            ASSERT_GT(alignment(twin->rotation, splat.rotation), 0.999);
            ASSERT_NEAR(std::clamp(twin->color.y, 0.0F, 1.0F), std::clamp(splat.color.y, 0.0F, 1.0F), 0.01);
            ASSERT_NEAR(twin->color.w, splat.color.w, 0.01);
            for (std::size_t k = 0; k < 3 && !other.splat_harmonics.empty(); ++k)
                ASSERT_LT(length(plain.splat_harmonics.at(static_cast<std::size_t>(twin - plain.splats.begin()))[k] -
                                 other.splat_harmonics[i][k]),
                          0.04);
        }
}

/// One splat at (1, -2, 0.5), with scales 1, e and 1/e, a quarter turn about Y, and c1's blue at 0.5.
void expect_the_splat(const std::string& name, const std::string& file) {
    SCOPED_TRACE(name);
    const Scene scene = must(import_bytes(name, file));
    ASSERT_EQ(scene.splats.size(), 1U);
    EXPECT_LT(length(scene.splats[0].position - Vec3{1, -2, 0.5F}), 1e-4);
    EXPECT_LT(length(scene.splats[0].scale - Vec3{1, 2.71828F, 0.36788F}), 1e-4);
    EXPECT_GT(alignment(scene.splats[0].rotation, {0, 0.70711F, 0, 0.70711F}), 0.9999);
    EXPECT_NEAR(scene.splats[0].color.x, 0.5 + 0.2821 * 2, 0.005);
    EXPECT_NEAR(scene.splats[0].color.w, 0.2, 1e-4);
    EXPECT_EQ(scene.splat_harmonics.at(0), (SceneHarmonics{{{}, {0, 0, 0.5F}, {}}}));
}

TEST(Splats, EachLayoutDecodesToTheSameSplat) {
    std::string ply = "ply\nformat ascii 1.0\nelement vertex 1\n";
    for (const char* name : {"x", "y", "z", "scale_0", "scale_1", "scale_2", "rot_0", "rot_1", "rot_2", "rot_3",
                             "opacity", "f_dc_0", "f_dc_1", "f_dc_2"})
        ply.append("property float ").append(name) += '\n';
    for (int i = 0; i < 9; ++i) ply.append("property float f_rest_").append(std::to_string(i)) += '\n';
    ply += "end_header\n1 -2 0.5 0 1 -1 3 0 3 0 -1.386294 2 0 0 0 0 0 0 0 0 0 0.5 0";
    expect_the_splat("a.ply", ply);
    EXPECT_TRUE(fails(import_bytes("a.ply", replaced(ply, "3 0 3 0", "0 0 0 0")), ErrorCode::malformed, "rotation"));

    std::vector<std::string> streams = {
        std::string("\0\x10\0\0\xE0\xFF\0\x08\0", 9), "\x33", "\xCC\x80\x80", "\xA0\xB0\x90", "\x80\xDA\x80",
        "\x80\x80\x80\x80\x80\xC0\x80\x80\x80"};
    const auto gzipped = [&](int version) {
        std::string contents = "NGSP" + raw(version, 1, 0x0C01);
        for (const std::string& stream : streams) contents += stream;
        return gzip_of(contents);
    };
    expect_the_splat("2.spz", gzipped(2));
    streams[4] = raw(3U << 30 | 511U << 10);
    expect_the_splat("3.spz", gzipped(3));
    std::string table = "NGSP" + raw(4, 1, 0x06000C01, 32, 0, 0, 0), frames;
    for (const std::string& stream : streams) {
        char frame[64];
        const std::size_t size = ZSTD_compress(frame, sizeof frame, stream.data(), stream.size(), 1);
        table += raw(size, stream.size());
        frames.append(frame, size);
    }
    expect_the_splat("4.spz", table + frames);

    const auto picture = [](const std::vector<std::uint8_t>& rgba) {
        return std::string(text_of(
            must(image::encode_webp({static_cast<std::uint32_t>(rgba.size() / 4), 1, rgba}, {.lossless = true}))));
    };
    const std::string meta =
        R"({"version":2,"count":1,"means":{"mins":[0,-1.0986123,0],"maxs":[0.6931472,0,0.4054651],"files":["m","m"]},
        "scales":{"codebook":[0,1,-1],"files":["s"]},"quats":{"files":["q"]},"sh0":{"codebook":[2,0,0],"files":["s"]},
        "shN":{"count":1,"bands":1,"codebook":[0,0.5],"files":["c","l"]}})";
    Entries sog = {{"meta.json", meta},
                   {"m", picture({255, 0, 255, 255})},
                   {"s", picture({0, 1, 2, 51})},
                   {"q", picture({128, 255, 128, 252})},
                   {"c", picture({0, 0, 0, 255, 0, 0, 1, 255, 0, 0, 0, 255})},
                   {"l", picture({0, 0, 0, 255})}};
    expect_the_splat("a.sog", zip_of(sog));

    EXPECT_EQ(sweep_truncations("a.ply", ply) + sweep_truncations("a.spz", gzipped(3)) +
                  sweep_truncations("a.spz", table + frames),
              0U);
    EXPECT_EQ(sweep_truncations("a.splat", raw(Vec3{}, Vec3{1, 1, 1}, -1, -1)), 0U);
    for (sog[0].second.pop_back(); !sog[0].second.empty(); sog[0].second.pop_back())
        EXPECT_FALSE(import_bytes("a.sog", zip_of(sog)));
}

TEST(Usd, ComposesTheSameStageFromTextAndFromACrate) {
    std::vector<std::uint64_t> digests;
    for (const std::string name : {"yard.usda", "yard.usdc"}) {
        SCOPED_TRACE(name);
        const Scene scene = must(import_bytes("a.usdz", zip_of({{name, sample(name)}, {"paint.png", "paint"}})));
        digests.push_back(measure(scene).digest);
        EXPECT_EQ(measure(scene).triangles, 2 + 2 + 2 * 12 + 1U);
        EXPECT_TRUE(has_bounds(scene, {{-1, -0.25, -3}, {9.75, 4, 0.25}}));
        const std::vector<ScenePrimitive>& tile = scene.meshes.at(0).primitives;
        EXPECT_EQ(scene.meshes.size(), 3U);
        EXPECT_EQ(tile.at(0).colors.at(0), (Vec4{1, 0.5F, 0, 1}));
        EXPECT_EQ(tile.at(1).uv_sets.at(0), (std::vector<Vec2>{{0, 1}, {1, 0.75F}, {0, 1}}));
        const SceneMaterial& paint = scene.materials.at(static_cast<std::size_t>(tile[1].material));
        EXPECT_EQ(paint.metallic, 0.25F);
        EXPECT_EQ(paint.roughness_map, (SceneTexture{.image = 0, .channel = 1}));
        EXPECT_EQ(scene.meshes[2].primitives.at(0).positions.at(1), (Vec3{0, 0, 1}));
        const SceneTrack& turn = scene.clips.at(0).tracks.at(1);
        EXPECT_EQ(turn.times.size(), 5U);
        EXPECT_FLOAT_EQ(turn.times.back(), 1.4F);
        EXPECT_NEAR(std::abs(turn.values.at(6)), 1, 1e-6);
        EXPECT_EQ(std::ranges::count(scene.notes, SceneNoteKind::dropped, &SceneNote::kind), 0) << notes_of(scene);
        sweep_truncations(name, sample(name), 5);
    }
    EXPECT_EQ(digests[0], digests[1]);
}

TEST(Usd, FollowsOtherFilesAndRefusesCircles) {
    const std::string cube = "#usda 1.0\n(defaultPrim = \"c\")\ndef Cube \"c\" { double size = 100 }";
    const Scene scene = must(import_bytes(
        "a.usdz",
        zip_of({{"a.usda", "#usda 1.0\n(subLayers = [@b.usda@])\nover \"x\" { double size = 400 }"},
                {"b.usda",
                 "#usda 1.0\ndef \"x\" (payload = @parts/c.usda@) {}\ndef \"y\" (references = @absent.usda@) {}"},
                {"parts/c.usda", cube}})));
    EXPECT_TRUE(has_bounds(scene, {{-2, -2, -2}, {2, 2, 2}}));
    EXPECT_TRUE(contains(notes_of(scene), "absent.usda"));
    EXPECT_TRUE(
        fails(import_bytes("a.usda", "#usda 1.0\ndef \"a\" (references = </a>) {}"), ErrorCode::malformed, "circle"));
    EXPECT_TRUE(fails(import_bytes("a.usda", "#usda 1.0\ndef \"a\" { def \"b\" (references = </a>) {} }"),
                      ErrorCode::limit_exceeded, "ancestors"));
    EXPECT_TRUE(fails(import_bytes("a.usda", "#usda 1.0\n\ndef Mesh \"a\" { int[] x = [1, two] }"),
                      ErrorCode::malformed, "line 3"));
}

} // namespace
} // namespace drft::test
