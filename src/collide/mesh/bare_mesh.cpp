#include "collide/mesh/bare_mesh.hpp"

#include "base/internal/bare_collision.hpp"
#include "base/internal/try.hpp"

namespace drft::collide_detail {
namespace {

Error no_room_for_bare() {
    return out_of_memory("building a collision mesh");
}

/// Takes that many values from the front of `bytes`, if they are there.
template <class T>
bool take_array(Bytes& bytes, std::uint64_t count, std::span<const T>& out) {
    if (count > bytes.size() / sizeof(T)) return false;
    out = {reinterpret_cast<const T*>(bytes.data()), static_cast<std::size_t>(count)};
    bytes = bytes.subspan(out.size_bytes());
    return true;
}

Result<TriangleMesh> build_bare_mesh(const BareMesh& entry, Bytes& bytes, Allocator* allocator) {
    std::span<const Vec3> points;
    std::span<const std::uint32_t> indices;
    std::span<const BareTraits> traits;
    if (!take_array(bytes, entry.point_count, points) ||
        !take_array(bytes, 3 * std::uint64_t{entry.triangle_count}, indices) ||
        !take_array(bytes, entry.triangle_count, traits))
        return Error(ErrorCode::invalid_argument, "it is cut short");
    Array<std::uint16_t> materials(allocator);
    Array<std::uint8_t> two_sided(allocator), flat_edges(allocator);
    if (!materials.reserve(traits.size()) || !two_sided.reserve(traits.size()) || !flat_edges.reserve(traits.size()))
        return no_room_for_bare();
    for (const BareTraits& triangle : traits) {
        materials.push_back_reserved(triangle.material);
        two_sided.push_back_reserved(triangle.two_sided);
        flat_edges.push_back_reserved(triangle.flat_edges);
    }
    return TriangleMesh::build(
        points, indices,
        {.materials = materials, .two_sided = two_sided, .allocator = allocator, .flat_edges = flat_edges});
}

Result<TriangleMesh> build_all_bare(Bytes bytes, Allocator* allocator, TriangleMesh::SharedPrototypes shared) {
    std::span<const BareHeader> header;
    std::span<const BareMesh> entries;
    std::span<const BareInstance> stored;
    if (!take_array(bytes, 1, header) || !take_array(bytes, header[0].mesh_count, entries) ||
        !take_array(bytes, header[0].instance_count, stored) || (stored.empty() && entries.size() != 1))
        return Error(ErrorCode::invalid_argument, "its counts are not valid");
    if (stored.empty()) return build_bare_mesh(entries[0], bytes, allocator);

    Array<TriangleMesh> built(allocator);
    Array<const TriangleMesh*> prototypes(allocator);
    Array<std::uint32_t> numbers(allocator);
    Array<MeshInstance> instances(allocator);
    if (!built.reserve(entries.size()) || !prototypes.reserve(entries.size()) || !numbers.reserve(entries.size()) ||
        !instances.reserve(stored.size()))
        return no_room_for_bare();
    for (const BareMesh& entry : entries) {
        numbers.push_back_reserved(entry.shared_number);
        if (entry.shared_number != BareMesh::not_shared) {
            const TriangleMesh* const prototype = shared ? shared(entry.shared_number) : nullptr;
            if (prototype == nullptr || prototype->triangle_count() > entry.triangle_count)
                return Error(ErrorCode::invalid_argument, "its shared prototype %u is missing, or too large",
                             entry.shared_number);
            prototypes.push_back_reserved(prototype);
            continue;
        }
        DRFT_TRY_ASSIGN(TriangleMesh mesh, build_bare_mesh(entry, bytes, allocator));
        built.push_back_reserved(std::move(mesh));
        prototypes.push_back_reserved(&built.back());
    }
    for (const BareInstance& instance : stored)
        instances.push_back_reserved({instance.mesh, instance.matrix.get(), instance.id, instance.copy});
    static_assert(sizeof(InstanceSeam) == sizeof(BareSeam));
    std::span<const InstanceSeam> seams;
    if (!take_array(bytes, header[0].seam_count, seams)) return Error(ErrorCode::invalid_argument, "it is cut short");
    return TriangleMesh::place(
        prototypes, instances,
        {.shared_numbers = numbers, .classify_seams = false, .allocator = allocator, .seams = seams});
}

} // namespace

Result<TriangleMesh> build_from_bare(Bytes bytes, Allocator* allocator, TriangleMesh::SharedPrototypes shared) {
    Result<TriangleMesh> mesh = build_all_bare(bytes, allocator, shared);
    // What the builders take for a caller's mistake came from the bytes.
    if (mesh || mesh.error().code() != ErrorCode::invalid_argument) return mesh;
    return Error(ErrorCode::malformed, "the collision mesh is damaged (%s); bake it again", mesh.error().message());
}

} // namespace drft::collide_detail
