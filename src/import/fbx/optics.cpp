// Lights and cameras. In FBX a light shines along -Y and a camera looks along +X, unless it has a target. A scene's
// look along -Z, so each gets a node of its own under its model's.

#include "import/fbx/optics.hpp"

#include "base/internal/elementary.hpp"
#include "import/scene/axes.hpp"

#include <algorithm>

namespace drft::import_detail::fbx {
namespace {

float narrow_length(double length) {
    return length > 0 && length < 1e30 ? static_cast<float>(length) : 0;
}

std::optional<SceneLight> read_light(const Object& source, double unit) {
    const DVec3 power = max(source.vector("Color", {1, 1, 1}) * (source.number("Intensity", 100) / 100), DVec3{});
    const double type = source.number("LightType", 0), intensity = max_component(power);
    if (type < 0 || type > 2 || !(narrow_length(intensity) > 0) || source.number("CastLightOnObject", 1) == 0)
        return {};
    SceneLight light = {.kind = type == 0   ? SceneLightKind::point
                                : type == 1 ? SceneLightKind::directional
                                            : SceneLightKind::spot,
                        .color = to_float(power / intensity),
                        .intensity = static_cast<float>(intensity)};
    if (source.number("EnableFarAttenuation", 0) != 0 && light.kind != SceneLightKind::directional)
        light.range = narrow_length(source.number("FarAttenuationEnd", 0) * unit);
    if (light.kind != SceneLightKind::spot) return light;
    // The file's angles are in degrees across the whole cone, and FBX 6 has other names for them.
    const double outer = std::clamp(source.number("Cone angle", source.number("OuterAngle", 45)), 0.01, 180.0);
    const double inner = std::clamp(source.number("HotSpot", source.number("InnerAngle", 0)), 0.0, 0.999 * outer);
    light.outer_cone = std::min(static_cast<float>(outer * pi / 360), 1.5707963F);
    light.inner_cone = static_cast<float>(inner * pi / 360);
    return light;
}

/// The tangent of half the vertical field of view.
double half_height_of(const Object& camera, double aspect) {
    const auto half_tangent = [&](const char* property) {
        const auto [sine, cosine] = sine_cosine(std::clamp(camera.number(property, 40), 0.01, 179.0) * pi / 360);
        return sine / cosine;
    };
    constexpr double millimetres_per_inch = 25.4;
    const double mode = camera.number("ApertureMode", 2), focal_length = camera.number("FocalLength", 0);
    const double film_height = camera.number("FilmHeight", 0.612) * millimetres_per_inch;
    if (mode == 0) return half_tangent("FieldOfViewY");
    if (mode == 1) return half_tangent("FieldOfView") / aspect;
    if (mode == 3 && focal_length > 0 && film_height > 0) return film_height / (2 * focal_length);
    return half_tangent("FieldOfView");
}

/// An orthographic view is `zoom_width` times its zoom across.
SceneCamera read_camera(const Object& source, double unit, double zoom_width) {
    const double width = source.number("FilmWidth", 0.816), height = source.number("FilmHeight", 0.612);
    const double aspect = width > 0 && height > 0 ? std::clamp(width / height, 1e-3, 1e3) : 4.0 / 3;
    SceneCamera camera = {.orthographic = source.number("CameraProjectionType", 0) == 1,
                          .aspect = static_cast<float>(aspect),
                          .near_plane = narrow_length(source.number("NearPlane", 10) * unit),
                          .far_plane = narrow_length(source.number("FarPlane", 4000) * unit)};
    const double half_width = source.number("OrthoZoom", 1) * zoom_width * unit / 2;
    if (camera.orthographic)
        camera.half_size = {narrow_length(half_width), narrow_length(half_width / aspect)};
    else
        camera.vertical_fov = static_cast<float>(2 * arc_tangent(half_height_of(source, aspect), 1));
    return camera;
}

/// Adds a child of the model's node whose -Z is `forward`, or points at the model's target as both rest.
SceneNode& add_aimed_node(Scene& scene, const Hierarchy& hierarchy, const Model& model, std::span<const DMat4> world,
                          DVec3 forward, DVec3 up) {
    for (const Link& link : model.object->sources) {
        const std::int32_t target = hierarchy.by_object[link.object->index];
        if (link.property != "LookAtProperty" || target < 0) continue;
        const DMat4 to_model = inverse(world[model.node]);
        const DVec3 toward = normalize(
            transform_point(to_model, world[hierarchy.models[static_cast<std::size_t>(target)].node].column(3)));
        if (!is_finite(toward) || toward == DVec3{}) continue;
        forward = toward;
        up = transform_direction(to_model, inverse(up_axis_rotation(scene.source_up)).column(1));
    }
    const DVec3 z = -forward;
    const DVec3 x = normalize(cross(up, z), normalize(cross({0, 1, 0}, z), {1, 0, 0})), y = cross(z, x);
    SceneNode node = {.name = model.object->name, .parent = static_cast<std::int32_t>(model.node)};
    set_local_transform(node, {{x.x, x.y, x.z, 0, y.x, y.y, y.z, 0, z.x, z.y, z.z, 0, 0, 0, 0, 1}});
    return scene.nodes.emplace_back(std::move(node));
}

} // namespace

void add_lights_and_cameras(const Document& document, const Hierarchy& hierarchy, std::span<const DMat4> world) {
    Scene& scene = document.context.scene;
    // Blender gives lengths in its own units, and puts the factor to the file's in the model's scale.
    const bool from_blender = document.blender_version > 0;
    for (const Model& model : hierarchy.models) {
        const Object& source = *model.attribute;
        const double unit = from_blender ? length(world[model.node].column(0)) : 1;
        if (source.subtype == "Camera") {
            SceneCamera camera = read_camera(source, unit, from_blender ? 1 : 30);
            camera.name = model.object->name;
            add_aimed_node(scene, hierarchy, model, world, {1, 0, 0}, {0, 1, 0}).camera =
                append(scene.cameras, std::move(camera));
        }
        if (source.subtype != "Light") continue;
        std::optional<SceneLight> light = read_light(source, unit);
        if (!light || model.presence != Model::Presence::drawn) {
            document.context.drop(light ? "a hidden light" : "an area, volume or unlit light");
            continue;
        }
        light->name = model.object->name;
        SceneNode& node = light->kind == SceneLightKind::point
                              ? scene.nodes[model.node]
                              : add_aimed_node(scene, hierarchy, model, world, {0, -1, 0}, {0, 0, -1});
        node.light = append(scene.lights, std::move(*light));
    }
}

} // namespace drft::import_detail::fbx
