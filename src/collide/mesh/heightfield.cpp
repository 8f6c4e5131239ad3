#include <drft/collide/heightfield.hpp>
#include <drft/collide/triangle_mesh.hpp>

#include "collide/mesh/edges.hpp"
#include "collide/mesh/height_grid.hpp"

#include <algorithm>

namespace drft {
namespace collide_detail {
namespace {

struct Step {
    int x, z;
};
/// From a cell's first sample: each triangle's corners, and the far corner of the neighbour across each edge.
constexpr Step corner_steps[2][3] = {{{0, 0}, {0, 1}, {1, 1}}, {{0, 0}, {1, 1}, {1, 0}}};
constexpr Step far_steps[2][3] = {{{-1, 0}, {1, 2}, {1, 0}}, {{0, 1}, {2, 1}, {0, -1}}};

/// A step off the low side wraps round, and so is out of range too.
std::uint32_t stepped(std::uint32_t from, int step) {
    return from + static_cast<std::uint32_t>(step);
}

Triangle bare_triangle(const HeightGrid& grid, std::uint32_t x, std::uint32_t z, std::uint32_t half) {
    Triangle triangle = {.index = 2 * (z * (grid.width - 1) + x) + half};
    for (int i = 0; i < 3; ++i)
        triangle.corners[i] = grid.sample(stepped(x, corner_steps[half][i].x), stepped(z, corner_steps[half][i].z));
    return triangle;
}

/// More than rounding to single precision moves any sample.
double rounding_of(const HeightGrid& grid) {
    return 0x1p-22 * max_component(max(abs(grid.bounds.min), abs(grid.bounds.max)));
}

struct CellRange {
    std::uint32_t begin, end;
};

/// The cells on axis 0 or 2 that may touch [low, high].
CellRange cells_between(const HeightGrid& grid, std::size_t axis, double low, double high) {
    const double cells = (axis == 0 ? grid.width : grid.depth) - 1, rounding = rounding_of(grid);
    const auto cell = [&](double value) { return static_cast<std::uint32_t>(value > 0 ? std::min(value, cells) : 0); };
    return {cell((low - rounding - grid.origin[axis]) / grid.spacing),
            cell((high + rounding - grid.origin[axis]) / grid.spacing + 1)};
}

Aabb bounds_of_cells(const HeightGrid& grid, CellRange xs, CellRange zs) {
    Aabb box = {grid.sample(xs.begin, zs.begin), grid.sample(xs.end, zs.end)};
    for (std::uint32_t z = zs.begin; z <= zs.end; ++z) {
        for (std::uint32_t x = xs.begin; x <= xs.end; ++x) {
            const float y = grid.origin.y + grid.heights[std::size_t{z} * grid.width + x];
            box.min.y = std::min(box.min.y, y);
            box.max.y = std::max(box.max.y, y);
        }
    }
    return box;
}

bool visit_cells(const HeightGrid& grid, CellRange xs, CellRange zs, const DAabb& box, bool edges,
                 FunctionRef<bool(const Triangle&)> visitor) {
    for (std::uint32_t z = zs.begin; z < zs.end; ++z) {
        for (std::uint32_t x = xs.begin; x < xs.end; ++x) {
            for (std::uint32_t half = 0; half < 2; ++half) {
                const Triangle bare = bare_triangle(grid, x, z, half);
                const Aabb around =
                    merge(merge(Aabb{bare.corners[0], bare.corners[0]}, bare.corners[1]), bare.corners[2]);
                if (overlaps(to_double(around), box) && !visitor(edges ? grid.triangle(x, z, half) : bare))
                    return false;
            }
        }
    }
    return true;
}

bool within_limit(float coordinate) {
    return __builtin_fabsf(coordinate) <= TriangleMesh::max_coordinate;
}

} // namespace

Vec3 HeightGrid::sample(std::uint32_t x, std::uint32_t z) const {
    return {static_cast<float>(origin.x + x * double{spacing}), origin.y + heights[std::size_t{z} * width + x],
            static_cast<float>(origin.z + z * double{spacing})};
}

Triangle HeightGrid::triangle(std::uint32_t x, std::uint32_t z, std::uint32_t half) const {
    Triangle out = bare_triangle(*this, x, z, half);
    const DVec3 normal = face_normal(out.corners[0], out.corners[1], out.corners[2]);
    for (unsigned edge = 0; edge < 3; ++edge) {
        const std::uint32_t far_x = stepped(x, far_steps[half][edge].x), far_z = stepped(z, far_steps[half][edge].z);
        if (far_x < width && far_z < depth &&
            continues_surface(out.corners[edge], out.corners[(edge + 1) % 3], normal, sample(far_x, far_z)))
            out.convex_edges &= static_cast<std::uint8_t>(~(1U << edge));
    }
    return out;
}

bool HeightGrid::visit(const Aabb& box, FunctionRef<bool(const Triangle&)> visitor) const {
    return !overlaps(box, bounds) ||
           visit_cells(*this, cells_between(*this, 0, box.min.x, box.max.x),
                       cells_between(*this, 2, box.min.z, box.max.z), to_double(box), true, visitor);
}

void HeightGrid::search(const Aabb& box, FunctionRef<bool(const Aabb&)> enter,
                        FunctionRef<bool(const Triangle&)> visitor) const {
    if (!overlaps(box, bounds)) return;
    constexpr std::uint32_t block = 4;
    const CellRange all_xs = cells_between(*this, 0, box.min.x, box.max.x),
                    all_zs = cells_between(*this, 2, box.min.z, box.max.z);
    for (std::uint32_t first_z = all_zs.begin; first_z < all_zs.end; first_z += block) {
        for (std::uint32_t first_x = all_xs.begin; first_x < all_xs.end; first_x += block) {
            const CellRange xs = {first_x, std::min(first_x + block, all_xs.end)},
                            zs = {first_z, std::min(first_z + block, all_zs.end)};
            const Aabb around = bounds_of_cells(*this, xs, zs);
            if (overlaps(around, box) && enter(around) && !visit_cells(*this, xs, zs, to_double(box), false, visitor))
                return;
        }
    }
}

void HeightGrid::sweep(const SweptVolume& volume, bool edges, SweepVisitor visitor) const {
    const DVec3 from = volume.path.origin, delta = volume.path.delta;
    const double slack = 4 * rounding_of(*this) + 0x1p-48 * max_component(abs(from));
    const DVec3 reach = to_double(volume.half_extents) + DVec3{slack, slack, slack};

    // The fractions of the path between which the volume overlaps [low, high] on an axis.
    struct Window {
        double begin = 0, end = 1;
    };
    const auto narrowed = [&](Window window, std::size_t axis, double low, double high) {
        const double to_low = low - reach[axis] - from[axis], to_high = high + reach[axis] - from[axis];
        if (delta[axis] == 0) return to_low <= 0 && to_high >= 0 ? window : Window{1, 0};
        const double first = to_low / delta[axis], second = to_high / delta[axis];
        return Window{std::max(window.begin, std::min(first, second)), std::min(window.end, std::max(first, second))};
    };
    const auto covered = [&](Window window) {
        const DVec3 first = from + delta * window.begin, last = from + delta * window.end;
        return DAabb{min(first, last) - reach, max(first, last) + reach};
    };

    Window whole;
    for (std::size_t axis = 0; axis < 3; ++axis) whole = narrowed(whole, axis, bounds.min[axis], bounds.max[axis]);
    if (!(whole.begin <= whole.end)) return;

    // One strip of cells at a time, across the axis that the path mostly follows.
    const std::size_t along = __builtin_fabs(delta.x) >= __builtin_fabs(delta.z) ? 0 : 2, across = 2 - along;
    const CellRange strips = cells_between(*this, along, covered(whole).min[along], covered(whole).max[along]);
    for (std::uint32_t i = strips.begin; i < strips.end; ++i) {
        const std::uint32_t strip = delta[along] < 0 ? strips.end - 1 - (i - strips.begin) : i;
        const double low = origin[along] + strip * double{spacing};
        const Window window = narrowed(whole, along, low, low + spacing);
        if (window.begin > whole.end && delta[along] != 0) return;
        if (window.begin > window.end) continue;
        const DAabb box = covered(window);
        const CellRange one = {strip, strip + 1},
                        others = cells_between(*this, across, box.min[across], box.max[across]);
        visit_cells(*this, along == 0 ? one : others, along == 0 ? others : one, box, edges,
                    [&](const Triangle& triangle) {
                        whole.end = std::min(whole.end, visitor(triangle));
                        return true;
                    });
    }
}

} // namespace collide_detail

Result<Heightfield> Heightfield::create(std::span<const float> heights, const HeightfieldOptions& options) {
    using collide_detail::within_limit;
    if (options.width < 2 || options.depth < 2)
        return Error(ErrorCode::invalid_argument, "a heightfield needs at least 2 x 2 samples, not %u x %u",
                     options.width, options.depth);
    if (heights.size() != std::uint64_t{options.width} * options.depth)
        return Error(ErrorCode::invalid_argument, "%zu heights were given for %u x %u samples", heights.size(),
                     options.width, options.depth);
    if (heights.size() > std::size_t{1} << 30)
        return Error(ErrorCode::limit_exceeded, "a heightfield is limited to 2^30 samples; make several of this one");
    const float far_x = options.origin.x + static_cast<float>(options.width) * options.spacing;
    const float far_z = options.origin.z + static_cast<float>(options.depth) * options.spacing;
    if (!(options.spacing > 0) || !within_limit(options.origin.x) || !within_limit(options.origin.z) ||
        !within_limit(far_x) || !within_limit(far_z))
        return Error(ErrorCode::invalid_argument,
                     "a heightfield's spacing must be positive, and its corners finite and within 1e12 m");

    Heightfield field;
    field.grid_ = Owned<collide_detail::HeightGrid>::make(options.allocator);
    if (!field.grid_) return out_of_memory("a heightfield");
    collide_detail::HeightGrid& grid = *field.grid_;
    grid = {Array<float>(options.allocator), options.width, options.depth, options.spacing, options.origin, {}};
    if (!grid.heights.resize(heights.size())) return out_of_memory("a heightfield");
    for (std::size_t i = 0; i < heights.size(); ++i) grid.heights_hash += collide_detail::hash_height(i, 0);
    for (std::uint32_t z = 0; z < grid.depth; ++z)
        for (std::uint32_t x = 0; x < grid.width; ++x)
            if (const Status set = field.set_height(x, z, heights[std::size_t{z} * grid.width + x]); !set)
                return set.error();
    grid.first_heights_hash = grid.heights_hash;
    return field;
}

std::span<const float> Heightfield::heights() const {
    return grid_->heights;
}

Status Heightfield::set_height(std::uint32_t x, std::uint32_t z, float height) {
    collide_detail::HeightGrid& grid = *grid_;
    if (x >= grid.width || z >= grid.depth)
        return Error(ErrorCode::invalid_argument, "sample (%u, %u) is outside the heightfield's %u x %u", x, z,
                     grid.width, grid.depth);
    if (!collide_detail::within_limit(grid.origin.y + height))
        return Error(ErrorCode::invalid_argument, "the height of sample (%u, %u) is not finite and within 1e12 m", x,
                     z);
    const std::size_t sample = std::size_t{z} * grid.width + x;
    grid.heights_hash +=
        collide_detail::hash_height(sample, height) - collide_detail::hash_height(sample, grid.heights[sample]);
    grid.heights[sample] = height;
    grid.bounds = merge(grid.bounds, grid.sample(x, z));
    return {};
}

std::uint32_t Heightfield::triangle_count() const {
    return 2 * (grid_->width - 1) * (grid_->depth - 1);
}

Aabb Heightfield::bounds() const {
    return grid_->bounds;
}

Triangle Heightfield::triangle(std::uint32_t index) const {
    DRFT_ASSERT(index < triangle_count());
    return grid_->triangle(index);
}

} // namespace drft
