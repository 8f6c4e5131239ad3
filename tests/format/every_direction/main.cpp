// The decoder multiplies where the format divides. This shows that no octahedral code can tell: signs change no
// magnitude, so the 2^30 without one stand for all.

#include "format/mesh/array_kernels.hpp"

#include <cmath>
#include <cstdio>
#include <vector>

int main() {
    constexpr std::uint32_t side = 32768;
    std::vector<double> fractions(side);
    for (std::uint32_t code = 0; code < side; ++code) fractions[code] = code / 32767.0;
    std::vector<std::uint32_t> codes(side);
    std::vector<float> decoded(3 * side), expected(3 * side);
    for (std::uint32_t p = 0; p < side; ++p) {
        const double a = fractions[p];
        for (std::size_t q = 0; q < side; ++q) {
            const double b = fractions[q], z = (1 - a) - b, x = z < 0 ? 1 - b : a, y = z < 0 ? 1 - a : b;
            const double length = std::sqrt((x * x + y * y) + z * z);
            expected[3 * q] = static_cast<float>(x / length);
            expected[3 * q + 1] = static_cast<float>(y / length);
            expected[3 * q + 2] = static_cast<float>(z / length);
            codes[q] = static_cast<std::uint32_t>(q << 16) | p;
        }
        drft::format_detail::array_kernels().decode_normals(reinterpret_cast<const std::byte*>(codes.data()), side,
                                                            decoded.data());
        if (decoded != expected) return std::printf("A code whose first half is %u decodes wrongly.\n", p), 1;
    }
}
