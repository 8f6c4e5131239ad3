#include "import/polygon.hpp"
#include "import/text.hpp"
#include "importing.hpp"
#include "scenes/random.hpp"

#include "base/internal/elementary.hpp"

#include <algorithm>
#include <charconv>

namespace drft::test {
namespace {

constexpr const char* triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

std::string utf16(std::string_view text, bool big_endian) {
    std::string wide = big_endian ? "\xFE\xFF" : "\xFF\xFE";
    for (const char c : text) wide += big_endian ? raw('\0', c) : raw(c, '\0');
    return wide;
}

TEST(Numbers, TheQuickWayRoundsAsTheLibraryDoes) {
    scenes::Random random(1);
    for (int i = 0; i < 20'000; ++i) {
        std::string text = random.below(2) != 0 ? "-" : "";
        for (const char* end : {".", "                    "}) {
            for (std::uint32_t digits = 1 + random.below(10); digits > 0; --digits)
                text += static_cast<char>('0' + random.below(10));
            text += end;
        }
        double wanted = 0;
        std::from_chars(text.data(), text.data() + text.size(), wanted);
        ASSERT_EQ(import_detail::number_in(text), wanted) << text;
    }
    EXPECT_EQ(import_detail::number_in("+1,5E1"), 15);
    EXPECT_EQ(import_detail::number_in("1e-999"), 0);
    for (const char* text : {"", "-", "1,234.5", "1.234,5", "1.5x", "0x10", "1 2"})
        EXPECT_FALSE(import_detail::number_in(text)) << text;
}

/// No triangle is turned over, so they cover it once if their areas sum to its own.
void expect_covered(const std::vector<DVec3>& ring, DVec3 normal) {
    import_detail::Triangulator triangulator;
    const std::span<const std::uint32_t> cut = triangulator.cut(ring);
    ASSERT_EQ(cut.size(), 3 * (ring.size() - 2));
    double wanted = 0, found = 0;
    for (std::size_t i = 0; i < ring.size(); ++i) wanted += dot(normal, cross(ring[i], ring[(i + 1) % ring.size()]));
    for (std::size_t i = 0; i < cut.size(); i += 3)
        found += length(cross(ring[cut[i + 1]] - ring[cut[i]], ring[cut[i + 2]] - ring[cut[i]]));
    EXPECT_NEAR(found, wanted, 1e-9 * wanted);
}

TEST(Polygons, ConcaveOnesAreCoveredExactly) {
    scenes::Random random(2);
    for (int round = 0; round < 200; ++round) {
        const DQuat turn = random.rotation();
        std::vector<DVec3> ring(round == 0 ? 3000 : 4 + random.below(40));
        for (std::size_t i = 0; i < ring.size(); ++i) {
            const SineCosine angle = sine_cosine(2 * pi * (static_cast<double>(i) + 0.9 * random.uniform()) /
                                                 static_cast<double>(ring.size()));
            ring[i] = rotate(turn, DVec3{angle.cosine, angle.sine, 0} * random.between(0.1, 1));
        }
        expect_covered(ring, rotate(turn, {0, 0, 1}));
    }
    std::vector<DVec3> keyhole = {{0, 0, 0}, {2, 0, 0}, {4, 0, 0}, {4, 4, 0}, {0, 4, 0}, {0, 0, 0},
                                  {1, 1, 0}, {1, 3, 0}, {3, 3, 0}, {3, 1, 0}, {1, 1, 0}};
    for (std::size_t i = 0; i < keyhole.size(); ++i, std::rotate(keyhole.begin(), keyhole.begin() + 1, keyhole.end()))
        expect_covered(keyhole, {0, 0, 1});
}

std::string house_zip(const std::string& obj, const std::string& mtl) {
    return zip_of({{"house.obj", obj}, {"house.mtl", mtl}, {"brick wall.png", "albedo"}, {"brick_n.png", "normals"}});
}

TEST(Obj, GivesOnePrimitiveAMaterial) {
    const Scene scene = must(import_bytes("a.zip", house_zip(sample("house.obj"), sample("house.mtl"))));
    ASSERT_EQ(scene.meshes.at(0).primitives.size(), 2U);
    const ScenePrimitive &brick = scene.meshes[0].primitives[0], &glass = scene.meshes[0].primitives[1];
    EXPECT_EQ(brick.indices, (std::vector<std::uint32_t>{0, 1, 2, 0, 2, 3, 4, 5, 6}));
    EXPECT_EQ(brick.uv_sets.at(0).at(2), (Vec2{1, 0.25F}));
    EXPECT_EQ(brick.positions.at(4), (Vec3{0, 3, 0}));
    EXPECT_LT(length(brick.normals.at(4) - Vec3{0, 0.6F, -0.8F}), 1e-6);
    EXPECT_TRUE(glass.normals.empty() && glass.uv_sets.empty());
    EXPECT_NEAR(measure(scene).area, 10.125 + 10.125 + 8.4375, 1e-9);

    const SceneMaterial &red = scene.materials.at(0), &clear = scene.materials.at(1);
    EXPECT_EQ(red.name, "red brick");
    EXPECT_EQ(red.base_color, (Vec4{0.5F, 0.25F, 0.125F, 1}));
    EXPECT_FLOAT_EQ(red.roughness, 0.2F);
    EXPECT_EQ(red.specular, 0.3F);
    EXPECT_EQ(red.base_color_map, (SceneTexture{.image = 0, .offset = {0.5F, -3.25F}, .scale = {2, 4}}));
    EXPECT_EQ(text_of(scene.images.at(static_cast<std::size_t>(red.normal_map.image)).data.bytes), "normals");
    EXPECT_EQ(clear.base_color, (Vec4{0.8F, 0.8F, 0.8F, 0.25F}));
    EXPECT_EQ(clear.alpha, SceneAlpha::blend);
    EXPECT_EQ((Vec3{clear.emissive.x, clear.roughness, *clear.specular}), (Vec3{0.5F, 0.125F, 0.25F}));
}

TEST(Obj, ColoursAreMadeLinearAndCollisionObjectsStayApart) {
    const Scene scene = must(import_bytes(
        "a.obj", "v 0 0 0 255 188 0\nv 1 0 0\nv 0 1 0\no a\nf 1 2 3\no UCX_a\nf 1 2 3\no b\nf 3 2 1\nl 1 2\n"));
    ASSERT_EQ(scene.nodes.size(), 2U);
    EXPECT_EQ(scene.nodes[1].name, "UCX_a");
    const ScenePrimitive& primitive = scene.meshes[0].primitives.at(0);
    EXPECT_EQ(primitive.indices.size(), 6U);
    EXPECT_NEAR(primitive.colors.at(0).y, 0.5029, 1e-4);
    EXPECT_EQ(primitive.colors.at(1), (Vec4{1, 1, 1, 1}));
    EXPECT_TRUE(contains(notes_of(scene), "points and lines"));
}

TEST(Obj, BlocksAndThreadsChangeNothing) {
    std::string forward, backward;
    for (int i = 0; i < 14'000; ++i) {
        const std::string x = std::to_string(i),
                          vertices = replaced("v X.25 0 0\nv X.5 1 0\nv X.75 0 1\nvt 0.X 0\n", "X", x);
        const std::string material = i % 1000 == 0 ? "usemtl m" + std::to_string(i / 1000 % 3) + '\n' : "";
        forward.append(material).append(vertices).append("f");
        for (int k = 1; k <= 3; ++k)
            forward.append(" ").append(std::to_string(3 * i + k)).append("/").append(std::to_string(i + 1));
        forward += '\n';
        backward.append(material).append(vertices).append("f -3/-1 \\\r\n -2/-1\\\n -1/-1 # a comment\n");
    }
    ThreadPool pool = must(ThreadPool::create(3));
    const Measures wanted = measure(must(import_bytes("a.obj", forward)));
    EXPECT_EQ(wanted.triangles, 14'000U);
    EXPECT_EQ(measure(must(import_bytes("a.obj", backward, {.tasks = &pool}))).digest, wanted.digest);
    EXPECT_TRUE(fails(import_bytes("a.obj", forward + "f 1 2 42001\n", {.tasks = &pool}), ErrorCode::malformed,
                      "line 70015: a face uses vertex 42001"));
}

TEST(Obj, FaultsNameTheirLine) {
    EXPECT_TRUE(
        fails(import_bytes("a.obj", "v 0 0 0\nv 1 2\n"), ErrorCode::malformed, "\"a.obj\": line 2 stops short"));
    EXPECT_TRUE(fails(import_bytes("a.obj", "v 1,234.5 0 0\n"), ErrorCode::malformed,
                      "line 1: expected a number, but found \"1,234.5\""));
    EXPECT_TRUE(fails(import_bytes("a.obj", "v 0 0 0\nf 0 1 1\n"), ErrorCode::malformed, "counting from 1"));
    EXPECT_TRUE(fails(import_bytes("a.obj", "v 0 0 0\nf -2 1 1\n"), ErrorCode::malformed, "vertex -2"));
    EXPECT_TRUE(fails(import_bytes("a.obj", "v nan 0 0\nf 1 1 1\n"), ErrorCode::malformed, "not a number"));
    EXPECT_TRUE(fails(import_bytes("a.obj", "v 0 0 0\n"), ErrorCode::unsupported, "no faces"));
    EXPECT_TRUE(contains(notes_of(must(import_bytes("a.obj", replaced(triangle, "f 1", "f 1/9")))), "not there"));
}

TEST(Placing, AFarModelMovesToARoundOrigin) {
    const Scene scene = must(import_bytes(
        "a.obj", "v 500001.25 7 4100000.001\nv 500003.25 7 4100000.001\nv 500001.25 9 4100000.002\nf 1 2 3\n"));
    EXPECT_EQ(scene.origin, (DVec3{500'000, 10, 4'100'000}));
    EXPECT_TRUE(has_bounds(scene, {{1.25, -3, 0.001}, {3.25, -1, 0.002}}));
    EXPECT_TRUE(contains(notes_of(scene), "(500000, 10, 4100000)"));
    // Nothing moves where f32 is exact.
    EXPECT_EQ(must(import_bytes("a.obj", "v 500000 0 0\nv 500001 0 0\nv 500000 1 0\nf 1 2 3\n")).origin, DVec3{});
}

TEST(Placing, AVertexThatNoFaceUsesDoesNotHoldTheOrigin) {
    const std::string points = "0 0 0\n500000.001 0 0\n500002.001 0 0\n500000.001 2 0\n";
    const std::string model =
        "<model unit='meter'><resources><object id='1'><mesh><vertices><vertex x='0' y='0' z='0'/>"
        "<vertex x='500000.001' y='0' z='0'/><vertex x='500002.001' y='0' z='0'/><vertex x='500000.001' y='2' z='0'/>"
        "</vertices><triangles><triangle v1='1' v2='2' v3='3'/></triangles></mesh></object></resources>"
        "<build><item objectid='1'/></build></model>";
    for (const std::string& file :
         {replaced("\n" + points + "\rf 2 3 4", "\n5", "\nv 5").insert(1, "v "), package_of(model),
          "ply\nformat ascii 1.0\nelement vertex 4\nproperty double x\nproperty double y\nproperty double z\n"
          "element face 1\nproperty list int int vertex_indices\nend_header\n" +
              points + "3 1 2 3"})
        EXPECT_TRUE(has_bounds(must(import_bytes("a", file, {.up = UpAxis::y})), {{0.001, 0, 0}, {2.001, 2, 0}}));
}

TEST(Obj, TakesExportersHabits) {
    const auto read = [](const std::string& head, const std::string& mtl) {
        return must(import_bytes("a.zip", house_zip("mtllib house.mtl # here\n" + head + triangle, mtl)));
    };
    const Scene maya = read("", "newmtl a # wood\nKd 0 0 0\nmap_Kd brick wall.png # wood\n");
    EXPECT_EQ(maya.materials.at(0).name, "a");
    EXPECT_EQ(maya.materials[0].base_color, (Vec4{1, 1, 1, 1}));
    EXPECT_EQ(maya.materials[0].base_color_map.image, 0);
    EXPECT_EQ(read("usemtl Material #2\n", "newmtl Material #1\nKd 1\nnewmtl Material #2\nKd 0.5")
                  .materials.at(0)
                  .base_color.y,
              0.5F);
    EXPECT_EQ(read("o wall-colonly_Cube.002\n", "#").nodes.at(0).name, "wall-colonly");
}

TEST(Ply, VertexAlphaBlendsUnlessItIsAllZero) {
    const std::string file =
        replaced(sample("quad.ply"), "property uchar blue", "property uchar blue\nproperty uchar alpha");
    const std::string head = file.substr(0, file.find("end_header") + 11);
    for (const std::string alpha : {"0", "60", "255"}) {
        const std::string body =
            replaced("0 0 0 1 1 1 A\n1 0 0 1 1 1 A\n1 1 0 1 1 1 A\n0 1 0 1 1 1 A\n3 0 1 2", "A", alpha);
        EXPECT_EQ(must(import_bytes("a.ply", head + body)).materials.at(0).alpha == SceneAlpha::blend, alpha == "60");
    }
}

TEST(Placing, EachUpAxisTurnsToPlusY) {
    const std::pair<const char*, DVec3> turns[] = {{"Y", {1, 2, 3}},    {"+z", {1, 3, -2}}, {"-Z", {1, -3, 2}},
                                                   {"-y", {1, -2, -3}}, {"x", {-2, 1, 3}},  {"-x", {2, -1, 3}}};
    for (const auto& [name, wanted] : turns)
        EXPECT_TRUE(
            has_bounds(must(import_bytes("a.obj", "v 1 2 3\nf 1 1 1", {.up = parse_up_axis(name)})), {wanted, wanted}))
            << name;
    EXPECT_FALSE(parse_up_axis("w"));
}

TEST(Saving, TextGivesTheSameHoweverItWasSaved) {
    const auto digest = [](const std::string& name, const std::string& text) {
        return measure(must(import_bytes(name, text))).digest;
    };
    const auto variants = [](const std::string& text) {
        std::string commas = text;
        for (std::size_t i = 1; i < text.size(); ++i)
            if (text[i] == '.' && import_detail::is_digit(text[i - 1])) commas[i] = ',';
        return std::vector{replaced(text, "\n", "\r\n"),
                           replaced(text, "\n", "\r"),
                           replaced(text, "\n", " \t\n\n"),
                           "\xEF\xBB\xBF" + text,
                           utf16(text, false),
                           utf16(text, true),
                           replaced(text, " 0", "\t 0"),
                           text.substr(0, text.size() - 1),
                           commas};
    };
    for (const std::string name : {"house.obj", "wedge.stl", "quad.ply"}) {
        const std::uint64_t clean = digest(name, sample(name));
        for (const std::string& text : variants(sample(name))) EXPECT_EQ(digest(name, text), clean) << text;
        for (const char* misnamed : {"a", "a.TXT", "a.glb", "a.STL"})
            EXPECT_EQ(digest(misnamed, sample(name)), clean) << misnamed;
    }
    for (const std::string& mtl : variants(sample("house.mtl")))
        EXPECT_EQ(digest("a.zip", house_zip(sample("house.obj"), mtl)),
                  digest("a.zip", house_zip(sample("house.obj"), sample("house.mtl"))));
    EXPECT_EQ(digest("a.usd", utf16(replaced(sample("yard.usda"), "\n", "\r\n"), false)),
              digest("a.usd", sample("yard.usda")));
}

std::string binary_wedge(const std::string& header, std::uint16_t spare = 0) {
    return (header + std::string(80, ' ')).substr(0, 80) +
           raw(2, Vec3{}, Vec3{}, Vec3{1.5F, 0, 0}, Vec3{0, 2.5F, 0}, spare) +
           raw(Vec3{}, Vec3{}, Vec3{0, 0, -0.5F}, Vec3{1.5F, 0, 0}, spare);
}

TEST(Stl, BinaryAndTextAgreeWhateverTheHeaderSays) {
    const Scene text = must(import_bytes("a.stl", sample("wedge.stl")));
    EXPECT_TRUE(has_bounds(text, {{0, 0, -0.5}, {1.5, 2.5, 0}}));
    EXPECT_EQ(text.materials.at(0).base_color, (Vec4{0.8F, 0.8F, 0.82F, 1}));
    for (const std::string& file : {binary_wedge("solid wedge"), binary_wedge("ply"), binary_wedge("solid") + "\r\n",
                                    replaced(sample("wedge.stl"), "\n", " ")})
        EXPECT_EQ(measure(must(import_bytes("a.stl", file))).digest, measure(text).digest);
    const auto color = [](const std::string& file) {
        return must(import_bytes("a.stl", file)).meshes[0].primitives[0].colors.at(5);
    };
    EXPECT_EQ(color(binary_wedge("", 0x801F)), (Vec4{0, 0, 1, 1}));
    EXPECT_EQ(color(binary_wedge("COLOR=\xFF\xFF\xFF\xFF", 0x001F)), (Vec4{1, 0, 0, 1}));
}

std::string binary_quad(bool big_endian) {
    const std::string text = sample("quad.ply");
    std::string file = replaced(text.substr(0, text.find("end_header") + 11), "ascii",
                                big_endian ? "binary_big_endian" : "binary_little_endian");
    const auto put = [&](auto... values) {
        for (std::string bytes : {raw(values)...})
            file += big_endian ? std::string(bytes.rbegin(), bytes.rend()) : bytes;
    };
    put(0.0F, 0.0F, 0.0F, '\xFF', '\0', '\0', 1.5F, 0.0F, 0.0F, '\0', '\xFF', '\0');
    put(1.5F, 2.0F, 0.0F, '\0', '\0', '\xFF', 0.0F, 2.0F, 0.0F, '\xBC', '\xBC', '\xBC', '\4', 0, 1, 2, 3);
    return file;
}

TEST(Ply, AllThreeEncodingsAgree) {
    const Scene text = must(import_bytes("a.ply", sample("quad.ply")));
    EXPECT_EQ(measure(text).area, 3);
    EXPECT_NEAR(text.meshes[0].primitives[0].colors.at(3).x, 0.5029, 1e-4);
    for (const bool big_endian : {false, true})
        EXPECT_EQ(measure(must(import_bytes("a.ply", binary_quad(big_endian)))).digest, measure(text).digest);
}

TEST(Ply, ReadsCornerUvsAndStripsAndRefusesBadCounts) {
    const std::string head =
        "ply\nformat ascii 1.0\nelement vertex 4\nproperty double x\nproperty double y\nproperty double z\n";
    const std::string points = "end_header\n0 0 1\n1 0 1\n0 1 1\n1 1 1\n",
                      list = "property list int int vertex_indices\n";
    const Scene mapped =
        must(import_bytes("a.zip", zip_of({{"t.png", "picture"},
                                           {"a.ply", head + "comment TextureFile t.png\nelement face 1\n" + list +
                                                         "property list uchar float texcoord\n" + points +
                                                         "3 0 1 2 6 0 0 1 0.25 0 1\n"}})));
    EXPECT_EQ(mapped.meshes[0].primitives.at(0).uv_sets.at(0).at(1), (Vec2{1, 0.75F}));
    EXPECT_EQ(mapped.materials.at(0).base_color_map.image, 0);
    EXPECT_NEAR(
        measure(must(import_bytes("a.ply", head + "element tristrips 1\n" + list + points + "5 0 1 2 3 -1\n"))).volume,
        1.0 / 3, 1e-12);
    EXPECT_TRUE(fails(import_bytes("a.ply", head + points), ErrorCode::unsupported, "bare points"));
    EXPECT_TRUE(fails(import_bytes("a.ply", head + "element face 1\n" + list + points + "3 0 1 4\n"),
                      ErrorCode::malformed, "vertex 4"));
    EXPECT_TRUE(fails(import_bytes("a.ply", head + "element face 4000000000\n" + list + points), ErrorCode::malformed,
                      "stops short"));
}

TEST(ThreeMf, ReadsComponentsColoursAndTextures) {
    const std::string package = package_of(sample("parts.model"), {{"3D/logo.png", "logo"}});
    const Scene scene = must(import_bytes("a.3mf", package));
    EXPECT_EQ(measure(scene).triangles, 6U);
    EXPECT_TRUE(has_bounds(scene, {{0, 0, -3}, {1, 2.005, 0}}));
    ASSERT_EQ(scene.meshes.size(), 1U);
    const std::vector<ScenePrimitive>& primitives = scene.meshes[0].primitives;
    EXPECT_EQ(scene.materials.at(0).base_color, (Vec4{0, 0, 1, 128.0F / 255}));
    EXPECT_NEAR(primitives.at(1).colors.at(1).y, 0.5029, 1e-4);
    EXPECT_EQ(primitives.at(2).uv_sets.at(0).at(2), (Vec2{0.5F, 0.75F}));
    EXPECT_EQ(scene.materials.at(2).base_color_map, (SceneTexture{.image = 0, .wrap_u = SceneWrap::clamp}));
    const Scene kept = must(import_bytes("a.zip", package, {.keep_units = true}));
    EXPECT_EQ(kept.metres_per_unit, 0.01);
    EXPECT_TRUE(has_bounds(kept, {{0, 0, -300}, {100, 200.5, 0}}));
}

TEST(ThreeMf, ReadsSeveralPartsAndRefusesEndlessComponents) {
    const auto model = [](const std::string& objects) {
        return "<model unit='centimeter'><resources>" + objects +
               "</resources><build><item objectid='1'/></build></model>";
    };
    const auto object = [](int id, const std::string& components) {
        return "<object id='" + std::to_string(id) + "'><components>" + components + "</components></object>";
    };
    const std::string split = package_of(model(object(1, "<component p:path='/3D/b.model' objectid='6'/>")),
                                         {{"3D/b.model", sample("parts.model")}});
    EXPECT_TRUE(has_bounds(must(import_bytes("a.3mf", split)), {{0, 0, -3}, {1, 2.005, 0}}));
    EXPECT_TRUE(fails(import_bytes("a.3mf", package_of(model(object(1, "<component objectid='1'/>")))),
                      ErrorCode::malformed, "itself"));
    std::string doubling;
    for (int id = 1; id < 100; ++id)
        doubling +=
            object(id, replaced("<component objectid='N'/><component objectid='N'/>", "N", std::to_string(id + 1)));
    EXPECT_TRUE(fails(import_bytes("a.3mf", package_of(model(doubling + object(100, "")))), ErrorCode::limit_exceeded,
                      "max_decoded_bytes"));
}

TEST(Truncation, MeshFormatsNeverCrashAndThoseWithAnEndNoticeIt) {
    EXPECT_GT(sweep_truncations("a.obj", sample("house.obj")), 0U);
    EXPECT_EQ(sweep_truncations("a.stl", sample("wedge.stl")), std::strlen(" a wedge\n"));
    EXPECT_EQ(sweep_truncations("a.stl", binary_wedge("solid")), 0U);
    EXPECT_EQ(sweep_truncations("a.ply", sample("quad.ply")), 1U);
    EXPECT_EQ(sweep_truncations("a.ply", binary_quad(true)), 0U);
    EXPECT_EQ(sweep_truncations("a.3mf", package_of(sample("parts.model"))), 0U);
    const std::string model = sample("parts.model"), obj = sample("house.obj"), mtl = sample("house.mtl");
    for (std::size_t size = 0; size + 1 < model.size(); size += 3)
        EXPECT_FALSE(import_bytes("a.3mf", package_of(model.substr(0, size))));
    for (std::size_t size = 0; size < mtl.size(); ++size)
        EXPECT_TRUE(import_bytes("a.zip", house_zip(obj, mtl.substr(0, size))));
}

} // namespace
} // namespace drft::test
