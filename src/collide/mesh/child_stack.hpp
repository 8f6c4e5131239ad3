#pragma once

// The stack of a ray's walk. How many of a node's children a ray meets, and in what order, cannot be predicted, so with
// AVX2 they are sorted and pushed without a branch.

#include "base/internal/lanes.hpp"
#include "collide/mesh/mesh_layout.hpp"

#include <bit>
#include <limits>
#include <utility>

namespace drft::collide_detail {
DRFT_LANES_BEGIN

/// A child's key is the bits of its entry distance, which order as integers do, with its slot in the low three. With
/// this added, it is also the high word of a normal double.
inline constexpr std::int32_t key_bias = 1 << 20;

/// `entry` is not negative where it matters.
DRFT_INLINE I32x8 child_keys(F32x8 entry) {
    const U32x8 slots = join(four(0U, 1U, 2U, 3U), four(4U, 5U, 6U, 7U));
    return reinterpret<std::int32_t>((reinterpret<std::uint32_t>(entry) & ~7U) + (slots + unsigned{key_bias}));
}

#ifdef DRFT_LANES_AVX2
/// A layer of a sorting network: lane i meets lane i ^ Flip, and the lower of the two takes the lesser key.
template <std::size_t Flip, std::size_t... Lane>
DRFT_INLINE I32x8 compare_exchange(I32x8 keys, std::index_sequence<Lane...>) {
    const I32x8 others = shuffle<(Lane ^ Flip)...>(keys, keys);
    return shuffle<(Lane < (Lane ^ Flip) ? Lane : Lane + 8)...>(min(keys, others), max(keys, others));
}

template <std::size_t... Flips>
DRFT_INLINE I32x8 sorting_network(I32x8 keys) {
    ((keys = compare_exchange<Flips>(keys, std::make_index_sequence<8>())), ...);
    return keys;
}

/// The child with the least key of those that are met, well before a sort could tell. Each key and its child are
/// compared as one double.
DRFT_INLINE std::uint32_t nearest_child(const TreeNode& node, I32x8 keys, I32x8 met) {
    const I32x8 high = select(met, keys, I32x8::splat(0x7FE00000)), low = I32x8::load(node.children);
    const F64x4 some = {{__builtin_bit_cast(F64x4::Part, shuffle_fours<0, 4, 1, 5>(low, high).part[0])}};
    const F64x4 others = {{__builtin_bit_cast(F64x4::Part, shuffle_fours<2, 6, 3, 7>(low, high).part[0])}};
    const __m256d four_left = min(some, others).part[0];
    const __m128d two_left = _mm_min_pd(_mm256_castpd256_pd128(four_left), _mm256_extractf128_pd(four_left, 1));
    const __m128d least = _mm_min_pd(two_left, _mm_unpackhi_pd(two_left, two_left));
    return static_cast<std::uint32_t>(_mm_cvtsi128_si32(_mm_castpd_si128(least)));
}
#endif

/// It grows downward from `bottom`, where `end` lies. Its owner keeps the top's index, so that it can be in a register.
template <std::size_t Capacity>
struct ChildStack {
    static constexpr std::size_t bottom = Capacity;
    /// It has the packet bit, and is no packet's offset.
    static constexpr std::uint32_t end = 3;

    /// Once, before the first push.
    DRFT_INLINE void mark_bottom() {
        I32x8::splat(std::numeric_limits<std::int32_t>::min()).store(keys + bottom);
        children[bottom] = end;
    }

    /// Pushes a node's children, the nearest last, but for those whose key is -1. It needs room for eight.
    DRFT_INLINE void push(std::size_t& top, const TreeNode& node, I32x8 node_keys) {
        const unsigned met = bits(node_keys) ^ 0xFFU;
#ifdef DRFT_LANES_AVX2
        // Batcher's bitonic sort. Those that are left out end up above the top.
        const I32x8 sorted = sorting_network<1, 3, 1, 7, 2, 1>(node_keys);
        sorted.store(keys + top - 8);
        const __m256i in_order =
            _mm256_permutevar8x32_epi32(__builtin_bit_cast(__m256i, I32x8::load(node.children).part[0]),
                                        __builtin_bit_cast(__m256i, sorted.part[0]));
        std::memcpy(children + top - 8, &in_order, sizeof in_order);
        top -= static_cast<std::size_t>(std::popcount(met));
#else
        std::int32_t unsorted[TreeNode::width];
        node_keys.store(unsorted);
        const std::size_t start = top;
        for (unsigned slots = met; slots != 0; slots &= slots - 1) {
            std::int32_t key = unsorted[std::countr_zero(slots)];
            for (std::size_t at = start; at-- != top;) {
                const std::int32_t other = keys[at];
                keys[at] = other > key ? other : key;
                children[at] = node.children[keys[at] & 7];
                key = other > key ? key : other;
            }
            keys[--top] = key;
            children[top] = node.children[key & 7];
        }
#endif
    }

    /// Pushes all but the nearest of the children that are met, and returns that. There must be one.
    DRFT_INLINE std::uint32_t descend(std::size_t& top, const TreeNode& node, I32x8 node_keys, I32x8 met) {
#ifdef DRFT_LANES_AVX2
        const std::uint32_t nearest = nearest_child(node, node_keys, met);
        push(top, node, node_keys | ~met);
        ++top;
        return nearest;
#else
        const unsigned slots = bits(met);
        if ((slots & (slots - 1)) == 0) return node.children[std::countr_zero(slots)];
        push(top, node, node_keys | ~met);
        return children[top++];
#endif
    }

    /// The first child that is no farther than `limit`, or `end`.
    DRFT_INLINE std::uint32_t pop(std::size_t& top, float limit) const {
        const std::int32_t last_key = (__builtin_bit_cast(std::int32_t, limit) | 7) + key_bias;
        while (keys[top] > last_key) ++top;
        return children[top++];
    }

    /// The same with no branch to mispredict. It is slow straight after a push, whose stores it has to wait for.
    DRFT_INLINE std::uint32_t pop_by_eights(std::size_t& top, float limit) const {
        for (;; top += 8) {
            const unsigned beyond = beyond_among_eight(top, limit);
            if (beyond == 0xFF) [[unlikely]]
                continue;
            top += static_cast<std::size_t>(std::countr_one(beyond));
            return children[top++];
        }
    }

    /// Whether there are at most eight children, and all are farther than `limit`.
    DRFT_INLINE bool surely_spent(std::size_t top, float limit) const {
        const std::size_t count = bottom - top;
        return count <= 8 && beyond_among_eight(top, limit) == (1U << count) - 1;
    }

    DRFT_INLINE unsigned beyond_among_eight(std::size_t top, float limit) const {
        return bits(I32x8::load(keys + top) > (reinterpret<std::int32_t>(F32x8::splat(limit)) | 7) + key_bias);
    }

    std::int32_t keys[Capacity + 8];
    std::uint32_t children[Capacity + 1];
};

DRFT_LANES_END
} // namespace drft::collide_detail
