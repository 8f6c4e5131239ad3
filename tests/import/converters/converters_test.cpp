#include "import/importing.hpp"

#include <sys/stat.h>

namespace drft::test {
namespace {

std::string script(const ScratchFolder& folder, const std::string& body) {
    std::string path = folder.write("program", "#!/bin/sh\n" + body + '\n');
    chmod(path.c_str(), 0700);
    return path;
}

TEST(Converters, ACrashAHangOrNonsenseInTheHelperIsARefusal) {
    const ScratchFolder folder;
    const auto through = [&](const std::string& body, double seconds) {
        return import_bytes("a.dae", "<COLLADA/>",
                            {.assimp_helper = script(folder, body), .converter_seconds = seconds});
    };
    EXPECT_TRUE(fails(through("kill -KILL $$", 0), ErrorCode::malformed, "assimp crashed"));
    EXPECT_TRUE(fails(through("exec sleep 30", 0.05), ErrorCode::limit_exceeded, "was stopped"));
    EXPECT_TRUE(fails(through("echo words", 0), ErrorCode::io, "same release"));
    EXPECT_TRUE(fails(import_bytes("a.dae", "<COLLADA><"), ErrorCode::malformed, "line 1: the XML is damaged"));
    EXPECT_TRUE(fails(import_bytes("a.dae", "<COLLADA/>"), ErrorCode::malformed, "assimp cannot read it"));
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
    for (const std::string& file : {dxf, replaced(dxf, "\n", " \t\r\n"), collada}) {
        EXPECT_TRUE(has_bounds(must(import_bytes("a", file)), {{0, 0, 0}, {1, 2, 0}}));
        EXPECT_EQ(must(import_bytes("a", file, {.keep_units = true})).metres_per_unit, 0.001);
    }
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

} // namespace
} // namespace drft::test
