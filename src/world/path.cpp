// A* over the polygons finds a corridor, and a funnel pulls the path through it tight. Points are then added
// wherever a straight leg would leave the ground.

#include "world/patches.hpp"

#include "base/internal/hash.hpp"
#include "base/internal/try.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace drft {

using namespace world_detail;
using format_detail::no_ordinal;

namespace world_detail {

/// An edge that a path crosses, as it is seen going through.
struct Portal {
    DVec3 right, left;
    Link polygon = {}; ///< That it leads into.
};

/// A corner of the path as it is seen from above, and the portal that it lies on.
struct Turn {
    DVec3 point;
    std::size_t portal = 0;
};

struct PathBuffers {
    struct Node {
        Link polygon;
        std::uint32_t parent;
        Portal portal;
        DVec3 entry;
        double cost;
        bool closed = false;
    };

    explicit PathBuffers(Allocator* allocator)
        : nodes(allocator), table(allocator), open(allocator), portals(allocator), turns(allocator), points(allocator) {
    }

    void clear() {
        nodes.clear();
        table.clear();
        open.clear();
        portals.clear();
        turns.clear();
        points.clear();
    }

    Array<Node> nodes;
    Array<std::uint32_t> table;
    Array<std::pair<double, std::uint32_t>> open; ///< A heap of estimates and nodes.
    Array<Portal> portals;
    Array<Turn> turns;
    Array<DVec3> points;
};

} // namespace world_detail

namespace {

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
    Search(const Patches& patches, PathBuffers& buffers)
        : patches_(patches), nodes_(buffers.nodes), table_(buffers.table), open_(buffers.open) {}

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
            if (!portals.push_back({nodes_[index].portal.right, nodes_[index].portal.left, nodes_[index].polygon}))
                return false;
        std::ranges::reverse(portals);
        return true;
    }

private:
    using Node = PathBuffers::Node;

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
    Array<Node>& nodes_;
    Array<std::uint32_t>& table_;
    Array<std::pair<double, std::uint32_t>>& open_;
    DVec3 goal_, end_;
    std::uint32_t last_ = 0;
};

bool string_pull(std::span<const Portal> portals, Array<Turn>& turns) {
    const auto same_place = [](DVec3 a, DVec3 b) { return a.x == b.x && a.z == b.z; };
    const auto add = [&](const Turn& turn) {
        if (!turns.empty() && turns.back().point == turn.point) return true;
        // One that lies on the straight way past it, height included, is no corner.
        if (const std::size_t count = turns.size(); count >= 2) {
            const DVec3 before = turns[count - 1].point - turns[count - 2].point,
                        after = turn.point - turns[count - 1].point;
            if (dot(before, after) > 0 && length(cross(before, after)) <= 1e-6 * dot(before, after)) turns.pop_back();
        }
        return turns.push_back(turn);
    };
    Turn apex = {portals[0].left}, sides[2] = {apex, apex}; // Right, then left.
    if (!add(apex)) return false;
    for (std::size_t i = 1; i < portals.size(); ++i) {
        for (std::size_t side = 0; side < 2; ++side) {
            const DVec3 point = side == 0 ? portals[i].right : portals[i].left;
            const auto inward_of = [&](const Turn& bound) {
                return cross_xz(bound.point - apex.point, point - apex.point) * (side == 0 ? 1 : -1);
            };
            const Turn& other = sides[1 - side];
            if (inward_of(sides[side]) < 0) continue;
            if (same_place(apex.point, sides[side].point) || same_place(apex.point, other.point) ||
                inward_of(other) < 0) {
                sides[side] = {point, i};
                continue;
            }
            sides[0] = sides[1] = apex = Turn(other);
            if (!add(apex)) return false;
            i = apex.portal;
            break;
        }
    }
    return add({portals.back().left, portals.size() - 1});
}

/// Thins a leg's samples of the ground as they come, by the swinging door: a sample is kept once no line from the
/// last kept point through the next sample passes within `tolerance` of all those between.
class ProfileThinner {
public:
    ProfileThinner(DVec3 start, Array<DVec3>& corners) : corners_(corners), kept_(start), last_(start) {}

