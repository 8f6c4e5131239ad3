// load world-1.drft
#include <drft/anim/clip.hpp>
#include <drft/format/mesh_builder.hpp>
#include <drft/format/writer.hpp>
#include <drft/load/loader.hpp>
#include <drft/load/pager.hpp>
#include <drft/load/tracker.hpp>

#include "expect.hpp"

#include <algorithm>
#include <map>
#include <vector>

using namespace drft;

struct OwnBackend final : DrawBackend {
    BackendAbilities abilities() const override {
        return {.max_texture_side = 64, .block_formats = 0, .srgb_block_formats = 0, .splats = false};
    }
    Result<BufferHandle> create_buffer(BufferUse use, std::uint64_t) override {
        using enum BufferUse;
        EXPECT(use == vertices || use == indices || use == instances || use == morphs || use != splats);
        ++live;
        return BufferHandle{.value = ++made};
    }
    Status write_buffer(BufferHandle, std::uint64_t, Bytes) override { return {}; }
    Status copy_buffer(BufferHandle, std::uint64_t, BufferHandle, std::uint64_t, std::uint64_t) override { return {}; }
    void destroy_buffer(BufferHandle) override { --live; }
    Result<TextureHandle> create_texture(const TextureLayout& layout) override {
        EXPECT(layout.width > 0 && layout.height > 0 && layout.level_count > 0 && !layout.blocks && layout.srgb);
        EXPECT(layout.wrap == TextureWrap::repeat || layout.anisotropy == 2);
        ++live;
        return TextureHandle{.value = ++made};
    }
    Status write_texture(TextureHandle, const TextureRows& rows) override {
        EXPECT(rows.level == 0 && rows.first_row == 0 && rows.row_count == 1 && rows.bytes.size() == 4);
        return {};
    }
    void destroy_texture(TextureHandle) override { --live; }
    void prepare(const Part&) override { ++prepared; }
    void draw(const Part& part) override {
        EXPECT(part.vertices && part.indices && part.vertex_count > 0 && part.index_count > 0 &&
               part.kind != PartKind::splats);
    }
    std::uint64_t made = 0;
    int live = 0, prepared = 0;
};

struct OwnDecoder final : ImageDecoder {
    Result<Image> decode(const Texture&, const Limits&, Allocator* allocator) const override {
        Image image = {.width = 1, .height = 1, .rgba = Array<std::uint8_t>(allocator)};
        if (!image.rgba.resize(4)) return out_of_memory("a texel");
        return image;
    }
};

struct OwnHooks final : LoaderHooks, Clock {
    std::optional<OwnedMesh> transform(const Mesh&, const Material&) override { return {}; }
    void surface(Material& material, std::uint32_t) override { material.roughness = 0.25F; }
    bool on_mesh(const Mesh&, std::uint32_t) override { return false; }
    bool on_splats(const SplatBlock&, std::uint32_t) override { return true; }
    bool on_image(std::string_view, std::uint32_t, Image* image) override { return image == nullptr; }
    void on_other_chunk(Chunk&) override { ++other_chunks; }
    double seconds() override { return 0; }
    int other_chunks = 0;
};

// Serves either way: in order, or by ranges.
struct OwnSource final : RangeSource {
    explicit OwnSource(Bytes file) : bytes(file) {}
    Result<Arrival> read(std::size_t most) override {
        const Bytes next = bytes.subspan(at, std::min(most, bytes.size() - at));
        at += next.size();
        return Arrival{.bytes = next, .ended = at == bytes.size()};
    }
    void wait(double) override {}
    void close() override {}
    const char* name() const override { return "mine"; }
    Result<std::optional<Bytes>> map() override { return std::optional<Bytes>(); }
    void release(Bytes) override {}
    Status request(std::uint32_t tag, std::uint64_t offset, std::uint64_t size) override {
        open[tag] = bytes.subspan(offset, std::min(size, bytes.size() - offset));
        return {};
    }
    void cancel(std::uint32_t tag) override { open.erase(tag); }
    void poll(RangeReceiver& receiver) override {
        for (const auto& [tag, answer] : std::exchange(open, {})) {
            receiver.on_bytes(tag, answer);
            receiver.on_end(tag, {});
        }
    }
    bool changed() const override { return false; }
    Bytes bytes;
    std::size_t at = 0;
    std::map<std::uint32_t, Bytes> open;
};

