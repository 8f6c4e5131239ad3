// Smoothing groups. The faces of one group share a normal at each `v` that they share, whatever their materials. It
// is the sum of their own normals, each weighted by its angle there, so it does not depend on how they are divided.

#include "import/obj/smoothing.hpp"

#include "base/internal/elementary.hpp"
#include "import/io/text.hpp"

#include <algorithm>
#include <unordered_map>

namespace drft::import_detail::obj {
namespace {

/// 0 is flat.
std::uint32_t smoothing_group(std::string_view statement) {
    const std::string_view word = Tokenizer(statement).next();
    return static_cast<std::uint32_t>(count_in(word).value_or(equals_lower(word, "on") ? 1 : 0));
}

class NormalSmoother {
public:
    NormalSmoother(const Indices& total, FunctionRef<DVec3(std::uint32_t)> position_of)
        : total_(total), position_of_(position_of) {}

    void add_face(Block& block, std::size_t first, std::size_t size, std::uint32_t group) {
        std::vector<std::uint32_t>& listed = block.corner_normals.listed;
        if (std::exchange(block.corner_normals.kind, IndexList::Kind::listed) == IndexList::Kind::all_absent)
            listed.assign(block.corners.size(), absent);
        if (std::ranges::count(std::span(listed).subspan(first, size), absent) == 0) return;
        points_.clear();
        for (std::size_t i = 0; i < size; ++i) points_.push_back(position_of_(block.corners[first + i]));
        DVec3 area;
        for (std::size_t i = 2; i < size; ++i) area += cross(points_[i - 1] - points_[0], points_[i] - points_[0]);
        const DVec3 facing = normalize(area);
        if (!is_finite(facing)) return;
        for (std::size_t i = 0; i < size; ++i) {
            if (listed[first + i] != absent) continue;
            const DVec3 out = points_[i + 1 < size ? i + 1 : 0] - points_[i],
                        back = points_[(i > 0 ? i : size) - 1] - points_[i];
            const double angle = arc_tangent(length(cross(out, back)), dot(out, back));
            const std::uint32_t number = number_of(block.corners[first + i], group);
            normals[number] += to_float(facing * angle);
            listed[first + i] = total_[normal] + number;
        }
    }

    std::vector<Vec3> normals;

private:
    struct First {
        std::uint32_t group = 0, number = absent;
    };

    std::uint32_t number_of(std::uint32_t point, std::uint32_t group) {
        if (firsts_.empty()) firsts_.resize(total_[position]);
        First& first = firsts_[point];
        if (first.group == 0) first.group = group;
        std::uint32_t& number = first.group == group
                                    ? first.number
                                    : others_.try_emplace(std::uint64_t{group} << 32 | point, absent).first->second;
        if (number == absent) {
            number = static_cast<std::uint32_t>(normals.size());
            normals.emplace_back();
        }
        return number;
    }

    Indices total_;
    FunctionRef<DVec3(std::uint32_t)> position_of_;
    std::vector<DVec3> points_;
    std::vector<First> firsts_; ///< For each position. Most are in one group alone.
    std::unordered_map<std::uint64_t, std::uint32_t> others_;
};

} // namespace

std::vector<Vec3> smooth_normals(std::span<Block> blocks, const Indices& total,
                                 FunctionRef<DVec3(std::uint32_t)> position_of) {
    NormalSmoother smoother(total, position_of);
    std::uint32_t group = 0;
    for (Block& block : blocks) {
        std::size_t face = 0, corner = 0;
        const auto advance_to = [&](std::size_t end) {
            const bool smooths = group != 0 && block.corner_normals.kind != IndexList::Kind::as_position;
            if (!smooths && block.face_sizes.empty()) corner = 3 * (face = end);
            for (; face < end; ++face) {
                const std::size_t size = block.face_sizes.empty() ? 3 : block.face_sizes[face];
                if (smooths) smoother.add_face(block, corner, size, group);
                corner += size;
            }
        };
        for (const Statement& statement : block.statements) {
            if (statement.kind != Statement::Kind::smoothing) continue;
            advance_to(statement.faces_before);
            group = smoothing_group(statement.text);
        }
        advance_to(block.face_count);
    }
    for (Vec3& sum : smoother.normals) sum = normalize(sum);
    return std::move(smoother.normals);
}

} // namespace drft::import_detail::obj
