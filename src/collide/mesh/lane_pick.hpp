#pragma once

#include "base/internal/lanes.hpp"

namespace drft::collide_detail {
DRFT_LANES_BEGIN

/// `shuffle` for four lanes, which stays in registers where they take more than one.
template <std::size_t... Picks, class T>
DRFT_INLINE Lanes<T, 4> pick(Lanes<T, 4> a, Lanes<T, 4> b) {
    if constexpr (Lanes<T, 4>::parts == 1)
        return shuffle<Picks...>(a, b);
    else
        return four((Picks < 4 ? a : b)[Picks % 4]...);
}

/// Lanes 0 and 1 (Which = 0), or 2 and 3.
template <std::size_t Which>
DRFT_INLINE F64x2 pair(F64x4 v) {
#if defined(DRFT_LANES_AVX2)
    return {{Which == 0 ? _mm256_castpd256_pd128(v.part[0]) : _mm256_extractf128_pd(v.part[0], 1)}};
#elif defined(DRFT_LANES_SCALAR)
    return {{v[2 * Which], v[2 * Which + 1]}};
#else
    return {{v.part[Which]}};
#endif
}

DRFT_LANES_END
} // namespace drft::collide_detail
