#include "support/check.hpp"
#include "support/folders.hpp"
#include "support/process.hpp"

#include <nlohmann/json.hpp>

#include <cmath>
#include <cstring>
#include <sstream>

namespace drft::test {
namespace {

using Json = nlohmann::ordered_json;

/// The path of the first difference, or nothing. Embedded JSON keeps its key order and its doubles.
std::string difference(const Json& expected, const Json& got, const std::string& path, bool embedded) {
    if (expected.is_number() && got.is_number()) {
        const auto a = expected.get<double>(), b = got.get<double>();
        const bool equal =
            embedded || !expected.is_number_float() ? a == b : static_cast<float>(a) == static_cast<float>(b);
        return equal && std::signbit(a) == std::signbit(b) ? "" : path;
    }
    if (!expected.is_structured()) return expected == got ? "" : path;
    if (expected.type() != got.type() || expected.size() != got.size()) return path;
    auto other = got.begin();
    for (const auto& [key, value] : expected.items()) {
        std::string inner = std::string(path).append("/").append(key);
        if (expected.is_object() && (embedded ? other.key() != key : !got.contains(key))) return inner;
        const bool enters =
            inner == "$/entities" || (path.starts_with("$/graphs") && (key == "inputs" || key == "nodes"));
        if (std::string found = difference(value, expected.is_object() ? got[key] : *other, inner, embedded || enters);
            !found.empty())
            return found;
        ++other;
    }
    return "";
}

const std::string triangle = R"("positions": [0,0,0, 1,0,0, 0,1,0], "normals": [0,0,1, 0,0,1, 0,0,1],
    "colors": [1,1,1, 1,1,1, 1,1,1], "emissive": [0,0,0], "indices": [0,1,2])";

std::string source_with(const std::string& top, const std::string& in_mesh = "") {
    return std::string("{").append(top).append(R"("meshes": [{)").append(in_mesh).append(triangle).append("}]}");
}

TEST(Conformance, EachFileDumpsToItsJsonAndEachSourcePacksToItsBytes) {
    DRFT_NEEDS_TEST_DATA();
    const ScratchFolder scratch;
    std::size_t dumped = 0, packed = 0;
    for (const std::string& folder : {data_path("conformance/cases/"), data_path("conformance/released/")})
        for (const std::string& name : list_folder(folder)) {
            if (!name.ends_with(".drft")) continue;
            SCOPED_TRACE(name);
            const std::string stem = folder + name.substr(0, name.size() - 5);
            const Finished dump = run_drft({"dump", folder + name});
            ASSERT_EQ(dump.status, 0) << dump.err;
            EXPECT_EQ(difference(Json::parse(read_file(stem + ".json")), Json::parse(dump.out), "$", false), "");
            ++dumped;
            if (name.starts_with("read-fault-")) {
                const Finished faults = run_drft({"validate", folder + name});
                EXPECT_TRUE(faults.status == 1 &&
                            (faults.out.starts_with("MESH: ") || faults.out.starts_with("HEAD: ")));
                EXPECT_EQ(run_drft({"pack", "-", "-o", scratch / "fault.drft"}, dump.out).status, 1);
            }
            if (!exists(stem + ".source.json")) continue;
            EXPECT_EQ(run_drft({"pack", stem + ".source.json", "-o", scratch / "out.drft"}).err, "");
            EXPECT_TRUE(read_file(scratch / "out.drft") == read_file(folder + name));
            ++packed;
        }
    EXPECT_GE(dumped, 73U);
    EXPECT_GE(packed, 47U);
    EXPECT_FALSE(exists(scratch / "fault.drft"));
}

TEST(Conformance, EachRefusalNamesItsChunk) {
    DRFT_NEEDS_TEST_DATA();
    std::istringstream table(read_file(data_path("conformance/refused/refused.tsv")));
    std::size_t count = 0;
    for (std::string name, fault, chunk, rest; getline(table, name, '\t') && getline(table, fault, '\t') &&
                                               getline(table, chunk, '\t') && getline(table, rest);) {
        if (count++ == 0) continue;
        const Finished dump = run_drft({"dump", data_path("conformance/refused/" + name)});
        EXPECT_TRUE(dump.status == 1 && dump.out.empty()) << name;
        EXPECT_TRUE(contains(dump.err, chunk));
    }
    EXPECT_GE(count, 59U);
}

TEST(Pack, RefusesABadSourceByItsKeysPathAndKeepsAnEarlierFile) {
    const ScratchFolder scratch;
    const std::string out = scratch.write("out.drft", "earlier");
    const std::pair<std::string, const char*> sources[] = {
        {source_with("", R"("uv": [],)"), "meshes[0].uv: there is no such key"},
        {source_with("", R"("uvs": [0, 0],)"), "meshes[0].uvs: the length is 2 and must be 6"},
        {source_with("", R"("grain": [0, null, 0],)"), "meshes[0].grain[1]: it must be a number"},
        {source_with(R"("kit": [-1],)"), "kit[0]: it must be an integer"},
        {source_with(R"("materials": [{"albedo": 0}],)"), "materials[0].albedo: there is no texture 0"},
        {source_with(R"("clips": [{"name": "run"}],)"), "clips[0].duration: it is missing"},
        {source_with(R"("levels": ["abc"],)"), "levels[0]: it must be padded base64"},
        {source_with(R"("options": {"quantise": true},)", R"("grain": [0, "NaN", 1],)"),
         "meshes[0].grain[1]: it is NaN"},
        {source_with("\"head\": {\"name\": \"caf\xE9\"},"), "line 1 is not UTF-8"},
        {"{\n,", "line 2, column 1"},
        {"", "empty"}};
    for (const auto& [source, words] : sources) {
        const Finished pack = run_drft({"pack", "-", "-o", out}, source);
        EXPECT_EQ(pack.status, 1);
        EXPECT_TRUE(contains(pack.err, words));
    }
    EXPECT_EQ(read_file(out), "earlier");
}

TEST(Pack, TakesAnyUnicodeEncodingAndInfoEscapesTheName) {
    const ScratchFolder scratch;
    const std::string source = source_with(R"("head": {"name": "a\u001bb"},)");
    std::string little = "\xFF\xFE", big;
    for (const char letter : source) {
        little.append({letter, '\0'});
        big.append({'\0', letter});
    }
    const std::string clean = scratch / "clean.drft";
    ASSERT_EQ(run_drft({"pack", scratch.write("clean.json", source), "-o", clean}).err, "");
    for (const std::string& saved : {"\xEF\xBB\xBF" + source, little, big, run_drft({"dump", clean}).out}) {
        EXPECT_EQ(run_drft({"pack", scratch.write("saved.json", saved), "-o", scratch / "saved.drft"}).err, "");
        EXPECT_EQ(read_file(scratch / "saved.drft"), read_file(clean));
    }
    EXPECT_EQ(run_drft({"validate", clean}).status, 0);
    const std::string text = run_drft({"info", clean}).out;
    EXPECT_TRUE(contains(text, "MESH          1          148"));
    EXPECT_EQ(text.find('\x1B'), text.npos);
    const Json info = Json::parse(run_drft({"info", clean, "--json"}).out);
    EXPECT_TRUE(info["name"] == "a\033b" && info["triangles"] == 1 && info["totalBytes"] == 256 &&
                info["chunks"][0]["bytes"] == 148);
    EXPECT_TRUE(contains(run_drft({"info", scratch / "clean.json"}).err, "not a .drft container"));
}

TEST(Pack, RefusesToReplaceItsSourceAndAPolygonThatCrossesItself) {
    const ScratchFolder scratch;
    const std::string source = scratch.write("source.json", source_with(""));
    EXPECT_EQ(run_drft({"pack", source, "-o", source}).status, 1);
    EXPECT_EQ(read_file(source), source_with(""));

    const auto pack_polygon = [&](const std::string& corners) {
        const std::string navigation = R"("navigation": {"slots": 5, "originX": 0, "originZ": 0, "cellSize": 1,
            "vertices": [0,10, -10,3, -6,-8, 6,-8, 10,3], "neighbours": [-1,-1,-1,-1,-1], "regions": [0], "polygons": )";
        return run_drft({"pack", scratch.write("nav.json", source_with(navigation + corners + "},")), "-o",
                         scratch / "nav.drft"})
            .err;
    };
    EXPECT_EQ(pack_polygon("[0,1,2,3,4]"), "");
    EXPECT_TRUE(contains(pack_polygon("[0,2,4,1,3]"), "crosses itself"));
}