void look_at_crate(const Part& part) {
    const PartPiece& piece = part.pieces[0];
    EXPECT(part.kind == PartKind::mesh && part.kind != PartKind::outline && part.transform.m[0] == 2 &&
           part.reveal == 1);
    EXPECT(piece.first_index == part.first_index && piece.index_count == 36 && piece.bounds == part.bounds &&
           part.base_vertex == 0);
    EXPECT(part.words_per_splat == 0 && !part.instances && part.instance_matrices.empty() && !part.mirrored_instances);
    EXPECT(!part.morphs && part.morph_target_count == 0 && part.morph_weights.empty() && part.joints.empty());
    EXPECT(part.material->roughness == 0.25F && part.albedo && !part.normal_map && !part.orm_map &&
           !part.emissive_map && !part.blended());
    EXPECT(attribute_offset(part.vertex_count, part.attributes, Attribute::normals) == 24 * 12);
}

void load_crate() {
    const OwnedMesh box = must(MeshBuilder().add_box({}, {1, 1, 1}).build({.planar_uvs = true}));
    const AssetMesh meshes[] = {{box.mesh}};
    const Material materials[] = {{.albedo = 0}};
    const Texture textures[] = {{.name = "maps/wood", .image = bytes_of("for the decoder")}};
    MemorySink file;
    must(
        write_asset({.head = {.name = "crate"}, .meshes = meshes, .materials = materials, .textures = textures}, file));

    OwnBackend backend;
    const OwnDecoder decoder;
    OwnHooks hooks;
    Loader loader = must(Loader::create(backend, LoaderOptions{.uploads_per_frame = 3,
                                                               .upload_ms_per_frame = 6,
                                                               .reveal_seconds = 0,
                                                               .outline = true,
                                                               .merge = true,
                                                               .keep_reveal = true,
                                                               .texture_wrap = TextureWrap::clamp,
                                                               .anisotropy = 2,
                                                               .texture_preview = 0,
                                                               .read_ahead_bytes = 1 << 20,
                                                               .decoder = &decoder,
                                                               .hooks = &hooks,
                                                               .clock = &hooks,
                                                               .tasks = nullptr,
                                                               .allocator = nullptr,
                                                               .limits = {}}));
    PushSource source(nullptr);
    EXPECT(source.push(file.bytes()) && source.waiting_bytes() == file.bytes().size() && source.ranges() == nullptr);
    source.end();
    loader.load(source, Fit{.footprint = 4, .height = 4, .base_y = 0});
    while (!loader.progress().ended()) loader.update(0.016F);

    const LoadProgress& progress = loader.progress();
    EXPECT(progress.phase == LoadPhase::ready && progress.fraction == 1 &&
           progress.parts_done == progress.parts_total && !progress.error);
    EXPECT(progress.images_done == progress.images_total && progress.received_bytes == progress.total_bytes &&
           loader.warnings().empty());
    const Placement placement = *loader.placement();
    EXPECT(placement.scale == 2 && placement.offset.y == 2 && loader.model_bounds().max.y == 1 &&
           near(loader.drawn_bounds().max.y, 4));
    look_at_crate(loader.parts()[0]);
    loader.prepare();
    EXPECT(backend.prepared > 0 && loader.draw() == 1 && !loader.has_outline() &&
           loader.texture(0) == must(loader.texture("wood")));
    loader.pose(std::nullopt, 0);
    must(loader.set_morph_weights({}));
    loader.replay(0);
    EXPECT(loader.reveal_steps() == 3 && loader.draw() == 0 && loader.head()->name == "crate" &&
           loader.materials().size() == 1);
    EXPECT(loader.skins().empty() && loader.clips().empty() && loader.morphs(0).target_count == 0 &&
           loader.substances().empty());
    EXPECT(loader.fields().empty() && loader.decode_programs().empty() && loader.entities() == nullptr &&
           loader.levels().empty());
    EXPECT(transform_point(shadow_fit(loader.model_bounds(), {0, 1, 0}), {0, -1, 0}).z > 0);
    loader.dispose();
    EXPECT(backend.live == 0 && loader.progress().phase == LoadPhase::idle);

    PushSource broken, silent;
    broken.fail(Error(ErrorCode::not_found, "gone"));
    loader.load(broken);
    EXPECT(!loader.finish() && loader.progress().phase == LoadPhase::absent);
    loader.load(silent);
    loader.cancel();
    EXPECT(loader.progress().phase == LoadPhase::failed);
    for (const LoadPhase phase : {LoadPhase::connecting, LoadPhase::manifest, LoadPhase::outline, LoadPhase::materials,
                                  LoadPhase::geometry, LoadPhase::textures})
        EXPECT(std::string_view(name_of(phase)) != name_of(LoadPhase::failed));
}

