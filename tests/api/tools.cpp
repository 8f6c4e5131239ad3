// tools FOLDER
#include <drft/bake/bake.hpp>
#include <drft/bake/export.hpp>
#include <drft/format/reader.hpp>
#include <drft/import/import.hpp>
#include <drft/load/http.hpp>
#include <drft/render/picture.hpp>
#include <drft/render/renderer.hpp>

#include "expect.hpp"

#include <fstream>

using namespace drft;

constexpr std::string_view floor_obj = "v -4 0 -4\nv -4 0 4\nv 4 0 4\nv 4 0 -4\nf 1 2 3 4\n";

Scene import_floor(const std::string& folder) {
    const std::string path = folder + "/floor.obj";
    std::ofstream(path) << floor_obj;
    const Scene turned = must(
        import_scene("floor.obj", SharedBytes{.bytes = bytes_of(floor_obj), .owner = {}}, {.up = parse_up_axis("-Z")}));
    for (const UpAxis axis : {UpAxis::x, UpAxis::y, UpAxis::z, UpAxis::minus_x, UpAxis::minus_y})
        EXPECT(turned.source_up != axis);
    EXPECT(turned.source_up == UpAxis::minus_z && turned.root_transform != DMat4{});

    Scene scene = must(import_scene(path, ImportOptions{.from = "",
                                                        .root = folder,
                                                        .up = {},
                                                        .keep_units = false,
                                                        .blender = "",
                                                        .allow_blender = false,
                                                        .assimp_helper = "",
                                                        .converter_seconds = 0,
                                                        .limits = {},
                                                        .tasks = nullptr}));
    EXPECT(scene.name == "floor" && scene.format == "obj" && scene.files.size() == 1 && scene.metres_per_unit == 1 &&
           scene.origin == DVec3{});
    set_local_transform(scene.nodes[0], compose<double>({0, 1, 0}, {}, {1, 1, 1}));
    EXPECT(local_transform(scene.nodes[0]) == world_transforms(scene)[0] && scene.nodes[0].translation.y == 1);
    return scene;
}

