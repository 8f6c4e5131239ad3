// A* over the polygons finds a corridor, and a funnel pulls the path through it tight.

#include "world/patches.hpp"

#include "base/internal/hash.hpp"
#include "base/internal/try.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace drft {

using namespace world_detail;
using format_detail::no_ordinal;

namespace {

/// An edge that a path crosses, as it is seen going through.
struct Portal {
    DVec3 right, left;
};

/// Where the way from one point to another crosses a portal, or else the end of it that is the lesser detour.
DVec3 crossing(const Portal& portal, DVec3 from, DVec3 to) {
    const auto detour = [&](DVec3 through) { return length(through - from) + length(to - through); };
    const DVec3 edge = portal.left - portal.right;
    // A goal on this side of the portal is mirrored to the other.
    const double before = std::fabs(cross_xz(edge, from - portal.right)),
                 after = std::fabs(cross_xz(edge, to - portal.right));
    const DVec3 through = from + (to - from) * (before / (before + after)), flat = edge * DVec3{1, 0, 1};
    const double along = dot(through - portal.right, flat) / dot(flat, flat);
    if (along > 0 && along < 1) return portal.right + edge * along;
    return detour(portal.right) <= detour(portal.left) ? portal.right : portal.left;
}

class Search {
public:
    Search(const Patches& patches, Allocator* allocator)
        : patches_(patches), nodes_(allocator), table_(allocator), open_(allocator) {}

    /// `goal` has no polygon if it is off the mesh.
    Result<PathEnd> run(const PolygonPoint& start, const PolygonPoint& goal, std::uint32_t max_polygons) {
        goal_ = goal.position;
        if (!relax({start.polygon, no_ordinal, {start.position, start.position}, start.position, 0}))
            return no_memory();
        std::uint32_t frontier = no_ordinal;
        double least_gap = INFINITY;
        while (!open_.empty()) {
            std::ranges::pop_heap(open_, std::greater());
            const std::uint32_t index = open_.back().second;
            open_.pop_back();
            if (std::exchange(nodes_[index].closed, true)) continue;
            const Link polygon = nodes_[index].polygon;
            if (patches_.find(polygon.patch) == nullptr) {
                if (frontier == no_ordinal) frontier = index;
                if (goal.polygon == Link()) break;
                continue;
            }
            if (polygon == goal.polygon) return end_at(index, goal.position, PathEnd::reached);
            const DVec3 nearest = patches_.nearest_on(polygon, goal_);
            if (index == 0 || length(nearest - goal_) < least_gap) {
                least_gap = length(nearest - goal_);
                end_at(index, nearest, PathEnd::blocked);
            }
            if (nodes_.size() >= max_polygons) return PathEnd::cut_short;
            if (!expand(index)) return no_memory();
        }
        if (frontier == no_ordinal) return PathEnd::blocked;
        return end_at(nodes_[frontier].parent, nodes_[frontier].entry, PathEnd::unloaded);
    }

    /// From the start to the end, which are portals of no width.
    [[nodiscard]] bool list_portals(Array<Portal>& portals) const {
        if (!portals.push_back({end_, end_})) return false;
        for (std::uint32_t index = last_; index != no_ordinal; index = nodes_[index].parent)
            if (!portals.push_back(nodes_[index].portal)) return false;
        std::ranges::reverse(portals);
        return true;
    }

private:
    struct Node {
        Link polygon;
        std::uint32_t parent;
        Portal portal;
        DVec3 entry;
        double cost;
        bool closed = false;
    };

    static Error no_memory() { return out_of_memory("a path"); }

    PathEnd end_at(std::uint32_t node, DVec3 point, PathEnd how) {
        last_ = node;
        end_ = point;
        return how;
    }

    std::uint32_t& slot_of(Link polygon) {
        std::size_t at = mix_bits(std::uint64_t{polygon.patch} << 32 | polygon.polygon);
        while (table_[at &= table_.size() - 1] != no_ordinal && nodes_[table_[at]].polygon != polygon) ++at;
        return table_[at];
    }

