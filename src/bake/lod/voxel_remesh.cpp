// A coarse closed mesh round a model, by voxelisation and surface extraction in the manner of surface nets. Each cell
// sums the position, normal, colour and emission of the surface in it, weighted by area. A flood fill finds the
// outside, and each face between an occupied cell and an outside one is a quad. A corner p then sinks along the mean
// normal of its cells, by max of n_i . (p - c_i) over their centroids c_i and normals n_i, and 0.3 of a cell more.

#include "bake/lod/voxel_remesh.hpp"

#include "bake/geometry/grid.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

constexpr std::uint32_t no_index = UINT32_MAX;
/// A fixed amount, so that the order of the sums does not depend on the thread count.
constexpr std::size_t batch_triangles = 1 << 15;
/// A batch that has listed this many sums has many surfaces in the same cells. From then on it lists no cell twice, and
/// the first few triangles in a cell stand for the rest.
constexpr std::size_t crowded_sums = 1 << 16;
constexpr std::uint8_t crowded_visits = 8;

/// Sums, weighted by area, over the surface in one cell.
struct CellSum {
    std::uint32_t cell = no_index;
    float weight = 0, emissive = 0;
    Vec3 point, normal, color;

    DRFT_INLINE void add(const CellSum& other) {
        weight += other.weight;
        emissive += other.emissive;
        point += other.point;
        normal += other.normal;
        color += other.color;
    }
};

/// Triangles of one placement of a source.
struct TriangleRange {
    const RemeshSource* source;
    const Mat4* placement;
    std::size_t first, end, step;
};

template <class T>
DRFT_INLINE T blend(std::span<const T> values, const std::uint32_t* corners, Vec3 barycentric, T absent) {
    if (values.size() <= 1) return values.empty() ? absent : values[0];
    return values[corners[0]] * barycentric.x + values[corners[1]] * barycentric.y + values[corners[2]] * barycentric.z;
}

/// Sums the triangles of one batch by cell.
class Voxeliser {
public:
    explicit Voxeliser(const Grid& grid)
        : grid_(grid), last_(to_float(grid.centre_of(grid.count() - 1)) - Vec3{1, 1, 1}),
          across_(static_cast<std::uint32_t>(grid.size.x)), layer_(static_cast<std::uint32_t>(grid.stride(2))) {}

    void sample(const TriangleRange& range) {
        const RemeshSource& source = *range.source;
        const auto scale = static_cast<float>(1 / grid_.step);
        const Vec3 origin = to_float(grid_.origin);
        const float facing = range.placement != nullptr && determinant(*range.placement) < 0 ? -1.0F : 1.0F;
        const auto corner = [&](std::uint32_t index) {
            const Vec3 point = source.surface.positions[index];
            return ((range.placement != nullptr ? transform_point(*range.placement, point) : point) - origin) * scale;
        };
        for (std::size_t triangle = range.first; triangle < range.end; triangle += range.step) {
            const std::uint32_t* indices = &source.surface.indices[3 * triangle];
            const Vec3 a = corner(indices[0]), ab = corner(indices[1]) - a, ac = corner(indices[2]) - a;
            const Vec3 normal = cross(ab, ac) * facing;
            const float area = length(normal);
            if (!(area > 0)) continue;
            const auto add = [&](std::uint32_t cell, Vec3 point, Vec3 barycentric, float weight, Vec3 weighted_normal) {
                sum_for(cell).add({cell, weight, blend(source.emissive, indices, barycentric, 0.0F) * weight,
                                   point * weight, weighted_normal,
                                   blend(source.colors, indices, barycentric, {1, 1, 1}) * weight});
            };
            if (dot(ab, ab) + dot(ac, ac) < 0.125F) {
                // Triangles this small leave no gaps though each counts only where its centre is.
                const Vec3 middle = a + (ab + ac) * (1.0F / 3);
                add(cell_at(middle), middle, {1.0F / 3, 1.0F / 3, 1.0F / 3}, area, normal);
                continue;
            }
            const float weight = std::min(area, 1.0F);
            const Vec3 unit = normal / area;
            const Triangle3d corners = {to_double(inside(a)), to_double(inside(a + ab)), to_double(inside(a + ac))};
            if (!visits_.empty() && is_saturated(min(min(a, a + ab), a + ac), max(max(a, a + ab), a + ac))) continue;
            for_each_touched_cell(grid_, corners, [&](std::size_t cell, DVec3 exact) {
                if (!visits_.empty()) {
                    if (visits_[cell] == crowded_visits) return;
                    ++visits_[cell];
                }
                const Vec3 point = to_float(exact);
                const float to_b = std::clamp(dot(cross(point - a, ac), unit) * facing / area, 0.0F, 1.0F);
                const float to_c = std::clamp(dot(cross(ab, point - a), unit) * facing / area, 0.0F, 1 - to_b);
                add(static_cast<std::uint32_t>(cell), point, {1 - to_b - to_c, to_b, to_c}, weight, unit * weight);
            });
        }
    }

