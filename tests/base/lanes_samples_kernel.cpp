#include "base/lanes_samples.hpp"

#include "base/internal/lanes.hpp"

namespace drft::test {
DRFT_LANES_BEGIN

namespace {

template <class L>
void record(std::vector<std::uint32_t>& out, const L& lanes) {
    out.resize(out.size() + sizeof lanes / 4);
    lanes.store(&out[out.size() - sizeof lanes / 4]);
}

/// The sign and payload of a NaN that arithmetic makes are the CPU's choice.
template <class L>
void record_number(std::vector<std::uint32_t>& out, const L& lanes) {
    record(out, select(equal(lanes, lanes), lanes, L::splat(-7)));
}

template <class L>
void sample_floats(std::vector<std::uint32_t>& out, const L& a, const L& b) {
    for (const L& number : {a + b, a - b, a * b, a / b, a * b + a, sqrt(a), -a, abs(a), min(a, b), max(a, b), 2 * a})
        record_number(out, number);
    for (const auto& mask : {(a < b), (a <= b), (a > b), (a >= b), equal(a, b), unequal(a, b)}) {
        record(out, mask);
        record_number(out, select(mask, a, b));
        out.push_back(bits(mask) | (any(mask) ? 256U : 0U) | (all(mask) ? 512U : 0U));
    }
}

template <std::size_t N>
void sample_width(std::vector<std::uint32_t>& out, const float* left, const float* right) {
    using Floats = Lanes<float, N>;
    Floats a = Floats::load(left), b = Floats::load(right);
    sample_floats(out, a, b);
    const auto i = reinterpret<std::uint32_t>(a), j = reinterpret<std::uint32_t>(b);
    for (const auto& number : {i + j, i * j, i & j, i | j, i ^ j, ~i, i << 3, i >> 5, min(i, j), max(i, j)})
        record(out, number);
    record(out, load_widened<std::uint8_t, N>(left));
    record(out, load_widened<std::uint16_t, N>(left));
    record(out, convert<float>(load_widened<std::int16_t, N>(left)));
    record(out, convert<std::int32_t>(convert<float>(load_widened<std::int16_t, N>(left)) / 7));
    Floats c = Floats::splat(-0.0F), d = Floats::splat(a[N - 1]);
    transpose(a, b, c, d);
    for (const Floats& row : {a, b, c, d}) record(out, row);
}

} // namespace

std::vector<std::uint32_t> sample_operations(const float* left, const float* right) {
    std::vector<std::uint32_t> out;
    sample_width<4>(out, left, right);
    sample_width<8>(out, left, right);
    const F32x8 both = join(half<1>(F32x8::load(left)), half<0>(F32x8::load(right)));
    record(out, shuffle<7, 0, 9, 3, 3, 15, 1, 8>(both, F32x8::load(left)));
    const F64x4 a = convert<double>(half<0>(both)), b = convert<double>(half<1>(both));
    sample_floats(out, a, b);
    record_number(out, convert<float>(a / 3));
    return out;
}

DRFT_LANES_END
} // namespace drft::test
