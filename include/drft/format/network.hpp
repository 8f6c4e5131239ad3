#pragma once

#include <drft/base/result.hpp>
#include <drft/format/four_cc.hpp>

#include <cstdint>
#include <span>
#include <string_view>

namespace drft {

enum class Precision : std::uint32_t { half = 16, single = 32 };

/// Numbers at either precision. Only the span that `precision` names is read.
struct Weights {
    Precision precision = Precision::single;
    std::span<const float> singles = {};
    std::span<const std::uint16_t> halves = {}; ///< IEEE binary16.

    std::size_t size() const { return precision == Precision::half ? halves.size() : singles.size(); }
    float operator[](std::size_t index) const;
};

/// A multilayer perceptron with rectified hidden layers. Widths run from 1 to 4,096.
struct Network {
    FourCc role = {}; ///< The application's name for it: printable ASCII, unique in the file.
    std::uint32_t inputs = 0;
    std::span<const std::uint32_t> hidden = {}; ///< At most 8 widths.
    std::uint32_t outputs = 0;
    Weights weights = {}; ///< For each layer from m values to n: n rows of m weights, then n biases.
};

struct EvaluateOptions {
    /// At half precision, leaves products unrounded, as a GPU's fused multiply-add does.
    bool fused = false;
};

/// Computes at the network's own precision, with the same bits everywhere. It uses 32 KiB of stack and no heap.
Status evaluate(const Network& network, std::span<const float> inputs, std::span<float> outputs,
                const EvaluateOptions& options = {});

struct Tensor {
    std::string_view name = {};
    std::span<const std::uint32_t> shape = {};
    Weights data = {};
};

/// A network as operators, which mean nothing to the container. The three lists are JSON arrays.
struct OperatorGraph {
    FourCc role = {};
    std::string_view inputs = "[]";  ///< Of {"name", "shape"}.
    std::string_view outputs = "[]"; ///< Of names.
    std::string_view nodes = "[]";   ///< Of {"op", "inputs", "output", "attributes"}.
    std::span<const Tensor> tensors = {};
};

} // namespace drft