Scene make_scene() {
    constexpr std::string_view one_texel_tga("\0\0\2\0\0\0\0\0\0\0\0\0\1\0\1\0\30\0abc", 21);
    const SceneTexture map = {.image = 0,
                              .uv_set = 0,
                              .offset = {},
                              .rotation = 0,
                              .scale = {1, 1},
                              .wrap_u = SceneWrap::repeat,
                              .wrap_v = SceneWrap::repeat,
                              .channel = 0};
    Scene scene;
    scene.images = {SceneImage{.name = "dot.tga", .data = {bytes_of(one_texel_tga)}}};
    scene.materials = {SceneMaterial{.name = "paint",
                                     .base_color = {1, 1, 1, 1},
                                     .metallic = 0,
                                     .metallic_stated = true,
                                     .roughness = 1,
                                     .specular = {},
                                     .emissive = {},
                                     .normal_scale = 1,
                                     .occlusion_strength = 1,
                                     .alpha = SceneAlpha::opaque,
                                     .alpha_cutoff = 0.5F,
                                     .double_sided = true,
                                     .unlit = false,
                                     .transmission = 0,
                                     .diffuse_transmission = 0,
                                     .transmission_color = {1, 1, 1},
                                     .substance = "wood",
                                     .base_color_map = map,
                                     .emissive_map = {},
                                     .normal_map = {},
                                     .roughness_map = {},
                                     .metallic_map = {},
                                     .occlusion_map = {},
                                     .opacity_map = {}},
                       {.alpha = SceneAlpha::mask, .base_color_map = {.wrap_u = SceneWrap::clamp}},
                       {.alpha = SceneAlpha::blend, .base_color_map = {.wrap_u = SceneWrap::mirror}}};
    const std::vector<Vec3> corners = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};
    const ScenePrimitive primitive = {
        .indices = {0, 1, 2},
        .positions = corners,
        .normals = {},
        .tangents = {},
        .uv_sets = {std::vector<Vec2>(3)},
        .colors = {},
        .influences = 4,
        .joints = std::vector<std::uint16_t>(12),
        .weights = std::vector<float>(12, 0.25F),
        .morph_targets = {SceneMorphTarget{.name = "grow", .positions = corners, .normals = {}}},
        .material = 0};
    scene.meshes = {SceneMesh{.name = "flag", .primitives = {primitive}, .morph_weights = {0}}};
    scene.nodes = {SceneNode{.name = "pole",
                             .parent = -1,
                             .translation = {},
                             .rotation = {},
                             .scale = {1, 1, 1},
                             .matrix = {},
                             .mesh = 0,
                             .skin = 0,
                             .light = 0,
                             .camera = 0,
                             .instances = {},
                             .morph_weights = {},
                             .extras = "{}"}};
    scene.skins = {SceneSkin{.name = "rig", .joints = {0}, .inverse_binds = {DMat4{}}}};
    scene.clips = {SceneClip{.name = "wave",
                             .tracks = {SceneTrack{.node = 0,
                                                   .property = SceneProperty::translation,
                                                   .interpolation = SceneInterpolation::linear,
                                                   .times = {0, 1},
                                                   .values = {0, 0, 0, 0, 0, 1}},
                                        {0, SceneProperty::rotation, SceneInterpolation::step, {0}, {0, 0, 0, 1}},
                                        {0, SceneProperty::scale, SceneInterpolation::step, {0}, {1, 1, 1}},
                                        {0, SceneProperty::morph_weights, SceneInterpolation::cubic, {0}, {0, 1, 0}}}}};
    scene.lights = {SceneLight{.name = "lamp",
                               .kind = SceneLightKind::spot,
                               .color = {1, 1, 1},
                               .intensity = 1,
                               .range = 5,
                               .inner_cone = 0,
                               .outer_cone = 1},
                    {.kind = SceneLightKind::point},
                    {.kind = SceneLightKind::directional}};
    scene.cameras = {SceneCamera{.name = "eye",
                                 .orthographic = false,
                                 .vertical_fov = 1,
                                 .aspect = 1,
                                 .half_size = {},
                                 .near_plane = 0.1F,
                                 .far_plane = 9}};
    scene.splats = {SceneSplat{.position = {}, .scale = {0.1F, 0.1F, 0.1F}, .rotation = {}, .color = {1, 0, 0, 1}}};
    scene.splat_harmonics = {SceneHarmonics{}};
    scene.notes = {SceneNote{.kind = SceneNoteKind::choice, .text = "made here", .count = 1},
                   {SceneNoteKind::warning, "mended"},
                   {SceneNoteKind::dropped, "left out"}};
    return scene;
}

void bake_floor(Scene scene, MemorySink& file) {
    double done = 0;
    const BakeReport report =
        must(bake(std::move(scene), file,
                  BakeOptions{.outline_cells = 0,
                              .instances = true,
                              .quantise = true,
                              .simplify_error = 0,
                              .field_voxel = 2,
                              .collider = BakeCollider::mesh,
                              .max_hulls = 1,
                              .region_size = 4,
                              .native_only = true,
                              .navigation = BakeAgent{.radius = 0.5, .height = 2, .step = 0.4, .slope = 0.7},
                              .light_spacing = 0,
                              .max_texture = 0,
                              .jpeg = BakeJpeg::never,
                              .normals_directx = false,
                              .decode_dds = false,
                              .blend_as_cutout = false,
                              .levels = {},
                              .limits = {},
                              .tasks = nullptr,
                              .progress = [&](const char*, double fraction) { done += fraction; }}));
    EXPECT(report.name == "floor" && report.format == "obj" && report.bytes == file.bytes().size() &&
           report.triangles == 2 && done > 0);
    EXPECT(report.stored_triangles >= 2 && report.stored_vertices >= 4 && report.meshes > 0 && report.instances == 0);
    EXPECT(report.outline_triangles == 0 && report.collision_triangles == 2 && report.hulls == 0 &&
           report.regions > 0 && report.occluders == 0);
    EXPECT(report.navigation_polygons > 0 && report.light_samples == 0);
    EXPECT(near(report.bounds.max.y, 1, 1e-3) && report.origin == DVec3{});
    EXPECT(to_json(report).find("\"triangles\"") != std::string::npos);

    MemorySink glb;
    const ExportReport exported =
        must(export_glb(must(AssetFile::open(file.bytes())).asset(), glb, ExportOptions{.limits = {}}));
    EXPECT(exported.bytes == glb.bytes().size() && !exported.dropped.empty() &&
           text_of(glb.bytes()).starts_with("glTF"));
}

