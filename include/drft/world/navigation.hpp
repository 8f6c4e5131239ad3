#pragma once

#include <drft/base/array.hpp>
#include <drft/base/function_ref.hpp>
#include <drft/format/reader.hpp>

#include <cstdint>
#include <optional>
#include <span>

namespace drft {

namespace world_detail {
struct Patches;
struct PathBuffers;
} // namespace world_detail

enum class PathEnd : std::uint8_t {
    reached,
    blocked,  ///< Nothing leads to the goal, and the path ends as near to it as it can.
    unloaded, ///< It ends where the resident navigation does. Ask again from there.
    cut_short ///< The search stopped at `PathOptions::max_polygons`.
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
};

/// Where an agent of the baked size can walk, with heights, so that floors may lie over one another. Results are the
/// same bits on every machine, in whatever order regions arrived. Any number of threads may query it while its
/// `StreamedWorld`, if it has one, is not being updated.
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
    /// Each convex polygon's corners, clockwise seen from above and lent for the call. The order means nothing.
    void visit_polygons(FunctionRef<void(std::span<const Vec3> corners)> visit) const;

private:
    friend struct world_detail::Patches;
    Navigation() = default;

    Owned<world_detail::Patches> patches_;
};

} // namespace drft
