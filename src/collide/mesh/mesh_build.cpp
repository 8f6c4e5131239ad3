#include "collide/mesh/mesh_build.hpp"

#include <drft/collide/triangle_mesh.hpp>

#include "base/internal/lanes.hpp"
#include "base/internal/try.hpp"
#include "collide/mesh/binary_tree.hpp"

#include <algorithm>
#include <bit>

namespace drft::collide_detail {
namespace {

using namespace lanes::DRFT_LANES;

Error no_room() {
    return out_of_memory("a triangle mesh");
}

Status make_items(const IndexedTriangles& triangles, Array<BuildItem>& items) {
    if (!items.resize_for_overwrite(triangles.count())) return no_room();
    for (std::size_t triangle = 0; triangle < triangles.count(); ++triangle) {
        Aabb box;
        for (std::size_t corner = 0; corner < 3; ++corner) {
            const std::uint32_t vertex = triangles.indices[3 * triangle + corner];
            if (vertex >= triangles.positions.size())
                return Error(ErrorCode::invalid_argument, "triangle %zu has the index %u, but there are %zu vertices",
                             triangle, vertex, triangles.positions.size());
            const Vec3 point = triangles.positions[vertex];
            constexpr float limit = TriangleMesh::max_coordinate;
            if (!(__builtin_fabsf(point.x) <= limit && __builtin_fabsf(point.y) <= limit &&
                  __builtin_fabsf(point.z) <= limit))
                return Error(ErrorCode::invalid_argument, "vertex %u %s", vertex,
                             is_finite(point) ? "lies beyond the limit of 1e12 m" : "is not finite");
            box = merge(box, point);
        }
        items[triangle] = {box.min, static_cast<std::uint32_t>(triangle) | BuildItem::tag, -box.max, 0};
    }
    return {};
}

/// Corners with the same bits become one vertex, whatever their indices.
bool append_packet(const IndexedTriangles& triangles, std::span<const BuildItem> items, Array<std::uint32_t>& out) {
    const auto triangle_count = static_cast<unsigned>(items.size());
    std::uint32_t corners[3][Packet::max_vertices] = {};
    for (unsigned i = 0; i < 3 * triangle_count; ++i) {
        const Vec3& point = triangles.corner(items[i / 3].triangle(), i % 3);
        for (unsigned axis = 0; axis < 3; ++axis) corners[axis][i] = std::bit_cast<std::uint32_t>(point[axis]);
    }
    U32x8 keys[3];
    std::uint32_t key_of[Packet::max_vertices];
    for (unsigned group = 0; group < 3; ++group) {
        const U32x8 x = U32x8::load(corners[0] + 8 * group), y = U32x8::load(corners[1] + 8 * group);
        const U32x8 z = U32x8::load(corners[2] + 8 * group);
        keys[group] = x + ((y << 11) | (y >> 21)) + ((z << 21) | (z >> 11));
        keys[group].store(key_of + 8 * group);
    }

    std::uint8_t vertex_of[Packet::max_vertices] = {}, corner_at[Packet::max_vertices] = {};
    unsigned vertex_count = 0;
    for (unsigned i = 0; i < 3 * triangle_count; ++i) {
        const U32x8 key = U32x8::splat(key_of[i]);
        auto first = static_cast<unsigned>(std::countr_zero(bits(equal(keys[0], key)) | bits(equal(keys[1], key)) << 8 |
                                                            bits(equal(keys[2], key)) << 16));
        // With equal keys, x and y, z is equal too. Unequal points with one key are merely left unshared.
        if (corners[0][first] != corners[0][i] || corners[1][first] != corners[1][i]) first = i;
        corner_at[vertex_count] = static_cast<std::uint8_t>(i);
        vertex_of[i] = static_cast<std::uint8_t>(vertex_count);
        vertex_of[i] = vertex_of[first];
        vertex_count += first == i ? 1 : 0;
    }

    const auto used = static_cast<std::uint8_t>((1U << triangle_count) - 1);
    Packet packet = {static_cast<std::uint8_t>(vertex_count | (triangle_count - 1) << 5), {used, used, used}, {}};
    for (unsigned slot = 0; slot < Packet::max_triangles; ++slot)
        packet.corners[slot] = static_cast<std::uint16_t>(vertex_of[3 * slot] | vertex_of[3 * slot + 1] << 5 |
                                                          vertex_of[3 * slot + 2] << 10);

    const std::size_t start = out.size();
    if (!out.resize_for_overwrite(start + packet.words())) return false;
    std::memcpy(&out[start], &packet, sizeof packet);
    std::uint32_t* word = &out[start + sizeof packet / 4];
    for (unsigned vertex = 0; vertex < vertex_count; ++vertex)
        for (unsigned axis = 0; axis < 3; ++axis) word[axis * vertex_count + vertex] = corners[axis][corner_at[vertex]];
    word += 3 * vertex_count;
    for (const BuildItem& item : items) *word++ = item.triangle();
    return true;
}

/// The binary nodes that become the children of one wide node.
struct Children {
    void gather(const Array<BinaryNode>& nodes, std::uint32_t index, unsigned slots) {
        const unsigned first_share = slots < 2 ? 0 : nodes[index].first_share[slots - 2];
        if (first_share == 0) {
            indices[count++] = index;
            return;
        }
        gather(nodes, nodes[index].first, first_share);
        gather(nodes, index - 1, slots - first_share);
    }

