#include "collide/mesh/mesh_verify.hpp"

#include <drft/collide/triangle_mesh.hpp>

#include "base/internal/lanes.hpp"

#include <algorithm>
#include <bit>

// One pass in address order. Children must be numbered exactly as a breadth-first walk numbers them, which rules out
// cycles and shared subtrees without any memory, and the checksum follows close behind while the bytes are cached.

namespace drft::collide_detail {
DRFT_LANES_BEGIN
namespace {

/// Word i goes to accumulator i mod 32. Each step is a bijection, so no change to a single word goes unseen.
class Checksum {
public:
    explicit Checksum(MeshView mesh) : words_(mesh.words()), total_(mesh.total_words()) {
        std::uint32_t first[block];
        std::memcpy(first, words_, sizeof first);
        first[offsetof(MeshHeader, checksum) / 4] = 0;
        add(first);
    }

    void advance_to(std::size_t word) {
        for (; done_ + block <= word; done_ += block) add(words_ + done_);
    }

    std::uint32_t finish() {
        advance_to(total_);
        std::uint32_t last[block] = {};
        std::memcpy(last, words_ + done_, 4 * (total_ - done_));
        add(last);
        std::uint32_t sum = 0;
        for (const U32x8& eight : sums_)
            for (std::size_t lane = 0; lane < 8; ++lane) sum = (sum ^ eight[lane]) * 0x01000193U;
        return sum;
    }

private:
    static constexpr std::size_t block = 32;

    DRFT_INLINE void add(const std::uint32_t* words) {
        DRFT_UNROLL
        for (std::size_t i = 0; i < 4; ++i) {
            U32x8 sum = sums_[i] + U32x8::load(words + 8 * i);
            sum ^= sum >> 15;
            sums_[i] = sum + (sum << 7);
        }
    }

    U32x8 sums_[4] = {};
    const std::uint32_t* words_;
    std::size_t total_, done_ = block;
};

bool holds(const Aabb& outer, const Aabb& inner) {
    return merge(outer, inner) == outer && !is_empty(inner);
}

DRFT_INLINE unsigned vertices_inside(const Aabb& box, const Packet& packet, unsigned first) {
    I32x8 inside = I32x8::splat(-1);
    DRFT_UNROLL
    for (unsigned axis = 0; axis < 3; ++axis) {
        const F32x8 values = F32x8::load(packet.coordinates(axis) + first);
        inside &= (values >= box.min[axis]) & (values <= box.max[axis]);
    }
    return bits(inside) << first;
}

struct Verifier {
    DRFT_INLINE const char* check_next_packet() {
        const Aabb& box = header.bounds;
        const Packet& packet = mesh.packet_at(packet_word);
        const unsigned vertices = packet.vertex_count(), slots = packet.triangle_count();
        if (vertices > Packet::max_vertices || packet.words() > header.packet_words - packet_word)
            return "a packet of triangles runs past its section";
        __builtin_prefetch(reinterpret_cast<const char*>(&packet) + 1024);

        const I32x8 corners = load_widened<std::uint16_t, 8>(packet.corners);
        const auto count = static_cast<std::int32_t>(vertices);
        if (!all(((corners & 31) < count) & (((corners >> 5) & 31) < count) & ((corners >> 10) < count)))
            return "a triangle names a vertex that does not exist";
        unsigned inside = vertices_inside(box, packet, 0) | vertices_inside(box, packet, 8);
        if (vertices > 16) inside |= vertices_inside(box, packet, 16);
        if ((~inside & ((1U << vertices) - 1)) != 0) return "a vertex lies outside the bounds";

        // Always eight, the last repeated: a loop of varying length costs more in mispredictions.
        const std::uint32_t* numbers = packet.source_numbers();
        std::size_t wrong = 0;
        DRFT_UNROLL
        for (unsigned i = 0; i < Packet::max_triangles; ++i) {
            const unsigned slot = std::min(i, slots - 1);
            const std::uint32_t number = std::min(numbers[slot], header.triangle_count - 1);
            wrong |= (number ^ numbers[slot]) | (places[number] ^ (8 * packet_word + slot));
        }
        if (wrong != 0) return "a triangle is not where its number says";
        triangles += slots;
        packet_word += packet.words();
        return nullptr;
    }

    const char* check_tree() {
        if (header.tree_words == 0 || header.tree_words >= 1U << 30 || header.tree_words % (sizeof(TreeNode) / 4) != 0)
            return "its tree is not a whole number of nodes";
        const std::uint32_t end = 4 * header.tree_words;
        std::uint32_t named_end = sizeof(TreeNode), level_end = 0;
        unsigned depth = 0;
        for (std::uint32_t offset = 0; offset < named_end; offset += sizeof(TreeNode)) {
            if (offset == level_end) {
                level_end = named_end;
                if (++depth > TreeNode::max_depth) return "its tree is too deep";
            }
            const TreeNode& node = mesh.node(offset);
            for (unsigned slots = node.used_slots; slots != 0; slots &= slots - 1) {
                const std::uint32_t child = node.children[std::countr_zero(slots)];
                if (child == ((4 * packet_word) | TreeNode::packet_bit)) {
                    if (const char* fault = check_next_packet()) return fault;
                } else if (child == named_end && named_end != end) {
                    named_end += sizeof(TreeNode);
                } else {
                    return "its tree's links are out of order";
                }
            }
            checksum.advance_to(mesh.packets_offset() + packet_word);
        }
        return named_end == end ? nullptr : "its tree has nodes that nothing leads to";
    }

    const char* check() {
        constexpr float limit = TriangleMesh::max_coordinate;
        if (!holds({{-limit, -limit, -limit}, {limit, limit, limit}}, header.bounds)) return "its bounds are not valid";
        const char* fault = nullptr;
        if (header.tree_layout == tree_layout)
            fault = check_tree();
        else
            while (fault == nullptr && packet_word < header.packet_words) fault = check_next_packet();
        if (fault != nullptr) return fault;
        if (triangles != header.triangle_count || packet_word != header.packet_words) return "triangles are missing";
        return checksum.finish() == header.checksum ? nullptr : "its checksum is wrong";
    }

    MeshView mesh;
    MeshHeader header = mesh.header();
    const std::uint32_t* places = mesh.places();
    Checksum checksum = Checksum(mesh);
    std::size_t packet_word = 0, triangles = 0;
};

} // namespace

std::uint32_t mesh_checksum(MeshView mesh) {
    return Checksum(mesh).finish();
}

const char* find_mesh_fault(MeshView mesh) {
    return Verifier{mesh}.check();
}

DRFT_LANES_END
} // namespace drft::collide_detail