    /// Keeps it if it is the cheapest way into its polygon so far.
    bool relax(const Node& node) {
        if (2 * nodes_.size() >= table_.size()) {
            if (!table_.resize_for_overwrite(std::max<std::size_t>(2 * table_.size(), 256))) return false;
            std::ranges::fill(table_, no_ordinal);
            for (std::uint32_t i = 0; i < nodes_.size(); ++i) slot_of(nodes_[i].polygon) = i;
        }
        std::uint32_t& slot = slot_of(node.polygon);
        if (slot == no_ordinal) {
            if (!nodes_.push_back(node)) return false;
            slot = static_cast<std::uint32_t>(nodes_.size() - 1);
        } else if (nodes_[slot].closed || nodes_[slot].cost <= node.cost) {
            return true;
        }
        nodes_[slot] = node;
        if (!open_.push_back({node.cost + length(goal_ - node.entry), slot})) return false;
        std::ranges::push_heap(open_, std::greater());
        return true;
    }

    bool expand(std::uint32_t index) {
        const Node from = nodes_[index];
        const std::span<const NavigationPatch::Corner> loop = patches_.corners(from.polygon);
        for (std::size_t i = 0; i < loop.size(); ++i) {
            const Link next = loop[i].across;
            const Patch* patch = patches_.find(next.patch);
            if (next.patch == no_ordinal || (patch != nullptr && next.polygon >= patch->contents.polygons.size()))
                continue;
            const Portal portal = {to_double(loop[i].position), to_double(loop[(i + 1) % loop.size()].position)};
            const DVec3 entry = crossing(portal, from.entry, goal_);
            if (!relax({next, index, portal, entry, from.cost + length(entry - from.entry)})) return false;
        }
        return true;
    }

    const Patches& patches_;
    Array<Node> nodes_;
    Array<std::uint32_t> table_;
    Array<std::pair<double, std::uint32_t>> open_; ///< A heap of estimates and nodes.
    DVec3 goal_, end_;
    std::uint32_t last_ = 0;
};

bool string_pull(std::span<const Portal> portals, Array<DVec3>& corners) {
    const auto same_place = [](DVec3 a, DVec3 b) { return a.x == b.x && a.z == b.z; };
    const auto add = [&](DVec3 corner) {
        if (!corners.empty() && corners.back() == corner) return true;
        // One that lies on the straight way past it, height included, is no corner.
        if (const std::size_t count = corners.size(); count >= 2) {
            const DVec3 before = corners[count - 1] - corners[count - 2], after = corner - corners[count - 1];
            if (dot(before, after) > 0 && length(cross(before, after)) <= 1e-6 * dot(before, after)) corners.pop_back();
        }
        return corners.push_back(corner);
    };
    struct Side {
        DVec3 point;
        std::size_t portal = 0;
    };
    Side apex = {portals[0].left}, sides[2] = {apex, apex}; // Right, then left.
    if (!add(apex.point)) return false;
    for (std::size_t i = 1; i < portals.size(); ++i) {
        for (std::size_t side = 0; side < 2; ++side) {
            const DVec3 point = side == 0 ? portals[i].right : portals[i].left;
            const auto inward_of = [&](const Side& bound) {
                return cross_xz(bound.point - apex.point, point - apex.point) * (side == 0 ? 1 : -1);
            };
            const Side& other = sides[1 - side];
            if (inward_of(sides[side]) < 0) continue;
            if (same_place(apex.point, sides[side].point) || same_place(apex.point, other.point) ||
                inward_of(other) < 0) {
                sides[side] = {point, i};
                continue;
            }
            sides[0] = sides[1] = apex = Side(other);
            if (!add(apex.point)) return false;
            i = apex.portal;
            break;
        }
    }
    return add(portals.back().left);
}

} // namespace

Result<PathEnd> Navigation::find_path(DVec3 from, DVec3 to, Array<DVec3>& corners, const PathOptions& options) const {
    if (!is_finite(from) || !(length(to) <= 1e15) || !(options.reach >= 0))
        return Error(ErrorCode::invalid_argument, "a path needs finite ends, and a reach that is not negative");
    const std::optional<PolygonPoint> start = patches_->locate(from, options.reach);
    if (!start)
        return Error(ErrorCode::not_found, "there is nothing to walk on within %g m of the start, %g,%g,%g",
                     options.reach, from.x, from.y, from.z);
    Search search(*patches_, corners.allocator());
    DRFT_TRY_ASSIGN(
        const PathEnd end,
        search.run(*start, patches_->locate(to, options.reach).value_or(PolygonPoint{{}, to}), options.max_polygons));
    Array<Portal> portals(corners.allocator());
    if (!search.list_portals(portals) || !corners.reserve(portals.size())) return out_of_memory("a path");
    corners.clear();
    if (!string_pull(portals, corners)) return out_of_memory("a path");
    return end;
}

} // namespace drft