    std::uint32_t indices[TreeNode::width] = {};
    unsigned count = 0;
};

/// A node without its links.
TreeNode quantise_boxes(const Array<BinaryNode>& nodes, const Aabb& bounds, const Children& children) {
    TreeNode node = {};
    node.used_slots = static_cast<std::uint8_t>((1U << children.count) - 1);
    for (unsigned axis = 0; axis < 3; ++axis) {
        const double origin = node.origin[axis] = bounds.min[axis];
        const double size = bounds.max[axis] - origin;
        // Steps are not let get so small that the walk would meet denormals.
        const std::uint32_t exponent = std::bit_cast<std::uint32_t>(static_cast<float>(size / 255)) >> 23;
        node.step_exponents[axis] = static_cast<std::uint8_t>(std::max(exponent, 64U));
        while (255.0 * node.step(axis) < size) ++node.step_exponents[axis];
        const double steps_per_metre = 1.0 / node.step(axis);
        for (unsigned slot = 0; slot < children.count; ++slot) {
            const Aabb& box = nodes[children.indices[slot]].bounds;
            const double high = (box.max[axis] - origin) * steps_per_metre;
            const auto whole = static_cast<std::uint8_t>(high);
            node.planes[2 * axis][slot] = static_cast<std::uint8_t>((box.min[axis] - origin) * steps_per_metre);
            node.planes[2 * axis + 1][slot] = static_cast<std::uint8_t>(whole + (whole < high ? 1 : 0));
        }
    }
    return node;
}

} // namespace

Result<BuiltTree> build_tree(const IndexedTriangles& triangles, Allocator* allocator) {
    Array<BuildItem> items(allocator);
    DRFT_TRY(make_items(triangles, items));
    Array<BinaryNode> binary(allocator);
    if (!DRFT_KERNEL(active_lane_type(), build_binary_tree)(items, binary)) return no_room();

    BuiltTree tree = {binary.back().bounds, Array<TreeNode>(allocator), Array<std::uint32_t>(allocator)};
    Array<std::uint32_t> queue(allocator);
    if (!tree.nodes.reserve(binary.size() / 10) || !tree.packets.reserve(8 * items.size()) ||
        !queue.push_back(static_cast<std::uint32_t>(binary.size() - 1)))
        return no_room();
    for (std::size_t next = 0; next < queue.size(); ++next) {
        Children children;
        children.gather(binary, queue[next], TreeNode::width);
        TreeNode node = quantise_boxes(binary, binary[queue[next]].bounds, children);
        for (unsigned slot = 0; slot < children.count; ++slot) {
            const BinaryNode& child = binary[children.indices[slot]];
            if (child.is_leaf()) {
                node.children[slot] = static_cast<std::uint32_t>(4 * tree.packets.size()) | TreeNode::packet_bit;
                if (!append_packet(triangles, {&items[child.first], child.item_count}, tree.packets)) return no_room();
            } else {
                node.children[slot] = static_cast<std::uint32_t>(queue.size() * sizeof(TreeNode));
                if (!queue.push_back(children.indices[slot])) return no_room();
            }
        }
        if (!tree.nodes.push_back(node)) return no_room();
    }
    return tree;
}

} // namespace drft::collide_detail
