#pragma once

#include "collide/mesh/tree_walk.hpp"

namespace drft::collide_detail {
DRFT_LANES_BEGIN

/// For a set of axes along which a ray runs backward, the rows of a node's planes that it enters by and leaves by.
struct FacingRows {
    std::uint8_t entry[4], exit[4];
};
inline constexpr FacingRows facing_rows[8] = {{{0, 2, 4}, {1, 3, 5}}, {{1, 2, 4}, {0, 3, 5}}, {{0, 3, 4}, {1, 2, 5}},
                                              {{1, 3, 4}, {0, 2, 5}}, {{0, 2, 5}, {1, 3, 4}}, {{1, 2, 5}, {0, 3, 4}},
                                              {{0, 3, 5}, {1, 2, 4}}, {{1, 3, 5}, {0, 2, 4}}};

/// A CullingPath for a ray, in a quarter of the bytes and set up in a third of the instructions, since on a small mesh
/// setting up costs as much as two nodes. It is the slab test: a plane p is crossed at p * inverse + offset.
/// Distances are fractions of the ray, unless it needed `start_anywhere`.
struct RayPath {
    /// False if the ray is not finite or cannot touch `bounds`.
    DRFT_INLINE bool start(F64x4 from, F64x4 delta, const Aabb& bounds) {
        const F32x4 way = convert<float>(delta), place = convert<float>(from);
        // Over the whole of a ray, an axis with less than 1e-22 m of it moves far less than the least slack.
        const F32x4 inverse = max(min(1.0F / way, F32x4::splat(1e22F)), F32x4::splat(-1e22F));
        // Between them, these two hold each of the six bounds.
        const F32x4 furthest = max(abs(F32x4::load(&bounds.min)), abs(F32x4::load(&bounds.min.z)));
        // The roundings from here to a distance add up to at most 14 * 2^-24 of the largest coordinate.
        const F32x4 scale = greatest(max(furthest, abs(place)));
        const F32x4 slacks = loose_multiply_add(scale, F32x4::splat(0x1p-20F), F32x4::splat(1e-15F));
        const F32x4 ahead = with_sign_of(way, slacks);
        inverse.store(inverses);
        ((-place - ahead) * inverse).store(entry_offsets);
        ((ahead - place) * inverse).store(exit_offsets);
        place.store(origin);
        rows = facing_rows[bits(reinterpret<std::int32_t>(way)) & 7];
        slack = slacks[0];
        limit = 1;
        distance_per_fraction = 1 + 0x1p-20;
        distance_at_start = 0;
        // From farther off, the slack would be a ten-thousandth of the mesh, and cost more than moving the start does.
        if (all((abs(way) < 1e15F) & (abs(place) <= scale)) && any(furthest * 128.0F >= scale)) [[likely]]
            return true;
        return start_anywhere({{from[0], from[1], from[2]}, {delta[0], delta[1], delta[2]}}, bounds);
    }

    /// For a ray of any length, from any distance.
    [[gnu::noinline]] bool start_anywhere(const Ray& ray, const Aabb& bounds) {
        CullingPath path;
        if (!path.start(ray, {}, bounds)) return false;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            inverses[axis] = path.inverses[axis][0];
            entry_offsets[axis] = path.near_offsets[axis][0];
            exit_offsets[axis] = path.far_offsets[axis][0];
            origin[axis] = path.origin[axis];
        }
        slack = path.slack;
        limit = path.limit;
        distance_per_fraction = path.metres_per_fraction;
        distance_at_start = path.slack - path.skipped;
        return true;
    }

    /// After `start`: it then also finds all that comes within so many metres of the ray, on each axis.
    DRFT_INLINE void widen(Vec3 metres) {
        const F32x4 reach = lanes_of(metres) * abs(F32x4::load(inverses));
        (F32x4::load(entry_offsets) - reach).store(entry_offsets);
        (F32x4::load(exit_offsets) + reach).store(exit_offsets);
        slack += 4 * max_component(metres);
    }

    /// `fraction` is that of a point on the mesh.
    DRFT_INLINE void stop_at(double fraction) {
        limit = static_cast<float>(fraction * distance_per_fraction + distance_at_start);
    }

    /// The mask of the children that it meets before `limit`, and how far along.
    DRFT_INLINE I32x8 meets(const TreeNode& node, F32x8& entry) const {
        F32x8 in[3], out[3];
        DRFT_UNROLL
        for (unsigned axis = 0; axis < 3; ++axis) {
            const F32x8 inverse = F32x8::splat(inverses[axis]), corner = F32x8::splat(node.origin[axis]);
            const F32x8 per_step = step_of(node, axis) * inverse;
            in[axis] = loose_multiply_add(steps_of(node, rows.entry[axis]), per_step,
                                          loose_multiply_add(corner, inverse, F32x8::splat(entry_offsets[axis])));
            out[axis] = loose_multiply_add(steps_of(node, rows.exit[axis]), per_step,
                                           loose_multiply_add(corner, inverse, F32x8::splat(exit_offsets[axis])));
        }
        // An unused slot's limit is NaN, which `min` passes on from its second argument.
        const U32x8 slot_bits = join(four(1U, 2U, 4U, 8U), four(16U, 32U, 64U, 128U)) << 24;
        const I32x8 unused = equal(exponents_and_slots(node) & slot_bits, 0U);
        const F32x8 limits = reinterpret<float>(reinterpret<std::int32_t>(F32x8::splat(limit)) | unused);
        entry = max(max(in[0], in[1]), max(in[2], F32x8::splat(0)));
        return entry <= min(min(out[0], out[1]), min(out[2], limits));
    }

    alignas(16) float inverses[4], entry_offsets[4], exit_offsets[4], origin[4];
    FacingRows rows;
    float slack, limit;
    double distance_per_fraction, distance_at_start;
};

DRFT_LANES_END
} // namespace drft::collide_detail
