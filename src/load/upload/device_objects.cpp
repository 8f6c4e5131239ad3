#include "load/upload/device_objects.hpp"

namespace drft::load_detail {

void Instances::measure(const Aabb& mesh_bounds) {
    bounds = matrices.empty() ? mesh_bounds : Aabb{};
    mirrored = false;
    for (const Mat4& matrix : matrices) {
        const Aabb box = transform_bounds(matrix, mesh_bounds);
        if (is_finite(box.min) && is_finite(box.max)) bounds = merge(bounds, box);
        mirrored |= determinant(matrix) < 0;
    }
}

void destroy(DrawBackend& backend, BufferHandle& buffer) {
    if (buffer) backend.destroy_buffer(std::exchange(buffer, {}));
}

void destroy(DrawBackend& backend, TextureHandle& texture) {
    if (texture) backend.destroy_texture(std::exchange(texture, {}));
}

void destroy(DrawBackend& backend, Geometry& geometry) {
    if (!geometry.borrowed) {
        destroy(backend, geometry.vertices);
        destroy(backend, geometry.indices);
        destroy(backend, geometry.second_uvs);
    }
    geometry = {};
}

void destroy(DrawBackend& backend, DeviceMesh& mesh) {
    destroy(backend, mesh.geometry);
    destroy(backend, mesh.instances.buffer);
    destroy(backend, mesh.morph_normals);
    mesh = {};
}

} // namespace drft::load_detail