    [[nodiscard]] bool add(DVec3 point, double tolerance) {
        const auto run_to = [&](DVec3 from) { return length((point - from) * DVec3{1, 0, 1}); };
        if (!(run_to(last_) > 1e-6)) return true;
        if (const double slope = (point.y - kept_.y) / run_to(kept_); slope < lowest_ || slope > highest_) {
            if (!corners_.push_back(last_)) return false;
            kept_ = last_;
            lowest_ = -INFINITY;
            highest_ = INFINITY;
        }
        lowest_ = std::max(lowest_, (point.y - tolerance - kept_.y) / run_to(kept_));
        highest_ = std::min(highest_, (point.y + tolerance - kept_.y) / run_to(kept_));
        last_ = point;
        return true;
    }

private:
    Array<DVec3>& corners_;
    DVec3 kept_, last_;
    double lowest_ = -INFINITY, highest_ = INFINITY; ///< Slopes.
};

/// Adds the points between two turns at which the ground bends by more than half the agent's radius, and the second
/// turn.
bool follow_ground(const Patches& patches, std::span<const Portal> portals, const Turn& from, const Turn& to,
                   Array<DVec3>& corners) {
    // A polygon lies within one tile, which this many samples cross at about an agent's width apart.
    constexpr double most_samples = 64;
    const DVec3 leg = (to.point - from.point) * DVec3{1, 0, 1};
    ProfileThinner thinner(from.point, corners);
    double entry = 0; // `entry` and `exit` are shares of the leg.
    for (std::size_t i = from.portal; i < to.portal; ++i) {
        const DVec3 edge = portals[i + 1].left - portals[i + 1].right;
        const double crossed =
            i + 1 == to.portal ? 1 : cross_xz(portals[i + 1].right - from.point, edge) / cross_xz(leg, edge);
        const double exit = crossed > entry ? std::min(crossed, 1.0) : entry;
        const double radius = patches.find(portals[i].polygon.patch)->contents.agent.radius;
        const double wanted = std::ceil((exit - entry) * length(leg) / (2 * radius));
        const int count = wanted > 0 ? static_cast<int>(std::min(wanted, most_samples)) : 0;
        for (int sample = 1; sample <= count; ++sample) {
            DVec3 point = from.point + leg * (entry + (exit - entry) * sample / count);
            point.y = patches.nearest_on(portals[i].polygon, point).y;
            if (!thinner.add(point, radius / 2)) return false;
        }
        entry = exit;
    }
    return corners.push_back(to.point);
}

} // namespace

Result<PathEnd> Navigation::find_path(DVec3 from, DVec3 to, Array<DVec3>& corners, const PathOptions& options) const {
    if (!is_finite(from) || !(length(to) <= 1e15) || !(options.reach >= 0))
        return Error(ErrorCode::invalid_argument, "a path needs finite ends, and a reach that is not negative");
    const std::optional<PolygonPoint> start = patches_->locate(from, options.reach);
    if (!start)
        return Error(ErrorCode::not_found, "there is nothing to walk on within %g m of the start, %g,%g,%g",
                     options.reach, from.x, from.y, from.z);
    PathWorkspace own(corners.allocator());
    PathWorkspace& workspace = options.workspace != nullptr ? *options.workspace : own;
    if (!workspace.buffers_) workspace.buffers_ = Owned<PathBuffers>::make(workspace.allocator_, workspace.allocator_);
    if (!workspace.buffers_) return out_of_memory("a path");
    workspace.buffers_->clear();
    Search search(*patches_, *workspace.buffers_);
    DRFT_TRY_ASSIGN(
        const PathEnd end,
        search.run(*start, patches_->locate(to, options.reach).value_or(PolygonPoint{{}, to}), options.max_polygons));
    auto& [nodes, table, open, portals, turns, points] = *workspace.buffers_;
    if (!search.list_portals(portals) || !string_pull(portals, turns)) return out_of_memory("a path");
    if (!points.push_back(turns[0].point)) return out_of_memory("a path");
    for (std::size_t i = 1; i < turns.size(); ++i)
        if (!follow_ground(*patches_, portals, turns[i - 1], turns[i], points)) return out_of_memory("a path");
    if (!corners.resize(points.size())) return out_of_memory("a path");
    std::ranges::copy(points, corners.begin());
    return end;
}

} // namespace drft
