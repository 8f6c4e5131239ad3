// dump, pack, validate and info, on files that have extension chunks.

#include <drft/format/reader.hpp>
#include <drft/format/writer.hpp>

#include "support/check.hpp"
#include "support/folders.hpp"
#include "support/process.hpp"

#include <nlohmann/json.hpp>

#include <cstring>

namespace drft::test {
namespace {

using Json = nlohmann::ordered_json;

class Lossless : public testing::Test {
protected:
    static std::string scene_file() { return source_path("tests/fixtures/xANM-xMOR-xPLC-1.drft"); }
    static std::string world_file() { return source_path("tests/fixtures/world-1.drft"); }
    static std::string camp_file() { return source_path("tests/fixtures/xCOL-3-xMOR-2-xPRO-1.drft"); }
    static Json dump(const std::string& path) { return Json::parse(run_drft({"dump", path}).out); }
    static Json& chunk(Json& source, const std::string& code) {
        for (Json& extension : source["extensions"])
            if (extension["code"] == code) return extension;
        throw std::runtime_error("there is no " + code);
    }

    /// To `packed`. Gives the refusal.
    std::string pack(const std::string& source) const { return run_drft({"pack", "-", "-o", packed}, source).err; }

    void expect_round_trip(const std::string& path, bool asked = false) const {
        const Finished dumped = asked ? run_drft({"dump", path, "--lossless"}) : run_drft({"dump", path});
        EXPECT_EQ(pack(dumped.out), "") << path;
        EXPECT_TRUE(read_file(packed) == read_file(path)) << path;
    }

    /// A copy with one word of a chunk changed.
    std::string with_word(const std::string& path, FourCc code, std::size_t index, std::uint32_t word) const {
        std::string bytes = read_file(path);
        std::memcpy(&bytes[must(LazyFile::open(path.c_str())).table().find(code)->offset + 4 * index], &word, 4);
        return scratch.write("changed.drft", bytes);
    }