    /// A cell may be listed more than once.
    std::vector<CellSum> take() {
        for (const CellSum& sum : cache_)
            if (sum.cell != no_index) sums_.push_back(sum);
        return std::move(sums_);
    }

private:
    /// Rounding must not put anything in the outermost cells, which the flood starts from.
    DRFT_INLINE Vec3 inside(Vec3 point) const { return min(max(point, {1, 1, 1}), last_ + Vec3{0.49F, 0.49F, 0.49F}); }

    DRFT_INLINE std::uint32_t cell_at(Vec3 point) const {
        const Vec3 at = inside(point);
        const auto whole = [](float value) { return static_cast<std::uint32_t>(static_cast<std::int32_t>(value)); };
        return whole(at.x) + across_ * whole(at.y) + layer_ * whole(at.z);
    }

    DRFT_INLINE CellSum& sum_for(std::uint32_t cell) {
        CellSum& sum = cache_[cell * 0x9E3779B1U >> 20];
        if (sum.cell != cell) [[unlikely]] {
            if (sum.cell != no_index) list(sum);
            sum = {};
            sum.cell = cell;
        }
        return sum;
    }

    /// Whether no cell of a box wants another visit.
    bool is_saturated(Vec3 low, Vec3 high) const {
        const Vector3<std::size_t> from = grid_.coordinates(cell_at(low)), to = grid_.coordinates(cell_at(high));
        for (std::size_t z = from.z; z <= to.z; ++z)
            for (std::size_t y = from.y; y <= to.y; ++y)
                for (std::size_t x = from.x; x <= to.x; ++x)
                    if (visits_[grid_.index(x, y, z)] != crowded_visits) return false;
        return true;
    }

    void list(const CellSum& sum) {
        if (sums_.size() < crowded_sums) return sums_.push_back(sum);
        if (slots_.empty()) {
            slots_.assign(grid_.count(), no_index);
            visits_.resize(grid_.count());
        }
        std::uint32_t& slot = slots_[sum.cell];
        if (slot != no_index) return sums_[slot].add(sum);
        slot = static_cast<std::uint32_t>(sums_.size());
        sums_.push_back(sum);
    }

    const Grid& grid_;
    Vec3 last_; ///< The centre of the last cell that may be occupied.
    std::uint32_t across_, layer_;
    std::vector<CellSum> cache_ = std::vector<CellSum>(1 << 12), sums_;
    /// For each cell, once the batch is crowded.
    std::vector<std::uint32_t> slots_;
    std::vector<std::uint8_t> visits_;
};

std::vector<Aabb> source_bounds(std::span<const RemeshSource> sources, Tasks& tasks) {
    std::vector<Aabb> boxes(sources.size());
    tasks.parallel_for(sources.size(), 4, [&](std::size_t begin, std::size_t end, unsigned) {
        for (std::size_t i = begin; i < end; ++i) {
            Aabb box;
            for (const Vec3 point : sources[i].surface.positions) box = merge(box, point);
            if (!sources[i].surface.indices.empty()) boxes[i] = box;
        }
    });
    return boxes;
}

