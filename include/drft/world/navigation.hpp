#pragma once

#include <drft/base/array.hpp>
#include <drft/base/function_ref.hpp>
#include <drft/format/reader.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace drft {

namespace world_detail {
struct NavigationEdits;
struct Patches;
struct PathBuffers;
} // namespace world_detail

enum class PathEnd : std::uint8_t {
    reached,
    blocked,  ///< Nothing leads to the goal, and the path ends as near to it as it can.
    unloaded, ///< It ends where the resident navigation does. Ask again from there.
    cut_short ///< The search stopped at `PathOptions::max_polygons`.
};

/// Area 0 is plain ground. A bake names the next ones, and a program's own links may use any.
inline constexpr std::uint32_t max_navigation_areas = 16;

/// These two go stale when what they name is removed. The default ones name nothing.
struct BlockerId {
    std::uint32_t index = 0, generation = 0;
    friend constexpr bool operator==(BlockerId, BlockerId) = default;
};
struct LinkId {
    std::uint32_t index = 0, generation = 0;
    friend constexpr bool operator==(LinkId, LinkId) = default;
};

/// A box, such as a door or a parked cart. While it is closed, paths keep the agent's radius clear of it.
struct NavigationBlocker {
    Pose pose = {};
    Vec3 half_extents = {};
    bool closed = true;
};

/// A way that is not walked, such as a jump or a ladder. Each end is taken to the nearest point of the mesh, and it
/// serves while both have one that no blocker covers.
struct NavigationLink {
    DVec3 from = {}, to = {};
    bool one_way = false;
    /// It costs its length times that area's cost, and `extra_cost`.
    std::uint32_t area = 0;
    float extra_cost = 0;
    bool closed = false;
    double reach = 2; ///< Metres from either end to the mesh, at most.
    std::uint64_t user_data = 0;
};

/// What a metre of an area counts for: above 0, and infinite to keep out of it.
struct AreaCost {
    std::uint32_t area = 0;
    float cost = 1;
};

/// The leg of a path from that corner to the next is a link.
struct PathLink {
    std::uint32_t corner = 0;
    LinkId link = {};
};

struct NavigationHit {
    PathEnd end = PathEnd::reached;
    double fraction = 1; ///< Of the way, seen from above.
    DVec3 position = {}; ///< On the mesh.
    Vec3 normal = {};    ///< Of what blocked it: level, and toward the walker.
};

/// The blockers and links of one `Navigation`, for rollback.
class NavigationSnapshot {
    friend class Navigation;
    Owned<world_detail::NavigationEdits> edits_;
};

/// Memory that searches reuse, so that they allocate nothing once it has grown. It serves one search at a time.
class PathWorkspace {
public:
    explicit PathWorkspace(Allocator* allocator = nullptr) : allocator_(allocator) {}

private:
    friend class Navigation;

    Allocator* allocator_;
    Owned<world_detail::PathBuffers> buffers_;
};

struct PathOptions {
    double reach = 2;                     ///< Metres from either end to the mesh, at most.
    std::uint32_t max_polygons = 1 << 24; ///< That a search may visit.
    PathWorkspace* workspace = nullptr;
    /// In place of the baked ones.
    std::span<const AreaCost> costs = {};
    /// If given, it gets the links that the path takes, in order.
    Array<PathLink>* links = nullptr;
};

/// Where an agent of the baked size can walk, with heights, so that floors may lie over one another. Results are the
/// same bits on every machine, in whatever order regions arrived. Any number of threads may query it while nothing
/// changes it or updates its `StreamedWorld`. A call that fails changes nothing.
class Navigation {
public:
    /// All that a file holds, checked and then used where it lies, so `file` must outlive the result. A file that was
    /// not baked with a navigation mesh gives an empty one.
    static Result<Navigation> open(const LazyFile& file, Allocator* allocator = nullptr);

    bool empty() const;
    /// The nearest point of the mesh within `reach` metres.
    std::optional<DVec3> nearest_point(DVec3 point, double reach = 2) const;
    /// Replaces `corners` with the path's start, each place where it turns or the ground bends, and its end, all on the
    /// mesh. It fails as `not_found` if `from` is out of reach. `corners` keeps its buffer if that is large
    /// enough. With no `workspace`, the search borrows memory from the allocator of `corners`.
    Result<PathEnd> find_path(DVec3 from, DVec3 to, Array<DVec3>& corners, const PathOptions& options = {}) const;
    /// Walks straight from the mesh's nearest point to `from` until it is over or under `to`, or meets an edge, a
    /// closed blocker or an area of infinite cost. It takes no link, allocates nothing, and fails as a path does.
    Result<NavigationHit> cast_ray(DVec3 from, DVec3 to, const PathOptions& options = {}) const;
    /// Each convex polygon's corners, clockwise seen from above and lent for the call. The order means nothing.
    void visit_polygons(FunctionRef<void(std::span<const Vec3> corners)> visit) const;

    /// That of the nearest point.
    std::optional<std::uint32_t> area_at(DVec3 point, double reach = 2) const;
    /// These three find what the bake named.
    std::optional<std::uint32_t> find_area(std::string_view name) const;
    std::optional<BlockerId> find_blocker(std::string_view name) const;
    std::optional<LinkId> find_link(std::string_view name) const;

    /// Blockers and links stay while the regions under them come and go.
    Result<BlockerId> add_blocker(const NavigationBlocker& blocker);
    Result<NavigationBlocker> blocker(BlockerId id) const;
    Status change_blocker(BlockerId id, const NavigationBlocker& changed);
    Status set_closed(BlockerId id, bool closed);
    Status remove_blocker(BlockerId id);

    Result<LinkId> add_link(const NavigationLink& link);
    Result<NavigationLink> link(LinkId id) const;
    Status set_closed(LinkId id, bool closed);
    Status remove_link(LinkId id);
    void visit_links(FunctionRef<void(LinkId id, const NavigationLink& link)> visit) const;

    /// Ids that were valid at the save are valid again after the restore, and later ones are handed out as before.
    Status save_snapshot(NavigationSnapshot& snapshot) const;
    Status restore_snapshot(const NavigationSnapshot& snapshot);

private:
    friend struct world_detail::Patches;
    Navigation() = default;

    Owned<world_detail::Patches> patches_;
};

} // namespace drft
