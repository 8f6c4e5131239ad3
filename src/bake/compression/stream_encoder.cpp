// Chooses and writes the codes of format/compression/streams.cpp. Copies are found along hash chains, and taken with
// one step of lookahead wherever they cost less than the rows that they stand for.

#include "bake/compression/stream_encoder.hpp"

#include "base/internal/hash.hpp"

#include <algorithm>
#include <numeric>

namespace drft::bake_detail {

using format_detail::StreamMode;
using format_detail::Tokens;

namespace {

using Numbers = std::vector<std::uint32_t>;

/// The logarithms of 256 to 511, less 8. Squaring a number shifts its logarithm up by a bit.
constexpr std::array<std::uint8_t, 256> log_fractions = [] {
    std::array<std::uint8_t, 256> logs = {};
    for (std::uint64_t i = 0; i < 256; ++i)
        for (std::uint64_t x = (256 + i) << 22, bit = 128; bit != 0; bit /= 2) {
            x = x * x >> 30;
            if (x >> 31 == 0) continue;
            logs[i] = static_cast<std::uint8_t>(logs[i] | bit);
            x /= 2;
        }
    return logs;
}();

/// As a cost, of a number above 0.
std::uint32_t log_of(std::uint64_t value) {
    const auto top = static_cast<std::uint32_t>(std::bit_width(value)) - 1;
    return top * one_bit + log_fractions[(value << (63 - top) >> 55) & 255];
}

std::uint32_t golomb_bits(std::uint32_t value, std::uint32_t order) {
    const auto zeros = static_cast<std::uint32_t>(std::bit_width(value >> order));
    return zeros == 0 ? order + 1 : order + 2 * zeros;
}

struct AnsPlan {
    Tokens tokens;
    std::uint32_t table_bits;
    Numbers frequencies; ///< They add up to the table's size.