std::vector<std::vector<TriangleRange>> plan_batches(std::span<const RemeshSource> sources, std::span<const Aabb> boxes,
                                                     double step) {
    std::vector<std::vector<TriangleRange>> batches;
    std::size_t filled = batch_triangles;
    for (std::size_t i = 0; i < sources.size(); ++i) {
        const RemeshSource& source = sources[i];
        const std::size_t count = source.surface.indices.size() / 3;
        for (std::size_t copy = 0; count > 0 && copy < std::max<std::size_t>(source.placements.size(), 1); ++copy) {
            const Mat4* placement = source.placements.empty() ? nullptr : &source.placements[copy];
            // A forest has far more triangles than its file. A few of them stand for a copy that is smaller than a
            // cell.
            const bool tiny =
                placement != nullptr && max_component(extent(transform_bounds(*placement, boxes[i]))) < step;
            const std::size_t skip = tiny ? count / 32 | 1 : 1;
            for (std::size_t first = 0; first < count; first += batch_triangles * skip) {
                if (filled >= batch_triangles) {
                    batches.emplace_back();
                    filled = 0;
                }
                batches.back().push_back(
                    {&source, placement, first, std::min(count, first + batch_triangles * skip), skip});
                filled += (batches.back().back().end - first) / skip;
            }
        }
    }
    return batches;
}

/// The occupied cells, and the surface between them and the outside.
class SurfaceExtractor {
public:
    SurfaceExtractor(const Grid& grid, const DAabb& bounds)
        : grid_(grid), lowest_(to_float((bounds.min - grid.origin) / grid.step)),
          highest_(to_float((bounds.max - grid.origin) / grid.step)), occupied_(grid.count()),
          cell_slots_(grid.count(), no_index) {}

    void add(std::span<const CellSum> sums) {
        for (const CellSum& sum : sums) {
            if (std::exchange(occupied_[sum.cell], 1) != 0) {
                cells_[cell_slots_[sum.cell]].add(sum);
            } else {
                cell_slots_[sum.cell] = static_cast<std::uint32_t>(cells_.size());
                cells_.push_back(sum);
            }
        }
    }

    std::optional<RemeshResult> build(std::size_t max_triangles, std::size_t* needed) {
        const std::vector<std::uint8_t> outside = flood_from_outside(grid_, occupied_);
        std::size_t triangles = 0;
        for (const CellSum& sum : cells_)
            for (std::size_t axis = 0; axis < 3; ++axis)
                for (const std::size_t beside : {sum.cell - grid_.stride(axis), sum.cell + grid_.stride(axis)})
                    triangles += outside[beside] != 0 ? 2U : 0U;
        if (needed != nullptr) *needed = triangles;
        if (triangles == 0 || triangles > max_triangles) return {};
        vertices_.assign(grid_.count(), no_index);
        for (std::size_t cell = 0; cell < grid_.count(); ++cell) {
            if (occupied_[cell] == 0) continue;
            for (std::size_t axis = 0; axis < 3; ++axis) {
                const std::size_t out = grid_.stride(axis), u = grid_.stride((axis + 1) % 3),
                                  v = grid_.stride((axis + 2) % 3);
                if (outside[cell - out] != 0) add_quad(cell, v, u, outside);
                if (outside[cell + out] != 0) add_quad(cell + out, u, v, outside);
            }
        }
        return std::move(result_);
    }

private:
    /// A corner has the number of the cell whose lowest corner it is.
    void add_quad(std::size_t corner, std::size_t u, std::size_t v, std::span<const std::uint8_t> outside) {
        for (const std::size_t at : {corner, corner + u, corner + u + v, corner, corner + u + v, corner + v}) {
            if (vertices_[at] == no_index) vertices_[at] = add_vertex(at, outside);
            result_.indices.push_back(vertices_[at]);
        }
    }

