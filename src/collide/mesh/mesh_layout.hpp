#pragma once

#include <drft/collide/surface.hpp>

#include <cstddef>
#include <cstdint>

// The bytes of a TriangleMesh, as docs/format/xCOL.md gives them: the header, the tree, the packets and their
// padding, each triangle's place, the materials, and the sides. Everything is aligned to 4 bytes and needs no more.

namespace drft::collide_detail {

/// Only a mesh with a two-sided triangle has the later version, which adds a byte for each triangle's sides.
inline constexpr std::uint32_t one_sided_mesh_version = 1, two_sided_mesh_version = 2;
/// In such a byte, above the back's three edge flags.
inline constexpr std::uint8_t two_sided_bit = 8;
inline constexpr std::uint32_t tree_layout = 1;

struct MeshHeader {
    static constexpr std::uint32_t has_materials = 1;

    std::uint32_t version;
    std::uint32_t checksum; ///< Of every other word.
    std::uint32_t flags;
    std::uint32_t triangle_count;
    std::uint32_t packet_words;
    std::uint32_t tree_layout;
    std::uint32_t tree_words;
    Aabb bounds;
    std::uint32_t reserved[3];
};
static_assert(sizeof(MeshHeader) == 64);

/// Nodes are in breadth-first order, and packets in the order in which the nodes name them.
struct TreeNode {
    static constexpr unsigned width = 8;
    static constexpr unsigned max_depth = 80;
    /// A child is a byte offset into the tree, or this bit and a byte offset into the packets.
    static constexpr std::uint32_t packet_bit = 1;

    /// A power of two.
    float step(unsigned axis) const { return __builtin_bit_cast(float, std::uint32_t{step_exponents[axis]} << 23); }
    Aabb box_of(unsigned slot) const {
        const auto plane = [&](unsigned row) {
            return origin[row / 2] + static_cast<float>(planes[row][slot]) * step(row / 2);
        };
        return {{plane(0), plane(2), plane(4)}, {plane(1), plane(3), plane(5)}};
    }

    float origin[3];
    std::uint8_t step_exponents[3];
    std::uint8_t used_slots; ///< One bit each.
    /// The children's boxes, rounded outward, in steps from the origin: minima in row 2 * axis, maxima in the next.
    /// At a byte a plane, a node spans two cache lines and the upper levels of a large tree stay cached.
    std::uint8_t planes[6][width];
    std::uint32_t children[width];
};
static_assert(sizeof(TreeNode) == 96);

/// Up to eight triangles and the distinct vertices that they use. The x, y and z of the vertices follow as three
/// runs, and then each triangle's source number.
struct Packet {
    static constexpr unsigned max_triangles = 8, max_vertices = 24;
    /// Zeros after the last packet, so that whole registers can be loaded from any of them.
    static constexpr std::size_t padding_words = 32;
    /// What a triangle's place can address. TriangleMesh::max_triangles packets of one triangle stay below it.
    static constexpr std::size_t max_total_words = std::size_t{1} << 29;

    static constexpr std::size_t words_for(unsigned triangles, unsigned vertices) {
        return sizeof(Packet) / 4 + 3 * vertices + triangles;
    }

    unsigned vertex_count() const { return counts & 31U; }
    unsigned triangle_count() const { return (counts >> 5U) + 1U; }
    unsigned used_slots() const { return (1U << triangle_count()) - 1; }
    std::size_t words() const { return words_for(triangle_count(), vertex_count()); }

    const float* coordinates(std::size_t axis) const {
        return reinterpret_cast<const float*>(this + 1) + axis * vertex_count();
    }
    const std::uint32_t* source_numbers() const { return reinterpret_cast<const std::uint32_t*>(coordinates(3)); }
    unsigned vertex_of(unsigned slot, unsigned corner) const { return (corners[slot] >> (5 * corner)) & 31U; }

    /// As if it were one-sided.
    Triangle front(unsigned slot) const {
        Triangle out = {.index = source_numbers()[slot]};
        for (unsigned corner = 0; corner < 3; ++corner) {
            const unsigned vertex = vertex_of(slot, corner);
            out.corners[corner] = {coordinates(0)[vertex], coordinates(1)[vertex], coordinates(2)[vertex]};
        }
        const auto convex = [&](unsigned edge) { return ((convex_edges[edge] >> slot) & 1U) << edge; };
        out.convex_edges = static_cast<std::uint8_t>(convex(0) | convex(1) | convex(2));
        return out;
    }

    std::uint8_t counts;
    std::uint8_t convex_edges[3]; ///< Bit `slot` of byte `edge`.
    std::uint16_t corners[max_triangles];
};
static_assert(sizeof(Packet) == 20);

/// Reads one triangle of a packet, a coordinate at a time.
struct PacketCorners {
    DRFT_INLINE float operator()(unsigned corner, std::size_t axis) const {
        return packet.coordinates(axis)[packet.vertex_of(slot, corner)];
    }

    const Packet& packet;
    unsigned slot;
};

/// Where the parts of a mesh's bytes lie. Offsets are in 4-byte words.
class MeshView {
public:
    explicit MeshView(const void* bytes) : words_(static_cast<const std::uint32_t*>(bytes)) {}

    const std::uint32_t* words() const { return words_; }
    const MeshHeader& header() const { return *reinterpret_cast<const MeshHeader*>(words_); }

    static constexpr std::size_t tree_offset = sizeof(MeshHeader) / 4;
    std::size_t packets_offset() const { return tree_offset + header().tree_words; }
    std::size_t places_offset() const { return packets_offset() + header().packet_words + Packet::padding_words; }
    std::size_t materials_offset() const { return places_offset() + header().triangle_count; }
    std::size_t sides_offset() const {
        const bool stored = (header().flags & MeshHeader::has_materials) != 0;
        return materials_offset() + (stored ? (std::size_t{header().triangle_count} + 1) / 2 : 0);
    }
    bool has_sides() const { return header().version == two_sided_mesh_version; }
    std::size_t total_words() const {
        return sides_offset() + (has_sides() ? (std::size_t{header().triangle_count} + 3) / 4 : 0);
    }

    const TreeNode& node(std::uint32_t child) const {
        return *reinterpret_cast<const TreeNode*>(reinterpret_cast<const char*>(words_ + tree_offset) + child);
    }
    const Packet& packet_at(std::size_t word) const {
        return *reinterpret_cast<const Packet*>(words_ + packets_offset() + word);
    }
    /// A triangle's place is its packet's offset times 8, plus its slot.
    const std::uint32_t* places() const { return words_ + places_offset(); }
    Triangle triangle(std::uint32_t index) const {
        return triangle(packet_at(places()[index] / 8), places()[index] % 8);
    }
    DRFT_INLINE Triangle triangle(const Packet& packet, unsigned slot) const {
        Triangle out = packet.front(slot);
        if (!has_sides()) return out;
        const std::uint8_t sides = reinterpret_cast<const std::uint8_t*>(words_ + sides_offset())[out.index];
        out.two_sided = (sides & two_sided_bit) != 0;
        if (out.two_sided) out.back_convex_edges = sides & 7;
        return out;
    }

private:
    const std::uint32_t* words_;
};

} // namespace drft::collide_detail
