#include "load/geometry.hpp"

#include "base/internal/try.hpp"
#include "format/internal/attributes.hpp"

namespace drft::load_detail {

Status send_buffer(DrawBackend& backend, BufferHandle& buffer, BufferUse use, Bytes bytes, Transfers& transfers) {
    DRFT_TRY_ASSIGN(buffer, backend.create_buffer(use, bytes.size()));
    transfers.add(Transfers::Write{buffer, 0, bytes});
    return {};
}

Status send_geometry(DrawBackend& backend, Geometry& geometry, const Mesh& mesh, const Aabb& bounds,
                     std::uint32_t first_vertex, Transfers& transfers) {
    const MeshSize size = {mesh.size().vertex_count, 0, mesh.attributes()};
    const std::span<const std::uint32_t> indices = mesh.indices.first(mesh.indices.size() / 3 * 3);
    geometry = {.vertex_count = size.vertex_count,
                .attributes = size.attributes,
                .base_vertex = -static_cast<std::int32_t>(first_vertex),
                .piece = {0, static_cast<std::uint32_t>(indices.size()), bounds}};
    DRFT_TRY_ASSIGN(geometry.vertices, backend.create_buffer(BufferUse::vertices, size.decoded_bytes()));
    DRFT_TRY_ASSIGN(geometry.indices, backend.create_buffer(BufferUse::indices, indices.size_bytes()));
    for (const Attribute attribute : format_detail::Attributes(size.attributes))
        transfers.add(Transfers::Write{geometry.vertices,
                                       attribute_offset(size.vertex_count, size.attributes, attribute),
                                       std::as_bytes(mesh.floats(attribute))});
    transfers.add(Transfers::WriteIndices{geometry.indices, indices, first_vertex});
    return {};
}

Status send_picture(DrawBackend& backend, TextureHandle& texture, const ImageWork& picture, Space space,
                    std::uint32_t first, const LoaderOptions& options, Transfers& transfers) {
    const MipChain& chain = picture.chains[space];
    DRFT_TRY_ASSIGN(texture, backend.create_texture({.width = side_at_level(chain.width, first),
                                                     .height = side_at_level(chain.height, first),
                                                     .level_count = chain.level_count - first,
                                                     .blocks = picture.blocks,
                                                     .srgb = space == colour_space,
                                                     .wrap = options.texture_wrap,
                                                     .anisotropy = options.anisotropy}));
    for (std::uint32_t level = first; level < chain.level_count; ++level)
        transfers.add(Transfers::WriteLevel{texture,
                                            {level - first, 0, side_at_level(chain.height, level), chain.levels[level]},
                                            picture.blocks ? 4U : 1U});
    return {};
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
    }
    geometry = {};
}

Part part_from(const Geometry& geometry, const Material& material,
               FunctionRef<TextureHandle(std::uint32_t picture, Space space)> texture_of) {
    const auto texture = [&](std::int32_t ordinal, Space space) {
        return ordinal < 0 ? TextureHandle{} : texture_of(static_cast<std::uint32_t>(ordinal), space);
    };
    return {.bounds = geometry.piece.bounds,
            .vertices = geometry.vertices,
            .vertex_count = geometry.vertex_count,
            .attributes = geometry.attributes,
            .indices = geometry.indices,
            .first_index = geometry.piece.first_index,
            .index_count = geometry.piece.index_count,
            .base_vertex = geometry.base_vertex,
            .pieces = {&geometry.piece, 1},
            .material = &material,
            .albedo = texture(material.albedo, colour_space),
            .normal_map = texture(material.normal_map, data_space),
            .orm_map = texture(material.orm_map, data_space),
            .emissive_map = texture(material.emissive_map, colour_space)};
}

void add_copies(Part& part, const Copies& copies, BufferHandle instances) {
    part.instances = instances;
    part.instance_matrices = copies.matrices;
    part.mirrored_instances = copies.mirrored;
    part.bounds = copies.bounds;
}

} // namespace drft::load_detail
