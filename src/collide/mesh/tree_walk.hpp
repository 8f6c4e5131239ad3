#pragma once

#include "base/internal/lanes.hpp"
#include "collide/mesh/lane_pick.hpp"
#include "collide/mesh/mesh_layout.hpp"

#include <drft/collide/hits.hpp>

#include <algorithm>
#include <bit>
#include <limits>

namespace drft::collide_detail {
DRFT_LANES_BEGIN

inline constexpr std::size_t walk_stack_size = (TreeNode::width - 1) * TreeNode::max_depth + TreeNode::width;

DRFT_INLINE F32x8 steps_of(const TreeNode& node, std::size_t row) {
    return convert<float>(load_widened<std::uint8_t, 8>(node.planes[row]));
}

/// The word that holds a node's step exponents and used slots, in every lane.
DRFT_INLINE U32x8 exponents_and_slots(const TreeNode& node) {
    // Loaded as a float, or the compiler shifts it in a general register, which takes twice as long.
    float exponents = 0;
    std::memcpy(&exponents, reinterpret_cast<const char*>(&node) + offsetof(TreeNode, step_exponents), 4);
    return reinterpret<std::uint32_t>(F32x8::splat(exponents));
}

/// TreeNode::step in every lane.
DRFT_INLINE F32x8 step_of(const TreeNode& node, unsigned axis) {
    return reinterpret<float>((exponents_and_slots(node) << static_cast<int>(23 - 8 * axis)) & 0x7F800000U);
}

/// The last lane repeats z.
template <class T>
DRFT_INLINE Lanes<T, 4> lanes_of(const Vector3<T>& v) {
    return four(v.x, v.y, v.z, v.z);
}

/// In every lane.
template <class T>
DRFT_INLINE Lanes<T, 4> greatest(Lanes<T, 4> v) {
    v = max(v, pick<1, 0, 3, 2>(v, v));
    return max(v, pick<2, 3, 0, 1>(v, v));
}

/// A box moving along a segment, in single precision, for culling only. Every bound is widened by `slack`, which is
/// more than all the rounding in here adds up to, so it finds whatever the exact segment touches.
/// Distances are metres along the axis that the segment mostly follows.
struct CullingPath {
    /// False if it cannot touch `bounds`, is not finite or has no length.
    DRFT_INLINE bool start(const Ray& ray, Vec3 half_extents, const Aabb& bounds) {
        const F64x4 delta = lanes_of(ray.delta), size = abs(delta), longest = greatest(size);
        if (!all((size < std::numeric_limits<double>::infinity()) & (longest > 0.0))) return false;
        metres_per_fraction = longest[0];

        // Between them, these two hold each of the six bounds.
        const F32x4 furthest = max(abs(F32x4::load(&bounds.min)), abs(F32x4::load(&bounds.min.z)));
        const F32x4 scale = greatest(furthest) + max_component(half_extents);
        F32x4 slacks = scale * 0x1p-20F + 1e-15F;
        F64x4 from = lanes_of(ray.origin);
        skipped = 0;
        if (!all(abs(from) <= convert<double>(scale + scale))) [[unlikely]] {
            DVec3 nearer;
            if (!skip_to_bounds(ray, half_extents, bounds, scale[0], nearer)) return false;
            from = lanes_of(nearer);
            slacks = F32x4::splat(slack);
        }
        slack = slacks[0];

        const F32x4 inverse = convert<float>(with_sign_of(delta, min(longest / size, F64x4::splat(1e20))));
        const F32x4 place = convert<float>(from), reach = (lanes_of(half_extents) + slacks) * abs(inverse);
        const F32x4 near = loose_multiply_add(-place, inverse, -reach),
                    far = loose_multiply_add(-place, inverse, reach);
        place.store(origin);
        DRFT_UNROLL
        for (std::size_t axis = 0; axis < 3; ++axis) {
            near_row[axis] = 2 * axis + ((bits(reinterpret<std::int64_t>(delta)) >> axis) & 1U);
            inverses[axis] = F32x8::splat(inverse[axis]);
            near_offsets[axis] = F32x8::splat(near[axis]);
            far_offsets[axis] = F32x8::splat(far[axis]);
        }
        stop_at(1);
        return true;
    }