void load_world(ByteSource& source) {
    OwnBackend backend;
    const OwnDecoder decoder;
    OwnHooks hooks;
    Loader loader = must(Loader::create(backend, {.decoder = &decoder, .hooks = &hooks}));
    loader.load(source);
    must(loader.finish());
    loader.page_region(0, 0, true);
    must(loader.finish());
    const RegionLevelState level = *loader.region_level(0, 0);
    int parts = 0;
    loader.visit_region(0, 0, [&](const Part&) { ++parts; });
    EXPECT(level.error < 0.1F && !level.paged && level.resident && parts > 0 && loader.region_pending(0) == 0);
    EXPECT(loader.regions().size() == 16 && !loader.nodes().empty() && loader.colliders().size() == 1 &&
           hooks.other_chunks > 0);
    EXPECT(loader.navigation() && loader.light_volume() && loader.lights().size() == 2 &&
           loader.unbaked_lights().size() == 1);
}

struct OwnKeeper final : GroundKeeper {
    Status open(std::span<const RegionState> regions) override {
        held.resize(regions.size());
        return {};
    }
    Status prepare(std::uint32_t, std::span<const Chunk>) override { return {}; }
    Status add(std::uint32_t region) override {
        if (region != whole_file) held[region] = true;
        return {};
    }
    void remove(std::uint32_t region) override {
        if (region != whole_file) held[region] = false;
    }
    std::vector<bool> held;
};

void page_world(RangeSource& source) {
    OwnBackend backend;
    OwnKeeper keeper;
    const OwnDecoder decoder;
    Pager pager = must(Pager::create(source, PagerOptions{.memory_budget = 1 << 26,
                                                          .backend = &backend,
                                                          .keeper = &keeper,
                                                          .navigation = true,
                                                          .ground_lookahead = 1,
                                                          .pixel_error = 1,
                                                          .hysteresis = 0.1F,
                                                          .upload_ms_per_frame = 2,
                                                          .anisotropy = 1,
                                                          .decoder = &decoder,
                                                          .max_requests = 4,
                                                          .retry_seconds = 0.1,
                                                          .retries = 1,
                                                          .tasks = nullptr,
                                                          .allocator = nullptr,
                                                          .limits = {}}));
    const Focus foci[] = {{.position = {8, 1, 8}, .ground_radius = 4, .view_distance = 20, .pixels_per_radian = 900}};
    must(pager.update(foci));
    must(pager.finish(foci, [] { return false; }));
    const PagerProgress& progress = pager.progress();
    EXPECT(progress.open && progress.settled && progress.fetched_bytes < progress.total_bytes &&
           progress.requests < 1000 && progress.held_bytes > 0);
    for (const RegionFailure& failure : pager.failures())
        EXPECT(failure.region + failure.attempts == 0 && !failure.error.message());
    const RegionState& region = pager.regions()[0];
    EXPECT(region.ground == Residency::resident && region.view == Residency::resident && region.level == 0U &&
           region.level_count > 0);
    EXPECT(overlaps(region.drawn_bounds, region.ground_bounds) && pager.regions()[15].ground == Residency::absent);
    for (const Residency unsettled : {Residency::coming, Residency::failed, Residency::no_room})
        EXPECT(region.ground != unsettled);
    EXPECT(keeper.held[0] && !keeper.held[15] && pager.contents(0)->id == 0 && pager.material_ordinal(0) &&
           pager.draw() > 0);
    EXPECT(!pager.materials().empty() && pager.light_volume() && pager.lights().size() == 2 &&
           pager.unbaked_lights().size() == 1);
}

void track() {
    LoadTracker tracker(nullptr);
    EXPECT(tracker.add("a", 3) && tracker.add("b") && tracker.add("c"));
    tracker.report("a", 0.5);
    tracker.finish("b");
    tracker.drop("c");
    const LoadTracker::Entry entry = tracker.entries()[0];
    const LoadTracker::Summary summary = tracker.summary();
    EXPECT(entry.id == "a" && entry.weight == 3 && entry.fraction == 0.5 && !entry.done);
    EXPECT(summary.fraction == 0.625 && summary.active_id == "a" && !summary.done && summary.tasks_done == 1 &&
           summary.tasks_total == 2);
    tracker.clear();
    EXPECT(tracker.summary().done);
}

void animate() {
    const SkinJoint joints[1] = {};
    const Mat4 binds[1] = {};
    const float times[] = {0, 2}, values[] = {0, 0, 0, 4, 0, 0};
    const Track tracks[] = {{.times = times, .values = values}};
    Mat4 matrices[1];
    sample_clip({joints, binds}, {.duration = 2, .tracks = tracks}, 1, matrices);
    EXPECT(matrices[0].m[12] == 2);
}

int main(int, char** arguments) {
    const MappedFile world = must(MappedFile::open(arguments[1]));
    FileSource file(arguments[1], nullptr);
    MemorySource memory(world.bytes());
    OwnSource in_order(world.bytes()), by_ranges(world.bytes());
    load_crate();
    load_world(file);
    load_world(in_order);
    page_world(*memory.ranges());
    page_world(by_ranges);
    track();
    animate();
}
