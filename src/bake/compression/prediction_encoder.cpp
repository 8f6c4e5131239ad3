// Chooses each item's predictor. It starts from the one that is best for all, and then takes turns between giving each
// item its cheapest and working out what the residuals and the choices cost.

#include "bake/compression/prediction_encoder.hpp"

#include "bake/compression/stream_encoder.hpp"

#include <algorithm>

namespace drft::bake_detail {

using format_detail::predictors;
using format_detail::Term;

namespace {

constexpr std::uint32_t predictor_count = std::size(predictors);
using Residuals = std::array<Codes, predictor_count>;

struct Predictions {
    Residuals residuals_of(std::uint32_t item) const {
        const Stencil& stencil = stencils[item];
        const Codes* const terms[] = {&codes[stencil.a + 1],
                                      &codes[stencil.b + 1],
                                      &codes[stencil.opposite + 1],
                                      &codes[stencil.twin + 1],
                                      &codes[item],
                                      seeds.empty() ? codes.data() : &seeds[item + 1],
                                      codes.data()};
        Residuals residuals;
#pragma GCC unroll 16
        for (std::size_t i = 0; i < predictor_count; ++i)
            for (std::size_t k = 0; k < 4; ++k) {
                const auto term = [&](Term which) { return terms[static_cast<std::size_t>(which)]->of[k]; };
                const auto sum = static_cast<std::int32_t>(term(predictors[i].first) + term(predictors[i].second) -
                                                           term(predictors[i].third));
                residuals[i].of[k] = format_detail::zigzag(codes[item + 1].of[k] -
                                                           static_cast<std::uint32_t>(sum >> predictors[i].shift));
            }
        return residuals;
    }

    /// A row for each item: the residuals of the predictor that `choose` gives, and with `names_it` its number.
    template <class Choose>
    std::vector<std::uint32_t> rows(bool names_it, Choose choose) const {
        std::vector<std::uint32_t> all;
        all.reserve(stencils.size() * (width + 1));
        for (std::uint32_t item = 0; item < stencils.size(); ++item) {
            const Residuals residuals = residuals_of(item);
            const std::uint32_t chosen = choose(residuals);
            for (std::size_t k = 0; k < width; ++k) all.push_back(residuals[chosen].of[k]);
            if (names_it) all.push_back(chosen);
        }
        return all;
    }

    /// Roughly the bits of a residual, before anything is known of the others.
    std::uint32_t size_of(const Codes& residual) const {
        std::uint32_t bits = 0;
        for (std::size_t k = 0; k < width; ++k)
            bits += static_cast<std::uint32_t>(std::bit_width(residual.of[k])) + (residual.of[k] != 0 ? 2 : 0);
        return bits;
    }

    std::span<const Stencil> stencils;
    std::uint32_t width;
    std::span<const Codes> codes, seeds;
};

template <class Cost>
std::uint32_t cheapest_predictor(Cost cost_of) {
    std::uint64_t best = UINT64_MAX;
    for (std::uint32_t i = 0; i < predictor_count; ++i) best = std::min(best, std::uint64_t{cost_of(i)} << 4 | i);
    return best & 15;
}

} // namespace

BitWriter encode_predicted(std::span<const Stencil> stencils, std::uint32_t width, std::span<const Codes> codes,
                           std::span<const Codes> seeds) {
    const Predictions predictions = {stencils, width, codes, seeds};
    std::array<std::uint64_t, predictor_count> totals = {};
    std::vector<std::uint32_t> rows = predictions.rows(true, [&](const Residuals& residuals) {
        return cheapest_predictor([&](std::uint32_t i) {
            const std::uint32_t size = predictions.size_of(residuals[i]);
            totals[i] += size;
            return size;
        });
    });
    const std::uint32_t usual = cheapest_predictor([&](std::uint32_t i) { return totals[i]; });
    BitWriter uniform;
    uniform.flag(true);
    uniform.number(usual);
    write_rows(uniform, predictions.rows(false, [&](const Residuals&) { return usual; }), width);
    if (stencils.size() < 4) return uniform;

    for (int round = 0; round < 2; ++round) {
        std::vector<CostModel> models(width + 1);
        for (std::size_t k = 0; k <= width; ++k) {
            for (std::size_t i = k; i < rows.size(); i += width + 1) models[k].count(rows[i]);
            models[k].finish();
        }
        rows = predictions.rows(true, [&](const Residuals& residuals) {
            return cheapest_predictor([&](std::uint32_t i) {
                std::uint32_t cost = models[width].cost(i);
                for (std::size_t k = 0; k < width; ++k) cost += models[k].cost(residuals[i].of[k]);
                return cost;
            });
        });
    }
    BitWriter varied;
    varied.flag(false);
    write_rows(varied, rows, width + 1);
    // One predictor for all is quicker to decode.
    return varied.size() < uniform.size() - uniform.size() / 32 ? varied : uniform;
}

} // namespace drft::bake_detail
