#pragma once

#include "base/lanes.hpp"
#include "collide/surface/mesh_layout.hpp"

#include <drft/collide/hits.hpp>

#include <bit>
#include <utility>

namespace drft::collide_detail {
DRFT_LANES_BEGIN

inline constexpr std::size_t walk_stack_size = (TreeNode::width - 1) * TreeNode::max_depth + TreeNode::width;

DRFT_INLINE F32x8 steps_of(const TreeNode& node, std::size_t row) {
    return convert<float>(load_widened<std::uint8_t, 8>(node.planes[row]));
}

/// TreeNode::step in every lane, without leaving the vector registers.
DRFT_INLINE F32x8 step_of(const TreeNode& node, unsigned axis) {
    std::uint32_t exponents = 0;
    std::memcpy(&exponents, reinterpret_cast<const char*>(&node) + offsetof(TreeNode, step_exponents), 4);
    return reinterpret<float>((U32x8::splat(exponents) << static_cast<int>(23 - 8 * axis)) & 0x7F800000U);
}

/// A box moving along a segment, in single precision, for culling only. Every bound is widened by `slack`, which is
/// more than all the rounding in here adds up to, so it finds whatever the exact segment touches.
/// Distances are metres along the axis that the segment mostly follows.
struct CullingPath {
    /// False if it cannot touch `bounds`. The segment is finite and has a length.
    DRFT_INLINE bool start(const Ray& ray, Vec3 half_extents, const Aabb& bounds) {
        metres_per_fraction = max_component(abs(ray.delta));
        const DVec3 heading = ray.delta / metres_per_fraction;
        const DVec3 low = to_double(bounds.min - half_extents), high = to_double(bounds.max + half_extents);
        const double scale = max_component(max(high, -low));
        // Skipping to the bounds keeps the numbers as small as the mesh's own, however far off the segment starts.
        const double outside = max_component(max(low - ray.origin, ray.origin - high));
        slack = static_cast<float>(0x1p-20 * scale + 0x1p-48 * __builtin_fabs(outside)) + 1e-15F;
        skipped = 0;
        DVec3 from = ray.origin;
        if (outside > scale) [[unlikely]] {
            const DVec3 size = abs(heading);
            const std::size_t axis = size.x == 1 ? 0 : size.y == 1 ? 1 : 2;
            const double entry = ((heading[axis] > 0 ? low : high)[axis] - from[axis]) * heading[axis] - slack;
            if (entry > 0) from += heading * (skipped = entry);
            if (!(max_component(abs(from)) <= 4 * (scale + slack) && slack < 1e15F)) return false;
            slack *= 2;
        }
        origin = to_float(from);
        direction = to_float(heading);
        DRFT_UNROLL
        for (std::size_t axis = 0; axis < 3; ++axis) {
            // From the delta, not the heading, so that it need not wait for that division.
            const auto sign = static_cast<float>(__builtin_copysign(1, ray.delta[axis]));
            const double size = metres_per_fraction / __builtin_fabs(ray.delta[axis]);
            const float inverse = static_cast<float>(size < 1e20 ? size : 1e20) * sign;
            const float reach = (half_extents[axis] + slack) * sign;
            near_row[axis] = 2 * axis + (std::bit_cast<std::uint32_t>(sign) >> 31);
            inverses[axis] = F32x8::splat(inverse);
            near_offsets[axis] = F32x8::splat(-(origin[axis] + reach) * inverse);
            far_offsets[axis] = F32x8::splat(-(origin[axis] - reach) * inverse);
        }
        stop_at(1);
        return true;
    }

    DRFT_INLINE void stop_at(double fraction) {
        const double metres = fraction * metres_per_fraction - skipped;
        limit = static_cast<float>(metres < 1e30 ? metres > -1e30 ? metres : -1e30 : 1e30) + slack;
    }

    /// Which of a node's children it meets before `limit`, and how far along.
    DRFT_INLINE unsigned meets(const TreeNode& node, F32x8& entry) const {
        F32x8 in[3], out[3];
        DRFT_UNROLL
        for (unsigned axis = 0; axis < 3; ++axis) {
            const F32x8 per_step = step_of(node, axis) * inverses[axis], corner = F32x8::splat(node.origin[axis]);
            in[axis] = loose_multiply_add(steps_of(node, near_row[axis]), per_step,
                                          loose_multiply_add(corner, inverses[axis], near_offsets[axis]));
            out[axis] = loose_multiply_add(steps_of(node, near_row[axis] ^ 1), per_step,
                                           loose_multiply_add(corner, inverses[axis], far_offsets[axis]));
        }
        return passes(in, out, entry) & node.used_slots;
    }

    /// Likewise for eight boxes in metres: minima in row 2 * axis, maxima in the next.
    DRFT_INLINE unsigned meets(const F32x8 (&planes)[6], F32x8& entry) const {
        F32x8 in[3], out[3];
        DRFT_UNROLL
        for (unsigned axis = 0; axis < 3; ++axis) {
            in[axis] = loose_multiply_add(planes[near_row[axis]], inverses[axis], near_offsets[axis]);
            out[axis] = loose_multiply_add(planes[near_row[axis] ^ 1], inverses[axis], far_offsets[axis]);
        }
        return passes(in, out, entry);
    }