/// A triangle's container with one more chunk, given as words.
std::string with_chunk(const ScratchFolder& scratch, const std::string& code, const std::vector<std::uint32_t>& words) {
    const std::string path = scratch / "chunk.drft";
    // The hull's chunk comes last, and makes way.
    run_drft({"pack", scratch.write("chunk.json", source_with(R"("colliders": [[0,0,0]],)")), "-o", path});
    std::string file = read_file(path);
    const auto put = [&](std::size_t at, std::size_t value) { std::memcpy(&file[at], &value, 4); };
    constexpr std::size_t third_entry = 64, hull_bytes = 28;
    file.resize(file.size() - hull_bytes);
    file.append(text_of(std::as_bytes(std::span(words)))).replace(third_entry, 4, code);
    put(third_entry + 8, 4 * words.size());
    put(16, file.size());
    return scratch.write("chunk.drft", file);
}

TEST(Validate, FindsADamagedCollisionMeshAndClustersThatOverlap) {
    const ScratchFolder scratch;
    const Finished damaged = run_drft({"validate", with_chunk(scratch, "xCOL", {1})});
    EXPECT_EQ(damaged.status, 1);
    EXPECT_TRUE(contains(damaged.out, "xCOL"));

    std::vector<std::uint32_t> clusters = {3, 9, 2, 1, 0, 1, 1, 1};
    clusters.resize(2 + 12 * 3 + 9);
    EXPECT_EQ(run_drft({"validate", with_chunk(scratch, "MSHL", clusters)}).status, 0);
    clusters[4] = 2;
    EXPECT_TRUE(contains(run_drft({"validate", with_chunk(scratch, "MSHL", clusters)}).out, "overlaps cluster 0"));
}

TEST(Dump, ReadsNamesAfterNodesOfAnOddStride) {
    const ScratchFolder scratch;
    std::string payload(8 + 49 * 2, '\0');
    payload[0] = 2;
    payload[4] = 49;
    payload.append("\1\0\0\0a\0\0\0\1\0\0\0b\0\0\0\0\0", 18);
    std::vector<std::uint32_t> words(payload.size() / 4);
    std::memcpy(words.data(), payload.data(), payload.size());
    EXPECT_EQ(Json::parse(run_drft({"dump", with_chunk(scratch, "NODE", words)}).out)["nodes"][1]["name"], "b");
}

} // namespace
} // namespace drft::test