    /// Keeps the numbers as small as the mesh's own, however far off the segment starts. Sets `skipped` and `slack`.
    [[gnu::noinline]] bool skip_to_bounds(Ray ray, Vec3 half_extents, const Aabb& bounds, double scale, DVec3& from) {
        if (!is_finite(ray.origin)) return false;
        const DVec3 heading = ray.delta / metres_per_fraction, size = abs(heading);
        const double margin = 0x1p-20 * scale + 0x1p-48 * max_component(abs(ray.origin)) + 1e-15;
        const std::size_t axis = size.x == 1 ? 0 : size.y == 1 ? 1 : 2;
        const Vec3 facing = heading[axis] > 0 ? bounds.min - half_extents : bounds.max + half_extents;
        skipped = std::max((facing[axis] - ray.origin[axis]) * heading[axis] - margin, 0.0);
        from = ray.origin + heading * skipped;
        if (!(max_component(abs(from)) <= 4 * (scale + margin) && margin < 1e15)) return false;
        slack = static_cast<float>(2 * margin);
        return true;
    }

    DRFT_INLINE void stop_at(double fraction) {
        const F64x2 metres = F64x2::splat(fraction * metres_per_fraction - skipped);
        limit = static_cast<float>(max(min(metres, F64x2::splat(1e30)), F64x2::splat(-1e30))[0]) + slack;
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
    float origin[4];
    float slack, limit;
    double skipped, metres_per_fraction;
};

template <std::size_t Count>
DRFT_INLINE void prefetch_lines(const char* start) {
    DRFT_UNROLL
    for (std::size_t line = 0; line < Count; ++line) prefetch(start, 64 * line);
}

/// Calls `visitor.visit(packet)` for the packets whose boxes the path meets, near ones first, until it returns false.
/// It may lower the path's `limit`. A Path is anything with CullingPath's `meets` and `limit`.
template <class Path, class Visitor>
DRFT_INLINE void walk_along(MeshView mesh, const Path& path, Visitor& visitor) {
    // An entry is the distance's bits above the child, so entries sort as integers.
    std::uint64_t stack[walk_stack_size];
    std::uint64_t* top = stack;
    const auto* const nodes = reinterpret_cast<const char*>(&mesh.node(0));
    const std::size_t to_packets = 4 * std::size_t{mesh.header().tree_words} - TreeNode::packet_bit;
    const auto address = [&](std::uint32_t child) {
        return nodes + child + (child & TreeNode::packet_bit) * to_packets;
    };
    for (std::uint32_t child = 0;;) {
        if ((child & TreeNode::packet_bit) == 0) {
            const auto& node = *reinterpret_cast<const TreeNode*>(nodes + child);
            F32x8 entries;
            unsigned met = path.meets(node, entries);
            // Siblings lie together, so they can be on their way before it is known which are met.
            prefetch_lines<TreeNode::width * sizeof(TreeNode) / 64>(address(node.children[0]));
            if (met != 0) {
                const int first = std::countr_zero(met);
                child = node.children[first];
                prefetch_lines<4>(address(child));
                met &= met - 1;
                if (met == 0) continue;

                std::uint32_t distances[TreeNode::width];
                entries.store(distances);
                std::uint64_t nearest = std::uint64_t{distances[first]} << 32 | child;
                std::uint64_t* const bottom = top;
                do {
                    const int slot = std::countr_zero(met);
                    std::uint64_t entry = std::uint64_t{distances[slot]} << 32 | node.children[slot];
                    prefetch_lines<4>(address(node.children[slot]));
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
        } else if (!visitor.visit(*reinterpret_cast<const Packet*>(nodes + to_packets + child))) {
            return;
        }
        do {
            if (top == stack) return;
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
        float table[8 * Groups];
        std::int32_t picks[8];
        std::memcpy(table, groups, sizeof table);
        (vertices & 31).store(picks);
        return join(four(table[picks[0]], table[picks[1]], table[picks[2]], table[picks[3]]),
                    four(table[picks[4]], table[picks[5]], table[picks[6]], table[picks[7]]));
#endif
    }

    F32x8 groups[3];
};

DRFT_LANES_END
} // namespace drft::collide_detail