    ScratchFolder scratch;
    std::string packed = scratch / "packed.drft";
};

TEST_F(Lossless, TheFixturesPackToTheirOwnBytes) {
    for (const std::string& path : {scene_file(), world_file(), camp_file(), source_path("tests/fixtures/xCOL-1.drft"),
                                    source_path("tests/fixtures/xBOD-xSHP-xWAY-1.drft"),
                                    source_path("tests/fixtures/xKTX-xLND-xMAT-xVTX-1.drft")}) {
        expect_round_trip(path);
        // Another program's spelling of the same JSON.
        EXPECT_EQ(pack(dump(path).dump()), "");
        EXPECT_TRUE(read_file(packed) == read_file(path)) << path;
    }
}

TEST_F(Lossless, TheReleasedBakesAreSoundAndPackToTheirOwnBytes) {
    DRFT_NEEDS_TEST_DATA();
    std::size_t count = 0;
    for (const std::string& name : list_folder(data_path("released"))) {
        if (!name.ends_with(".drft")) continue;
        expect_round_trip(data_path("released/" + name));
        EXPECT_EQ(run_drft({"validate", data_path("released/" + name)}).status, 0) << name;
        ++count;
    }
    EXPECT_GE(count, 5U);
}

TEST_F(Lossless, AnyFileOfOurWritersPacksToItsOwnBytesOnRequest) {
    DRFT_NEEDS_TEST_DATA();
    std::size_t count = 0;
    for (const std::string& name : list_folder(data_path("conformance/cases"))) {
        if (!name.ends_with(".source.json")) continue;
        expect_round_trip(data_path("conformance/cases/" + name.substr(0, name.find('.')) + ".drft"), true);
        ++count;
    }
    EXPECT_GE(count, 47U);
}

TEST_F(Lossless, KeepsUnknownChunksTheirPlacesAndLightThatRoundedToZero) {
    const AssetFile file = must(AssetFile::open(scene_file().c_str(), {}, {.meshes = false}));
    const Bytes odd[] = {bytes_of("seven b")};
    const ExtensionChunk chunks[] = {{"wood", odd, ChunkPlace::after_mesh, 1, 4096}, {"x\xE9\1?", odd}, {"xNEW", {}}};
    const Vec4 light[] = {{1, 1, 1, 1}, {1e-9F, 0, 0, 1}, {0, 0, 0, 1}}, direction[3] = {};
    Asset asset = file.asset();
    asset.extensions = chunks;
    asset.light_volume = {{}, 1, {3, 1, 1}, light, direction};
    const std::string path = scratch / "own.drft";
    must(write_asset(asset, path.c_str()));
    expect_round_trip(path);
    Json source = dump(path);
    EXPECT_EQ(source["skipped"].size(), 3U);
    EXPECT_EQ(source["storage"]["zeroLiterals"], Json::array({1}));

    source["head"]["name"] = "edited";
    EXPECT_EQ(pack(source.dump()), "");
    const LazyFile edited = must(LazyFile::open(packed.c_str()));
    EXPECT_EQ(text_of(edited.find("wood").value()), "seven b");
    EXPECT_EQ(edited.table().find("wood")->offset % 4096, 0U);
}

TEST_F(Lossless, KeepsAsBytesWhatItCannotRead) {
    for (const FourCc code : {FourCc("xANM"), FourCc("xMOR"), FourCc("xPLC")}) {
        const std::string later = with_word(scene_file(), code, 0, 3);
        expect_round_trip(later);
        EXPECT_EQ(run_drft({"validate", later}).status, 0);
        Json source = dump(later);
        const Json bytes = chunk(source, std::string(code.text())).at("bytes");
        source["head"]["name"] = "edited";
        EXPECT_EQ(pack(source.dump()), "");
        EXPECT_EQ(chunk(source = dump(packed), std::string(code.text()))["bytes"], bytes);
    }
    for (const FourCc code : {FourCc("xSUM"), FourCc("xDIR"), FourCc("xCOL")}) {
        // Hashes that could be read would show the change as damage.
        expect_round_trip(with_word(with_word(world_file(), "xSUM", 0, 98), code, 0, 99));
        EXPECT_TRUE(contains(run_drft({"validate", scratch / "changed.drft"}).out, "version 99"));
    }
    EXPECT_TRUE(contains(run_drft({"dump", with_word(world_file(), "xDIR", 0, 99)}).err, "it is damaged"));
    // A list that runs past the end, a property that has no name, and words after the last record.
    expect_round_trip(with_word(scene_file(), "xPLC", 3, 99));
    expect_round_trip(with_word(scene_file(), "xANM", 8, 99));
    expect_round_trip(with_word(scene_file(), "xCAM", 1, 0));
}

TEST_F(Lossless, AnEditedWorldGetsItsEditsNewHashesAndNewBounds) {
    Json source = dump(world_file());
    EXPECT_FALSE(source.contains("skipped"));
    source["meshes"][0]["positions"][1] = 50.25;
    chunk(source, "xANM")["clips"][0]["tracks"][0]["values"][1] = 11;
    ASSERT_EQ(pack(source.dump()), "");
    EXPECT_EQ(run_drft({"validate", packed}).status, 0);
    Json again = dump(packed);
    EXPECT_EQ(again["meshes"][0]["positions"], source["meshes"][0]["positions"]);
    EXPECT_EQ(again["meshes"][1]["quantised"], source["meshes"][1].at("quantised"));
    EXPECT_EQ(again["head"]["bounds"][4], 50.25);
    EXPECT_EQ(chunk(again, "xANM")["clips"], chunk(source, "xANM")["clips"]);
    EXPECT_NE(chunk(again, "xSUM")["bytes"], chunk(source, "xSUM")["bytes"]);
}

TEST_F(Lossless, AnEditThatSetsAChunkAtOddsWithTheFileIsRefused) {
    struct Edit {
        const char *code, *pointer, *value, *refusal; ///< Without a code, the pointer starts at the top.
    };
    const auto expect_refused = [&](const std::string& path, std::initializer_list<Edit> edits) {
        const Json sound = dump(path);
        for (const auto& [code, pointer, value, refusal] : edits) {
            Json source = sound;
            (code != nullptr ? chunk(source, code) : source)[Json::json_pointer(pointer)] = Json::parse(value);
            EXPECT_TRUE(contains(pack(source.dump()), refusal));
        }
    };
    expect_refused(
        scene_file(),
        {{"xANM", "/clips/0/tracks/0/node", "10", "extensions[4], xANM: clips[0].tracks[0].node: there is no node 10"},
         {"xANM", "/clips/0/tracks/0/property", R"("scale")", "values: 9 numbers do not fit"},
         {"xANM", "/clips/0/tracks/0/interpolation", "1", "it must be step, linear or cubic"},
         {"xANM", "/clips/0/duration", "0.5", "past the clip's duration"},
         {"xANM", "/bytes", R"("")", "clips: there is no such key"},
         {nullptr, "/clips", "[]", "jointClip: there is no clip 0"},
         {"xPLC", "/placements/0/nodes", "[6]", "nodes: the length is 1 and must be 2"},
         {"xPLC", "/placements/0/mesh", "0", "0 is not instanced"},
         {"xMOR", "/morphs/1/mesh", "2", "has a record already"},
         {"xMOR", "/morphs/0/furtherDeltas", "[]", "furtherDeltas: the length is 0 and must be 12"},
         {"xRIG", "/rigs/0/joints", "[]", "joints: the length is 0 and must be 3"},
         {"xRIG", "/rigs/0/meshes/0/mesh", "5", "rigs[0].meshes[0].mesh"},
         {"xCAM", "/cameras/0/near", R"("NaN")", "near: it is NaN"},
         {"xORG", "/origins", "[]", "origins: the length is 0"},
         {"xORG", "/required", "true", "requires this chunk"},
         {nullptr, "/extensions/-", R"({"code": "xCAM"})", "extensions[6], xCAM: a file may hold only one"},
         {nullptr, "/extensions/-", R"({"code": "MATL"})", "MATL is the container's own"},
         {nullptr, "/meshes/0/quantised", R"("AAAA")", "meshes[0].quantised: "}});
    expect_refused(world_file(),
                   {{"xLIT", "/movingLights", "3", "more than the file's 2 lights"},
                    {"xDIR", "/meshBytes/1", "8", "meshBytes[1]: it is 8 and must be at least 2696"},
                    {"xDIR", "/textureBytes/0", "1", "textureBytes[0]: it is 1"},
                    {"xDIR", "/farBytes", "8", "farBytes is 8"},
                    {"xDIR", "/regions/0/collision", "16", "collision: there is no xCOL 16"},
                    {"xDIR", "/regions/0/groundBounds/3", "1", "xCOL: it reaches outside"},
                    {"xDIR", "/materials", "[]", "of the directory's 0"},
                    {"xDIR", "/levels/0/meshes", "[1, 1]", "level 0 has other meshes"},
                    {nullptr, "/regions/0/occluders", "[1, 0, 1, 2, 0.1, 2]", "headBytes: it is 64 and must be 88"},
                    {"xNAV", "/corners/1/across", "[16, 0]", "corners[1].across: there is no polygon"},
                    {"xCOL", "/bytes", R"("AQAAAA==")", "extensions[5], xCOL"},
                    {"xCOL", "/anchor", "16", "anchor: there is no region 16"}});
    expect_refused(camp_file(), {{"xDIR", "/prototypes/0", "1", "pass the file's 1 xPRO"},
                                 {"xDIR", "/regionPrototypes/2", "0", "regionPrototypes[1]: they are not the next"},
                                 {"xDIR", "/regionPrototypes", "[0, 1, 1, 0, 1, 0]", "shared prototype 0"},
                                 {"xDIR", "/materials", "[0]", "of the directory's 1"},
                                 {"xPRO", "/bytes", R"("AQAAAA==")", "xPRO"},
                                 {"xMOR", "/morphs/0/furtherMask", "[7]", "furtherMask"}});
    EXPECT_FALSE(exists(packed));
}

TEST_F(Lossless, ValidateNamesTheChunkAndTheValueInNestedLevelsToo) {
    const Finished direct = run_drft({"validate", with_word(scene_file(), "xPLC", 4, 77)});
    EXPECT_EQ(direct.status, 1);
    EXPECT_TRUE(direct.out.starts_with("xPLC") && contains(direct.out, "placements[0].nodes: there is no node 77"));

    const std::string level = read_file(with_word(source_path("tests/fixtures/xCOL-1.drft"), "xCOL", 100, 77));
    const AssetFile file = must(AssetFile::open(scene_file().c_str()));
    const Bytes levels[] = {bytes_of(level)};
    Asset asset = file.asset();
    asset.levels = levels;
    must(write_asset(asset, packed.c_str()));
    EXPECT_TRUE(contains(run_drft({"validate", packed}).out, "LODF: levels[0]: xCOL"));
}

TEST_F(Lossless, InfoCountsWhatTheChunksHold) {
    const auto expect_counts = [](const std::string& path, const char* counts) {
        Json info = Json::parse(run_drft({"info", path, "--json"}).out);
        const Json wanted = Json::parse(counts);
        for (const auto& [key, count] : wanted.items()) EXPECT_EQ(info[key], count) << key;
    };
    expect_counts(scene_file(), R"({"origins": 1, "cameras": 1, "placedNodes": 2, "rigs": 1, "morphTargets": 18,
                                    "nodeClips": 1, "nodeTracks": 1, "hashes": null, "unreadableChunks": null})");
    expect_counts(scene_file(), R"({"clips": 1, "clipList": [{"name": "act", "seconds": 1}]})");
    expect_counts(world_file(), R"({"hashes": 102, "regionLevels": 33, "farMeshes": 16, "navigationTiles": 25,
                                    "movingLights": 1, "collisionTriangles": 3992})");
    expect_counts(source_path("tests/fixtures/xCOL-1.drft"), R"({"collisionTriangles": 128})");
    expect_counts(camp_file(), R"({"collisionTriangles": 52, "collisionInstances": 7, "unreadableChunks": null})");
    expect_counts(with_word(scene_file(), "xCAM", 0, 2), R"({"cameras": null, "unreadableChunks": 1})");
}

} // namespace
} // namespace drft::test
