// Opens the bytes of a mesh of instances. Nested meshes lie one after another and may not nest further, so the work
// grows only with the bytes. As with any tree, the boxes are not checked: wrong ones lose hits, and are safe to walk.

#include "base/internal/try.hpp"
#include "base/internal/xxh64.hpp"
#include "collide/mesh/instanced_mesh.hpp"

namespace drft::collide_detail {
namespace {

Error damaged_instances(const char* fault) {
    return {ErrorCode::malformed, "the collision mesh is damaged (%s); bake it again", fault};
}

/// Takes the next `count` items from `offset` on, which are known to be there.
template <class T>
std::span<const T> take_list(Bytes bytes, std::uint64_t& offset, std::size_t count) {
    return {reinterpret_cast<const T*>(bytes.data() + std::exchange(offset, offset + count * sizeof(T))), count};
}

Result<TriangleMesh> take_nested(Bytes bytes, std::uint64_t& offset, std::uint32_t words, Allocator* allocator) {
    offset = next_nested_offset(offset);
    if (offset > bytes.size() || words == 0 || words > (bytes.size() - offset) / 4)
        return damaged_instances("it is cut short");
    const std::span<const std::uint32_t> nested = take_list<std::uint32_t>(bytes, offset, words);
    if (nested[0] == instanced_mesh_version) return damaged_instances("a prototype has instances");
    return TriangleMesh::open(std::as_bytes(nested), allocator);
}

Result<TriangleMesh> find_shared(TriangleMesh::SharedPrototypes shared, std::uint32_t number) {
    const TriangleMesh* const prototype = shared ? shared(number) : nullptr;
    if (prototype == nullptr)
        return Error(ErrorCode::malformed, "the collision mesh places the shared prototype %u, which it was not given",
                     number);
    if (prototype->instance_count() != 0) return damaged_instances("a prototype has instances");
    return InstancedMesh::borrow(*prototype);
}

const char* find_instance_fault(const InstancedMesh& mesh) {
    if (mesh.tree->triangle_count() != mesh.instances.size()) return "its tree has other instances than it";
    std::uint64_t triangles = 0;
    std::size_t seam = 0;
    for (const InstanceRecord& record : mesh.instances) {
        if (record.prototype >= mesh.prototypes.size()) return "an instance names a prototype that does not exist";
        const TriangleMesh& prototype = mesh.prototypes[record.prototype];
        const DMat4 matrix = record.matrix();
        if (!TriangleMesh::can_place(matrix) ||
            max_component(placed_reach(matrix, prototype.bounds())) > TriangleMesh::max_coordinate)
            return "an instance's matrix is not valid";
        if (record.first_triangle != triangles) return "an instance's triangles are not the next";
        triangles += prototype.triangle_count();
        if (record.seams_end < seam || record.seams_end > mesh.seams.size()) return "its seams are out of order";
        for (std::uint32_t least = 0; seam < record.seams_end; least = mesh.seams[seam++].triangle() + 1)
            if (mesh.seams[seam].triangle() < least || mesh.seams[seam].triangle() >= prototype.triangle_count())
                return "its seams are out of order";
    }
    const bool agree = triangles == mesh.triangle_count && triangles <= TriangleMesh::max_placed_triangles &&
                       seam == mesh.seams.size();
    return agree ? nullptr : "its counts are not valid";
}

} // namespace

std::uint32_t InstancedMesh::checksum(Bytes bytes) {
    const auto end = static_cast<std::size_t>(lists_end(*reinterpret_cast<const InstancedHeader*>(bytes.data())));
    return static_cast<std::uint32_t>(Xxh64::of(bytes.first(end).subspan(offsetof(InstancedHeader, triangle_count))));
}

TriangleMesh InstancedMesh::borrow(const TriangleMesh& plain) {
    TriangleMesh mesh;
    mesh.bytes_ = plain.bytes_;
    return mesh;
}

Result<TriangleMesh> InstancedMesh::open(Bytes bytes, Allocator* allocator, TriangleMesh::SharedPrototypes shared) {
    std::uint64_t offset = 0;
    const InstancedHeader& header = take_list<InstancedHeader>(bytes, offset, 1)[0];
    if (lists_end(header) > bytes.size()) return damaged_instances("it is cut short");
    if (checksum(bytes) != header.checksum) return damaged_instances("its checksum is wrong");

    TriangleMesh opened;
    opened.instanced_ = Owned<InstancedMesh>::make(allocator, allocator);
    if (!opened.instanced_ || !opened.instanced_->prototypes.reserve(header.prototype_count))
        return out_of_memory("a mesh of instances");
    InstancedMesh& mesh = *opened.instanced_;
    const std::span<const PrototypeEntry> entries = take_list<PrototypeEntry>(bytes, offset, header.prototype_count);
    mesh.instances = take_list<InstanceRecord>(bytes, offset, header.instance_count);
    mesh.seams = take_list<Seam>(bytes, offset, header.seam_count);
    mesh.triangle_count = header.triangle_count;
    DRFT_TRY_ASSIGN(mesh.tree, take_nested(bytes, offset, header.tree_words, allocator));
    for (const auto [number, words] : entries) {
        DRFT_TRY_ASSIGN(TriangleMesh prototype, number == InstanceOptions::not_shared
                                                    ? take_nested(bytes, offset, words, allocator)
                                                    : find_shared(shared, number));
        mesh.prototypes.push_back_reserved(std::move(prototype));
    }
    if (const char* fault = find_instance_fault(mesh)) return damaged_instances(fault);
    opened.bytes_ = bytes.first(static_cast<std::size_t>(offset));
    return opened;
}

} // namespace drft::collide_detail
