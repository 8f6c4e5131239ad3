#pragma once

#include "load/internal/transfers.hpp"
#include "load/work.hpp"

// From decoded meshes and pictures to a back end's objects, and from those to parts.

namespace drft::load_detail {

/// Triangles that the back end holds.
struct Geometry {
    BufferHandle vertices = {}, indices = {};
    std::uint32_t vertex_count = 0;
    AttributeBits attributes = 0;
    std::int32_t base_vertex = 0;
    PartPiece piece = {};
    bool borrowed = false; ///< The buffers are another's.
};

// These make the objects and queue their contents. After a failure, what was made is still the caller's to destroy.
Status send_buffer(DrawBackend& backend, BufferHandle& buffer, BufferUse use, Bytes bytes, Transfers& transfers);
/// The indices are sent counting from `first_vertex`.
Status send_geometry(DrawBackend& backend, Geometry& geometry, const Mesh& mesh, const Aabb& bounds,
                     std::uint32_t first_vertex, Transfers& transfers);
/// The levels from `first` on.
Status send_picture(DrawBackend& backend, TextureHandle& texture, const ImageWork& picture, Space space,
                    std::uint32_t first, const LoaderOptions& options, Transfers& transfers);

// Each leaves none in its place.
void destroy(DrawBackend& backend, BufferHandle& buffer);
void destroy(DrawBackend& backend, TextureHandle& texture);
void destroy(DrawBackend& backend, Geometry& geometry);

Part part_from(const Geometry& geometry, const Material& material,
               FunctionRef<TextureHandle(std::uint32_t picture, Space space)> texture_of);
void add_copies(Part& part, const Copies& copies, BufferHandle instances);

} // namespace drft::load_detail
