#pragma once

#include "collide/internal/pool.hpp"
#include "collide/set/box_rows.hpp"

namespace drft::collide_detail {

/// An R-tree over parts, such as those of a set's groups: one comes and goes in logarithmic time, and the tree stays
/// balanced. Wider nodes make fewer steps for a query, and more work for a change.
template <std::uint32_t Width>
class PartTree {
public:
    static constexpr std::uint32_t width = Width;
    /// A level is added only after several times as many insertions as the one before it took.
    static constexpr std::uint32_t max_depth = 32;

    struct alignas(64) Node {
        std::uint32_t rows[node_rows * width] = {};
        std::uint32_t count = 0;
        /// At 0 the children are parts.
        std::uint32_t height = 0;
        std::uint32_t parent = no_index;

        Aabb box(std::uint32_t lane) const { return read_box(rows, width, lane); }
        std::uint32_t child(std::uint32_t lane) const { return rows[payload_row * width + lane]; }
        Aabb bounds() const;
    };

    explicit PartTree(Allocator* allocator) : nodes_(allocator), leaf_of_(allocator) {}

    /// False, with nothing changed, without memory.
    [[nodiscard]] bool insert(std::uint32_t part, const Aabb& box);
    /// After it, so many insertions of parts numbered below `part_count` cannot fail.
    [[nodiscard]] bool reserve(std::size_t part_count, std::size_t insertions);
    void remove(std::uint32_t part);
    /// Gives a part another box. Without memory the tree only gets looser.
    void move(std::uint32_t part, const Aabb& box);

    /// `no_index` when the tree is empty.
    std::uint32_t root() const { return root_; }
    const Node& node(std::uint32_t index) const { return nodes_[index]; }
    std::size_t bytes() const { return nodes_.bytes() + bytes_held(leaf_of_); }

private:
    /// Neither half of a split gets fewer, and a node that falls below it joins a sibling that has room.
    static constexpr std::uint32_t min_fill = width / 3;

    std::uint32_t lane_of(std::uint32_t node, std::uint32_t child) const;
    std::uint32_t cheapest_lane(std::uint32_t node, const Aabb& box, std::uint32_t room_needed) const;
    std::uint32_t cheapest_lane(std::uint32_t node, const Aabb& box) const;
    void append(std::uint32_t node, std::uint32_t child, const Aabb& box);
    void erase(std::uint32_t node, std::uint32_t child);
    std::uint32_t split(std::uint32_t node);
    void refit(std::uint32_t node);

    Pool<Node> nodes_;
    Array<std::uint32_t> leaf_of_;
    std::uint32_t root_ = no_index;
};

} // namespace drft::collide_detail
