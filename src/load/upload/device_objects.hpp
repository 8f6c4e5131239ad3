#pragma once

#include <drft/base/array.hpp>
#include <drft/load/backend.hpp>

// What a back end holds for a mesh, and what a draw needs to know of it.

#include "anim/internal/deformed_bounds.hpp"

namespace drft::load_detail {

inline constexpr std::uint32_t none = UINT32_MAX;

/// Indexed triangles, segments or points.
struct Geometry {
    BufferHandle vertices = {}, indices = {};
    std::uint32_t vertex_count = 0;
    AttributeBits attributes = 0;
    std::int32_t base_vertex = 0;
    PartPiece submesh = {};
    bool borrowed = false; ///< The buffers are another's.
    BufferHandle second_uvs = {};
};

/// A mesh at each of some matrices, or where it stands if there are none.
struct Instances {
    std::span<const Mat4> matrices = {};
    Aabb bounds = {};
    bool mirrored = false;
    BufferHandle buffer = {};

    /// Sets `bounds` and `mirrored` from the matrices.
    void measure(const Aabb& mesh_bounds);
};

struct DeviceMesh {
    Geometry geometry = {};
    /// For an assembly that is drawn as instances: the mesh whose geometry and material it has.
    std::uint32_t prototype = none;
    Instances instances = {};
    /// The instances' stored matrices, unless they lie in a chunk that is kept. Once a clip has moved them it has
    /// those, and then the moved ones.
    Array<Mat4> own_matrices = {};
    Array<Aabb> joint_bounds = {}; ///< Empty if it cannot be skinned.
    BufferHandle morph_normals = {};
    std::uint32_t normal_target_count = 0;
};

struct DeviceMorph {
    MorphTargets targets = {};                        ///< Those of MORP.
    std::uint32_t vertex_count = 0, target_count = 0; ///< In the buffer, which has those of xMOR too.
    anim_detail::MorphReach reach = {};
    BufferHandle buffer = {};
};

/// The coarse meshes of all the regions as one, so that any run of them is one draw.
struct DeviceFarView {
    Geometry geometry = {};
    Array<PartPiece> regions = {};
};

// Each leaves none in its place.
void destroy(DrawBackend& backend, BufferHandle& buffer);
void destroy(DrawBackend& backend, TextureHandle& texture);
void destroy(DrawBackend& backend, Geometry& geometry);
void destroy(DrawBackend& backend, DeviceMesh& mesh);

} // namespace drft::load_detail
