// A point's or a vertex's numbers, as a prediction from earlier ones plus a residual. The first predictor is the
// parallelogram rule, a + b - opposite (Touma and Gotsman, 1998). Normals may also start from those of their triangles.

#include "base/internal/lanes.hpp"
#include "format/internal/decoder.hpp"

#include <algorithm>

namespace drft::format_detail {

using namespace lanes::DRFT_LANES;

Result<std::span<Codes>> take_codes(Decoder& decoder, std::size_t count) {
    DRFT_TRY_ASSIGN(const std::span<Codes> codes, decoder.scratch<Codes>(count + 4));
    codes[0] = {};
    std::ranges::fill(codes.last(3), Codes{});
    return codes;
}

Status read_predicted(Decoder& decoder, std::span<const Stencil> stencils, std::uint32_t width, bool is_seeded,
                      std::span<Codes> codes) {
    const Decoder::Scope scope(decoder);
    const bool is_uniform = decoder.flag();
    const std::uint32_t uniform = is_uniform ? decoder.number() : 0, stride = width + (is_uniform ? 0 : 1);
    DRFT_TRY_ASSIGN(const std::span<const std::uint32_t> rows, decoder.rows(stencils.size(), stride));
    Codes* const all = codes.data();
    const auto item = [&](std::uint32_t number) { return U32x4::load(all + (number + 1)); };
    const auto predict_each = [&](auto prediction) {
        const std::uint32_t* row = rows.data();
        for (std::uint32_t i = 0; i < stencils.size(); ++i, row += stride) {
            const U32x4 residual = U32x4::load(row);
            (prediction(i, row) + ((residual >> 1) ^ (U32x4::splat(0) - (residual & 1U)))).store(all + i + 1);
        }
    };
    if (is_uniform && uniform == 0) {
        predict_each([&](std::uint32_t i, const std::uint32_t*) {
            return item(stencils[i].a) + item(stencils[i].b) - item(stencils[i].opposite);
        });
        return {};
    }
    std::uint32_t terms[7] = {};
    terms[static_cast<std::size_t>(Term::zero)] = Stencil::none;
    const std::uint32_t seed_mask = is_seeded ? 0 : Stencil::none;
    predict_each([&](std::uint32_t i, const std::uint32_t* row) {
        std::memcpy(terms, &stencils[i], sizeof(Stencil));
        terms[static_cast<std::size_t>(Term::previous)] = i - 1;
        terms[static_cast<std::size_t>(Term::seed)] = i | seed_mask;
        const auto term = [&](Term which) { return item(terms[static_cast<std::size_t>(which)]); };
        const Predictor chosen =
            predictors[std::min<std::size_t>(is_uniform ? uniform : row[width], std::size(predictors) - 1)];
        const U32x4 sum = term(chosen.first) + term(chosen.second) - term(chosen.third);
        return reinterpret<std::uint32_t>(reinterpret<std::int32_t>(sum) >> chosen.shift);
    });
    return {};
}

void derive_normals(const Geometry& geometry, std::span<const std::uint32_t> vertex_corners, std::uint32_t radius,
                    std::span<Codes> codes) {
    // The codes' own memory holds the sums first.
    std::ranges::fill(codes, Codes{});
    Codes* const sums = codes.data() + 1;
    const auto turned = [](F32x4 v) { return shuffle<1, 2, 0, 3>(v, v); };
    for (std::size_t i = 0; i < vertex_corners.size(); i += 3) {
        const auto corner = [&](std::size_t k) { return F32x4::load(&geometry.points[geometry.corners[i + k]]); };
        const F32x4 first = corner(1) - corner(0), second = corner(2) - corner(0);
        const F32x4 area = turned(first * turned(second) - turned(first) * second);
        for (std::size_t k = 0; k < 3; ++k)
            (F32x4::load(sums + vertex_corners[i + k]) + area).store(sums + vertex_corners[i + k]);
    }
    const F32x4 zero = F32x4::splat(0), one = F32x4::splat(1);
    for (std::size_t i = 0; i + 4 < codes.size(); i += 4) {
        F32x4 x = F32x4::load(sums + i), y = F32x4::load(sums + i + 1), z = F32x4::load(sums + i + 2),
              w = F32x4::load(sums + i + 3);
        transpose(x, y, z, w);
        const F32x4 size = (abs(x) + abs(y)) + abs(z), a = x / size, b = y / size;
        const auto code = [&](F32x4 own, F32x4 other) {
            F32x4 folded = select(z < zero, select(own < zero, abs(other) - one, one - abs(other)), own);
            // A sum of nothing, or one that has overflowed, gives 0 and not a NaN.
            folded = select(abs(folded) <= one, folded, zero) * static_cast<float>(radius);
            return reinterpret<float>(convert<std::int32_t>(folded + select(folded < zero, zero - 0.5F, zero + 0.5F)));
        };
        F32x4 rows[] = {code(a, b), code(b, a), zero, zero};
        transpose(rows[0], rows[1], rows[2], rows[3]);
        for (std::size_t k = 0; k < 4; ++k) rows[k].store(sums + i + k);
    }
}

} // namespace drft::format_detail
