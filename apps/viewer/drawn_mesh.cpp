#include "drawn_mesh.hpp"

#include "base/internal/try.hpp"

namespace drft::viewer {

Result<std::unique_ptr<DrawnMesh>> DrawnMesh::upload(Renderer& renderer, const Result<OwnedMesh>& built,
                                                     const Material& material) {
    if (!built) return built.error();
    const Mesh& mesh = built->mesh;
    const MeshSize size = mesh.size();
    std::unique_ptr<DrawnMesh> self(new DrawnMesh(renderer));
    Part& part = self->part_ = {.vertex_count = size.vertex_count,
                                .attributes = size.attributes,
                                .index_count = size.index_count,
                                .material = &material};
    DRFT_TRY_ASSIGN(part.indices, renderer.create_buffer(BufferUse::indices, mesh.indices.size_bytes()));
    DRFT_TRY(renderer.write_buffer(part.indices, 0, std::as_bytes(mesh.indices)));
    DRFT_TRY_ASSIGN(part.vertices,
                    renderer.create_buffer(BufferUse::vertices, size.decoded_bytes() - mesh.indices.size_bytes()));
    for (auto i = static_cast<std::size_t>(Attribute::colors); i < attribute_count; ++i)
        if (const auto attribute = static_cast<Attribute>(i); has_attribute(size.attributes, attribute))
            DRFT_TRY(self->write(attribute, std::as_bytes(mesh.floats(attribute))));
    DRFT_TRY(self->move_vertices(mesh.positions, mesh.normals));
    return self;
}

DrawnMesh::~DrawnMesh() {
    for (const BufferHandle buffer : {part_.vertices, part_.indices})
        if (buffer) renderer_.destroy_buffer(buffer);
}

Status DrawnMesh::write(Attribute attribute, Bytes bytes) {
    return renderer_.write_buffer(part_.vertices, attribute_offset(part_.vertex_count, part_.attributes, attribute),
                                  bytes);
}

Status DrawnMesh::move_vertices(std::span<const Vec3> positions, std::span<const Vec3> normals) {
    part_.bounds = {};
    for (const Vec3 position : positions) part_.bounds = merge(part_.bounds, position);
    DRFT_TRY(write(Attribute::positions, std::as_bytes(positions)));
    return write(Attribute::normals, std::as_bytes(normals));
}

void DrawnMesh::draw(const Pose& pose, std::span<const Mat4> palette, float reach) const {
    Part part = part_;
    part.transform = compose(to_float(pose.position), pose.rotation, Vec3{1, 1, 1});
    part.bounds = grown(part.bounds, reach);
    part.joints = palette;
    renderer_.draw(part);
}

} // namespace drft::viewer
