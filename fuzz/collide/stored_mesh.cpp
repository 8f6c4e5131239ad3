// The input picks a small mesh and lists edits to its stored bytes. The checksum is then repaired, so that the
// structural checks are what is tried, and whatever opens is queried.

#include <drft/collide/surface_queries.hpp>
#include <drft/collide/triangle_mesh.hpp>

#include "collide/mesh/instanced_mesh.hpp"
#include "collide/mesh/mesh_verify.hpp"
#include "scenes/random.hpp"
#include "scenes/terrain.hpp"

#include <cstdlib>

namespace {

using namespace drft;
using Words = std::vector<std::uint32_t>;

/// Terrain, whose packets share vertices, or the same triangles pulled apart, whose packets do not. With `copies`, it
/// is placed that often, side by side and mirrored by turns.
Words stored_mesh(std::uint32_t cells, bool apart, std::uint32_t copies = 0) {
    scenes::Random random(cells);
    scenes::Triangles mesh;
    for (const std::uint32_t vertex : scenes::grid_indices(cells)) {
        const std::uint32_t x = vertex % (cells + 1), z = vertex / (cells + 1);
        mesh.indices.push_back(static_cast<std::uint32_t>(mesh.positions.size()));
        mesh.positions.push_back(
            to_float(DVec3{x + 0.0, scenes::lattice(1, x, z), z + 0.0} + random.in_cube(apart ? 0.1 : 0)));
    }
    const std::vector<std::uint16_t> materials(apart ? mesh.indices.size() / 3 : 0, 7);
    TriangleMesh built = *TriangleMesh::build(mesh.positions, mesh.indices, {.materials = materials});
    std::vector<MeshInstance> instances(copies);
    for (std::uint32_t i = 0; i < copies; ++i)
        instances[i].matrix = compose<double>({(i + i % 2) * double(cells), 0, 0}, {}, {i % 2 == 0 ? 1.0 : -1.0, 1, 1});
    if (const TriangleMesh* const prototype = &built; copies != 0)
        built = *TriangleMesh::place({&prototype, 1}, instances);
    Words words(built.bytes().size() / 4);
    std::memcpy(words.data(), built.bytes().data(), built.bytes().size());
    return words;
}

void use(const TriangleMesh& mesh) {
    static const ConvexShape shapes[] = {*ConvexShape::capsule(0.3, 0.5), *ConvexShape::box({0.5F, 0.3F, 0.4F})};
    std::uint32_t visited = 0;
    Surface(mesh).visit_triangles(mesh.bounds(), [&](const Triangle& triangle) {
        if (++visited > mesh.triangle_count() || !is_finite(plane_of(mesh.triangle(triangle.index)).normal))
            std::abort();
        static_cast<void>(mesh.material(triangle.index));
        return true;
    });
    scenes::Random random(visited);
    for (const ConvexShape& shape : shapes) {
        const Pose pose = {DVec3{1, 1, 1} + random.in_cube(1)};
        const DVec3 delta = DVec3{2, -1, 2} + random.in_cube(2);
        for (const auto& hit : {cast_ray(mesh, {}, {pose.position, delta}), cast_shape(shape, pose, delta, mesh, {})})
            if (hit && !(hit->triangle < mesh.triangle_count() && hit->fraction >= 0 && hit->fraction <= 1))
                std::abort();
        Manifold manifolds[8];
        find_contacts(shape, pose, mesh, {}, 0.1F, manifolds);
        static_cast<void>(closest_points(shape, pose, mesh, {}));
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const Words originals[] = {stored_mesh(1, false), stored_mesh(3, true),     stored_mesh(7, false),
                                      stored_mesh(6, true),  stored_mesh(1, false, 3), stored_mesh(2, false, 11)};
    if (size == 0) return 0;
    const Words& original = originals[data[0] % std::size(originals)];
    Words words(original.data(), original.data() + original.size() - (data[0] >> 5));
    auto* const bytes = reinterpret_cast<std::uint8_t*>(words.data());
    for (std::size_t i = 1; i + 3 <= size; i += 3)
        bytes[(data[i] | std::size_t{data[i + 1]} << 8) % (4 * words.size())] = data[i + 2];

    const collide_detail::MeshView view(words.data());
    const Bytes all = std::as_bytes(std::span(words));
    if (words[0] == collide_detail::instanced_mesh_version) {
        if (lists_end(*reinterpret_cast<const collide_detail::InstancedHeader*>(bytes)) <= all.size())
            words[1] = collide_detail::InstancedMesh::checksum(all);
    } else if (view.total_words() <= words.size()) {
        words[offsetof(collide_detail::MeshHeader, checksum) / 4] = collide_detail::scalar::mesh_checksum(view);
    }
    if (const Result<TriangleMesh> mesh = TriangleMesh::open(all)) use(*mesh);
    return 0;
}
