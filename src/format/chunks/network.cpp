// NNET, and evaluating one.

#include "base/internal/half.hpp"
#include "base/internal/try.hpp"
#include "format/container/faults.hpp"
#include "format/container/key_counter.hpp"
#include "format/internal/codecs.hpp"

#include <algorithm>
#include <cmath>

namespace drft {
namespace format_detail {
namespace {

constexpr std::uint32_t most_hidden_layers = 8, widest_layer = 4096;
constexpr std::size_t entry_bytes = 56;

Status check_width(const char* key, std::uint32_t width) {
    if (width >= 1 && width <= widest_layer) return {};
    return malformed("%s: a width of %u is not 1 to %u", key, width, widest_layer);
}

Status check_shape(const Network& network) {
    if (network.hidden.size() > most_hidden_layers)
        return malformed("hidden: there are %zu layers, and at most %u fit", network.hidden.size(), most_hidden_layers);
    DRFT_TRY(check_width("inputs", network.inputs));
    DRFT_TRY(check_width("outputs", network.outputs));
    for (const std::uint32_t width : network.hidden) DRFT_TRY(check_width("hidden", width));
    DRFT_TRY(check_precision(network.weights.precision));
    return check_length("weights", network.weights.size(),
                        weight_count(network.inputs, network.hidden, network.outputs));
}

double rounded_to_half(double value) {
    return half_to_float(to_half(value));
}

/// One output of a layer: `row` and `bias` are places in the weights.
float weighted_sum(const Weights& weights, std::size_t row, std::size_t bias, std::span<const float> inputs,
                   bool fused) {
    double sum = 0;
    if (weights.precision == Precision::single) {
        for (std::size_t i = 0; i < inputs.size(); ++i) sum += double{inputs[i]} * weights.singles[row + i];
        return static_cast<float>(sum + weights.singles[bias]);
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const double product = double{inputs[i]} * weights[row + i];
        sum = rounded_to_half(sum + (fused ? product : rounded_to_half(product)));
    }
    return static_cast<float>(rounded_to_half(sum + weights[bias]));
}

} // namespace

std::uint64_t weight_count(std::uint32_t inputs, std::span<const std::uint32_t> hidden, std::uint32_t outputs) {
    std::uint64_t total = 0, from = inputs;
    for (std::size_t layer = 0; layer <= hidden.size(); ++layer) {
        const std::uint64_t to = layer < hidden.size() ? hidden[layer] : outputs;
        if (__builtin_add_overflow(total, (from + 1) * to, &total)) return UINT64_MAX;
        from = to;
    }
    return total;
}

Status check_role(FourCc role, KeyCounter& earlier_roles) {
    if (!std::ranges::all_of(role.letters, [](char letter) { return letter >= 0x20 && letter <= 0x7E; }))
        return malformed("role: %s is not four printable ASCII characters", Quoted(role.text()).c_str());
    DRFT_TRY_ASSIGN(const std::uint32_t earlier, earlier_roles.add(role.value()));
    return earlier == 0 ? Status() : malformed("role: an earlier one is %s too", Quoted(role.text()).c_str());
}

Status check_precision(Precision precision) {
    if (precision == Precision::half || precision == Precision::single) return {};
    return malformed("precision: it is %u, not 16 or 32", static_cast<unsigned>(precision));
}

Bytes bytes_of(const Weights& weights) {
    return weights.precision == Precision::half ? std::as_bytes(weights.halves) : std::as_bytes(weights.singles);
}

Weights read_weights(Input& in, Precision precision, std::uint64_t count) {
    Weights weights = {precision};
    if (precision == Precision::half)
        in.array(weights.halves, count);
    else if (precision == Precision::single)
        in.array(weights.singles, count);
    return weights;
}

Status check_finite(const char* key, const Weights& weights) {
    if (weights.precision == Precision::single) return check_finite(key, weights.singles);
    for (std::size_t i = 0; i < weights.size(); ++i)
        if (!std::isfinite(weights[i])) return malformed("%s[%zu]: it is not finite as a half", key, i);
    return {};
}

Result<std::span<const Network>> read_networks(Input in, const ReadContext& context) {
    in.section("entries");
    const auto networks = in.list<Network>(in.read(), entry_bytes);
    Input entries(in.bytes(entry_bytes * networks.size()));
    in.section("weights");
    for (Network& network : networks) {
        entries.read(network.role);
        entries.read(network.inputs);
        entries.read(network.outputs);
        const std::uint32_t hidden_count = entries.read();
        if (hidden_count > most_hidden_layers)
            return malformed("a network has %u hidden layers, and at most %u fit", hidden_count, most_hidden_layers);
        network.hidden = entries.array<std::uint32_t>(most_hidden_layers).first(hidden_count);
        const auto precision = entries.read<Precision>();
        network.weights = read_weights(in, precision, entries.read());
        in.skip_padding();
    }
    DRFT_TRY(in.status());
    DRFT_TRY(check(networks, context.arena.allocator()));
    return std::span<const Network>(networks);
}

Status check(std::span<const Network> networks, Allocator* allocator) {
    KeyCounter roles(allocator);
    for (std::size_t i = 0; i < networks.size(); ++i) {
        DRFT_TRY(under(check_role(networks[i].role, roles), "networks", i));
        DRFT_TRY(under(check_shape(networks[i]), "networks", i));
    }
    return {};
}

void write(Output& out, std::span<const Network> networks) {
    out.put_counts(networks.size());
    for (const Network& network : networks) {
        std::uint32_t hidden[most_hidden_layers] = {};
        std::ranges::copy(network.hidden, hidden);
        out.put_counts(network.role.value(), network.inputs, network.outputs, network.hidden.size());
        out.put(hidden);
        out.put_counts(network.weights.precision, network.weights.size());
    }
    for (const Network& network : networks) {
        out.put_bytes(bytes_of(network.weights));
        out.pad();
    }
}

} // namespace format_detail

using namespace format_detail;

float Weights::operator[](std::size_t index) const {
    return precision == Precision::half ? half_to_float(halves[index]) : singles[index];
}

Status evaluate(const Network& network, std::span<const float> inputs, std::span<float> outputs,
                const EvaluateOptions& options) {
    Status checked = check_shape(network);
    if (checked) checked = check_length("inputs", inputs.size(), network.inputs);
    if (checked) checked = check_length("outputs", outputs.size(), network.outputs);
    if (!checked) return as_argument_error(checked.error());

    float buffers[2][widest_layer];
    std::span<float> values(buffers[0], inputs.size());
    const bool half = network.weights.precision == Precision::half;
    for (std::size_t i = 0; i < inputs.size(); ++i)
        values[i] = half ? static_cast<float>(rounded_to_half(inputs[i])) : inputs[i];
    for (std::size_t layer = 0, first = 0; layer <= network.hidden.size(); ++layer) {
        const bool hidden = layer < network.hidden.size();
        const std::span<float> next = hidden ? std::span(buffers[(layer + 1) % 2], network.hidden[layer]) : outputs;
        const std::size_t biases = first + next.size() * values.size();
        for (std::size_t i = 0; i < next.size(); ++i) {
            const float sum =
                weighted_sum(network.weights, first + i * values.size(), biases + i, values, options.fused);
            next[i] = hidden && !(sum > 0) ? 0 : sum;
        }
        first = biases + next.size();
        values = next;
    }
    return {};
}

} // namespace drft
