#pragma once

#include <drft/collide/surface.hpp>

#include <cstddef>
#include <cstdint>

// The bytes of a mesh of instances, as docs/format/xCOL.md gives them: the header, an entry for each prototype, the
// instances and their seams. Then come whole plain meshes: the tree, and the prototypes that are not shared.

namespace drft::collide_detail {

inline constexpr std::uint32_t instanced_mesh_version = 3;

struct InstancedHeader {
    std::uint32_t version;
    std::uint32_t checksum; ///< Of all from the next word to the last seam.
    std::uint32_t triangle_count;
    std::uint32_t prototype_count, instance_count, seam_count;
    std::uint32_t tree_words;
    std::uint32_t reserved;
};
static_assert(sizeof(InstancedHeader) == 32);

struct PrototypeEntry {
    std::uint32_t shared_number;
    std::uint32_t words; ///< Of its copy, if it is not shared.
};

struct InstanceRecord {
    DMat4 matrix() const {
        double at[3];
        __builtin_memcpy(at, translation, sizeof at);
        const auto& [x, y, z] = columns;
        return {{x.x, x.y, x.z, 0, y.x, y.y, y.z, 0, z.x, z.y, z.z, 0, at[0], at[1], at[2], 1}};
    }

    Vec3 columns[3];
    std::uint32_t prototype;
    /// Three doubles, which need not be aligned. In floats, two tiles far from the origin would not meet.
    std::uint32_t translation[6];
    std::uint32_t first_triangle;
    std::uint32_t seams_end; ///< Its seams start where those of the instance before end.
    std::uint32_t id, copy;
};
static_assert(sizeof(InstanceRecord) == 80);

/// The edge flags of a triangle, as placed, where a neighbour makes them differ from its prototype's.
struct Seam {
    static Seam of(std::uint32_t triangle, unsigned front, unsigned back) {
        return {triangle << 6 | back << 3 | front};
    }

    std::uint32_t triangle() const { return bits >> 6; }
    std::uint8_t convex_edges() const { return bits & 7; }
    std::uint8_t back_convex_edges() const { return bits >> 3 & 7; }

    std::uint32_t bits;
};

/// Each nested mesh starts on a multiple of 64 bytes.
constexpr std::uint64_t next_nested_offset(std::uint64_t end) {
    return (end + 63) & ~std::uint64_t{63};
}

/// In bytes, where the lists after the header end.
constexpr std::uint64_t lists_end(const InstancedHeader& header) {
    return sizeof header + std::uint64_t{header.prototype_count} * sizeof(PrototypeEntry) +
           std::uint64_t{header.instance_count} * sizeof(InstanceRecord) +
           std::uint64_t{header.seam_count} * sizeof(Seam);
}

} // namespace drft::collide_detail
