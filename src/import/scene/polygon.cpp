#include "import/scene/polygon.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace drft::import_detail {
namespace {

/// Twice the signed area.
double area(DVec2 a, DVec2 b, DVec2 c) {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

/// Areas below this, in the unit square, are rounding.
constexpr double flat = 1e-14;

} // namespace

/// False if the polygon has no plane.
bool Triangulator::flatten(std::span<const DVec3> corners) {
    const auto count = static_cast<std::uint32_t>(corners.size());
    DVec3 normal;
    DAabb box;
    for (std::uint32_t i = 0; i < count; ++i) {
        normal += cross(corners[i] - corners[0], corners[(i + 1) % count] - corners[0]);
        box = merge(box, corners[i]);
    }
    const DVec3 size = abs(normal);
    const std::size_t facing = size.x > size.y && size.x > size.z ? 0 : size.y > size.z ? 1 : 2;
    std::size_t u = (facing + 1) % 3, v = (facing + 2) % 3;
    if (normal[facing] < 0) std::swap(u, v);
    const DVec3 sides = extent(box);
    if (!is_finite(normal) || !is_finite(sides) || size[facing] == 0 || sides[u] == 0 || sides[v] == 0) return false;
    ring_.resize(count);
    for (std::uint32_t i = 0; i < count; ++i) {
        const DVec3 offset = corners[i] - box.min;
        ring_[i] = {{offset[u] / sides[u], offset[v] / sides[v]}, (i + count - 1) % count, (i + 1) % count, false};
    }
    return true;
}

double Triangulator::turn(std::uint32_t corner) const {
    return area(ring_[ring_[corner].before].at, ring_[corner].at, ring_[ring_[corner].after].at);
}

std::size_t Triangulator::cell_along(double offset) const {
    return std::min(cells_across_ - 1, static_cast<std::size_t>(offset * static_cast<double>(cells_across_)));
}

void Triangulator::sort_into_cells() {
    cells_across_ = 1 + static_cast<std::size_t>(std::sqrt(static_cast<double>(ring_.size())) / 2);
    const auto cell = [&](std::uint32_t i) {
        return cell_along(ring_[i].at.y) * cells_across_ + cell_along(ring_[i].at.x);
    };
    cell_starts_.assign(cells_across_ * cells_across_ + 1, 0);
    for (std::uint32_t i = 0; i < ring_.size(); ++i)
        if (turn(i) <= flat) ++cell_starts_[cell(i)];
    std::partial_sum(cell_starts_.begin(), cell_starts_.end(), cell_starts_.begin());
    cell_corners_.resize(cell_starts_.back());
    for (std::uint32_t i = 0; i < ring_.size(); ++i)
        if (turn(i) <= flat) cell_corners_[--cell_starts_[cell(i)]] = i;
}

bool Triangulator::is_ear(std::uint32_t corner) {
    if (turn(corner) <= flat) return false;
    const DVec2 a = ring_[ring_[corner].before].at, b = ring_[corner].at, c = ring_[ring_[corner].after].at;
    const std::size_t left = cell_along(std::min({a.x, b.x, c.x})), right = cell_along(std::max({a.x, b.x, c.x}));
    const std::size_t top = cell_along(std::max({a.y, b.y, c.y}));
    for (std::size_t row = cell_along(std::min({a.y, b.y, c.y})); row <= top; ++row) {
        const std::uint32_t end = cell_starts_[row * cells_across_ + right + 1];
        for (std::uint32_t i = cell_starts_[row * cells_across_ + left]; i < end; ++i, ++work_) {
            const Corner& other = ring_[cell_corners_[i]];
            const DVec2 p = other.at;
            if (other.cut_off || p == a || p == b || p == c) continue;
            if (area(a, b, p) >= -flat && area(b, c, p) >= -flat && area(c, a, p) >= -flat) return false;
        }
    }
    return true;
}

void Triangulator::cut_ears() {
    sort_into_cells();
    // A ring that crosses itself can run out of ears, or make each dear to find. It is then cut as it comes.
    const std::uint64_t allowed_work = 20'000 * std::uint64_t{ring_.size()};
    work_ = 0;
    std::size_t left = ring_.size(), passed = 0;
    for (std::uint32_t corner = 1; left > 2; ++work_) {
        Corner& here = ring_[corner];
        const bool needless = here.at == ring_[here.after].at || (passed >= left && std::abs(turn(corner)) <= flat);
        if (left > 3 && !needless && passed < 2 * left && work_ < allowed_work && !is_ear(corner)) {
            ++passed;
            corner = here.after;
            continue;
        }
        triangles_.insert(triangles_.end(), {here.before, corner, here.after});
        ring_[here.before].after = here.after;
        ring_[here.after].before = here.before;
        here.cut_off = true;
        --left;
        passed = 0;
        // Skipping a corner keeps the ears small.
        corner = ring_[here.after].after;
    }
}

std::span<const std::uint32_t> Triangulator::cut(std::span<const DVec3> corners) {
    const auto count = static_cast<std::uint32_t>(corners.size());
    triangles_.clear();
    bool fan = count == 3;
    if (count == 4) {
        const DVec3 diagonal = corners[2] - corners[0];
        fan = dot(cross(corners[1] - corners[0], diagonal), cross(diagonal, corners[3] - corners[0])) > 0;
    }
    if (!fan) {
        const bool planar = flatten(corners);
        fan = true;
        for (std::uint32_t i = 0; planar && fan && i < count; ++i) fan = turn(i) > flat;
    }
    if (fan)
        for (std::uint32_t i = 2; i < count; ++i) triangles_.insert(triangles_.end(), {0, i - 1, i});
    else
        cut_ears();
    return triangles_;
}

} // namespace drft::import_detail