    void write_table(BitWriter& out) const {
        out.bits(table_bits - format_detail::least_table_bits, 3);
        out.bits(tokens.direct_bits - 1, 3);
        const std::uint32_t size = 1U << table_bits;
        for (std::uint32_t token = 0, total = 0, previous = size / 8; total < size;) {
            const std::uint32_t first = token++;
            out.number(frequencies[first], format_detail::frequency_order(previous));
            if (frequencies[first] != 0) {
                total += previous = frequencies[first];
                continue;
            }
            while (frequencies[token] == 0) ++token;
            out.number(token - first - 1);
        }
    }
};

/// In proportion to the counts, and at least 1 for each that is not 0. There is room for that.
Numbers normalise(const Numbers& counts, std::uint64_t total, std::uint32_t size) {
    Numbers frequencies(counts.size());
    std::uint32_t sum = 0;
    for (std::size_t i = 0; i < counts.size(); ++i)
        if (counts[i] != 0)
            sum += frequencies[i] =
                std::max(1U, static_cast<std::uint32_t>((std::uint64_t{counts[i]} * size + total / 2) / total));
    // A state is worth about count / frequency to its token, so each goes to, or comes from, where that is best.
    while (sum != size) {
        const bool adds = sum < size;
        std::size_t best = 0;
        std::uint64_t best_worth = adds ? 0 : UINT64_MAX;
        for (std::size_t i = 0; i < counts.size(); ++i) {
            if (frequencies[i] < (adds ? 1U : 2U)) continue;
            const std::uint64_t worth = (std::uint64_t{counts[i]} << 16) / (2 * frequencies[i] + (adds ? 1 : -1U));
            if (adds ? worth <= best_worth : worth >= best_worth) continue;
            best = i;
            best_worth = worth;
        }
        frequencies[best] += adds ? 1 : -1U;
        sum += adds ? 1 : -1U;
    }
    return frequencies;
}

/// The states are worked out from the last value back, so that the decoder can go forward.
void write_ans(BitWriter& out, std::span<const std::uint32_t> values, const AnsPlan& plan) {
    const std::uint32_t size = 1U << plan.table_bits;
    Numbers token_at(size), first(plan.frequencies.size()), states_by_token(size);
    for (std::uint32_t token = 0, slot = 0; token < first.size(); ++token)
        for (std::uint32_t i = 0; i < plan.frequencies[token];
             ++i, slot = (slot + format_detail::spread_stride(size)) % size)
            token_at[slot] = token;
    std::exclusive_scan(plan.frequencies.begin(), plan.frequencies.end(), first.begin(), 0U);
    Numbers next = first;
    for (std::uint32_t state = 0; state < size; ++state) states_by_token[next[token_at[state]]++] = state;

    const std::size_t state_mask = values.size() >= format_detail::interleaved_from ? 3 : 0;
    std::uint32_t states[4] = {};
    std::vector<std::uint16_t> shed(values.size()); // The bits, above their count.
    for (std::size_t i = values.size(); i-- > 0;) {
        const std::uint32_t token = plan.tokens.of(values[i]), frequency = plan.frequencies[token];
        const std::uint32_t whole = size + states[i & state_mask];
        std::uint32_t count = plan.table_bits + 1 - static_cast<std::uint32_t>(std::bit_width(frequency));
        if (whole >> count < frequency) --count;
        shed[i] = static_cast<std::uint16_t>((whole & ((1U << count) - 1)) << 4 | count);
        states[i & state_mask] = states_by_token[first[token] + (whole >> count) - frequency];
    }
    plan.write_table(out);
    for (std::size_t i = 0; i <= state_mask; ++i) out.bits(states[i], plan.table_bits);
    for (std::size_t i = 0; i < values.size(); ++i) {
        const std::uint32_t token = plan.tokens.of(values[i]), count = shed[i] & 15U;
        out.bits(std::uint64_t{values[i] - plan.tokens.least_value(token)} << count | std::uint64_t{shed[i]} >> 4,
                 count + plan.tokens.raw_bits(token));
    }
}

/// The cheapest code for a column that is not empty.
class ColumnPlan {
public:
    explicit ColumnPlan(std::span<const std::uint32_t> values) : values_(values) {
        const auto [least, most] = std::ranges::minmax(values);
        if (least == most) cost_ = std::uint64_t{one_bit} * golomb_bits(least, 0);
        // One large number is shorter at a fixed width.
        if (least == most && (least == 0 || values.size() > 1)) return;
        const auto width = static_cast<std::uint32_t>(std::bit_width(most));
        consider(StreamMode::fixed_width, width, one_bit * (5 + std::uint64_t{width} * values.size()));
        Numbers counts(Tokens::most);
        for (const std::uint32_t value : values) ++counts[finest.of(value)];
        counts.resize(finest.of(most) + 1);
        // Only ANS is decoded at speed.
        if (values.size() >= format_detail::interleaved_from) cost_ += cost_ / 64;
        for (std::uint32_t order = 0; order < width && values.size() < format_detail::interleaved_from; ++order) {
            std::uint64_t bits = 5;
            for (std::uint32_t token = 0; token < counts.size(); ++token)
                bits += std::uint64_t{counts[token]} * golomb_bits(finest.least_value(token), order);
            consider(StreamMode::golomb, order, one_bit * bits);
        }
        for (const std::uint32_t direct_bits : {1U, 3U, 5U, 8U})
            if (values.size() >= 8 && direct_bits < width + 3) consider_ans(counts, Tokens{direct_bits});
    }

    std::uint64_t cost() const { return cost_; }

    void write(BitWriter& out) const {
        out.bits(static_cast<std::uint32_t>(mode_), 2);
        if (mode_ == StreamMode::constant) return out.number(values_[0]);
        if (mode_ == StreamMode::ans) return write_ans(out, values_, ans_);
        out.bits(mode_ == StreamMode::golomb ? parameter_ : parameter_ - 1, 5);
        for (const std::uint32_t value : values_)
            mode_ == StreamMode::golomb ? out.number(value, parameter_) : out.bits(value, parameter_);
    }

private:
    static constexpr Tokens finest = {8};

    bool consider(StreamMode mode, std::uint32_t parameter, std::uint64_t cost) {
        if (cost >= cost_) return false;
        mode_ = mode;
        parameter_ = parameter;
        cost_ = cost;
        return true;
    }

