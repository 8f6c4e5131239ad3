#include "bake/baked.hpp"

#include "scenes/terrain.hpp"

#include <cmath>

namespace drft::test {
namespace {

std::vector<DMat4> resting_joints(const Baked& baked) {
    std::vector<DMat4> matrices;
    if (baked.asset.skins.empty()) return matrices;
    const Skin& skin = baked.asset.skins[0];
    const format_detail::RigRecord rig = baked.records<format_detail::RigRecord>().at(0);
    for (std::size_t i = 0; i < skin.joints.size(); ++i) {
        const DMat4 above =
            skin.joints[i].parent < 0 ? DMat4() : matrices[static_cast<std::size_t>(skin.joints[i].parent)];
        matrices.push_back(above *
                           to_double(compose(rig.joints[i].translation, rig.joints[i].rotation, rig.joints[i].scale)));
    }
    for (std::size_t i = 0; i < matrices.size(); ++i) matrices[i] = matrices[i] * to_double(skin.inverse_bind[i]);
    return matrices;
}

DVec3 posed(const Mesh& mesh, std::uint32_t vertex, const std::vector<DMat4>& joints) {
    const DVec3 position = to_double(mesh.positions[vertex]);
    if (mesh.joints.empty()) return position;
    DVec3 sum;
    for (std::size_t i = 0; i < (mesh.joints2.empty() ? 4U : 8U); ++i) {
        const float joint = mesh.floats(i < 4 ? Attribute::joints : Attribute::joints2)[4 * vertex + i % 4];
        sum += transform_point(joints.at(static_cast<std::size_t>(joint)), position) *
               mesh.floats(i < 4 ? Attribute::weights : Attribute::weights2)[4 * vertex + i % 4];
    }
    return sum;
}

} // namespace

Baked::Baked(Scene scene, const BakeOptions& options)
    : report(must(bake(std::move(scene), sink, options))), file(must(AssetFile::open(sink.bytes()))),
      asset(file.asset()) {
    must(find_faults(file, [](const char* fault) { ADD_FAILURE() << fault; }));
}

testing::AssertionResult Baked::has_note(SceneNoteKind kind, std::string_view words) const {
    for (const SceneNote& note : report.notes)
        if (note.kind == kind && contains(note.text, words)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "no such note in " << to_json(report);
}

std::vector<float> Baked::first_node_track_values() const {
    return to_vector(to_vector(records<format_detail::ClipRecord>().at(0).tracks).at(0).values);
}

bool has_faces(const Mesh& mesh) {
    for (std::size_t i = 0; i < mesh.indices.size(); i += 3)
        if (mesh.indices[i + 1] != mesh.indices[i + 2]) return true;
    return false;
}

std::vector<DVec3> Baked::corners() const {
    const Mat4 identity;
    std::vector<std::span<const Mat4>> placements(asset.meshes.size(), {&identity, 1});
    for (const InstanceGroup& group : asset.instances) placements[group.mesh] = group.matrices;
    const std::vector<DMat4> joints = resting_joints(*this);
    std::vector<DVec3> points;
    for (std::size_t i = 0; i < placements.size(); ++i)
        for (const Mat4& placement : placements[i]) {
            if (!has_faces(mesh(i))) break;
            const DMat4 matrix = to_double(placement);
            for (const std::uint32_t index : mesh(i).indices)
                points.push_back(transform_point(matrix, posed(mesh(i), index, joints)));
        }
    return points;
}

ScenePrimitive sheet(std::uint32_t cells, const std::function<float(float, float)>& height) {
    ScenePrimitive primitive = {.indices = scenes::grid_indices(cells), .uv_sets = {{}}};
    for (std::uint32_t j = 0; j <= cells; ++j)
        for (std::uint32_t i = 0; i <= cells; ++i) {
            const Vec2 uv = {static_cast<float>(i) / static_cast<float>(cells),
                             static_cast<float>(j) / static_cast<float>(cells)};
            primitive.positions.push_back({uv.x, 1 - uv.y, height ? height(uv.x, 1 - uv.y) : 0});
            primitive.normals.push_back({0, 0, 1});
            primitive.uv_sets[0].push_back(uv);
        }
    return primitive;
}

float hills(float x, float y) {
    return 0.05F * std::sin(7 * x) * std::cos(5 * y);
}

ScenePrimitive cube() {
    scenes::Triangles box;
    scenes::add_box(box, {{0, 0, 0}, {1, 1, 1}});
    return {.indices = box.indices, .positions = box.positions};
}

Scene scene_of(std::vector<ScenePrimitive> primitives) {
    Scene scene = {.name = "test"};
    for (ScenePrimitive& primitive : primitives) {
        scene.nodes.push_back({.mesh = static_cast<std::int32_t>(scene.meshes.size())});
        scene.meshes.push_back({.primitives = {std::move(primitive)}});
    }
    return scene;
}

DAabb bounds_of(std::span<const DVec3> points) {
    DAabb box;
    for (const DVec3 point : points) box = merge(box, point);
    return box;
}

} // namespace drft::test
