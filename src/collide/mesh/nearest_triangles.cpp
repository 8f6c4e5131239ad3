// Thins out a surface that is much finer than the shape on it, by branch and bound.
//
// Each side of the shape's bounds is a grid of cells, and each cell keeps its nearest triangle. Any plane that
// supports the shape bounds the distance of a triangle, or of a box of them, from below: by the height of its lowest
// corner over that plane. An exact distance yields such a plane, and neighbours come one after another, so the last
// few planes turn nearly everything away for a few dot products.

#include "collide/mesh/nearest_triangles.hpp"

#include "collide/internal/narrow_phase.hpp"
#include "collide/internal/shape_measures.hpp"

#include <algorithm>

namespace drft::collide_detail {
namespace {

/// The planes that last showed something to be too far, roughly the latest first.
class SupportPlanes {
public:
    /// `lowest` gives the thing's least extent along a direction.
    template <class Lowest>
    DRFT_INLINE bool show_beyond(float distance, Lowest lowest) {
        for (std::size_t i = 0; i < count_; ++i) {
            if (lowest(planes_[i].normal) - planes_[i].distance <= distance) continue;
            if (i > 0) std::swap(planes_[i - 1], planes_[i]);
            return true;
        }
        return false;
    }

    void add(const ConvexView& shape, Vec3 outward) {
        if (count_ > 0 && dot(planes_[0].normal, outward) > 0.9999999F) return;
        count_ = std::min(count_ + 1, std::size(planes_));
        std::copy_backward(planes_, planes_ + count_ - 1, planes_ + count_);
        planes_[0] = {outward, dot(outward, support(shape, outward))};
    }

private:
    Plane planes_[6];
    std::size_t count_ = 0;
};

class NearestTriangles {
public:
    NearestTriangles(const ShapeOnSurface& shape, float margin, float tolerance)
        : shape_(shape), centre_(interior_point(shape.view)), half_(own_half_extents(shape.view)), margin_(margin),
          // A round shape touches a face at one point, which only the very nearest triangle holds.
          tolerance_(shape.view.core <= Core::segment ? tolerance / 100 : tolerance),
          large_(size_of(shape.view) / 4 + margin / 2), small_(size_of(shape.view) / (2 * cells_across)) {
        std::ranges::fill(cells_, Cell{margin, no_triangle});
    }

    /// Whether a box may hold a triangle that is wanted.
    bool may_improve(const Aabb& box) {
        const Vec3 middle = relative(centre(box)), half = extent(box) * 0.5F;
        const float to_beat = 2 * max_component(half) <= small_ ? cells_[2 * cell_at(middle)].to_beat : margin_;
        return !planes_.show_beyond(to_beat, [&](Vec3 way) { return dot(way, middle) - dot(abs(way), half); });
    }

    /// Returns true if it is in reach and too large for a cell to stand for it.
    bool offer(const Triangle& triangle) {
        const Vec3 a = relative(triangle.corners[0]), b = relative(triangle.corners[1]),
                   c = relative(triangle.corners[2]);
        const auto lowest = [&](Vec3 way) { return std::min(std::min(dot(way, a), dot(way, b)), dot(way, c)); };
        const Vec3 u = b - a, v = c - a;
        if (std::max(dot(u, u), dot(v, v)) > large_ * large_) return !planes_.show_beyond(margin_, lowest);

        // A back, which may make no contact, must not hide a front.
        const bool from_behind = !triangle.two_sided && dot(cross(u, v), centre_ - a) < 0;
        Cell& cell = cells_[2 * cell_at(a + (u + v) * (1.0F / 3)) + (from_behind ? 1 : 0)];
        if (planes_.show_beyond(cell.to_beat, lowest) || Facet(a, b, c).is_degenerate()) return false;
        const std::optional<Proximity> nearest = proximity(shape_.view, triangle_view(a, b, c));
        if (!nearest) return false;
        planes_.add(shape_.view, nearest->normal);
        // A deep overlap is costly to measure, and need not be known closely.
        if (nearest->distance <= cell.to_beat)
            cell = {nearest->distance - std::max(tolerance_, -nearest->distance / 8), triangle.index};
        return false;
    }

    void visit_kept(Surface surface, FunctionRef<void(const Triangle&)> visit) const {
        for (const Cell& cell : cells_)
            if (cell.triangle != no_triangle) visit(triangle_of(surface, cell.triangle));
    }

private:
    static constexpr unsigned cells_across = 8;
    struct Cell {
        /// A later triangle must be clearly nearer, so that equals cost no exact test and the choice holds still.
        float to_beat;
        std::uint32_t triangle;
    };

    DRFT_INLINE Vec3 relative(Vec3 point) const { return to_float(to_double(point) - shape_.origin); }

    DRFT_INLINE unsigned cell_at(Vec3 point) const {
        const Vec3 own = shape_.view.placement.undo(point), beyond = abs(own) - half_;
        // The grid widens with distance, like a view from the shape.
        const float widening = std::max(max_component(beyond), 0.0F);
        const auto column = [&](float at, float half) {
            const float share = 0.5F + 0.5F * at / (half + widening);
            return static_cast<unsigned>(std::max(0.0F, std::min(share, 0.999F)) * cells_across);
        };
        const auto cell = [](unsigned axis, float along, unsigned row, unsigned across) {
            return ((2 * axis + (along < 0 ? 1 : 0)) * cells_across + row) * cells_across + across;
        };
        switch (greatest_axis(beyond)) {
        case 0: return cell(0, own.x, column(own.y, half_.y), column(own.z, half_.z));
        case 1: return cell(1, own.y, column(own.x, half_.x), column(own.z, half_.z));
        default: return cell(2, own.z, column(own.x, half_.x), column(own.y, half_.y));
        }
    }

    const ShapeOnSurface& shape_;
    Vec3 centre_, half_;
    float margin_, tolerance_;
    /// Metres across: of a triangle that no cell can stand for, and of a box that one cell can.
    float large_, small_;
    SupportPlanes planes_;
    Cell cells_[cells_across * cells_across * 6 * 2];
};

} // namespace

void visit_nearest_triangles(Surface surface, const ShapeOnSurface& shape, float margin, float tolerance,
                             FunctionRef<void(const Triangle&)> visit) {
    NearestTriangles nearest(shape, margin, tolerance);
    search_surface(
        surface, shape.bounds(margin), [&](const Aabb& box) { return nearest.may_improve(box); },
        [&](const Triangle& triangle) {
            if (nearest.offer(triangle)) visit(triangle_of(surface, triangle.index));
            return true;
        });
    nearest.visit_kept(surface, visit);
}

} // namespace drft::collide_detail
