// glTF's materials, points and lines, from a scene through the file to a back end and to an export.

#include <drft/bake/export.hpp>
#include <drft/import/import.hpp>
#include <drft/load/loader.hpp>
#include <drft/load/pager.hpp>

#include "bake/materials/samples.hpp"
#include "format/internal/material_records.hpp"
#include "scenes/memory_backend.hpp"
#include "scenes/random.hpp"
#include "support/folders.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace drft::test {
namespace {

Scene exported_again(const Asset& asset) {
    MemorySink glb;
    EXPECT_EQ(must(export_glb(asset, glb)).dropped, std::vector<std::string>());
    const auto bytes = std::make_shared<Array<std::byte>>(glb.take());
    return must(import_scene("exported.glb", {*bytes, bytes}));
}

void expect_showroom(const Scene& scene) {
    const Scene source = showroom();
    const auto without_image = [&](SceneTexture map, const SceneTexture& wanted) {
        EXPECT_EQ(text_of(scene.images.at(static_cast<std::size_t>(map.image)).data.bytes),
                  text_of(source.images[static_cast<std::size_t>(wanted.image)].data.bytes));
        map.image = wanted.image;
        return map;
    };
    const ScenePrimitive& panel = scene.meshes.at(0).primitives.at(0);
    const SceneMaterial &back = scene.materials.at(static_cast<std::size_t>(panel.material)),
                        &lacquer = source.materials[0];
    const auto factors = [](const SceneMaterial& m) {
        return std::tuple(m.name, m.base_color, m.metallic, m.roughness, m.emissive, m.occlusion_strength, m.alpha,
                          m.unlit, m.transmission, m.diffuse_transmission, m.extensions);
    };
    EXPECT_TRUE(factors(back) == factors(lacquer));
    for (const auto map : {&SceneMaterial::base_color_map, &SceneMaterial::emissive_map, &SceneMaterial::occlusion_map})
        EXPECT_TRUE(without_image(back.*map, lacquer.*map) == lacquer.*map);
    ASSERT_EQ(back.extension_maps.size(), lacquer.extension_maps.size());
    for (std::size_t i = 0; i < back.extension_maps.size(); ++i)
        EXPECT_TRUE(without_image(back.extension_maps[i].map, lacquer.extension_maps[i].map) ==
                    lacquer.extension_maps[i].map)
            << i;
    EXPECT_EQ(scene.images.size(), source.images.size()) << "each is stored once, however it is used";

    EXPECT_EQ(scene.variants, source.variants);
    ASSERT_EQ(panel.variants.size(), 1U);
    EXPECT_EQ(panel.variants[0].variant, 1U);
    EXPECT_TRUE(factors(scene.materials.at(panel.variants[0].material)) == factors(source.materials[1]));

    EXPECT_TRUE(panel.colors.empty());
    const ScenePrimitive& original = source.meshes[0].primitives[0];
    for (std::size_t v = 0; v < 4; ++v) {
        const auto from = static_cast<std::size_t>(std::ranges::find(original.positions, panel.positions.at(v)) -
                                                   original.positions.begin());
        for (std::size_t set = 0; set < 2; ++set) {
            EXPECT_NEAR(panel.uv_sets.at(set).at(v).x, original.uv_sets[set].at(from).x, 1e-4);
            EXPECT_NEAR(panel.uv_sets[set][v].y, original.uv_sets[set][from].y, 1e-4);
        }
        EXPECT_EQ(panel.morph_targets.at(0).normals.at(v), original.morph_targets[0].normals[from]);
    }
    const SceneMesh& sketch = scene.meshes.at(1);
    EXPECT_EQ(sketch.lines.at(0).indices, source.meshes[1].lines[0].indices);
    EXPECT_EQ(sketch.lines[0].positions, source.meshes[1].lines[0].positions);
    EXPECT_EQ(sketch.points.at(0).positions, source.meshes[1].points[0].positions);
    EXPECT_EQ(sketch.points[0].colors, source.meshes[1].points[0].colors);
    EXPECT_EQ(scene.nodes.at(scene.clips.at(0).tracks.at(0).node).light, 0);
}

TEST(PbrMaterials, AllOfOneComesBackInAnExport) {
    const Baked baked(showroom());
    EXPECT_EQ(std::ranges::count(baked.report.notes, SceneNoteKind::dropped, &SceneNote::kind), 0);
    EXPECT_EQ(baked.report.triangles, 2U);
    expect_showroom(exported_again(baked.asset));
}

TEST(PbrMaterials, AllOfOneSurvivesCompression) {
    expect_showroom(exported_again(Baked(showroom(), {.compress = true}).asset));
}

TEST(PbrMaterials, VersionOneIsReadForEver) {
    expect_showroom(exported_again(
        must(AssetFile::open(source_path("tests/fixtures/xKTX-xLND-xMAT-xVTX-1.drft").c_str())).asset()));
}

TEST(PbrMaterials, EachMapIsSampledWhereItsSourceIs) {
    scenes::Random random(20);
    const auto number = [&] { return static_cast<float>(random.below(17)) / 4 - 2; }; // One in 17 is 0.
    const auto any_map = [&] {
        return SceneTexture{.image = 0,
                            .uv_set = static_cast<std::uint32_t>(random.below(2)),
                            .offset = {number(), number()},
                            .rotation = number(),
                            .scale = {number(), number()}};
    };
    for (int round = 0; round < 60; ++round) {
        ScenePrimitive panel = sheet();
        panel.material = 0;
        panel.uv_sets = {{}, {}};
        for (const Vec3 p : panel.positions) {
            panel.uv_sets[0].push_back({p.x, p.y});
            panel.uv_sets[1].push_back({2 * p.y, p.x + p.y});
        }
        Scene scene = scene_of({panel});
        scene.images = {png_of(1, {0xFFFFFFFF})};
        const SceneTexture maps[] = {any_map(), any_map()};
        scene.materials = {{.base_color_map = maps[0], .occlusion_map = maps[1]}};
        const Baked baked(scene, exact);
        const PbrMaterial material = to_vector(baked.records<format_detail::MaterialTable>().at(0).materials).at(0);
        const std::span<const Vec2> sets[] = {baked.mesh(0).uvs,
                                              baked.records<format_detail::VertexRecord>().at(0).second_uvs};
        ASSERT_EQ(material.maps.size(), 2U);
        for (std::size_t i = 0; i < 2; ++i)
            for (std::size_t v = 0; v < 4; ++v) {
                const Vec3 p = baked.mesh(0).positions[v];
                const SceneTexture& map = maps[i];
                const float x = (map.uv_set == 0 ? p.x : 2 * p.y) * map.scale.x,
                            y = (map.uv_set == 0 ? p.y : p.x + p.y) * map.scale.y;
                const Vec2 drawn = uv_matrix(material, material.maps[i])(sets[material.maps[i].uv_set][v]);
                ASSERT_NEAR(drawn.x, map.offset.x + std::cos(map.rotation) * x + std::sin(map.rotation) * y, 1e-4)
                    << round;
                ASSERT_NEAR(drawn.y, map.offset.y - std::sin(map.rotation) * x + std::cos(map.rotation) * y, 1e-4)
                    << round;
            }
    }
}

TEST(PbrMaterials, AThicknessGrowsWithEachNode) {
    ScenePrimitive pane = sheet();
    pane.material = 0;
    Scene scene = scene_of({pane});
    scene.nodes.push_back({.scale = {3, 3, 3}, .mesh = 0});
    scene.materials = {{.transmission = 1, .extensions = {.thickness = 0.5F}}};
    const Baked baked(scene, {.instances = false});
    const format_detail::MaterialTable table = baked.records<format_detail::MaterialTable>().at(0);
    EXPECT_EQ(table.materials[table.of_mesh[0]].extensions.thickness, 0.5F);
    EXPECT_EQ(table.materials[table.of_mesh[1]].extensions.thickness, 1.5F);
    for (const SceneMaterial& material : exported_again(baked.asset).materials)
        EXPECT_FLOAT_EQ(material.extensions.thickness, 0.5F);
}

TEST(PbrMaterials, PointsAndLinesNeverCollide) {
    const Baked baked(showroom(), {.collider = BakeCollider::mesh});
    EXPECT_EQ(baked.report.collision_triangles, 2U);
    EXPECT_EQ(baked.report.bounds.max.x, 3);
}

struct Loaded {
    explicit Loaded(Bytes file, LoaderOptions options = {}, bool draws_points = true)
        : source(file), loader(must(Loader::create(backend, (options.decoder = &standard_image_decoder(), options)))) {
        backend.offered.points_and_lines = draws_points;
        loader.load(source);
        must(loader.finish());
    }