    DRFT_INLINE unsigned passes(const F32x8 (&in)[3], const F32x8 (&out)[3], F32x8& entry) const {
        entry = max(max(in[0], in[1]), max(in[2], F32x8::splat(0)));
        return bits(entry <= min(min(out[0], out[1]), min(out[2], F32x8::splat(limit))));
    }

    F32x8 inverses[3], near_offsets[3], far_offsets[3];
    std::size_t near_row[3];
    Vec3 origin, direction;
    float slack, limit;
    double skipped, metres_per_fraction;
};

DRFT_INLINE void prefetch_lines(const char* start) {
    DRFT_UNROLL
    for (int line = 0; line < 3; ++line) __builtin_prefetch(start + 64 * line);
}

/// Calls `visitor.visit(packet)` for the packets whose boxes the path meets, near ones first, until it returns false.
/// It may lower the path's `limit`. A Path is anything with CullingPath's `meets` and `limit`.
/// With `Postpone`, each packet waits until the next is found, by when it has come from memory. That pays where a visit
/// is cheap and mostly finds nothing.
template <bool Postpone = false, class Path, class Visitor>
DRFT_INLINE void walk_along(MeshView mesh, const Path& path, Visitor& visitor) {
    // An entry is the distance's bits above the child, so entries sort as integers.
    std::uint64_t stack[walk_stack_size];
    std::uint64_t* top = stack;
    const char* const sections[2] = {reinterpret_cast<const char*>(&mesh.node(0)),
                                     reinterpret_cast<const char*>(&mesh.packet_at(0)) - TreeNode::packet_bit};
    const auto address = [&](std::uint64_t entry) {
        return sections[entry & TreeNode::packet_bit] + static_cast<std::uint32_t>(entry);
    };
    std::uint32_t child = 0, postponed = 0;
    for (;;) {
        if ((child & TreeNode::packet_bit) == 0) {
            const auto& node = *reinterpret_cast<const TreeNode*>(sections[0] + child);
            F32x8 entries;
            unsigned met = path.meets(node, entries);
            if (met != 0) {
                const int first = std::countr_zero(met);
                child = node.children[first];
                prefetch_lines(address(child));
                met &= met - 1;
                if (met == 0) continue;

                std::uint32_t distances[TreeNode::width];
                entries.store(distances);
                std::uint64_t nearest = std::uint64_t{distances[first]} << 32 | child;
                std::uint64_t* const bottom = top;
                do {
                    const int slot = std::countr_zero(met);
                    std::uint64_t entry = std::uint64_t{distances[slot]} << 32 | node.children[slot];
                    prefetch_lines(address(entry));
                    for (std::uint64_t* at = bottom; at != top; ++at) {
                        const std::uint64_t other = *at;
                        *at = other > entry ? other : entry;
                        entry = other > entry ? entry : other;
                    }
                    *top++ = nearest > entry ? nearest : entry;
                    nearest = nearest > entry ? entry : nearest;
                    met &= met - 1;
                } while (met != 0);
                child = static_cast<std::uint32_t>(nearest);
                continue;
            }
        } else {
            if constexpr (Postpone) std::swap(child, postponed);
            if (child != 0 && !visitor.visit(*reinterpret_cast<const Packet*>(sections[1] + child))) return;
        }
        do {
            if (top == stack) {
                if (postponed != 0) visitor.visit(*reinterpret_cast<const Packet*>(sections[1] + postponed));
                return;
            }
            --top;
        } while (std::bit_cast<float>(static_cast<std::uint32_t>(*top >> 32)) > path.limit);
        child = static_cast<std::uint32_t>(*top);
    }
}

/// A value for each vertex of a packet, eight to a group, and a way to spread them to its triangles' corners.
struct VertexValues {
    /// `vertices` holds a vertex number in the low 5 bits of each lane.
    template <std::size_t Groups>
    DRFT_INLINE F32x8 at(I32x8 vertices) const {
#ifdef DRFT_LANES_AVX2
        const auto picks = __builtin_bit_cast(__m256i, vertices.part[0]);
        __m256 picked = _mm256_permutevar8x32_ps(groups[0].part[0], picks);
        DRFT_UNROLL
        for (std::size_t group = 1; group < Groups; ++group)
            picked = _mm256_blendv_ps(picked, _mm256_permutevar8x32_ps(groups[group].part[0], picks),
                                      _mm256_castsi256_ps(_mm256_slli_epi32(picks, group == 1 ? 28 : 27)));
        return {{picked}};
#else
        float table[8 * Groups], picked[8];
        std::int32_t picks[8];
        std::memcpy(table, groups, sizeof table);
        (vertices & 31).store(picks);
        DRFT_UNROLL
        for (std::size_t lane = 0; lane < 8; ++lane) picked[lane] = table[picks[lane]];
        return F32x8::load(picked);
#endif
    }

    F32x8 groups[3];
};

DRFT_LANES_END
} // namespace drft::collide_detail