    std::uint32_t add_vertex(std::size_t corner, std::span<const std::uint8_t> outside) {
        const Vec3 on_grid = to_float(grid_.centre_of(corner)) - Vec3{0.5F, 0.5F, 0.5F};
        Vec3 point = min(max(on_grid, lowest_), highest_);
        CellSum mean;
        Vec3 outward;
        float height = 0;
        for (std::size_t i = 0; i < 8; ++i) {
            const std::size_t cell = corner - grid_.index(i & 1, i >> 1 & 1, i >> 2);
            if (outside[cell] != 0) outward += to_float(grid_.centre_of(cell)) - on_grid;
            if (occupied_[cell] == 0) continue;
            const CellSum& sum = cells_[cell_slots_[cell]];
            const Vec3 normal = normalize(sum.normal / sum.weight);
            mean.add({no_index, 1, sum.emissive / sum.weight, {}, normal, sum.color / sum.weight});
            height = std::max(height, dot(normal, point - sum.point / sum.weight));
        }
        const bool agreed = length(mean.normal) >= 0.5F * mean.weight;
        const Vec3 normal = normalize(agreed ? mean.normal : outward, {0, 1, 0});
        if (agreed) {
            // A corner can stand a whole diagonal above the surface.
            float depth = std::min(height, 1.75F);
            while (depth > 0.05F && outside[grid_.cell_at(to_double(point - normal * depth))] != 0) depth *= 0.75F;
            point -= normal * (depth + 0.3F);
        }
        result_.positions.push_back(to_float(grid_.origin + to_double(point) * grid_.step));
        result_.normals.push_back(normal);
        result_.colors.push_back(mean.color / mean.weight);
        result_.emissive.push_back(mean.emissive / mean.weight);
        return static_cast<std::uint32_t>(result_.positions.size() - 1);
    }

    const Grid& grid_;
    Vec3 lowest_, highest_;
    std::vector<std::uint8_t> occupied_;
    std::vector<std::uint32_t> cell_slots_, vertices_;
    std::vector<CellSum> cells_;
    RemeshResult result_;
};

} // namespace

std::optional<RemeshResult> voxel_remesh(std::span<const RemeshSource> sources, unsigned cells,
                                         std::size_t max_triangles, Tasks* tasks, std::size_t* needed) {
    DRFT_ASSERT(cells >= 4 && cells <= 192);
    Tasks& threads = tasks_or_serial(tasks);
    const std::vector<Aabb> boxes = source_bounds(sources, threads);
    DAabb bounds;
    for (std::size_t i = 0; i < sources.size(); ++i) {
        if (is_empty(boxes[i])) continue;
        if (sources[i].placements.empty()) bounds = merge(bounds, to_double(boxes[i]));
        for (const Mat4& placement : sources[i].placements)
            bounds = merge(bounds, transform_bounds(to_double(placement), to_double(boxes[i])));
    }
    const double longest = is_empty(bounds) ? 0 : max_component(extent(bounds));
    if (!(longest > 1e-30 && longest < 1e37)) return {};

    // One layer of empty cells lies all round.
    Grid grid = {.origin = {}, .step = longest / cells, .size = {}};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const double layers = std::clamp<double>(std::ceil(extent(bounds)[axis] / grid.step), 1, cells);
        grid.size[axis] = static_cast<std::size_t>(layers) + 2;
        grid.origin[axis] = centre(bounds)[axis] - (layers / 2 + 1) * grid.step;
    }

    const std::vector<std::vector<TriangleRange>> batches = plan_batches(sources, boxes, grid.step);
    SurfaceExtractor extractor(grid, bounds);
    // A batch may list every cell.
    const std::size_t at_once =
        std::clamp<std::size_t>((1 << 22) / grid.count(), std::min(threads.thread_count(), 64U), 64);
    for (std::size_t first = 0; first < batches.size(); first += at_once) {
        std::vector<std::vector<CellSum>> sums(std::min(at_once, batches.size() - first));
        threads.parallel_for(sums.size(), 1, [&](std::size_t i, std::size_t, unsigned) {
            Voxeliser voxeliser(grid);
            for (const TriangleRange& range : batches[first + i]) voxeliser.sample(range);
            sums[i] = voxeliser.take();
        });
        for (const std::vector<CellSum>& batch : sums) extractor.add(batch);
    }
    return extractor.build(max_triangles, needed);
}

} // namespace drft::bake_detail