    MemorySource source;
    scenes::MemoryBackend backend;
    Loader loader;
};

template <class T>
T item_in(const scenes::MemoryBackend& backend, BufferHandle buffer, std::size_t index) {
    T value;
    std::memcpy(static_cast<void*>(&value),
                backend.buffers.at(buffer.value).range(index * sizeof value, sizeof value).data(), sizeof value);
    return value;
}

/// The tests give each vertex its x and y as its second UVs.
void expect_second_uvs(const scenes::MemoryBackend& backend, const Part& part) {
    ASSERT_TRUE(part.second_uvs);
    for (std::size_t corner = 0; corner < part.index_count; ++corner) {
        const std::uint32_t vertex = item_in<std::uint32_t>(backend, part.indices, part.first_index + corner) +
                                     static_cast<std::uint32_t>(part.base_vertex);
        const Vec3 position = backend.corner<Vec3>(part, corner);
        const auto uv = item_in<Vec2>(backend, part.second_uvs, vertex);
        ASSERT_TRUE(is_near(Vec3{uv.x, uv.y, position.z}, position, 1e-3));
    }
}

Scene lightmapped_row(std::vector<SceneMaterial> materials, std::uint32_t cells = 1) {
    std::vector<ScenePrimitive> panels(materials.size(), sheet(cells));
    for (std::size_t i = 0; i < panels.size(); ++i) {
        panels[i].material = static_cast<std::int32_t>(i);
        panels[i].uv_sets.emplace_back();
        for (Vec3& position : panels[i].positions)
            panels[i].uv_sets[1].push_back({position.x += 2 * static_cast<float>(i), position.y});
        materials[i].metallic = 0;
        materials[i].extension_maps = {{MapSlot::specular_color, {.image = 0, .uv_set = 1}}};
        materials[i].base_color_map.image = 1;
    }
    Scene scene = scene_of(std::move(panels));
    scene.materials = std::move(materials);
    scene.images = {png_of(1, {0xFF0000FF}), png_of(1, {0xFFFFFFFF})};
    return scene;
}

TEST(PbrLoading, OnlyPartsThatLookAlikeMergeAndTheyKeepTheirSecondUvs) {
    const Baked baked(lightmapped_row({{.name = "a"},
                                       {.extensions = {.clearcoat = 1}},
                                       {.name = "b", .base_color = {1, 0, 0, 1}},
                                       {.unlit = true},
                                       {.base_color_map = {.wrap_u = SceneWrap::clamp}}}));
    const Loaded loaded(baked.sink.bytes());
    ASSERT_EQ(loaded.loader.parts().size(), 4U);
    EXPECT_EQ(loaded.loader.parts()[0].index_count, 12U);
    for (const Part& part : loaded.loader.parts()) {
        expect_second_uvs(loaded.backend, part);
        EXPECT_TRUE(
            loaded.backend.textures.at(part.texture_of(*part.pbr->map(MapSlot::specular_color)).value).layout.srgb);
    }
}

TEST(PbrLoading, SecondUvsStayWithTheirVerticesInACompressedFile) {
    for (const double region_size : {0.0, 64.0}) {
        const Baked baked(lightmapped_row({{}, {.unlit = true}}, 3),
                          {.collider = BakeCollider::mesh, .region_size = region_size, .compress = true});
        MemorySource source(baked.sink.bytes());
        scenes::MemoryBackend backend;
        const auto expect_drawn = [](const scenes::MemoryBackend& drawn_by) {
            ASSERT_EQ(drawn_by.drawn.size(), 2U);
            for (const Part& part : drawn_by.drawn) expect_second_uvs(drawn_by, part);
        };
        Loaded loaded(baked.sink.bytes());
        loaded.loader.draw();
        expect_drawn(loaded.backend);
        if (region_size == 0) continue;
        Pager pager = must(Pager::create(source, {.backend = &backend, .decoder = &standard_image_decoder()}));
        const Focus focus;
        must(pager.finish({&focus, 1}));
        pager.draw();
        expect_drawn(backend);
    }
}

TEST(PbrLoading, VariantsLightsLinesAndPointsReachTheBackEnd) {
    const Baked baked(showroom());
    struct Hooks final : LoaderHooks {
        void on_ktx2(Bytes file, std::uint32_t ordinal) override { files[ordinal] = text_of(file); }
        std::map<std::uint32_t, std::string> files;
    } hooks;
    Loaded loaded(baked.sink.bytes(), {.hooks = &hooks});
    Loader& loader = loaded.loader;
    const auto part = [&](PartKind kind) { return *std::ranges::find(loader.parts(), kind, &Part::kind); };
    ASSERT_EQ(loader.parts().size(), 3U);
    EXPECT_EQ(part(PartKind::lines).index_count, 4U);
    EXPECT_EQ(loaded.backend.corner<Vec3>(part(PartKind::lines), 3), (Vec3{1, 3, 0}));
    EXPECT_EQ(loaded.backend.corner<Vec3>(part(PartKind::points), 1, Attribute::colors), (Vec3{0, 1, 0}));
    EXPECT_TRUE(part(PartKind::points).pbr->has(PbrMaterial::unlit));
    EXPECT_TRUE(part(PartKind::mesh).morph_normals);
    EXPECT_EQ(hooks.files.at(part(PartKind::mesh).pbr->map(MapSlot::emissive)->texture),
              text_of(showroom().images[2].data.bytes));

    ASSERT_EQ(to_vector(loader.variants()), (std::vector<std::string_view>{"day", "night"}));
    for (const auto& [variant, name] : {std::pair(1U, "dark"), {0U, "lacquer"}, {7U, "lacquer"}}) {
        loader.show_variant(variant);
        EXPECT_EQ(part(PartKind::mesh).pbr->name, name);
    }
    loader.pose(0, 1);
    EXPECT_TRUE(is_near(loader.lights()[0].position, {0, 4, 0}) && is_near(loader.lights()[0].direction, {0, 0, 1}));
    loader.pose(std::nullopt);
    EXPECT_TRUE(is_near(loader.lights()[0].direction, {0, 0, -1}));

    const Loaded plainer(baked.sink.bytes(), {}, false);
    EXPECT_EQ(plainer.loader.parts().size(), 1U);
    EXPECT_EQ(plainer.loader.warnings().size(), 2U);
}

TEST(PbrLoading, AHookThatChangesAMaterialHasTheLastWord) {
    struct Hooks final : LoaderHooks {
        void surface(Material& material, std::uint32_t ordinal) override { material.double_sided = ordinal == 1; }
    } hooks;
    const Baked baked(lightmapped_row({{}, {}}));
    const Loaded loaded(baked.sink.bytes(), {.hooks = &hooks});
    ASSERT_EQ(loaded.loader.parts().size(), 2U);
    for (const Part& part : loaded.loader.parts()) EXPECT_EQ(part.pbr == nullptr, part.material->double_sided);
}

TEST(PbrLoading, AnyWordOfTheirChunksMayBeWrongWithoutHarm) {
    const std::string sound = read_file(source_path("tests/fixtures/xKTX-xLND-xMAT-xVTX-1.drft"));
    const LazyFile file = must(LazyFile::open(bytes_of(sound)));
    std::size_t refused = 0;
    for (const FourCc code : {FourCc("xMAT"), FourCc("xVTX"), FourCc("xLND")}) {
        const ChunkEntry& entry = *file.table().find(code);
        for (std::size_t at = 0; at < entry.size; at += 4) {
            std::string bytes = sound;
            const std::uint32_t word = at % 12 == 0 ? 0x7FC00000 : 3;
            std::memcpy(&bytes[entry.offset + at], &word, 4);
            Loaded loaded(bytes_of(bytes));
            loaded.loader.show_variant(1);
            loaded.loader.pose(0, 1);
            refused += loaded.loader.warnings().empty() ? 0U : 1U;
            ASSERT_FALSE(loaded.loader.parts().empty());
            for (const Part& part : loaded.loader.parts())
                for (const PbrMap& map : part.pbr != nullptr ? part.pbr->maps : std::span<const PbrMap>())
                    ASSERT_TRUE(map.texture < part.images.size() && part.texture_of(map));
        }
    }
    EXPECT_GT(refused, 100U);
}

/// It has ten morph targets, of which a clip raises the last.
ScenePrimitive waving_flag(Scene& scene) {
    ScenePrimitive flag = sheet();
    for (int target = 0; target < 10; ++target)
        flag.morph_targets.push_back({.positions = std::vector<Vec3>(4, {0, 0, static_cast<float>(target)})});
    std::vector<float> weights(20);
    weights.back() = 1;
    scene.clips.push_back({"wave",
                           {{.node = static_cast<std::uint32_t>(scene.nodes.size()),
                             .property = SceneProperty::morph_weights,
                             .times = {0, 2},
                             .values = weights}}});
    return flag;
}

TEST(PbrLoading, APagerDrawsAllThatALoaderDoes) {
    Scene scene = lightmapped_row({{}, {}});
    scene.meshes.push_back(
        {.primitives = {waving_flag(scene)}, .points = {{.indices = {0}, .positions = {{0, 5, 0}}}}});
    scene.nodes.push_back({.mesh = 2});
    scene.splats.assign(5000, {.scale = {1, 1, 1}, .color = {1, 1, 1, 1}});
    const Baked baked(scene, {.region_size = 64});

    MemorySource source(baked.sink.bytes());
    scenes::MemoryBackend backend;
    backend.offered.points_and_lines = true;
    {
        Pager pager = must(Pager::create(source, {.backend = &backend, .decoder = &standard_image_decoder()}));
        pager.pose(0, 1);
        const Focus focus;
        must(pager.finish({&focus, 1}));
        pager.draw();
        Loaded loaded(baked.sink.bytes());
        loaded.loader.pose(0, 1);
        loaded.loader.draw();
        for (const scenes::MemoryBackend* drawn_by : {&backend, &loaded.backend}) {
            ASSERT_EQ(drawn_by->drawn.size(), 5U);
            EXPECT_EQ(std::ranges::count(drawn_by->drawn, PartKind::points, &Part::kind), 1);
            EXPECT_EQ(
                std::ranges::count_if(drawn_by->drawn, [](const Part& part) { return part.morph_target_count == 10; }),
                1);
            EXPECT_EQ(drawn_by->drawn.back().vertex_count, 5000U);
            for (const Part& part : drawn_by->drawn) {
                if (part.kind != PartKind::mesh) continue;
                if (part.morphs) {
                    EXPECT_EQ(to_vector(part.morph_weights).at(9), 0.5F);
                    EXPECT_EQ(item_in<Vec3>(*drawn_by, part.morphs, 19).z, 9);
                } else {
                    expect_second_uvs(*drawn_by, part);
                    EXPECT_TRUE(part.texture_of(*part.pbr->map(MapSlot::specular_color)));
                }
            }
        }
        const auto splats_of = [](const scenes::MemoryBackend& holder) {
            const scenes::MemoryBackend::Block& block = holder.buffers.at(holder.drawn.back().vertices.value);
            return block.range(0, 5000 * 32);
        };
        EXPECT_TRUE(std::ranges::equal(splats_of(backend), splats_of(loaded.backend)));
    }
    EXPECT_TRUE(backend.buffers.empty());
}

TEST(PbrLoading, TheOutlineAndTheFarViewTakeTheirColorsFromTheTexture) {
    // Two fields share a palette of red and blue, whose mean is neither.
    std::vector<ScenePrimitive> fields(2, sheet(56, hills));
    for (std::size_t i = 0; i < 2; ++i) {
        fields[i].material = 0;
        for (Vec2& uv : fields[i].uv_sets[0]) uv.x = (uv.x * 0.8F + 0.1F + static_cast<float>(i)) / 2;
        for (Vec3& position : fields[i].positions)
            position = Vec3{position.x + 2 * static_cast<float>(i), position.z, -position.y} * 8.0F;
    }
    Scene scene = scene_of(fields);
    scene.materials = {{.base_color = {0.5F, 1, 1, 1}, .metallic = 0, .base_color_map = {.image = 0}}};
    scene.images = {png_of(2, {0xFF0000FF, 0xFFFF0000})};
    const Baked baked(scene, {.region_size = 32});
    const auto expect_fields = [](Vec3 position, Vec3 color) {
        return is_near(color, position.x < 12 ? Vec3{0.5F, 0, 0} : Vec3{0, 0, 1}, 1e-3);
    };
    const Mesh outline = to_vector(baked.asset.outlines).at(0);
    for (std::size_t v = 0; v < outline.positions.size(); ++v)
        ASSERT_TRUE(expect_fields(outline.positions[v], outline.colors[v]));

    MemorySource source(baked.sink.bytes());
    scenes::MemoryBackend backend;
    Pager pager = must(Pager::create(source, {.backend = &backend}));
    must(pager.finish({}));
    ASSERT_EQ(pager.draw(), 1U);
    const Part& far = backend.drawn[0];
    for (std::size_t corner = 0; corner < far.index_count; ++corner)
        ASSERT_TRUE(
            expect_fields(backend.corner<Vec3>(far, corner), backend.corner<Vec3>(far, corner, Attribute::colors)));
}

} // namespace
} // namespace drft::test
