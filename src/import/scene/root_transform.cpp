#include "base/internal/try.hpp"
#include "import/formats.hpp"
#include "import/scene/axes.hpp"
#include "import/scene/finish.hpp"

#include <charconv>

namespace drft::import_detail {
namespace {

/// printf would follow the locale.
std::string decimal(double value) {
    char text[64];
    return {text, std::to_chars(text, text + sizeof text, value, std::chars_format::general, 12).ptr};
}

/// Calls `visit(mesh, world matrix)` for each drawing of a mesh until it gives false. A skinned mesh is taken to
/// follow its first joint.
void for_each_drawing(const Scene& scene, FunctionRef<bool(std::size_t, const DMat4&)> visit) {
    const std::vector<DMat4> world = world_transforms(scene);
    for (std::size_t i = 0; i < scene.nodes.size(); ++i) {
        const SceneNode& node = scene.nodes[i];
        if (node.mesh < 0) continue;
        const auto mesh = static_cast<std::size_t>(node.mesh);
        const SceneSkin* skin = node.skin < 0 ? nullptr : &scene.skins[static_cast<std::size_t>(node.skin)];
        const DMat4 matrix = skin && !skin->joints.empty() ? world[skin->joints[0]] * skin->inverse_binds[0] : world[i];
        if (node.instances.empty() && !visit(mesh, matrix)) return;
        for (const DMat4& instance : node.instances)
            if (!visit(mesh, matrix * instance)) return;
    }
}

/// Of every `step`th corner, or with 0 of all vertices, used or not.
Result<DAabb> loose_bounds(const ImportContext& context, std::size_t step) {
    const Scene& scene = context.scene;
    std::vector<Aabb> boxes(scene.meshes.size());
    context.tasks().parallel_for(boxes.size(), 16, [&](std::size_t begin, std::size_t end, unsigned) {
        for (std::size_t i = begin; i < end; ++i) {
            Aabb box;
            for_each_primitive(scene.meshes[i], [&](const ScenePrimitive& primitive, Topology) {
                if (step == 0)
                    for (const Vec3 position : primitive.positions) box = merge(box, position);
                for (std::size_t at = 0; step > 0 && at < primitive.indices.size(); at += step)
                    box = merge(box, primitive.positions[primitive.indices[at]]);
            });
            boxes[i] = box;
        }
    });
    DAabb bounds;
    bool finite = true;
    for_each_drawing(scene, [&](std::size_t mesh, const DMat4& matrix) {
        if (is_empty(boxes[mesh])) return true;
        const DAabb box = transform_bounds(matrix, to_double(boxes[mesh]));
        bounds = merge(bounds, box);
        finite = !is_empty(box) && max_component(max(abs(box.min), abs(box.max))) < 1e38;
        return finite;
    });
    if (!finite) return Error(ErrorCode::malformed, "its transforms take a mesh beyond the range of 32-bit floats");
    for (const SceneSplat& splat : scene.splats)
        bounds = merge(bounds, transform_point(scene.root_transform, to_double(splat.position)));
    return bounds;
}

bool rounding_moves_a_vertex(const Scene& scene, double tolerance) {
    const auto moves = [&](const DMat4& matrix, Vec3 position) {
        const DVec3 exact = transform_point(matrix, to_double(position));
        return max_component(abs(to_double(to_float(exact)) - exact)) > tolerance;
    };
    // With this many drawn vertices it is assumed, so that the search stays quick.
    std::uint64_t left = 50'000'000;
    bool moved = false;
    for_each_drawing(scene, [&](std::size_t mesh, const DMat4& matrix) {
        for_each_primitive(scene.meshes[mesh], [&](const ScenePrimitive& primitive, Topology) {
            for (const Vec3 position : primitive.positions) moved = moved || --left == 0 || moves(matrix, position);
        });
        return !moved;
    });
    for (const SceneSplat& splat : scene.splats) moved = moved || moves(scene.root_transform, splat.position);
    return moved;
}

} // namespace

Status set_root_transform(ImportContext& context) {
    Scene& scene = context.scene;
    scene.source_up = context.options.up.value_or(scene.source_up);
    scene.metres_per_unit = context.options.metres_per_unit.value_or(scene.metres_per_unit);
    if (!(scene.metres_per_unit > 1e-30 && scene.metres_per_unit < 1e30))
        return Error(ErrorCode::invalid_argument, "metres_per_unit is not a length above 0");
    scene.root_transform = up_axis_rotation(scene.source_up);
    if (scene.source_up != UpAxis::y) {
        constexpr const char* names[] = {"+Y", "+Z", "+X", "-Y", "-Z", "-X"};
        context.chose("turned from %s up to +Y up", names[static_cast<std::size_t>(scene.source_up)]);
    }
    if (!context.options.keep_units && scene.metres_per_unit != 1) {
        for (std::size_t i = 0; i < 12; ++i) scene.root_transform.m[i] *= scene.metres_per_unit;
        context.chose("converted to metres from units of %s m", decimal(scene.metres_per_unit).c_str());
        scene.metres_per_unit = 1;
    }
    DRFT_TRY(loose_bounds(context, 0));
    // If a few of the corners span enough, so do they all.
    DRFT_TRY_ASSIGN(const DAabb few, loose_bounds(context, 1021));
    if (origin_for(few) == DVec3{} && few.min != few.max) return {};
    DRFT_TRY_ASSIGN(const DAabb bounds, loose_bounds(context, 1));
    const DVec3 origin = origin_for(bounds);
    const Format* format = format_named(scene.format);
    if (origin != DVec3{} && format != nullptr && (format->read == read_through_assimp || format->read == read_collada))
        context.warn("it lies far from its origin and assimp keeps only 32-bit floats, so its vertices may have moved; "
                     "move it nearer, or export it as OBJ");
    if (origin == DVec3{} || !rounding_moves_a_vertex(scene, 1e-4 * max_component(extent(bounds)))) return {};
    scene.origin = origin;
    for (std::size_t axis = 0; axis < 3; ++axis) scene.root_transform.m[12 + axis] = 0 - origin[axis];
    context.chose("too far out for 32-bit floats, so the origin was moved to (%s, %s, %s)", decimal(origin.x).c_str(),
                  decimal(origin.y).c_str(), decimal(origin.z).c_str());
    return {};
}

} // namespace drft::import_detail