void bake_flag(MemorySink& file) {
    for (const BakeCollider collider : {BakeCollider::box, BakeCollider::hull}) {
        MemorySink sink;
        EXPECT(must(bake(make_scene(), sink, {.collider = collider, .jpeg = BakeJpeg::all})).hulls > 0);
    }
    const BakeReport report =
        must(bake(make_scene(), file, {.collider = BakeCollider::none, .jpeg = BakeJpeg::except_normal_maps}));
    EXPECT(report.nodes > 0 && report.textures == 1 && report.joints == 1 && report.clips == 1 && report.lights == 1);
    EXPECT(report.cameras == 1 && report.splats == 1 && report.notes[0].text == "made here");
}

void draw_stills(Bytes file) {
    const Environment environment = {.toward_sun = {0, 1, 0},
                                     .sun = {1, 1, 1},
                                     .sky = {1, 1, 1},
                                     .ground = {},
                                     .zenith = {},
                                     .horizon = {},
                                     .nadir = {},
                                     .haze = 0,
                                     .exposure = 1};
    MemorySource source(file), again(file);
    const Array<std::byte> png = must(render_png(
        source,
        PictureOptions{
            .width = 32,
            .height = 16,
            .camera = Camera{.position = {0, 0, 5}, .target = {}, .field_of_view = 1},
            .environment = environment,
            .quality = RenderQuality{.samples = 1, .supersampling = 1, .shadow_side = 0, .ambient_occlusion = false},
            .first_bytes = {},
            .clip = "wave",
            .seconds = 0.5F,
            .on_warning = [](const Error& warning) { EXPECT(!warning.message()); },
            .tasks = nullptr,
            .limits = {}}));
    EXPECT(must(standard_image_decoder().decode({.image = png}, {}, nullptr)).width == 32);
    EXPECT(must(render_image(again, {.width = 8, .height = 8, .quality = {.shadow_side = 0}})).rgba.size() == 256);
}

void draw_frame(Bytes file) {
    const OffscreenContext context = must(OffscreenContext::create());
    Renderer renderer = must(Renderer::create());
    MemorySource source(file);
    Loader loader = must(Loader::create(renderer));
    loader.load(source);
    must(loader.finish());
    must(renderer.set_light_volume(loader.light_volume()));
    const Aabb bounds = loader.drawn_bounds();
    const Vec3 diagonal[] = {bounds.min, bounds.max};
    loader.draw();
    renderer.draw_lines(diagonal, {1, 0, 0}, Mat4{});
    const Camera camera = frame_bounds(bounds, 1, {0, 1, 1});
    const FrameStatistics frame =
        must(renderer.render(FrameOptions{.width = 16,
                                          .height = 16,
                                          .camera = camera,
                                          .environment = {},
                                          .quality = {.shadow_side = 0},
                                          .lights = loader.lights(),
                                          .light_placement = {},
                                          .light_gain = auto_light_gain(loader.lights(), bounds),
                                          .wireframe = false}));
    EXPECT(frame.draws > 0 && frame.triangles == 2 && frame.splats == 0 && frame.buffer_bytes > 0 &&
           frame.texture_bytes == 0);
    EXPECT(must(renderer.read_image()).height == 16 && pixels_per_radian(camera, 16) > 0);
    renderer.present(16, 16, 0);
}

void refuse_a_url() {
    HttpSource source("http://", HttpOptions{.stall_seconds = 1,
                                             .retries = 0,
                                             .retry_seconds = 0,
                                             .max_redirects = 0,
                                             .authorities_file = nullptr,
                                             .allocator = nullptr});
    EXPECT(is_http_url("HTTPS://x") && !is_http_url("x.drft") && !render_image(source) && !source.changed());
}

int main(int, char** arguments) {
    MemorySink floor, flag;
    bake_floor(import_floor(arguments[1]), floor);
    bake_flag(flag);
    draw_stills(flag.bytes());
    draw_frame(floor.bytes());
    refuse_a_url();
}
