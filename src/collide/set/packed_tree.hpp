#pragma once

#include <drft/base/array.hpp>

#include "collide/set/box_rows.hpp"

#include <span>

namespace drft::collide_detail {

/// The most boxes in a node below the root.
inline constexpr std::uint32_t node_width = 16;

/// Where a node below the root of a PackedTree lies. Its rows are as long as it has boxes, so nodes leave no gaps.
class PackedNode {
public:
    PackedNode() = default;
    explicit PackedNode(std::uint32_t bits) : bits_(bits) {}
    /// `first_box` counts the boxes of all the nodes before it.
    PackedNode(std::uint32_t first_box, std::uint32_t count, bool leaf)
        : bits_(first_box << 6 | (leaf ? 32U : 0U) | count) {}

    std::uint32_t bits() const { return bits_; }
    std::uint32_t count() const { return bits_ & 31; }
    bool is_leaf() const { return (bits_ & 32) != 0; }
    std::size_t first_word() const { return std::size_t{bits_ >> 6} * node_rows; }

private:
    std::uint32_t bits_;
};

/// A node, found. Each row is `count` words long, and `node_width` more can be read after it.
struct PackedRows {
    const std::uint32_t* rows;
    std::uint32_t count;
    bool is_leaf;

    Aabb box(std::uint32_t lane) const { return read_box(rows, count, lane); }
    std::uint32_t payload(std::uint32_t lane) const { return rows[payload_row * count + lane]; }
};

/// A tree over boxes that never change, built in linear time. All its leaves are at one depth.
class PackedTree {
public:
    /// A leaf's payload is an index into the boxes in these bits, and the caller's tag above them.
    static constexpr std::uint32_t index_bits = 25;
    static constexpr std::uint32_t max_boxes = 1U << index_bits;
    /// Every node but the last of its level has two children or more.
    static constexpr std::uint32_t max_depth = index_bits + 1;
    /// The root stands for two levels: the CPU overlaps the tests of one node, but must wait from a node to its child.
    static constexpr std::uint32_t root_width = 64;

    explicit PackedTree(Allocator* allocator = nullptr) : words_(allocator) {}

    /// Takes the finite boxes that `payloads` names, at least one, and reorders `payloads`. False without memory.
    [[nodiscard]] bool build(std::span<const Aabb> boxes, std::span<std::uint32_t> payloads);

    PackedRows root() const { return {words_.data() + root_word_, root_count_, root_word_ == 0}; }
    PackedRows node(PackedNode at) const { return {words_.data() + at.first_word(), at.count(), at.is_leaf()}; }
    const Aabb& bounds() const { return bounds_; }
    std::size_t bytes() const { return words_.capacity() * sizeof(std::uint32_t); }

private:
    template <class BoxAt>
    void write_root(std::size_t first_word, std::span<const std::uint32_t> payloads, BoxAt box_at);

    Array<std::uint32_t> words_;
    /// The root is written last, so it comes first only when it is the one leaf.
    std::uint32_t root_word_ = 0, root_count_ = 0;
    Aabb bounds_;
};

inline std::uint32_t payload_index(std::uint32_t payload) {
    return payload & (PackedTree::max_boxes - 1);
}

} // namespace drft::collide_detail