    void consider_ans(const Numbers& finest_counts, Tokens tokens) {
        Numbers counts(tokens.of(finest.least_value(static_cast<std::uint32_t>(finest_counts.size()) - 1)) + 1);
        for (std::uint32_t token = 0; token < finest_counts.size(); ++token)
            counts[tokens.of(finest.least_value(token))] += finest_counts[token];
        const auto used =
            static_cast<std::uint32_t>(counts.size() - static_cast<std::size_t>(std::ranges::count(counts, 0U)));
        const auto least_bits =
            std::max(format_detail::least_table_bits, static_cast<std::uint32_t>(std::bit_width(used - 1)));
        const auto most_bits = std::clamp(static_cast<std::uint32_t>(std::bit_width(values_.size())) - 1, least_bits,
                                          format_detail::most_table_bits);
        for (std::uint32_t bits = std::max(least_bits, most_bits - 3); bits <= most_bits; ++bits) {
            AnsPlan plan = {tokens, bits, normalise(counts, values_.size(), 1U << bits)};
            BitWriter table;
            plan.write_table(table);
            // Filling a table takes time, which a quarter of a bit for each state stands for.
            std::uint64_t cost =
                one_bit *
                (table.size() + (values_.size() >= format_detail::interleaved_from ? 4 : 1) * bits + (1U << bits) / 4);
            for (std::uint32_t token = 0; token < counts.size(); ++token)
                if (counts[token] != 0)
                    cost += std::uint64_t{counts[token]} *
                            (one_bit * (bits + tokens.raw_bits(token)) - log_of(plan.frequencies[token]));
            if (consider(StreamMode::ans, 0, cost)) ans_ = std::move(plan);
        }
    }

    std::span<const std::uint32_t> values_;
    StreamMode mode_ = StreamMode::constant;
    std::uint32_t parameter_ = 0;
    std::uint64_t cost_ = UINT64_MAX;
    AnsPlan ans_ = {};
};

/// The three columns of the copies, and then those of the other rows.
struct Parse {
    explicit Parse(std::uint32_t width) : columns(3 + width) {}

    void add_literals(std::span<const std::uint32_t> rows) {
        const std::size_t width = columns.size() - 3;
        for (std::size_t column = 0; column < width; ++column)
            for (std::size_t i = column; i < rows.size(); i += width) columns[3 + column].push_back(rows[i]);
    }
    /// Returns its cost.
    std::uint64_t plan() {
        std::uint64_t cost = one_bit * golomb_bits(static_cast<std::uint32_t>(columns[0].size()), 0);
        for (const Numbers& column : columns)
            if (!column.empty()) cost += 2 * one_bit + plans.emplace_back(column).cost();
        return cost;
    }

    std::vector<Numbers> columns;
    std::vector<ColumnPlan> plans;
};

class CopyFinder {
public:
    CopyFinder(std::span<const std::uint32_t> rows, std::uint32_t width)
        : rows_(rows), width_(width), count_(rows.size() / width), cost_before_(count_ + 1), chain_(count_),
          heads_(std::bit_ceil(std::min<std::size_t>(2 * count_, 1 << 20)), none) {
        for (std::size_t column = 0; column < width; ++column) {
            CostModel model(width == 1 ? 8 : 5);
            for (std::size_t i = column; i < rows.size(); i += width) model.count(rows[i]);
            model.finish();
            for (std::size_t row = 0; row < count_; ++row)
                cost_before_[row + 1] += model.cost(rows[row * width + column]);
        }
        std::inclusive_scan(cost_before_.begin(), cost_before_.end(), cost_before_.begin());
        // A hash covers about as many rows as the cheapest copy is worth.
        window_ = std::clamp<std::size_t>(16 * one_bit * count_ / (cost_before_.back() + 1) + 1, 1, 8);
    }

