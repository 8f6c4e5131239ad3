#include <drft/anim/rig.hpp>

#include "support/counting_allocator.hpp"
#include "tests/load/rig.hpp"

#include <drft/format/reader.hpp>

namespace drft::test {
namespace {

constexpr float frame = 1.0F / 60;

/// Time passes only as the back end is given bytes: a millisecond for each 100 KB.
struct ByteClock final : Clock {
    double seconds() override { return static_cast<double>(backend->written_bytes + backend->copied_bytes) / 1e8; }
    const scenes::MemoryBackend* backend = nullptr;
};

struct StoppedClock final : Clock {
    double seconds() override { return 0; }
};

ModelFile three_squares() {
    ModelFile file;
    const std::int32_t image = file.add_texels(2, {1, 2, 3, 4}, "maps/four.raw");
    for (const float x : {0.0F, 2.0F, 4.0F}) file.add_square({x, 1, 0}, 1, {}, {.albedo = image});
    file.outlines.push_back(file.meshes[0].arrays);
    return file;
}

/// Moves the payload and entry of a code's first chunk to the end of the file and the table.
std::string with_chunk_last(const std::string& file, FourCc code) {
    const LazyFile opened = must(LazyFile::open(bytes_of(file)));
    const ChunkEntry& entry = *opened.table().find(code);
    const auto row = static_cast<std::size_t>(&entry - opened.table().entries().data());
    std::string moved = file + file.substr(entry.offset, (entry.size + 3) / 4 * 4);
    const auto offset = static_cast<std::uint32_t>(file.size()), total = static_cast<std::uint32_t>(moved.size());
    std::memcpy(&moved[32 + 16 * row + 4], &offset, 4);
    std::memcpy(&moved[16], &total, 4);
    return moved;
}

TEST(Loader, ShowsTheOutlineThenFadesPartsInThenMergesThem) {
    ModelFile file = crowd_of_parts();
    StoppedClock clock;
    Rig rig(file.write(), {.reveal_seconds = 4 * frame, .clock = &clock});
    Loader& loader = rig.loader;
    EXPECT_EQ(loader.progress().phase, LoadPhase::connecting);
    EXPECT_EQ(loader.progress().fraction, 0);
    EXPECT_FALSE(loader.placement());

    ASSERT_TRUE(loader.update(frame));
    ASSERT_EQ(loader.parts().size(), 4U);
    EXPECT_TRUE(loader.has_outline());
    EXPECT_FLOAT_EQ(loader.parts()[3].reveal, 0.25F);
    ASSERT_TRUE(loader.update(frame));
    ASSERT_EQ(loader.parts().size(), 7U);
    EXPECT_FLOAT_EQ(loader.parts()[3].reveal, 0.5F);

    for (LoadProgress before = loader.progress(); !before.ended(); before = loader.progress()) {
        loader.update(frame);
        EXPECT_GE(loader.progress().fraction, before.fraction);
        EXPECT_LE(loader.progress().parts_done, before.parts_done + 3);
        EXPECT_EQ(loader.progress().fraction == 1, loader.progress().ended());
    }
    EXPECT_EQ(loader.progress().phase, LoadPhase::ready);
    EXPECT_EQ(loader.progress().parts_done, 187U);
    EXPECT_EQ(loader.progress().images_done, 2U);
    EXPECT_FALSE(loader.update(frame));
    EXPECT_FALSE(loader.has_outline());
    EXPECT_EQ(rig.corners(), corners_of(file.meshes));

    EXPECT_EQ(loader.draw(), 7U);
    EXPECT_EQ(rig.backend.buffers.size(), 14U);
    for (std::size_t i = 0; i < 7; ++i) {
        EXPECT_EQ(rig.backend.drawn[i].blended(), i >= 5);
        EXPECT_EQ(rig.backend.drawn[i].pieces.size(), i < 5 ? 27U : 26U);
    }
    // The first box had no roughness of its own.
    EXPECT_EQ(rig.backend.corner<float>(loader.parts()[0], 0, Attribute::roughness), default_roughness);
    EXPECT_EQ(rig.backend.corner<Vec3>(loader.parts()[0], 35, Attribute::emissive_color), default_emissive_color);

    loader.dispose();
    loader.dispose();
    EXPECT_EQ(loader.progress().phase, LoadPhase::idle);
    EXPECT_TRUE(rig.backend.buffers.empty() && rig.backend.textures.empty());
}

TEST(Loader, MergingSendsNoGeometryAgain) {
    const std::string file = three_squares().write();
    Rig merged(file), apart(file, {.merge = false});
    must(merged.loader.finish());
    must(apart.loader.finish());
    EXPECT_EQ(merged.loader.parts().size(), 1U);
    EXPECT_EQ(apart.loader.parts().size(), 3U);
    EXPECT_EQ(merged.backend.written_bytes, apart.backend.written_bytes);
}

TEST(Loader, SplitsLargeUploadsAcrossFrames) {
    ModelFile file;
    std::vector<std::uint32_t> texels(701 * 703);
    for (std::uint32_t i = 0; i < texels.size(); ++i) texels[i] = i * 2654435761U;
    const Material material = {.albedo = file.add_texels(701, texels)};
    file.add_square({}, 1, {}, material);
    file.add(MeshBuilder().add_sphere({}, 1, {}, 200, 64), material);
    for (const double budget_ms : {0.0, 4.0}) {
        ByteClock clock;
        Rig rig(file.write(), {.upload_ms_per_frame = budget_ms, .clock = &clock});
        clock.backend = &rig.backend;
        while (!rig.loader.progress().ended()) {
            const double before = clock.seconds();
            rig.loader.update(frame);
            ASSERT_LT(clock.seconds() - before, (budget_ms + 3.7) / 1000);
        }
        EXPECT_GT(clock.seconds(), 0.05);
        ASSERT_EQ(rig.loader.parts().size(), 1U);
        const Mesh& sphere = file.meshes[1].arrays;
        for (std::size_t i = 0; i < sphere.indices.size(); i += 97)
            ASSERT_EQ(rig.backend.corner<Vec3>(rig.loader.parts()[0], 6 + i), sphere.positions[sphere.indices[i]]);
        const auto& levels = rig.backend.textures.at(rig.loader.parts()[0].albedo.value).levels;
        EXPECT_EQ(levels.size(), 10U);
        EXPECT_EQ(std::memcmp(levels[0].data.get(), texels.data(), 4 * texels.size()), 0);
    }
}

TEST(Loader, AFileCutAtAnyByteKeepsWhatArrivedAndFails) {
    const std::string file = three_squares().write();
    const LazyFile whole = must(LazyFile::open(bytes_of(file)));
    for (std::size_t size = 0; size < file.size(); ++size) {
        Rig rig(file.substr(0, size));
        ASSERT_FALSE(rig.loader.finish()) << size;
        EXPECT_EQ(rig.loader.progress().phase, LoadPhase::failed);
        EXPECT_LT(rig.loader.progress().fraction, 1);
        const auto arrived = std::ranges::count_if(whole.table().entries(), [&](const ChunkEntry& entry) {
            return (entry.code == "LODM" || entry.code == "MESH") && entry.offset + entry.size <= size;
        });
        ASSERT_EQ(rig.loader.draw(), arrived) << size;
    }
    EXPECT_TRUE(Rig(file + "and bytes that follow").loader.finish());
}

TEST(Loader, APushedStreamCanBeCancelledAndTheLoaderUsedAgain) {
    const std::string file = three_squares().write();
    PushSource stream;
    Rig rig(file);
    rig.loader.load(stream);
    std::size_t sent = 0;
    while (rig.loader.parts().size() < 2) {
        must(stream.push(bytes_of(file).subspan(sent++, 1)));
        rig.loader.update(frame);
    }
    EXPECT_EQ(rig.loader.progress().phase, LoadPhase::geometry);
    rig.loader.cancel();
    EXPECT_TRUE(fails(stream.push(bytes_of(file).subspan(sent)), ErrorCode::cancelled, "no longer read"));
    EXPECT_TRUE(fails(rig.loader.finish(), ErrorCode::cancelled, "cancelled"));
    EXPECT_EQ(rig.loader.draw(), 2U);

    rig.loader.load(rig.source);
    must(rig.loader.finish());
    EXPECT_EQ(rig.backend.buffers.size(), 2U);
}

TEST(Loader, AMissingFileIsAbsentAndAWrongOneIsNamed) {
    const ScratchFolder folder;
    FileSource missing((folder / "missing.drft").c_str());
    FileSource wrong(folder.write("wrong.drft", std::string(100, 'x')).c_str());
    Rig rig("");
    rig.loader.load(missing);
    EXPECT_TRUE(fails(rig.loader.finish(), ErrorCode::not_found, "missing.drft"));
    EXPECT_EQ(rig.loader.progress().phase, LoadPhase::absent);
    EXPECT_EQ(rig.loader.progress().fraction, 0);
    rig.loader.load(wrong);
    EXPECT_TRUE(fails(rig.loader.finish(), ErrorCode::malformed, "wrong.drft"));
    EXPECT_EQ(rig.loader.progress().phase, LoadPhase::failed);
}

TEST(Loader, FitsByTheStatedBounds) {
    const std::string file = three_squares().write();
    Rig rig(file, {}, Fit{.footprint = 3, .height = 10, .base_y = 5});
    must(rig.loader.finish());
    EXPECT_EQ(rig.loader.model_bounds(), (Aabb{{-1, 0, 0}, {5, 2, 0}}));
    EXPECT_EQ(rig.loader.placement()->scale, 0.5F);
    EXPECT_EQ(rig.loader.drawn_bounds(), (Aabb{{-1.5F, 5, 0}, {1.5F, 6, 0}}));
    EXPECT_TRUE(fails(Rig(file, {}, Fit{.height = -1}).loader.finish(), ErrorCode::invalid_argument, "positive"));
}

TEST(Loader, HooksSeeChangeAndTake) {
    struct Hooks final : LoaderHooks {
        std::optional<OwnedMesh> transform(const Mesh& mesh, const Material&) override {
            return must(MeshBuilder().add_mesh(mesh, {0, 0, 7}).build());
        }
        void surface(Material& material, std::uint32_t ordinal) override {
            if (ordinal == 1) material.transmission = 0.5F;
        }
        bool on_mesh(const Mesh& mesh, std::uint32_t ordinal) override {
            EXPECT_EQ(mesh.positions[0].z, 0);
            return ordinal == 2;
        }
        bool on_image(std::string_view name, std::uint32_t, Image* image) override {
            EXPECT_EQ(name, "maps/four.raw");
            taken = std::move(*image);
            return true;
        }
        Image taken;
    } hooks;
    Rig rig(three_squares().write(), {.hooks = &hooks});
    must(rig.loader.finish());
    ASSERT_EQ(rig.loader.parts().size(), 2U);
    EXPECT_EQ(rig.loader.progress().parts_done, 3U);
    EXPECT_EQ(rig.loader.drawn_bounds(), (Aabb{{-1, 0, 7}, {3, 2, 7}}));
    EXPECT_TRUE(rig.loader.parts()[1].material->blend);
    EXPECT_EQ(hooks.taken.rgba[4], 2);
    EXPECT_TRUE(rig.backend.textures.empty());
}

TEST(Loader, ReplaysTheReveal) {
    ModelFile file = three_squares();
    Rig rig(file.write(), {.keep_reveal = true});
    must(rig.loader.finish());
    ASSERT_EQ(rig.loader.reveal_steps(), 6U);
    for (const auto& [step, parts] : {std::pair(0U, 0U), {1, 1}, {2, 2}, {5, 1}, {99, 1}, {4, 4}}) {
        rig.loader.replay(step);
        EXPECT_EQ(rig.loader.parts().size(), parts) << step;
    }
    EXPECT_EQ(rig.corners(), corners_of(file.meshes));
}

TEST(Loader, ImagesAreSampledAsTheirSlotsSayAndABadOneIsAWarning) {
    ModelFile file;
    const std::int32_t both = file.add_texels(2, {0xFF000000, 0xFFFFFFFF}, "maps/both.raw");
    const std::int32_t bad = file.add_texture({"bad.raw", TextureCodec::raw, 9, 9}, bytes_of("short"));
    file.add_square({}, 1, {}, {.albedo = both, .normal_map = bad, .orm_map = both});
    Rig rig(file.write());
    must(rig.loader.finish());
    const Part& part = rig.loader.parts()[0];
    const auto mean_of = [&](TextureHandle texture) {
        return int(rig.backend.textures.at(texture.value).levels[1].data[0]);
    };
    EXPECT_EQ(mean_of(part.albedo), 188);
    EXPECT_EQ(mean_of(part.orm_map), 128);
    EXPECT_FALSE(part.normal_map);
    ASSERT_EQ(rig.loader.warnings().size(), 1U);
    EXPECT_TRUE(contains(rig.loader.warnings()[0].message(), "bad.raw"));
    EXPECT_EQ(must(rig.loader.texture("both.raw")), part.albedo);
    EXPECT_EQ(must(rig.loader.texture("maps/both.raw")), rig.loader.texture(0));
    EXPECT_TRUE(fails(rig.loader.texture("other"), ErrorCode::not_found, R"("maps/both.raw", "bad.raw")"));
}

TEST(Loader, APreviewComesBeforeTheImage) {
    ModelFile file;
    file.add_square({}, 1, {}, {.albedo = file.add_texels(64, std::vector<std::uint32_t>(64 * 64))});
    Rig rig(file.write(), {.upload_ms_per_frame = 0, .texture_preview = 10});
    std::vector<std::uint32_t> widths;
    while (!rig.loader.progress().ended())
        if (rig.loader.update(0) && rig.loader.texture(0))
            widths.push_back(rig.backend.textures.at(rig.loader.texture(0).value).layout.width);
    EXPECT_EQ(widths.front(), 8U);
    EXPECT_EQ(widths.back(), 64U);
    EXPECT_EQ(rig.backend.textures.size(), 1U);
}

TEST(Loader, MorphedSkinnedAndInstancedPartsOutliveTheMergeWhereverTheirChunksLie) {
    ModelFile file;
    for (int i = 0; i < 5; ++i) file.add_square({}, 1, {}, {.reflectivity = 0.5F});
    const std::vector<Vec3> deltas(4, {0, 0, 3});
    const std::vector<Vec4> joints(4), weights(4, {1, 0, 0, 0});
    const Mat4 matrices[] = {{}, compose<float>({10, 0, 0}, {}, {-1, 1, 1})};
    const InstanceGroup group = {3, matrices};
    const SkinJoint joint;
    const Skin skin = {{&joint, 1}, {matrices, 1}};
    const float times[] = {0, 2}, values[] = {0, 0, 0, 0, 8, 0};
    const Track track = {0, TrackProperty::translation, times, values};
    const Clip clip = {"rise", 2, {&track, 1}};
    file.meshes[1].morph = {1, deltas};
    file.meshes[2].arrays.joints = joints;
    file.meshes[2].arrays.weights = weights;
    file.asset.instances = {&group, 1};
    file.asset.skins = {&skin, 1};
    file.asset.clips = {&clip, 1};

    for (const FourCc late : {FourCc("HEAD"), {"MATL"}, {"INST"}, {"MORP"}, {"SKIN"}}) {
        SCOPED_TRACE(late.text());
        Rig rig(with_chunk_last(file.write(), late), {.read_ahead_bytes = 0});
        must(rig.loader.finish());
        rig.loader.pose(0, 3);
        must(rig.loader.set_morph_weights(std::array{1.0F}));
        const std::span<const Part> parts = rig.loader.parts();
        ASSERT_EQ(parts.size(), 4U);
        EXPECT_EQ(parts[0].pieces.size(), 2U);
        EXPECT_EQ(parts[0].material->reflectivity, 0.5F);
        EXPECT_TRUE(parts[1].morphs);
        EXPECT_EQ(parts[2].joints.size(), 1U);
        EXPECT_TRUE(parts[3].instances && parts[3].mirrored_instances);
        EXPECT_EQ(rig.loader.drawn_bounds().max, (Vec3{11, 5, 3}));
        EXPECT_EQ(rig.corners(), corners_of(file.meshes));
    }
}

TEST(Loader, PlaysClipsOfNodesPlacementsAndMorphWeights) {
    ModelFile file;
    for (int i = 0; i < 4; ++i) file.add_square({1, 0, 0}, 1);
    const std::vector<Vec3> deltas(4, {0, 0, 1});
    const Mat4 matrices[2];
    const InstanceGroup group = {2, matrices};
    const Node nodes[] = {{.translation = {1, 0, 0}}, {.parent = 0, .mesh = 1}, {.mesh = 2}, {}, {.mesh = 3}};
    file.meshes[3].morph = {1, deltas};
    file.asset.instances = {&group, 1};
    file.asset.nodes = nodes;

    constexpr std::uint32_t one = 0x3F800000, two = 0x40000000, four = 0x40800000;
    // clang-format off
    const std::uint32_t clips[] = {1, 1, 2, 0x6F67, two, UINT32_MAX, 4,
        0, 2, 1, 2, 0, two, 6, one, one, one, two, two, two, // Node 0 grows linearly.
        3, 0, 0, 2, 0, one, 6, 0, 0, 0, 0, four, 0,          // Node 3 steps up.
        4, 3, 2, 2, 0, two, 6, 0, 0, two, 0, one, 0,         // Node 4's weight follows a cubic.
        9, 0, 0, 1, 0, 3, one, one, one};                    // There is no node 9.
    // clang-format on
    const std::uint32_t placements[] = {1, 1, 2, 2, 2, 3}, morphs[] = {1, 1, 3, 4, 1, 0, 0, 0};
    Bytes payloads[] = {std::as_bytes(std::span(clips)), std::as_bytes(std::span(placements)),
                        std::as_bytes(std::span(morphs))};
    ExtensionChunk chunks[] = {{"xANM", {payloads, 1}}, {"xPLC", {payloads + 1, 1}}, {"xMOR", {payloads + 2, 1}}};
    file.asset.extensions = chunks;

    for (const ChunkPlace place : {ChunkPlace::before_meshes, ChunkPlace::end}) {
        chunks[0].place = chunks[1].place = place;
        Rig rig(file.write());
        must(rig.loader.finish());
        ASSERT_EQ(rig.loader.clips().size(), 1U);
        EXPECT_EQ(rig.loader.clips()[0].name, "go");
        rig.loader.pose(0, 1);
        const std::span<const Part> parts = rig.loader.parts();
        ASSERT_EQ(parts.size(), 4U);
        EXPECT_EQ(parts[0].transform, Mat4());
        EXPECT_EQ(transform_point(parts[1].transform, {2, 1, 0}), (Vec3{2.5F, 1.5F, 0}));
        EXPECT_EQ(parts[2].instance_matrices[0], Mat4());
        EXPECT_EQ(parts[2].bounds.max.y, 5);
        EXPECT_EQ(std::memcmp(rig.backend.buffers.at(parts[2].instances.value).data.get(),
                              std::as_bytes(parts[2].instance_matrices).data(), sizeof matrices),
                  0);
        ASSERT_EQ(parts[3].morph_weights.size(), 1U);
        EXPECT_EQ(parts[3].morph_weights[0], 0.5F + 2 * 2 * 0.125F);
        rig.loader.pose(std::nullopt);
        EXPECT_EQ(rig.loader.drawn_bounds(), (Aabb{{0, -1, 0}, {2, 1, 0}}));

        const std::string bytes = file.write();
        const LazyFile opened = must(LazyFile::open(bytes_of(bytes)));
        const drft::Rig nodes_rig = must(drft::Rig::open(opened));
        LocalPose pose = must(nodes_rig.make_pose());
        Mat4 posed[5];
        must(nodes_rig.sample(0, 1, pose));
        must(nodes_rig.to_matrices(pose, posed));
        must(rig.loader.pose_nodes(posed));
        must(rig.loader.pose_morphs(&pose));
        EXPECT_EQ(transform_point(rig.loader.parts()[1].transform, {2, 1, 0}), (Vec3{2.5F, 1.5F, 0}));
        EXPECT_EQ(rig.loader.parts()[2].bounds.max.y, 5);
        EXPECT_EQ(rig.loader.parts()[3].morph_weights[0], 1);
        must(rig.loader.pose_morphs(nullptr));
        EXPECT_TRUE(
            std::ranges::none_of(rig.loader.parts()[3].morph_weights, [](float weight) { return weight != 0; }));
    }
    for (std::size_t words = 2; words < std::size(clips); ++words) {
        payloads[0] = std::as_bytes(std::span(clips, words));
        Rig rig(file.write());
        must(rig.loader.finish());
        rig.loader.pose(0, 1);
        EXPECT_EQ(rig.loader.warnings().size(), 1U) << words;
    }
}

TEST(Loader, RegionsStayOutOfThePartsAndPageTheirAssemblies) {
    ModelFile file;
    for (int i = 0; i < 4; ++i) file.add_square({}, 1);
    file.outlines.push_back(file.meshes[0].arrays);
    const AssemblySurface surface;
    const AssemblyCopy copies[] = {{}, {.translation = {5, 0, 0}}};
    file.meshes[1] = {.assembly = Assembly{0, {&surface, 1}, copies}};
    const std::uint32_t piece = 0, fine = 1, coarse = 2;
    const RegionLevel levels[] = {{0, {&fine, 1}}, {2, {&coarse, 1}}};
    const Mat4 matrices[3];
    const InstanceGroup props = {3, matrices};
    const Region region = {.id = 7, .bounds = {{}, {6, 1, 1}}, .levels = levels, .props = {&props, 1}};
    file.asset.kit = {&piece, 1};
    file.asset.regions = {&region, 1};

    Rig rig(file.write({.quantise = true}));
    Loader& loader = rig.loader;
    must(loader.finish());
    EXPECT_TRUE(loader.parts().empty());
    EXPECT_EQ(loader.progress().parts_done, 3U);
    EXPECT_EQ(loader.progress().parts_total, 3U);
    EXPECT_EQ(loader.region_pending(7), 0U);
    EXPECT_TRUE(loader.region_level(7, 0)->paged && !loader.region_level(7, 0)->resident);
    EXPECT_EQ(loader.draw(), 1U);
    const std::size_t buffers = rig.backend.buffers.size();

    for (int round = 0; round < 2; ++round) {
        loader.page_region(7, 0, true);
        loader.page_region(7, 0, true);
        must(loader.finish());
        rig.backend.drawn.clear();
        ASSERT_EQ(loader.draw(), 2U);
        EXPECT_EQ(rig.backend.drawn[0].index_count, 12U);
        EXPECT_EQ(rig.backend.drawn[1].instance_matrices.size(), 3U);
        for (const bool wanted : {false, true, false}) loader.page_region(7, 0, wanted);
        loader.page_region(7, 1, false);
        loader.page_region(8, 0, true);
        must(loader.finish());
        EXPECT_EQ(rig.backend.buffers.size(), buffers);
        EXPECT_FALSE(loader.region_level(7, 0)->resident);
    }
}

TEST(Loader, GivesMemoryBackAsItGoes) {
    ModelFile file;
    for (int i = 0; i < 60; ++i) file.add(MeshBuilder().add_sphere({}, 1, {}, 40, 12));
    CountingAllocator allocator;
    Rig rig(file.write(), {.allocator = &allocator});
    while (!rig.loader.progress().ended()) rig.loader.update(frame);
    EXPECT_LT(allocator.peak_bytes, rig.file.size() / 4);
    EXPECT_LT(allocator.live_bytes, rig.file.size() / 20);
}

TEST(Loader, WhatExpandsPastTheLimitIsLeftOut) {
    ModelFile file;
    file.add(MeshBuilder().add_sphere({}, 1, {}, 40, 12));
    Rig rig(file.write({.quantise = true}), {.limits = {.max_decoded_bytes = 10000}});
    const Status finished = rig.loader.finish();
    EXPECT_TRUE(rig.loader.parts().empty());
    ASSERT_TRUE(!finished || !rig.loader.warnings().empty());
    EXPECT_TRUE(is_error(finished ? rig.loader.warnings()[0] : finished.error(), ErrorCode::limit_exceeded,
                         "max_decoded_bytes"));
}

TEST(Loader, OpensEveryConformanceFileAndSurvivesEachFailedAllocation) {
    DRFT_NEEDS_TEST_DATA();
    for (const std::string& name : list_folder(data_path("conformance/cases"))) {
        if (!name.ends_with(".drft")) continue;
        SCOPED_TRACE(name);
        Rig rig(read_file(data_path("conformance/cases/" + name)));
        const AssetFile whole = must(AssetFile::open(bytes_of(rig.file)));
        const Asset& asset = whole.asset();
        const Loader& loader = rig.loader;
        must(rig.loader.finish());
        EXPECT_EQ(loader.head()->name, asset.head.name);
        EXPECT_EQ(loader.progress().parts_done, asset.meshes.size() - asset.kit.size());
        EXPECT_EQ(std::tuple(loader.lights().size(), loader.skins().size(), loader.clips().size(),
                             loader.levels().size(), loader.colliders().size(), loader.regions().size(),
                             loader.fields().size(), loader.substances().size(), loader.decode_programs().size(),
                             loader.navigation() != nullptr, loader.entities() != nullptr,
                             loader.light_volume() != nullptr, loader.nodes().size()),
                  std::tuple(asset.lights.size(), asset.skins.size(), asset.clips.size(), asset.levels.size(),
                             asset.colliders.size(), asset.regions.size(), asset.fields.size(), asset.substances.size(),
                             asset.decode_programs.size(), asset.navigation.has_value(), asset.entities.has_value(),
                             asset.light_volume.has_value(), asset.nodes ? asset.nodes->size() : 0));
    }

    const std::string file = read_file(data_path("conformance/cases/everything-quantised.drft"));
    for (std::size_t failure = 1, needed = SIZE_MAX; failure < needed; ++failure) {
        CountingAllocator allocator;
        allocator.fail_from = failure;
        {
            Rig rig(file, {.allocator = &allocator});
            static_cast<void>(rig.loader.finish());
            EXPECT_TRUE(rig.loader.progress().ended());
            rig.loader.draw();
        }
        EXPECT_EQ(allocator.live_bytes, 0U);
        if (allocator.allocations <= failure) needed = 0;
    }
}

TEST(Loader, ARefusalOfTheBackEndCostsOnlyWhatItWasFor) {
    const std::string file = three_squares().write();
    constexpr std::uint64_t creations = 2 + 3 * 2 + 1 + 2;
    for (std::uint64_t refused = 1; refused <= creations; ++refused) {
        Rig rig(file);
        rig.backend.refused_creation = refused;
        must(rig.loader.finish());
        EXPECT_EQ(rig.loader.warnings().size(), 1U) << refused;
        EXPECT_GE(rig.corners().size(), 12U);
        rig.loader.dispose();
        EXPECT_TRUE(rig.backend.buffers.empty() && rig.backend.textures.empty());
    }
}

} // namespace
} // namespace drft::test
