#pragma once

#include <drft/base/math.hpp>

#include <cstdint>
#include <cstring>

// Version 4 of xCOL: triangles and instances without a tree, which is what a compressed file's collision decodes to.
// format writes it and collide reads it, and neither may use the other. The header is followed by the meshes' entries,
// the instances, each mesh's points, indices and `BareTraits`, and then the seams.

namespace drft {

struct BareHeader {
    static constexpr std::uint32_t bare_version = 4;

    std::uint32_t version = bare_version;
    std::uint32_t mesh_count = 0;
    std::uint32_t instance_count = 0; ///< Without any, there is one mesh.
    std::uint32_t seam_count = 0;
};

struct BareMesh {
    static constexpr std::uint32_t not_shared = UINT32_MAX;

    std::uint32_t shared_number = not_shared;
    std::uint32_t point_count = 0;
    std::uint32_t triangle_count = 0; ///< A shared mesh has no arrays here, and at most so many triangles.

    std::uint64_t array_bytes() const { return 12 * std::uint64_t{point_count} + 16 * std::uint64_t{triangle_count}; }
};

/// The top three rows of a matrix of doubles, column by column, at any multiple of 4.
struct BareMatrix {
    static BareMatrix of(const DMat4& matrix) {
        BareMatrix bare;
        for (std::size_t column = 0; column < 4; ++column)
            std::memcpy(&bare.words[6 * column], &matrix.m[4 * column], 24);
        return bare;
    }
    DMat4 get() const {
        DMat4 matrix;
        for (std::size_t column = 0; column < 4; ++column) std::memcpy(&matrix.m[4 * column], &words[6 * column], 24);
        return matrix;
    }

    std::uint32_t words[24];
};

struct BareInstance {
    BareMatrix matrix;
    std::uint32_t mesh, id, copy;
};

/// As `InstanceSeam`.
struct BareSeam {
    std::uint32_t instance, triangle, flat_edges;
};

/// Of one triangle.
struct BareTraits {
    std::uint16_t material;
    std::uint8_t two_sided;
    std::uint8_t flat_edges; ///< As in `TriangleMeshOptions`.
};

} // namespace drft