    /// `overhead` is what a copy is taken to cost beside its distance and length.
    Parse parse(std::uint32_t overhead) {
        overhead_ = overhead;
        Parse parse(width_);
        std::size_t done = 0;
        Copy copy = {};
        for (std::size_t row = 1; row < count_;) {
            if (copy.gain <= 0) copy = best_at(row);
            const Copy later = copy.gain > 0 && row + 1 < count_ ? best_at(row + 1) : Copy{};
            if (copy.gain <= 0 || later.gain > copy.gain) {
                copy = later;
                ++row;
                continue;
            }
            parse.add_literals(rows_.subspan(done * width_, (row - done) * width_));
            parse.columns[0].push_back(static_cast<std::uint32_t>(row - done));
            parse.columns[1].push_back(static_cast<std::uint32_t>(copy.length - 1));
            parse.columns[2].push_back(static_cast<std::uint32_t>(copy.distance == last_distance_ ? 0 : copy.distance));
            last_distance_ = copy.distance;
            done = row += std::exchange(copy, {}).length;
        }
        parse.add_literals(rows_.subspan(done * width_));
        return parse;
    }

private:
    static constexpr std::uint32_t none = UINT32_MAX, most_probes = 24;

    struct Copy {
        std::size_t distance = 0, length = 0;
        std::int64_t gain = 0;
    };

    std::uint32_t& head_of(std::size_t row) {
        std::uint64_t hash = 0;
        for (std::size_t i = row * width_; i < std::min((row + window_) * width_, rows_.size()); ++i)
            hash = (hash + rows_[i]) * 0x9E3779B97F4A7C15;
        return heads_[(hash >> 40) & (heads_.size() - 1)];
    }

    Copy best_at(std::size_t row) {
        for (; chained_ < row; ++chained_)
            chain_[chained_] = std::exchange(head_of(chained_), static_cast<std::uint32_t>(chained_));
        Copy best;
        const std::uint32_t* const here = &rows_[row * width_];
        const auto consider = [&](std::size_t distance) {
            const std::uint32_t* const there = here - distance * width_;
            // Distances only grow, so a copy must be longer to be better.
            if (row + best.length == count_ || here[best.length * width_] != there[best.length * width_]) return;
            const auto length =
                static_cast<std::size_t>(std::mismatch(here, rows_.data() + rows_.size(), there).first - here) / width_;
            if (length == 0) return;
            const std::uint32_t cost =
                overhead_ + log_of(length) + (distance == last_distance_ ? 0 : one_bit + log_of(distance));
            const auto gain = static_cast<std::int64_t>(cost_before_[row + length] - cost_before_[row]) - cost;
            if (gain > best.gain) best = {distance, length, gain};
        };
        consider(last_distance_);
        for (std::uint32_t earlier = head_of(row), probes = 0; earlier != none && probes < most_probes;
             earlier = chain_[earlier], ++probes)
            if (earlier < row) consider(row - earlier);
        return best;
    }

    std::span<const std::uint32_t> rows_;
    std::uint32_t width_, overhead_ = 0;
    std::size_t count_, window_ = 1, chained_ = 0, last_distance_ = 1;
    std::vector<std::uint64_t> cost_before_; ///< Of all the rows before each, were they written as they are.
    Numbers chain_, heads_;
};

} // namespace

std::uint64_t CostModel::finish() {
    const std::uint32_t log_total = log_of(std::accumulate(costs_.begin(), costs_.end(), std::uint64_t{1}));
    std::uint64_t total = 0;
    for (std::uint32_t token = 0; token < tokens_.count(); ++token) {
        const std::uint64_t count = costs_[token];
        // No token is taken to be free, or else the search for copies would try a long run at each of its rows.
        costs_[token] = std::max(count != 0 ? log_total - log_of(count) : log_total + one_bit, 4U) +
                        one_bit * tokens_.raw_bits(token);
        total += count * costs_[token];
    }
    return total;
}

void write_rows(BitWriter& out, std::span<const std::uint32_t> rows, std::uint32_t width) {
    if (rows.empty()) return;
    Parse best(width);
    best.add_literals(rows);
    // Copies take time to decode, so they must save something that counts.
    const std::uint64_t plain_cost = best.plan();
    if (rows.size() >= 4 * width && plain_cost > 48 * one_bit) {
        Parse copied = CopyFinder(rows, width).parse(9 * one_bit);
        if (copied.plan() < plain_cost - plain_cost / 64) best = std::move(copied);
    }
    out.number(best.columns[0].size());
    for (const ColumnPlan& plan : best.plans) plan.write(out);
}

} // namespace drft::bake_detail
